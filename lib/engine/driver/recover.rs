//! `Step::Recover`: accounts for the step that was under way when Ralph died, as by `kill -9`.
//!
//! A call, a check, a trial, a hook, a merge, a commit and a landing each record their start first, so the
//! journal shows which one has no end. Any other step can simply be done again. Once the missing
//! end is recorded, the core carries on as after any step. A job has no other logic for a restart.
//!
//! Before this, `engine::hold` has ended the dead run's processes and put back the files of its
//! trials, and the source has put its own files right.

use anyhow::Result;

use super::call::CallResult;
use super::job::Job;
use super::{land, proof, reply, work_loop};
use crate::policy::event::{Cut, Event};
use crate::policy::failure::{Failure, Kind};
use crate::policy::job::{OpenCall, OpenStep};
use crate::policy::{Time, between};
use crate::wording::Phrase;
use crate::worker::Reply;
use crate::worker::output::Output;
use crate::workspace::swap;

pub(super) async fn recover(job: &mut Job) -> Result<()> {
    let call = job.state().call.clone();
    if let Some(call) = call {
        return recover_call(job, call).await;
    }
    let open_step = job.state().open_step.clone();
    match open_step {
        // The base may have moved just before Ralph died, and the work must not land twice.
        Some(OpenStep::Landing(finish)) => {
            let landed = job.landing.recover(&job.place, &finish).await?;
            land::record(job, landed)
        }
        Some(OpenStep::Trial) => {
            let put_back = swap::outcome_of(&job.run.store, job.id());
            let put_back = put_back.seen_from_root(&job.folder.project.repo);
            proof::report_edits_during_a_trial(job, &put_back)?;
            job.record(Event::StepAbandoned)
        }
        // The core asks for a check or a merge again, if it still needs one.
        _ => job.record(Event::StepAbandoned),
    }
}

/// Records a call as failed, with what its logs and the files show. Its cost, its changes and its
/// session count. Its words do not, since they may be those of an interrupted CLI.
async fn recover_call(job: &mut Job, call: OpenCall) -> Result<()> {
    let mut reply = read_logs(job, &call).await?;
    reply.failure = None;
    let result = CallResult {
        seconds: between(call.began, last_output_at(job, &call)).as_secs_f64(),
        used_tools: call.activity.calls > 0,
        tools: None,
        start: call.start,
        reply,
        cut: Some(Cut::Stop),
    };
    let repo = &job.folder.project.repo;
    let end = if result.start.is_loop() && repo.has(&result.start.tree).await? {
        work_loop::account_for(job, &result).await?
    } else {
        result.spending()
    };
    job.record(Event::CallFailed {
        failure: Failure::new(Kind::Unknown, &job.phrase(Phrase::CallCutOff)),
        remedy: None,
        call: end,
    })
}

/// Reads what the call printed, unless its logs are gone or are another worker's.
async fn read_logs(job: &Job, call: &OpenCall) -> Result<Reply> {
    let start = &call.start;
    let root = &job.run.project.layout.root;
    let stdout = root.join(&start.stdout);
    let mut stderr = root.join(&start.stderr);
    // Once a call has ended, its stderr is moved to the end of its stdout.
    if !stderr.exists() {
        stderr = stdout.clone();
    }
    match Output::follow(&stdout, &stderr) {
        Ok(output) if start.worker == job.worker.name() => {
            let resumed = job.state().session.clone().filter(|_| start.resumed);
            reply::read(job, output, 0, resumed.as_ref()).await
        }
        _ => Ok(Reply::default()),
    }
}

fn last_output_at(job: &Job, call: &OpenCall) -> Time {
    let log = job.run.project.layout.root.join(&call.start.stdout);
    let modified = log.metadata().and_then(|metadata| metadata.modified());
    modified.map_or(call.began, Into::into)
}
