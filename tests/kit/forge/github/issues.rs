//! The scripted GitHub's issues, labels and comments.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::state::{Issue, State, now, page, user};
use super::{Call, Reply};

/// GitHub refuses a longer body, counted in characters.
const MAX_BODY: usize = 65536;

impl State {
    pub fn list_issues(&self, call: &Call) -> Reply {
        let has_labels = |issue: &Issue| {
            let mut asked = call
                .query("labels")
                .into_iter()
                .flat_map(|it| it.split(','));
            asked.all(|label| issue.labels.iter().any(|it| it.eq_ignore_ascii_case(label)))
        };
        let mut issues: Vec<&Issue> = self.issues.iter().rev().collect();
        issues.retain(|issue| issue.is_in_asked_state(call) && has_labels(issue));
        if call.query("sort") == Some("updated") {
            issues.sort_by_key(|issue| Reverse(issue.last_change));
        }
        page(call, issues.into_iter().map(|it| self.issue_json(it)))
    }

    pub fn open_issue(&mut self, call: &Call) -> Reply {
        let number = self.add_issue(call);
        Reply::new(201, self.issue_json(self.issue(number)))
    }

    pub fn add_issue(&mut self, call: &Call) -> usize {
        let number = self.issues.len() + 1;
        self.issues.push(Issue {
            number,
            author: call.login,
            title: call.text("title"),
            body: call.text("body"),
            created_at: now(),
            ..Issue::default()
        });
        self.change(number).number
    }

    pub fn edit(&mut self, call: &Call, number: usize) {
        let old_title = self.issue(number).title.clone();
        if let Some(title) = call.body["title"].as_str().filter(|it| *it != old_title) {
            let rename = json!({ "from": old_title, "to": title });
            self.add_event(
                call,
                number,
                json!({ "event": "renamed", "rename": rename }),
            );
            self.change(number).title = title.to_owned();
        }
        let issue = self.change(number);
        if let Some(body) = call.body["body"].as_str().filter(|it| *it != issue.body) {
            issue.body = body.to_owned();
            issue.body_edited_at = Some(now());
        }
        if let Some(state) = call.body["state"].as_str() {
            issue.is_closed = state == "closed";
        }
    }

    pub fn add_labels(&mut self, call: &Call, number: usize) -> Reply {
        let labels: Vec<String> = serde_json::from_value(call.body["labels"].clone()).unwrap();
        for label in labels {
            if !self.issue(number).labels.contains(&label) {
                let event = json!({ "event": "labeled", "label": { "name": label } });
                self.add_event(call, number, event);
                self.change(number).labels.push(label);
            }
        }
        Reply::new(200, labels_json(self.issue(number)))
    }

    pub fn remove_label(&mut self, call: &Call, number: usize, label: &str) -> Reply {
        let event = json!({ "event": "unlabeled", "label": { "name": label } });
        self.add_event(call, number, event);
        self.change(number).labels.retain(|own| own != label);
        Reply::new(200, labels_json(self.issue(number)))
    }

    pub fn add_comment(&mut self, call: &Call, number: usize) -> Reply {
        if let Some(refusal) = refuse_long_body(call) {
            return refusal;
        }
        let comment = self.new_comment(call.login, &call.text("body"));
        self.change(number).comments.push(comment.clone());
        Reply::new(201, comment)
    }

    pub fn edit_comment(&mut self, call: &Call, id: u64) -> Reply {
        if let Some(refusal) = refuse_long_body(call) {
            return refusal;
        }
        let Some((number, index)) = self.find_comment(id) else {
            return Reply::not_found();
        };
        let comment = &mut self.change(number).comments[index];
        comment["body"] = call.text("body").into();
        comment["updated_at"] = now().into();
        Reply::new(200, comment.clone())
    }

    pub fn delete_comment(&mut self, id: u64) -> Reply {
        let Some((number, index)) = self.find_comment(id) else {
            return Reply::not_found();
        };
        self.change(number).comments.remove(index);
        Reply::new(204, Value::Null)
    }

    /// Returns the number of a comment's issue, and its place among that issue's comments.
    fn find_comment(&self, id: u64) -> Option<(usize, usize)> {
        self.issues.iter().find_map(|issue| {
            let index = issue.comments.iter().position(|it| it["id"] == id)?;
            Some((issue.number, index))
        })
    }

    pub fn new_comment(&mut self, login: &str, body: &str) -> Value {
        json!({
            "id": self.new_id(),
            "user": user(login),
            "body": body,
            "created_at": now(),
            "updated_at": now(),
        })
    }

    pub fn issue_json(&self, issue: &Issue) -> Value {
        let mut json = self.shared_json(issue);
        json["comments"] = issue.comments.len().into();
        if issue.pull.is_some() {
            json["pull_request"] = json!({ "html_url": json["html_url"] });
        }
        json
    }

    /// Returns the fields that an issue and a pull request both have.
    pub fn shared_json(&self, issue: &Issue) -> Value {
        let section = if issue.pull.is_some() {
            "pull"
        } else {
            "issues"
        };
        json!({
            "id": issue.number,
            "number": issue.number,
            "user": user(issue.author),
            "title": issue.title,
            "body": Some(&issue.body).filter(|body| !body.is_empty()),
            "labels": labels_json(issue),
            "state": issue.state(),
            "created_at": issue.created_at,
            "updated_at": issue.updated_at,
            "html_url": self.page_url(&format!("/{section}/{}", issue.number)),
        })
    }

    fn add_event(&mut self, call: &Call, number: usize, mut event: Value) {
        event["id"] = self.new_id().into();
        event["actor"] = user(call.login);
        event["created_at"] = now().into();
        self.change(number).events.push(event);
    }
}

pub(super) fn refuse_long_body(call: &Call) -> Option<Reply> {
    let is_too_long = call.text("body").chars().count() > MAX_BODY;
    is_too_long.then(|| Reply::invalid("Body is too long (maximum is 65536 characters)"))
}

fn labels_json(issue: &Issue) -> Value {
    issue
        .labels
        .iter()
        .map(|it| json!({ "name": it }))
        .collect()
}
