//! The lines for a job's own events: its breaker, its sessions and its state as a task.

use ralph::policy::breaker::Breaker;
use ralph::policy::event::{Blockage, CommitEnd, JobEnd, MAIN, Objection, Subtask};
use ralph::policy::session::SessionEnd;
use ralph::policy::tasks::Status;
use ralph::source::plan::GOAL_PREFIX;
use ralph::text::{count, short_id};

use super::Line;
use crate::view::words;

pub(super) fn checkpoint(number: u64) -> Line {
    let text = format!("{number} holds the files as they are");
    Line::verbose("Checkpoint", text)
}

/// Says why a task failed. A plan or a goal gets no line, since the run's end says the same.
pub(super) fn ended(job: &str, end: &JobEnd) -> Option<Line> {
    let is_task = job != MAIN && !job.starts_with(GOAL_PREFIX);
    if !is_task || !Status::after(&end.ending).has_failed() {
        return None;
    }
    Some(Line::bad("Ended", &end.ending.why).with(&end.ending.details))
}

pub(super) fn breaker_changed(to: Breaker, reason: &str) -> Line {
    match to {
        Breaker::Closed => Line::good("Breaker", "CLOSED: the work is moving again"),
        Breaker::HalfOpen => {
            let text = format!("HALF_OPEN: {reason}; one more try, in a fresh session");
            Line::caution("Breaker", text)
        }
        Breaker::Open => Line::bad("Breaker", format!("OPEN: {reason}")),
    }
}

pub(super) fn breaker_lifted(reason: &str) -> Line {
    let text = format!("HALF_OPEN: {reason}, so the job gets another try");
    Line::caution("Breaker", text)
}

pub(super) fn session_ended(reason: SessionEnd) -> Line {
    if reason.is_handover() {
        Line::good("Hand-over", "a new session starts from the notes")
    } else {
        Line::verbose("Session", format!("ended: {}", reason.name()))
    }
}

pub(super) fn task_changed(title: &str, status: Status) -> Line {
    match status {
        Status::InProgress => Line::good("Task", title),
        Status::Completed => Line::good("Completed", title),
        Status::Failed | Status::VerifyFailed => {
            Line::bad("Failed", format!("{title} ({})", status.name()))
        }
        Status::Pending | Status::Verifying | Status::VerifyRetry => {
            Line::verbose("Task", status.name())
        }
    }
}

pub(super) fn split(subtasks: &[Subtask]) -> Line {
    let text = format!("into {}", count(subtasks.len(), "subtask"));
    let titles = subtasks
        .iter()
        .map(|subtask| format!("{}: {}", subtask.id, subtask.title));
    Line::good("Split", text).with(titles)
}

pub(super) fn merged(branch: &str, commit: &str) -> Line {
    Line::good("Merged", format!("{branch}, as {}", short_id(commit)))
}

pub(super) fn pushed(branch: &str, commit: &str) -> Line {
    Line::good("Pushed", format!("{branch}, as {}", short_id(commit)))
}

pub(super) fn pull_request(url: &str, is_a_draft: bool) -> Line {
    match is_a_draft {
        true => Line::caution("Pull request", format!("{url}, as a draft")),
        false => Line::good("Pull request", url),
    }
}

pub(super) fn committed(end: &CommitEnd) -> Option<Line> {
    Some(match &end.objection {
        None => Line::good("Committed", end.subject.as_ref()?),
        Some(Objection::Hook { output }) => {
            let said = words::last_lines(output);
            Line::caution("No commit", "a git hook refuses; the worker gets its words").with(said)
        }
        Some(Objection::Nested { folders }) => {
            Line::caution("No commit", "these folders are repositories of their own").with(folders)
        }
    })
}

pub(super) fn blocked(blockage: &Blockage) -> Line {
    let Blockage { branch, cause } = blockage;
    Line::caution(
        "Not merged",
        format!("the work waits on {branch}, since {cause}"),
    )
}
