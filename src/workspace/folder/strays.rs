//! Telling a file that was meant as a ticket, epic or ADR, but whose name or place keeps it from
//! being one.

use crate::format::{Id, Kind, layout};

const TEXT_EXTENSIONS: [&str; 3] = ["md", "markdown", "txt"];
/// What editors and merge tools put before the extension of a backup.
const BACKUP_ENDINGS: [&str; 4] = ["~", ".bak", ".backup", ".orig"];

/// For a path that is not recorded.
pub(super) fn is_stray(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let Some((stem, extension)) = name.rsplit_once('.') else {
        return false;
    };

    let is_text = TEXT_EXTENSIONS
        .iter()
        .any(|known| known.eq_ignore_ascii_case(extension));
    if !is_text || is_readme(stem) || is_backup(stem) {
        return false;
    }
    kind_by_folder(path).is_some() || layout::id_of_name(name).is_some()
}

/// The kind whose folder the path is under.
pub fn kind_by_folder(path: &str) -> Option<Kind> {
    Kind::ALL
        .into_iter()
        .find(|kind| layout::is_under(path, layout::top_folder(*kind)))
}

/// Translations such as `README.de` too.
fn is_readme(stem: &str) -> bool {
    let first_part = stem.split('.').next().unwrap_or(stem);
    first_part.eq_ignore_ascii_case("readme")
}

fn is_backup(stem: &str) -> bool {
    let stem = stem.to_ascii_lowercase();
    // A file manager's duplicate. A title, too, may end in "copy".
    let is_duplicate = stem
        .split_once(" copy")
        .is_some_and(|(original, _)| Id::parse(original).is_some());
    is_duplicate
        || stem.starts_with('~')
        || BACKUP_ENDINGS.iter().any(|ending| stem.ends_with(ending))
}
