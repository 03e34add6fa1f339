//! What the scripted GitHub remembers.

use std::sync::Arc;

use chrono::{SecondsFormat, Utc};
use serde_json::{Value, json};

use super::checks::Job;
use super::git::Bare;
use super::{ACTIONS_LOGIN, Call, REPOSITORY, Reply};
use crate::kit::forge::Who;

pub(super) struct State {
    pub bare: Arc<Bare>,
    /// The server's own URL, and that of the host that has the logs.
    pub web: String,
    pub log_store: String,
    pub allows_drafts: bool,
    /// The issues and the pull requests, which share their numbers. The first has the number 1.
    pub issues: Vec<Issue>,
    /// Each status, with its commit.
    pub statuses: Vec<(String, Value)>,
    pub jobs: Vec<Job>,
    last_id: u64,
}

/// An issue or a pull request. Its lists hold the JSON that the API gives.
#[derive(Default)]
pub(super) struct Issue {
    pub number: usize,
    pub author: &'static str,
    pub title: String,
    pub body: String,
    pub labels: Vec<String>,
    pub is_closed: bool,
    pub created_at: String,
    pub updated_at: String,
    /// Orders the changes that fall in one second.
    pub last_change: u64,
    pub body_edited_at: Option<String>,
    pub events: Vec<Value>,
    pub comments: Vec<Value>,
    pub pull: Option<Pull>,
}

#[derive(Default)]
pub(super) struct Pull {
    pub branch: String,
    pub commit: String,
    pub base: String,
    pub is_draft: bool,
    pub merged_at: Option<String>,
    pub reviews: Vec<Value>,
    pub inline_comments: Vec<Value>,
}

impl Issue {
    pub fn state(&self) -> &'static str {
        if self.is_closed { "closed" } else { "open" }
    }

    /// Returns whether the query's `state` lets this into a list.
    pub fn is_in_asked_state(&self, call: &Call) -> bool {
        let asked = call.query("state").unwrap_or("open");
        asked == "all" || asked == self.state()
    }
}

impl State {
    pub fn new(bare: Arc<Bare>) -> Self {
        Self {
            bare,
            web: String::new(),
            log_store: String::new(),
            allows_drafts: true,
            issues: Vec::new(),
            statuses: Vec::new(),
            jobs: Vec::new(),
            last_id: 1000,
        }
    }

    pub fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn issue(&self, number: usize) -> &Issue {
        &self.issues[number - 1]
    }

    /// Marks an issue as updated, and returns it for changing.
    pub fn change(&mut self, number: usize) -> &mut Issue {
        let change = self.new_id();
        let issue = &mut self.issues[number - 1];
        issue.updated_at = now();
        issue.last_change = change;
        issue
    }

    /// Returns the URL of a page of the repository.
    pub fn page_url(&self, path: &str) -> String {
        format!("{}{REPOSITORY}{path}", self.web)
    }
}

pub(super) fn now() -> String {
    Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true)
}

pub(super) fn can_write(login: &str) -> bool {
    [Who::Maintainer.login(), Who::Bot.login(), ACTIONS_LOGIN].contains(&login)
}

pub(super) fn user(login: &str) -> Value {
    let id = ralph::text::digest(login) % 1_000_000 + 1;
    let kind = if login == ACTIONS_LOGIN {
        "Bot"
    } else {
        "User"
    };
    json!({ "id": id, "login": login, "type": kind })
}

/// Returns the page of a list that a call asks for. The links name a host that does not exist, so
/// that a client that follows them fails.
pub(super) fn page(call: &Call, items: impl IntoIterator<Item = Value>) -> Reply {
    const USUAL_SIZE: usize = 30;
    const MAX_SIZE: usize = 100;

    let number_in = |name| call.query(name).and_then(|text| text.parse().ok());
    let size = number_in("per_page").unwrap_or(USUAL_SIZE).min(MAX_SIZE);
    let number = number_in("page").unwrap_or(1);
    let items: Vec<Value> = items.into_iter().collect();
    let last = items.len().div_ceil(size);

    let shown = items.into_iter().skip((number - 1) * size).take(size);
    let mut reply = Reply::new(200, shown.collect());
    if number < last {
        let next = number + 1;
        let url = format!("http://github.invalid{}?per_page={size}", call.path);
        let links = format!(r#"<{url}&page={next}>; rel="next", <{url}&page={last}>; rel="last""#);
        reply.headers.push(format!("link: {links}"));
    }
    reply
}
