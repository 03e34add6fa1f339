//! Makes one call to the worker, for a loop or for a question, and reads its reply.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use chrono::{Local, Utc};
use uuid::Uuid;

use super::job::Job;
use super::reply;
use super::watch::{self, CallWatch, WhyEnded};
use crate::engine::logs::{self, CallLogs};
use crate::exec::process::{self, Grace, Program};
use crate::policy::authorship::ToolUse;
use crate::policy::event::{CallEnd, CallStart, Cut, Event, Record};
use crate::policy::failure::Failure;
use crate::policy::retry::{Attempt, remedy};
use crate::policy::session::Session;
use crate::policy::step::Step;
use crate::policy::tasks::Phase;
use crate::text;
use crate::worker::output::Output;
use crate::worker::{Call, Reply};

const MAX_JOB_ID_BYTES: usize = 200;

/// What to ask of the worker.
#[derive(Default)]
pub(super) struct CallRequest {
    /// What a read-only call is for. It is `None` for a loop.
    pub phase: Option<Phase>,
    /// What the call is for, as `RALPH_CALL_ROLE` tells the worker.
    pub role: &'static str,
    /// The JSON schema of the answer, if it has one.
    pub schema: Option<&'static str>,
    pub protocol: String,
    pub message: String,
    pub model: Option<String>,
    pub resume: Option<Session>,
    pub handover: bool,
    /// The ids of the person's messages that `message` holds.
    pub messages: Vec<i64>,
    pub allowance: Option<f64>,
    /// Where to run, if not in the job's own folder.
    pub folder: Option<PathBuf>,
}

/// A call that is over, and not yet recorded as such.
pub(super) struct CallResult {
    pub start: CallStart,
    pub reply: Reply,
    pub cut: Option<Cut>,
    pub seconds: f64,
    pub used_tools: bool,
    /// When its tools ran, if that is known.
    pub tools: Option<ToolUse>,
}

impl CallResult {
    /// Returns the end of a call that has changed neither the files nor the job's session.
    pub fn spending(&self) -> CallEnd {
        CallEnd {
            seconds: self.seconds,
            usage: self.reply.usage,
            ..CallEnd::default()
        }
    }
}

/// Makes the call that `step` is for. Returns `None` if it could not start after all.
pub(super) async fn make(
    job: &Job,
    step: &Step,
    request: &CallRequest,
) -> Result<Option<CallResult>> {
    let logs = job.run.logs.for_call(job.settings().live);
    let start = call_start(job, request, &logs);
    let mut program = command_line(job, request, &start)?;
    program.set("RALPH_JOB", text::line(job.id(), MAX_JOB_ID_BYTES));
    program.set("RALPH_CALL_ROLE", request.role);

    job.begin(step, |state| match job.run.take_a_start(state) {
        Ok(()) => Event::CallStarted(start.clone()),
        Err(wait) => Event::WaitStarted(wait),
    })?;
    if job.state().call.is_none() {
        return Ok(None);
    }

    let first_event = job.run.state().seq;
    let outputs = [logs::create(&logs.stdout)?, logs::create(&logs.stderr)?];
    let mut watch = CallWatch::new(job, Output::follow(&logs.stdout, &logs.stderr)?);
    let folder = request.folder.as_deref().unwrap_or(job.folder.root());
    let began = Instant::now();
    let look = || watch.look();
    let exit = process::supervise(&program, folder, outputs, Grace::ForResult, look).await?;
    let seconds = began.elapsed().as_secs_f64();
    let ended_at = Utc::now();

    let mut output = watch.into_output();
    let printed_bytes = output.measure();
    let reply = reply::read(job, output, exit.code, request.resume.as_ref()).await?;
    settle_logs(job, logs, &reply, printed_bytes).await;
    // The last of the worker's hooks may have come since the last look.
    job.run.catch_up();
    if watch::may_have_switched_branch(job) {
        job.run.head.accept();
    }

    let mut result = CallResult {
        start,
        reply,
        cut: match exit.cut {
            Some(WhyEnded::Cut(cut)) => Some(cut),
            Some(WhyEnded::AfterItsResult) | None => None,
        },
        seconds,
        used_tools: false,
        tools: ToolUse::of(&events_since(job, first_event)?, ended_at),
    };
    reply::complete(job, &mut result, printed_bytes).await?;
    Ok(Some(result))
}

/// Returns the job's events after the one with this number.
fn events_since(job: &Job, seq: i64) -> Result<Vec<Record>> {
    let journal = job.run.recorder.journal();
    let mut records = journal.latest(journal.state.seq - seq)?;
    records.retain(|record| record.job == job.id());
    Ok(records)
}

pub(super) fn call_start(job: &Job, request: &CallRequest, logs: &CallLogs) -> CallStart {
    let state = job.state();
    let facts = state.sitting.facts.as_ref();
    let layout = &job.run.project.layout;
    CallStart {
        number: job.loop_number(),
        phase: request.phase,
        worker: job.worker.name().to_owned(),
        model: fallback_model(job).or(request.model.clone()),
        session: match &request.resume {
            Some(session) => session.id.clone(),
            None => Uuid::new_v4().to_string(),
        },
        resumed: request.resume.is_some(),
        handover: request.handover,
        messages: request.messages.clone(),
        allowance: request.allowance,
        tree: facts.map(|facts| facts.tree.clone()).unwrap_or_default(),
        stdout: layout.relative(&logs.stdout),
        stderr: layout.relative(&logs.stderr),
    }
}

/// Returns the fallback model, while a limit or an overload keeps the usual one from answering.
fn fallback_model(job: &Job) -> Option<String> {
    let until = job
        .run
        .state()
        .accounts
        .get(job.worker.name())?
        .fallback_until?;
    let model = job.settings().fallback_model.clone();
    model.filter(|_| Utc::now() < until)
}

pub(super) fn command_line(job: &Job, request: &CallRequest, start: &CallStart) -> Result<Program> {
    let repo = &job.folder.project.repo;
    let mut program = job.worker.launch(&Call {
        settings: job.settings(),
        protocol: &request.protocol,
        message: &request.message,
        scratch: job.folder.scratch(),
        resume: request.resume.as_ref(),
        new_session: &start.session,
        model: start.model.as_deref(),
        effort: job.run.state().effort.or(job.settings().effort),
        cost_left: request.allowance,
        read_only: request.phase.is_some(),
        schema: request.schema,
        hook: &job.tool_hook,
        off_limits: &job.off_limits,
        rest_of_repository: (repo.top() != repo.root && request.folder.is_none())
            .then(|| repo.top()),
        git_dirs: &[repo.git_dir.clone(), repo.common_dir.clone()],
    })?;
    program.env.extend(job.folder.variables.iter().cloned());
    Ok(job.folder.confine(program))
}

async fn settle_logs(job: &Job, logs: CallLogs, reply: &Reply, printed_bytes: u64) {
    let result = reply.fields.clone();
    let max_bytes = logs::max_bytes_of_one(job.settings());
    let is_an_unasked_stream = job.worker.abilities().always_streams && !job.settings().live;
    let settle = move || {
        if is_an_unasked_stream {
            let _ = logs::make_a_list(&logs.stdout);
        }
        logs::shorten(&logs.stdout, 0, max_bytes);
        logs::shorten(&logs.stderr, 0, max_bytes);
        logs.settle(&result)
    };
    // The worker may have deleted its logs, which are then past settling.
    let _ = tokio::task::spawn_blocking(settle).await;
    job.run.logs.prune(&job.run, printed_bytes).await;
}

/// Records a failed call, with what is to be done about it.
pub(super) fn record_failure(
    job: &Job,
    start: &CallStart,
    failure: Failure,
    call: CallEnd,
) -> Result<()> {
    let fallback = &job.settings().fallback_model;
    let attempt = Attempt {
        now: Utc::now(),
        resumed: start.resumed,
        can_fall_back: fallback.is_some() && *fallback != start.model,
        jitter: fastrand::f64(),
    };
    let remedy = Some(remedy(&failure, job.state().streak, attempt, &Local));
    job.record(Event::CallFailed {
        failure,
        remedy,
        call,
    })
}
