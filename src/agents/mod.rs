//! Connecting coding agents: what each one reads, and the changes that `setup` makes to it. Nothing
//! else edits these files.

mod block;
mod settings;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::error::{AtPath, Code, Error, Result};
use crate::format::markdown;
use crate::git::Store;
use crate::platform;
use crate::run::engine::replace_file;

/// Claude Code shows 10,000 characters of a hook's output, and Codex about 2,500 tokens.
pub const HOOK_BUDGET: usize = 2000;
/// What is left of that for the context, whose open criteria know no budget.
pub const HOOK_CHARACTERS: usize = 9000;

/// To an agent, exit 2 means "do not stop". An older binary exits so, since it lacks this command.
const STOP_COMMAND: &str = "git runnrr hook stop || true";

const INSTRUCTIONS: &str = include_str!("instructions.md");
/// Without this, Cursor applies a rule only when it is asked for.
const CURSOR_RULE: &str = "---\nalwaysApply: true\n---\n";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Cursor,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wish {
    /// A stop hook that is there stays.
    Connect,
    ConnectWithStopHook,
    Disconnect,
}

/// A file as `setup` would leave it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Change {
    /// From the top of the worktree.
    pub path: &'static str,
    /// In unified format.
    pub diff: String,
    #[serde(skip)]
    file: File,
}

#[derive(Debug)]
struct File {
    path: &'static str,
    /// With links followed.
    place: PathBuf,
    is_link: bool,
    before: Option<String>,
    /// Empty if the file is to be removed.
    after: String,
}

impl Agent {
    /// The first of these that exists gets our block, since the agent prefers it. If none does, the
    /// last is made.
    fn instruction_files(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &[".claude/CLAUDE.md", "CLAUDE.md"],
            Self::Codex => &["AGENTS.override.md", "AGENTS.md"],
            Self::Gemini => &["GEMINI.md"],
            Self::Cursor => &[".cursor/rules/runnrr.mdc"],
        }
    }

    fn server(self) -> (&'static str, Value) {
        let usual = json!({"command": "git", "args": ["runnrr", "mcp"]});
        match self {
            Self::Claude => (".mcp.json", usual),
            Self::Codex => (".codex/config.toml", usual),
            Self::Gemini => (".gemini/settings.json", usual),
            Self::Cursor => (
                ".cursor/mcp.json",
                json!({"type": "stdio", "command": "git", "args": ["runnrr", "mcp", "-C", "${workspaceFolder}"]}),
            ),
        }
    }

    fn hooks_file(self) -> &'static str {
        match self {
            Self::Claude => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
            Self::Gemini => ".gemini/settings.json",
            Self::Cursor => ".cursor/hooks.json",
        }
    }

    fn start_hook(self) -> settings::Hook {
        let is_cursors = self == Self::Cursor;
        settings::Hook {
            event: if is_cursors {
                "sessionStart"
            } else {
                "SessionStart"
            },
            command: format!("git runnrr exec --hook {self:?}").to_lowercase(),
            is_cursors,
        }
    }

    fn stop_hook(self) -> Option<settings::Hook> {
        let event = match self {
            Self::Claude | Self::Codex => "Stop",
            Self::Gemini => "AfterAgent",
            Self::Cursor => return None,
        };
        Some(settings::Hook {
            event,
            command: STOP_COMMAND.to_owned(),
            is_cursors: false,
        })
    }

    /// What a start-up hook prints to put `text` before the model.
    pub fn hook_output(self, text: &str) -> Value {
        match self {
            Self::Cursor => json!({"additional_context": text}),
            _ => {
                json!({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}})
            }
        }
    }

    pub fn next_step(self) -> &'static str {
        match self {
            Self::Claude => "Start `claude` here, and approve the MCP server runnrr when it asks.",
            Self::Codex => {
                "Start `codex` here, trust the project, and approve the hooks in /hooks: until then it skips them without a word."
            }
            Self::Gemini => "Start `gemini` here, and trust the folder.",
            Self::Cursor => {
                "Open this folder in Cursor, trust it, and check that the MCP server runnrr is on."
            }
        }
    }
}

struct Files<'a> {
    top: &'a Path,
    read: Vec<File>,
}

impl Files<'_> {
    fn open(&self, path: &'static str) -> Result<File> {
        let named = self.top.join(path);
        let place = platform::real_path(&named).at(&named)?;
        // A cloned repository can hold a link to any file of the user's.
        if !place.starts_with(self.top) || place.starts_with(self.top.join(".git")) {
            let message = format!(
                "It is a link to {}, which is not one of the project's files.",
                place.display()
            );
            return Err(Error::new(
                Code::InvalidOption,
                message,
                "Replace the link with a file.",
            )
            .in_file(path));
        }
        let before = match fs::read(&place) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            read => Some(
                markdown::decode(&read.at(&named)?)
                    .map_err(|error| error.in_file(path))?
                    .to_owned(),
            ),
        };
        Ok(File {
            path,
            place,
            is_link: named.is_symlink(),
            after: before.clone().unwrap_or_default(),
            before,
        })
    }

    /// `edit` sees no BOM, and LF where the file has only CRLF. The file keeps both.
    fn edit(
        &mut self,
        path: &'static str,
        edit: impl FnOnce(&str) -> Result<String>,
    ) -> Result<()> {
        let opened = self.open(path)?;
        let known = self.read.iter().position(|file| file.place == opened.place);
        let index = known.unwrap_or(self.read.len());
        if known.is_none() {
            self.read.push(opened);
        }
        let file = &mut self.read[index];

        let text = file.after.trim_start_matches('\u{feff}');
        let bom = &file.after[..file.after.len() - text.len()];
        let is_crlf =
            text.contains('\n') && text.matches("\r\n").count() == text.matches('\n').count();
        let text = if is_crlf {
            text.replace("\r\n", "\n")
        } else {
            text.to_owned()
        };

        let mut edited = edit(&text).map_err(|error| error.in_file(path))?;
        if is_crlf {
            edited = edited.replace('\n', "\r\n");
        }
        if !edited.is_empty() {
            edited.insert_str(0, bom);
        }
        file.after = edited;
        Ok(())
    }

    fn add_instructions(&mut self, agent: Agent) -> Result<()> {
        let top = self.top;
        let names = agent.instruction_files();
        let path = names
            .iter()
            .find(|name| top.join(name).exists())
            .unwrap_or(&names[names.len() - 1]);
        self.edit(path, |text| {
            let is_only_ours = block::remove(text)?.is_empty();
            let imports = block::content(text)?.contains("\n@AGENTS.md\n");
            match agent {
                Agent::Cursor if is_only_ours => block::put(CURSOR_RULE, INSTRUCTIONS),
                // Claude Code reads AGENTS.md only while there is no CLAUDE.md, so ours has to
                // bring it in.
                Agent::Claude
                    if (is_only_ours || imports)
                        && *path == "CLAUDE.md"
                        && top.join("AGENTS.md").exists() =>
                {
                    block::put(text, &format!("@AGENTS.md\n\n{INSTRUCTIONS}"))
                }
                _ => block::put(text, INSTRUCTIONS),
            }
        })
    }

    fn remove_instructions(&mut self, agent: Agent) -> Result<()> {
        for path in agent.instruction_files() {
            self.edit(path, |text| {
                let rest = block::remove(text)?;
                Ok(if rest == CURSOR_RULE {
                    String::new()
                } else {
                    rest
                })
            })?;
        }
        Ok(())
    }
}

/// What connecting the agent, or disconnecting it, would change. A file that cannot be read stops
/// it all.
pub fn plan(store: &Store, agent: Agent, wish: Wish) -> Result<Vec<Change>> {
    let connect = wish != Wish::Disconnect;
    let bare = || {
        Error::new(
            Code::NoRepository,
            "A bare repository has no files to set up.",
            "Run it in a worktree.",
        )
    };
    let top = store.work_dir().ok_or_else(bare)?;
    let mut files = Files {
        top: &top.canonicalize().at(top)?,
        read: Vec::new(),
    };
    if connect {
        files.add_instructions(agent)?
    } else {
        files.remove_instructions(agent)?
    }
    let (path, entry) = agent.server();
    let set_server = if path.ends_with(".toml") {
        settings::set_toml_server
    } else {
        settings::set_server
    };
    files.edit(path, |text| set_server(text, connect.then_some(&entry)))?;
    let path = agent.hooks_file();
    files.edit(path, |text| {
        settings::set_hook(text, &agent.start_hook(), connect)
    })?;
    match agent.stop_hook() {
        Some(hook) if wish != Wish::Connect => {
            files.edit(path, |text| settings::set_hook(text, &hook, connect))?
        }
        None if wish == Wish::ConnectWithStopHook => {
            let message = format!("There is no stop hook for {agent:?}.");
            return Err(Error::new(
                Code::InvalidOption,
                message,
                "Set it up without one.",
            ));
        }
        _ => {}
    }
    let changed = files
        .read
        .into_iter()
        .filter(|file| file.before.as_deref().unwrap_or_default() != file.after);
    Ok(changed
        .map(|file| Change {
            path: file.path,
            diff: file.diff(),
            file,
        })
        .collect())
}

impl File {
    fn is_removed(&self) -> bool {
        self.after.is_empty() && !self.is_link
    }

    fn diff(&self) -> String {
        let name = |exists: bool| if exists { self.path } else { "/dev/null" };
        let lines = similar::TextDiff::from_lines(
            self.before.as_deref().unwrap_or_default(),
            self.after.as_str(),
        );
        lines
            .unified_diff()
            .header(name(self.before.is_some()), name(!self.is_removed()))
            .to_string()
    }

    fn write(&self) -> Result<()> {
        if !self.is_removed() {
            // The user's own text is in it, so a full disk must not leave it half written.
            return replace_file(&self.place, &self.after);
        }
        fs::remove_file(&self.place).at(&self.place)?;
        let made_for_it = self
            .place
            .ancestors()
            .skip(1)
            .take(self.path.matches('/').count());
        for folder in made_for_it {
            // It stays if it holds anything else.
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }
}

pub fn apply(changes: &[Change]) -> Result<()> {
    changes.iter().try_for_each(|change| change.file.write())
}
