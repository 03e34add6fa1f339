//! Turns the fields of one YAML mapping into a [`Task`], and a task back into fields.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::policy::tasks::{self, Status, Task, USUAL_PRIORITY};
use crate::project::settings::value::{self, Parsed};
use crate::raw::Raw;
use crate::text;
use crate::yaml::{Edit, Fault, Mapping};

/// Reads a task from a mapping that was parsed from `source`. Its id is empty if none is written.
pub(super) fn read_task(fields: &Mapping, source: &str) -> Result<Task, Fault> {
    let text = |key| fields.get(source, key, value::text);
    let free_text = |key| fields.raw(source, key).map(|raw| raw.to_string());

    let id = text("id")?;
    let Some(title) = text("title")? else {
        return Err(Fault {
            line: fields.line("title"),
            what: "this task has no `title`".into(),
        });
    };
    let status = fields.get(source, "status", status)?;
    let priority = fields.get(source, "priority", priority)?;
    let retry_count = fields.get(source, "retry_count", value::retries)?;
    let depends_on = fields.get(source, "depends_on", value::list)?;
    let effort = fields.get(source, "effort", value::effort)?;

    Ok(Task {
        item: None,
        id: id.unwrap_or_default(),
        title,
        description: free_text("description").unwrap_or_default(),
        status: status.unwrap_or_default(),
        priority: priority.unwrap_or(USUAL_PRIORITY),
        complex: is_complex(fields, source)?,
        verify_cmd: verify_command(fields, source)?,
        verify_timeout: fields.get(source, "verify_timeout", seconds)?,
        retry_count: retry_count.unwrap_or(0),
        max_retries: fields.get(source, "max_retries", value::retries)?,
        depends_on: depends_on.unwrap_or_default(),
        parent: text("parent")?,
        file: text("file")?,
        worker: fields.get(source, "worker", value::worker)?,
        model: text("model")?,
        effort: effort.map(|effort| effort.name().into()),
        max_cost: fields.get(source, "max_cost", value::dollars)?,
        error: free_text("error"),
    })
}

fn status(raw: &Raw) -> Parsed<Status> {
    value::text(raw)?.parse()
}

fn priority(raw: &Raw) -> Parsed<u8> {
    tasks::priority(&value::text(raw)?)
}

/// Reads a time in seconds, from a bare number of them or from a time with its unit.
fn seconds(raw: &Raw) -> Parsed<f64> {
    match value::text(raw)?.parse::<u32>() {
        Ok(seconds) if seconds > 0 => Ok(seconds.into()),
        _ => Ok(value::duration(raw)?.as_secs_f64()),
    }
}

/// Whether the task asks for the orchestrator, in any of the three ways to say so.
fn is_complex(fields: &Mapping, source: &str) -> Result<bool, Fault> {
    let says = |key, word| {
        let raw = fields.raw(source, key);
        raw.is_some_and(|raw| raw.to_string().trim().eq_ignore_ascii_case(word))
    };
    if says("agent", "orchestrator") || says("complexity", "complex") {
        return Ok(true);
    }
    let orchestrator = fields.get(source, "orchestrator", value::switch)?;
    Ok(orchestrator.unwrap_or(false))
}

/// Reads the task's check from `verify_cmd` or `verify`. Several commands are joined into one.
fn verify_command(fields: &Mapping, source: &str) -> Result<Option<String>, Fault> {
    let verify_cmd = fields.get(source, "verify_cmd", value::commands)?;
    let verify = fields.get(source, "verify", value::commands)?;
    let commands = verify_cmd.or(verify).unwrap_or_default();
    Ok(match commands.as_slice() {
        [] => None,
        [command] => Some(command.clone()),
        several => Some(format!("({})", several.join(") && ("))),
    })
}

/// Gives each task without an id one that is made from its title.
///
/// Tasks with the same title are numbered. Ids that are written in the file are skipped, so that
/// writing one task's id there leaves the ids of the others as they are.
pub(super) fn assign_missing_ids(tasks: &mut [Task]) {
    let written: HashSet<String> = tasks.iter().map(|task| task.id.clone()).collect();
    let mut last_numbers = HashMap::<u32, u32>::new();
    for task in tasks {
        if !task.id.is_empty() {
            continue;
        }
        let digest = text::digest(&task.title) as u32;
        let number = last_numbers.entry(digest).or_default();
        while task.id.is_empty() || written.contains(&task.id) {
            *number += 1;
            task.id = match *number {
                1 => format!("task-{digest:08x}"),
                number => format!("task-{digest:08x}-{number}"),
            };
        }
    }
}

/// Returns the edits of `source` that take a task from the state `old` to the state `new`.
///
/// A task without a written id gets one, so that it keeps its history if its title is changed.
pub(super) fn state_edits(fields: &Mapping, source: &str, old: &Task, new: &Task) -> Vec<Edit> {
    let mut edits = Vec::new();
    if fields.raw(source, "id").is_none() {
        edits.push(fields.set(source, "id", &json!(new.id)));
    }
    if old.status != new.status {
        edits.push(fields.set(source, "status", &json!(new.status)));
    }
    if old.retry_count != new.retry_count {
        edits.push(fields.set(source, "retry_count", &json!(new.retry_count)));
    }
    if old.error != new.error {
        edits.push(fields.set(source, "error", &json!(new.error)));
    }
    edits
}

/// Returns the fields of a new task, in the order in which they are written, without empty ones.
pub(super) fn to_write(task: &Task) -> Vec<(&'static str, Value)> {
    let agent = if task.complex {
        "orchestrator"
    } else {
        "worker"
    };
    let mut fields = vec![
        ("id", json!(task.id)),
        ("title", json!(task.title)),
        ("description", json!(task.description)),
        ("status", json!(task.status)),
        ("priority", json!(format!("P{}", task.priority))),
        ("agent", json!(agent)),
        ("verify_cmd", json!(task.verify_cmd)),
        ("verify_timeout", json!(task.verify_timeout)),
        ("retry_count", json!(task.retry_count)),
        ("max_retries", json!(task.max_retries)),
        ("depends_on", json!(task.depends_on)),
        ("parent", json!(task.parent)),
        ("file", json!(task.file)),
        ("worker", json!(task.worker)),
        ("model", json!(task.model)),
        ("effort", json!(task.effort)),
        ("max_cost", json!(task.max_cost)),
    ];
    fields.retain(|(_, value)| !is_empty(value));
    fields
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}
