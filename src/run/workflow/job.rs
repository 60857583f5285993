//! What a run of a document is given.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::source::{self, Source};
use crate::error::{Code, Error, Result};
use crate::format::{Span, xmd};
use crate::run::engine::{Environment, trust};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Workflow {
    pub source: Source,
    /// Of what its author wrote, so that a changed document is another job.
    pub(super) version: String,
    pub mode: Mode,
    pub writes: bool,
    pub timeout: Option<Span>,
    pub model: Option<String>,
    pub max_tokens: Option<u64>,
    /// For a run that nobody typed: the only steps that count as the user's own.
    pub(super) pinned: Option<Vec<(String, String)>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Every workflow, or those of this name.
    Workflows(Option<String>),
    Agent {
        replans: bool,
        is_autonomous: bool,
        is_dry_run: bool,
    },
    /// The trigger with this header, and what `{{ trigger.KEY }}` gives.
    Trigger(String, BTreeMap<String, String>),
}

impl Workflow {
    pub fn new(env: &Environment, source: Source, mode: Mode) -> Result<Self> {
        let version = trust::digest(&source.read(env)?.authored());
        Ok(Self {
            source,
            version,
            mode,
            writes: true,
            timeout: None,
            model: None,
            max_tokens: None,
            pinned: None,
        })
    }

    /// What `-> name` calls: the branch's document of that name, or else the one workflow of that
    /// name in any.
    pub fn linked(env: &Environment, name: &str) -> Result<Option<Self>> {
        let all = source::on_branch(env)?;
        if all.is_empty() {
            return Ok(None);
        }

        let mut found: Vec<_> = all
            .iter()
            .filter(|known| xmd::is_same_name(&known.name, name))
            .collect();
        let mut mode = Mode::Workflows(None);
        if found.is_empty() {
            found = all
                .iter()
                .filter(|known| known.document.workflows(Some(name)).next().is_some())
                .collect();
            mode = Mode::Workflows(Some(name.to_owned()));
        }

        match found.as_slice() {
            [] => {
                let message =
                    format!("There is no workflow '{name}', so `-> {name}` is only text.");
                env.warn(Error::notice(
                    message,
                    "If you meant one, see its name in .runnrr/workflows.",
                ));
                Ok(None)
            }
            [only] => Ok(Some(Self::new(env, only.source.clone(), mode)?)),
            several => {
                let names: Vec<_> = several.iter().map(|known| known.source.name(env)).collect();
                let message = format!("`-> {name}` is in {}.", names.join(" and "));
                Err(Error::new(
                    Code::AmbiguousId,
                    message,
                    "Rename one of them.",
                ))
            }
        }
    }
}
