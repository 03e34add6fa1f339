//! The two documents that travel on the task bus. A [`Letter`] asks an agent for some work, and
//! an [`Answer`] gives the result. Both are Markdown under YAML front matter.

mod answer;
mod front_matter;
#[cfg(test)]
mod tests;

use anyhow::Result;
use chrono::{SecondsFormat, Utc};
use serde::Serialize;
use serde_json::json;

pub use self::answer::{Answer, COMPLETED, FAILED, HEADINGS, Sections, WAITING};
use crate::project::settings::value;
use crate::{templates, text};

/// The values of `status` that keep a server from taking a letter.
const DRAFT_STATUSES: [&str; 3] = ["draft", "cancelled", "canceled"];
/// The headings that every letter has. They say nothing about its task.
const STANDARD_HEADINGS: [&str; 4] = ["task", "context", "constraints", "expected output"];
const MAX_TITLE_BYTES: usize = 100;

/// A task as it is written in an agent's mailbox. A field that the file leaves out is empty.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Letter {
    pub id: String,
    pub created_by: String,
    pub assigned_to: String,
    pub requested_by: String,
    /// The sender's own word, in lower case. [`Letter::rank`] gives its meaning.
    pub priority: String,
    /// Whether the sender has marked it as a draft, or as cancelled.
    pub is_draft: bool,
    /// The actions that a person must approve before the agent takes them.
    pub requires_approval_before: Vec<String>,
    /// How many orchestrators have passed it on.
    pub depth: u32,
    /// The Markdown below the front matter.
    pub body: String,
}

impl Letter {
    /// Reads a letter's file. The error is a clause that says what is wrong with it.
    pub fn parse(document: &str) -> Result<Self, String> {
        front_matter::read(document, |fields, body| {
            Ok(Self {
                id: fields.text("task_id")?,
                created_by: fields.text("created_by")?,
                assigned_to: fields.text("assigned_to")?,
                requested_by: fields.text("requested_by")?,
                priority: fields.text("priority")?.to_lowercase(),
                is_draft: is_draft_status(&fields.text("status")?),
                requires_approval_before: fields
                    .or_default("requires_approval_before", value::commands)?,
                depth: fields.or_default("depth", value::retries)?,
                body: body.into(),
            })
        })
    }

    /// Returns the letter's place in an inbox: a lower rank goes first. An unknown priority
    /// counts as normal.
    pub fn rank(&self) -> u8 {
        match self.priority.as_str() {
            "urgent" | "critical" | "p0" => 0,
            "high" | "p1" => 1,
            "low" | "p3" => 3,
            _ => 2,
        }
    }

    /// Returns the first line that says something about the task, or an empty string.
    pub fn title(&self) -> String {
        for line in self.body.lines() {
            let words = line.trim_matches(['#', ' ']);
            let is_standard = STANDARD_HEADINGS.contains(&words.to_lowercase().as_str());
            if !words.is_empty() && !is_standard {
                return text::line(words, MAX_TITLE_BYTES);
            }
        }
        String::new()
    }

    /// Returns the text of the letter's file, dated now and with all the standard headings.
    pub fn render(&self) -> Result<String> {
        let body = if self.body.starts_with("# Task") {
            self.body.clone()
        } else {
            format!("# Task\n\n{}", self.body)
        };
        let values = json!({ "task": self, "now": timestamp(), "body": body.trim() });
        templates::render("task-bus/task.md", values)
    }
}

fn is_draft_status(status: &str) -> bool {
    DRAFT_STATUSES.contains(&status.to_lowercase().as_str())
}

/// Returns the present time as the bus writes it, such as `2026-04-30T15:01:01Z`.
fn timestamp() -> String {
    Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true)
}
