//! Where an `.xmd` document is kept: in a file, or under `workflows/` on the branch.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{AtPath, Code, Error, Result};
use crate::format::layout;
use crate::format::xmd::{Changes, Document, is_same_name};
use crate::run::engine::{Environment, files, replace_file};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    File(PathBuf),
    Branch(String),
}

/// The branch's documents, each with its name: its path under `workflows/`, without `.xmd`.
pub(super) fn on_branch(env: &Environment) -> Result<Vec<(String, Source, Document)>> {
    let documents = match env.workspace(|workspace| workspace.documents(layout::WORKFLOWS)) {
        Err(error) if error.code == Code::NoRepository => Vec::new(),
        documents => documents?,
    };
    let named = |(path, text): (String, String)| {
        (
            path[layout::WORKFLOWS.len() + 1..path.len() - ".xmd".len()].to_owned(),
            Source::Branch(path),
            Document::parse(&text),
        )
    };
    Ok(documents.into_iter().map(named).collect())
}

impl Source {
    /// A path, or else the name of a document on the branch.
    pub fn named(env: &Environment, name: &str) -> Result<Self> {
        let path = env.directory.join(name);
        if !path.exists() || path.is_dir() {
            let short = name.trim_start_matches("workflows/").trim_end_matches(".xmd");
            let found = on_branch(env)?.into_iter().find(|(known, ..)| is_same_name(known, short));
            let hint = "Name a file, or one under .runnrr/workflows.";
            return found
                .map(|(_, source, _)| source)
                .ok_or_else(|| Error::new(Code::NotFound, format!("There is no document '{name}'."), hint));
        }
        let path = path.canonicalize().at(&path)?;
        let inside = env.top.as_ref().and_then(|top| path.strip_prefix(top.join(layout::FOLDER)).ok());
        let inside = inside
            .map(|inside| inside.to_string_lossy().replace('\\', "/"))
            .filter(|inside| layout::is_document(inside));
        Ok(inside.map_or(Self::File(path), Self::Branch))
    }

    pub fn name(&self, env: &Environment) -> String {
        match self {
            Self::File(path) => env.shown(path),
            Self::Branch(path) => layout::in_folder(path),
        }
    }

    /// Whether it is the user's to run, like a script.
    pub fn is_own(&self) -> bool {
        matches!(self, Self::File(path) if !files::is_in_workspace(path))
    }

    pub fn text(&self, env: &Environment) -> Result<String> {
        match self {
            Self::File(path) => files::read_text(path),
            Self::Branch(path) => env.workspace(|workspace| workspace.source(path)).map(|(_, text)| text),
        }
    }

    pub fn read(&self, env: &Environment) -> Result<Document> {
        self.text(env).map(|text| Document::parse(&text))
    }

    /// Changes the document as it is now, so that edits made during the run stay.
    pub fn write(&self, env: &Environment, event: &str, changes: &Changes) -> Result<()> {
        match self {
            Self::File(path) => {
                let old = files::read_text(path)?;
                let new = changes.applied_to(&old).map_err(|error| error.in_file(self.name(env)))?;
                crate::format::markdown::decode(new.as_bytes()).map_err(|error| error.in_file(self.name(env)))?;
                if new == old { Ok(()) } else { replace_file(path, &new) }
            }
            Self::Branch(path) => env.workspace(|workspace| {
                workspace.edit_document(path, event, |old| changes.applied_to(old).map_err(|error| error.in_file(path)))
            }),
        }
    }
}
