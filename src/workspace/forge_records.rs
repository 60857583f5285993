//! Reading and writing what the branch keeps of the forge.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::draft::Draft;
use super::session::Session;
use crate::error::{Code, Error, Result};
use crate::format::{Bridge, Held, Id, IssueRecord};
use crate::git::File;

#[derive(Debug, Serialize, JsonSchema)]
pub struct HeldText {
    pub ticket: Id,
    pub issue: u64,
    #[serde(flatten)]
    pub held: Held,
}

fn rendered(value: &impl Serialize) -> Option<Vec<u8>> {
    Some(format!("{:#}\n", serde_json::json!(value)).into_bytes())
}

impl Session<'_> {
    fn read_record<T: DeserializeOwned>(&self, file: &File) -> Result<T> {
        serde_json::from_slice(&self.store.read(file.blob)?).map_err(|cause| {
            let message = format!("{} on the branch cannot be read: {cause}.", file.path);
            Error::new(
                Code::Unreadable,
                message,
                "Put back its last version with git.",
            )
        })
    }

    pub fn bridge(&self) -> Result<Option<Bridge>> {
        let file = self.catalog.snapshot.file(&Bridge::path())?;
        file.map(|file| self.read_record(&file)).transpose()
    }

    /// By the number of the issue.
    pub fn issue_records(&self) -> Result<BTreeMap<u64, IssueRecord>> {
        let mut records = BTreeMap::new();
        for file in self.catalog.snapshot.files_under(&IssueRecord::folder())? {
            let record: IssueRecord = self.read_record(&file)?;
            records.insert(record.number, record);
        }
        Ok(records)
    }

    /// An agent is told only which tickets have some.
    pub fn held_texts(&self) -> Result<Vec<HeldText>> {
        let mut texts = Vec::new();
        for file in self
            .catalog
            .snapshot
            .files_under(&IssueRecord::holding_folder())?
        {
            let IssueRecord {
                ticket,
                number,
                held,
                ..
            } = self.read_record(&file)?;
            texts.push(HeldText {
                ticket,
                issue: number,
                held: if self.workspace.is_agent() {
                    Held::default()
                } else {
                    held
                },
            });
        }
        texts.sort_by_key(|text| text.ticket);
        Ok(texts)
    }
}

impl Draft<'_> {
    pub fn set_bridge(&mut self, bridge: &Bridge) {
        self.set_file(&Bridge::path(), rendered(bridge));
    }

    pub fn set_issue_record(&mut self, record: &IssueRecord) {
        let [holding, usual] = record.paths();
        let (path, other) = if record.held.is_empty() {
            (usual, holding)
        } else {
            (holding, usual)
        };
        self.set_file(&other, None);
        self.set_file(&path, rendered(record));
    }
}
