//! `tasks/queue.md`. It belongs to the user: Ralph edits it under a lock, and only where a task changed.

mod document;

use std::path::PathBuf;

use anyhow::{Context, Result};
use chrono::Local;

pub use self::document::Document;
use super::Project;
use super::layout::QUEUE;
use crate::error::problem;
use crate::files;
use crate::journal::lock::Lock;
use crate::policy::tasks::{self, Status, Task};
use crate::text;

#[derive(Clone)]
pub struct Queue {
    path: PathBuf,
    lock: PathBuf,
}

/// An id that none of `tasks` has.
pub fn new_id(tasks: &[Task]) -> String {
    let ids = std::iter::repeat_with(|| {
        format!(
            "task-{}-{}",
            Local::now().format("%Y%m%d_%H%M%S"),
            fastrand::u16(1000..10_000)
        )
    });
    ids.into_iter()
        .find(|id| !tasks.iter().any(|task| task.id.starts_with(id)))
        .unwrap_or_default()
}

pub fn find<'a>(tasks: &'a mut [Task], id: &str) -> Result<&'a mut Task> {
    let nearest = text::nearest(id, tasks.iter().map(|task| task.id.as_str()))
        .map(|id| format!("the nearest is `{}`; ", text::line(id, 80)));
    let mut found = tasks.iter_mut().filter(|task| task.id == id);
    match (found.next(), found.next()) {
        (Some(task), None) => Ok(task),
        (Some(_), _) => Err(unsound(&format!("the id `{id}` is used twice"))),
        _ => Err(problem(
            format!("there is no task `{}`", text::line(id, 80)),
            format!(
                "{}`ralph task list` shows them all",
                nearest.unwrap_or_default()
            ),
        )),
    }
}

fn unsound(fault: &str) -> anyhow::Error {
    problem(
        format!("in {QUEUE}, {}", text::line(fault, 400)),
        "mend the `id` and `depends_on` fields",
    )
}

/// Refuses tasks with a duplicate id, an unknown dependency or a cycle.
pub fn check(tasks: &[Task]) -> Result<()> {
    tasks::queue_fault(tasks).map_or(Ok(()), |fault| Err(unsound(&fault)))
}

/// Makes a task pending again, with the failed parts of it.
pub fn retry(tasks: &mut [Task], id: &str) {
    for task in tasks.iter_mut().filter(|task| {
        task.id == id || (task.parent.as_deref() == Some(id) && task.status.has_failed())
    }) {
        (task.status, task.retry_count, task.error) = (Status::Pending, 0, None);
    }
}

fn parse(text: String) -> Result<Document> {
    Document::parse(text).map_err(|fault| {
        problem(
            format!("cannot read {QUEUE}:{}: {}", fault.line, fault.what),
            format!(
                "mend line {} of it; Ralph has left the file as it is",
                fault.line
            ),
        )
    })
}

fn edited(document: &Document, wanted: &[Task]) -> Result<String> {
    let text = document.with(wanted);
    match Document::parse(text.clone()).is_ok_and(|again| again.tasks == wanted) {
        true => Ok(text),
        false => Err(problem(
            format!("{QUEUE} is in a form that Ralph cannot edit safely, and is left as it is"),
            "write each task as `- title: …` with one `key: value` a line, and no anchors",
        )),
    }
}

impl Queue {
    pub fn of(project: &Project) -> Self {
        Self {
            path: project.layout.root.join(QUEUE),
            lock: project.repo.store.join("queue.lock"),
        }
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// Changes whenever the file does.
    pub fn stamp(&self) -> u64 {
        text::digest(std::fs::read(&self.path).unwrap_or_default())
    }

    pub fn read(&self) -> Result<Vec<Task>> {
        Ok(parse(files::read(&self.path)?.unwrap_or_default())?.tasks)
    }

    /// A task whose ending cannot be written would be worked again by every run.
    pub fn check_editable(&self) -> Result<()> {
        files::check_lossless(&self.path)?;
        let document = parse(files::read(&self.path)?.unwrap_or_default())?;
        let open = |task: &Task| {
            if task.status.is_over() {
                task.clone()
            } else {
                Task {
                    status: Status::Completed,
                    ..task.clone()
                }
            }
        };
        edited(
            &document,
            &document.tasks.iter().map(open).collect::<Vec<_>>(),
        )
        .map(drop)
    }

    /// `change` may alter tasks' `status`, `retry_count` and `error`, and push new tasks.
    pub fn edit<T>(&self, change: impl FnOnce(&mut Vec<Task>) -> Result<T>) -> Result<T> {
        let _lock = Lock::wait_for(&self.lock)?;
        let document = parse(
            files::read(&self.path)?
                .unwrap_or_else(|| "# Task queue\n\n```yaml\ntasks:\n```\n".into()),
        )?;
        let mut wanted = document.tasks.clone();
        let result = change(&mut wanted)?;
        if wanted == document.tasks {
            return Ok(result);
        }
        if check(&document.tasks).is_ok() {
            check(&wanted).context("the change is not made")?;
        }
        let text = edited(&document, &wanted)?;
        files::rewrite(&self.path, &text).map(|()| result)
    }
}
