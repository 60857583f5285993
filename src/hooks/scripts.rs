//! Our hook scripts, where they go, and how to tell them from others.

use std::fs;
use std::path::{Path, PathBuf};

use crate::git::Store;

const MARK: &str = "# Installed by git-runnrr.";
/// As deep as `hooks`, and with the hooks' own names, so that a moved hook finds what it found
/// before.
pub(super) const EARLIER: &str = "hooks.before-runnrr";

pub(super) const CLIENT: &[(&str, &str)] = &[
    ("pre-commit", include_str!("../../hooks/pre-commit")),
    (
        "prepare-commit-msg",
        include_str!("../../hooks/prepare-commit-msg"),
    ),
    ("commit-msg", include_str!("../../hooks/commit-msg")),
    ("pre-push", include_str!("../../hooks/pre-push")),
];
pub(super) const SERVER: &[(&str, &str)] =
    &[("pre-receive", include_str!("../../hooks/pre-receive"))];

pub(super) fn folder(store: &Store) -> PathBuf {
    store.common_dir().join("hooks")
}

pub(super) fn scripts(store: &Store) -> &'static [(&'static str, &'static str)] {
    if store.work_dir().is_some() {
        CLIENT
    } else {
        SERVER
    }
}

pub(super) fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

pub(super) fn is_ours(path: &Path) -> bool {
    text_of(path).contains(MARK)
}

pub(super) fn is_present(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok()
}
