//! What GitHub and Gitea each do in their own way.

use super::reply::Reply;
use super::{Result, wire};
use crate::policy::Time;
use crate::policy::forge::{BodyHistory, CiCheck, Feedback, Place, PullText, Repository};

/// A step in an issue's history.
pub(super) enum Event {
    Labelled { label: String, by: String, at: Time },
    Renamed { at: Time },
}

pub(super) trait Dialect {
    /// The part of a query that keeps pull requests out of a list of issues, if there is one.
    const ONLY_ISSUES: &str;

    fn repository(json: wire::Repository) -> Repository;

    async fn own_login(&self) -> Result<Option<String>>;

    /// Says whether a person can write, when the forge has refused to give their permission.
    async fn infer_write_access(&self, login: &str) -> Result<Option<bool>>;

    /// Returns a digest that differs once any issue or pull request changes after `since`.
    async fn digest_of_changes(&self, since: Time) -> Result<u64>;

    /// Returns an issue's history, oldest first.
    async fn events(&self, number: u64) -> Result<Vec<Event>>;

    async fn body_history(&self, number: u64) -> Result<BodyHistory>;

    async fn comments(&self, number: u64) -> Result<Vec<wire::Comment>>;

    /// Returns at least the pull requests from a branch, and perhaps others.
    async fn search_pulls(&self, branch: &str, usual_base: &str) -> Result<Vec<wire::Pull>>;

    async fn open_pull(&self, branch: &str, base: &str, text: &PullText) -> Result<Reply>;

    /// Tries to set a pull request's draft flag. Returns whether it is a draft by that flag now.
    async fn set_draft_flag(&self, number: u64, is_draft: bool) -> Result<bool>;

    /// Returns the submitted reviews, and their inline comments.
    async fn reviews(&self, number: u64) -> Result<Vec<Feedback>>;

    async fn reply_inline(&self, number: u64, place: &Place, body: &str) -> Result<Reply>;

    async fn checks(&self, commit: &str) -> Result<Vec<CiCheck>>;

    async fn job_log(&self, commit: &str, check: &CiCheck) -> Result<Option<String>>;

    async fn merge(&self, number: u64, commit: &str, style: &str) -> Result<Reply>;
}
