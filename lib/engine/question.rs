//! Asks the worker one question, in a run of its own whose journal is thrown away afterwards.

use std::rc::Rc;

use anyhow::Result;

use super::hold::Hold;
use super::run::Run;
use super::{checkout, scheduler};
use crate::error::problem;
use crate::landing::InPlace;
use crate::policy::answers::Complaint;
use crate::policy::budget::Spent;
use crate::policy::step;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::recorder::Listener;
use crate::source::question::{AnswerSlot, Question, QuestionSource};
use crate::wording::Notice;

/// What came of a question that was put to the worker.
pub(crate) struct Asked<T> {
    /// The answer, or why there is none that can be used.
    pub answer: Result<T>,
    pub spent: Spent,
}

/// Asks a question about a project, and returns what `read` makes of the answer. If `read` finds
/// fault with it, the worker is asked once more.
pub(crate) async fn ask<T: 'static>(
    project: Project,
    settings: Settings,
    listener: Rc<dyn Listener>,
    text: String,
    read: impl Fn(&str) -> Result<(T, Vec<Notice>), Complaint> + 'static,
) -> Result<Asked<T>> {
    let kind = step::Question::Request;
    perform(kind, project, settings, listener, text, read).await
}

/// Does as [`ask`], with the role and the model of a job's question of this kind.
pub(super) async fn ask_as<T: 'static>(
    kind: step::Question,
    project: Project,
    settings: Settings,
    listener: Rc<dyn Listener>,
    text: String,
    read: impl Fn(&str) -> Result<(T, Vec<Notice>), Complaint> + 'static,
) -> Result<T> {
    let asked = perform(kind, project, settings, listener, text, read).await?;
    asked.answer
}

async fn perform<T: 'static>(
    kind: step::Question,
    project: Project,
    mut settings: Settings,
    listener: Rc<dyn Listener>,
    text: String,
    read: impl Fn(&str) -> Result<(T, Vec<Notice>), Complaint> + 'static,
) -> Result<Asked<T>> {
    // To the user this is a part of some command, and not a run.
    settings.on_start = None;
    settings.on_end = None;
    let scratch = tempfile::tempdir()?;
    let project = checkout::without_a_trace(project, scratch.path()).await?;
    let hold = Hold::of_scratch(scratch.path())?;
    let run = Run::new(hold, project, settings, listener);
    run.worker(&run.settings).await?;

    let answer = AnswerSlot::default();
    let question = Question {
        kind,
        ..Question::new(text, &answer, read)
    };
    let source = QuestionSource::new(question, &run.project, &run.settings);
    let ending = scheduler::perform(&run, Rc::new(source), Rc::new(InPlace)).await?;
    let spent = run.state().run.spent;
    let answer = answer.take();
    Ok(Asked {
        answer: answer.ok_or_else(|| problem(ending.why, ending.next)),
        spent,
    })
}
