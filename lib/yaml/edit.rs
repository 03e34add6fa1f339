//! Changes a YAML text by replacing only the bytes that must change.

use std::ops::Range;

use regex::Captures;
use serde_json::Value;

use super::mapping::{Entries, byte_range};
use crate::text::{indentation, lines_with_offsets, re};

/// A word that needs no quotes: `in_progress` or `docs/api.md`.
const PLAIN_WORD: &str = r"^[A-Za-z][A-Za-z0-9_./-]*$";

/// A word that some parsers read as a boolean or as null: `No`.
const KEYWORD: &str = r"(?i-u)^(true|false|null|yes|no|on|off|y|n)$";

/// A character that JSON leaves as it is, but that YAML forbids or takes for a line break: U+0085.
const NEEDS_ESCAPE: &str = r"[\x7f-\x9f\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}]";

/// A range of the source, and the text to put in its place.
pub type Edit = (Range<usize>, String);

/// Applies edits whose ranges all refer to `source`. Insertions at one place keep their order.
pub fn edited(source: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let mut result = String::new();
    let mut done = 0;
    for (range, replacement) in edits {
        if range.start > done {
            result.push_str(&source[done..range.start]);
        }
        result.push_str(&replacement);
        done = done.max(range.end);
    }
    result.push_str(&source[done..]);
    result
}

/// Writes a value as YAML on one line: without quotes if it reads the same so, or else as JSON.
pub fn inline(value: &Value) -> String {
    if let Some(word) = value.as_str()
        && re!(PLAIN_WORD).is_match(word)
        && !re!(KEYWORD).is_match(word)
    {
        return word.to_owned();
    }
    let json = value.to_string();
    re!(NEEDS_ESCAPE).replace_all(&json, escape).into_owned()
}

fn escape(found: &Captures) -> String {
    let units = found[0].encode_utf16();
    units.map(|unit| format!("\\u{unit:04x}")).collect()
}

/// The two ways to write a mapping.
enum Style {
    /// One `key: value` a line, with every key in this column.
    Block { column: usize },
    /// `{key: value, …}`.
    Flow,
}

impl<V> Entries<V> {
    /// Returns the edit that gives `key` this value. The source must end in a line break.
    pub fn set(&self, source: &str, key: &str, value: &Value) -> Edit {
        let value = inline(value);
        let Some((name, old)) = self.entry(key) else {
            return self.insert(source, key, &value);
        };
        let old = byte_range(old.referenced);
        match self.style(source) {
            Style::Flow => (old, value),
            Style::Block { column } => {
                let key_end = byte_range(name.referenced).end;
                replace_in_block(source, column, key_end, old, value)
            }
        }
    }

    /// Returns the text before the first key on its line, such as `  - `, and the offset after the
    /// mapping's last line.
    pub fn block<'a>(&self, source: &'a str) -> (&'a str, usize) {
        let first_key = self.first_key();
        let before_key = &source[line_start(source, first_key)..first_key];
        let min_indentation = match self.style(source) {
            Style::Block { column } => column,
            Style::Flow => indentation(before_key) + 1,
        };
        (before_key, block_end(source, first_key, min_indentation))
    }

    /// Returns the edit that adds an entry: last in a block, and first between braces.
    fn insert(&self, source: &str, key: &str, value: &str) -> Edit {
        match self.style(source) {
            Style::Block { column } => {
                let (_, end) = self.block(source);
                let margin = " ".repeat(column);
                (end..end, format!("{margin}{key}: {value}\n"))
            }
            Style::Flow => {
                let start = self.first_key();
                (start..start, format!("{key}: {value}, "))
            }
        }
    }

    /// Returns the offset of the key that stands first in the source.
    fn first_key(&self) -> usize {
        let places = self.0.iter().map(|(key, _)| byte_range(key.referenced));
        places.map(|place| place.start).min().unwrap_or(0)
    }

    fn style(&self, source: &str) -> Style {
        let first_key = self.first_key();
        if source[..first_key].trim_end().ends_with('{') {
            return Style::Flow;
        }
        let column = first_key - line_start(source, first_key);
        Style::Block { column }
    }
}

/// Returns the edit that replaces the value at `old`, whose key starts in `column` and ends at
/// `key_end`. A comment after a value of one line, or after none, stays.
fn replace_in_block(
    source: &str,
    column: usize,
    key_end: usize,
    old: Range<usize>,
    value: String,
) -> Edit {
    if is_scalar_beside_key(source, key_end, &old) {
        return (old, value);
    }
    let entry_end = block_end(source, key_end, column + 1);
    let after_colon = source[key_end..entry_end].trim_start_matches([':', ' ']);
    if after_colon.starts_with('#') {
        let colon = key_end..key_end + 1;
        return (colon, format!(": {value}"));
    }
    (key_end..entry_end, format!(": {value}\n"))
}

/// Whether the value at `place` is one scalar that stands wholly on the line of its key.
fn is_scalar_beside_key(source: &str, key_end: usize, place: &Range<usize>) -> bool {
    if place.is_empty() || place.start <= key_end || place.end >= line_end(source, key_end) {
        return false;
    }
    // The place of a list or of a block scalar may cover no more than the mark that opens it.
    let opening = &source.as_bytes()[key_end..=place.start];
    !opening.iter().any(|byte| b"|>[".contains(byte))
}

fn line_start(source: &str, offset: usize) -> usize {
    match source[..offset].rfind('\n') {
        Some(line_break) => line_break + 1,
        None => 0,
    }
}

/// Returns the offset after the line that holds `offset`, with its line break.
fn line_end(source: &str, offset: usize) -> usize {
    match source[offset..].find('\n') {
        Some(line_break) => offset + line_break + 1,
        None => source.len(),
    }
}

/// Returns the offset after a block: the line that holds `offset`, and the lines below it that are
/// indented by at least `min_indentation`. Blank lines and comments do not end a block.
fn block_end(source: &str, offset: usize, min_indentation: usize) -> usize {
    let second_line = line_end(source, offset);
    let mut end = second_line;
    for (start, line) in lines_with_offsets(&source[second_line..]) {
        let content = line.trim_start();
        if content.is_empty() {
            continue;
        }
        if indentation(line) >= min_indentation {
            end = second_line + start + line.len();
        } else if !content.starts_with('#') {
            break;
        }
    }
    end
}
