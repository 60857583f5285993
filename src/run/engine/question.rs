//! A question for a person, and which answers it takes. Pure.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Code, Error, Result, RunHint};
use crate::format::markdown::text;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub prompt: String,
    pub choices: Vec<String>,
    /// A JSON Schema. Without one, the answer is any text.
    pub schema: Option<Value>,
}

struct Validator {
    schemas: boon::Schemas,
    index: boon::SchemaIndex,
}

fn invalid_schema(cause: boon::CompileError) -> Error {
    let cause = text::one_line(&format!("{cause:#}"));
    let message = format!("The question's JSON Schema is not valid: {cause}");
    Error::new(Code::InvalidOption, message, "Correct the schema.")
}

impl Validator {
    fn new(schema: Option<&Value>) -> Result<Self> {
        const NAME: &str = "urn:answer";
        let schema = schema.cloned().unwrap_or_else(|| json!({"type": "string"}));

        let mut compiler = boon::Compiler::new();
        // With no loader, a `$ref` reads no file.
        compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
        compiler.set_default_draft(boon::Draft::V2020_12);
        compiler
            .add_resource(NAME, schema)
            .map_err(invalid_schema)?;

        let mut schemas = boon::Schemas::new();
        let index = compiler
            .compile(NAME, &mut schemas)
            .map_err(invalid_schema)?;
        Ok(Self { schemas, index })
    }

    /// What is wrong with an answer, if anything is.
    fn fault(&self, answer: &Value) -> Option<String> {
        let error = self.schemas.validate(answer, self.index).err()?;
        let causes: Vec<_> = error
            .causes
            .iter()
            .map(|cause| cause.to_string().replace("at '': ", ""))
            .collect();
        Some(text::one_line(&causes.join("; ")))
    }
}

impl Question {
    /// What an answer has to be.
    pub fn lines(&self) -> Vec<String> {
        let mut lines: Vec<_> = self
            .choices
            .iter()
            .map(|choice| format!("- {choice}"))
            .collect();
        if let Some(schema) = &self.schema {
            lines.push(format!("JSON Schema: {schema}"));
        }
        lines
    }

    pub(super) fn ensure_valid(&self) -> Result<()> {
        Validator::new(self.schema.as_ref())?;
        Ok(())
    }

    fn choice(&self, typed: &str) -> Option<&String> {
        let exact = self.choices.iter().find(|choice| *choice == typed);
        exact.or_else(|| {
            self.choices
                .iter()
                .find(|choice| choice.to_lowercase() == typed.to_lowercase())
        })
    }

    /// What was typed is JSON if the schema takes it as that, and otherwise text. Nothing is
    /// coerced: `"2"` is no number.
    pub fn read_answer(&self, typed: &str, id: &str) -> Result<Value> {
        let wrong = |why: &str| {
            Error::new(
                Code::InvalidOption,
                why,
                RunHint::AnswerAgain {
                    request: id.to_owned(),
                },
            )
        };

        let mut typed = typed.trim();
        if typed.is_empty() {
            return Err(wrong("The answer is empty."));
        }
        if !self.choices.is_empty() {
            let Some(choice) = self.choice(typed) else {
                return Err(wrong(&format!(
                    "The answer must be one of: {}.",
                    self.choices.join(", ")
                )));
            };
            typed = choice;
        }

        let mut readings = Vec::new();
        if self.schema.is_some()
            && let Ok(value) = serde_json::from_str(typed)
        {
            readings.push(value);
        }
        readings.push(Value::from(typed));

        let validator = Validator::new(self.schema.as_ref())?;
        let mut faults = Vec::new();
        for reading in readings {
            match validator.fault(&reading) {
                None => return Ok(reading),
                Some(fault) => faults.push(fault),
            }
        }
        Err(wrong(&format!(
            "The answer does not fit the schema: {}.",
            faults[0]
        )))
    }
}
