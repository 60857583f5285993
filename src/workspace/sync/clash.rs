//! A value that gave way in a merge, kept on the branch under `clashes/` until someone resolves it.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::error::Result;
use crate::format::markdown::Front;
use crate::format::{Key, layout};
use crate::git::{Snapshot, Store};
use crate::rules::merge::{Clash, Field};

const FENCE: &str = "---\n";

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct StoredClash {
    /// An id, or a file's path.
    pub id: String,
    pub field: String,
    /// `status`, `key`, `section`, `box` or `text`.
    pub kind: String,
    /// The agent whose sync met it.
    pub agent: String,
    pub other: String,
    #[serde(serialize_with = "layout::serialize_in_folder")]
    pub path: String,
}

impl StoredClash {
    pub fn new(store: &Store, key: &Key, clash: Clash, agent: &str) -> Result<Self> {
        let kind = match clash.field {
            Field::Status => "status",
            Field::Key(_) => "key",
            Field::Section(_) => "section",
            Field::Box(_) => "box",
            Field::Text => "text",
        };
        let id = key.to_string();
        let field = clash.field.name().to_owned();

        // Named by content, so that two clones that meet one clash store one file.
        let hash = store.hash(format!("{id}\n{field}\n{}", clash.other).as_bytes())?;
        let name = key.id().map_or_else(|| "file".to_owned(), String::from);
        let path = format!("{}/{name}-{}.md", layout::CLASHES, hash.to_hex_with_len(8));
        Ok(Self {
            id,
            field,
            kind: kind.into(),
            agent: agent.into(),
            other: clash.other,
            path,
        })
    }

    pub fn render(&self) -> String {
        let values =
            json!({"id": self.id, "field": self.field, "kind": self.kind, "agent": self.agent});
        let front = Front::new(values.as_object().cloned().unwrap_or_default());
        format!("{FENCE}{}{FENCE}{}", front.source(), self.other)
    }

    fn parse(path: &str, text: &str) -> Option<Self> {
        let (front, other) = text
            .strip_prefix(FENCE)?
            .split_once(&format!("\n{FENCE}"))?;
        let front = Front::parse(format!("{front}\n")).ok()?;
        Some(Self {
            id: front.scalar("id")?,
            field: front.scalar("field").unwrap_or_default(),
            kind: front.scalar("kind").unwrap_or_default(),
            agent: front.scalar("agent").unwrap_or_default(),
            other: other.to_owned(),
            path: path.to_owned(),
        })
    }

    pub fn all(snapshot: Snapshot) -> Result<Vec<Self>> {
        let mut clashes = Vec::new();
        for file in snapshot.files_under(layout::CLASHES)? {
            let bytes = snapshot.store.read(file.blob)?;
            clashes.extend(Self::parse(&file.path, &String::from_utf8_lossy(&bytes)));
        }
        Ok(clashes)
    }

    pub fn field(&self) -> Field {
        match self.kind.as_str() {
            "status" => Field::Status,
            "key" => Field::Key(self.field.clone()),
            "section" => Field::Section(self.field.clone()),
            "box" => Field::Box(self.field.clone()),
            _ => Field::Text,
        }
    }
}
