//! `{{ name }}` in a text or a program. A value is data: it can never become part of the program.
//! Pure.

use std::collections::BTreeMap;

pub use super::quoting::Language;
use super::quoting::{CodeQuoting, Literal, ShellQuoting};
use crate::error::{Code, Error, Result};

/// What the values of one template may add up to.
const MAX_FILLED_BYTES: usize = 16 << 20;

/// Calls `replace` with the text so far and each name. Where it gives nothing, the braces stay.
fn rewrite(
    template: &str,
    mut replace: impl FnMut(&str, &str) -> Option<String>,
) -> Result<String> {
    const LONGEST_NAME: usize = 200;
    let mut out = String::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once("{{") {
        out.push_str(before);
        let near = &after[..after.floor_char_boundary(LONGEST_NAME)];
        if let Some((name, _)) = near.split_once("}}")
            && let Some(value) = replace(&out, name.trim())
        {
            out.push_str(&value);
            if out.len() > MAX_FILLED_BYTES {
                return Err(too_large());
            }
            rest = &after[name.len() + 2..];
        } else {
            // The second brace may open a name.
            out.push('{');
            rest = &rest[before.len() + 1..];
        }
    }
    Ok(out + rest)
}

fn too_large() -> Error {
    Error::new(
        Code::InvalidOption,
        "With its values put in, the text is over the limit of 16 MiB.",
        "Keep bulky text in a file, and name that.",
    )
}

pub fn in_text(template: &str, value_of: impl Fn(&str) -> Option<String>) -> Result<String> {
    rewrite(template, |_, name| value_of(name))
}

/// The values that a template names.
pub fn values_in(
    template: &str,
    value_of: impl Fn(&str) -> Option<String>,
) -> BTreeMap<String, String> {
    let mut values = BTreeMap::new();
    // Nothing is put in, so it cannot be too large.
    let _ = rewrite(template, |_, name| {
        if !values.contains_key(name) {
            values.insert(name.to_owned(), value_of(name)?);
        }
        None
    });
    values
}

fn is_number(value: &str) -> bool {
    value.starts_with(|c: char| c.is_ascii_digit() || c == '-')
        && value.parse::<serde_json::Number>().is_ok()
}

/// Bash runs the command in `a[$(command)]` wherever it wants a number or a name, even if that
/// comes from a variable.
fn could_run_as_a_subscript(value: &str, script: &str) -> bool {
    let has_command = value
        .split_once('[')
        .is_some_and(|(_, inside)| inside.contains("$(") || inside.contains('`'));
    let evaluators = [
        "[", "((", "${", "let ", "declare ", "local ", "typeset ", "read ", "unset ", " -v ",
    ];
    has_command
        && evaluators
            .iter()
            .any(|evaluator| script.contains(evaluator))
}

/// How a value can stand at a place in a script.
enum Insertion {
    /// As it is, since it can mean nothing else there.
    Verbatim,
    /// As a variable, with these quotes before and after it.
    Variable(&'static str, &'static str),
    /// Not at all, in this kind of place.
    Refused(&'static str),
}

fn insertion(quoting: &ShellQuoting, value: &str, template: &str) -> Insertion {
    if is_number(value) {
        return Insertion::Verbatim;
    }

    // A quoted here-document expands nothing, and bash runs commands that it finds in arithmetic.
    let here = quoting.here_document();
    if let Some(here) = here
        && here.is_quoted
    {
        let is_word = !value.is_empty()
            && value
                .chars()
                .all(|c| c.is_alphanumeric() || "._-/+:@,".contains(c));
        if is_word && value != here.end {
            return Insertion::Verbatim;
        }
        return Insertion::Refused("a quoted here-document");
    }
    if quoting.is_in_arithmetic() {
        return Insertion::Refused("arithmetic");
    }
    if could_run_as_a_subscript(value, template) {
        return Insertion::Refused("a script that bash could make evaluate it");
    }

    match quoting.innermost() {
        _ if here.is_some() => Insertion::Variable("", ""),
        Some('"') => Insertion::Variable("", ""),
        Some('\'') => Insertion::Variable("'\"", "\"'"),
        _ => Insertion::Variable("\"", "\""),
    }
}

/// The script, and the environment variables that hold its values.
pub fn in_shell(
    template: &str,
    value_of: impl Fn(&str) -> Option<String>,
) -> Result<(String, Vec<(String, String)>)> {
    let mut quoting = ShellQuoting::default();
    let mut variables = Vec::new();
    let mut refusal = None;
    let mut size = 0;

    let script = rewrite(template, |so_far, name| {
        if size > MAX_FILLED_BYTES {
            return None;
        }
        let value = value_of(name)?;
        size += value.len();
        quoting.catch_up(so_far);
        match insertion(&quoting, &value, template) {
            Insertion::Verbatim => Some(value),
            Insertion::Variable(before, after) => {
                let variable = format!("RUNNRR_VALUE_{}", variables.len() + 1);
                let reference = format!("{before}${{{variable}}}{after}");
                variables.push((variable, value));
                Some(reference)
            }
            Insertion::Refused(place) => {
                refusal = Some(format!(
                    "The value of {name} cannot stand in {place} as data."
                ));
                Some(name.to_owned())
            }
        }
    })?;

    if size > MAX_FILLED_BYTES {
        return Err(too_large());
    }
    if let Some(message) = refusal {
        return Err(Error::new(
            Code::InvalidOption,
            message,
            "Change the value, or use it in another language.",
        ));
    }
    Ok((script, variables))
}

fn escaped(value: &str, language: Language) -> String {
    let escape = |c: char| match language {
        _ if c.is_alphanumeric() => c.to_string(),
        Language::Python => format!("\\U{:08x}", u32::from(c)),
        Language::Node | Language::Ruby => c.escape_unicode().to_string(),
    };
    value.chars().map(escape).collect()
}

/// A language's own word for `True`, `False` or `None`.
fn constant(value: &str, language: Language) -> Option<&str> {
    match (value, language) {
        ("True" | "False" | "None", Language::Python) => Some(value),
        ("True", _) => Some("true"),
        ("False", _) => Some("false"),
        ("None", Language::Node) => Some("null"),
        ("None", Language::Ruby) => Some("nil"),
        _ => None,
    }
}

/// A value joins the literal that it stands in, or else becomes one. All but its letters and digits
/// are escaped, so even where the quoting is misjudged it is at most a name.
pub fn in_code(
    template: &str,
    language: Language,
    value_of: impl Fn(&str) -> Option<String>,
) -> Result<String> {
    let mut quoting = CodeQuoting::new(language);
    rewrite(template, |so_far, name| {
        let value = value_of(name)?;
        if is_number(&value) {
            return Some(value);
        }

        let escaped = escaped(&value, language);
        quoting.catch_up(so_far);
        Some(match quoting.open {
            Some(Literal { is_raw: false, .. }) => escaped,
            // A raw literal is closed, and opened again after the value.
            Some(Literal {
                quote,
                is_raw: true,
            }) => {
                let prefix = if language == Language::Python {
                    "r"
                } else {
                    ""
                };
                format!("{quote} \"{escaped}\" {prefix}{quote}")
            }
            None => match constant(&value, language) {
                Some(word) => word.to_owned(),
                None => format!("\"{escaped}\""),
            },
        })
    })
}
