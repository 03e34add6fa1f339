//! What people do in a repository, and what they see there.

use std::fs;

use chrono::Utc;
use ralph::policy::forge::Kind;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Hub, Who, git};
use crate::kit::until;

impl Hub {
    /// Opens an issue, and returns its number.
    pub fn open_issue(&self, who: Who, title: &str, body: &str) -> u64 {
        let issue = json!({ "title": title, "body": body });
        let issue = self.call(who, "POST", "/issues", issue);
        issue["number"].as_u64().unwrap()
    }

    /// Sets an issue's `title` or its `body`. Forges count in seconds, so the edit is given a
    /// second in which nothing else happens.
    pub fn edit_issue(&self, who: Who, number: u64, field: &str, text: &str) {
        await_next_second();
        let path = format!("/issues/{number}");
        self.call(who, "PATCH", &path, json!({ field: text }));
        await_next_second();
    }

    /// Closes an issue, or a pull request without merging it.
    pub fn close(&self, who: Who, number: u64) {
        let path = format!("/issues/{number}");
        self.call(who, "PATCH", &path, json!({ "state": "closed" }));
    }

    pub fn label(&self, who: Who, number: u64, label: &str) {
        if self.kind == Kind::Gitea && self.label_id(label).is_none() {
            let new = json!({ "name": label, "color": "#336699" });
            self.call(Who::Maintainer, "POST", "/labels", new);
        }
        let path = format!("/issues/{number}/labels");
        self.call(who, "POST", &path, json!({ "labels": [label] }));
    }

    pub fn unlabel(&self, who: Who, number: u64, label: &str) {
        let label = match self.kind {
            Kind::GitHub => label.replace(' ', "%20"),
            Kind::Gitea => self.label_id(label).unwrap().to_string(),
        };
        let path = format!("/issues/{number}/labels/{label}");
        self.call(who, "DELETE", &path, Value::Null);
    }

    /// Comments on an issue, or in a pull request's conversation.
    pub fn comment(&self, who: Who, number: u64, body: &str) {
        let path = format!("/issues/{number}/comments");
        self.call(who, "POST", &path, json!({ "body": body }));
    }

    /// Submits a review that only comments. Each inline comment is a path, a line and a text.
    pub fn review(&self, who: Who, number: u64, body: &str, inline: &[(&str, u64, &str)]) {
        self.write_review(who, number, Some("COMMENT"), body, inline);
    }

    /// Writes such a review, and does not submit it.
    pub fn draft_review(&self, who: Who, number: u64, body: &str, inline: &[(&str, u64, &str)]) {
        self.write_review(who, number, None, body, inline);
    }

    pub fn request_changes(&self, who: Who, number: u64, body: &str) {
        self.write_review(who, number, Some("REQUEST_CHANGES"), body, &[]);
    }

    pub fn approve(&self, who: Who, number: u64) {
        let event = match self.kind {
            Kind::GitHub => "APPROVE",
            Kind::Gitea => "APPROVED",
        };
        self.write_review(who, number, Some(event), "", &[]);
    }

    /// Reports a check as `pending`, `success` or `failure`. On GitHub it is a job of Actions with
    /// this log. On Gitea it is a status, and the log is its description.
    pub fn set_ci(&self, commit: &str, name: &str, state: &str, log: &str) {
        match self.kind {
            Kind::GitHub => self.github().add_job(commit, "ci", name, state, log),
            Kind::Gitea => self.set_status(commit, name, state, log),
        }
    }

    /// Reports a check as a service outside the forge would.
    pub fn set_status(&self, commit: &str, name: &str, state: &str, description: &str) {
        let status = json!({ "context": name, "state": state, "description": description });
        let path = format!("/statuses/{commit}");
        self.call(Who::Maintainer, "POST", &path, status);
    }

    /// Forbids pushes to a branch, and merges into it that the maintainer has not approved.
    pub fn protect(&self, branch: &str) {
        if self.kind == Kind::GitHub {
            return self.github().protect(branch);
        }
        let rule = json!({ "rule_name": branch, "enable_push": false, "required_approvals": 1 });
        self.call(Who::Maintainer, "POST", "/branch_protections", rule);
    }

    /// Pushes a commit that writes one file, and returns its id. A new branch starts from `main`.
    pub fn commit(&self, who: Who, branch: &str, file: &str, content: &str) -> String {
        let clone = TempDir::new().unwrap();
        let git = |arguments: &[&str]| git(clone.path(), who.login(), arguments);
        git(&["clone", "-q", &self.origin_for(who), "."]).unwrap();
        if git(&["switch", "-q", branch]).is_err() {
            git(&["checkout", "-q", "-B", branch]).unwrap();
        }
        let path = clone.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        git(&["add", "-A"]).unwrap();
        git(&["commit", "-q", "-m", &format!("Write {file}")]).unwrap();
        git(&["push", "-q", "origin", branch]).unwrap();
        self.await_first_push();
        git(&["rev-parse", "HEAD"]).unwrap()
    }

    /// Gitea takes a moment to notice that a repository is no longer empty, and until then it has
    /// no pull requests.
    pub(super) fn await_first_push(&self) {
        until("the repository is not empty", || {
            self.get("")["empty"] != true
        });
    }

    /// Returns the forge's own JSON for an issue. Both have `state`, `title`, `body` and `labels`.
    pub fn issue(&self, number: u64) -> Value {
        self.get(&format!("/issues/{number}"))
    }

    /// Returns the texts that someone has written on an issue, or in a pull request's conversation.
    pub fn comments_by(&self, login: &str, number: u64) -> Vec<String> {
        let path = format!("/issues/{number}/comments");
        let comments = match self.kind {
            Kind::GitHub => self.all(&path),
            Kind::Gitea => items(self.get(&path)),
        };
        bodies_by(login, &comments)
    }

    /// Returns the texts of someone's inline comments on a pull request.
    pub fn inline_comments_by(&self, login: &str, number: u64) -> Vec<String> {
        if self.kind == Kind::GitHub {
            return bodies_by(login, &self.all(&format!("/pulls/{number}/comments")));
        }
        let path = format!("/pulls/{number}/reviews");
        let mut comments = Vec::new();
        for review in self.all(&path) {
            comments.extend(items(
                self.get(&format!("{path}/{}/comments", review["id"])),
            ));
        }
        bodies_by(login, &comments)
    }

    /// Returns the forge's own JSON for every pull request, oldest first. Both have `number`,
    /// `title`, `body`, `state`, `draft`, `merged_at`, `html_url`, `head.ref` and `head.sha`.
    pub fn pulls(&self) -> Vec<Value> {
        let mut pulls = self.all("/pulls?state=all");
        pulls.sort_by_key(|pull| pull["number"].as_u64());
        pulls
    }

    fn write_review(
        &self,
        who: Who,
        number: u64,
        event: Option<&str>,
        body: &str,
        inline: &[(&str, u64, &str)],
    ) {
        let line_field = match self.kind {
            Kind::GitHub => "line",
            Kind::Gitea => "new_position",
        };
        let comments: Vec<Value> = inline
            .iter()
            .map(|(path, line, text)| json!({ "path": path, line_field: line, "body": text }))
            .collect();
        let mut review = json!({ "body": body, "comments": comments });
        if let Some(event) = event {
            review["event"] = event.into();
        }
        self.call(who, "POST", &format!("/pulls/{number}/reviews"), review);
    }

    fn label_id(&self, name: &str) -> Option<u64> {
        let labels = items(self.get("/labels"));
        labels.iter().find(|label| label["name"] == name)?["id"].as_u64()
    }

    fn get(&self, path: &str) -> Value {
        self.call(Who::Maintainer, "GET", path, Value::Null)
    }

    fn all(&self, path: &str) -> Vec<Value> {
        let separator = if path.contains('?') { '&' } else { '?' };
        let pages = (1..).map(|page| items(self.get(&format!("{path}{separator}page={page}"))));
        pages
            .take_while(|page| !page.is_empty())
            .flatten()
            .collect()
    }
}

fn items(list: Value) -> Vec<Value> {
    serde_json::from_value(list).unwrap()
}

fn bodies_by(login: &str, comments: &[Value]) -> Vec<String> {
    let own = comments.iter().filter(|it| it["user"]["login"] == login);
    own.map(|it| it["body"].as_str().unwrap().into()).collect()
}

pub(super) fn await_next_second() {
    let second = Utc::now().timestamp();
    until("the next second", || Utc::now().timestamp() > second);
}
