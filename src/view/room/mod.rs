//! What the commands of `ralph room` print.

mod findings;

use ralph::room::backup::Summary;
use ralph::room::desk::Standing;
use ralph::room::letter::Answer;
use ralph::text::{self, count};
use ralph::written::Written;
use serde_json::json;

pub use self::findings::findings;
use crate::view::console::{self, Format, out, remark, say, show};
use crate::view::lines::Line;
use crate::view::{start, words};

/// Reports a new room.
pub fn created(written: &Written) {
    start::written(written);
    say("Next", "in that folder, `ralph room add NAME --role \"…\"`");
}

/// Reports a new agent.
pub fn added(name: &str, written: &Written) {
    start::written(written);
    let next =
        format!("`ralph room send {name} \"…\"` gives it a task, and `ralph room serve` works it");
    say("Next", next);
}

/// Lists the agents, with their tasks and their cost.
pub fn standings(standings: &[Standing], format: Format) {
    if format == Format::Json {
        return console::json(&standings);
    }
    let heading = [
        "Agent", "Worker", "Served", "Waiting", "Working", "Finished", "Cost", "Role",
    ];
    let rows = standings.iter().map(|agent| {
        [
            agent.name.clone(),
            agent.worker.clone(),
            if agent.served { "yes" } else { "no" }.to_owned(),
            agent.waiting.to_string(),
            agent.working.to_string(),
            agent.finished.to_string(),
            words::total_cost(&agent.spent),
            agent.role.clone(),
        ]
    });
    console::table(heading, rows);
}

/// Prints the id of a task that was sent.
pub fn sent(id: &str, format: Format) {
    match format {
        Format::Json => out(json!({ "task_id": id })),
        Format::Text => out(id),
    }
}

/// Says that a task was sent, and that Ralph waits for its result.
pub fn awaiting(id: &str, agent: Option<&Standing>) {
    let mut line = Line::good("Sent", format!("{id}; waiting for its result"));
    if !agent.is_some_and(|agent| agent.served) {
        let hint = "nobody serves this agent yet: run `ralph room serve` in another terminal";
        line = line.with([hint]);
    }
    remark(&line);
}

/// Prints one result in full.
pub fn answer(answer: &Answer, format: Format) {
    if format == Format::Json {
        return console::json(answer);
    }
    let Answer {
        task_id,
        status,
        completed_by,
        body,
        ..
    } = answer;
    let whole = format!("{task_id}: {status}, by {completed_by}\n\n{body}");
    out(text::plain(&whole));
}

/// Lists results. The one result of the task that is `wanted` is printed in full.
pub fn results(answers: &[Answer], wanted: Option<&str>, format: Format) {
    if format == Format::Json {
        return console::json(&answers);
    }
    if let [only] = answers
        && wanted == Some(&only.task_id)
    {
        return answer(only, format);
    }
    let rows = answers.iter().map(|answer| {
        [
            answer.task_id.clone(),
            answer.completed_by.clone(),
            answer.status.clone(),
            answer.summary(),
        ]
    });
    console::table(["Task", "Agent", "State", "Result"], rows);
}

pub fn approved() {
    let text = "the task goes on as soon as its agent is served";
    say("Approved", text);
}

pub fn rejected() {
    say("Rejected", "the task is ended, and its result says why");
}

/// Reports a backup.
pub fn saved(summary: &Summary, format: Format) {
    if format == Format::Json {
        return console::json(summary);
    }
    let files = count(summary.files, "file");
    say("Saved", format!("{files} to {}", summary.archive.display()));
    secrets("Left out", summary);
}

/// Reports a restore.
pub fn restored(summary: &Summary, format: Format) {
    if format == Format::Json {
        return console::json(summary);
    }
    let files = count(summary.files, "file");
    let archive = summary.archive.display();
    say("Restored", format!("{files} from {archive}"));
    secrets("Put back", summary);
}

fn secrets(label: &str, summary: &Summary) {
    if !summary.secrets.is_empty() {
        let line = Line::caution(label, "these secrets, which no backup holds:");
        show(&line.with(&summary.secrets));
    }
}
