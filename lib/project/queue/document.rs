//! The whole text of the queue file, parsed, and the edits that change its tasks.

use std::ops::Range;

use serde_json::Value;

use super::{fields, locate};
use crate::policy::tasks::Task;
use crate::text::{indentation, line_number};
use crate::yaml::{self, Edit, Entries, Fault, Mapping};

/// The width of the `- ` that starts a list item.
const DASH_WIDTH: usize = 2;

/// A queue file: a YAML `tasks:` list, bare or in a code fence, among any other text.
pub(super) struct Document {
    pub(super) text: String,
    /// The bytes of `text` from the `tasks:` line to the end of its list.
    pub(super) list: Range<usize>,
    /// The fields of each task, with their places in the list.
    mappings: Vec<Mapping>,
    pub(super) tasks: Vec<Task>,
}

impl Document {
    /// Parses a queue file. A text without a list gets an empty one at its end.
    pub(super) fn parse(mut text: String) -> Result<Self, Fault> {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        let list = match locate::task_list(&text)? {
            Some(list) => list,
            None => {
                let start = text.len();
                text.push_str("tasks:\n");
                start..text.len()
            }
        };
        let lines_above = line_number(&text, list.start) - 1;
        let (mappings, tasks) = parse_list(&text[list.clone()]).map_err(|fault| Fault {
            line: fault.line + lines_above,
            ..fault
        })?;
        Ok(Self {
            text,
            list,
            mappings,
            tasks,
        })
    }

    /// Returns the text with the tasks `wanted`: the same tasks in new states, then any new ones.
    pub(super) fn with(&self, wanted: &[Task]) -> String {
        let source = self.list_source();
        let mut edits = Vec::new();
        for (index, (old, new)) in self.tasks.iter().zip(wanted).enumerate() {
            if old != new {
                edits.extend(fields::state_edits(&self.mappings[index], source, old, new));
            }
        }
        if wanted.len() > self.tasks.len() {
            edits.push(self.append(&wanted[self.tasks.len()..]));
        }
        let mut text = self.text.clone();
        text.replace_range(self.list.clone(), &yaml::edited(source, edits));
        text
    }

    fn list_source(&self) -> &str {
        &self.text[self.list.clone()]
    }

    /// Returns the edit that adds tasks at the end of the list, in the list's own style.
    fn append(&self, new: &[Task]) -> Edit {
        let source = self.list_source();
        let Some(last) = self.mappings.last() else {
            return fill_empty_list(source, new);
        };
        match closing_bracket(source) {
            Some(bracket) => append_in_brackets(&source[..bracket], new),
            None => append_below(source, last, new),
        }
    }
}

fn parse_list(source: &str) -> Result<(Vec<Mapping>, Vec<Task>), Fault> {
    let Entries(top_level) = yaml::parse::<Entries<Option<Vec<Mapping>>>>(source)?;
    let list = top_level.into_iter().find_map(|(_, list)| list.value);
    let mappings = list.unwrap_or_default();
    let mut tasks = Vec::new();
    for mapping in &mappings {
        tasks.push(fields::read_task(mapping, source)?);
    }
    fields::assign_missing_ids(&mut tasks);
    Ok((mappings, tasks))
}

/// Returns the offset of the `]` of a list that is written as `tasks: […]`.
fn closing_bracket(source: &str) -> Option<usize> {
    let (_, value) = source.split_once(':')?;
    if value.trim_start().starts_with('[') {
        source.rfind(']')
    } else {
        None
    }
}

/// Replaces the empty value of the `tasks:` line, such as `[]`, and keeps the line's comment.
fn fill_empty_list(source: &str, new: &[Task]) -> Edit {
    let opening = source.lines().next().unwrap_or_default();
    let after_colon = opening.find(':').unwrap_or(0) + 1;
    let comment = match opening[after_colon..].split_once('#') {
        Some((_, comment)) => format!(" #{comment}"),
        None => String::new(),
    };
    let items = block_items(new, indentation(opening) + DASH_WIDTH);
    let next_line = opening.len() + 1;
    (after_colon..next_line, format!("{comment}\n{items}"))
}

fn append_in_brackets(before_bracket: &str, new: &[Task]) -> Edit {
    let end = before_bracket.trim_end().trim_end_matches(',').len();
    let mut items = String::new();
    for task in new {
        let mapping = Value::from_iter(fields::to_write(task));
        items.push_str(", ");
        items.push_str(&yaml::inline(&mapping));
    }
    (end..end, items)
}

fn append_below(source: &str, last: &Mapping, new: &[Task]) -> Edit {
    let (before_first_key, end) = last.block(source);
    let dash_column = match before_first_key.find('-') {
        Some(column) => column,
        None => before_first_key.len().saturating_sub(DASH_WIDTH),
    };
    (end..end, block_items(new, dash_column))
}

/// Writes tasks as list items with one `key: value` a line.
fn block_items(tasks: &[Task], dash_column: usize) -> String {
    let margin = " ".repeat(dash_column);
    let mut items = String::new();
    for task in tasks {
        for (index, (key, value)) in fields::to_write(task).iter().enumerate() {
            let dash = if index == 0 { '-' } else { ' ' };
            let value = yaml::inline(value);
            items.push_str(&format!("{margin}{dash} {key}: {value}\n"));
        }
    }
    items
}
