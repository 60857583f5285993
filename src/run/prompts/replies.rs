//! Reading what a worker printed. Pure.

use crate::format::markdown::text;

/// The lines that say anything, last first, without the marks that models put around them.
fn last_lines(reply: &str) -> impl Iterator<Item = &str> {
    reply.lines().rev().map(|line| line.trim().trim_matches(['`', '*']).trim()).filter(|line| !line.is_empty())
}

/// What follows `WORD:`, or nothing after the word alone.
fn after<'a>(line: &'a str, word: &str) -> Option<&'a str> {
    let (first, rest) = line.split_once(':').unwrap_or((line, ""));
    first.trim_end_matches(['*', '`', ' ']).eq_ignore_ascii_case(word).then(|| rest.trim_start_matches('*').trim())
}

/// The last line that is `OK` or `NOT_OK: reason`, unless later prose has second thoughts.
pub fn verdict(reply: &str) -> Option<Result<(), String>> {
    let mut lines = last_lines(reply).take_while(|line| !line.contains("NOT_OK") || after(line, "NOT_OK").is_some());
    lines.find_map(|line| match after(line, "NOT_OK") {
        Some(reason) => Some(Err(if reason.is_empty() { "no reason was given" } else { reason }.to_owned())),
        None => line.eq_ignore_ascii_case("OK").then_some(Ok(())),
    })
}

/// The diagnosis, or why there is none.
pub fn resolution(reply: &str) -> Result<String, String> {
    let last = last_lines(reply).next().unwrap_or_default();
    let unresolved = || after(last, "UNRESOLVED").unwrap_or("the reply ended with no diagnosis").to_owned();
    after(last, "RESOLVED").map(str::to_owned).ok_or_else(unresolved)
}

/// Anything unclear is a no.
pub fn is_yes(reply: &str) -> bool {
    last_lines(reply).next().is_some_and(|line| line.trim_end_matches(['.', '!']).eq_ignore_ascii_case("yes"))
}

/// A JSON list, else the bullets if there are any, else every line. Each item comes once.
pub fn items(reply: &str) -> Vec<String> {
    let lines: Vec<_> = reply.lines().map(str::trim).filter(|line| !line.starts_with("```")).collect();
    let bullets: Vec<_> = lines.iter().filter_map(|line| line[text::bullet_len(line)?..].strip_prefix(' ')).collect();
    let plain = || if bullets.is_empty() { &lines } else { &bullets }.iter().map(|line| (*line).to_owned()).collect();
    let (all, mut seen): (Vec<String>, _) =
        (serde_json::from_str(&lines.join("\n")).unwrap_or_else(|_| plain()), std::collections::HashSet::new());
    all.iter().map(|item| text::one_line(item)).filter(|item| !item.is_empty() && seen.insert(item.clone())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_verdict_decides_and_prose_is_none() {
        assert_eq!(verdict("NOT_OK: early\r\n`ok`\r\nBye"), Some(Ok(())));
        assert_eq!(verdict("OK\n**not_ok:** no test"), Some(Err("no test".to_owned())));
        assert_eq!(verdict("OK, I will look.\nOK: so\nIt is NOT_OK"), None);
        assert_eq!(verdict("OK\nOn reflection, NOT_OK."), None);
        assert_eq!(resolution("RESOLVED: x\nmore").ok(), None);
        assert!(is_yes("Thinking\nYes.") && !is_yes("yes\nor rather no") && !is_yes(""));
    }

    #[test]
    fn items_come_as_json_bullets_or_lines() {
        for reply in ["```json\n[\"a b\", \"-1\"]\n```", "Here:\n- a b\n2. -1\n- a  b", "a b\n\n-1\n"] {
            assert_eq!(items(reply), ["a b", "-1"], "{reply}");
        }
    }
}
