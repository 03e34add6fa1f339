//! Reads the entries of a `ralph.toml` or a `config.toml`, each with its line.

use std::path::Path;

use anyhow::Result;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Entry, Raw, Source};
use crate::error::problem;
use crate::files;
use crate::text::{line_number, with_hidden_cause};

/// The one table that a settings file may have. Every other setting stands at the top.
pub(super) const HOOKS_TABLE: &str = "hooks";

/// One `key = value` of the file.
struct Pair<'a> {
    key: String,
    /// Where the key starts in the file.
    offset: usize,
    value: &'a Spanned<DeValue<'a>>,
}

/// Returns the entries of the file at `path`, in its order. A missing file has none.
///
/// Messages call the file `name`, and `source_at` makes a source from a place such as `name:7`.
pub(super) fn read(path: &Path, name: &str, source_at: fn(String) -> Source) -> Result<Vec<Entry>> {
    let Some(text) = files::read(path)? else {
        return Ok(Vec::new());
    };
    let place = |offset| format!("{name}:{}", line_number(&text, offset));
    let table = DeTable::parse(&text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let message = with_hidden_cause(error.message(), &text, line_number(&text, offset));
        problem(
            format!("{} is not valid TOML: {message}", place(offset)),
            "write each setting as `key = value`, with text in straight double quotes, \
             and comments after #",
        )
    })?;
    let entries = pairs(table.get_ref()).into_iter().map(|pair| Entry {
        key: pair.key,
        raw: raw_value(pair.value, &text),
        source: source_at(place(pair.offset)),
    });
    Ok(entries.collect())
}

/// Returns the pairs at the top of the file and in its tables, in the file's order.
fn pairs<'a>(top: &'a DeTable<'a>) -> Vec<Pair<'a>> {
    let mut pairs = Vec::new();
    for (key, value) in top {
        let DeValue::Table(table) = value.get_ref() else {
            pairs.push(Pair {
                key: key.get_ref().to_string(),
                offset: key.span().start,
                value,
            });
            continue;
        };
        for (inner_key, value) in table {
            pairs.push(Pair {
                key: key_in_table(key.get_ref(), inner_key.get_ref()),
                offset: inner_key.span().start,
                value,
            });
        }
    }
    pairs.sort_by_key(|pair| pair.offset);
    pairs
}

/// Returns the setting that a key under `[table]` stands for. Outside `[hooks]` that is
/// `table.key`, which is then refused as unknown.
fn key_in_table(table: &str, key: &str) -> String {
    match (table.to_lowercase().as_str(), key) {
        (HOOKS_TABLE, "timeout") => "hook_timeout".to_owned(),
        (HOOKS_TABLE, hook) => hook.to_owned(),
        (table, key) => format!("{table}.{key}"),
    }
}

fn raw_value(value: &Spanned<DeValue>, text: &str) -> Raw {
    match value.get_ref() {
        DeValue::Array(items) => {
            let items = items.iter().map(|item| as_written(item, text));
            Raw::List(items.collect())
        }
        _ => Raw::Text(as_written(value, text)),
    }
}

/// Returns a string without its quotes, and any other value as it stands in the file.
fn as_written(value: &Spanned<DeValue>, text: &str) -> String {
    match value.get_ref() {
        DeValue::String(string) => string.to_string(),
        _ => text[value.span()].to_owned(),
    }
}
