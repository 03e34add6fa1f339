//! `Step::Call`: the call of one loop, and what it did.

use anyhow::Result;
use chrono::Utc;

use super::call::{self, CallResult};
use super::job::Job;
use super::observe::{self, Heard};
use super::{message, reply};
use crate::policy::event::{CallEnd, Event, Loop};
use crate::policy::next::plan_call;
use crate::policy::quota::Standing;
use crate::policy::signals;
use crate::policy::step::{CallPlan, Step};
use crate::text;
use crate::wording::Phrase;

/// How much of a final message the journal keeps.
const MAX_MESSAGE_BYTES: usize = 64_000;

/// The call that a dry run would make.
pub struct Preview {
    pub command_line: Vec<String>,
    pub message: String,
}

pub(super) async fn call(job: &mut Job, plan: CallPlan) -> Result<()> {
    let request = message::compose(job, plan)?;
    let Some(result) = call::make(job, &Step::Call(plan), &request).await? else {
        return Ok(());
    };
    // The results of all checks but the first were about work that is now out of date.
    job.runs
        .clear(job.state().baseline.as_ref().and_then(|first| first.runs));
    let end = account_for(job, &result).await?;
    if let Some(failure) = result.reply.failure {
        return call::record_failure(job, &result.start, failure, end);
    }

    // A status block that only echoes one of these is no signal of the worker's.
    let sent = [&*request.message, &request.protocol, &job.request_text()?];
    let reading = signals::read(&result.reply.text, &result.reply.fields, &sent);
    let tree = end.observed.as_ref().map(|seen| seen.trees.1.clone());
    let facts = observe::facts(job, tree.unwrap_or_default(), &job.plan()?);
    let mut quota = Some(job.run.state().run.quota).filter(Standing::is_known);
    if let Some(quota) = &mut quota {
        quota.pay_for(end.usage, Utc::now());
    }
    let ended = Loop {
        number: result.start.number,
        call: end,
        summary: match result.cut {
            Some(cut) => job.phrase(Phrase::Cut(cut)),
            None => reading.summary,
        },
        message: text::ends(&reading.prose, MAX_MESSAGE_BYTES),
        message_bytes: result.reply.text.len(),
        signals: reading.signals,
        assumptions: reading.assumptions,
        denials: result.reply.denials,
        cut: result.cut,
        quota: quota.map(Box::new),
    };
    job.last_loop = Some(ended.clone());
    let events = vec![Event::LoopEnded(ended.clone()), Event::FactsObserved(facts)];
    job.run.recorder.decide(job.id(), |_| events)?;
    let notes = job.folder.root().join(message::notes_file(job));
    let after_loop = job.landing.after_loop(job.work(), &ended, &notes);
    after_loop.await
}

/// Returns what a loop's call has spent, and what it has done to the files and the session.
pub(super) async fn account_for(job: &mut Job, result: &CallResult) -> Result<CallEnd> {
    let heard = match (&result.reply.failure, result.cut) {
        (None, None) => Heard::Yes,
        _ => Heard::PerhapsNot,
    };
    let observed = observe::after_call(job, result, heard).await?;
    job.source.after_loop().await?;
    Ok(CallEnd {
        session: reply::session_after(job, result),
        observed: Some(observed),
        ..result.spending()
    })
}

pub(super) fn preview(job: &Job) -> Result<Preview> {
    let allowance = job.settings().max_cost;
    let plan = plan_call(&job.state(), &job.rules, allowance, Utc::now());
    let request = message::compose(job, plan)?;
    let logs = job.run.logs.for_call(job.settings().live);
    let start = call::call_start(job, &request, &logs);
    Ok(Preview {
        command_line: call::command_line(job, &request, &start)?.words,
        message: request.message,
    })
}
