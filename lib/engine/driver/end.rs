//! `Step::End` and `Step::HandOut`, after which the driver leaves a job.

use anyhow::Result;

use super::job::Job;
use super::{end_for, message, observe, tell};
use crate::engine::hooks;
use crate::engine::run::Engine;
use crate::landing::Leaving;
use crate::policy::conclusion::{Conclusion, End};
use crate::policy::event::{Event, JobEnd};
use crate::policy::outcome::Reason;
use crate::policy::plan::MAX_ITEM_BYTES;
use crate::policy::tasks::{Status, Task};
use crate::source::Ended;
use crate::text;
use crate::wording::{Explanation, Notice};

/// How many of the plan's open items the ending lists.
const MAX_OPEN_ITEMS: usize = 50;
const MAX_ASKED_BYTES: usize = 20_000;

/// Records how the job has ended, and tells its source.
pub(super) async fn end(job: &Job, end: End) -> Result<()> {
    // The ending matters more than these, and may be the very reason why they cannot be had.
    let (from, to) = work_trees(job).await.unwrap_or_default();
    let workspace = &job.folder.workspace;
    let files = workspace.work_in(&workspace.changes(&from, &to).await.unwrap_or_default());
    let plan = job.plan().unwrap_or_default();

    let explanation = tell::explain(job, &plan, |context| {
        job.wording().job_ending(&end.conclusion, context)
    });
    let open_items = plan
        .open()
        .map(|item| text::head(&item.text, MAX_ITEM_BYTES));
    let record = JobEnd {
        title: job.task.title.clone(),
        ending: explanation.into_ending(end.outcome, end.reason),
        asked: text::head(
            job.what_was_asked().unwrap_or_default().trim(),
            MAX_ASKED_BYTES,
        ),
        result: result(job),
        spent: job.state().spent,
        files_changed: files.len(),
        open_items: text::some_of(open_items, MAX_OPEN_ITEMS),
        request: observe::request_digest(job),
        fingerprint: observe::fingerprint_of_all(job, &to),
        work: (from, to),
        closed: end.closes,
        proof: job.state().whole_findings().map(Box::new),
    };
    // This comes first, since no start comes back to a job that has ended for good.
    let is_over = Status::after(&record.ending).is_over() || end.reason == Reason::WaitsToLand;
    let leaving = if is_over {
        Leaving::ForGood
    } else {
        Leaving::ForNow
    };
    leave_the_place(job, leaving).await?;
    let retries = tell::retries_used(job);
    let has_session = job.state().session.is_some();
    if let Some(reason) = end.ends_session.filter(|_| has_session) {
        job.record(Event::SessionEnded { reason })?;
    }
    job.record(Event::JobEnded(record.clone()))?;
    if end.closes {
        job.runs.clear(None);
        // The job may never have been asked for notes.
        let _ = std::fs::remove_file(job.folder.root().join(message::notes_file(job)));
    }

    let alert = job
        .source
        .conclude(&Ended {
            task: &job.task,
            end: &record,
            conclusion: &end.conclusion,
            has_started: true,
            retries,
            files: &files,
        })
        .await?;
    if let Some(alert) = alert {
        hooks::alert(&job.run, job.id(), &alert).await;
    }
    Ok(())
}

/// Records the end of a job that an error has kept from starting, and tells its source.
pub(super) async fn unstarted(engine: &Engine, task: &Task, error: &anyhow::Error) -> Result<()> {
    let recorder = &engine.run.recorder;
    let end = end_for(error, engine.source.rules().failures);
    let explanation = match &end.conclusion {
        Conclusion::Halt(halt) => recorder.wording().halt(halt),
        _ => Explanation::default(),
    };
    let mut record = JobEnd::new(
        &task.title,
        explanation.into_ending(end.outcome, end.reason),
    );
    record.closed = end.closes;
    recorder.record(&task.id, Event::JobEnded(record.clone()))?;
    engine
        .source
        .conclude(&Ended {
            task,
            end: &record,
            conclusion: &end.conclusion,
            has_started: false,
            retries: task.retry_count,
            files: &[],
        })
        .await?;
    Ok(())
}

/// Gives the job's subtasks to its source. The job rests until the source offers it again.
pub(super) async fn hand_out(job: &Job) -> Result<()> {
    let split = job.state().split.clone();
    let subtasks = split.planned.unwrap_or(split.subtasks);
    job.source.hand_out(&job.task, &subtasks)?;
    job.record(Event::Delegated { subtasks })?;
    leave_the_place(job, Leaving::ForGood).await
}

async fn leave_the_place(job: &Job, leaving: Leaving) -> Result<()> {
    match job.landing.leave(job.work(), leaving).await {
        Ok(Some(folder)) => job.notice(&Notice::SetAside(folder)),
        Ok(None) => Ok(()),
        Err(error) => job.notice(&Notice::WorktreeKept(format!("{error:#}"))),
    }
}

/// Returns the answer that the job was for, or else the worker's last message.
fn result(job: &Job) -> String {
    let state = job.state();
    let answer = state.sitting.answer.as_ref();
    answer.unwrap_or(&state.message).clone()
}

/// Returns the trees between which the job's own work lies. What it has taken in from the base is
/// no part of that.
pub(super) async fn work_trees(job: &Job) -> Result<(String, String)> {
    let landed = job.state().landed.clone();
    let fork_point = match &landed {
        Some(finish) => finish.onto.clone(),
        None => job.landing.fork_point(&job.place).await?,
    };
    let from = match fork_point {
        Some(commit) => job.folder.workspace.tree_of_commit(&commit).await?,
        None => job.state().base.clone(),
    };
    // Work that has just landed is as the gate saw it.
    let facts = job.state().sitting.facts.clone();
    let to = match facts {
        Some(facts) if landed.is_some() => facts.tree,
        _ => job.folder.workspace.snapshot().await?,
    };
    Ok((from, to))
}
