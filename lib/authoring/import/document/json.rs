//! Turns a JSON document into Markdown: keys become headings, and arrays become lists.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;

const FIRST_HEADING_LEVEL: usize = 2;
const MAX_HEADING_LEVEL: usize = 6;

/// Converts a document. It is an error if that is not JSON.
pub(super) fn to_markdown(text: &str) -> serde_json::Result<String> {
    let json: Json = serde_json::from_str(text)?;
    Ok(json.as_block(FIRST_HEADING_LEVEL))
}

/// JSON with its keys in the order in which they were written, which [`Value`] does not keep.
#[derive(Deserialize)]
#[serde(untagged)]
enum Json {
    Array(Vec<Json>),
    Object(#[serde(deserialize_with = "fields_in_order")] Vec<(String, Json)>),
    Scalar(Value),
}

impl Json {
    /// Returns the value as whole lines. An object's keys become headings of this `level`.
    fn as_block(&self, level: usize) -> String {
        let mut block = String::new();
        match self {
            Self::Object(fields) => {
                let marks = "#".repeat(level.min(MAX_HEADING_LEVEL));
                for (key, value) in fields {
                    block.push_str(&format!("{marks} {key}\n\n"));
                    block.push_str(&value.as_block(level + 1));
                }
            }
            Self::Array(members) => {
                for member in members {
                    let entry = member.as_phrase().replace('\n', " ");
                    block.push_str(&format!("- {entry}\n"));
                }
                block.push('\n');
            }
            Self::Scalar(_) => {
                block.push_str(&self.as_phrase());
                block.push_str("\n\n");
            }
        }
        block
    }

    /// Returns the value as a phrase, such as `title: Cart; tags: web, api`.
    fn as_phrase(&self) -> String {
        match self {
            Self::Object(fields) => {
                let pairs: Vec<String> = fields
                    .iter()
                    .map(|(key, value)| format!("{key}: {}", value.as_phrase()))
                    .collect();
                pairs.join("; ")
            }
            Self::Array(members) => {
                let phrases: Vec<String> = members.iter().map(Self::as_phrase).collect();
                phrases.join(", ")
            }
            Self::Scalar(Value::String(text)) => text.clone(),
            Self::Scalar(other) => other.to_string(),
        }
    }
}

fn fields_in_order<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<(String, Json)>, D::Error> {
    input.deserialize_map(FieldsVisitor)
}

struct FieldsVisitor;

impl<'de> Visitor<'de> for FieldsVisitor {
    type Value = Vec<(String, Json)>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::new();
        while let Some(field) = map.next_entry()? {
            fields.push(field);
        }
        Ok(fields)
    }
}

#[cfg(test)]
mod tests {
    use super::to_markdown;

    #[test]
    fn keys_become_headings_in_their_own_order() {
        let json = r#"{
            "name": "Shop",
            "features": { "must": [{ "title": "Cart", "tags": ["web", 2] }] }
        }"#;
        let expected = "\
## name

Shop

## features

### must

- title: Cart; tags: web, 2

";
        assert_eq!(to_markdown(json).unwrap(), expected);
    }
}
