//! Reads the YAML that people write, and edits it in place so that their comments and layout stay.

use std::fmt;
use std::ops::Range;

use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_saphyr::{Location, Spanned};

use crate::raw::Raw;
use crate::text;

/// Why a text is not the YAML expected, and on which of its lines.
#[derive(Debug)]
pub struct Fault {
    pub line: usize,
    pub what: String,
}

pub fn parse<T: DeserializeOwned>(source: &str) -> Result<T, Fault> {
    // The size of a file is bounded where it is read, and the default budget is too small for a long queue.
    let options =
        serde_saphyr::options! { budget: None, strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options(source, options).map_err(|error| Fault {
        line: error.location().map_or(1, |at| at.line().max(1) as usize),
        what: text::line(
            &text::re!(r" at line [0-9]+,? column [0-9]+").replace_all(&error.to_string(), ""),
            200,
        ),
    })
}

/// A mapping's entries in order, each with its place.
#[derive(Debug)]
pub struct Entries<V>(pub Vec<(Spanned<String>, Spanned<V>)>);

pub type Mapping = Entries<Value>;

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

fn bytes(at: Location) -> Range<usize> {
    let (start, length) = (
        at.span().byte_offset().unwrap_or(0) as usize,
        at.span().byte_len().unwrap_or(0) as usize,
    );
    start..start + length
}

fn line_start(source: &str, at: usize) -> usize {
    source[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

/// Where the block that holds offset `at` ends: after its last line that is indented by at least `depth`.
fn block_end(source: &str, at: usize, depth: usize) -> usize {
    let (mut end, mut offset) = (at, at);
    for line in source[at..].split_inclusive('\n') {
        let (content, is_first) = (line.trim_start(), offset == at);
        offset += line.len();
        if is_first || (!content.is_empty() && line.len() - content.len() >= depth) {
            end = offset;
        } else if !content.is_empty() && !content.starts_with('#') {
            break;
        }
    }
    end
}

/// A text to put in place of a range of the source.
pub type Edit = (Range<usize>, String);

pub fn edited(source: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let (mut out, mut at) = (String::new(), 0);
    for (range, text) in edits {
        out.extend([&source[at..range.start.max(at)], &text]);
        at = at.max(range.end);
    }
    out + &source[at..]
}

/// A value as YAML on one line: bare where that reads the same, and else as JSON.
pub fn inline(value: &Value) -> String {
    let is_bare = |word: &&str| {
        text::re!(r"^[A-Za-z][A-Za-z0-9_./-]*$").is_match(word)
            && !text::re!(r"(?i-u)^(true|false|null|yes|no|on|off|y|n)$").is_match(word)
    };
    let escape = |found: &regex::Captures| {
        format!("\\u{:04x}", found[0].chars().next().map_or(0, u32::from))
    };
    match value.as_str().filter(is_bare) {
        Some(word) => word.into(),
        None => text::re!(r"[\x7f-\x9f\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}]")
            .replace_all(&value.to_string(), escape)
            .into_owned(),
    }
}

impl<V> Entries<V> {
    /// Keys are matched in any letter case, and with `-` for `_`.
    pub fn entry(&self, key: &str) -> Option<&(Spanned<String>, Spanned<V>)> {
        self.0.iter().find(|(known, _)| {
            known.value.len() == key.len()
                && known.value.replace('-', "_").eq_ignore_ascii_case(key)
        })
    }

    /// The line of `key`, or else the mapping's first.
    pub fn line(&self, key: &str) -> usize {
        self.entry(key)
            .or(self.0.first())
            .map_or(1, |(key, _)| key.referenced.line() as usize)
    }

    /// The offset of the first key, and how far it is indented. `None` for the second in a `{…}` mapping.
    fn start(&self, source: &str) -> (usize, Option<usize>) {
        let start = self
            .0
            .iter()
            .map(|(key, _)| bytes(key.referenced).start)
            .min()
            .unwrap_or(0);
        (
            start,
            (!source[..start].trim_end().ends_with('{')).then(|| start - line_start(source, start)),
        )
    }

    /// For a mapping in block form: the text before its first key, and the offset after its last line.
    pub fn block<'a>(&self, source: &'a str) -> (&'a str, usize) {
        let (start, depth) = self.start(source);
        let lead = &source[line_start(source, start)..start];
        (
            lead,
            block_end(
                source,
                start,
                depth.unwrap_or(lead.len() - lead.trim_start().len() + 1),
            ),
        )
    }

    /// The edit that gives `key` this value. The source must end in a line break.
    pub fn set(&self, source: &str, key: &str, value: &Value) -> Edit {
        let ((start, depth), value) = (self.start(source), inline(value));
        match (self.entry(key), depth) {
            (Some((name, old)), Some(depth)) => {
                let (name, old) = (bytes(name.referenced), bytes(old.referenced));
                let (line_end, end) = (
                    block_end(source, name.end, usize::MAX),
                    block_end(source, name.end, depth + 1),
                );
                match old.start > name.end
                    && !old.is_empty()
                    && old.end < line_end
                    && !source[name.end..old.start + 1].contains(['|', '>', '['])
                {
                    true => (old, value),
                    false
                        if source[name.end..end]
                            .trim_start_matches([':', ' '])
                            .starts_with('#') =>
                    {
                        (name.end..name.end + 1, format!(": {value}"))
                    }
                    false => (name.end..end, format!(": {value}\n")),
                }
            }
            (Some((_, old)), None) => (bytes(old.referenced), value),
            (None, Some(depth)) => {
                let end = self.block(source).1;
                (end..end, format!("{:depth$}{key}: {value}\n", ""))
            }
            (None, None) => (start..start, format!("{key}: {value}, ")),
        }
    }
}

impl Mapping {
    /// A value as it was typed, so that `1.10` is not read as 1.1. An empty one is absent.
    pub fn raw(&self, source: &str, key: &str) -> Option<Raw> {
        let (_, value) = self.entry(key)?;
        let typed = |number: f64| {
            let tokens = source
                .get(bytes(value.defined).start..)?
                .split(|c: char| c.is_whitespace() || "[],".contains(c));
            tokens
                .take(10_000)
                .find(|token| token.parse() == Ok(number))
        };
        let word = |item: &Value| {
            item.as_str()
                .or_else(|| typed(item.as_f64()?))
                .map_or_else(|| item.to_string(), Into::into)
        };
        match &value.value {
            Value::Null => None,
            Value::String(text) if text.trim().is_empty() => None,
            Value::Number(_) | Value::Bool(_) => {
                Some(Raw::Text(source.get(bytes(value.defined))?.into()))
            }
            Value::Array(items) => Some(Raw::List(items.iter().map(word).collect())),
            other => Some(Raw::Text(word(other))),
        }
    }

    /// `parse` says what it expected instead, as the parsers of settings do.
    pub fn get<T>(
        &self,
        source: &str,
        key: &str,
        parse: impl Fn(&Raw) -> Result<T, String>,
    ) -> Result<Option<T>, Fault> {
        let fault = |raw: &Raw, expected| Fault {
            line: self.line(key),
            what: format!(
                "`{key}` cannot be `{}`: give {expected}",
                text::line(&raw.to_string(), 80)
            ),
        };
        self.raw(source, key)
            .map(|raw| parse(&raw).map_err(|expected| fault(&raw, expected)))
            .transpose()
    }
}

/// A document's front matter, and the rest. Blank lines and a title may stand above it.
pub fn front_matter(document: &str) -> Option<(Range<usize>, &str)> {
    let found = text::re!(r"(?s)\A(?:[ \t]*(?:#[^\n]*)?\n)*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\z)")
        .captures(document)?;
    Some((
        found.get(1).map_or(0..0, |matter| matter.range()),
        &document[found.get(0)?.end()..],
    ))
}
