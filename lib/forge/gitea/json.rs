//! The JSON that only Gitea sends, and what it means.

use serde::Deserialize;
use serde_json::Value;

use crate::forge::dialect::Event;
use crate::forge::wire;
use crate::policy::Time;
use crate::policy::forge::{BodyHistory, Feedback, FeedbackKind, Place};
use crate::text::re;

/// The time in the HTML of a revision, such as `datetime="2026-05-01T09:30:00Z"`.
const REVISION_TIME: &str = r#"datetime="([^"]+)""#;

/// Returns whether the members of a team can push.
pub(super) fn can_push(team: &Value) -> bool {
    let is_admin = matches!(team["permission"].as_str(), Some("admin" | "owner"));
    is_admin || team["units_map"]["repo.code"] == "write"
}

/// An issue has no revisions until its body is first edited.
pub(super) fn read_revisions(json: &Value) -> BodyHistory {
    let revisions = match json.get("results") {
        Some(Value::Null) => return BodyHistory::NeverEdited,
        Some(Value::Array(revisions)) => revisions,
        _ => return BodyHistory::Untold,
    };
    let time_of = |revision: &Value| {
        let found = re!(REVISION_TIME).captures_iter(revision["name"].as_str()?);
        found.last()?[1].parse::<Time>().ok()
    };
    let times: Option<Vec<Time>> = revisions.iter().map(time_of).collect();
    match times.map(|times| times.into_iter().max()) {
        Some(Some(latest)) => BodyHistory::LastEdited(latest),
        Some(None) => BodyHistory::NeverEdited,
        None => BodyHistory::Untold,
    }
}

#[derive(Deserialize)]
pub(super) struct TimelineEntry {
    #[serde(rename = "type")]
    kind: String,
    user: Option<wire::User>,
    /// For a label, `1` says that it was added, and nothing that it was removed.
    body: Option<String>,
    label: Option<wire::Label>,
    created_at: Time,
}

impl TimelineEntry {
    pub fn read(self) -> Option<Event> {
        let at = self.created_at;
        match (self.kind.as_str(), self.body.as_deref()) {
            ("label", Some("1")) => Some(Event::Labelled {
                label: self.label?.name,
                by: wire::login_of(self.user),
                at,
            }),
            ("change_title", _) => Some(Event::Renamed { at }),
            _ => None,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct InlineComment {
    #[serde(flatten)]
    comment: wire::Comment,
    path: String,
    /// The line in the new file, or 0.
    position: u64,
    /// The line in the old file, or 0.
    original_position: u64,
    diff_hunk: String,
}

impl InlineComment {
    pub fn read(self) -> Feedback {
        let line = self.position.max(self.original_position);
        Feedback {
            kind: FeedbackKind::Inline(Place {
                path: self.path,
                line: (line > 0).then_some(line),
                is_on_old_side: self.original_position > 0,
                diff_hunk: self.diff_hunk,
                thread: None,
            }),
            comment: self.comment.read(),
        }
    }
}
