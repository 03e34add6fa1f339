//! What Ralph knows of a forge: a server, such as GitHub, that keeps issues and pull requests.
//!
//! Every title, body, name and log here was written by someone else, and is not yet safe to show.

mod defusing;
mod hidden;
pub mod record;
mod replies;
pub mod triage;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

pub use self::defusing::{defuse, defuse_workflow_commands, without_breaks};
pub use self::hidden::without_the_hidden;
pub use self::replies::reply_to;
use super::Time;

/// The author of whatever an Actions token writes, on either forge. No person can have this login.
pub const ACTIONS_BOT: &str = "github-actions[bot]";
/// The author of what a deleted account wrote, or what was imported from another forge.
pub const GHOST: &str = "ghost";

/// Which API a forge speaks. Forgejo speaks Gitea's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Kind {
    GitHub,
    Gitea,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Repository {
    pub default_branch: String,
    /// The styles that it allows, with its own default first if it has one.
    pub merge_styles: Vec<MergeStyle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum MergeStyle {
    Merge,
    Squash,
    Rebase,
    /// Only Gitea has this style and the next.
    RebaseMerge,
    FastForwardOnly,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Issue {
    pub number: u64,
    pub title: String,
    pub body: String,
    pub author: String,
    pub labels: Vec<String>,
    pub is_open: bool,
    /// The second of the last edit, comment or change of labels.
    pub updated_at: Time,
    pub url: String,
}

impl Issue {
    pub fn has_label(&self, label: &str) -> bool {
        self.labels.iter().any(|own| is_same_label(own, label))
    }
}

/// Compares the names of two labels, whatever their letter case.
pub fn is_same_label(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

/// The last time that an issue was given a label.
#[derive(Clone, Debug, PartialEq)]
pub struct Labelling {
    pub by: String,
    pub at: Time,
    /// The issue with the title and the body that `edits` speaks of.
    pub issue: Issue,
    pub edits: Edits,
}

/// Whether an issue's title or body has been edited since it was labelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edits {
    None,
    Edited,
    /// Something has happened to the issue, perhaps only a comment, and the forge does not say what.
    Unknown,
}

/// What a forge says about the edits of an issue's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyHistory {
    NeverEdited,
    LastEdited(Time),
    Untold,
}

impl Edits {
    /// Forges count in whole seconds, so an edit in the label's own second counts as a later one.
    pub fn since(
        labelled_at: Time,
        updated_at: Time,
        renamed_at: Option<Time>,
        body: BodyHistory,
    ) -> Self {
        if renamed_at.is_some_and(|at| at >= labelled_at) {
            return Self::Edited;
        }
        match body {
            BodyHistory::LastEdited(at) if at >= labelled_at => Self::Edited,
            BodyHistory::Untold if updated_at > labelled_at => Self::Unknown,
            _ => Self::None,
        }
    }
}

/// A comment on an issue, or in a pull request's conversation.
#[derive(Clone, Debug, PartialEq)]
pub struct Comment {
    pub id: u64,
    pub author: String,
    pub body: String,
    pub created_at: Time,
    pub updated_at: Time,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pull {
    pub number: u64,
    /// The title, without a prefix that marks a draft.
    pub title: String,
    pub body: String,
    pub author: String,
    pub state: PullState,
    pub is_draft: bool,
    pub head_branch: String,
    pub head_commit: String,
    /// False for a fork's branch, which can have any name.
    pub is_head_in_this_repository: bool,
    pub base_branch: String,
    /// Always `Unknown` in a list.
    pub mergeable: Mergeable,
    /// The second of the last push, edit, comment or review. CI and the base do not move it.
    pub updated_at: Time,
    pub url: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PullState {
    Open,
    Closed,
    Merged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mergeable {
    Clean,
    /// Gitea also says this for a moment after a push, while it checks. Let git confirm it.
    Conflict,
    /// The forge has not worked it out yet. Gitea never tells for a draft.
    Unknown,
}

/// The part of a pull request that Ralph writes.
#[derive(Clone, Debug, PartialEq)]
pub struct PullText {
    pub title: String,
    pub body: String,
    pub is_draft: bool,
}

/// Something that was said on a pull request.
#[derive(Clone, Debug, PartialEq)]
pub struct Feedback {
    pub kind: FeedbackKind,
    /// Its id is unique only within the kind. An inline comment has the time at which it was
    /// drafted, which can be long before anyone could see it.
    pub comment: Comment,
}

impl Feedback {
    /// Returns a name that never changes and that no other feedback has, such as `review-12`.
    pub fn key(&self) -> String {
        let kind = match self.kind {
            FeedbackKind::Comment => "comment",
            FeedbackKind::Review(_) => "review",
            FeedbackKind::Inline(_) => "inline",
        };
        format!("{kind}-{}", self.comment.id)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum FeedbackKind {
    Comment,
    Review(ReviewState),
    Inline(Place),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReviewState {
    Approved,
    ChangesRequested,
    Commented,
    Dismissed,
}

/// Where in the diff an inline comment is.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub path: String,
    /// `None` for a comment on the whole file.
    pub line: Option<u64>,
    /// Whether the line is counted in the file as it was before the change.
    pub is_on_old_side: bool,
    pub diff_hunk: String,
    /// The id of the thread's first comment. Gitea knows a thread by its line, and gives no id.
    pub thread: Option<u64>,
}

/// The latest result of each check of one commit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ci {
    pub checks: Vec<CiCheck>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CiState {
    /// No check has reported, or all were skipped. Just after a push, they may be yet to start.
    None,
    Pending,
    Green,
    Failed,
}

impl Ci {
    /// One failed check fails the commit, even while others run.
    pub fn state(&self) -> CiState {
        let worst_first = [CiState::Failed, CiState::Pending, CiState::Green];
        let found = worst_first
            .into_iter()
            .find(|state| self.checks_that_are(*state).next().is_some());
        found.unwrap_or(CiState::None)
    }

    pub fn checks_that_are(&self, state: CiState) -> impl Iterator<Item = &CiCheck> {
        self.checks.iter().filter(move |check| check.state == state)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CiCheck {
    pub name: String,
    /// `None` if it was skipped.
    pub state: CiState,
    /// The check's own description or output.
    pub summary: String,
    /// A page for people. Whoever reported the check chose it, so it is never fetched.
    pub url: Option<String>,
    /// The id of its job, if GitHub Actions ran it.
    pub job: Option<u64>,
}

/// The answer to a request to merge.
#[derive(Clone, Debug, PartialEq)]
pub enum Merge {
    Merged,
    /// The repository's rules or a conflict stand in the way, at least for now. It holds the
    /// forge's own words.
    NotAllowed(String),
    HeadMoved,
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::BodyHistory::{LastEdited, NeverEdited, Untold};
    use super::*;

    fn at(second: i64) -> Time {
        Time::from_timestamp(second, 0).unwrap()
    }

    #[rstest]
    #[case::only_commented_on(20, None, NeverEdited, Edits::None)]
    #[case::edited_before(20, Some(9), LastEdited(at(9)), Edits::None)]
    #[case::edited_in_the_same_second(10, None, LastEdited(at(10)), Edits::Edited)]
    #[case::renamed_since(20, Some(11), NeverEdited, Edits::Edited)]
    #[case::untold_and_untouched(10, None, Untold, Edits::None)]
    #[case::untold_and_touched(11, None, Untold, Edits::Unknown)]
    fn an_issue_labelled_at_second_10_is_unedited_only_if_the_forge_shows_it(
        #[case] updated: i64,
        #[case] renamed: Option<i64>,
        #[case] body: BodyHistory,
        #[case] expected: Edits,
    ) {
        let edits = Edits::since(at(10), at(updated), renamed.map(at), body);
        assert_eq!(edits, expected);
    }

    #[rstest]
    #[case(&[], CiState::None)]
    #[case(&[CiState::None], CiState::None)]
    #[case(&[CiState::None, CiState::Green], CiState::Green)]
    #[case(&[CiState::Green, CiState::Pending], CiState::Pending)]
    #[case(&[CiState::Pending, CiState::Failed], CiState::Failed)]
    fn a_commit_is_as_good_as_its_worst_check(
        #[case] states: &[CiState],
        #[case] expected: CiState,
    ) {
        let check = |state: &CiState| CiCheck {
            name: "test".into(),
            state: *state,
            summary: String::new(),
            url: None,
            job: None,
        };
        let checks = states.iter().map(check).collect();
        assert_eq!(Ci { checks }.state(), expected);
    }
}
