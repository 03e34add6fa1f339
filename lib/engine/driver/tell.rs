//! The steps that only put a decision into words, or pass it on to the source.

use anyhow::Result;

use super::job::Job;
use crate::policy::breaker::Lift;
use crate::policy::event::{Event, Refused};
use crate::policy::gate::Refusal;
use crate::policy::plan::Plan;
use crate::policy::tasks::Status;
use crate::wording::{Explanation, JobContext, Phrase};

pub(super) fn refuse(job: &Job, refusal: Refusal, counts: bool) -> Result<()> {
    let plan = job.plan()?;
    let explanation = explain(job, &plan, |context| {
        job.wording().refusal(refusal, context)
    });
    job.record(Event::Refused(Refused {
        refusal,
        reason: explanation.why,
        details: explanation.details,
        counts,
    }))
}

pub(super) fn announce_breaker(job: &Job) -> Result<()> {
    let to = job.state().tally.breaker();
    let reason = job.phrase(Phrase::BreakerTrouble(&job.state().tally));
    job.record(Event::BreakerChanged { to, reason })
}

pub(super) fn lift_breaker(job: &Job, lift: Lift) -> Result<()> {
    let reason = job.phrase(Phrase::BreakerLift(lift));
    job.record(Event::BreakerLifted { reason })
}

pub(super) fn mark(job: &Job, status: Status) -> Result<()> {
    job.source.mark(job.id(), status, retries_used(job));
    let title = job.task.title.clone();
    job.record(Event::TaskChanged { title, status })
}

/// The refusal that ends a task is no retry.
pub(super) fn retries_used(job: &Job) -> u32 {
    job.state().refusals.min(job.rules.max_retries)
}

/// Gives `word` all that is known about the job, and returns what it makes of that.
pub(super) fn explain(
    job: &Job,
    plan: &Plan,
    word: impl FnOnce(&JobContext) -> Explanation,
) -> Explanation {
    let state = job.state();
    word(&JobContext {
        job: &state,
        rules: &job.rules,
        questions: &job.run.state().questions,
        suspects: job.run.state().suspects_of(&state),
        earlier_proof: &job.run.state().proof,
        plan,
        base_branch: job.landing.base_branch(),
        sign_in: job.worker.sign_in(),
        parts: &job.splitting.results,
    })
}
