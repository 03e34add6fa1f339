//! All that authoring needs from the engine. No other file in this folder imports it.
//!
//! Each question is a short run of its own, in which the worker may only read.

use std::rc::Rc;

use anyhow::Result;

pub(super) use crate::engine::Listener;
pub(super) use crate::engine::ask::{Complaint, parse as parse_answer};
use crate::engine::{ask, queue};
use crate::policy::event::Subtask;
use crate::policy::tasks::Phase;
use crate::project::Project;
use crate::project::settings::Settings;

/// Asks the worker a question about how to plan. If `accept` finds fault with the answer, the
/// worker is asked once more.
pub(super) async fn ask_for_plan<T>(
    project: Project,
    settings: Settings,
    listener: Rc<dyn Listener>,
    question: &str,
    accept: impl Fn(&str) -> Result<T, Complaint>,
) -> Result<T> {
    ask::once(project, settings, listener, async |job| {
        job.ask(Phase::Plan, question, accept).await
    })
    .await
}

/// Asks the worker to split a request into at most `most` subtasks, whose ids count from 1.
pub(super) async fn ask_for_subtasks(
    project: Project,
    settings: Settings,
    listener: Rc<dyn Listener>,
    request: &str,
    most: usize,
) -> Result<Vec<Subtask>> {
    ask::once(project, settings, listener, async |job| {
        job.split(request, most, &[]).await
    })
    .await
}

/// Counts the tasks in the project's queue. It is an error if a run could not work them.
pub(super) fn count_queued_tasks(project: &Project, settings: &Settings) -> Result<usize> {
    Ok(queue::survey(project, settings)?.len())
}
