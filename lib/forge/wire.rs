//! The JSON that both forges send in much the same shape, and what it means.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::policy::Time;
use crate::policy::forge::{
    self as policy, ACTIONS_BOT, CiCheck, CiState, Feedback, FeedbackKind, GHOST, Kind, Mergeable,
    PullState, ReviewState,
};

/// The starts of a title that make a draft, as Gitea has them unless it is set up otherwise.
const DRAFT_PREFIXES: [&str; 2] = ["WIP:", "[WIP]"];
/// Gitea gives its own accounts ids below zero.
const GITEA_ACTIONS_ID: i64 = -2;

#[derive(Clone, Deserialize)]
pub(super) struct User {
    id: i64,
    login: String,
}

pub(super) fn login_of(user: Option<User>) -> String {
    match user {
        Some(user) if user.id == GITEA_ACTIONS_ID => ACTIONS_BOT.to_owned(),
        Some(user) if user.id > 0 => user.login,
        _ => GHOST.to_owned(),
    }
}

/// Gitea may show what it imported under the name of whoever imported it.
fn author_of(user: Option<User>, original_author: Option<String>) -> String {
    let is_imported = original_author.is_some_and(|name| !name.is_empty());
    login_of(user.filter(|_| !is_imported))
}

/// Browsers send text with CRLF.
fn text_of(text: Option<String>) -> String {
    text.unwrap_or_default().replace("\r\n", "\n")
}

#[derive(Deserialize)]
pub(super) struct Repository {
    pub default_branch: String,
    #[serde(flatten)]
    pub settings: serde_json::Map<String, serde_json::Value>,
}

#[derive(Deserialize)]
pub(super) struct Permission {
    pub permission: String,
}

impl Permission {
    /// GitHub reports the role `maintain` as `write`, and `triage` as `read`.
    pub fn can_write(&self) -> bool {
        matches!(self.permission.as_str(), "write" | "admin" | "owner")
    }
}

#[derive(Clone, Deserialize)]
pub(super) struct Label {
    pub name: String,
}

#[derive(Clone, Deserialize)]
pub(super) struct Issue {
    number: u64,
    title: String,
    body: Option<String>,
    user: Option<User>,
    original_author: Option<String>,
    labels: Option<Vec<Label>>,
    state: String,
    updated_at: Time,
    html_url: String,
    pull_request: Option<IgnoredAny>,
}

impl Issue {
    /// Returns `None` for a pull request, which both forges count among the issues.
    pub fn read(self) -> Option<policy::Issue> {
        if self.pull_request.is_some() {
            return None;
        }
        let labels = self.labels.unwrap_or_default();
        Some(policy::Issue {
            number: self.number,
            title: self.title,
            body: text_of(self.body),
            author: author_of(self.user, self.original_author),
            labels: labels.into_iter().map(|label| label.name).collect(),
            is_open: self.state == "open",
            updated_at: self.updated_at,
            url: self.html_url,
        })
    }
}

#[derive(Deserialize)]
pub(super) struct Comment {
    id: u64,
    user: Option<User>,
    original_author: Option<String>,
    body: Option<String>,
    created_at: Time,
    updated_at: Time,
}

impl Comment {
    pub fn read(self) -> policy::Comment {
        policy::Comment {
            id: self.id,
            author: author_of(self.user, self.original_author),
            body: text_of(self.body),
            created_at: self.created_at,
            updated_at: self.updated_at,
        }
    }
}

#[derive(Clone, Deserialize)]
pub(super) struct Pull {
    pub number: u64,
    pub node_id: Option<String>,
    pub draft: Option<bool>,
    pub state: String,
    title: String,
    body: Option<String>,
    user: Option<User>,
    merged_at: Option<Time>,
    mergeable: Option<bool>,
    head: Branch,
    base: Branch,
    updated_at: Time,
    html_url: String,
}

#[derive(Clone, Deserialize)]
struct Branch {
    label: Option<String>,
    #[serde(rename = "ref")]
    name: String,
    sha: String,
    repo: Option<RepositoryId>,
}

#[derive(Clone, PartialEq, Deserialize)]
struct RepositoryId {
    id: i64,
}

impl Pull {
    pub fn read(self, kind: Kind) -> policy::Pull {
        let title = without_draft_prefix(&self.title);
        let is_draft = self.draft == Some(true) || title != self.title.trim();
        let state = match (self.merged_at, self.state.as_str()) {
            (Some(_), _) => PullState::Merged,
            (None, "open") => PullState::Open,
            (None, _) => PullState::Closed,
        };
        let mergeable = match self.mergeable {
            _ if state != PullState::Open => Mergeable::Unknown,
            Some(true) => Mergeable::Clean,
            Some(false) if kind == Kind::GitHub || !is_draft => Mergeable::Conflict,
            _ => Mergeable::Unknown,
        };
        let head_branch = match kind {
            Kind::GitHub => self.head.name,
            // Once the branch is deleted, only the label still has its name.
            Kind::Gitea => self.head.label.unwrap_or_default(),
        };
        policy::Pull {
            number: self.number,
            title: title.to_owned(),
            body: text_of(self.body),
            author: login_of(self.user),
            state,
            is_draft,
            head_branch,
            head_commit: self.head.sha,
            is_head_in_this_repository: self.head.repo.is_some()
                && self.head.repo == self.base.repo,
            base_branch: self.base.name,
            mergeable,
            updated_at: self.updated_at,
            url: self.html_url,
        }
    }
}

fn without_draft_prefix(title: &str) -> &str {
    let mut title = title.trim();
    let starts_with = |title: &str, prefix: &str| {
        let start = title.get(..prefix.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    while let Some(prefix) = DRAFT_PREFIXES.iter().find(|it| starts_with(title, it)) {
        title = title[prefix.len()..].trim_start();
    }
    title
}

/// Returns a title that marks a draft if it should, and otherwise does not, whatever it began with.
pub(super) fn title(title: &str, marks_a_draft: bool) -> String {
    let title = without_draft_prefix(title);
    if marks_a_draft {
        return format!("{} {title}", DRAFT_PREFIXES[0]);
    }
    title.to_owned()
}

#[derive(Deserialize)]
pub(super) struct Review {
    pub id: u64,
    /// Only Gitea gives this.
    pub comments_count: Option<u64>,
    user: Option<User>,
    body: Option<String>,
    state: String,
    dismissed: Option<bool>,
    submitted_at: Option<Time>,
    updated_at: Option<Time>,
}

impl Review {
    pub fn is_pending(&self) -> bool {
        self.state == "PENDING"
    }

    /// Returns `None` if the review itself says nothing.
    pub fn read(self) -> Option<Feedback> {
        let body = text_of(self.body);
        let state = match self.state.as_str() {
            _ if self.dismissed == Some(true) => ReviewState::Dismissed,
            "DISMISSED" => ReviewState::Dismissed,
            "APPROVED" => ReviewState::Approved,
            "CHANGES_REQUESTED" | "REQUEST_CHANGES" => ReviewState::ChangesRequested,
            "COMMENTED" | "COMMENT" if !body.trim().is_empty() => ReviewState::Commented,
            _ => return None,
        };
        let created_at = self.submitted_at?;
        Some(Feedback {
            kind: FeedbackKind::Review(state),
            comment: policy::Comment {
                id: self.id,
                author: login_of(self.user),
                body,
                created_at,
                updated_at: self.updated_at.unwrap_or(created_at),
            },
        })
    }
}

#[derive(Deserialize)]
pub(super) struct Status {
    context: String,
    #[serde(alias = "status")]
    state: String,
    description: Option<String>,
    target_url: Option<String>,
}

impl Status {
    pub fn read(self) -> CiCheck {
        let state = match self.state.as_str() {
            "success" => CiState::Green,
            "skipped" => CiState::None,
            "failure" | "error" | "warning" => CiState::Failed,
            _ => CiState::Pending,
        };
        CiCheck {
            name: self.context,
            state,
            summary: text_of(self.description),
            url: self.target_url.filter(|url| !url.is_empty()),
            job: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;

    #[rstest]
    #[case("Add a cart", true, "WIP: Add a cart")]
    #[case("wip: [WIP] Add a cart", false, "Add a cart")]
    #[case("Wipe the café", false, "Wipe the café")]
    fn only_a_drafts_title_marks_a_draft(
        #[case] given: &str,
        #[case] is_draft: bool,
        #[case] expected: &str,
    ) {
        assert_eq!(title(given, is_draft), expected);
    }

    #[rstest]
    #[case::a_person(json!({"id": 7, "login": "ana"}), "", "ana")]
    #[case::imported(json!({"id": 7, "login": "ana"}), "someone", GHOST)]
    #[case::deleted_on_github(Value::Null, "", GHOST)]
    #[case::deleted_on_gitea(json!({"id": -1, "login": "Ghost"}), "", GHOST)]
    #[case::actions(json!({"id": -2, "login": "forgejo-actions"}), "", ACTIONS_BOT)]
    fn an_author_is_a_person_only_if_that_person_wrote_it_here(
        #[case] user: Value,
        #[case] original_author: &str,
        #[case] expected: &str,
    ) {
        let user = serde_json::from_value(user).unwrap();
        assert_eq!(author_of(user, Some(original_author.into())), expected);
    }
}
