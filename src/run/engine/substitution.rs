//! `{{ name }}` in a text or a program. A value is data: it can never become part of the program. Pure.

use std::collections::BTreeMap;

use crate::error::{Code, Error, Result};

/// Calls `replace` with the text so far and each name. Where it gives nothing, the braces stay.
fn rewrite(template: &str, mut replace: impl FnMut(&str, &str) -> Option<String>) -> String {
    const LONGEST_NAME: usize = 200;
    let (mut out, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once("{{") {
        out.push_str(before);
        let name = after[..after.floor_char_boundary(LONGEST_NAME)].split_once("}}").map(|(name, _)| name);
        match name.and_then(|name| Some((name.len(), replace(&out, name.trim())?))) {
            Some((length, value)) => (_, rest) = (out.push_str(&value), &after[length + 2..]),
            None => (_, rest) = (out.push('{'), &rest[before.len() + 1..]),
        }
    }
    out + rest
}

pub fn in_text(template: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    rewrite(template, |_, name| value_of(name))
}

/// The values that a template names.
pub fn values_in(template: &str, value_of: impl Fn(&str) -> Option<String>) -> BTreeMap<String, String> {
    let mut values = BTreeMap::new();
    rewrite(template, |_, name| values.insert(name.to_owned(), value_of(name)?).and(None));
    values
}

/// Follows a script's quoting. A wrong guess gives the wrong text, but since values stay in variables, runs none.
#[derive(Default)]
struct ShellQuoting {
    read: usize,
    /// The open quotes and brackets, innermost last. `a` is arithmetic.
    open: Vec<char>,
    /// The word that ends a here-document, whether it was quoted, and whether the document has begun.
    here: Option<(String, bool, bool)>,
}

impl ShellQuoting {
    fn catch_up(&mut self, script: &str) {
        while let Some(c) = script[self.read..].chars().next() {
            let (before, rest) = script.split_at(self.read);
            let line = || rest.split('\n').next().unwrap_or_default();
            let mut length = c.len_utf8();
            match (self.open.last(), c, &mut self.here) {
                (_, '\n', Some((end, _, true))) if before.rsplit('\n').next().map(str::trim) == Some(end) => {
                    self.here = None
                }
                (_, _, Some((_, _, true))) => {}
                (Some('\''), '\'', _) | (Some('"'), '"', _) | (Some('(' | 'a'), ')', _) => _ = self.open.pop(),
                (Some('\''), ..) => {}
                (_, '\\', _) => length += rest[1..].chars().next().map_or(0, char::len_utf8),
                (_, '$', _) if rest.starts_with("$((") => (length, _) = (3, self.open.extend(['a', 'a'])),
                (_, '$', _) if rest.starts_with("$(") => (length, _) = (2, self.open.push('(')),
                (Some('"'), ..) => {}
                (_, '(', _) if rest.starts_with("((") => (length, _) = (2, self.open.extend(['a', 'a'])),
                (_, '\'' | '"' | '(', _) => self.open.push(c),
                (_, '#', _) if before.is_empty() || before.ends_with(char::is_whitespace) => length = line().len(),
                (_, '<', _) if rest.starts_with("<<<") => length = 3,
                (None | Some('('), '<', here) if rest.starts_with("<<") => {
                    let word = line()[2..]
                        .trim_start_matches(['-', ' '])
                        .split([' ', ';', '|', '>'])
                        .next()
                        .unwrap_or_default();
                    *here = Some((word.replace(['\'', '"', '\\'], ""), word.contains(['\'', '"', '\\']), false));
                }
                (_, '\n', Some((_, _, has_begun))) => *has_begun = true,
                _ => {}
            }
            self.read += length;
        }
    }
}

fn is_number(value: &str) -> bool {
    value.starts_with(|c: char| c.is_ascii_digit() || c == '-') && value.parse::<serde_json::Number>().is_ok()
}

/// Bash runs the command in `a[$(command)]` wherever it wants a number or a name, even if that comes from a variable.
fn could_run_as_a_subscript(value: &str, script: &str) -> bool {
    let has_command = value.split_once('[').is_some_and(|(_, inside)| inside.contains("$(") || inside.contains('`'));
    let evaluators = ["[", "((", "${", "let ", "declare ", "local ", "typeset ", "read ", "unset ", " -v "];
    has_command && evaluators.iter().any(|evaluator| script.contains(evaluator))
}

/// The script, and the environment variables that hold its values.
pub fn in_shell(template: &str, value_of: impl Fn(&str) -> Option<String>) -> Result<(String, Vec<(String, String)>)> {
    let (mut quoting, mut variables, mut refused) = (ShellQuoting::default(), Vec::new(), None);
    let script = rewrite(template, |so_far, name| {
        let (value, variable) = (value_of(name)?, format!("RUNNRR_VALUE_{}", variables.len() + 1));
        quoting.catch_up(so_far);
        let is_word = !value.is_empty() && value.chars().all(|c| c.is_alphanumeric() || "._-/+:@,".contains(c));
        let reference = match (&quoting.here, quoting.open.last()) {
            _ if is_number(&value) => return Some(value),
            (Some((_, true, true)), _) if is_word && quoting.here.as_ref().is_some_and(|here| here.0 != value) => {
                return Some(value);
            }
            // A quoted here-document expands nothing, and bash runs commands that it finds in arithmetic.
            (Some((_, true, true)), _) => refused.insert((name.to_owned(), "a quoted here-document")).0.clone(),
            _ if quoting.open.contains(&'a') => refused.insert((name.to_owned(), "arithmetic")).0.clone(),
            _ if could_run_as_a_subscript(&value, template) => {
                refused.insert((name.to_owned(), "a script that bash could make evaluate it")).0.clone()
            }
            (Some((_, _, true)), _) | (_, Some('"')) => format!("${{{variable}}}"),
            (_, Some('\'')) => format!("'\"${{{variable}}}\"'"),
            _ => format!("\"${{{variable}}}\""),
        };
        variables.push((variable, value));
        Some(reference)
    });
    match refused {
        Some((name, place)) => {
            let message = format!("The value of {name} cannot stand in {place} as data.");
            Err(Error::new(Code::InvalidOption, message, "Change the value, or use it in another language."))
        }
        None => Ok((script, variables)),
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Python,
    Node,
    Ruby,
}

/// Follows a program's string literals.
struct CodeQuoting {
    language: Language,
    read: usize,
    /// What closes the open literal, and whether escapes mean nothing in it.
    open: Option<(&'static str, bool)>,
}

impl CodeQuoting {
    fn catch_up(&mut self, code: &str) {
        let (quotes, comment): (&[&'static str], _) = match self.language {
            Language::Python => (&["\"\"\"", "'''", "\"", "'"], "#"),
            Language::Node => (&["\"", "'", "`"], "//"),
            Language::Ruby => (&["\"", "'"], "#"),
        };
        while let Some(c) = code[self.read..].chars().next() {
            let (before, rest) = code.split_at(self.read);
            self.read += match (self.open, quotes.iter().find(|quote| rest.starts_with(**quote))) {
                (Some(_), _) if c == '\\' => rest.chars().take(2).map(char::len_utf8).sum(),
                (Some((quote, _)), _) if rest.starts_with(quote) => self.open.take().map_or(1, |_| quote.len()),
                (None, Some(quote)) => {
                    let is_raw = match self.language {
                        Language::Python => before.ends_with(['r', 'R']),
                        language => language == Language::Ruby && c == '\'',
                    };
                    self.open.insert((quote, is_raw)).0.len()
                }
                (None, None) if rest.starts_with(comment) => rest.find('\n').unwrap_or(rest.len()),
                _ => c.len_utf8(),
            };
        }
    }
}

/// A value joins the literal that it stands in, or else becomes one. All but its letters and digits are escaped, so
/// even where the quoting is misjudged it is at most a name.
pub fn in_code(template: &str, language: Language, value_of: impl Fn(&str) -> Option<String>) -> String {
    let mut quoting = CodeQuoting { language, read: 0, open: None };
    rewrite(template, |so_far, name| {
        let escape = |c: char| match language {
            _ if c.is_alphanumeric() => c.to_string(),
            Language::Python => format!("\\U{:08x}", u32::from(c)),
            _ => c.escape_unicode().to_string(),
        };
        let value = value_of(name)?;
        let (escaped, constant) = (
            String::from_iter(value.chars().map(escape)),
            ["True", "False", "None"].iter().position(|it| *it == value),
        );
        quoting.catch_up(so_far);
        Some(match (quoting.open, constant) {
            _ if is_number(&value) => value,
            (Some((_, false)), _) => escaped,
            (Some((quote, true)), _) => {
                format!("{quote} \"{escaped}\" {}{quote}", if language == Language::Python { "r" } else { "" })
            }
            (None, Some(constant)) => [["True", "False", "None"], ["true", "false", "null"], ["true", "false", "nil"]]
                [language as usize][constant]
                .to_owned(),
            (None, None) => format!("\"{escaped}\""),
        })
    })
}
