//! A step's `if:`.

use std::cmp::Ordering;

use super::Scalar;

/// `memory.k`, `not memory.k`, or `memory.k` compared with a value or another key. Numbers compare
/// as numbers.
pub fn holds(condition: &str, value_of: impl Fn(&str) -> Option<Scalar>) -> Result<bool, String> {
    let mut unquoted_words = condition
        .split(['"', '\''])
        .step_by(2)
        .flat_map(str::split_whitespace);
    if unquoted_words.any(|word| ["and", "or", "&&", "||"].contains(&word)) {
        return Err(format!(
            "`if: {condition}` has several conditions, and takes only one"
        ));
    }

    let verdict = match condition.trim().strip_prefix("not ") {
        Some(negated) => evaluate(negated, value_of).map(|verdict| !verdict),
        None => evaluate(condition, value_of),
    };
    verdict.ok_or_else(|| {
        format!("`if: {condition}` is not `memory.KEY`, `not memory.KEY` or a comparison")
    })
}

/// `None` if it is not understood.
fn evaluate(condition: &str, value_of: impl Fn(&str) -> Option<Scalar>) -> Option<bool> {
    let look_up = |text: &str| key_in(text).map(|key| value_of(key).unwrap_or_default());

    let Some(at) = condition.find(['=', '!', '<', '>']) else {
        return match look_up(condition) {
            Some(value) => Some(value.is_true()),
            None => Scalar::typed(condition).value.as_bool(),
        };
    };

    let operator_len = if condition[at + 1..].starts_with('=') {
        2
    } else {
        1
    };
    let (operator, right) = condition[at..].split_at(operator_len);
    let left = look_up(&condition[..at])?;
    let right = look_up(right).unwrap_or_else(|| Scalar::typed(right));
    compare(&left, operator, &right)
}

/// The key that a text such as `memory.k` or `{{ runtime.k }}` names.
fn key_in(text: &str) -> Option<&str> {
    let key = text
        .trim()
        .trim_start_matches("{{")
        .trim_end_matches("}}")
        .trim();
    let (space, _) = key.split_once('.')?;
    if !["memory", "runtime", "trigger"].contains(&space) || key.contains(char::is_whitespace) {
        return None;
    }
    Some(key)
}

fn compare(left: &Scalar, operator: &str, right: &Scalar) -> Option<bool> {
    let order = match (left.as_number(), right.as_number()) {
        (Some(one), Some(other)) => one.total_cmp(&other),
        _ if left.text.is_empty() && right.text.is_empty() => Ordering::Equal,
        // What is not set is neither less nor more than anything.
        _ if (left.value.is_null() || right.value.is_null())
            && operator.starts_with(['<', '>']) =>
        {
            return Some(false);
        }
        _ => left.shown().cmp(&right.shown()),
    };
    match operator {
        "==" => Some(order.is_eq()),
        "!=" => Some(order.is_ne()),
        "<" => Some(order.is_lt()),
        "<=" => Some(order.is_le()),
        ">" => Some(order.is_gt()),
        ">=" => Some(order.is_ge()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions() {
        let memory = |name: &str| {
            [
                ("memory.n", "10"),
                ("memory.word", "a < b"),
                ("memory.off", "False"),
            ]
            .iter()
            .find(|it| it.0 == name)
            .map(|it| Scalar::typed(it.1))
        };
        for yes in [
            "memory.n",
            "not memory.off",
            "not memory.unset",
            "memory.n > 9",
            "memory.n<=memory.n",
            "memory.word == 'a < b'",
            "memory.off == false",
            "memory.unset == null",
            "memory.unset != 1",
        ] {
            assert_eq!(
                (
                    holds(yes, memory),
                    holds(&format!("not {yes}").replace("not not ", ""), memory)
                ),
                (Ok(true), Ok(false)),
                "{yes}"
            );
        }
        assert_eq!(holds("memory.unset > 1", memory), Ok(false));
        assert!(
            ["n > 1", "memory.n = 1", "memory.n and memory.off", ""]
                .iter()
                .all(|odd| holds(odd, memory).is_err())
        );
    }
}
