//! The JSON that only GitHub sends, and what it means.

use serde::Deserialize;
use serde_json::Value;

use crate::forge::dialect::Event;
use crate::forge::wire;
use crate::policy::Time;
use crate::policy::forge::{CiCheck, CiState, Feedback, FeedbackKind, Place};

#[derive(Deserialize)]
pub(super) struct IssueEvent {
    event: String,
    actor: Option<wire::User>,
    label: Option<wire::Label>,
    created_at: Time,
}

impl IssueEvent {
    pub fn read(self) -> Option<Event> {
        let at = self.created_at;
        match self.event.as_str() {
            "labeled" => Some(Event::Labelled {
                label: self.label?.name,
                by: wire::login_of(self.actor),
                at,
            }),
            "renamed" => Some(Event::Renamed { at }),
            _ => None,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct InlineComment {
    #[serde(flatten)]
    comment: wire::Comment,
    pub pull_request_review_id: Option<u64>,
    in_reply_to_id: Option<u64>,
    path: String,
    /// It is absent once a later commit has changed the line.
    line: Option<u64>,
    original_line: Option<u64>,
    side: Option<String>,
    diff_hunk: String,
}

impl InlineComment {
    pub fn read(self) -> Feedback {
        let comment = self.comment.read();
        let kind = FeedbackKind::Inline(Place {
            path: self.path,
            line: self.line.or(self.original_line),
            is_on_old_side: self.side.as_deref() == Some("LEFT"),
            diff_hunk: self.diff_hunk,
            thread: self.in_reply_to_id.or(Some(comment.id)),
        });
        Feedback { kind, comment }
    }
}

#[derive(Deserialize)]
pub(super) struct CheckRun {
    id: u64,
    name: String,
    conclusion: Option<String>,
    html_url: Option<String>,
    #[serde(default)]
    output: Value,
    #[serde(default)]
    app: Value,
    #[serde(default)]
    check_suite: Value,
}

impl CheckRun {
    /// Two workflows can each have a job named `test`, and one's success must not hide the other's
    /// failure. So a newer run replaces only one of its own suite, or one that was cancelled.
    pub fn replaces(&self, older: &Self) -> bool {
        let is_same_suite = self.check_suite["id"] == older.check_suite["id"];
        let was_cancelled = older.conclusion.as_deref() == Some("cancelled");
        self.name == older.name && self.id > older.id && (is_same_suite || was_cancelled)
    }

    pub fn read(&self) -> CiCheck {
        let state = match self.conclusion.as_deref() {
            Some("success") => CiState::Green,
            Some("skipped" | "neutral") => CiState::None,
            None | Some("action_required" | "stale") => CiState::Pending,
            Some(_) => CiState::Failed,
        };
        let output = ["title", "summary", "text"].map(|part| self.output[part].as_str());
        let output: Vec<&str> = output.into_iter().flatten().collect();
        CiCheck {
            name: self.name.clone(),
            state,
            summary: output.join("\n"),
            url: self.html_url.clone(),
            job: (self.app["slug"] == "github-actions").then_some(self.id),
        }
    }
}
