//! Where tasks come from: a plan or a goal, the queue, a forge's issues, or the bus of a room.
//!
//! The scheduler calls a [`Source`]'s methods in this order for each task:
//!
//! 1. `offer` lists it as ready, and `take` makes it this run's.
//! 2. `assign` says what the job is: its request, its settings and its rules.
//! 3. `mark` is told as its status changes.
//! 4. `conclude` is told how it ended. A task that is split gets `hand_out` first, and is offered
//!    again when its subtasks are over.

mod assignment;
pub mod bus;
mod complaint;
pub mod issues;
pub mod plan;
pub(crate) mod question;
pub mod queue;
pub(crate) mod splitting;

use std::collections::HashMap;

use anyhow::Result;
use async_trait::async_trait;

pub(crate) use self::assignment::{Assignment, Request};
use crate::journal::Journal;
use crate::policy::conclusion::Conclusion;
use crate::policy::event::{Event, JobEnd, Mode, Subtask};
use crate::policy::plan::Count;
use crate::policy::scheduler::{Offer, RunRules};
use crate::policy::tasks::{Status, Task};

/// The methods that have a body here do what is right for a source with one task.
#[async_trait(?Send)]
pub(crate) trait Source {
    /// Says what the run works on, and how much of that is done at its start.
    fn outline(&self) -> (Mode, Count);

    fn rules(&self) -> RunRules;

    /// Prepares the source, once the run has started.
    fn open(&self) -> Result<()> {
        Ok(())
    }

    /// Says what there is to do. `running` are the ids of the jobs that are under way.
    fn offer(&self, running: &[String]) -> Result<Offer>;

    /// Takes a task that was offered. Returns `None` if another process was first.
    fn take(&self, offered: &str) -> Result<Option<Task>>;

    /// Says what the job of a task is.
    async fn assign(&self, task: &Task) -> Result<Assignment>;

    /// Is told a running task's status, and how many of its retries it has used.
    fn mark(&self, _task: &str, _status: Status, _retries: u32) {}

    /// Is called several times a second while jobs run.
    fn keep_watch(&self) {}

    /// Mends what a worker's loop may have done to the source's own files.
    async fn after_loop(&self) -> Result<()> {
        Ok(())
    }

    /// Takes over a task's subtasks. Those that it has already are left as they are.
    fn hand_out(&self, _task: &Task, _subtasks: &[Subtask]) -> Result<()> {
        Ok(())
    }

    /// Is told how a task's job has ended. Returns what a person must be alerted to, if anything.
    async fn conclude(&self, ended: &Ended) -> Result<Option<Alert>>;

    /// Looks for more tasks. If it needs the worker for that, it returns the question to ask.
    async fn refill(&self) -> Result<Option<Assignment>> {
        Ok(None)
    }

    /// Returns the commands that all the work must pass together, besides the project's check.
    fn closing_checks(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Tidies up when no job is running any more. Returns its tasks, for the run's summary.
    fn close(&self) -> Vec<Task> {
        Vec::new()
    }
}

/// Returns the ending of each task whose source has not recorded what follows from it, because
/// Ralph died just then.
fn unconcluded(journal: &Journal) -> Result<HashMap<String, JobEnd>> {
    let mut ends = HashMap::new();
    journal.visit(&["job_ended", "task_changed"], 0, |record| {
        match record.event {
            Event::JobEnded(end) => ends.insert(record.job, end),
            _ => ends.remove(&record.job),
        };
    })?;
    Ok(ends)
}

/// How a task's job has ended.
pub(crate) struct Ended<'a> {
    pub task: &'a Task,
    pub end: &'a JobEnd,
    pub conclusion: &'a Conclusion,
    /// Whether the job got as far as its start.
    pub has_started: bool,
    /// How many of its retries it has used.
    pub retries: u32,
    /// The files that it changed.
    pub files: &'a [String],
}

/// A task waits for a person's approval.
pub(crate) struct Alert {
    /// The id by which that person knows the task.
    pub task_id: String,
    pub text: String,
}
