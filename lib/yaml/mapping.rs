//! A YAML mapping that remembers where each key and value stands in its source.

use std::fmt;
use std::ops::Range;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_saphyr::{Location, Spanned};

use super::Fault;
use crate::raw::Raw;
use crate::text;

/// How many words of the source are searched for the spelling of a number in a list.
const MAX_WORDS_SEARCHED: usize = 10_000;

/// The entries of a mapping, in order, each with its place in the source.
#[derive(Debug)]
pub struct Entries<V>(pub Vec<(Spanned<String>, Spanned<V>)>);

/// A mapping whose values may be of any type.
pub type Mapping = Entries<Value>;

impl<V> Entries<V> {
    /// Returns the entry of `key`, which may be written in any letter case, and with `-` for `_`.
    pub fn entry(&self, key: &str) -> Option<&(Spanned<String>, Spanned<V>)> {
        self.0
            .iter()
            .find(|(name, _)| is_spelling(&name.value, key))
    }

    /// Returns the line of `key`, or the mapping's first line if it has no such key.
    pub fn line(&self, key: &str) -> usize {
        match self.entry(key).or(self.0.first()) {
            Some((name, _)) => name.referenced.line() as usize,
            None => 1,
        }
    }
}

impl Mapping {
    /// Returns the value of `key` as it was typed in `source`, so that `1.10` is not read as 1.1.
    /// A blank value counts as absent.
    pub fn raw(&self, source: &str, key: &str) -> Option<Raw> {
        let (_, value) = self.entry(key)?;
        let place = byte_range(value.defined);
        match &value.value {
            Value::Null => None,
            Value::String(text) if text.trim().is_empty() => None,
            Value::String(text) => Some(Raw::Text(text.clone())),
            Value::Number(_) | Value::Bool(_) => Some(Raw::Text(source.get(place)?.to_owned())),
            Value::Object(_) => Some(Raw::Text(value.value.to_string())),
            Value::Array(items) => {
                let from_list = source.get(place.start..).unwrap_or_default();
                let items = items.iter().map(|item| item_as_typed(item, from_list));
                Some(Raw::List(items.collect()))
            }
        }
    }

    /// Parses the value of `key`, if it has one. When `parse` fails, it says what it expected.
    pub fn get<T>(
        &self,
        source: &str,
        key: &str,
        parse: impl Fn(&Raw) -> Result<T, String>,
    ) -> Result<Option<T>, Fault> {
        let Some(raw) = self.raw(source, key) else {
            return Ok(None);
        };
        match parse(&raw) {
            Ok(value) => Ok(Some(value)),
            Err(expected) => {
                let given = text::excerpt(&raw.to_string());
                Err(Fault {
                    line: self.line(key),
                    what: format!("`{key}` cannot be `{given}`: give {expected}"),
                })
            }
        }
    }
}

fn is_spelling(written: &str, key: &str) -> bool {
    // The parser takes a no-break space before the colon for a part of the key.
    let written = written.trim();
    written.len() == key.len() && written.replace('-', "_").eq_ignore_ascii_case(key)
}

/// Returns a list's item as text. The parser gives no place for an item, so the spelling of a
/// number, such as `001`, is looked up in the source from the start of the list on.
fn item_as_typed(item: &Value, from_list: &str) -> String {
    if let Some(text) = item.as_str() {
        return text.to_owned();
    }
    if let Some(number) = item.as_f64() {
        let is_separator = |next: char| next.is_whitespace() || "[],".contains(next);
        let mut words = from_list.split(is_separator).take(MAX_WORDS_SEARCHED);
        if let Some(spelling) = words.find(|word| word.parse() == Ok(number)) {
            return spelling.to_owned();
        }
    }
    item.to_string()
}

/// Returns the bytes of the source that a location covers.
pub(super) fn byte_range(location: Location) -> Range<usize> {
    let span = location.span();
    let start = span.byte_offset().unwrap_or(0) as usize;
    let length = span.byte_len().unwrap_or(0) as usize;
    start..start + length
}

impl<V> Default for Entries<V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, V: Deserialize<'de>> Deserialize<'de> for Entries<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

/// An empty `Entries` is its own visitor, and fills itself.
impl<'de, V: Deserialize<'de>> Visitor<'de> for Entries<V> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("lines of `key: value`")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
