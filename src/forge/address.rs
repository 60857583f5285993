//! Which repository of which forge this clone talks to. It comes from git's settings, and never
//! from the branch.

use clap::ValueEnum;

use super::dialect::{Dialect, ForgeKind};
use super::{gitea, github};
use crate::error::{Code, Error, LandingHint, Result};
use crate::git::Store;

const URL: &str = "runnrr.forge.url";
const KIND: &str = "runnrr.forge.kind";

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub kind: ForgeKind,
    /// With any port.
    pub host: String,
    /// Such as `https://example.org/git`.
    site: String,
    /// Such as `team/app`.
    pub repository: String,
}

/// The scheme, the host and the path, of a web address or of a remote's over SSH.
fn parts(typed: &str) -> Option<(String, &str, &str)> {
    let (scheme, authority, path) = match typed.split_once("://") {
        Some((scheme, rest)) => rest
            .split_once('/')
            .map(|(host, path)| (scheme.to_lowercase(), host, path))?,
        None => match typed
            .split_once(':')
            .filter(|(user_and_host, _)| user_and_host.contains('@'))
        {
            Some((host, path)) => ("ssh".to_owned(), host, path),
            None => typed
                .split_once('/')
                .map(|(host, path)| ("https".to_owned(), host, path))
                .filter(|(_, host, _)| host.trim_matches('.').contains('.'))?,
        },
    };
    // A name or a password in it is never kept.
    let host = authority.rsplit('@').next()?;
    match scheme.as_str() {
        "http" | "https" => Some((scheme, host, path)),
        "ssh" | "git" => Some(("https".to_owned(), host.split(':').next()?, path)),
        _ => None,
    }
}

impl Address {
    pub fn parse(typed: &str, kind: Option<ForgeKind>) -> Result<Self> {
        let invalid = || {
            Error::new(
                Code::InvalidOption,
                "That is not the web address of a repository.",
                "Write it as https://github.com/OWNER/NAME.",
            )
        };
        let (scheme, host, path) = parts(typed.trim()).ok_or_else(invalid)?;
        let host = host.to_lowercase().replace("www.github.com", "github.com");
        let path = path
            .split(['?', '#'])
            .next()
            .unwrap_or_default()
            .trim_matches('/');
        let mut steps = Vec::from_iter(path.strip_suffix(".git").unwrap_or(path).split('/'));
        if steps.len() > 2 && matches!(steps.last(), Some(&"issues" | &"pulls")) {
            steps.pop();
        }

        let is_name = |step: &&str| {
            !step.trim_matches('.').is_empty()
                && step
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let is_host = !host.is_empty()
            && host
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-.:[]".contains(c));
        if steps.len() < 2 || !steps.iter().all(is_name) || !is_host {
            return Err(invalid());
        }
        let (folders, repository) = steps.split_at(steps.len() - 2);
        let is_github = github::is_hosted(&host) || host.starts_with("github.");
        Ok(Self {
            kind: kind.unwrap_or(if is_github {
                ForgeKind::Github
            } else {
                ForgeKind::Gitea
            }),
            site: format!(
                "{scheme}://{}",
                [&[host.as_str()], folders].concat().join("/")
            ),
            host,
            repository: repository.join("/"),
        })
    }

    pub fn configured(store: &Store) -> Result<Self> {
        let Some(url) = store.config(URL) else {
            return Err(Error::new(
                Code::NoRemote,
                "This clone has no forge.",
                LandingHint::AddForge,
            ));
        };
        let unknown = |_| {
            Error::new(
                Code::InvalidOption,
                format!("{KIND} is neither github nor gitea."),
                LandingHint::AddForge,
            )
        };
        let kind = store
            .config(KIND)
            .map(|kind| ForgeKind::from_str(&kind, true).map_err(unknown));
        Self::parse(&url, kind.transpose()?)
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        store.git(["config", "--local", URL, &self.url()]).text()?;
        store
            .git(["config", "--local", KIND, &self.kind.to_string()])
            .text()?;
        Ok(())
    }

    pub fn url(&self) -> String {
        format!("{}/{}", self.site, self.repository)
    }

    pub fn dialect(&self) -> &'static Dialect {
        match self.kind {
            ForgeKind::Github => &github::DIALECT,
            ForgeKind::Gitea => &gitea::DIALECT,
        }
    }

    pub fn api_root(&self) -> String {
        (self.dialect().api_root)(&self.site, &self.host)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_as_people_paste_it() {
        let on_github = Some("https://api.github.com team/app");
        for (typed, expected) in [
            ("https://github.com/team/app", on_github),
            (" HTTPS://www.GitHub.com/team/app.git/ ", on_github),
            ("github.com/team/app/issues?q=x", on_github),
            ("git@github.com:team/app.git", on_github),
            ("https://me:secret@github.com/team/app", on_github),
            (
                "https://acme.ghe.com/team/app",
                Some("https://api.acme.ghe.com team/app"),
            ),
            (
                "https://github.acme.test/team/app",
                Some("https://github.acme.test/api/v3 team/app"),
            ),
            (
                "ssh://git@code.test:2222/team/app.git",
                Some("https://code.test/api/v1 team/app"),
            ),
            (
                "http://code.test:3000/git/team/app",
                Some("http://code.test:3000/git/api/v1 team/app"),
            ),
            ("https://github.com/team", None),
            ("https://code.test/team/../app", None),
            ("../team/app", None),
            ("/srv/git/app.git", None),
        ] {
            let read = Address::parse(typed, None)
                .ok()
                .map(|it| format!("{} {}", it.api_root(), it.repository));
            assert_eq!(read.as_deref(), expected, "{typed}");
        }
    }
}
