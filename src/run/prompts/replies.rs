//! Reading what a worker printed. Pure.

use crate::format::markdown::text;

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Ok,
    NotOk(String),
}

#[derive(Debug, PartialEq)]
pub enum Resolution {
    /// With the diagnosis.
    Resolved(String),
    /// With why there is none.
    Unresolved(String),
}

/// The lines that say anything, last first, without the marks that models put around them.
fn last_lines(reply: &str) -> impl Iterator<Item = &str> {
    reply
        .lines()
        .rev()
        .map(|line| line.trim().trim_matches(['`', '*']).trim())
        .filter(|line| !line.is_empty())
}

/// What follows `WORD:`, or nothing after the word alone.
fn after<'a>(line: &'a str, word: &str) -> Option<&'a str> {
    let (first, rest) = line.split_once(':').unwrap_or((line, ""));
    if !first
        .trim_end_matches(['*', '`', ' '])
        .eq_ignore_ascii_case(word)
    {
        return None;
    }
    Some(rest.trim_start_matches('*').trim())
}

/// The last line that is `OK` or `NOT_OK: reason`, unless later prose has second thoughts.
pub fn verdict(reply: &str) -> Option<Verdict> {
    for line in last_lines(reply) {
        match after(line, "NOT_OK") {
            Some("") => return Some(Verdict::NotOk("no reason was given".to_owned())),
            Some(reason) => return Some(Verdict::NotOk(reason.to_owned())),
            None if line.contains("NOT_OK") => return None,
            None if line.eq_ignore_ascii_case("OK") => return Some(Verdict::Ok),
            None => {}
        }
    }
    None
}

pub fn resolution(reply: &str) -> Resolution {
    let last = last_lines(reply).next().unwrap_or_default();
    if let Some(diagnosis) = after(last, "RESOLVED") {
        return Resolution::Resolved(diagnosis.to_owned());
    }
    let why = after(last, "UNRESOLVED").unwrap_or("the reply ended with no diagnosis");
    Resolution::Unresolved(why.to_owned())
}

/// Anything unclear is a no.
pub fn is_yes(reply: &str) -> bool {
    last_lines(reply).next().is_some_and(|line| {
        line.trim_end_matches(['.', '!'])
            .eq_ignore_ascii_case("yes")
    })
}

/// A JSON list, else the bullets if there are any, else every line. Each item comes once.
pub fn items(reply: &str) -> Vec<String> {
    let lines: Vec<_> = reply
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with("```"))
        .collect();
    let bullets: Vec<_> = lines
        .iter()
        .filter_map(|line| line[text::bullet_len(line)?..].strip_prefix(' '))
        .collect();
    let all: Vec<String> = match serde_json::from_str(&lines.join("\n")) {
        Ok(list) => list,
        Err(_) if bullets.is_empty() => lines.into_iter().map(str::to_owned).collect(),
        Err(_) => bullets.into_iter().map(str::to_owned).collect(),
    };

    let mut seen = std::collections::HashSet::new();
    all.iter()
        .map(|item| text::one_line(item))
        .filter(|item| !item.is_empty() && seen.insert(item.clone()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_verdict_decides_and_prose_is_none() {
        assert_eq!(verdict("NOT_OK: early\r\n`ok`\r\nBye"), Some(Verdict::Ok));
        assert_eq!(
            verdict("OK\n**not_ok:** no test"),
            Some(Verdict::NotOk("no test".to_owned()))
        );
        assert_eq!(verdict("OK, I will look.\nOK: so\nIt is NOT_OK"), None);
        assert_eq!(verdict("OK\nOn reflection, NOT_OK."), None);
        assert!(matches!(
            resolution("RESOLVED: x\nmore"),
            Resolution::Unresolved(_)
        ));
        assert!(is_yes("Thinking\nYes.") && !is_yes("yes\nor rather no") && !is_yes(""));
    }

    #[test]
    fn items_come_as_json_bullets_or_lines() {
        for reply in [
            "```json\n[\"a b\", \"-1\"]\n```",
            "Here:\n- a b\n2. -1\n- a  b",
            "a b\n\n-1\n",
        ] {
            assert_eq!(items(reply), ["a b", "-1"], "{reply}");
        }
    }
}
