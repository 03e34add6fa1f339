//! Reads a finished call's reply, and adds what Ralph itself saw of the call.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::Utc;
use serde_json::Value;

use super::call::CallResult;
use super::job::Job;
use super::watch;
use crate::engine::logs;
use crate::exec::process::{self, Grace, Program};
use crate::exec::stop;
use crate::policy::event::Cut;
use crate::policy::failure::{Failure, Kind};
use crate::policy::session::{Session, is_valid_id};
use crate::wording::{Notice, Phrase};
use crate::worker::Reply;
use crate::worker::output::Output;

/// How long a worker's second command may take to fetch the result, and how long after a stop.
const FOLLOW_UP_LIMIT: Duration = Duration::from_mins(2);
const FOLLOW_UP_LIMIT_AFTER_STOP: Duration = Duration::from_secs(2);

/// Reads the rest of the output of a call that has exited with `code`.
pub(super) async fn read(
    job: &Job,
    output: Output,
    code: i32,
    resumed: Option<&Session>,
) -> Result<Reply> {
    let show = |live| watch::show(job, live);
    let (draft, mut finished) = output.finish(&*job.worker, code, show).await;
    if let Some(program) = job.worker.follow_up(&finished, resumed) {
        finished.follow_up = follow_up(job, program).await?;
    }
    Ok(job.worker.reply(draft, &finished, resumed))
}

/// Runs the worker's second command. If that succeeds, returns the file that holds its output.
async fn follow_up(job: &Job, program: Program) -> Result<Option<PathBuf>> {
    let stdout = job.folder.scratch().join("follow-up");
    let stderr = job.folder.scratch().join("follow-up-errors");
    let outputs = [logs::create(&stdout)?, logs::create(&stderr)?];
    let began = Instant::now();
    let is_overdue = || {
        let limit = match stop::requests() {
            0 => FOLLOW_UP_LIMIT,
            _ => FOLLOW_UP_LIMIT_AFTER_STOP,
        };
        (began.elapsed() > limit).then_some(())
    };
    let program = job.folder.confine(program);
    let root = job.folder.root();
    let exit = process::supervise(&program, root, outputs, Grace::Brief, is_overdue).await?;
    Ok((exit.code == 0).then_some(stdout))
}

/// Completes a call's result with what its hooks have reported, and passes its warnings on.
pub(super) async fn complete(job: &Job, result: &mut CallResult, printed_bytes: u64) -> Result<()> {
    add_what_hooks_saw(job, result);
    if is_passing_silence(job, result, printed_bytes).await? {
        let text = job.phrase(Phrase::CallWentSilent);
        result.cut = None;
        result.reply.failure = Some(Failure::new(Kind::Transient, &text));
    } else if result.cut.is_some() {
        // What a CLI prints as it is ended is about being ended, and not about the work.
        result.reply.text.clear();
        result.reply.fields = Value::Null;
        result.reply.failure = None;
    }

    let reply = &result.reply;
    for warning in &reply.warnings {
        job.run
            .warn_once(job.id(), &Notice::PassedOn(warning.clone()))?;
    }
    let is_unpriced = reply.usage.cost_usd.is_none() && reply.failure.is_none();
    if is_unpriced && job.run.state().run.start.caps.max_cost.is_some() {
        job.run.warn_once(job.id(), &Notice::UnpricedCall)?;
    }
    Ok(())
}

fn add_what_hooks_saw(job: &Job, result: &mut CallResult) {
    let state = job.state();
    let Some(call) = &state.call else {
        return;
    };
    result.used_tools = call.activity.calls > 0;
    if call.looping.is_some() {
        result.cut.get_or_insert(Cut::ToolLoop);
    }
    // A denial of Ralph's own knows the rule that would allow the tool, so it replaces the CLI's.
    let denials = &mut result.reply.denials;
    denials.retain(|denial| !call.denials.iter().any(|own| own.what == denial.what));
    denials.extend(call.denials.iter().cloned());
}

/// A call that went silent before it did anything is a passing fault of the network, and no loop.
async fn is_passing_silence(job: &Job, result: &CallResult, printed_bytes: u64) -> Result<bool> {
    if result.cut != Some(Cut::Idle) || result.used_tools {
        return Ok(false);
    }
    // Without hooks, only a lack of any output shows that no tool was used.
    if !job.worker.abilities().hooks && printed_bytes > 0 {
        return Ok(false);
    }
    Ok(job.folder.workspace.snapshot().await? == result.start.tree)
}

/// Returns the session to go on with after a loop's call.
pub(super) fn session_after(job: &Job, result: &CallResult) -> Option<Session> {
    if !job.settings().session_continuity {
        return None;
    }
    let state = job.state();
    let mut session = match &state.session {
        Some(resumed) if result.start.resumed => resumed.clone(),
        _ => Session {
            id: new_session_id(job, result)?,
            worker: job.worker.name().to_owned(),
            began: state.call.as_ref().map_or_else(Utc::now, |call| call.began),
            ..Session::default()
        },
    };
    let reply = &result.reply;
    // A failure to resume may report the id of an empty session.
    if reply.failure.is_none()
        && let Some(id) = reported_id(reply)
    {
        session.id = id;
    }
    session.context = reply.context.unwrap_or(session.context);
    session.totals = reply.totals.unwrap_or(session.totals);
    Some(session)
}

/// Returns the id of the session that a call has begun, if it has begun one.
fn new_session_id(job: &Job, result: &CallResult) -> Option<String> {
    if result.reply.failure.is_some() && !result.used_tools {
        return None;
    }
    if let Some(id) = reported_id(&result.reply) {
        return Some(id);
    }
    // A CLI that gave no id may still have used the one that Ralph chose for it.
    let abilities = job.worker.abilities();
    let had_no_chance_to_say = result.cut.is_some() || !abilities.streams_events;
    let has_begun = had_no_chance_to_say || result.used_tools;
    (abilities.names_sessions && has_begun).then(|| result.start.session.clone())
}

fn reported_id(reply: &Reply) -> Option<String> {
    reply.session.clone().filter(|id| is_valid_id(id))
}
