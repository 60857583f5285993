//! Comparing two versions of a file without parsing the long log that both have.

/// A shorter log costs less to parse than to look for.
pub const WORTH_CUTTING: usize = 2 << 10;
const HEADING: &str = "\n## Log\n";

/// Both files without a stretch of log entries that they share, if there is a long one.
///
/// It holds only whole entries of plain paragraphs, between two others, so cutting it changes
/// nothing else that markdown sees. Line numbers do change.
pub fn without_shared_log(one: &[u8], other: &[u8]) -> Option<[Vec<u8>; 2]> {
    let one = str::from_utf8(one).ok()?;
    let other = str::from_utf8(other).ok()?;
    let starts = [one.find(HEADING)?, other.find(HEADING)?].map(|at| at + HEADING.len());

    let mut theirs = &other[starts[1]..];
    let mut length = 0;
    let mut entries = Vec::new();
    for line in one[starts[0]..].split_inclusive('\n') {
        match theirs.strip_prefix(line) {
            Some(rest) if is_plain(line) => theirs = rest,
            _ => break,
        }
        if line.starts_with('[') {
            entries.push(length);
        }
        length += line.len();
    }

    let cut = *entries.get(1)?..*entries.last()?;
    if cut.len() < WORTH_CUTTING {
        return None;
    }
    Some([(one, starts[0]), (other, starts[1])].map(|(text, start)| {
        let bytes = text.as_bytes();
        [&bytes[..start + cut.start], &bytes[start + cut.end..]].concat()
    }))
}

/// Whether the line is blank, begins an entry or continues one, and can open or close no block.
fn is_plain(line: &str) -> bool {
    let text = line.strip_suffix('\n').unwrap_or(line);
    let is_entry = text.strip_prefix("[2").is_some_and(|rest| {
        rest.split_once(']')
            .is_some_and(|(_, after)| after.starts_with(' ') && !after.trim().is_empty())
    });
    let continues = text
        .strip_prefix("  ")
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_alphabetic() || c == '\\'));
    let closes_html = text.contains('>')
        && ["-->", "?>", "]]>", "</"]
            .iter()
            .any(|it| text.contains(it));
    (text.is_empty() || is_entry || continues) && !closes_html && !text.contains('\r')
}

#[cfg(test)]
mod tests {
    use super::without_shared_log;
    use crate::format::markdown::Document;

    #[test]
    fn what_is_cut_changes_no_box_and_no_difference() {
        let scraps = [
            "  more\n",
            "\n",
            "```\n",
            "<!--\n",
            "  end -->\n",
            "- [ ] box\n",
            "## Acceptance Criteria\n",
            "  \\# escaped\n",
            "===\n",
            "[2026] `tick\n",
            "  <pre>\n",
            "[2]: /link\n",
            "## Log\n",
        ];
        let mut cuts = 0;
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut lines = vec!["---\ntitle: T\n---\n\n## Log\n\n".to_owned()];
            for number in 0..120 {
                lines.push(format!(
                    "[2026-01-01T00:00:00.{number}Z] (a) entry {number} of some length\n"
                ));
                if random.u8(..50) == 0 {
                    lines.push(random.choice(scraps).unwrap().to_owned());
                }
            }
            lines.push("\n## Acceptance Criteria\n\n- [ ] One\n".to_owned());
            let one = lines.concat();
            let place = random.usize(1..lines.len());
            lines[place] = random.choice(scraps).unwrap().to_owned();
            let other = lines.concat();

            let seen = |texts: [&[u8]; 2]| {
                let docs = texts.map(|it| Document::parse(str::from_utf8(it).unwrap()).unwrap());
                let logs = docs.each_ref().map(|it| it.body().entries("Log"));
                let count =
                    |side: usize, entry| logs[side].iter().filter(|it| *it == entry).count() as i32;
                let mut alone = Vec::from_iter(
                    logs.iter()
                        .flatten()
                        .map(|it| (count(0, it) - count(1, it), &it.timestamp)),
                );
                alone.retain(|(surplus, _)| *surplus != 0);
                alone.sort();
                alone.dedup();
                let boxes = docs.each_ref().map(|it| {
                    Vec::from_iter(
                        it.body()
                            .boxes("Acceptance Criteria")
                            .into_iter()
                            .map(|it| it.text),
                    )
                });
                format!("{alone:?} {boxes:?}")
            };
            if let Some([short, other_short]) = without_shared_log(one.as_bytes(), other.as_bytes())
            {
                cuts += 1;
                assert_eq!(
                    seen([&short, &other_short]),
                    seen([one.as_bytes(), other.as_bytes()]),
                    "seed {seed}"
                );
            }
        }
        assert!(cuts > 100, "{cuts}");
    }
}
