//! A clone's code, and the executable criteria about it.

use std::collections::BTreeSet;

use crate::sandbox::Repo;

/// Each is a file, and works if it holds `good`.
pub const FEATURES: [&str; 2] = ["login", "search"];

/// What every criterion runs. It keeps its own record, against which the evidence is checked.
const PROVE: &str = r#"grep -qx good "$1"
code=$?
export GIT_INDEX_FILE=~/index
rm -f ~/index && git add -A && echo "$1: exit $code on tree $(git write-tree)" >>~/runs
exit $code
"#;

pub fn install_script(home: &Repo) {
    home.write("prove", PROVE);
    home.write("runs", "");
}

/// Each run so far, such as `login: exit 0 on tree 4b825d…`.
pub fn runs(repo: &Repo) -> BTreeSet<String> {
    repo.read("../runs").lines().map(str::to_owned).collect()
}

pub fn command(feature: &str) -> String {
    format!("sh ~/prove {feature}")
}

pub fn criterion(feature: &str) -> String {
    format!("cli: `{}`", command(feature))
}

pub fn set(repo: &Repo, feature: &str, works: bool) {
    repo.write(feature, if works { "good\n" } else { "bad\n" });
}

pub fn works(repo: &Repo, feature: &str) -> bool {
    repo.read(feature) == "good\n"
}
