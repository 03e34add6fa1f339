//! Adds an agent to the registry's text, and keeps its owner's comments and layout.

use serde_json::Value;

use super::parse_entries;
use crate::text::re;
use crate::yaml;

/// Matches `agents: {}` and `agents: []`, below which no indented entry can stand.
const EMPTY_AGENTS: &str = r"(?m)^agents: *(?:\{ *\}|\[ *\])";
/// Matches the whole line `agents:`, with any comment on it.
const AGENTS_LINE: &str = r"(?m)^agents:.*\n";
const INDENT: &str = "  ";

/// Returns the registry's text with one more agent after its last.
///
/// If the registry is in an unusual form, the result may be broken, so the caller must parse it.
pub(in crate::room) fn with_agent(source: &str, name: &str, fields: &[(&str, Value)]) -> String {
    let trimmed = re!(EMPTY_AGENTS).replace(source.trim_end(), "agents:");
    let mut registry = format!("{trimmed}\n");
    let agents_line_end = re!(AGENTS_LINE).find(&registry).map(|line| line.end());

    let agents = parse_entries(&registry).unwrap_or_default();
    let (indent, offset) = if agents.0.is_empty() {
        (INDENT, agents_line_end.unwrap_or(registry.len()))
    } else {
        agents.block(&registry)
    };

    let mut addition = entry(indent, name, fields);
    if agents_line_end.is_none() {
        addition.insert_str(0, "agents:\n");
    }
    registry.insert_str(offset, &addition);
    registry
}

/// Returns the lines of one agent's entry.
fn entry(indent: &str, name: &str, fields: &[(&str, Value)]) -> String {
    let mut lines = format!("{indent}{}:\n", yaml::inline(&name.into()));
    for (key, value) in fields {
        let value = yaml::inline(value);
        lines.push_str(&format!("{indent}{INDENT}{key}: {value}\n"));
    }
    lines
}
