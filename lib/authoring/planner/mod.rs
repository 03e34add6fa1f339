//! The one planner behind `ralph plan`, `ralph-import` and `ralph decompose`: a read-only call that
//! turns a request into items.
//!
//! - `request` reads what the user asks for.
//! - `answer` reads what the model answers, and finds fault with it.
//! - `vetting` decides which of the model's commands and rules are taken.
//! - `marks` works out which items may run side by side.

mod answer;
mod marks;
mod request;
mod vetting;

use std::cell::Cell;
use std::rc::Rc;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use self::answer::MAX_QUESTIONS;
pub use self::answer::Question;
pub(super) use self::answer::{Proposal, ProposedItem};
pub(super) use self::request::{MAX_REQUEST_BYTES, Request};
pub use self::vetting::Caveat;
use super::detect::detect;
use crate::engine::question::ask;
use crate::error::problem;
use crate::policy::budget::{self, Spent};
use crate::project::Project;
use crate::project::settings::Settings;
use crate::recorder::Listener;
use crate::{templates, worker};

/// The most items of one plan, and the most tasks of one request.
const MAX_ITEMS: usize = 1000;
const MAX_TASKS: usize = 30;

/// What the items are for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Items for the project's plan.
    #[default]
    Plan,
    /// The plan of a project that is made from a document.
    Import,
    /// Tasks for the queue. The project's check and rules stay as they are.
    Queue,
}

impl Purpose {
    fn most_items(self) -> usize {
        match self {
            Self::Plan | Self::Import => MAX_ITEMS,
            Self::Queue => MAX_TASKS,
        }
    }
}

/// All that the planner is told. Each call starts afresh, so this holds the conversation too.
#[derive(Clone, Default)]
pub(super) struct Brief {
    pub purpose: Purpose,
    pub request: String,
    /// The request's own list entries. The planner says which of them each item covers.
    pub listed: Vec<String>,
    /// The path of the plan that the items will join, if there is one.
    pub plan: Option<String>,
    pub needs_goal: bool,
    /// Whether it may answer with questions in place of a plan.
    pub may_ask: bool,
    /// What it had learned when it asked them.
    pub findings: String,
    pub answers: Vec<Answered>,
    /// The proposal that is to be changed.
    pub earlier: String,
    /// The changes that the owner has asked for, the latest last.
    pub wishes: Vec<String>,
}

/// One of the planner's questions, with the owner's answer.
#[derive(Clone, Serialize)]
pub(super) struct Answered {
    pub question: String,
    pub text: String,
}

/// Makes the calls for one request, and adds up what they cost.
pub(super) struct Planner {
    pub project: Project,
    pub settings: Settings,
    pub spent: Spent,
    listener: Rc<dyn Listener>,
}

impl Planner {
    pub fn new(project: Project, mut settings: Settings, listener: Rc<dyn Listener>) -> Self {
        // A dry run of a command that plans makes the call too. It only writes nothing.
        settings.dry_run = false;
        Self {
            project,
            settings,
            spent: Spent::default(),
            listener,
        }
    }

    /// Asks for a proposal. An answer that cannot be used is asked for once more.
    pub async fn propose(&mut self, brief: &Brief) -> Result<Proposal> {
        let root = self.project.layout.root.clone();
        let detected = detect(&root).checks;
        let message = self.message(brief, &detected)?;

        let brief = brief.clone();
        let settings = self.settings.clone();
        let is_first_answer = Cell::new(true);
        let read = move |message: &str| {
            let may_ask_again = is_first_answer.replace(false);
            let mut proposal = answer::read(message, &brief)?;
            if proposal.checks.is_empty() {
                proposal.checks = detected.clone();
            }
            vetting::vet(&mut proposal, brief.purpose, &settings);
            vetting::note_missing_programs(&mut proposal, &root, &settings);
            // A weak check is worth a second call, but not the loss of the whole plan.
            match vetting::weakness(&proposal, brief.purpose, &settings) {
                Some(complaint) if may_ask_again => Err(complaint),
                _ => Ok((proposal, Vec::new())),
            }
        };

        let project = self.project.clone();
        let settings = self.settings_for_a_call()?;
        let asked = ask(project, settings, self.listener.clone(), message, read).await?;
        self.spent.add_between(&Spent::default(), &asked.spent);
        asked.answer
    }

    fn message(&self, brief: &Brief, detected: &[String]) -> Result<String> {
        let values = json!({
            "for_queue": brief.purpose == Purpose::Queue,
            "most": brief.purpose.most_items(),
            "request": brief.request.trim(),
            "listed": brief.listed,
            "plan": brief.plan,
            "needs_goal": brief.needs_goal,
            "may_ask": brief.may_ask,
            "most_questions": MAX_QUESTIONS,
            "findings": brief.findings,
            "answers": brief.answers,
            "earlier": brief.earlier.trim(),
            "wishes": brief.wishes,
            "checks": self.settings.verify,
            "detected": detected,
            "installed": vetting::installed_toolchains(&self.project.layout.root, &self.settings),
            "rules": worker::allowed_rules(&self.settings),
        });
        templates::prompt(&self.project.layout.root, "planner.md", values)
    }

    /// Returns the settings with what is left of `max_cost`, which caps all the calls together.
    fn settings_for_a_call(&self) -> Result<Settings> {
        let mut settings = self.settings.clone();
        if let Some(cap) = &mut settings.max_cost {
            *cap = budget::left(*cap, self.spent.cost_usd);
            if *cap == 0.0 {
                let cause = "the planning has used up `max_cost`";
                return Err(problem(cause, "give a higher `--max-cost`"));
            }
        }
        Ok(settings)
    }
}
