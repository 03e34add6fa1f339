//! The scripted GitHub's pull requests, reviews and merges.

use regex::Regex;
use serde_json::{Value, json};

use super::issues::refuse_long_body;
use super::routes::repository;
use super::state::{Issue, Pull, State, can_write, now, page, user};
use super::{Call, Reply};
use crate::kit::forge::Who;

/// The words with which a pull request closes an issue, such as `Fixes #3`.
const CLOSING_KEYWORD: &str = r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #([0-9]+)";

impl State {
    pub fn list_pulls(&self, call: &Call) -> Reply {
        let is_asked_for = |(issue, pull): &(&Issue, &Pull)| {
            let head = call.query("head");
            issue.is_in_asked_state(call) && head.is_none_or(|it| it == label_of(&pull.branch))
        };
        let pulls = self.pulls().rev().filter(is_asked_for);
        page(call, pulls.map(|(issue, _)| self.pull_json(issue.number)))
    }

    pub fn open_pull(&mut self, call: &Call) -> Reply {
        let branch = call.text("head");
        let base = call.text("base");
        let is_draft = call.body["draft"] == true;
        let (Some(commit), Some(_)) = (self.bare.tip(&branch), self.bare.tip(&base)) else {
            return Reply::invalid("The head or the base is no branch");
        };
        let is_the_same = |(issue, pull): (&Issue, &Pull)| {
            !issue.is_closed && pull.branch == branch && pull.base == base
        };
        if self.pulls().any(is_the_same) {
            let label = label_of(&branch);
            return Reply::invalid(&format!("A pull request already exists for {label}."));
        }
        if self.bare.contains(&base, &commit) {
            return Reply::invalid(&format!("No commits between {base} and {branch}"));
        }
        if is_draft && !self.allows_drafts {
            return Reply::invalid("Draft pull requests are not supported in this repository.");
        }
        if let Some(refusal) = refuse_long_body(call) {
            return refusal;
        }

        let number = self.add_issue(call);
        self.bare.set(&format!("refs/pull/{number}/head"), &commit);
        self.change(number).pull = Some(Pull {
            branch,
            commit,
            base,
            is_draft,
            ..Pull::default()
        });
        Reply::new(201, self.full_pull_json(number))
    }

    /// Moves each open pull request to its branch's tip, and closes it if the branch is gone.
    pub fn follow_branches(&mut self) {
        let tips = self.bare.tips();
        let mut moved = Vec::new();
        for (issue, pull) in self.pulls().filter(|(issue, _)| !issue.is_closed) {
            let tip = tips.get(&pull.branch);
            if tip != Some(&pull.commit) {
                moved.push((issue.number, tip));
            }
        }
        for (number, tip) in moved {
            let Some(tip) = tip else {
                self.change(number).is_closed = true;
                continue;
            };
            self.bare.set(&format!("refs/pull/{number}/head"), tip);
            self.change_pull(number).commit.clone_from(tip);
        }
    }

    pub fn add_review(&mut self, call: &Call, number: usize) -> Reply {
        let state = match call.body["event"].as_str() {
            Some("APPROVE") => "APPROVED",
            Some("REQUEST_CHANGES") => "CHANGES_REQUESTED",
            Some(_) => "COMMENTED",
            None => "PENDING",
        };
        let review = self.store_review(call.login, number, state, &call.text("body"));
        for given in call.body["comments"].as_array().into_iter().flatten() {
            let pull = self.pull(number);
            let path = given["path"].as_str().unwrap();
            let diff_hunk = self.bare.diff(&pull.base, &pull.commit, path);
            let mut comment = self.new_comment(call.login, given["body"].as_str().unwrap());
            comment["pull_request_review_id"] = review["id"].clone();
            comment["path"] = path.into();
            comment["line"] = given["line"].clone();
            comment["side"] = "RIGHT".into();
            comment["diff_hunk"] = diff_hunk.into();
            self.change_pull(number).inline_comments.push(comment);
        }
        Reply::new(200, review)
    }

    pub fn add_reply(&mut self, call: &Call, number: usize, id: u64) -> Reply {
        let mut comments = self.pull(number).inline_comments.iter();
        let first = comments.find(|it| it["id"] == id && it["in_reply_to_id"].is_null());
        let Some(first) = first.cloned() else {
            return Reply::not_found();
        };
        // GitHub wraps each reply in a review that says nothing.
        let review = self.store_review(call.login, number, "COMMENTED", "");
        let mut reply = self.new_comment(call.login, &call.text("body"));
        for field in ["path", "line", "side", "diff_hunk"] {
            reply[field] = first[field].clone();
        }
        reply["in_reply_to_id"] = id.into();
        reply["pull_request_review_id"] = review["id"].clone();
        self.change_pull(number).inline_comments.push(reply.clone());
        Reply::new(201, reply)
    }

    pub fn merge(&mut self, call: &Call, number: usize) -> Reply {
        let pull = self.pull(number);
        if call.body["sha"]
            .as_str()
            .is_some_and(|it| it != pull.commit)
        {
            return Reply::failure(
                409,
                "Head branch was modified. Review and try the merge again.",
            );
        }
        if let Some(obstacle) = self.obstacle_to_merging(call, number) {
            return Reply::failure(405, obstacle);
        }
        let mut parents = vec![pull.base.as_str()];
        if call.body["merge_method"] != "squash" {
            parents.push(&pull.commit);
        }
        let Some(tree) = self.bare.merged_tree(&pull.base, &pull.commit) else {
            return Reply::failure(405, "Pull Request is not mergeable");
        };
        let commit = self
            .bare
            .commit(&tree, &parents, &format!("Merge pull request #{number}"));
        self.bare.set(&format!("refs/heads/{}", pull.base), &commit);

        if pull.base == "main" {
            self.close_issues_named_by(number);
        }
        self.change(number).is_closed = true;
        self.change_pull(number).merged_at = Some(now());
        Reply::new(
            200,
            json!({ "sha": commit, "merged": true, "message": "Merged" }),
        )
    }

    /// Returns the JSON for one pull request alone, which has more than a list gives.
    pub fn full_pull_json(&self, number: usize) -> Value {
        let pull = self.pull(number);
        let mut json = self.pull_json(number);
        json["merged"] = pull.merged_at.is_some().into();
        json["mergeable"] = self
            .bare
            .merged_tree(&pull.base, &pull.commit)
            .is_some()
            .into();
        json
    }

    pub fn change_pull(&mut self, number: usize) -> &mut Pull {
        self.change(number).pull.as_mut().unwrap()
    }

    fn obstacle_to_merging(&self, call: &Call, number: usize) -> Option<&'static str> {
        let pull = self.pull(number);
        let approves = |review: &Value| {
            review["state"] == "APPROVED" && can_write(review["user"]["login"].as_str().unwrap())
        };
        if self.issue(number).is_closed {
            Some("Pull Request is not mergeable")
        } else if pull.is_draft {
            Some("Pull Request is still a draft")
        } else if call.body["merge_method"] == "rebase" {
            Some("Rebase merges are not allowed on this repository.")
        } else if self.bare.is_protected(&pull.base) && !pull.reviews.iter().any(approves) {
            Some("At least 1 approving review is required by reviewers with write access.")
        } else {
            None
        }
    }

    fn close_issues_named_by(&mut self, number: usize) {
        let body = self.issue(number).body.clone();
        for keyword in Regex::new(CLOSING_KEYWORD).unwrap().captures_iter(&body) {
            let named = keyword[1].parse().unwrap_or_default();
            if (1..=self.issues.len()).contains(&named) {
                self.change(named).is_closed = true;
            }
        }
    }

    fn store_review(&mut self, login: &str, number: usize, state: &str, body: &str) -> Value {
        let id = self.new_id();
        let mut review = json!({ "id": id, "user": user(login), "state": state, "body": body });
        if state != "PENDING" {
            review["submitted_at"] = now().into();
        }
        self.change_pull(number).reviews.push(review.clone());
        review
    }

    fn pull_json(&self, number: usize) -> Value {
        let pull = self.pull(number);
        let side =
            |branch| json!({ "ref": branch, "label": label_of(branch), "repo": repository() });
        let mut json = self.shared_json(self.issue(number));
        json["node_id"] = format!("PR_{number}").into();
        json["draft"] = pull.is_draft.into();
        json["merged_at"] = pull.merged_at.clone().into();
        json["base"] = side(&pull.base);
        json["head"] = side(&pull.branch);
        json["head"]["sha"] = pull.commit.as_str().into();
        json
    }

    fn pull(&self, number: usize) -> &Pull {
        self.issue(number).pull.as_ref().unwrap()
    }

    fn pulls(&self) -> impl DoubleEndedIterator<Item = (&Issue, &Pull)> {
        let issues = self.issues.iter();
        issues.filter_map(|issue| Some((issue, issue.pull.as_ref()?)))
    }
}

fn label_of(branch: &str) -> String {
    format!("{}:{branch}", Who::Maintainer.login())
}
