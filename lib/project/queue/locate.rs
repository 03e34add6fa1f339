//! Finds the YAML `tasks:` list in the queue file, among whatever else its owner wrote there.

use std::ops::Range;

use regex::Regex;

use crate::policy::plan::is_fence;
use crate::text::{indentation, line_number, lines_with_offsets, re};
use crate::yaml::Fault;

/// The line that opens the list: `tasks:`, `tasks: []` or `"tasks": # a comment`.
const LIST_OPENING: &str = r#"(?i)^ *"?tasks"? *:[ \t]*(?:(?:[\[#~]|null).*)?\n"#;

/// A line that can only belong to a task: `- title: Add a cart` or `- {id: cart}`.
const TASK_LINE: &str = r#"(?i)^[ \t]*- +(?:\{ *)?"?(?:title|id)"? *:|^ +title *:"#;

/// A list item that starts a mapping, whatever its first key is: `- priority: P0`.
const MAPPING_ITEM: &str = r"(?im)^[ \t]*- +[{\w].*:";

/// A task written as a Markdown checkbox: `- [ ] Add a cart`.
const CHECKBOX: &str = r"^ *- \[ \]";

/// A Markdown heading below the title: `## Notes`.
const HEADING: &str = r"^#{2,6} ";

/// The heading of a section that only shows the format: `## Task template`.
const EXAMPLE_HEADING: &str =
    r"(?i)^#+ +(?:task |任务)?(?:examples?|template|format|示例|模板|格式)\W*$";

/// Returns the bytes from the `tasks:` line to the end of its list, or `None` if the text has no
/// list yet.
///
/// A task that stands outside the list is a fault, since it would never be worked.
pub(super) fn task_list(text: &str) -> Result<Option<Range<usize>>, Fault> {
    let Some(opening) = find_opening(text, 0) else {
        refuse_tasks_without_list(text)?;
        return Ok(None);
    };
    let end = list_end(text, &opening);

    if let Some(second) = find_opening(text, end) {
        let first_line = line_number(text, opening.start);
        let what = format!("a second `tasks:` list, after that of line {first_line}; keep one");
        return Err(fault_at(text, second.start, what));
    }
    if let Some(stray) = find_task(text, end) {
        let task_line = line_number(text, stray.start);
        let what = format!(
            "the list ends here, so the task on line {task_line} is not in it; \
             move it in, or indent this line"
        );
        return Err(fault_at(text, end, what));
    }
    Ok(Some(opening.start..end))
}

fn refuse_tasks_without_list(text: &str) -> Result<(), Fault> {
    let stray = find_task(text, 0).or_else(|| find_line(text, 0, re!(CHECKBOX)));
    match stray {
        Some(line) => {
            let what = "there is no YAML `tasks:` list above this task".to_owned();
            Err(fault_at(text, line.start, what))
        }
        None => Ok(()),
    }
}

fn fault_at(text: &str, offset: usize, what: String) -> Fault {
    Fault {
        line: line_number(text, offset),
        what,
    }
}

/// Returns the offset of the first line after `opening` that is not part of the list.
fn list_end(text: &str, opening: &Range<usize>) -> usize {
    let margin = indentation(&text[opening.clone()]);
    let rest = &text[opening.end..];
    let last_item = re!(MAPPING_ITEM).find_iter(rest).last();

    for (offset, line) in lines_with_offsets(rest) {
        let content = line.trim_start();
        if content.is_empty() || indentation(line) > margin {
            continue;
        }
        // Between tasks `## …` is a YAML comment. After the last one it is a Markdown heading.
        let is_after_last_item = last_item.is_none_or(|item| offset > item.start());
        let is_heading = content.starts_with("## ") && is_after_last_item;
        let is_rule = content.starts_with("--");
        let is_yaml = content.starts_with(['#', ']', '-']);
        if is_heading || is_rule || !is_yaml {
            return opening.end + offset;
        }
    }
    text.len()
}

fn find_opening(text: &str, from: usize) -> Option<Range<usize>> {
    find_line(text, from, re!(LIST_OPENING))
}

fn find_task(text: &str, from: usize) -> Option<Range<usize>> {
    find_line(text, from, re!(TASK_LINE))
}

/// Returns the first line at or after `from` that matches, outside sections that only show the
/// format.
fn find_line(text: &str, from: usize, pattern: &Regex) -> Option<Range<usize>> {
    let mut is_in_example = false;
    for (start, line) in lines_with_offsets(text) {
        if re!(HEADING).is_match(line) {
            is_in_example = re!(EXAMPLE_HEADING).is_match(line);
        }
        if start < from || is_in_example || !pattern.is_match(line) {
            continue;
        }
        let end = start + line.len();
        if !introduces_fence(line, &text[end..]) {
            return Some(start..end);
        }
    }
    None
}

/// Whether `line` is prose such as `Tasks:`, with a code fence below it.
fn introduces_fence(line: &str, below: &str) -> bool {
    let next_line = below.trim_start().lines().next();
    line.starts_with('T') && next_line.is_some_and(is_fence)
}
