//! Filling in an error's `hint`, wherever in an answer the error stands.

use serde::Deserialize;
use serde_json::Value;

use super::{Reader, landing, runs, storage, tickets, workspace};
use crate::error::{Error, Hint};

pub fn hint(hint: &Hint, reader: Reader) -> String {
    match hint {
        Hint::Plain(sentence) => sentence.clone(),
        Hint::Ticket(hint) => tickets::sentence(hint, reader),
        Hint::Workspace(hint) => workspace::sentence(hint),
        Hint::Run(hint) => runs::sentence(hint, reader),
        Hint::Storage(hint) => storage::sentence(hint, reader),
        Hint::Landing(hint) => landing::sentence(hint),
        Hint::Both(first, second) => {
            let both = format!(
                "{} {}",
                self::hint(first, reader),
                self::hint(second, reader)
            );
            both.trim().to_owned()
        }
    }
}

/// The error with its hint as a sentence, and likewise the errors among its details.
pub fn worded(error: &Error, reader: Reader) -> Error {
    let mut worded = error.clone().with_hint(hint(&error.next_step(), reader));
    for detail in worded.details.values_mut() {
        word_json(detail, reader);
    }
    worded
}

/// Words each error in an answer.
pub fn word_json(answer: &mut Value, reader: Reader) {
    match answer {
        Value::Array(items) => items.iter_mut().for_each(|item| word_json(item, reader)),
        Value::Object(fields) => {
            // An answer may hold users' own objects, which only by chance have one of these keys.
            if fields.contains_key("hint")
                && let Some(Ok(next_step)) = fields.get(Error::NEXT_STEP_KEY).map(Hint::deserialize)
            {
                fields.insert("hint".to_owned(), hint(&next_step, reader).into());
                fields.shift_remove(Error::NEXT_STEP_KEY);
            }
            fields
                .values_mut()
                .for_each(|value| word_json(value, reader));
        }
        _ => {}
    }
}
