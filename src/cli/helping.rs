//! The commands that need no repository: `man`, `completions` and `schema`.

use std::path::{Path, PathBuf};

use clap::{Subcommand, ValueEnum};

use super::output::{Output, Reply};
use super::style::plain;
use super::{answers, completing, manual, schemas};
use crate::error::{AtPath, Code, Error, Result};
use crate::format::markdown::text::counted;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print the man page, or install all pages so that `git runnrr --help` works
    Man {
        /// Write them to DIR/man1 [default: share/man beside the program's bin folder, where man
        /// looks]
        #[arg(long, value_name = "DIR", conflicts_with = "markdown")]
        install: Option<Option<PathBuf>>,
        /// Print the reference of all commands instead, as markdown
        #[arg(long)]
        markdown: bool,
    },
    /// Print a shell's script that completes commands, options and ids
    Completions {
        shell: Shell,
        /// Write it where the shell looks for your own completions
        #[arg(long)]
        install: bool,
    },
    /// Print the JSON Schema of what a command prints with --json
    Schema {
        /// Such as next, or adr create [default: all commands]
        command: Vec<String>,
    },
    /// Print what can follow some words; the shells' scripts call this
    #[command(hide = true, disable_help_flag = true)]
    Complete {
        #[arg(last = true)]
        words: Vec<String>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

impl Shell {
    fn script(self) -> &'static str {
        match self {
            Self::Bash => {
                include_str!("../../packaging/data/share/bash-completion/completions/git-runnrr")
            }
            Self::Zsh => include_str!("../../packaging/data/share/zsh/site-functions/_git-runnrr"),
            Self::Fish => {
                include_str!("../../packaging/data/share/fish/vendor_conf.d/git-runnrr.fish")
            }
        }
    }

    fn own_file(self) -> Result<PathBuf> {
        let (variable, usual, file) = match self {
            Self::Bash => (
                "XDG_DATA_HOME",
                ".local/share",
                "bash-completion/completions/git-runnrr",
            ),
            Self::Zsh => (
                "XDG_DATA_HOME",
                ".local/share",
                "zsh/site-functions/_git-runnrr",
            ),
            Self::Fish => ("XDG_CONFIG_HOME", ".config", "fish/conf.d/git-runnrr.fish"),
        };

        if let Some(folder) = std::env::var_os(variable).map(PathBuf::from)
            && folder.is_absolute()
        {
            return Ok(folder.join(file));
        }
        match std::env::home_dir() {
            Some(home) => Ok(home.join(usual).join(file)),
            None => Err(Error::new(
                Code::Io,
                "There is no home folder.",
                "Leave out --install, and save the script.",
            )),
        }
    }
}

/// For each `bin` on PATH, man searches the `share/man` beside it.
fn man_folder() -> Result<PathBuf> {
    let program = std::env::current_exe().at(Path::new("git-runnrr"))?;
    if let Some(folder) = program.parent()
        && folder.ends_with("bin")
    {
        return Ok(folder.with_file_name("share").join("man"));
    }

    let message = format!(
        "{} is not in a bin folder, so man would not look beside it.",
        program.display()
    );
    Err(Error::new(
        Code::InvalidOption,
        message,
        "Name a folder of `manpath`: `git runnrr man --install DIR`.",
    ))
}

fn write(file: &Path, text: &str) -> Result<()> {
    if let Some(folder) = file.parent() {
        std::fs::create_dir_all(folder).at(file)?;
    }
    std::fs::write(file, text).at(file)
}

fn printed(out: &Output, text: &str) -> Result<Reply> {
    out.reply(answers::Document::Printed { text }, || text.to_owned())
}

fn install_man_pages(root: &clap::Command, named: Option<PathBuf>, out: &Output) -> Result<Reply> {
    let folder = match &named {
        Some(folder) => folder.join("man1"),
        None => man_folder()?.join("man1"),
    };

    let mut files = Vec::new();
    for page in manual::man_pages(root).at(Path::new("man"))? {
        let file = folder.join(page.file_name);
        write(&file, &page.roff).map_err(|error| {
            error.with_hint("Name another folder: `git runnrr man --install DIR`.")
        })?;
        files.push(file);
    }

    let text = || {
        plain(format!(
            "Installed {} in {}\n",
            counted(files.len(), "page"),
            folder.display()
        ))
    };
    let reply = out.reply(answers::Document::Installed { files: &files }, text)?;
    if named.is_none() {
        return Ok(reply);
    }
    Ok(reply.remark(Some(
        "`git runnrr --help` finds them if MANPATH names that folder.".to_owned(),
    )))
}

fn install_completions(shell: Shell, out: &Output) -> Result<Reply> {
    let file = shell.own_file()?;
    write(&file, shell.script())?;

    let remark = match (shell, file.parent()) {
        (Shell::Zsh, Some(folder)) => format!(
            "Add {} to fpath, before compinit in ~/.zshrc.",
            folder.display()
        ),
        _ => "It works in the next shell that you start.".to_owned(),
    };
    let answer = answers::Document::Installed {
        files: std::slice::from_ref(&file),
    };
    let reply = out.reply(answer, || plain(format!("Installed {}\n", file.display())))?;
    Ok(reply.remark(Some(remark)))
}

fn print_schema(words: &[String], out: &Output) -> Result<Reply> {
    let name = words.join(" ");
    let schema = schemas::schema(if name.is_empty() { None } else { Some(&name) })?;
    out.reply(answers::Schema { schema: &schema }, || {
        format!("{schema:#}\n")
    })
}

impl Command {
    /// `root` is the definition of the whole command line.
    pub fn run(self, root: clap::Command, out: &Output) -> Result<Reply> {
        match self {
            Self::Man { markdown: true, .. } => printed(out, &manual::reference(&root)),
            Self::Man { install: None, .. } => {
                printed(out, &manual::main_page(&root).at(Path::new("man"))?.roff)
            }
            Self::Man {
                install: Some(folder),
                ..
            } => install_man_pages(&root, folder, out),
            Self::Completions {
                shell,
                install: false,
            } => printed(out, shell.script()),
            Self::Completions {
                shell,
                install: true,
            } => install_completions(shell, out),
            Self::Schema { command } => print_schema(&command, out),
            Self::Complete { words } => Ok(Reply::data(completing::candidates(root, &words))),
        }
    }
}
