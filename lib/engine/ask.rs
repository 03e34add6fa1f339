//! Read-only calls, whose answer Ralph checks before it believes it.

use std::rc::Rc;

use anyhow::Result;
use serde::de::DeserializeOwned;

use super::call::Order;
use super::job::{Job, Spec};
use super::{Flow, Hold, Listener, Run};
use crate::error::problem;
use crate::journal::views::Views;
use crate::policy::event::{CallEnd, Cut, Event, Mode};
use crate::policy::outcome::{Ending, Outcome};
use crate::policy::plan::Count;
use crate::policy::tasks::Phase;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::workspace::git::Repo;
use crate::{templates, text};

/// What is wrong with an answer, in words for the model that gave it.
pub type Complaint = String;

/// The last JSON object in a message that is a `T`.
pub fn parse<T: DeserializeOwned>(message: &str) -> Result<T, Complaint> {
    let starts = text::re!(r"(?m)^[^{\n]{0,80}\{")
        .find_iter(message)
        .map(|found| found.end() - 1);
    let (mut answer, mut read_to) = (Err("it holds no JSON object".to_owned()), 0);
    for start in starts.take(2000) {
        if start < read_to {
            continue;
        }
        let mut objects =
            serde_json::Deserializer::from_str(&message[start..]).into_iter::<serde_json::Value>();
        match objects.next() {
            Some(Ok(object)) => {
                read_to = start + objects.byte_offset();
                answer = serde_json::from_value(object).or_else(|error| {
                    answer.map_err(|_| format!("its JSON is not in the form asked for: {error}"))
                });
            }
            Some(Err(error)) => {
                answer = answer.map_err(|_| format!("its JSON is not valid: {error}"))
            }
            None => {}
        }
    }
    answer
}

impl Job {
    /// Asks in a session of its own, and once more if `accept` finds fault with the answer.
    pub async fn ask<T>(
        &mut self,
        phase: Phase,
        question: &str,
        accept: impl Fn(&str) -> Result<T, Complaint>,
    ) -> Flow<Result<T, Complaint>> {
        let first = self.answer(phase, question.into()).await?;
        let complaint = match accept(&first) {
            Ok(answer) => return Ok(Ok(answer)),
            Err(complaint) => complaint,
        };
        self.site.run.warn(
            &self.site.job,
            format!("the answer cannot be used ({complaint}); asking once more"),
        )?;
        let again = format!(
            "{question}\n\n## An earlier answer could not be used\n\nWhy: {complaint}. Give the whole answer again, mended. It was:\n\n{}",
            text::ends(&first, 20_000)
        );
        Ok(accept(&self.answer(phase, again).await?))
    }

    /// Calls until one call gives a final message. One that Ralph had to cut off gives an empty one.
    async fn answer(&mut self, phase: Phase, message: String) -> Flow<String> {
        let settings = self.site.settings.clone();
        let model = match phase {
            Phase::Research => &settings.research_model,
            Phase::Verify => &settings.review_model,
            _ => &settings.plan_model,
        };
        let protocol = templates::render("prompts/read-only.md", ())?;
        let mut order = Order {
            phase: Some(phase),
            protocol,
            message,
            ..Order::default()
        };
        loop {
            let permit = self.admit(false).await?;
            let copy = if self.worker.abilities().read_only {
                None
            } else {
                Some(tempfile::tempdir().map_err(anyhow::Error::from)?)
            };
            if let Some(copy) = &copy {
                self.site.tree().await?;
                order.folder = Some(self.site.workspace.copy_to(copy.path()).await?);
            }
            order.model = model.clone().or(settings.model.clone());
            let made = self.call(permit, &mut order).await?;
            let call = CallEnd {
                seconds: made.seconds,
                usage: made.reply.usage,
                ..CallEnd::default()
            };
            match made.reply.failure.clone() {
                Some(failure) => self.fail(&made, failure, call)?,
                None => {
                    self.site.record(Event::Answered { phase, call })?;
                    // After a stop or a deadline, the next admission says which it was.
                    if !matches!(made.cut, Some(Cut::Stop | Cut::Budget)) {
                        return Ok(made.reply.text);
                    }
                }
            }
        }
    }
}

/// A run of its own for a question about `project`, with a journal that is thrown away after it.
pub async fn once<T>(
    mut project: Project,
    mut settings: Settings,
    listener: Rc<dyn Listener>,
    ask: impl AsyncFnOnce(&mut Job) -> Flow<Result<T, Complaint>>,
) -> Result<T> {
    let scratch = tempfile::tempdir()?;
    if project.repo.private {
        project.repo = Repo::private(&project.layout.root, scratch.path());
        project.prepare().await?;
    }
    (settings.on_start, settings.on_end) = (None, None);
    let run = Run::new(
        Hold::of_copy(scratch.path())?,
        project,
        Views {
            folder: scratch.path().into(),
        },
        settings,
        listener,
    );
    run.worker(&run.settings).await?;
    let mut answer = None;
    let work = async {
        let asked = ask(&mut Job::open(&run, Spec::question(&run)).await?).await?;
        answer = Some(asked.map_err(|complaint| {
            problem(
                format!("the worker's answer cannot be used, twice over: {complaint}"),
                "try again, or with another `--model`",
            )
        })?);
        Ok(Ending::new(
            Outcome::Unverified,
            "answered",
            "the worker answered",
            "",
        ))
    };
    let ending = run.perform(Mode::Question, Count::default(), work).await?;
    answer.ok_or_else(|| problem(ending.why, ending.next))
}
