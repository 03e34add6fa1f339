//! The status's list of tasks, which joins the queue's file with the journal.

use std::collections::HashSet;

use ralph::policy::plan::Count;
use ralph::policy::run::Row;
use ralph::policy::state::State;
use ralph::policy::tasks::{Phase, Status, Task};
use ralph::policy::tools::Tool;
use serde::Serialize;

use super::{RunLock, is_running};

/// How one task stands.
#[derive(Clone, Debug, Serialize)]
pub struct TaskRow {
    pub id: String,
    pub title: String,
    pub status: Status,
    pub phase: Option<Phase>,
    pub worker: String,
    pub cost_usd: Option<f64>,
    /// The latest tool call, while the task is in a call.
    pub tool: Option<String>,
}

/// Lists the queue's tasks, and then those that only the latest run knows.
pub(super) fn rows(state: &State, lock: RunLock, queue: &[Task]) -> Vec<TaskRow> {
    let mut rows = Vec::new();
    for task in queue {
        rows.push(task_row(state, lock, &task.id, &task.title, task.status));
    }
    let queued: HashSet<&String> = queue.iter().map(|task| &task.id).collect();
    for row in &state.run.rows {
        if let Some(status) = row.status
            && !queued.contains(&row.id)
        {
            rows.push(task_row(state, lock, &row.id, &row.title, status));
        }
    }
    rows
}

/// Makes one task's row. While the task is running, the journal overrules the given `status`.
fn task_row(state: &State, lock: RunLock, id: &str, title: &str, status: Status) -> TaskRow {
    let mut task = TaskRow {
        id: id.to_owned(),
        title: title.to_owned(),
        status,
        phase: state.jobs.get(id).and_then(|job| job.split.phase),
        worker: String::new(),
        cost_usd: None,
        tool: None,
    };
    let Some(row) = state.run.row(id) else {
        return task;
    };
    task.worker = row.worker.clone();
    task.cost_usd = known_cost(row);
    if row.running && is_running(state, lock) {
        task.status = row.status.unwrap_or(status);
        task.tool = latest_tool(state, id);
    }
    task
}

/// Returns what a job has cost, or `None` if none of its calls had a price.
fn known_cost(row: &Row) -> Option<f64> {
    if row.spent.calls > row.spent.unpriced_calls {
        Some(row.spent.cost_usd)
    } else {
        None
    }
}

fn latest_tool(state: &State, id: &str) -> Option<String> {
    let call = state.jobs.get(id)?.call.as_ref()?;
    call.activity.latest.as_ref().map(Tool::describe)
}

/// Counts the completed tasks, and all tasks.
pub(super) fn count(state: &State, rows: &[TaskRow], queue: &[Task]) -> Count {
    let completed = rows
        .iter()
        .filter(|task| task.status == Status::Completed)
        .count();
    if !queue.is_empty() {
        return Count {
            done: completed,
            total: rows.len(),
        };
    }
    // Without the queue's file, the tasks that this run has not touched are known only by number.
    let at_start = state.run.start.plan;
    Count {
        done: at_start.done + completed,
        total: at_start.total.max(at_start.done + rows.len()),
    }
}
