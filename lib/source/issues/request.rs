//! Turns a case into a job: what the worker is asked, and what it may spend.

use anyhow::Result;
use serde_json::{Value, json};

use super::Shared;
use super::look::{Look, Scope, caps_of_a_case, maintainers_comments, read_issue};
use crate::error::problem;
use crate::forge::{Origin, Patience};
use crate::policy::budget::{self, Caps};
use crate::policy::event::Event;
use crate::policy::forge::record::Record;
use crate::policy::forge::{CiState, Feedback, FeedbackKind, Issue, without_the_hidden};
use crate::policy::tasks::{Status, Task};
use crate::source::Assignment;
use crate::templates;
use crate::text;

const MAX_BODY_BYTES: usize = 66_000;
const MAX_COMMENT_BYTES: usize = 8000;
/// How many of the latest comments on an issue the worker gets.
const MAX_COMMENTS: usize = 50;
const MAX_FAILED_CHECKS: usize = 5;
const MAX_LOG_BYTES: usize = 16_000;
const MAX_HUNK_BYTES: usize = 1500;

/// Returns an issue as a goal, and its author if they have no write access.
pub async fn goal_of(origin: &Origin, number: u64) -> Result<(String, Option<String>)> {
    let read = async || {
        let issue = read_issue(origin, number).await?;
        let comments = origin.forge.comments(number).await?;
        let comments = maintainers_comments(origin, comments).await?;
        let is_a_strangers = !origin.forge.can_write(&issue.author).await?;
        Ok((issue, comments, is_a_strangers))
    };
    let (issue, comments, is_a_strangers) = Patience::BRIEF.with(read).await?;
    if !issue.is_open {
        let cause = format!("issue #{number} is closed");
        return Err(problem(cause, "reopen it, if it is still to be done"));
    }
    let goal = in_words(&issue, &comments);
    Ok((goal, is_a_strangers.then_some(issue.author)))
}

/// Returns an issue's title, its text, and what maintainers have added.
fn in_words(issue: &Issue, comments: &[Feedback]) -> String {
    let title = text::line(&issue.title, MAX_COMMENT_BYTES);
    let mut words = format!("{title}\n\n{}", as_it_is_shown(&issue.body, MAX_BODY_BYTES));
    for Feedback { comment, .. } in &comments[comments.len().saturating_sub(MAX_COMMENTS)..] {
        let body = as_it_is_shown(&comment.body, MAX_COMMENT_BYTES);
        words += &format!(
            "\n\n## {}, a maintainer, comments\n\n{body}",
            comment.author
        );
    }
    words.trim().to_owned()
}

fn as_it_is_shown(markdown: &str, max_bytes: usize) -> String {
    let shown = without_the_hidden(&markdown.replace("\r\n", "\n"));
    text::ends(shown.trim(), max_bytes)
}

/// Returns the comments on the pull request that the present job is to answer, in their order.
pub(super) fn to_answer<'a>(
    look: &'a Look,
    record: &'a Record,
) -> impl Iterator<Item = &'a Feedback> {
    let is_for_this_job = |feedback: &&Feedback| record.heeding.contains(&feedback.key());
    look.on_the_pull.iter().filter(is_for_this_job)
}

pub(super) async fn assignment(shared: &Shared, look: &Look, task: &Task) -> Result<Assignment> {
    let record = &look.record;
    let goal = match (&look.issue, &shared.scope) {
        (Some(issue), _) => in_words(issue, &look.on_the_issue),
        (None, Scope::Pull { goal, .. }) => goal.clone(),
        (None, _) => look.title(),
    };
    let is_new = |comment: &Feedback| record.heeding.contains(&comment.key());
    let values = json!({
        "goal": goal,
        "issue": look.issue.as_ref().map(|issue| issue.number),
        "round": record.round,
        "has_new_comments": look.on_the_issue.iter().any(is_new),
        "question": record.question,
        "notes": record.notes,
        "conflicts_with": look.conflicts.then_some(&shared.desk.base),
        "failed_checks": failed_checks(shared, look).await?,
        "feedback": Vec::from_iter(to_answer(look, record).map(feedback)),
    });
    let request = templates::prompt(&shared.project.layout.root, "issue.md", values)?;
    close_the_questions(shared, task, record)?;

    let (project, settings) = (shared.project.clone(), shared.settings.clone());
    let mut assignment = Assignment::of_task(task.clone(), request, project, settings);
    // The reviewer of a broken test must know all that maintainers have asked for.
    let reviews = look.on_the_pull.iter().map(|one| one.comment.body.as_str());
    let asked: Vec<&str> = [goal.as_str()].into_iter().chain(reviews).collect();
    assignment.asked = Some(asked.join("\n\n"));
    assignment.rules.starts_with_the_base = look.conflicts;
    assignment.rules.caps = caps_of_the_job(shared, task, record);
    Ok(assignment)
}

fn feedback(feedback: &Feedback) -> Value {
    let place = match &feedback.kind {
        FeedbackKind::Inline(place) => Some(json!({
            "path": place.path,
            "line": place.line,
            "hunk": text::ends(&place.diff_hunk, MAX_HUNK_BYTES),
        })),
        _ => None,
    };
    let said = &feedback.comment;
    let text = as_it_is_shown(&said.body, MAX_COMMENT_BYTES);
    json!({ "author": said.author, "text": text, "place": place })
}

/// Returns the checks that fail on the pull request, each with the end of its log.
async fn failed_checks(shared: &Shared, look: &Look) -> Result<Vec<Value>> {
    let origin = &shared.desk.origin;
    let head = look.pull.as_ref().map_or("", |pull| &pull.head_commit);
    let mut checks = Vec::new();
    for check in look
        .ci
        .checks_that_are(CiState::Failed)
        .take(MAX_FAILED_CHECKS)
    {
        let read = async || Ok(origin.forge.log(head, check).await?);
        let log = text::plain(&shared.desk.patiently(read).await?);
        let log = origin.masked(&text::ends(log.trim(), MAX_LOG_BYTES));
        checks.push(json!({ "name": text::excerpt(&check.name), "log": log }));
    }
    Ok(checks)
}

/// A reply on the forge answers what the job has asked on this machine.
fn close_the_questions(shared: &Shared, task: &Task, record: &Record) -> Result<()> {
    if record.question.is_none() {
        return Ok(());
    }
    shared.desk.recorder.decide(&task.id, |state| {
        let open = state.questions.of(&task.id);
        open.map(|question| Event::QuestionAnswered { id: question.id })
            .collect()
    })
}

/// Returns what is left of a case's caps, after what other runs and machines have spent on it.
fn caps_of_the_job(shared: &Shared, task: &Task, record: &Record) -> Caps {
    let spent = record.spent_that_counts();
    // Until some of it is spent, the run's own caps say the same.
    if spent.calls == 0 {
        return Caps::default();
    }
    let state = shared.desk.recorder.state();
    // A job that is taken up again has its own total, which the record holds too.
    let job = state.jobs.get(&task.id).filter(|job| {
        let status = job.ending.as_ref().map(Status::after);
        !status.is_some_and(Status::has_failed)
    });
    let own = job.map(|job| job.spent).unwrap_or_default();
    let caps = caps_of_a_case(&shared.settings);
    Caps {
        max_cost: caps
            .max_cost
            .map(|cap| budget::left(cap, spent.cost_usd) + own.cost_usd),
        max_loops: caps
            .max_loops
            .map(|cap| cap.saturating_sub(spent.loops) + own.loops),
        ..caps
    }
}
