//! Does the steps of a job. This is the one loop.
//!
//! The driver decides nothing. It asks `policy::next::next` for a step, does it, and records what
//! happened. `take_steps` names the function for each step.

mod ask;
mod call;
mod check;
mod commit;
mod end;
mod hidden;
mod hook;
mod job;
mod land;
mod message;
mod observe;
mod owners_edits;
mod proof;
mod quota;
mod recover;
mod reply;
mod review;
mod start;
mod tell;
mod watch;
mod work_loop;

use std::time::Duration;

use anyhow::Result;
use chrono::Utc;

use self::job::Job;
pub use self::work_loop::Preview;
use super::run::{Engine, halt_for};
use crate::policy::conclusion::{Conclusion, End, Halt};
use crate::policy::rules::Failures;
use crate::policy::step::Step;
use crate::policy::tasks::Task;
use crate::policy::{Time, between};
use crate::source::Assignment;

/// Timers stand still while a laptop sleeps. So a wait goes in steps, against the wall clock.
const LONGEST_SLEEP: Duration = Duration::from_millis(200);

/// Works a task's job until it has ended, or rests while its subtasks are worked.
///
/// Whatever goes wrong in the job becomes its ending. An error is returned only if even that
/// cannot be recorded.
pub(super) async fn work(engine: &Engine, task: &Task, assigned: Result<Assignment>) -> Result<()> {
    let opened = match assigned {
        Ok(assignment) => Job::open(engine, assignment).await,
        Err(error) => Err(error),
    };
    let mut job = match opened {
        Ok(job) => job,
        Err(error) => return end::unstarted(engine, task, &error).await,
    };
    match take_steps(&mut job).await {
        Ok(Some(end)) => end::end(&job, end).await,
        Ok(None) => Ok(()),
        Err(error) if !job.has_started() => end::unstarted(engine, task, &error).await,
        Err(error) => end::end(&job, end_for(&error, job.rules.failures)).await,
    }
}

/// Takes step after step. Returns the job's end, or `None` if the job only rests.
async fn take_steps(job: &mut Job) -> Result<Option<End>> {
    loop {
        job.run.catch_up();
        quota::take_in_the_reports_of_others(job)?;
        let step = job.next();
        if job.is_in_the_checkout() && !matches!(step, Step::Start { .. } | Step::End(_)) {
            job.run.head.refuse_if_moved()?;
        }
        match step {
            Step::Start { afresh } => start::start(job, afresh).await?,
            Step::Recover => recover::recover(job).await?,
            Step::Observe => observe::observe(job).await?,
            Step::Check(occasion) => check::check(job, occasion).await?,
            Step::Trial(trial) => proof::trial(job, trial).await?,
            Step::Weigh => proof::weigh(job).await?,
            Step::Hook(hook) => hook::run(job, hook).await?,
            Step::Call(plan) => work_loop::call(job, plan).await?,
            Step::Ask { question, .. } => ask::ask(job, question).await?,
            Step::Refuse { refusal, counts } => tell::refuse(job, refusal, counts)?,
            Step::AnnounceBreaker => tell::announce_breaker(job)?,
            Step::LiftBreaker(lift) => tell::lift_breaker(job, lift)?,
            Step::Mark(status) => tell::mark(job, status)?,
            Step::Refine => review::refine(job)?,
            Step::CommitItems => commit::commit_items(job).await?,
            Step::TakeInBase => land::take_in_base(job).await?,
            Step::Land(pass) => land::land(job, pass).await?,
            Step::Record(event) => job.record(*event)?,
            Step::Wait(until) => wait(job, until).await,
            Step::HandOut => return end::hand_out(job).await.map(|()| None),
            Step::End(end) => return Ok(Some(end)),
            Step::Continue | Step::Cancel(_) => unreachable!("no step is under way between two"),
        }
    }
}

/// Waits for another event, or until the given time.
async fn wait(job: &Job, until: Option<Time>) {
    let left = until.map_or(LONGEST_SLEEP, |until| between(Utc::now(), until));
    let longest = job.run.rest().unwrap_or(LONGEST_SLEEP);
    let next_event = job.run.recorder.next_event();
    // Running out of time is as good a reason to look again as an event is.
    let _ = tokio::time::timeout(left.min(longest), next_event).await;
}

fn end_for(error: &anyhow::Error, failures: Failures) -> End {
    match halt_for(error) {
        Halt::Stopped => End::interrupted(failures),
        halt => End::new(Conclusion::Halt(halt), failures),
    }
}

/// Returns the call that a job would make first. The journal must be one that is thrown away.
pub(super) async fn preview(engine: &Engine, assignment: Assignment) -> Result<Preview> {
    let mut job = Job::open(engine, assignment).await?;
    start::start(&mut job, false).await?;
    work_loop::preview(&job)
}
