//! A worktree's code as it is now, through the git binary.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;
use gix::bstr::ByteSlice;
use tempfile::TempDir;

use super::Git;
use crate::error::{Error, Result};

/// The mode of a submodule's entry, as `git ls-files` prints it and as the index stores it.
const SUBMODULE_MODE: &str = "160000 ";
const STORED_SUBMODULE_MODE: [u8; 4] = 0o160000_u32.to_be_bytes();

/// A git command in a folder, which need not be in a repository.
pub fn git_in<S: AsRef<OsStr>>(directory: &Path, arguments: impl IntoIterator<Item = S>) -> Git {
    let mut command = Command::new("git");
    command.current_dir(directory);
    Git::new(command, arguments)
}

/// The tree that `git add -A` would give, so it equals a later commit's.
///
/// A tree names only a submodule's commit. While one has uncommitted changes, the answer is a hash
/// of the tree and those changes, which no commit has.
pub fn tree_of_worktree(top: &Path) -> Result<String> {
    let repository = Repository::find(top)?;
    Staging::of_worktree(top, repository)?.tree()
}

/// How the worktree differs from a commit, new files included. Nothing is written in the
/// repository.
pub fn patch_of_worktree(top: &Path, base: &str) -> Result<String> {
    let staging = Staging::of_worktree(top, Repository::find(top)?)?;
    staging.add_all()?;
    let options = [
        "diff-index",
        "--cached",
        "--patch",
        "--find-renames",
        base,
        "--",
    ];
    staging.git(&options).text()
}

/// Where git keeps the repository that a folder is in.
struct Repository {
    git_dir: PathBuf,
    index: PathBuf,
    objects: String,
}

impl Repository {
    fn find(folder: &Path) -> Result<Self> {
        let paths = git_in(folder, ["rev-parse", "--path-format=absolute", "--git-dir"])
            .args(["--git-path", "index", "--git-path", "objects"])
            .text()?;
        let lines: Vec<_> = paths.lines().collect();
        let [git_dir, index, objects] = lines[..] else {
            return Err(Error::git(format!(
                "The path of the repository at {} holds a line end.",
                folder.display()
            )));
        };
        Ok(Self {
            git_dir: git_dir.into(),
            index: index.into(),
            objects: objects.to_owned(),
        })
    }
}

/// A submodule, or any other repository inside the worktree.
struct Submodule {
    path: PathBuf,
    /// What the outer tree records for it. `None` if it has no commit yet.
    commit: Option<String>,
}

/// A scratch index and object store, so that staging a worktree writes nothing in its repository.
struct Staging<'a> {
    top: &'a Path,
    repository: Repository,
    scratch: TempDir,
    /// Whether git has to be told that `top` is a worktree.
    is_plain_folder: bool,
}

impl<'a> Staging<'a> {
    fn new(top: &'a Path, repository: Repository, is_plain_folder: bool) -> Result<Self> {
        let scratch =
            tempfile::tempdir().context("Could not make a scratch folder to stage the code in")?;

        let info = scratch.path().join("objects/info");
        fs::create_dir_all(&info).with_context(|| format!("Could not make {}", info.display()))?;
        fs::write(info.join("alternates"), &repository.objects)
            .with_context(|| format!("Could not write in {}", info.display()))?;

        Ok(Self {
            top,
            repository,
            scratch,
            is_plain_folder,
        })
    }

    fn of_worktree(top: &'a Path, repository: Repository) -> Result<Self> {
        let staging = Self::new(top, repository, false)?;
        let index = &staging.repository.index;
        if index.exists() {
            copy_index(index, &staging.index())
                .with_context(|| format!("Could not copy {}", index.display()))?;
        }
        Ok(staging)
    }

    fn index(&self) -> PathBuf {
        self.scratch.path().join("index")
    }

    fn git(&self, arguments: &[&str]) -> Git {
        let git = git_in(self.top, ["-c", "core.splitIndex=false"])
            .args(arguments)
            .env("GIT_INDEX_FILE", self.index())
            .env("GIT_OBJECT_DIRECTORY", self.scratch.path().join("objects"))
            // `git add` runs `git status` in each submodule, which would otherwise refresh the
            // index there.
            .env("GIT_OPTIONAL_LOCKS", "0");
        if self.is_plain_folder {
            return git
                .env("GIT_DIR", &self.repository.git_dir)
                .env("GIT_WORK_TREE", self.top);
        }
        git
    }

    fn tree(&self) -> Result<String> {
        let mut submodules = self.add_all()?;
        let tree = self.git(&["write-tree"]).text()?;
        submodules.extend(self.staged_submodules()?);

        let mut changes = Vec::new();
        for submodule in submodules {
            if let Some(changed_tree) = self.uncommitted_tree(&submodule)? {
                changes.extend(submodule.path.as_os_str().as_encoded_bytes());
                changes.extend(format!("\0{changed_tree}\0").bytes());
            }
        }
        if changes.is_empty() {
            return Ok(tree);
        }

        changes.extend(tree.bytes());
        self.git(&["hash-object", "--stdin"]).feed(&changes)
    }

    /// Returns the repositories that had to be left out, since git cannot stage one that has no
    /// commit.
    fn add_all(&self) -> Result<Vec<Submodule>> {
        let Err(failure) = self.git(&["add", "--all"]).text() else {
            return Ok(Vec::new());
        };

        let left_out = self.repositories_without_a_commit()?;
        if left_out.is_empty() {
            return Err(failure);
        }

        let mut add = self
            .git(&["add", "--all", "--", ":/"])
            .env("GIT_LITERAL_PATHSPECS", "0");
        for repository in &left_out {
            let mut exclusion = OsString::from(":(exclude,literal)");
            exclusion.push(&repository.path);
            add = add.args([exclusion]);
        }
        add.text()?;
        Ok(left_out)
    }

    fn repositories_without_a_commit(&self) -> Result<Vec<Submodule>> {
        let untracked = self
            .git(&["ls-files", "-z", "--others", "--exclude-standard"])
            .bytes()?;

        let mut found = Vec::new();
        // Only a repository is listed as a folder.
        for name in untracked
            .split_str("\0")
            .filter_map(|name| name.strip_suffix(b"/"))
        {
            let path = name.to_path_lossy().into_owned();
            if tree_of_commit(&self.top.join(&path), "HEAD")?.is_none() {
                found.push(Submodule { path, commit: None });
            }
        }
        Ok(found)
    }

    fn staged_submodules(&self) -> Result<Vec<Submodule>> {
        // Most repositories have none, and searching the index for the mode spares them a process.
        let index = match fs::read(self.index()) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            read => read.context("Could not read the scratch index")?,
        };
        if !index.contains_str(STORED_SUBMODULE_MODE) {
            return Ok(Vec::new());
        }

        let listing = self.git(&["ls-files", "-z", "--stage"]).bytes()?;
        Ok(listing
            .split_str("\0")
            .filter_map(parse_submodule)
            .collect())
    }

    /// The tree of a submodule's files, unless they are those of its commit.
    fn uncommitted_tree(&self, submodule: &Submodule) -> Result<Option<String>> {
        let folder = self.top.join(&submodule.path);
        if is_empty_or_missing(&folder)
            .with_context(|| format!("Could not list {}", folder.display()))?
        {
            // A command that passed with the submodule's files has not passed without them.
            return Ok(Some("absent".to_owned()));
        }

        let repository = Repository::find(&folder)?;
        if repository.git_dir == self.repository.git_dir {
            // It is not checked out, and git overlooks files that are put in its folder.
            let tree = Staging::new(&folder, repository, true)?.tree()?;
            let is_empty = tree
                .parse()
                .is_ok_and(|id: gix::ObjectId| id.is_empty_tree());
            return Ok(if is_empty { None } else { Some(tree) });
        }

        let tree = Staging::of_worktree(&folder, repository)?.tree()?;
        if let Some(commit) = &submodule.commit
            && tree_of_commit(&folder, commit)?.as_ref() == Some(&tree)
        {
            return Ok(None);
        }
        Ok(Some(tree))
    }
}

/// Keeps its date too: git trusts an entry's dates only if they are older than the index's own.
fn copy_index(index: &Path, copy: &Path) -> io::Result<()> {
    let modified = fs::metadata(index)?.modified()?;
    fs::copy(index, copy)?;
    fs::File::options()
        .write(true)
        .open(copy)?
        .set_modified(modified)
}

/// Reads `MODE COMMIT STAGE<tab>PATH`.
fn parse_submodule(entry: &[u8]) -> Option<Submodule> {
    let (details, path) = entry
        .strip_prefix(SUBMODULE_MODE.as_bytes())?
        .split_once_str("\t")?;
    let (commit, _stage) = details.split_once_str(" ")?;
    Some(Submodule {
        path: path.to_path_lossy().into_owned(),
        commit: Some(commit.to_str_lossy().into_owned()),
    })
}

/// `None` if the repository has no such commit.
fn tree_of_commit(folder: &Path, commit: &str) -> Result<Option<String>> {
    let output = git_in(
        folder,
        [
            "rev-parse",
            "--quiet",
            "--verify",
            &format!("{commit}^{{tree}}"),
        ],
    )
    .output()?;
    if !output.status.success() {
        return Ok(None);
    }
    Ok(Some(output.stdout.trim().to_str_lossy().into_owned()))
}

fn is_empty_or_missing(folder: &Path) -> io::Result<bool> {
    match fs::read_dir(folder) {
        Ok(mut entries) => Ok(entries.next().is_none()),
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(true)
        }
        Err(cause) => Err(cause),
    }
}
