//! `ralph task`: reads and edits the queue.

mod add;

use anyhow::Result;
use ralph::error::problem;
use ralph::journal::Journal;
use ralph::policy::event::Event;
use ralph::policy::tasks::{self, Status, Task};
use ralph::project::Project;
use ralph::project::queue::{self, Queue};
use ralph::source::queue::results;
use ralph::text;

use super::inspect::run_lock;
use super::project;
use crate::args::task::TaskCommand;
use crate::view::console::Format;
use crate::view::status::RunLock;
use crate::view::tasks::TaskResult;
use crate::{exit, view};

/// The most bytes that are kept of the reason given to `ralph task fail`.
const MAX_REASON: usize = 2000;

/// A change of a task's state that a person makes.
enum Change {
    Complete,
    Fail { reason: String },
    Retry,
}

/// Carries out a subcommand of `ralph task`.
pub async fn run(command: TaskCommand, format: Format) -> Result<u8> {
    let project = &project().await?;
    match command {
        TaskCommand::Add(args) => add::run(project, *args, format)?,
        TaskCommand::List => list(project, format)?,
        TaskCommand::Next => next(project, format)?,
        TaskCommand::Show { id } => show(project, &id, format)?,
        TaskCommand::Complete { id } => change(project, &id, Change::Complete, format)?,
        TaskCommand::Fail { id, reason } => change(project, &id, Change::Fail { reason }, format)?,
        TaskCommand::Retry { id } => change(project, &id, Change::Retry, format)?,
    }
    Ok(exit::SUCCESS)
}

/// Lists the tasks. A queue that cannot be worked is listed too, before its error.
fn list(project: &Project, format: Format) -> Result<()> {
    let tasks = Queue::of(project).read()?;
    view::tasks::list(&tasks, format);
    queue::check(&tasks)
}

fn next(project: &Project, format: Format) -> Result<()> {
    let tasks = Queue::of(project).read()?;
    queue::check(&tasks)?;
    // Without a run, a task that is marked as under way was cut off, and would start again.
    let running = match run_lock(project) {
        RunLock::Held => ids_under_way(&tasks),
        RunLock::Free => Vec::new(),
    };
    let ready = tasks::ready(&tasks, &running);
    view::tasks::next(ready.first().copied(), format);
    Ok(())
}

fn ids_under_way(tasks: &[Task]) -> Vec<String> {
    tasks
        .iter()
        .filter(|task| task.status.is_under_way())
        .map(|task| task.id.clone())
        .collect()
}

fn show(project: &Project, id: &str, format: Format) -> Result<()> {
    let mut tasks = Queue::of(project).read()?;
    let task = queue::find(&mut tasks, id)?;
    let result = read_result(project, id)?;
    view::tasks::details(task, result.as_ref(), format);
    Ok(())
}

/// Reads how a task's latest job ended, unless it has not or has been started again since.
fn read_result(project: &Project, id: &str) -> Result<Option<TaskResult>> {
    let Some(journal) = Journal::existing(&project.repo.store)? else {
        return Ok(None);
    };
    let bytes_to_keep = |task: &str| if task == id { usize::MAX } else { 0 };
    let entry = results(&journal, bytes_to_keep)?.remove(id);
    Ok(entry.map(|entry| TaskResult {
        ending: entry.ending,
        message: entry.result,
        spent: entry.spent,
    }))
}

/// Changes a task's state in the queue, and tells a run that is under way.
fn change(project: &Project, id: &str, change: Change, format: Format) -> Result<()> {
    let mut journal = journal_of_living_run(project)?;
    if let Some(journal) = &journal
        && journal.state.run.running().any(|row| row.id == id)
    {
        return Err(problem(
            format!("`{id}` is running, so its run decides how it ends"),
            "guide it with `ralph steer --task ID \"…\"`, or end the run with `ralph stop` first",
        ));
    }
    let task = Queue::of(project).edit(|tasks| {
        apply(change, tasks, id)?;
        let task = queue::find(tasks, id)?.clone();
        if let Some(journal) = &mut journal {
            record_change(journal, &task)?;
        }
        Ok(task)
    })?;
    view::tasks::changed(&task, format);
    Ok(())
}

fn journal_of_living_run(project: &Project) -> Result<Option<Journal>> {
    match run_lock(project) {
        RunLock::Held => Journal::existing(&project.repo.store),
        RunLock::Free => Ok(None),
    }
}

fn apply(change: Change, tasks: &mut [Task], id: &str) -> Result<()> {
    match change {
        Change::Complete => {
            let task = queue::find(tasks, id)?;
            task.status = Status::Completed;
            task.error = None;
        }
        Change::Fail { reason } => {
            let task = queue::find(tasks, id)?;
            task.status = Status::Failed;
            task.error = non_blank(&text::line(&reason, MAX_REASON));
        }
        Change::Retry => queue::retry(tasks, id),
    }
    Ok(())
}

fn record_change(journal: &mut Journal, task: &Task) -> Result<()> {
    let event = Event::TaskChanged {
        title: task.title.clone(),
        status: task.status,
    };
    journal.append(&task.id, event, &mut |_, _| {})
}

/// Returns a text without the space around it, or `None` if nothing is left.
fn non_blank(text: &str) -> Option<String> {
    match text.trim() {
        "" => None,
        trimmed => Some(trimmed.to_owned()),
    }
}
