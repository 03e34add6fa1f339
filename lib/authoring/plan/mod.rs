//! `ralph plan REQUEST`: plans a request with its owner, and writes nothing until they accept.
//!
//! - `draft` is the proposal as the owner reads and edits it.
//! - `folder` finds out how much of a project there is.
//! - `destination` adds an accepted draft to the project.
//! - `plan_file` adds the draft's items to the text of a plan.

mod destination;
mod draft;
mod folder;
mod plan_file;

use std::rc::Rc;

use anyhow::Result;

pub use self::destination::Accepted;
use self::destination::Destination;
pub use self::draft::Draft;
pub use self::folder::is_empty_folder;
use super::planner::{Answered, Brief, Planner, Proposal, Question, Request};
use crate::policy::budget::Spent;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::recorder::Listener;

/// What the planner first comes back with.
pub enum Opening {
    Questions(Vec<Question>),
    Draft(Draft),
}

/// One request, on its way to becoming part of a project's plan.
pub struct Planning {
    planner: Planner,
    brief: Brief,
    destination: Destination,
    /// The lines that stand above the items: the request, and the owner's answers.
    preamble: Vec<String>,
    /// What is assumed because the owner left a question open.
    assumptions: Vec<String>,
}

impl Planning {
    /// Reads the request at `source`, and makes sure that its items could be written.
    pub fn new(
        project: Project,
        settings: Settings,
        listener: Rc<dyn Listener>,
        source: &str,
    ) -> Result<Self> {
        let request = Request::read(source)?;
        let destination = Destination::find(&project, &settings, source, &request)?;
        let preamble = vec![match destination.request_file() {
            Some(path) => format!("Request: see `{path}`"),
            None => format!("Request: {}", request.text),
        }];
        let brief = Brief {
            request: request.text,
            plan: destination.existing_plan(),
            needs_goal: destination.needs_goal(),
            ..Brief::default()
        };
        Ok(Self {
            planner: Planner::new(project, settings, listener),
            brief,
            destination,
            preamble,
            assumptions: Vec::new(),
        })
    }

    /// Returns what the calls have cost so far.
    pub fn spent(&self) -> &Spent {
        &self.planner.spent
    }

    /// Returns the check that the project has already, and keeps.
    pub fn kept_checks(&self) -> &[String] {
        self.destination.kept_checks()
    }

    /// Asks for a plan, and lets the planner ask its own questions first.
    pub async fn open_with_questions(&mut self) -> Result<Opening> {
        let brief = Brief {
            may_ask: true,
            ..self.brief.clone()
        };
        let proposal = self.planner.propose(&brief).await?;
        if proposal.questions.is_empty() {
            return Ok(Opening::Draft(self.draft_of(proposal)));
        }
        self.brief.findings = proposal.findings;
        Ok(Opening::Questions(proposal.questions))
    }

    /// Takes the owner's answer to a question. An empty one leaves it to the planner.
    pub fn answer(&mut self, question: &Question, answer: &str) {
        let mut text = answer.to_owned();
        if answer.is_empty() {
            text = format!("(left to you) {}", question.assumption);
            if !question.assumption.is_empty() {
                self.assumptions
                    .push(format!("{} {}", question.text, question.assumption));
            }
        } else {
            self.preamble
                .push(format!("Decided: {} {answer}", question.text));
        }
        let question = question.text.clone();
        self.brief.answers.push(Answered { question, text });
    }

    /// Asks for a plan. What the planner does not know, it assumes.
    pub async fn propose(&mut self) -> Result<Draft> {
        let mut proposal = self.planner.propose(&self.brief).await?;
        // From here on they are in the draft, where the owner may overrule them.
        for assumption in std::mem::take(&mut self.assumptions) {
            if !proposal.assumptions.contains(&assumption) {
                proposal.assumptions.push(assumption);
            }
        }
        Ok(self.draft_of(proposal))
    }

    /// Asks for a draft to be changed as the owner wishes.
    pub async fn revise(&mut self, draft: &Draft, wish: &str) -> Result<Draft> {
        self.brief.earlier = draft.to_text();
        self.brief.wishes.push(wish.into());
        self.propose().await
    }

    /// Reads a draft that the owner has edited.
    pub fn read_edited(&self, text: &str) -> Result<Draft> {
        let draft = Draft::from_text(text)?;
        self.destination.check(&draft)?;
        Ok(draft)
    }

    /// Adds the draft to the project, and makes the project's files if it lacks them.
    pub async fn accept(&self, draft: &Draft) -> Result<Accepted> {
        self.destination.write(draft).await
    }

    fn draft_of(&self, mut proposal: Proposal) -> Draft {
        if !self.brief.needs_goal {
            proposal.goal.clear();
        }
        // The planner keeps a check that a flag gave, but the project does not have that one yet.
        if proposal.checks.is_empty() && self.kept_checks().is_empty() {
            proposal.checks = self.planner.settings.verify.clone();
        }
        Draft::of(proposal, &self.preamble)
    }
}
