//! Where an `.xmd` document is kept: in a file, or under `workflows/` on the branch.

use std::path::{Path, PathBuf};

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

pub(super) struct BranchDocument {
    /// Its path under `workflows/`, without `.xmd`.
    pub name: String,
    pub source: Source,
    pub document: Document,
}

pub(super) fn on_branch(env: &Environment) -> Result<Vec<BranchDocument>> {
    let files = match env.workspace(|workspace| workspace.documents(layout::WORKFLOWS)) {
        Err(error) if error.code == Code::NoRepository => Vec::new(),
        files => files?,
    };

    let mut documents = Vec::new();
    for (path, text) in files {
        let name = path[layout::WORKFLOWS.len() + 1..path.len() - ".xmd".len()].to_owned();
        documents.push(BranchDocument {
            name,
            source: Source::Branch(path),
            document: Document::parse(&text),
        });
    }
    Ok(documents)
}

impl Source {
    /// A path, or else the name of a document on the branch.
    pub fn named(env: &Environment, name: &str) -> Result<Self> {
        let path = env.directory.join(name);
        if !path.exists() || path.is_dir() {
            let short = name
                .trim_start_matches("workflows/")
                .trim_end_matches(".xmd");
            let Some(found) = on_branch(env)?
                .into_iter()
                .find(|known| is_same_name(&known.name, short))
            else {
                let hint = "Name a file, or one under .runnrr/workflows.";
                return Err(Error::new(
                    Code::NotFound,
                    format!("There is no document '{name}'."),
                    hint,
                ));
            };
            return Ok(found.source);
        }

        let path = path.canonicalize().at(&path)?;
        if let Some(top) = &env.top
            && let Ok(inside) = path.strip_prefix(top.join(layout::FOLDER))
        {
            let inside = inside.to_string_lossy().replace('\\', "/");
            if layout::is_document(&inside) {
                return Ok(Self::Branch(inside));
            }
        }
        Ok(Self::File(path))
    }

    /// The branch's documents run at the top of the worktree, and a file where the command was
    /// given.
    pub(super) fn directory<'a>(&self, env: &'a Environment) -> Result<&'a Path> {
        match self {
            Self::Branch(_) => env.worktree(),
            Self::File(_) => Ok(&env.directory),
        }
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
            Self::Branch(path) => env
                .workspace(|workspace| workspace.source(path))
                .map(|(_, text)| text),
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
                let new = changes
                    .applied_to(&old)
                    .map_err(|error| error.in_file(self.name(env)))?;
                crate::format::markdown::decode(new.as_bytes())
                    .map_err(|error| error.in_file(self.name(env)))?;
                if new == old {
                    Ok(())
                } else {
                    replace_file(path, &new)
                }
            }
            Self::Branch(path) => env.workspace(|workspace| {
                workspace.edit_document(path, event, |old| {
                    changes.applied_to(old).map_err(|error| error.in_file(path))
                })
            }),
        }
    }
}
