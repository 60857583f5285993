//! A first policy for a project, from its files.

use serde_json::Value;

use crate::error::Result;
use crate::format::Policy;
use crate::git::Snapshot;

/// What decides how the tests run, whatever the language.
const PIPELINES: [&str; 3] = [".github", ".gitlab-ci.yml", ".ci"];

struct Project<'a> {
    top: Snapshot<'a>,
    policy: Policy,
}

pub(super) fn propose(top: Snapshot, into: &str) -> Result<Policy> {
    let mut project = Project {
        top,
        policy: Policy::landing_into(into),
    };
    project.cargo()?;
    project.python()?;
    project.node()?;
    project.go()?;
    project.make()?;
    for name in PIPELINES {
        project.protect_if_present(name)?;
    }
    Ok(project.policy)
}

fn add(list: &mut Vec<String>, items: &[&str]) {
    for item in items {
        if !list.iter().any(|present| present == item) {
            list.push((*item).to_owned());
        }
    }
}

impl Project<'_> {
    fn has(&self, name: &str) -> Result<bool> {
        self.top.has_top_entry(name)
    }

    fn text(&self, name: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.top.read(name)?.unwrap_or_default()).into_owned())
    }

    fn protect_if_present(&mut self, name: &str) -> Result<()> {
        if self.top.file(name)?.is_some() {
            add(&mut self.policy.protected, &[name]);
        } else if self.has(name)? {
            add(&mut self.policy.protected, &[&format!("{name}/**")]);
        }
        Ok(())
    }

    fn cargo(&mut self) -> Result<()> {
        if !self.has("Cargo.toml")? {
            return Ok(());
        }
        let check = if self.has("Cargo.lock")? {
            "cargo test --workspace --locked"
        } else {
            "cargo test --workspace"
        };
        add(&mut self.policy.checks, &[check]);
        add(&mut self.policy.protected, &[".cargo/**"]);
        add(&mut self.policy.tests, &["**/tests/**"]);
        Ok(())
    }

    fn python(&mut self) -> Result<()> {
        let mut is_python = false;
        for name in [
            "pyproject.toml",
            "setup.py",
            "setup.cfg",
            "requirements.txt",
            "pytest.ini",
            "tox.ini",
        ] {
            is_python |= self.has(name)?;
        }
        if !is_python {
            return Ok(());
        }

        if self.has("uv.lock")? {
            add(&mut self.policy.setup, &["uv sync --locked"]);
            add(&mut self.policy.checks, &["uv run pytest -q"]);
        } else if self.has("poetry.lock")? {
            add(&mut self.policy.setup, &["poetry install"]);
            add(&mut self.policy.checks, &["poetry run pytest -q"]);
        } else if self.has("src")? {
            // Otherwise the tests would import an installed copy, and not the code under test.
            add(
                &mut self.policy.checks,
                &["PYTHONPATH=src python3 -m pytest -q"],
            );
        } else {
            add(&mut self.policy.checks, &["python3 -m pytest -q"]);
        }
        add(
            &mut self.policy.protected,
            &[
                "conftest.py",
                "pytest.ini",
                "tox.ini",
                "setup.cfg",
                "pyproject.toml",
            ],
        );
        add(
            &mut self.policy.tests,
            &["**/tests/**", "test_*.py", "*_test.py"],
        );
        Ok(())
    }

    fn node(&mut self) -> Result<()> {
        // A package.json that cannot be read gives nothing to propose.
        let package: Value =
            serde_json::from_str(self.text("package.json")?.trim_start_matches('\u{feff}'))
                .unwrap_or_default();
        // `npm init` writes a test script that only fails.
        if package["scripts"]["test"]
            .as_str()
            .is_none_or(|script| script.contains("no test specified"))
        {
            return Ok(());
        }

        let (setup, check) = if self.has("pnpm-lock.yaml")? {
            ("pnpm install --frozen-lockfile", "pnpm test")
        } else if self.has("yarn.lock")? {
            ("yarn install --frozen-lockfile", "yarn test")
        } else if self.has("package-lock.json")? {
            ("npm ci", "npm test")
        } else {
            ("npm install --no-package-lock", "npm test")
        };
        add(&mut self.policy.setup, &[setup]);
        add(&mut self.policy.checks, &[check]);
        add(
            &mut self.policy.protected,
            &["package.json", "jest.config.*", "vitest.config.*"],
        );
        add(
            &mut self.policy.tests,
            &[
                "**/test/**",
                "**/tests/**",
                "**/__tests__/**",
                "*.test.*",
                "*.spec.*",
            ],
        );
        Ok(())
    }

    fn go(&mut self) -> Result<()> {
        if self.has("go.mod")? {
            add(&mut self.policy.checks, &["go test ./..."]);
            add(&mut self.policy.tests, &["*_test.go", "**/testdata/**"]);
        }
        Ok(())
    }

    /// A Makefile's `test` usually runs what the language's own tool would, so it serves only where
    /// there is none.
    fn make(&mut self) -> Result<()> {
        let makefile = self.text("Makefile")?;
        let has_rule = |name: &&str| {
            makefile.lines().any(|line| {
                line.split_once(':')
                    .is_some_and(|(rules, _)| rules.trim_end() == *name)
            })
        };
        if self.policy.checks.is_empty()
            && let Some(rule) = ["test", "check"].into_iter().find(has_rule)
        {
            add(&mut self.policy.checks, &[&format!("make {rule}")]);
            add(&mut self.policy.protected, &["Makefile"]);
            add(&mut self.policy.tests, &["**/test/**", "**/tests/**"]);
        }
        Ok(())
    }
}
