//! Holds requests and replies to GitHub's OpenAPI description, which `tests/install-openapi` installs.
//!
//! The scripted GitHub writes only the fields that mean something to it. The other required fields
//! are filled in from the description. So that a misspelt field cannot hide behind a filled one, a
//! field that the description does not name is a violation, which is stricter than OpenAPI.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use chrono::DateTime;
use serde_json::{Value, json};

use crate::kit::skip;

const FILE: &str = "github-openapi-24.0.0/ghes-3.19.json";
/// GitHub can answer any request with these, and its description lists them only here and there.
const GENERAL_FAILURES: [u16; 2] = [403, 404];

pub(super) struct Description(Value);

pub(super) struct Operation {
    description: &'static Description,
    json: &'static Value,
}

impl Description {
    /// Returns the description. Without it tests run unchecked, unless none may be skipped.
    pub fn installed() -> Option<&'static Self> {
        static LOADED: LazyLock<Option<Description>> = LazyLock::new(|| {
            let cache = std::env::var_os("RALPH_TEST_WORKERS")?;
            let bytes = std::fs::read(Path::new(&cache).join(FILE)).ok()?;
            Some(Description(serde_json::from_slice(&bytes).unwrap()))
        });
        let loaded = LOADED.as_ref();
        loaded.or_else(|| skip("only the check against GitHub's description; tests/run has it"))
    }

    pub fn operation(&'static self, method: &str, path: &str) -> Result<Operation, String> {
        let paths = self.0["paths"].as_object().unwrap().iter();
        let matching = paths.filter(|(template, _)| fits(template, path));
        // `/issues/comments/{id}` goes before `/issues/{number}/{anything}`.
        let best = matching.min_by_key(|(template, _)| template.matches('{').count());
        let json = best.and_then(|(_, methods)| methods.get(method.to_lowercase()));
        Ok(Operation {
            description: self,
            json: json.ok_or("there is no such operation")?,
        })
    }

    fn resolve<'a>(&'a self, mut json: &'a Value) -> &'a Value {
        while let Some(reference) = json["$ref"].as_str() {
            json = self.0.pointer(reference.trim_start_matches('#')).unwrap();
        }
        json
    }

    /// Resolves a schema, and joins the objects of its `allOf` into one.
    fn flatten<'a>(&'a self, schema: &'a Value) -> Cow<'a, Value> {
        let schema = self.resolve(schema);
        let Some(parts) = schema["allOf"].as_array() else {
            return Cow::Borrowed(schema);
        };
        let mut joined = json!({ "type": "object", "nullable": schema["nullable"] });
        let mut names = Vec::new();
        for part in parts.iter().map(|part| self.flatten(part)) {
            names.extend_from_slice(list(&part["required"]));
            for (name, field) in part["properties"].as_object().into_iter().flatten() {
                joined["properties"][name] = field.clone();
            }
        }
        joined["required"] = names.into();
        Cow::Owned(joined)
    }

    fn check(&self, schema: &Value, value: &Value, at: &str) -> Result<(), String> {
        let schema = &*self.flatten(schema);
        if value.is_null() && schema["nullable"] == true {
            return Ok(());
        }
        let is_a_form = |form: &Value| self.check(form, value, at).is_ok();
        if !forms(schema).is_empty() && !forms(schema).iter().any(is_a_form) {
            return Err(format!("{at} has none of the forms that it may have"));
        }
        if !is_of_type(schema, value) {
            return Err(format!("{at} cannot be {value}"));
        }

        for (index, item) in list(value).iter().enumerate() {
            self.check(&schema["items"], item, &format!("{at}[{index}]"))?;
        }
        for name in required(schema) {
            value
                .get(name)
                .ok_or_else(|| format!("{at} lacks `{name}`"))?;
        }
        if let (Some(fields), Some(known)) = (value.as_object(), schema["properties"].as_object()) {
            for (name, field) in fields {
                match known.get(name) {
                    Some(schema) => self.check(schema, field, &format!("{at}.{name}"))?,
                    None if required(schema).any(|it| it == name) => {}
                    None => return Err(format!("{at} has no field `{name}`")),
                }
            }
        }
        Ok(())
    }

    /// Adds the required fields that a value lacks, and changes none that it has.
    fn complete(&self, schema: &Value, value: &mut Value) {
        let schema = &*self.flatten(schema);
        for form in forms(schema) {
            let mut attempt = value.clone();
            self.complete(form, &mut attempt);
            if self.check(form, &attempt, "").is_ok() {
                *value = attempt;
                return;
            }
        }
        match value {
            Value::Array(items) => {
                for item in items {
                    self.complete(&schema["items"], item);
                }
            }
            Value::Object(fields) => {
                let known = &schema["properties"];
                for name in required(schema) {
                    fields
                        .entry(name)
                        .or_insert_with(|| self.filler(&known[name]));
                }
                for (name, field) in fields {
                    self.complete(&known[name], field);
                }
            }
            _ => {}
        }
    }

    fn filler(&self, schema: &Value) -> Value {
        let schema = self.resolve(schema);
        if schema["nullable"] == true {
            return Value::Null;
        }
        if let Some(choice) = list(&schema["enum"]).first() {
            return choice.clone();
        }
        match schema["type"].as_str() {
            Some("string") if schema["format"] == "date-time" => json!("2020-01-01T00:00:00Z"),
            Some("string") => json!(""),
            Some("integer" | "number") => json!(0),
            Some("boolean") => json!(false),
            Some("array") => json!([]),
            _ => json!({}),
        }
    }
}

impl Operation {
    pub fn check_request(
        &self,
        query: &HashMap<String, String>,
        body: &Value,
    ) -> Result<(), String> {
        let description = self.description;
        for (name, text) in query {
            let parameters = list(&self.json["parameters"]).iter();
            let parameter = parameters
                .map(|parameter| description.resolve(parameter))
                .find(|parameter| parameter["in"] == "query" && parameter["name"] == *name)
                .ok_or_else(|| format!("the query has no parameter `{name}`"))?;
            let schema = description.resolve(&parameter["schema"]);
            let value = match text.parse::<i64>() {
                Ok(number) if schema["type"] == "integer" => json!(number),
                _ => json!(text),
            };
            description.check(schema, &value, name)?;
        }
        match json_schema(&self.json["requestBody"]) {
            Some(schema) => description.check(schema, body, "the request"),
            None if body.is_null() => Ok(()),
            None => Err("the request takes no body".to_owned()),
        }
    }

    pub fn complete_and_check_reply(&self, status: u16, body: &mut Value) -> Result<(), String> {
        let description = self.description;
        let response = match self.json["responses"].get(status.to_string()) {
            Some(response) => response,
            None if GENERAL_FAILURES.contains(&status) => {
                &description.0["components"]["responses"]["not_found"]
            }
            None => return Err(format!("the reply cannot have the status {status}")),
        };
        match json_schema(description.resolve(response)) {
            Some(schema) => {
                description.complete(schema, body);
                description.check(schema, body, "the reply")
            }
            None if body.is_null() => Ok(()),
            None => Err("the reply has no body".to_owned()),
        }
    }
}

fn fits(template: &str, path: &str) -> bool {
    let mut pairs = template.split('/').zip(path.split('/'));
    let is_as_long = template.split('/').count() == path.split('/').count();
    is_as_long && pairs.all(|(wanted, given)| wanted == given || wanted.starts_with('{'))
}

fn json_schema(body: &Value) -> Option<&Value> {
    body["content"]["application/json"].get("schema")
}

fn list(json: &Value) -> &[Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// Returns the schemas of which a value must fit one.
fn forms(schema: &Value) -> &[Value] {
    list(schema.get("oneOf").unwrap_or(&schema["anyOf"]))
}

fn required(schema: &Value) -> impl Iterator<Item = &str> {
    list(&schema["required"]).iter().filter_map(Value::as_str)
}

fn is_of_type(schema: &Value, value: &Value) -> bool {
    if let Some(choices) = schema["enum"].as_array() {
        return choices.contains(value);
    }
    match schema["type"].as_str() {
        Some("string") if schema["format"] == "date-time" => {
            DateTime::parse_from_rfc3339(value.as_str().unwrap_or_default()).is_ok()
        }
        Some("string") => value.is_string(),
        Some("integer") => value.is_i64(),
        Some("number") => value.is_number(),
        Some("boolean") => value.is_boolean(),
        Some("array") => value.is_array(),
        Some("object") => value.is_object(),
        _ => true,
    }
}
