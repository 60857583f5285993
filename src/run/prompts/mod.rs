//! What workers are told in each phase, and how their replies are read.

pub mod replies;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::error::{Code, Result};
use crate::format::layout;
use crate::format::markdown::text;
use crate::run::engine::Environment;

/// What stands above the instructions of every phase that is about one task.
const BRIEF: &str = include_str!("brief.md");
/// What `discuss` adds after a run that failed.
pub const LAST_FAILURE: &str = include_str!("last-failure.md");

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Execute,
    Verify,
    Repair,
    Resolve,
    /// `for:` and `get:`
    List,
    /// `optional:` and `end:`
    Decide,
    Remember,
    Undo,
    Plan,
    /// Planning an epic
    Tickets,
    Discuss,
    /// A submitted ticket
    Review,
}

impl Phase {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Those that judge work do not change it.
    pub fn may_edit(self) -> bool {
        !matches!(
            self,
            Self::Verify | Self::Review | Self::Resolve | Self::Decide
        )
    }

    fn built_in(self) -> String {
        let own = match self {
            Self::Execute => include_str!("execute.md"),
            Self::Verify => include_str!("verify.md"),
            Self::Repair => include_str!("repair.md"),
            Self::Resolve => include_str!("resolve.md"),
            Self::List => include_str!("list.md"),
            Self::Decide => include_str!("decide.md"),
            Self::Remember => include_str!("remember.md"),
            Self::Undo => include_str!("undo.md"),
            Self::Plan => return include_str!("plan.md").to_owned(),
            Self::Tickets => return include_str!("tickets.md").to_owned(),
            Self::Review => return include_str!("review.md").to_owned(),
            Self::Discuss => return include_str!("discuss.md").to_owned(),
        };
        format!("{BRIEF}\n{own}")
    }
}

/// The team's templates, by their paths under `prompts/` without `.md`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Templates(BTreeMap<String, String>);

impl Templates {
    pub fn read(env: &Environment) -> Result<Self> {
        let files = match env.workspace(|workspace| workspace.documents(layout::PROMPTS)) {
            Err(error) if error.code == Code::NoRepository => Vec::new(),
            files => files?,
        };
        let named = |(path, text): (String, String)| {
            let name = path[layout::PROMPTS.len() + 1..path.len() - ".md".len()].to_lowercase();
            (
                name,
                text::with_lf(text.trim_start_matches('\u{feff}')).into_owned(),
            )
        };
        Ok(Self(files.into_iter().map(named).collect()))
    }

    /// A task that reads `NAME: …` is executed with `prompts/tools/NAME.md`, if there is one.
    pub fn of(&self, phase: Phase, task: &str) -> String {
        if phase == Phase::Execute
            && let Some((name, _)) = task.split_once(':')
            && let Some(tool) = self.0.get(&format!("tools/{}", name.trim()).to_lowercase())
        {
            return tool.clone();
        }
        match self.0.get(&phase.name()) {
            Some(template) => template.clone(),
            None => phase.built_in(),
        }
    }
}

pub fn template(env: &Environment, phase: Phase) -> Result<String> {
    Ok(Templates::read(env)?.of(phase, ""))
}

/// A heading and its text, or nothing if there is none.
pub fn titled(title: &str, content: &str) -> String {
    if content.trim().is_empty() {
        String::new()
    } else {
        format!("\n## {title}\n\n{}\n", content.trim_end())
    }
}

/// The fences tagged `cli`: where each stands, and its script.
pub fn cli_fences(source: &str) -> Vec<(std::ops::Range<usize>, String)> {
    use pulldown_cmark::{CodeBlockKind::Fenced, Event, Parser, Tag, TagEnd};
    let mut fences: Vec<(_, String)> = Vec::new();
    let mut is_inside = false;
    for (event, range) in Parser::new(source).into_offset_iter() {
        match (event, fences.last_mut()) {
            (Event::Start(Tag::CodeBlock(Fenced(tag))), _) if tag.trim() == "cli" => {
                fences.push((range, String::new()));
                is_inside = true;
            }
            (Event::Text(lines), Some((_, script))) if is_inside => script.push_str(&lines),
            (Event::End(TagEnd::CodeBlock), _) => is_inside = false,
            _ => {}
        }
    }
    fences
        .into_iter()
        .map(|(range, script)| (range, text::with_lf(script.trim()).into_owned()))
        .collect()
}
