//! The findings of `ralph room check`, in words.

use ralph::error::explain;
use ralph::room::Room;
use ralph::room::check::{Defect, Finding, Resource};
use ralph::text::count;
use serde::Serialize;

use crate::view::console::{self, Format, say, show};
use crate::view::lines::Line;

/// A finding in words. Its fields are the keys of `ralph room check --json`.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct WordedFinding {
    place: String,
    problem: String,
    remedy: String,
}

impl WordedFinding {
    fn line(&self) -> Line {
        let text = format!("{}: {}", self.place, self.problem);
        Line::bad("Finding", text).with([format!("remedy: {}", self.remedy)])
    }
}

/// Prints the findings, or that there are none.
pub fn findings(room: &Room, findings: &[Finding], format: Format) {
    let worded = word(room, findings);
    if format == Format::Json {
        console::json(&worded);
    } else if worded.is_empty() {
        let agents = count(room.agents.len(), "agent");
        say("Clean", format!("nothing to mend for {agents}"));
    } else {
        for finding in &worded {
            show(&finding.line());
        }
    }
}

/// Words the findings, sorts them by their place, and drops those that read the same.
fn word(room: &Room, findings: &[Finding]) -> Vec<WordedFinding> {
    let mut worded: Vec<WordedFinding> = findings
        .iter()
        .map(|finding| WordedFinding {
            place: place(room, finding),
            problem: problem(room, &finding.defect),
            remedy: remedy(&finding.defect),
        })
        .collect();
    worded.sort();
    worded.dedup();
    worded
}

fn place(room: &Room, finding: &Finding) -> String {
    let path = room.relative(&finding.path);
    match finding.line {
        Some(line) => format!("{path}:{line}"),
        None => path,
    }
}

fn problem(room: &Room, defect: &Defect) -> String {
    match defect {
        Defect::Unreadable(error) => format!("{error:#}"),
        Defect::MisspelledSetting { agent, key, .. } => {
            format!("`{key}` of {agent} is no setting, and has no effect")
        }
        Defect::MissingWorkdir { agent, workdir } => {
            let workdir = workdir.display();
            format!("the `workdir` of {agent}, {workdir}, does not exist")
        }
        Defect::ExposedPort { agent, port } => {
            format!("port {port} of {agent} is open beyond loopback")
        }
        Defect::MissingDocument { agent } => {
            format!("{agent} is registered, but this document is missing or empty")
        }
        Defect::UnfilledForm { lines } => {
            format!("the form is unfilled on {}", count(*lines, "line"))
        }
        Defect::MissingFolders { agent, folders } => {
            let names: Vec<String> = folders.iter().map(|name| format!("{name}/")).collect();
            format!("the queue of {agent} is missing {}", names.join(", "))
        }
        Defect::AbandonedTask { .. } => "this task is stuck in working/: no server holds it".into(),
        Defect::NotALetter => "this is no Markdown file, so no server takes it".into(),
        Defect::UnregisteredAgent => "this agent is not in the registry".into(),
        Defect::UnregisteredMailbox => {
            "this queue is no registered agent's, so nobody works it".into()
        }
        Defect::Shared { resource, agents } => {
            let resource = describe(room, resource);
            format!("{resource} is used twice: by {}", agents.join(" and "))
        }
        Defect::Secret { name } => format!("a secret's value stands here ({name})"),
    }
}

fn remedy(defect: &Defect) -> String {
    match defect {
        Defect::Unreadable(error) => {
            let (_, hint) = explain(error);
            hint.unwrap_or_default()
        }
        Defect::MisspelledSetting { meant, .. } => format!("write `{meant}`"),
        Defect::MissingWorkdir { .. } => "create it, or correct the entry".into(),
        Defect::ExposedPort { .. } => {
            "bind it to 127.0.0.1, and reach it through an SSH tunnel".into()
        }
        Defect::MissingDocument { .. } => "write it, or remove the agent from the registry".into(),
        Defect::UnfilledForm { .. } => "fill in each blank, or delete its line".into(),
        Defect::MissingFolders { .. } => {
            "create them, or correct `task_queue` in the registry".into()
        }
        Defect::AbandonedTask { agent } => format!("`ralph room serve {agent}` takes it up again"),
        Defect::NotALetter => "make it a plain file whose name ends in .md".into(),
        Defect::UnregisteredAgent => {
            "register it with `ralph room add`, which keeps its documents, or remove the folder"
                .into()
        }
        Defect::UnregisteredMailbox => "name it as an agent's `task_queue`, or remove it".into(),
        Defect::Shared { .. } => {
            "give each its own, in the registry and in its docker-compose.yml".into()
        }
        Defect::Secret { .. } => "move it to the .env of the agent's data folder, and rotate it \
                                  if it was ever committed"
            .into(),
    }
}

fn describe(room: &Room, resource: &Resource) -> String {
    match resource {
        Resource::Port(number) => format!("port {number}"),
        Resource::DataFolder(path) => format!("the data folder {}", room.relative(path)),
        Resource::Mailbox(path) => format!("the queue {}", room.relative(path)),
    }
}
