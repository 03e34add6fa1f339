//! The scripted GitHub's commit statuses, and its jobs of Actions with their logs.

use serde_json::{Value, json};

use super::state::{State, page};
use super::{Call, GitHub, Reply};

pub(super) struct Job {
    commit: String,
    log: String,
    check_run: Value,
}

impl GitHub {
    /// Reports a job of a workflow. Its state is `pending`, or a check run's conclusion.
    pub fn add_job(&self, commit: &str, workflow: &str, name: &str, state: &str, log: &str) {
        let conclusion = Some(state).filter(|state| *state != "pending");
        let mut github = self.state();
        let check_run = json!({
            "id": github.new_id(),
            "name": name,
            "head_sha": commit,
            "status": if conclusion.is_some() { "completed" } else { "in_progress" },
            "conclusion": conclusion,
            "output": { "title": format!("{name}: {state}") },
            "app": { "slug": "github-actions" },
            "check_suite": { "id": ralph::text::digest(workflow) % 1_000_000 },
        });
        github.jobs.push(Job {
            commit: commit.to_owned(),
            log: log.to_owned(),
            check_run,
        });
    }
}

impl State {
    pub fn add_status(&mut self, call: &Call, commit: &str) -> Reply {
        let mut status = call.body.clone();
        status["id"] = self.new_id().into();
        self.statuses
            .retain(|(own, older)| own != commit || older["context"] != status["context"]);
        self.statuses.push((commit.to_owned(), status.clone()));
        Reply::new(201, status)
    }

    pub fn list_statuses(&self, call: &Call, commit: &str) -> Reply {
        let statuses = self.statuses.iter().filter(|(own, _)| own == commit);
        counted_page(
            call,
            "statuses",
            statuses.map(|(_, it)| it.clone()).collect(),
        )
    }

    pub fn list_jobs(&self, call: &Call, commit: &str) -> Reply {
        let jobs = self.jobs.iter().rev().filter(|job| job.commit == commit);
        counted_page(
            call,
            "check_runs",
            jobs.map(|it| it.check_run.clone()).collect(),
        )
    }

    pub fn redirect_to_log(&self, id: &str) -> Reply {
        let mut reply = Reply::new(302, Value::Null);
        reply
            .headers
            .push(format!("location: {}/{id}", self.log_store));
        reply
    }

    pub fn log_of(&self, id: &str) -> String {
        let id: u64 = id.parse().unwrap();
        let job = self.jobs.iter().find(|job| job.check_run["id"] == id);
        job.unwrap().log.clone()
    }
}

fn counted_page(call: &Call, field: &str, items: Vec<Value>) -> Reply {
    let count = items.len();
    let mut reply = page(call, items);
    reply.body = json!({ "total_count": count, field: reply.body });
    reply
}
