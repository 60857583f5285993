//! GitHub's OpenAPI description, which the mock's requests and replies have to fit.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::{Map, Value, json};

pub struct Description(Value);

/// `None` without `RUNNRR_GITHUB_OPENAPI`.
pub static GITHUB: LazyLock<Option<Description>> = LazyLock::new(|| {
    let file = std::env::var("RUNNRR_GITHUB_OPENAPI").ok()?;
    Some(Description(
        serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap(),
    ))
});

/// One method of one path.
pub struct Endpoint<'a> {
    description: &'a Description,
    operation: &'a Value,
    pub id: &'a str,
    /// The values of the path's `{names}`, after the repository's.
    pub arguments: Vec<String>,
}

impl Description {
    fn resolved<'a>(&'a self, node: &'a Value) -> &'a Value {
        match node["$ref"].as_str() {
            Some(reference) => self.resolved(self.0.pointer(&reference[1..]).unwrap()),
            None => node,
        }
    }

    /// Of the paths that fit, the one with the fewest `{names}`.
    pub fn endpoint(&self, method: &str, path: &str) -> Option<Endpoint<'_>> {
        let steps = Vec::from_iter(path.split('/'));
        let fitting = self.0["paths"]
            .as_object()?
            .iter()
            .filter_map(|(template, methods)| {
                let operation = methods.get(method.to_lowercase())?;
                let pairs = template.split('/').zip(&steps);
                let fits = template.split('/').count() == steps.len()
                    && pairs
                        .clone()
                        .all(|(part, step)| part.starts_with('{') || part == *step);
                let arguments = pairs
                    .filter(|(part, _)| part.starts_with('{'))
                    .skip(2)
                    .map(|(_, step)| step.to_string());
                fits.then(|| Endpoint {
                    description: self,
                    operation,
                    id: operation["operationId"].as_str().unwrap(),
                    arguments: arguments.collect(),
                })
            });
        fitting.min_by_key(|endpoint| endpoint.arguments.len())
    }

    /// As JSON Schema, which has no `nullable`, and with nothing left to refer to.
    fn standard(&self, node: &Value) -> Value {
        match self.resolved(node) {
            Value::Array(items) => items.iter().map(|item| self.standard(item)).collect(),
            Value::Object(keys) => {
                let kept = keys
                    .iter()
                    .filter(|(key, _)| !["example", "examples"].contains(&key.as_str()));
                let schema: Value = kept
                    .map(|(key, value)| (key.clone(), self.standard(value)))
                    .collect();
                if schema["nullable"] == true {
                    json!({"anyOf": [{"type": "null"}, schema]})
                } else {
                    schema
                }
            }
            plain => plain.clone(),
        }
    }

    /// `value`, without the keys that the schema lacks, and with a blank for each that it requires.
    fn shaped(&self, schema: &Value, value: &Value) -> Value {
        let schema = self.resolved(schema);
        if value.is_null() && schema["nullable"] == true {
            return Value::Null;
        }
        if let Some(choices) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
            return self.shaped(choices.last().unwrap(), value);
        }
        if let Some(parts) = schema["allOf"].as_array() {
            let shapes = parts
                .iter()
                .filter_map(|part| self.shaped(part, value).as_object().cloned());
            return shapes.flatten().collect();
        }
        match schema["type"].as_str() {
            Some("array") => value
                .as_array()
                .into_iter()
                .flatten()
                .map(|item| self.shaped(&schema["items"], item))
                .collect(),
            Some("object") => {
                let required = super::words(&schema["required"], "");
                let properties = schema["properties"].as_object().into_iter().flatten();
                let given = properties
                    .filter(|(key, _)| value.get(key).is_some() || required.contains(key));
                Map::from_iter(
                    given.map(|(key, property)| (key.clone(), self.shaped(property, &value[key]))),
                )
                .into()
            }
            _ if !value.is_null() => value.clone(),
            _ if schema["enum"].is_array() => schema["enum"][0].clone(),
            Some("integer" | "number") => 0.into(),
            Some("boolean") => false.into(),
            _ => "".into(),
        }
    }
}

/// Keeps the schemas that it has compiled.
#[derive(Default)]
pub struct Checker {
    schemas: boon::Schemas,
    compiled: HashMap<String, boon::SchemaIndex>,
}

impl Checker {
    fn check(
        &mut self,
        endpoint: &Endpoint,
        part: &str,
        schema: &Value,
        value: &Value,
    ) -> Result<(), String> {
        let name = format!("urn:{}/{part}", endpoint.id);
        let index = *self.compiled.entry(name.clone()).or_insert_with(|| {
            let mut compiler = boon::Compiler::new();
            compiler
                .add_resource(&name, endpoint.description.standard(schema))
                .unwrap();
            compiler.compile(&name, &mut self.schemas).unwrap()
        });
        self.schemas
            .validate(value, index)
            .map_err(|fault| format!("{fault:#}"))
    }

    pub fn request(
        &mut self,
        endpoint: &Endpoint,
        query: &HashMap<String, String>,
        body: &Value,
    ) -> Result<(), String> {
        let description = endpoint.description;
        for (name, text) in query {
            let parameters = endpoint.operation["parameters"]
                .as_array()
                .into_iter()
                .flatten();
            let parameter = parameters
                .map(|it| description.resolved(it))
                .find(|it| it["name"] == **name && it["in"] == "query");
            let schema =
                &parameter.ok_or(format!("{} has no parameter {name}", endpoint.id))?["schema"];
            self.check(
                endpoint,
                name,
                schema,
                &text.parse::<u64>().map_or(json!(text), Value::from),
            )?;
        }
        if body.is_null() {
            return Ok(());
        }
        let schema = description
            .resolved(&endpoint.operation["requestBody"]["content"]["application/json"]["schema"]);
        match body
            .as_object()
            .unwrap()
            .keys()
            .find(|key| schema["properties"].get(key).is_none())
        {
            Some(key) => Err(format!("{} takes no {key}", endpoint.id)),
            None => self.check(endpoint, "request", schema, body),
        }
    }

    /// Gives the reply in the shape that GitHub's has.
    pub fn reply(
        &mut self,
        endpoint: &Endpoint,
        status: u16,
        body: &Value,
    ) -> Result<Value, String> {
        let reply = endpoint.operation["responses"]
            .get(status.to_string())
            .ok_or(format!("{} never answers {status}", endpoint.id))?;
        let schema = &endpoint.description.resolved(reply)["content"]["application/json"]["schema"];
        let body = endpoint.description.shaped(schema, body);
        self.check(endpoint, &status.to_string(), schema, &body)
            .map(|()| body)
    }
}

#[test]
fn a_request_that_github_does_not_describe_is_found_out() {
    let Some(github) = GITHUB.as_ref() else {
        return crate::sandbox::skip("set RUNNRR_GITHUB_OPENAPI to api.github.com.json");
    };
    let endpoint = github
        .endpoint("PATCH", "/repos/lead/app/issues/1")
        .unwrap();
    let mut checker = Checker::default();
    for (body, fits) in [
        (json!({"milestone": null}), true),
        (json!({"state": "done"}), false),
        (json!({"colour": 1}), false),
    ] {
        assert_eq!(
            checker.request(&endpoint, &HashMap::new(), &body).is_ok(),
            fits,
            "{body}"
        );
    }
    assert!(
        checker
            .reply(&endpoint, 200, &json!({"number": "one"}))
            .is_err()
    );
    assert!(github.endpoint("PUT", "/repos/lead/app/issues/1").is_none());
}
