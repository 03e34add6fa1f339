//! Turns a task of the queue into a job: its settings, its request and its rules.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::QueueSource;
use crate::error::{of_one_task, problem};
use crate::policy::rules::{Orchestration, OwnErrors, Parts, Work};
use crate::policy::tasks::{Status, Task};
use crate::policy::{budget, shell};
use crate::project::layout::QUEUE;
use crate::project::settings::{Entry, Raw, Settings, Source};
use crate::source::Assignment;
use crate::source::splitting::Splitting;
use crate::{files, templates, text, worker};

/// How many subtasks a complex task may have in one round.
const MAX_SUBTASKS: usize = 12;
/// How much of a task's `file` its prompt holds.
const MAX_FILE_BYTES: usize = 100_000;
const MAX_QUOTED_BYTES: usize = 200;
/// A subtask's share of its task's `max_cost` is a whole number of these dollars.
const SMALLEST_SHARE: f64 = 1e-4;

pub(super) fn assignment(queue: &QueueSource, task: &Task) -> Result<Assignment> {
    let tasks = queue.readable_tasks().unwrap_or_default();
    let settings = settings_for(task, &queue.settings).map_err(of_one_task)?;
    let file = task
        .file
        .as_ref()
        .map(|name| read_task_file(&queue.project.layout.root, name));
    let file = file.transpose().map_err(of_one_task)?;
    let parts = [
        &task.title,
        &task.description,
        file.as_deref().unwrap_or_default(),
    ];
    let asked = parts.map(str::trim).join("\n\n");
    let request = if task.complex {
        asked.clone()
    } else {
        prompt(queue, task, file, &tasks).map_err(of_one_task)?
    };
    let project = queue.project.clone();
    let mut assignment = Assignment::of_task(task.clone(), request.clone(), project, settings);
    assignment.asked = Some(asked);
    assignment.off_limits = vec![QUEUE.to_owned()];

    let rules = &mut assignment.rules;
    // The hidden tests may want the work of every task, so only the last one is held to them.
    let is_still_to_do = |other: &Task| other.id != task.id && other.status != Status::Completed;
    rules.has_holdout &= !tasks.iter().any(is_still_to_do);
    let spent_on_parts = cost_of_parts(queue, task, &tasks);
    rules.caps.max_cost = task.max_cost.map(|cap| budget::left(cap, spent_on_parts));
    let failed_part = parts_of(task, &tasks).find(|part| part.status.has_failed());
    rules.failed_part = failed_part.map(|part| part.id.clone());
    if task.worker.is_some() || task.model.is_some() {
        rules.failures.own_errors = OwnErrors::OfItsWorker;
    }

    if task.complex {
        rules.needs_review = true;
        rules.work = Work::Split(Orchestration {
            researches: true,
            joins_results: false,
            parts: how_parts_stand(queue, task, &tasks),
        });
        assignment.splitting = Splitting {
            request,
            most: MAX_SUBTASKS,
            id_prefix: format!("{}-part", task.id),
            earlier: parts_of(task, &tasks).count(),
            ..Splitting::default()
        };
    }
    Ok(assignment)
}

/// Returns the fields that each of a task's `count` new subtasks takes from it. They share what is
/// left of its cap.
pub(super) fn model_for_subtasks(
    queue: &QueueSource,
    task: &Task,
    count: usize,
    tasks: &[Task],
) -> Task {
    let state = queue.recorder.state();
    let spent_itself = state
        .jobs
        .get(&task.id)
        .map_or(0.0, |job| job.spent.cost_usd);
    let spent = spent_itself + cost_of_parts(queue, task, tasks);
    let share_of = |cap: f64| {
        let units = (budget::left(cap, spent) / count as f64 / SMALLEST_SHARE).floor();
        budget::round(units.max(1.0) * SMALLEST_SHARE)
    };
    let has_model_for_subtasks = queue.settings.execute_model.is_some();
    Task {
        parent: Some(task.id.clone()),
        priority: task.priority,
        max_cost: task.max_cost.map(share_of),
        worker: task.worker.clone(),
        model: task.model.clone().filter(|_| !has_model_for_subtasks),
        effort: task.effort.clone(),
        ..Task::default()
    }
}

fn parts_of<'a>(task: &'a Task, tasks: &'a [Task]) -> impl Iterator<Item = &'a Task> {
    let is_part = |other: &&Task| other.parent.as_ref() == Some(&task.id);
    tasks.iter().filter(is_part)
}

fn cost_of_parts(queue: &QueueSource, task: &Task, tasks: &[Task]) -> f64 {
    let ledger = queue.ledger.borrow();
    let results = parts_of(task, tasks).filter_map(|part| ledger.latest(&part.id));
    results.map(|result| result.spent.cost_usd).sum()
}

/// A complex task is ready only when none of its subtasks in the file can be worked. So they are
/// over, unless the file lacks some.
fn how_parts_stand(queue: &QueueSource, task: &Task, tasks: &[Task]) -> Parts {
    let state = queue.recorder.state();
    let job = state.jobs.get(&task.id);
    let subtasks = job.map_or(&[][..], |job| &job.split.subtasks);
    let is_in_the_file = |id: &str| tasks.iter().any(|known| known.id == id);
    if subtasks.is_empty() {
        Parts::NotMade
    } else if subtasks.iter().all(|subtask| is_in_the_file(&subtask.id)) {
        Parts::Over { incomplete: 0 }
    } else {
        Parts::UnderWay
    }
}

/// Returns the run's settings, with the task's own on top.
fn settings_for(task: &Task, of_run: &Settings) -> Result<Settings> {
    let mut settings = of_run.clone();
    match task.worker.as_deref() {
        None => {}
        Some(same) if same == worker::chosen(of_run) => {}
        // The `command` setting is all that says which program that worker is.
        Some("command") => settings.forget_models(),
        Some(_) => settings.forget_worker(),
    }
    let mut model = task.model.clone();
    if model.is_none() && task.parent.is_some() {
        model = settings.execute_model.clone();
    }
    let own = [
        ("worker", task.worker.clone()),
        ("model", model),
        ("effort", task.effort.clone()),
        ("max_cost", task.max_cost.map(|cap| cap.to_string())),
    ];
    let mut entries = Vec::new();
    for (key, value) in own {
        entries.extend(value.map(|value| Entry {
            key: key.to_owned(),
            raw: Raw::Text(value),
            source: Source::File(format!("task {}", task.id)),
        }));
    }
    settings.apply(&entries)?;
    if let Some(check) = &task.verify_cmd {
        settings.allowed_tools.extend(shell::rules_for(check));
    }
    Ok(settings)
}

fn prompt(
    queue: &QueueSource,
    task: &Task,
    file: Option<String>,
    tasks: &[Task],
) -> Result<String> {
    let root = &queue.project.layout.root;
    let state = queue.recorder.state();
    let is_parent = |other: &&Task| Some(&other.id) == task.parent.as_ref();
    let parent = tasks.iter().find(is_parent);
    let parent_job = parent.and_then(|parent| state.jobs.get(&parent.id));
    let values = json!({
        "title": task.title,
        "description": task.description.trim(),
        "file": file,
        "parent": parent.map(|parent| &parent.title),
        "findings": parent_job.map(|job| &job.split.findings),
        "context": queue.ledger.borrow().context_for(task),
    });
    templates::prompt(root, "task.md", values)
}

/// Reads a task's `file`, whose path is from the project's root or from `tasks/`.
fn read_task_file(root: &Path, name: &str) -> Result<String> {
    let path = files::inside(root, name).or_else(|| files::inside(root, &format!("tasks/{name}")));
    if let Some(path) = path
        && let Some(text) = files::read(&path)?
    {
        return Ok(text::ends(text.trim(), MAX_FILE_BYTES));
    }
    let name = text::line(name, MAX_QUOTED_BYTES);
    Err(problem(
        format!("the task's file `{name}` is not in the project"),
        "give `file` as a path from the project's root",
    ))
}
