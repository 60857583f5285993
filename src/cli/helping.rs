//! The commands that need no repository: `man`, `completions` and `schema`.

use std::path::{Path, PathBuf};

use clap::{CommandFactory, Subcommand, ValueEnum};

use super::output::{Output, Reply};
use super::style::plain;
use super::{Cli, answers, completing, manual, schemas};
use crate::error::{AtPath, Code, Error, Result};
use crate::format::markdown::text::counted;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print the man page, or install all pages so that `git runnrr --help` works
    Man {
        /// Write them to DIR/man1 [default: share/man beside the program's bin folder, where man looks]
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
            Self::Bash => include_str!("../../packaging/data/share/bash-completion/completions/git-runnrr"),
            Self::Zsh => include_str!("../../packaging/data/share/zsh/site-functions/_git-runnrr"),
            Self::Fish => include_str!("../../packaging/data/share/fish/vendor_conf.d/git-runnrr.fish"),
        }
    }

    fn own_file(self) -> Result<PathBuf> {
        let (variable, usual, file) = match self {
            Self::Bash => ("XDG_DATA_HOME", ".local/share", "bash-completion/completions/git-runnrr"),
            Self::Zsh => ("XDG_DATA_HOME", ".local/share", "zsh/site-functions/_git-runnrr"),
            Self::Fish => ("XDG_CONFIG_HOME", ".config", "fish/conf.d/git-runnrr.fish"),
        };
        let named = std::env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute());
        let folder = named.or_else(|| Some(std::env::home_dir()?.join(usual)));
        let homeless = || Error::new(Code::Io, "There is no home folder.", "Leave out --install, and save the script.");
        folder.map(|folder| folder.join(file)).ok_or_else(homeless)
    }
}

/// For each `bin` on PATH, man searches the `share/man` beside it.
fn man_folder() -> Result<PathBuf> {
    let program = std::env::current_exe().at(Path::new("git-runnrr"))?;
    let prefix = program.parent().filter(|folder| folder.ends_with("bin")).and_then(Path::parent);
    let message = format!("{} is not in a bin folder, so man would not look beside it.", program.display());
    let error =
        || Error::new(Code::InvalidOption, message, "Name a folder of `manpath`: `git runnrr man --install DIR`.");
    prefix.map(|prefix| prefix.join("share/man")).ok_or_else(error)
}

fn write(file: PathBuf, text: &str) -> Result<PathBuf> {
    let folder = file.parent().unwrap_or(&file);
    std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&file, text)).at(&file)?;
    Ok(file)
}

fn printed(out: &Output, text: &str) -> Result<Reply> {
    out.reply(answers::Document::Printed { text }, || text.to_owned())
}

impl Command {
    pub fn run(self, out: &Output) -> Result<Reply> {
        let pages = || manual::man_pages(&Cli::command()).at(Path::new("man"));
        match self {
            Self::Man { markdown: true, .. } => printed(out, &manual::reference(&Cli::command())),
            Self::Man { install: None, .. } => printed(out, &pages()?[0].1),
            Self::Man { install: Some(folder), .. } => {
                let remark =
                    folder.as_ref().map(|_| "`git runnrr --help` finds them if MANPATH names that folder.".to_owned());
                let folder = folder.map_or_else(man_folder, Ok)?.join("man1");
                let files =
                    pages()?.iter().map(|(name, text)| write(folder.join(name), text)).collect::<Result<Vec<_>>>();
                let files =
                    files.map_err(|error| error.with_hint("Name another folder: `git runnrr man --install DIR`."))?;
                out.reply(answers::Document::Installed { files: &files }, || {
                    plain(format!("Installed {} in {}\n", counted(files.len(), "page"), folder.display()))
                })
                .map(|reply| reply.remark(remark))
            }
            Self::Completions { shell, install: false } => printed(out, shell.script()),
            Self::Completions { shell, install: true } => {
                let files = [write(shell.own_file()?, shell.script())?];
                let remark = match (shell, files[0].parent()) {
                    (Shell::Zsh, Some(folder)) => {
                        format!("Add {} to fpath, before compinit in ~/.zshrc.", folder.display())
                    }
                    _ => "It works in the next shell that you start.".to_owned(),
                };
                let text = || plain(format!("Installed {}\n", files[0].display()));
                Ok(out.reply(answers::Document::Installed { files: &files }, text)?.remark(Some(remark)))
            }
            Self::Schema { command } => {
                let schema = schemas::schema(Some(command.join(" ")).filter(|name| !name.is_empty()).as_deref())?;
                out.reply(answers::Schema { schema: &schema }, || format!("{schema:#}\n"))
            }
            Self::Complete { words } => Ok(Reply::data(completing::candidates(Cli::command(), &words))),
        }
    }
}
