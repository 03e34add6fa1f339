//! The state as `status.json` and `ralph --status --json` give it.

mod action;
mod proof;
mod tasks;

use chrono::Utc;
use ralph::engine::Whereabouts;
use ralph::policy::Time;
use ralph::policy::breaker::Breaker;
use ralph::policy::event::Mode;
use ralph::policy::outcome::{Outcome, Reason};
use ralph::policy::plan::{Count, Plan};
use ralph::policy::state::State;
use ralph::policy::tasks::Task;
use ralph::project::settings::Settings;
use serde::{Serialize, Serializer};

use self::action::Action;
use self::proof::Proof;
pub use self::tasks::TaskRow;
use crate::view::questions::QuestionStatus;
use crate::view::quota::QuotaStatus;
use crate::view::state::{ending, focused_job, focused_row, has_started, has_tasks, suspects};
use crate::view::words::{self, iso};

/// Whether a process holds the project's lock. The journal alone cannot tell that a run has died.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunLock {
    Held,
    Free,
}

/// What the project's own files say at present, which may be newer than the journal.
#[derive(Default)]
pub struct ProjectFiles {
    pub settings: Settings,
    pub plan: Plan,
    pub queue: Vec<Task>,
    /// The branch that the latest work waits on, if it does.
    pub whereabouts: Option<Whereabouts>,
    /// Whether they are no longer those that the latest proof is of.
    pub outdate_the_proof: bool,
}

/// How the latest run stands. The field names are the JSON keys, which users' scripts rely on.
#[derive(Debug, Serialize)]
pub struct Status {
    // These are the bash tool's keys, in its order.
    timestamp: String,
    loop_count: u64,
    pub calls_made_this_hour: u64,
    pub max_calls_per_hour: u32,
    tokens_used_this_hour: u64,
    max_tokens_per_hour: u64,
    #[serde(flatten)]
    action: Action,
    #[serde(serialize_with = "reason_or_empty")]
    exit_reason: Option<Reason>,
    sandbox: Sandbox,
    next_reset: String,

    // These keys are Ralph's own.
    outcome: Option<Outcome>,
    pub running: bool,
    waiting_until: Option<String>,
    cost_usd: f64,
    unpriced_calls: u64,
    tokens: u64,
    pub plan: Count,
    breaker: Breaker,
    session_id: Option<String>,
    paused: bool,
    handovers: u32,
    pub suspects: Vec<String>,
    messages_waiting: usize,
    why: Option<String>,
    pub proof: Proof,
    quota: Option<QuotaStatus>,
    /// The oldest of `questions`.
    question: Option<String>,
    questions: Vec<QuestionStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pull_requests: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<TaskRow>,
}

/// What isolates the worker from the host.
#[derive(Debug, Serialize)]
#[serde(tag = "provider", rename_all = "snake_case")]
enum Sandbox {
    None,
    Bubblewrap,
}

impl Status {
    /// Returns the status by the journal alone.
    pub fn of(state: &State, lock: RunLock) -> Self {
        Self::new(state, lock, &[], Utc::now())
    }

    /// Returns the status, with the plan and the queue as their files have them.
    pub fn with_files(state: &State, lock: RunLock, files: &ProjectFiles) -> Self {
        let mut status = Self::new(state, lock, &files.queue, Utc::now());
        if !has_started(state) {
            status.max_calls_per_hour = files.settings.calls_per_hour;
        }
        let is_in_the_file = match state.run.start.mode {
            Mode::Plan => true,
            Mode::Items => files.whereabouts.is_none(),
            _ => false,
        };
        if is_in_the_file {
            status.plan = files.plan.count();
        }
        let whereabouts = files.whereabouts.as_ref();
        let layout = whereabouts.and_then(|found| found.layout.as_ref());
        status.branch = whereabouts.map(|found| found.branch.clone());
        status.worktree = layout.map(|layout| layout.root.display().to_string());
        status.proof.out_of_date = files.outdate_the_proof;
        status
    }

    fn new(state: &State, lock: RunLock, queue: &[Task], now: Time) -> Self {
        let run = &state.run;
        let job = focused_job(state);
        let session = job.and_then(|job| job.session.as_ref());
        let ending = ending(state);
        let running = is_running(state, lock);
        let timestamp = if has_started(state) { state.at } else { now };
        let next_reset = state.log.next_release(now).unwrap_or(now);
        // A dead run's wait holds up the next start, until its time has passed.
        let wait = run.waiting().filter(|wait| running || wait.until > now);
        let sandbox = if run.start.sandbox {
            Sandbox::Bubblewrap
        } else {
            Sandbox::None
        };
        let tasks = tasks::rows(state, lock, queue);
        let plan = if has_tasks(state) {
            tasks::count(state, &tasks, queue)
        } else {
            focused_row(state).map_or(run.start.plan, |row| row.plan)
        };

        Self {
            timestamp: iso(timestamp),
            loop_count: run.spent.loops,
            calls_made_this_hour: state.log.calls(now),
            max_calls_per_hour: run.start.rate.calls_per_hour,
            tokens_used_this_hour: state.log.tokens(now),
            max_tokens_per_hour: run.start.rate.tokens_per_hour.unwrap_or(0),
            action: Action::of(state, lock),
            exit_reason: ending.map(|ending| ending.reason),
            sandbox,
            next_reset: words::local_time(next_reset, "%H:%M:%S"),
            outcome: ending.map(|ending| ending.outcome),
            running,
            waiting_until: wait.map(|wait| iso(wait.until)),
            cost_usd: run.spent.cost_usd,
            unpriced_calls: run.spent.unpriced_calls,
            tokens: run.spent.tokens,
            plan,
            breaker: job.map_or(Breaker::Closed, |job| job.tally.breaker()),
            session_id: session.map(|session| session.id.clone()),
            paused: running && run.paused,
            handovers: run.handovers,
            suspects: suspects(state),
            messages_waiting: state.undelivered().len(),
            why: ending.map(|ending| ending.why.clone()),
            proof: Proof::of(state, running),
            quota: QuotaStatus::of(&run.quota, now),
            question: state
                .questions_of_the_run()
                .next()
                .map(|open| open.query.text.clone()),
            questions: state
                .questions_of_the_run()
                .map(QuestionStatus::of)
                .collect(),
            branch: run.start.branch.clone(),
            worktree: None,
            pull_requests: run.pull_requests.clone(),
            tasks,
        }
    }
}

/// The bash tool writes an empty text while a run has no reason to end.
fn reason_or_empty<S: Serializer>(reason: &Option<Reason>, to: S) -> Result<S::Ok, S::Error> {
    match reason {
        Some(reason) => reason.serialize(to),
        None => to.serialize_str(""),
    }
}

/// Returns whether the latest run has neither ended nor died.
fn is_running(state: &State, lock: RunLock) -> bool {
    lock == RunLock::Held && state.run.is_open()
}
