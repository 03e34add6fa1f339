//! The state as `status.json` and `ralph --status --json` give it. The first keys are the bash tool's, in its order.

use chrono::Local;
use serde::Serialize;
use serde_json::{Value, json};

use ralph::policy::Time;
use ralph::policy::admission::WaitKind;
use ralph::policy::breaker::Breaker;
use ralph::policy::outcome::Outcome;
use ralph::policy::plan::Count;
use ralph::policy::state::State;
use ralph::policy::tasks::{self, Phase, Task};

#[derive(Debug, Serialize)]
pub struct Status {
    timestamp: String,
    pub loop_count: u64,
    pub calls_made_this_hour: u64,
    pub max_calls_per_hour: u32,
    tokens_used_this_hour: u64,
    max_tokens_per_hour: u64,
    last_action: &'static str,
    status: &'static str,
    exit_reason: String,
    sandbox: Value,
    next_reset: String,

    outcome: Option<Outcome>,
    pub running: bool,
    waiting_until: Option<String>,
    cost_usd: f64,
    unpriced_calls: u64,
    tokens: u64,
    pub plan: Count,
    pub breaker: Breaker,
    session_id: Option<String>,
    paused: bool,
    handovers: u32,
    pub suspects: Vec<String>,
    messages_waiting: usize,
    why: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<TaskRow>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct TaskRow {
    pub id: String,
    pub title: String,
    pub status: tasks::Status,
    pub phase: Option<Phase>,
    pub worker: String,
    pub cost_usd: Option<f64>,
    pub tool: Option<String>,
}

/// The form of the bash tool's timestamps.
pub fn iso(at: Time) -> String {
    at.to_rfc3339_opts(chrono::SecondsFormat::Secs, false)
}

impl Status {
    /// `alive`: the run's lock is held. `queue`: the queue file's tasks, which rule those that are not running.
    pub fn of(state: &State, alive: bool, queue: &[Task], now: Time) -> Self {
        let (run, (id, job)) = (&state.run, state.focus());
        let ending = run.end.as_ref().map(|end| &end.ending);
        let running = alive && run.is_open();
        let (last_action, status) = action(state, running);
        let tasks = task_rows(state, running, queue);
        let finished = tasks
            .iter()
            .filter(|task| task.status == tasks::Status::Completed)
            .count();
        // Without the file, the tasks that this run has not touched are known only by their number.
        let before = if queue.is_empty() {
            run.start.plan
        } else {
            Count::default()
        };
        Self {
            timestamp: iso(if run.id == 0 { now } else { state.at }),
            loop_count: run.spent.loops,
            calls_made_this_hour: state.log.calls(now),
            max_calls_per_hour: run.start.rate.calls_per_hour,
            tokens_used_this_hour: state.log.tokens(now),
            max_tokens_per_hour: run.start.rate.tokens_per_hour.unwrap_or(0),
            last_action,
            status,
            exit_reason: ending
                .map(|ending| ending.reason.clone())
                .unwrap_or_default(),
            sandbox: json!({ "provider": if run.start.sandbox { "bubblewrap" } else { "none" } }),
            next_reset: state
                .log
                .next_release(now)
                .unwrap_or(now)
                .with_timezone(&Local)
                .format("%H:%M:%S")
                .to_string(),
            outcome: ending.map(|ending| ending.outcome),
            running,
            waiting_until: run
                .waiting()
                .filter(|wait| running || wait.until > now)
                .map(|wait| iso(wait.until)),
            cost_usd: run.spent.cost_usd,
            unpriced_calls: run.spent.unpriced_calls,
            tokens: run.spent.tokens,
            plan: if run.start.mode.has_tasks() {
                Count {
                    done: before.done + finished,
                    total: (before.done + tasks.len()).max(before.total),
                }
            } else {
                run.row(id).map_or(run.start.plan, |row| row.plan)
            },
            breaker: job.map(|job| job.tally.breaker()).unwrap_or_default(),
            session_id: job.and_then(|job| Some(job.session.as_ref()?.id.clone())),
            paused: running && run.paused,
            handovers: run.handovers,
            suspects: state
                .jobs
                .values()
                .flat_map(|job| &job.suspects)
                .map(|suspect| suspect.text.clone())
                .collect(),
            messages_waiting: state.undelivered().len(),
            why: ending.map(|ending| ending.why.clone()),
            tasks,
        }
    }
}

/// `last_action` and `status`, in the bash tool's words where it had some.
fn action(state: &State, running: bool) -> (&'static str, &'static str) {
    let run = &state.run;
    if let Some(end) = &run.end {
        return match end.ending.outcome {
            Outcome::Verified | Outcome::Unverified => ("graceful_exit", "completed"),
            Outcome::Stuck if end.ending.reason == "permission_denied" => {
                ("permission_denied", "halted")
            }
            Outcome::Stuck => ("circuit_breaker_open", "halted"),
            Outcome::NeedsReview => ("needs_review", "halted"),
            Outcome::Budget => ("budget_reached", "stopped"),
            Outcome::Stopped => ("interrupted", "stopped"),
            Outcome::Error => ("failed", "error"),
        };
    }
    let in_call = state.jobs.values().any(|job| job.call.is_some());
    match run.waiting().map(|wait| wait.reason) {
        _ if run.id == 0 => ("none", "not_started"),
        _ if !running => ("died", "stopped"),
        _ if in_call => ("executing", "running"),
        _ if run.running().any(|row| row.checking.is_some()) => ("verifying", "running"),
        _ if run.paused => ("paused", "paused"),
        Some(WaitKind::UsageLimit) => ("api_limit", "paused"),
        Some(WaitKind::HourlyLimit | WaitKind::Pacing) => ("rate_limit", "paused"),
        Some(WaitKind::Retry) => ("failed", "error"),
        None if run.spent.loops > 0 => ("completed", "success"),
        None => ("starting", "running"),
    }
}

fn task_rows(state: &State, running: bool, queue: &[Task]) -> Vec<TaskRow> {
    let listed = queue
        .iter()
        .map(|task| (&task.id, &task.title, task.status));
    let unlisted = state
        .run
        .rows
        .iter()
        .filter(|row| !queue.iter().any(|task| task.id == row.id));
    let all = listed.chain(unlisted.filter_map(|row| Some((&row.id, &row.title, row.status?))));
    let rows = all.map(|(id, title, status)| {
        let (row, job) = (state.run.row(id), state.jobs.get(id));
        let live = row.filter(|row| running && row.running);
        TaskRow {
            id: id.clone(),
            title: title.clone(),
            status: live.and_then(|row| row.status).unwrap_or(status),
            phase: job.and_then(|job| job.phase),
            worker: row.map(|row| row.worker.clone()).unwrap_or_default(),
            cost_usd: row
                .filter(|row| row.spent.calls > row.spent.unpriced_calls)
                .map(|row| row.spent.cost_usd),
            tool: live
                .and(job)
                .and_then(|job| Some(job.call.as_ref()?.activity.latest.as_ref()?.describe())),
        }
    });
    rows.collect()
}
