//! The result of a task, as it is written in an agent's outbox.

use anyhow::Result;
use serde::Serialize;

use super::{front_matter, timestamp};
use crate::policy::plan::Fences;
use crate::{templates, text};

/// The `status` of a task that was done.
pub const COMPLETED: &str = "completed";
/// The `status` of a task that could not be done.
pub const FAILED: &str = "failed";
/// The `status` of a task that waits for a person's approval.
pub const WAITING: &str = "needs_approval";

/// The headings of an answer's body, in the order of the fields of [`Sections`].
pub const HEADINGS: [&str; 6] = [
    "Result",
    "Work Performed",
    "Findings",
    "Artifacts",
    "Risks / Assumptions",
    "Recommended Next Action",
];

/// Matches a Markdown heading, such as `## Findings`.
const HEADING_LINE: &str = "^#{1,6} ";
const MAX_SUMMARY_BYTES: usize = 200;

/// The text under each of the [`HEADINGS`].
#[derive(Clone, Debug, Default)]
pub struct Sections {
    pub result: String,
    pub work_performed: String,
    pub findings: String,
    pub artifacts: String,
    pub risks: String,
    pub next_action: String,
}

impl Sections {
    fn in_heading_order(self) -> [String; HEADINGS.len()] {
        [
            self.result,
            self.work_performed,
            self.findings,
            self.artifacts,
            self.risks,
            self.next_action,
        ]
    }
}

/// The result of a task. A field that the file leaves out is empty, or false.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Answer {
    pub task_id: String,
    pub completed_at: String,
    pub completed_by: String,
    /// How the task ended, in lower case. It is text because other programs write answers too.
    pub status: String,
    pub needs_orchestrator_review: bool,
    pub needs_user_approval: bool,
    /// Whether Ralph's own run of the agent's `verify` passed.
    pub verified: bool,
    /// The Markdown below the front matter.
    pub body: String,
}

impl Answer {
    /// Makes an answer, dated now, from Ralph's own `facts` and the worker's final `message`.
    ///
    /// The message is sorted into sections by the [`HEADINGS`] that it uses. In each section, the
    /// facts come first.
    pub fn new(task_id: &str, agent: &str, status: &str, message: &str, facts: Sections) -> Self {
        Self {
            task_id: task_id.into(),
            completed_at: timestamp(),
            completed_by: agent.into(),
            status: status.into(),
            needs_user_approval: status == WAITING,
            body: compose_body(facts, message),
            ..Self::default()
        }
    }

    /// Reads an answer's file. The error is a clause that says what is wrong with it.
    pub fn parse(document: &str) -> Result<Self, String> {
        front_matter::read(document, |fields, body| {
            Ok(Self {
                task_id: fields.text("task_id")?,
                completed_at: fields.text("completed_at")?,
                completed_by: fields.text("completed_by")?,
                status: fields.text("status")?.to_lowercase(),
                needs_orchestrator_review: fields.switch("needs_orchestrator_review")?,
                needs_user_approval: fields.switch("needs_user_approval")?,
                verified: fields.switch("verified")?,
                body: body.into(),
            })
        })
    }

    /// Returns whether the task waits for a person's approval.
    pub fn is_waiting(&self) -> bool {
        self.status == WAITING
    }

    /// Returns the first line of the body that is not a heading.
    pub fn summary(&self) -> String {
        let is_prose = |line: &&str| !line.trim().is_empty() && !line.starts_with('#');
        let first = self.body.lines().find(is_prose).unwrap_or_default();
        text::line(first, MAX_SUMMARY_BYTES)
    }

    /// Returns the text of the answer's file.
    pub fn render(&self) -> Result<String> {
        templates::render("task-bus/result.md", self)
    }
}

/// Returns a body that has each of the [`HEADINGS`] once, and no other heading of that level.
fn compose_body(facts: Sections, message: &str) -> String {
    let mut sections = facts.in_heading_order().map(|fact| fact + "\n\n");
    let mut current = 0;
    let mut fences = Fences::default();
    for line in message.lines() {
        if !fences.hides(line) && is_heading(line) {
            if let Some(section) = section_named_by(line) {
                current = section;
                continue;
            }
            // The worker's own headings go one level down.
            sections[current].push('#');
        }
        sections[current].push_str(line);
        sections[current].push('\n');
    }

    let mut blocks = Vec::new();
    for (heading, section) in HEADINGS.iter().zip(&sections) {
        let content = match section.trim() {
            "" => "None.",
            content => content,
        };
        blocks.push(format!("# {heading}\n\n{content}"));
    }
    blocks.join("\n\n")
}

fn is_heading(line: &str) -> bool {
    text::re!(HEADING_LINE).is_match(line)
}

/// Returns the index in [`HEADINGS`] of a heading such as `## findings`.
fn section_named_by(heading: &str) -> Option<usize> {
    let name = heading.trim_matches(['#', ' ']);
    HEADINGS
        .iter()
        .position(|known| known.eq_ignore_ascii_case(name))
}
