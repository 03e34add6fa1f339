//! The queue file, `tasks/queue.md`.
//!
//! The file belongs to the user. Ralph edits it under a lock, and only where a task changed, so
//! comments, layout and unknown fields stay as they are.

mod document;
mod fields;
mod items;
mod locate;
mod open;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result};
use chrono::Local;

use self::document::Document;
pub use self::open::{Mark, OpenQueue};
use super::Project;
use super::layout::QUEUE;
use crate::error::problem;
use crate::journal::lock::Lock;
use crate::policy::tasks::{self, GraphFault, Status, Task};
use crate::{files, text};

/// What a new queue file holds before its first task is added.
const NEW_FILE: &str = "# Task queue\n\n```yaml\ntasks:\n```\n";

/// The random number at the end of a new id has four digits.
const ID_SUFFIXES: Range<u16> = 1000..10_000;

/// The most bytes of a fault, such as a long cycle, that an error quotes.
const MAX_FAULT: usize = 400;

/// A project's queue file. Each use reads it anew; a run holds an [`OpenQueue`] instead.
#[derive(Clone)]
pub struct Queue {
    path: PathBuf,
    lock_path: PathBuf,
}

impl Queue {
    /// Returns the queue of a project, whether or not its file exists.
    pub fn of(project: &Project) -> Self {
        Self {
            path: project.layout.root.join(QUEUE),
            lock_path: project.repo.store.join("queue.lock"),
        }
    }

    /// Whether the project has a queue file.
    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// Returns the tasks in the file's order. A missing file holds none.
    pub fn read(&self) -> Result<Vec<Task>> {
        Ok(self.document()?.tasks)
    }

    /// Returns the tasks of a queue that can be worked.
    ///
    /// Their ids and dependencies must be sound, and Ralph must be able to mark every open task as
    /// completed. A task whose ending cannot be written would be worked again by every run.
    pub fn read_workable(&self) -> Result<Vec<Task>> {
        let document = self.document()?;
        check(&document.tasks)?;
        files::check_lossless(&self.path)?;
        let mut all_over = document.tasks.clone();
        for task in &mut all_over {
            if !task.status.is_over() {
                task.status = Status::Completed;
            }
        }
        with_tasks(&document, &all_over)?;
        Ok(document.tasks)
    }

    /// Changes the tasks under the lock, and returns what `change` returns.
    ///
    /// `change` may alter a task's `status`, `retry_count` and `error`, and push new tasks. It may
    /// not break the ids and dependencies of a queue in which they were sound.
    pub fn edit<T>(&self, change: impl FnOnce(&mut Vec<Task>) -> Result<T>) -> Result<T> {
        let _lock = self.lock()?;
        let document = self.document()?;
        let mut wanted = document.tasks.clone();
        let result = change(&mut wanted)?;
        if wanted == document.tasks {
            return Ok(result);
        }
        if check(&document.tasks).is_ok() {
            check(&wanted).context("the change is not made")?;
        }
        let edited = with_tasks(&document, &wanted)?;
        files::rewrite(&self.path, &edited.text)?;
        Ok(result)
    }

    fn lock(&self) -> Result<Lock> {
        Lock::wait_for(&self.lock_path)
    }

    fn document(&self) -> Result<Document> {
        let text = files::read(&self.path)?;
        parse(text.unwrap_or_else(|| NEW_FILE.to_owned()))
    }
}

/// Returns an id that no task's id starts with, such as `task-20260101_093000-4821`.
pub fn new_id(tasks: &[Task]) -> String {
    loop {
        let time = Local::now().format("%Y%m%d_%H%M%S");
        let id = format!("task-{time}-{}", fastrand::u16(ID_SUFFIXES));
        if !tasks.iter().any(|task| task.id.starts_with(&id)) {
            return id;
        }
    }
}

/// Returns the one task that has this id.
pub fn find<'a>(tasks: &'a mut [Task], id: &str) -> Result<&'a mut Task> {
    let Some(index) = tasks.iter().position(|task| task.id == id) else {
        return Err(no_such_task(tasks, id));
    };
    if tasks[index + 1..].iter().any(|task| task.id == id) {
        return Err(unsound(&GraphFault::DuplicateId(id.to_owned())));
    }
    Ok(&mut tasks[index])
}

/// Refuses tasks with a duplicate id, an unknown dependency or a cycle.
pub fn check(tasks: &[Task]) -> Result<()> {
    match tasks::queue_fault(tasks) {
        Some(fault) => Err(unsound(&fault)),
        None => Ok(()),
    }
}

/// Makes a task pending again, along with those of its subtasks that failed.
pub fn retry(tasks: &mut [Task], id: &str) {
    for task in tasks {
        let is_failed_subtask = task.parent.as_deref() == Some(id) && task.status.has_failed();
        if task.id == id || is_failed_subtask {
            task.status = Status::Pending;
            task.retry_count = 0;
            task.error = None;
        }
    }
}

fn parse(text: String) -> Result<Document> {
    Document::parse(text).map_err(|fault| {
        let line = fault.line;
        problem(
            format!("cannot read {QUEUE}:{line}: {}", fault.what),
            format!("mend line {line} of it; Ralph has left the file as it is"),
        )
    })
}

/// Edits a document to hold the tasks `wanted`, and parses the result to prove that it does.
fn with_tasks(document: &Document, wanted: &[Task]) -> Result<Document> {
    match Document::parse(document.with(wanted)) {
        Ok(edited) if edited.tasks == wanted => Ok(edited),
        _ => Err(problem(
            format!("{QUEUE} is in a form that Ralph cannot edit safely, and is left as it is"),
            "write each task as `- title: …` with one `key: value` a line, and no anchors",
        )),
    }
}

fn no_such_task(tasks: &[Task], id: &str) -> anyhow::Error {
    let ids = tasks.iter().map(|task| task.id.as_str());
    let suggestion = match text::nearest(id, ids) {
        Some(nearest) => format!("the nearest is `{}`; ", text::excerpt(nearest)),
        None => String::new(),
    };
    problem(
        format!("there is no task `{}`", text::excerpt(id)),
        format!("{suggestion}`ralph task list` shows them all"),
    )
}

fn unsound(fault: &GraphFault) -> anyhow::Error {
    problem(
        format!("in {QUEUE}, {}", text::line(&fault.to_string(), MAX_FAULT)),
        "mend the `id` and `depends_on` fields",
    )
}
