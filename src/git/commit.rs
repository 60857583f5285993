//! Commits: their messages, authors and signatures.

use gix::actor::Signature;
use gix::objs::{CommitRef, Kind, WriteTo};

use super::{ObjectId, Store};
use crate::error::{Code, Error, Result};

/// A subject and `Key: value` trailers. Each is one line, so no text can forge another trailer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    pub subject: String,
    trailers: Vec<(String, String)>,
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ").trim().to_owned()
}

impl Message {
    pub fn new(subject: &str) -> Self {
        Self {
            subject: one_line(subject),
            trailers: Vec::new(),
        }
    }

    pub fn add(&mut self, key: &str, value: impl ToString) {
        self.trailers
            .push((key.to_owned(), one_line(&value.to_string())));
    }

    pub fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        let named = self
            .trailers
            .iter()
            .filter(move |(name, value)| name.eq_ignore_ascii_case(key) && !value.is_empty());
        named.map(|(_, value)| value.as_str())
    }

    pub fn get<'a>(&'a self, key: &'a str) -> Option<&'a str> {
        self.all(key).next()
    }

    /// Trailers are taken from the whole body, since a squash leaves them in the middle.
    pub fn parse(text: &str) -> Self {
        let mut lines = text.lines();
        let subject = lines.next().unwrap_or_default().to_owned();

        let mut trailers = Vec::new();
        for line in lines {
            if let Some((key, value)) = line.trim().split_once(':')
                && !key.contains(' ')
            {
                trailers.push((key.to_owned(), value.trim().to_owned()));
            }
        }
        Self { subject, trailers }
    }

    fn render(&self) -> String {
        let trailers: String = self
            .trailers
            .iter()
            .map(|(key, value)| format!("{key}: {value}\n"))
            .collect();
        format!("{}\n\n{trailers}", self.subject)
    }
}

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: ObjectId,
    pub tree: ObjectId,
    /// Empty at the edge of a shallow clone.
    pub parents: Vec<ObjectId>,
    pub author: String,
    /// The author's date, in seconds since 1970.
    pub seconds: i64,
    pub message: Message,
}

impl Store {
    pub fn commit(&self, id: ObjectId) -> Result<Commit> {
        let data = self.read(id)?;
        let commit = CommitRef::from_bytes(&data, id.kind())
            .map_err(|_| Error::git(format!("Object {id} is not a commit.")))?;
        let author = commit.author().map_err(Error::git)?;
        Ok(Commit {
            id,
            tree: commit.tree(),
            parents: if self.is_shallow_edge(id) {
                Vec::new()
            } else {
                commit.parents().collect()
            },
            author: author.name.to_string(),
            seconds: author.seconds(),
            message: Message::parse(&String::from_utf8_lossy(commit.message)),
        })
    }

    /// Whether a shallow clone lacks this commit's parents.
    pub fn is_shallow_edge(&self, id: ObjectId) -> bool {
        let edges = self
            .shallow_edges
            .get_or_init(|| match self.repo.shallow_commits() {
                Ok(Some(edges)) => edges.iter().copied().collect(),
                // If the list cannot be read, a missing parent is reported when it is needed.
                Ok(None) | Err(_) => Vec::new(),
            });
        edges.contains(&id)
    }

    /// The name of git's user.
    pub fn identity(&self) -> Result<String> {
        // Asking gix for a signature makes it list every time zone, which takes longer than a read.
        let configured = ["committer.name", "user.name"]
            .into_iter()
            .find_map(|key| self.config(key));
        match std::env::var("GIT_COMMITTER_NAME").ok().or(configured) {
            Some(name) => Ok(name),
            None => Ok(self.committer()?.name.to_string()),
        }
    }

    /// Dated now, whatever date a hook has inherited.
    pub fn committer(&self) -> Result<Signature> {
        let time = gix::date::Time::now_local_or_utc();
        if let Some(Ok(committer)) = self.repo.committer() {
            return Ok(Signature {
                name: committer.name.into(),
                email: committer.email.into(),
                time,
            });
        }
        // Git can also work out an identity from the account and the host.
        let ident = self
            .git(["var", "GIT_COMMITTER_IDENT"])
            .text()
            .unwrap_or_default();
        let parts = ident
            .split_once(" <")
            .and_then(|(name, rest)| Some((name, rest.split_once('>')?.0)));
        let Some((name, email)) = parts else {
            let hint = "Run `git config --global user.name NAME` and `git config --global user.email ADDRESS`.";
            return Err(Error::new(
                Code::NoIdentity,
                "Git does not know who you are, and every change is a commit.",
                hint,
            ));
        };
        Ok(Signature {
            name: name.into(),
            email: email.into(),
            time,
        })
    }

    /// Makes a commit in memory, signed if `commit.gpgSign` is set.
    pub fn add_commit(
        &self,
        tree: ObjectId,
        parents: &[ObjectId],
        message: &Message,
    ) -> Result<ObjectId> {
        let committer = self.committer()?;
        // Inside a commit hook the author variables describe the code commit, which may be someone
        // else's.
        let in_hook = std::env::var_os("GIT_INDEX_FILE").is_some();
        let author = match self.repo.author() {
            Some(Ok(author)) if !in_hook => Signature {
                name: author.name.into(),
                email: author.email.into(),
                time: committer.time,
            },
            _ => committer.clone(),
        };

        let mut commit = gix::objs::Commit {
            tree,
            parents: parents.into(),
            author,
            committer,
            encoding: None,
            message: message.render().into(),
            extra_headers: Vec::new(),
        };

        let signing_failed = |cause: gix::Error| {
            Error::git(format!("Could not sign the commit: {cause:#}"))
                .with_hint("Check `user.signingKey` and `gpg.format` with `git commit -S`.")
        };
        if let Some(options) = self
            .repo
            .commit_signing_options_if_enabled()
            .map_err(signing_failed)?
        {
            self.turn.give_way();
            commit = commit.sign(options).map_err(signing_failed)?;
        }
        let mut data = Vec::new();
        commit.write_to(&mut data).map_err(Error::git)?;
        self.add(Kind::Commit, data)
    }
}
