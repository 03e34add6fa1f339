//! The [`Forge`] over a REST API, as far as GitHub's and Gitea's agree.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use async_trait::async_trait;
use chrono::Utc;
use serde_json::json;
use ureq::http::Method;

use super::client::{Client, MAX_LOG_BYTES, encode};
use super::dialect::{Dialect, Event};
use super::watched::Watched;
use super::{Forge, ForgeError, Location, Result, wire};
use crate::policy::forge::{
    Ci, CiCheck, Comment, Edits, Feedback, FeedbackKind, GHOST, Issue, Labelling, Merge,
    MergeStyle, Mergeable, Pull, PullState, PullText, Repository, is_same_label,
};
use crate::policy::{Time, between};
use crate::text;

const ACCESS_KEPT_FOR: Duration = Duration::from_mins(5);

pub(super) struct Rest<D> {
    client: Client,
    dialect: D,
    /// Whether each login could write, and when that was asked.
    access: RefCell<HashMap<String, (bool, Time)>>,
    issues: Watched<wire::Issue>,
    pulls: Watched<wire::Pull>,
}

impl<D: Dialect> Rest<D> {
    pub fn new(client: Client, dialect: D) -> Self {
        Self {
            client,
            dialect,
            access: RefCell::default(),
            issues: Watched::new(),
            pulls: Watched::new(),
        }
    }

    async fn ask_for_write_access(&self, login: &str) -> Result<bool> {
        let path = format!("/collaborators/{}/permission", encode(login));
        match self.client.get::<wire::Permission>(&path).await {
            Ok(permission) => Ok(permission.can_write()),
            Err(ForgeError::NotFound { .. }) => Ok(false),
            Err(refusal @ ForgeError::Forbidden { .. }) => {
                self.dialect.infer_write_access(login).await?.ok_or(refusal)
            }
            Err(error) => Err(error),
        }
    }

    fn read_pull(&self, pull: wire::Pull) -> Pull {
        pull.read(self.client.location.kind)
    }

    fn read_listed_pulls(&self, pulls: Vec<wire::Pull>) -> Vec<Pull> {
        let read = |pull| Pull {
            mergeable: Mergeable::Unknown,
            ..self.read_pull(pull)
        };
        pulls.into_iter().map(read).collect()
    }

    async fn write_comment(&self, method: Method, path: &str, body: &str) -> Result<Comment> {
        let reply = self.client.write(method, path, json!({ "body": body }));
        Ok(reply.await?.json::<wire::Comment>()?.read())
    }
}

#[async_trait(?Send)]
impl<D: Dialect> Forge for Rest<D> {
    fn location(&self) -> &Location {
        &self.client.location
    }

    async fn repository(&self) -> Result<Repository> {
        Ok(D::repository(self.client.get("").await?))
    }

    async fn own_login(&self) -> Result<Option<String>> {
        self.dialect.own_login().await
    }

    async fn can_write(&self, login: &str) -> Result<bool> {
        let login = login.to_lowercase();
        if login.is_empty() || login == GHOST || login.ends_with("[bot]") {
            return Ok(false);
        }
        if let Some(&(can_write, asked_at)) = self.access.borrow().get(&login)
            && between(asked_at, Utc::now()) < ACCESS_KEPT_FOR
        {
            return Ok(can_write);
        }
        let can_write = self.ask_for_write_access(&login).await?;
        let answer = (can_write, Utc::now());
        self.access.borrow_mut().insert(login, answer);
        Ok(can_write)
    }

    async fn issue(&self, number: u64) -> Result<Issue> {
        let issue: wire::Issue = self.client.get(&format!("/issues/{number}")).await?;
        issue.read().ok_or_else(|| ForgeError::NotFound {
            what: format!("issue {number}, only a pull request of that number"),
        })
    }

    async fn labelled_issues(&self, label: &str) -> Result<Vec<Issue>> {
        let mut path = format!("/issues?state=open{}", D::ONLY_ISSUES);
        // A forge would take a comma to part two labels.
        if !label.contains(',') {
            path += &format!("&labels={}", encode(label));
        }
        let listed = self.issues.read(&self.client, &self.dialect, &path).await?;
        let mut issues: Vec<Issue> = listed.into_iter().filter_map(wire::Issue::read).collect();
        // Gitea ignores a label that it does not know, and lists every issue.
        issues.retain(|issue| issue.has_label(label));
        issues.sort_by_key(|issue| issue.number);
        Ok(issues)
    }

    async fn labelling(&self, number: u64, label: &str) -> Result<Option<Labelling>> {
        // The text is read before its history, so that the history has every edit of that text.
        let issue = self.issue(number).await?;
        if !issue.has_label(label) {
            return Ok(None);
        }
        let mut labelled = None;
        let mut renamed_at = None;
        for event in self.dialect.events(number).await? {
            match event {
                Event::Labelled { label: own, by, at } if is_same_label(&own, label) => {
                    labelled = Some((by, at));
                }
                Event::Labelled { .. } => {}
                Event::Renamed { at } => renamed_at = Some(at),
            }
        }
        let Some((by, at)) = labelled else {
            return Ok(None);
        };
        let body = self.dialect.body_history(number).await?;
        let edits = Edits::since(at, issue.updated_at, renamed_at, body);
        Ok(Some(Labelling {
            by,
            at,
            issue,
            edits,
        }))
    }

    async fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        let comments = self.dialect.comments(number).await?;
        Ok(comments.into_iter().map(wire::Comment::read).collect())
    }

    async fn add_comment(&self, number: u64, body: &str) -> Result<Comment> {
        let path = format!("/issues/{number}/comments");
        self.write_comment(Method::POST, &path, body).await
    }

    async fn edit_comment(&self, id: u64, body: &str) -> Result<Comment> {
        let path = format!("/issues/comments/{id}");
        self.write_comment(Method::PATCH, &path, body).await
    }

    async fn delete_comment(&self, id: u64) -> Result<()> {
        let path = format!("/issues/comments/{id}");
        self.client.delete(&path).await.map(drop)
    }

    async fn open_pulls(&self) -> Result<Vec<Pull>> {
        let path = "/pulls?state=open";
        let listed = self.pulls.read(&self.client, &self.dialect, path).await?;
        let mut pulls = self.read_listed_pulls(listed);
        pulls.sort_by_key(|pull| pull.number);
        Ok(pulls)
    }

    async fn pulls_from(&self, branch: &str, usual_base: &str) -> Result<Vec<Pull>> {
        let found = self.dialect.search_pulls(branch, usual_base).await?;
        let mut pulls = self.read_listed_pulls(found);
        pulls.retain(|pull| pull.is_head_in_this_repository && pull.head_branch == branch);
        pulls.sort_by_key(|pull| Reverse(pull.number));
        pulls.dedup_by_key(|pull| pull.number);
        Ok(pulls)
    }

    async fn pull(&self, number: u64) -> Result<Pull> {
        Ok(self.read_pull(self.client.get(&format!("/pulls/{number}")).await?))
    }

    async fn open_pull(&self, branch: &str, base: &str, text: &PullText) -> Result<Pull> {
        let reply = self.dialect.open_pull(branch, base, text).await?;
        Ok(self.read_pull(reply.json()?))
    }

    async fn update_pull(&self, number: u64, text: &PullText) -> Result<Pull> {
        let path = format!("/pulls/{number}");
        if text.is_draft {
            // The body says whose draft it is, so it must be there before the flag is.
            let body = json!({ "body": text.body });
            self.client.write(Method::PATCH, &path, body).await?;
        }
        let is_flagged = self.dialect.set_draft_flag(number, text.is_draft).await?;
        let title = wire::title(&text.title, text.is_draft && !is_flagged);
        let change = json!({ "title": title, "body": text.body });
        let reply = self.client.write(Method::PATCH, &path, change).await?;
        Ok(self.read_pull(reply.json()?))
    }

    async fn feedback(&self, number: u64) -> Result<Vec<Feedback>> {
        let mut feedback = self.dialect.reviews(number).await?;
        for comment in self.comments(number).await? {
            let kind = FeedbackKind::Comment;
            feedback.push(Feedback { kind, comment });
        }
        feedback.sort_by_key(|one| one.comment.created_at);
        Ok(feedback)
    }

    async fn reply(&self, number: u64, to: &Feedback, body: &str) -> Result<()> {
        if let FeedbackKind::Inline(place) = &to.kind {
            match self.dialect.reply_inline(number, place, body).await {
                // The thread or its line is gone, so nothing was written.
                Err(ForgeError::NotFound { .. } | ForgeError::Refused { .. }) => {}
                result => return result.map(drop),
            }
        }
        self.add_comment(number, body).await.map(drop)
    }

    async fn ci(&self, commit: &str) -> Result<Ci> {
        let mut checks = self.dialect.checks(&encode(commit)).await?;
        checks.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(Ci { checks })
    }

    async fn log(&self, commit: &str, check: &CiCheck) -> Result<String> {
        match self.dialect.job_log(&encode(commit), check).await? {
            Some(log) if !log.trim().is_empty() => Ok(log),
            _ => Ok(text::ends(&check.summary, MAX_LOG_BYTES)),
        }
    }

    async fn merge(&self, number: u64, commit: &str, style: MergeStyle) -> Result<Merge> {
        let message = match self.dialect.merge(number, commit, &style.to_string()).await {
            Ok(_) => return Ok(Merge::Merged),
            Err(ForgeError::Refused {
                status: 405 | 409 | 422,
                message,
            }) => message,
            Err(error) => return Err(error),
        };
        // Each status has several causes, and the pull request itself tells them apart.
        let pull = self.pull(number).await?;
        Ok(if pull.head_commit != commit {
            Merge::HeadMoved
        } else if pull.state == PullState::Merged {
            Merge::Merged
        } else {
            Merge::NotAllowed(message)
        })
    }
}
