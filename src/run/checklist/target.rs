//! From what was typed to the checklists that it names.

use std::path::{Path, PathBuf};

use super::source::{Checklist, MEMORY_SUFFIX};
use crate::error::{AtPath, Code, Error, Result};
use crate::format::{Id, Kind, ShortId, layout};
use crate::run::engine::Environment;
use std::time::SystemTime;

/// What `plan` can be given besides a checklist.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    #[serde(rename = "sheet")]
    Checklist(Checklist),
    Epic(Id),
}

/// The order of the files in a folder or a glob.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Sort {
    /// By name, with 2 before 10
    #[default]
    #[value(name = "name-sort", alias = "name")]
    Name,
    /// As the file system lists them
    None,
    /// By when they were made
    OldFirst,
    NewFirst,
}

/// Not every file system knows that, and the last change then stands in.
fn made_at(file: &Path) -> Result<SystemTime> {
    let metadata = file.metadata().at(file)?;
    metadata.created().or_else(|_| metadata.modified()).at(file)
}

impl Sort {
    fn sorted(self, mut files: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        if self != Self::None {
            files.sort_by_cached_key(|file| natural_order(file));
        }
        if matches!(self, Self::None | Self::Name) {
            return Ok(files);
        }

        let mut dated = Vec::new();
        for file in files {
            dated.push((made_at(&file)?, file));
        }
        dated.sort_by_key(|(time, _)| *time);
        if self == Self::NewFirst {
            dated.reverse();
        }
        Ok(dated.into_iter().map(|(_, file)| file).collect())
    }
}

/// By name, whatever the case, with 2 before 10.
fn natural_order(path: &Path) -> (Vec<(usize, String)>, PathBuf) {
    let name = path
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let characters: Vec<_> = name.chars().collect();

    let mut parts = Vec::new();
    for chunk in characters.chunk_by(|one, other| one.is_ascii_digit() == other.is_ascii_digit()) {
        let part = String::from_iter(chunk);
        if chunk[0].is_ascii_digit() {
            let digits = part.trim_start_matches('0');
            parts.push((digits.len(), digits.to_owned()));
        } else {
            parts.push((usize::MAX, part));
        }
    }
    (parts, path.to_owned())
}

/// The markdown files below a folder. What is hidden, or is other people's code, is passed over.
fn markdown_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let name_of = |entry: &walkdir::DirEntry| entry.file_name().to_string_lossy().to_lowercase();
    let is_ours = |entry: &walkdir::DirEntry| {
        let name = name_of(entry);
        entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules")
    };

    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder)
        .into_iter()
        .filter_entry(is_ours)
    {
        let entry = entry.map_err(|cause| Error::io(folder, cause))?;
        let name = name_of(&entry);
        if entry.path().is_file() && name.ends_with(".md") && !name.ends_with(MEMORY_SUFFIX) {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

fn matching(env: &Environment, pattern: &str) -> Result<Vec<PathBuf>> {
    let glob = globset::GlobBuilder::new(pattern.trim_start_matches("./"))
        .literal_separator(true)
        .build();
    let glob = glob
        .map_err(|cause| {
            Error::new(
                Code::InvalidOption,
                cause.to_string(),
                "Correct the pattern.",
            )
        })?
        .compile_matcher();
    let is_literal = |part: &std::path::Component| {
        !part
            .as_os_str()
            .to_string_lossy()
            .contains(['*', '?', '[', '{'])
    };
    let base = env.directory.join(PathBuf::from_iter(
        Path::new(pattern).components().take_while(is_literal),
    ));
    let files = if base.is_dir() {
        markdown_under(&base)?
    } else {
        Vec::new()
    };
    Ok(files
        .into_iter()
        .filter(|file| glob.is_match(file) || glob.is_match(env.shown(file)))
        .collect())
}

impl Checklist {
    /// A ticket's file in the folder is that ticket.
    pub fn at(path: &Path) -> Result<Self> {
        let path = path.canonicalize().at(path)?;
        let text = path.to_string_lossy().replace('\\', "/");
        let id = text
            .rsplit_once(&format!("/{}/", layout::FOLDER))
            .and_then(|(_, inside)| layout::id_at(inside));
        Ok(id
            .filter(|id| id.kind == Kind::Ticket)
            .map_or(Self::File(path), Self::Ticket))
    }

    pub fn named(env: &Environment, names: &[String]) -> Result<Vec<Self>> {
        Self::in_order(env, names, Sort::default())
    }

    /// Each name is a file, a folder, a ticket or a glob, tried in that order.
    pub fn in_order(env: &Environment, names: &[String], sort: Sort) -> Result<Vec<Self>> {
        let mut checklists = Vec::new();
        for name in names {
            let path = env.directory.join(name);
            let files = if path.is_dir() {
                markdown_under(&path)?
            } else if path.exists() {
                vec![path]
            } else if ShortId::parse(name).is_some() {
                checklists.push(Self::Ticket(
                    env.workspace(|workspace| workspace.ticket(name))?.id,
                ));
                continue;
            } else {
                matching(env, name)?
            };
            if files.is_empty() {
                let hint = "Name a ticket, a markdown file, a folder of them, or a glob in quotes.";
                return Err(Error::new(
                    Code::NotFound,
                    format!("No checklist is at '{name}'."),
                    hint,
                ));
            }
            for file in sort.sorted(files)? {
                checklists.push(Self::at(&file)?);
            }
        }
        let mut seen = std::collections::HashSet::new();
        Ok(checklists
            .into_iter()
            .filter(|checklist| seen.insert(checklist.clone()))
            .collect())
    }
}

impl Target {
    /// One file, which need not exist yet, or a ticket or an epic.
    pub fn named(env: &Environment, name: &str) -> Result<Self> {
        let path = env.directory.join(name);
        if path.is_file() {
            return Checklist::at(&path).map(Self::Checklist);
        }
        if ShortId::parse(name).is_some() {
            let id = env
                .workspace(|workspace| workspace.entity(name, Kind::Ticket))?
                .id();
            return match id.kind {
                Kind::Ticket => Ok(Self::Checklist(Checklist::Ticket(id))),
                Kind::Epic => Ok(Self::Epic(id)),
                Kind::Adr => Err(id.is_not(Kind::Ticket)),
            };
        }

        if name.to_lowercase().ends_with(".md")
            && let Some(file_name) = path.file_name()
            && let Some(folder) = path.parent()
            && let Ok(folder) = folder.canonicalize()
        {
            return Ok(Self::Checklist(Checklist::File(folder.join(file_name))));
        }
        let hint = "Name a ticket, an epic, or a .md file in a folder that exists.";
        Err(Error::new(
            Code::NotFound,
            format!("'{name}' is not one checklist."),
            hint,
        ))
    }
}
