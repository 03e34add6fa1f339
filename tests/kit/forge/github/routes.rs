//! Which operation each path of the scripted GitHub leads to.

use serde_json::{Value, json};

use super::state::{State, can_write, page, user};
use super::{ACTIONS_LOGIN, Call, NAME, REPOSITORY, Reply, decode};
use crate::kit::forge::Who;

impl State {
    /// Answers a call. Returns `None` if the operation is not scripted.
    pub fn route(&mut self, call: &Call) -> Option<Reply> {
        if call.path == "/user" {
            return Some(match call.login {
                ACTIONS_LOGIN => Reply::failure(403, "Resource not accessible by integration"),
                login => Reply::new(200, user(login)),
            });
        }
        let segments: Vec<String> = call.path.split('/').skip(1).map(decode).collect();
        let segments: Vec<&str> = segments.iter().map(String::as_str).collect();
        let ["repos", owner, name, below @ ..] = segments.as_slice() else {
            return None;
        };
        if format!("/{owner}/{name}") != REPOSITORY {
            return Some(Reply::not_found());
        }

        Some(match (call.method.as_str(), below) {
            ("GET", []) => Reply::new(200, repository()),
            ("GET", ["collaborators", login, "permission"]) => permission(login),
            ("GET", ["issues"]) => self.list_issues(call),
            ("POST", ["issues"]) => self.open_issue(call),
            ("PATCH", ["issues", "comments", id]) => self.edit_comment(call, id.parse().ok()?),
            ("DELETE", ["issues", "comments", id]) => self.delete_comment(id.parse().ok()?),
            (_, ["issues", number, below @ ..]) => {
                self.route_issue(call, number.parse().ok()?, below)?
            }
            ("GET", ["pulls"]) => self.list_pulls(call),
            ("POST", ["pulls"]) => self.open_pull(call),
            (_, ["pulls", number, below @ ..]) => {
                self.route_pull(call, number.parse().ok()?, below)?
            }
            ("POST", ["statuses", commit]) => self.add_status(call, commit),
            ("GET", ["commits", commit, "status"]) => self.list_statuses(call, commit),
            ("GET", ["commits", commit, "check-runs"]) => self.list_jobs(call, commit),
            ("GET", ["actions", "jobs", id, "logs"]) => self.redirect_to_log(id),
            _ => return None,
        })
    }

    fn route_issue(&mut self, call: &Call, number: usize, below: &[&str]) -> Option<Reply> {
        if !(1..=self.issues.len()).contains(&number) {
            return Some(Reply::not_found());
        }
        Some(match (call.method.as_str(), below) {
            ("GET", []) => Reply::new(200, self.issue_json(self.issue(number))),
            ("PATCH", []) => {
                self.edit(call, number);
                Reply::new(200, self.issue_json(self.issue(number)))
            }
            ("GET", ["events"]) => page(call, self.issue(number).events.clone()),
            ("GET", ["comments"]) => page(call, self.issue(number).comments.clone()),
            ("POST", ["comments"]) => self.add_comment(call, number),
            (_, ["labels", ..]) if !can_write(call.login) => Reply::failure(403, "Forbidden"),
            ("POST", ["labels"]) => self.add_labels(call, number),
            ("DELETE", ["labels", label]) => self.remove_label(call, number, label),
            _ => return None,
        })
    }

    fn route_pull(&mut self, call: &Call, number: usize, below: &[&str]) -> Option<Reply> {
        let issue = self.issues.get(number.wrapping_sub(1));
        let Some(pull) = issue.and_then(|issue| issue.pull.as_ref()) else {
            return Some(Reply::not_found());
        };
        Some(match (call.method.as_str(), below) {
            ("GET", []) => Reply::new(200, self.full_pull_json(number)),
            ("PATCH", []) => {
                self.edit(call, number);
                Reply::new(200, self.full_pull_json(number))
            }
            ("GET", ["reviews"]) => page(call, pull.reviews.clone()),
            ("POST", ["reviews"]) => self.add_review(call, number),
            ("GET", ["comments"]) => page(call, pull.inline_comments.clone()),
            ("POST", ["comments", id, "replies"]) => self.add_reply(call, number, id.parse().ok()?),
            ("PUT", ["merge"]) => self.merge(call, number),
            _ => return None,
        })
    }

    pub fn graphql(&mut self, call: &Call) -> Reply {
        let query = call.text("query");
        let variables = &call.body["variables"];
        if query.contains("lastEditedAt") {
            let issue = self.issue(variables["number"].as_u64().unwrap() as usize);
            let issue = json!({ "lastEditedAt": issue.body_edited_at });
            return Reply::new(200, json!({ "data": { "repository": { "issue": issue } } }));
        }

        let is_draft = query.contains("convertPullRequestToDraft");
        let is_known = is_draft || query.contains("markPullRequestReadyForReview");
        if !is_known || (is_draft && !self.allows_drafts) {
            return Reply::new(
                200,
                json!({ "errors": [{ "message": "That cannot be done" }] }),
            );
        }
        let number = variables["id"].as_str().unwrap().trim_start_matches("PR_");
        self.change_pull(number.parse().unwrap()).is_draft = is_draft;
        Reply::new(200, json!({ "data": {} }))
    }
}

pub(super) fn repository() -> Value {
    json!({
        "id": 1,
        "name": NAME,
        "owner": user(Who::Maintainer.login()),
        "default_branch": "main",
        "allow_merge_commit": true,
        "allow_squash_merge": true,
        "allow_rebase_merge": false,
    })
}

fn permission(login: &str) -> Reply {
    let permission = match Who::ALL.into_iter().find(|who| who.login() == login) {
        Some(Who::Maintainer) => "admin",
        Some(Who::Bot) => "write",
        Some(Who::Stranger) => "read",
        None => return Reply::not_found(),
    };
    Reply::new(
        200,
        json!({ "permission": permission, "user": user(login) }),
    )
}
