//! What travels on the bus: tasks and results, each Markdown under YAML front matter.

use anyhow::Result;
use chrono::{SecondsFormat, Utc};
use serde::Serialize;
use serde_json::json;

use crate::policy::plan::Fences;
use crate::project::settings::value;
use crate::yaml::{self, Fault, Mapping};
use crate::{templates, text};

/// A result's `status` while its task waits for a person.
pub const WAITING: &str = "needs_approval";
pub const COMPLETED: &str = "completed";
pub const HEADINGS: [&str; 6] = [
    "Result",
    "Work Performed",
    "Findings",
    "Artifacts",
    "Risks / Assumptions",
    "Recommended Next Action",
];

#[derive(Clone, Debug, Default, Serialize)]
pub struct Task {
    pub id: String,
    pub created_by: String,
    pub assigned_to: String,
    pub requested_by: String,
    pub priority: String,
    pub is_draft: bool,
    pub requires_approval_before: Vec<String>,
    /// How many orchestrators have passed it on.
    pub depth: u32,
    pub body: String,
}

fn now() -> String {
    Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// Reads a letter's fields with `read`. An error says why that cannot be done.
fn open<T>(
    document: &str,
    read: impl Fn(&Mapping, &str, &str) -> Result<T, Fault>,
) -> Result<T, String> {
    let (matter, body) = yaml::front_matter(document)
        .ok_or("it has no front matter: its first lines must be `---`, its fields, and `---`")?;
    let (source, above) = (
        &document[matter.clone()],
        document[..matter.start].lines().count(),
    );
    let letter = yaml::parse::<Option<Mapping>>(source)
        .and_then(|fields| read(&fields.unwrap_or_default(), source, body.trim()));
    letter.map_err(|fault| {
        format!(
            "its front matter is broken at line {}: {}",
            fault.line + above,
            fault.what
        )
    })
}

impl Task {
    pub fn parse(document: &str) -> Result<Self, String> {
        open(document, |fields, source, body| {
            let word = |key| {
                fields
                    .get(source, key, value::text)
                    .map(Option::unwrap_or_default)
            };
            Ok(Self {
                id: word("task_id")?,
                created_by: word("created_by")?,
                assigned_to: word("assigned_to")?,
                requested_by: word("requested_by")?,
                priority: word("priority")?.to_lowercase(),
                is_draft: ["draft", "cancelled", "canceled"]
                    .contains(&word("status")?.to_lowercase().as_str()),
                requires_approval_before: fields
                    .get(source, "requires_approval_before", value::commands)?
                    .unwrap_or_default(),
                depth: fields.get(source, "depth", value::retries)?.unwrap_or(0),
                body: body.into(),
            })
        })
    }

    /// Lower goes first.
    pub fn rank(&self) -> u8 {
        match self.priority.as_str() {
            "urgent" | "critical" | "p0" => 0,
            "high" | "p1" => 1,
            "low" | "p3" => 3,
            _ => 2,
        }
    }

    pub fn title(&self) -> String {
        let mut lines = self.body.lines().map(|line| line.trim_matches(['#', ' ']));
        text::line(
            lines
                .find(|line| {
                    !["", "task", "context", "constraints", "expected output"]
                        .contains(&line.to_lowercase().as_str())
                })
                .unwrap_or_default(),
            100,
        )
    }

    pub fn render(&self) -> Result<String> {
        let body = if self.body.starts_with("# Task") {
            self.body.clone()
        } else {
            format!("# Task\n\n{}", self.body)
        };
        templates::render(
            "task-bus/task.md",
            json!({ "task": self, "now": now(), "body": body.trim() }),
        )
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Answer {
    pub task_id: String,
    pub completed_at: String,
    pub completed_by: String,
    pub status: String,
    pub needs_orchestrator_review: bool,
    pub needs_user_approval: bool,
    /// Ralph's own run of the agent's `verify` passed.
    pub verified: bool,
    pub body: String,
}

impl Answer {
    pub fn parse(document: &str) -> Result<Self, String> {
        open(document, |fields, source, body| {
            let word = |key| {
                fields
                    .get(source, key, value::text)
                    .map(Option::unwrap_or_default)
            };
            let flag = |key| {
                fields
                    .get(source, key, value::switch)
                    .map(Option::unwrap_or_default)
            };
            Ok(Self {
                task_id: word("task_id")?,
                completed_at: word("completed_at")?,
                completed_by: word("completed_by")?,
                status: word("status")?.to_lowercase(),
                needs_orchestrator_review: flag("needs_orchestrator_review")?,
                needs_user_approval: flag("needs_user_approval")?,
                verified: flag("verified")?,
                body: body.into(),
            })
        })
    }

    /// `message` is the worker's, which may use the headings. `facts` are Ralph's, by heading, and come first.
    pub fn new(
        task_id: &str,
        agent: &str,
        status: &str,
        message: &str,
        facts: [String; 6],
    ) -> Self {
        let (mut sections, mut at, mut fences) =
            (facts.map(|fact| fact + "\n\n"), 0, Fences::default());
        for line in message.lines() {
            let is_heading = !fences.hides(line) && text::re!("^#{1,6} ").is_match(line);
            match HEADINGS.iter().position(|heading| {
                is_heading && line.trim_matches(['#', ' ']).eq_ignore_ascii_case(heading)
            }) {
                Some(place) => at = place,
                None => sections[at].extend([if is_heading { "#" } else { "" }, line, "\n"]),
            }
        }
        let body = HEADINGS.iter().zip(sections).map(|(heading, text)| {
            format!(
                "# {heading}\n\n{}",
                if text.trim().is_empty() {
                    "None."
                } else {
                    text.trim()
                }
            )
        });
        Self {
            task_id: task_id.into(),
            completed_at: now(),
            completed_by: agent.into(),
            status: status.into(),
            needs_user_approval: status == WAITING,
            body: body.collect::<Vec<_>>().join("\n\n"),
            ..Self::default()
        }
    }

    /// A result that is only Ralph's word.
    pub fn plain(task_id: &str, agent: &str, status: &str, why: String, next: &str) -> Self {
        Self::new(
            task_id,
            agent,
            status,
            "",
            [
                why,
                String::new(),
                String::new(),
                String::new(),
                String::new(),
                next.into(),
            ],
        )
    }

    pub fn is_waiting(&self) -> bool {
        self.status == WAITING
    }

    pub fn summary(&self) -> String {
        text::line(
            self.body
                .lines()
                .find(|line| !line.trim().is_empty() && !line.starts_with('#'))
                .unwrap_or_default(),
            200,
        )
    }

    pub fn render(&self) -> Result<String> {
        templates::render("task-bus/result.md", self)
    }
}
