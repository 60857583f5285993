//! Git's unified diff, file by file. Pure.

use serde::Serialize;

/// Past this many lines in all, the longest files are cut, so a lock file crowds out no other.
const MOST_LINES: usize = 30_000;

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct FileDiff {
    pub path: String,
    /// What git says of it as a whole: that it is new, renamed or binary, or has another mode.
    pub remarks: Vec<String>,
    pub added: usize,
    pub removed: usize,
    pub hunks: Vec<Hunk>,
    /// Whether some of its lines are left out.
    pub is_cut: bool,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Hunk {
    /// The line that begins with `@@`.
    pub heading: String,
    pub old_start: usize,
    pub new_start: usize,
    /// Each with its sign: a space, `+`, `-`, or `\` for git's remark on a missing line end.
    pub lines: Vec<String>,
}

fn unquoted(path: &str) -> String {
    match gix::quote::ansi_c::undo(path.into()) {
        Ok((bytes, _)) => bytes.to_string(),
        Err(_) => path.to_owned(),
    }
}

/// From `a/PATH b/PATH`. A renamed file has its path on a line of its own.
fn path_in(both: &str) -> String {
    let second = unquoted(both.get(both.len() / 2 + 1..).unwrap_or(both));
    second.strip_prefix("b/").unwrap_or(&second).to_owned()
}

fn hunk(heading: &str) -> Hunk {
    let start = |sign: char| {
        let range = heading
            .split(' ')
            .find_map(|word| word.strip_prefix(sign))?;
        range.split(',').next()?.parse().ok()
    };
    Hunk {
        heading: heading.to_owned(),
        old_start: start('-').unwrap_or(0),
        new_start: start('+').unwrap_or(0),
        lines: Vec::new(),
    }
}

pub fn files_in_patch(patch: &str) -> Vec<FileDiff> {
    const SAID_ELSEWHERE: [&str; 4] = ["index ", "--- ", "+++ ", "similarity "];
    let mut files: Vec<FileDiff> = Vec::new();
    let mut is_in_header = false;

    for line in patch.split_terminator('\n') {
        if let Some(both) = line.strip_prefix("diff --git ") {
            is_in_header = true;
            files.push(FileDiff {
                path: path_in(both),
                ..FileDiff::default()
            });
            continue;
        }
        let Some(file) = files.last_mut() else {
            continue;
        };
        is_in_header &= !line.starts_with("@@");

        if is_in_header {
            if let Some(path) = line.strip_prefix("rename to ") {
                file.path = unquoted(path);
            } else if !SAID_ELSEWHERE.iter().any(|start| line.starts_with(start)) {
                file.remarks.push(line.to_owned());
            }
            continue;
        }
        file.added += usize::from(line.starts_with('+'));
        file.removed += usize::from(line.starts_with('-'));
        if line.starts_with("@@") {
            file.hunks.push(hunk(line));
        } else if let Some(hunk) = file.hunks.last_mut() {
            hunk.lines.push(line.to_owned());
        }
    }
    cut_longest(&mut files, MOST_LINES);
    files
}

fn cut_longest(files: &mut [FileDiff], mut room: usize) {
    let length = |file: &FileDiff| {
        file.hunks
            .iter()
            .map(|hunk| hunk.lines.len())
            .sum::<usize>()
    };
    let mut shortest_first = Vec::from_iter(files);
    shortest_first.sort_by_cached_key(|file| length(file));

    let count = shortest_first.len();
    for (place, file) in shortest_first.into_iter().enumerate() {
        let mut share = room / (count - place);
        file.is_cut = length(file) > share;
        for hunk in &mut file.hunks {
            hunk.lines.truncate(share);
            share -= hunk.lines.len();
        }
        file.hunks.retain(|hunk| !hunk.lines.is_empty());
        room -= length(file);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_file_crowds_out_no_other() {
        let file = |name, lines| {
            format!(
                "diff --git a/{name} b/{name}\n@@ -0,0 +1 @@\n{}",
                "+x\n".repeat(lines)
            )
        };
        let files = files_in_patch(&(file("a.lock", MOST_LINES) + &file("ci.yml", 3)));
        let shown = Vec::from_iter(files.iter().map(|it| (it.hunks[0].lines.len(), it.is_cut)));
        assert_eq!(shown, [(MOST_LINES - 3, true), (3, false)]);
    }

    #[test]
    fn paths_are_read_however_git_spells_them_and_no_line_passes_for_a_header() {
        let patch = "diff --git a/a b/c b/a b/c\nindex 1..2 100644\n--- a/a b/c\n+++ b/a b/c\n@@ -3,2 +4 @@ fn x\n--- old\n+diff --git a/x b/x\n\
            diff --git \"a/\\303\\251\" \"b/\\303\\251\"\nnew file mode 100644\nBinary files differ\n\
            diff --git a/old b/newer\nsimilarity index 100%\nrename from old\nrename to newer\n";
        let files = files_in_patch(patch);
        let summary = |file: &FileDiff| {
            (
                file.path.clone(),
                file.added,
                file.removed,
                file.remarks.len(),
            )
        };
        let expected = [
            ("a b/c".into(), 1, 1, 0),
            ("é".into(), 0, 0, 2),
            ("newer".into(), 0, 0, 1),
        ];
        assert_eq!(Vec::from_iter(files.iter().map(summary)), expected);
        assert_eq!(
            (files[0].hunks[0].old_start, files[0].hunks[0].new_start),
            (3, 4)
        );
    }
}
