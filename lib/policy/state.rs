//! What the events add up to. A restart, `--status` and the monitor all see this.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::event::{CallEnd, Check, Event, JobEnd, JobStart, MAIN, Record, RunEnd, RunStart};
use super::job::{JobState, keep_last};
use crate::policy::Time;
use crate::policy::admission::{Wait, WaitKind};
use crate::policy::breaker::Breaker;
use crate::policy::budget::{Spent, Usage};
use crate::policy::effort::Effort;
use crate::policy::limiter::CallLog;
use crate::policy::outcome::Outcome;
use crate::policy::plan::Count;
use crate::policy::retry::Remedy;
use crate::policy::steering::{Inbox, Message, Stage};
use crate::policy::tasks::{Phase, Status};

const SESSION_HISTORY: usize = 50;
const CHARTED_LOOPS: usize = 200;
/// A server runs for weeks. The rows of its older tasks are found in the events.
const ROWS: usize = 200;
const LITTER: usize = 2000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    /// The latest event.
    pub seq: i64,
    pub at: Time,
    pub run: RunState,
    /// The jobs that are not over, whether or not a run is working on them.
    pub jobs: BTreeMap<String, JobState>,
    pub log: CallLog,
    /// By worker.
    pub accounts: BTreeMap<String, Account>,
    /// Messages that wait for a job to start.
    pub unclaimed: Inbox,
    pub sessions: VecDeque<SessionChange>,
    /// A digest of the prompt and `specs/` when the plan was last finished.
    pub finished_request: Option<u64>,
    /// Untracked files that checks wrote.
    pub litter: BTreeSet<String>,
    pub effort: Option<Effort>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Account {
    pub limit: Option<Wait>,
    pub fallback_until: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SessionChange {
    pub at: Time,
    pub reason: String,
    pub loop_number: u64,
}

/// The latest run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunState {
    /// 0 before the first.
    pub id: i64,
    pub start: RunStart,
    pub began: Time,
    /// `began`, moved on by the time for which the run lay dead.
    pub since: Time,
    /// The latest event that only a living run writes.
    pub alive_at: Time,
    pub end: Option<RunEnd>,
    pub spent: Spent,
    pub tasks_started: u32,
    pub handovers: u32,
    pub files_changed: usize,
    pub paused: bool,
    /// `Some(true)`: at once.
    pub stop: Option<bool>,
    pub rows: Vec<Row>,
    pub loops: VecDeque<Usage>,
    pub last_diff: Option<(String, String)>,
}

/// A job's part in the latest run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub title: String,
    pub worker: String,
    pub running: bool,
    /// When it began to do what it does now.
    pub since: Time,
    pub status: Option<Status>,
    pub phase: Option<Phase>,
    pub plan: Count,
    pub spent: Spent,
    pub waiting: Option<Wait>,
    pub checking: Option<String>,
    /// The latest check, in a sentence, and whether it passed.
    pub check: Option<(String, bool)>,
    pub outcome: Option<Outcome>,
}

impl RunState {
    pub fn row(&self, job: &str) -> Option<&Row> {
        self.rows.iter().rfind(|row| row.id == job)
    }

    /// It has started, and has no outcome. Whether it lives, only its lock can tell.
    pub fn is_open(&self) -> bool {
        self.id > 0 && self.end.is_none()
    }

    pub fn running(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.running)
    }

    /// The earliest end of a wait, if every running job is in one.
    pub fn waiting(&self) -> Option<Wait> {
        self.running()
            .map(|row| row.waiting)
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .min_by_key(|wait| wait.until)
    }
}

impl State {
    /// The job that one-job views show: a running one, the one in most trouble first, or else the latest.
    pub fn focus(&self) -> (&str, Option<&JobState>) {
        let trouble = |row: &&Row| {
            (
                row.running,
                self.jobs
                    .get(&row.id)
                    .is_some_and(|job| job.tally.breaker() != Breaker::Closed),
            )
        };
        let id = self
            .run
            .rows
            .iter()
            .max_by_key(trouble)
            .map_or(MAIN, |row| &row.id);
        (id, self.jobs.get(id))
    }

    /// The messages that have yet to reach a worker.
    pub fn undelivered(&self) -> Vec<&Message> {
        let all = self
            .jobs
            .values()
            .map(|job| &job.inbox)
            .chain([&self.unclaimed])
            .flat_map(Inbox::all);
        let due = all.filter(|message| matches!(message.stage, Stage::Held | Stage::Waiting));
        due.map(|message| (message.id, message))
            .collect::<BTreeMap<_, _>>()
            .into_values()
            .collect()
    }

    pub fn apply(&mut self, record: &Record) {
        let Record { at, job, event, .. } = record;
        (self.seq, self.at) = (record.seq, *at);
        if let Some(state) = self.jobs.get_mut(job) {
            state.apply(event, *at);
            self.unclaimed.drop_delivered_by(&state.inbox);
        }
        match event {
            Event::RunStarted(start) => self.start_run(record, start),
            Event::RunEnded(end) => {
                (self.run.end, self.run.paused, self.effort) = (Some(end.clone()), false, None);
                self.run.rows.iter_mut().for_each(Row::rest);
            }
            Event::JobStarted(start) => self.start_job(job, start),
            Event::JobEnded(end) => self.end_job(job, end),
            Event::Adopted { calls, .. } => (0..*calls).for_each(|_| self.log.call(*at)),
            Event::CheckEnded(Check { litter, .. }) if self.litter.len() < LITTER => {
                self.litter.extend(litter.iter().cloned())
            }
            Event::CallStarted(_) => self.log.call(*at),
            Event::CallFailed { remedy, call, .. } => {
                self.spend(call, *at);
                let worker = self
                    .run
                    .row(job)
                    .map(|row| row.worker.clone())
                    .unwrap_or_default();
                let account = self.accounts.entry(worker).or_default();
                match remedy {
                    Some(Remedy::Wait(wait)) if wait.reason == WaitKind::UsageLimit => {
                        account.limit = Some(*wait)
                    }
                    Some(Remedy::Fallback { until }) => account.fallback_until = Some(*until),
                    _ => {}
                }
            }
            Event::Answered { call, .. } => self.spend(call, *at),
            Event::LoopEnded(ended) => {
                self.spend(&ended.call, *at);
                self.run.spent.loops += 1;
                keep_last(&mut self.run.loops, ended.call.usage, CHARTED_LOOPS);
                self.run.last_diff = ended
                    .call
                    .observed
                    .as_ref()
                    .map(|observed| observed.trees.clone());
            }
            Event::SessionEnded { reason } => {
                self.run.handovers +=
                    u32::from(matches!(reason.as_str(), "handover" | "context_full"));
                let change = SessionChange {
                    at: *at,
                    reason: reason.clone(),
                    loop_number: self.run.spent.loops,
                };
                keep_last(&mut self.sessions, change, SESSION_HISTORY);
            }
            _ => return self.apply_order(record),
        }
        self.run.alive_at = if matches!(event, Event::SessionEnded { .. }) {
            self.run.alive_at
        } else {
            *at
        };
        self.update_row(record);
    }

    /// A person's commands, which reach every job that they do not name.
    fn apply_order(&mut self, record: &Record) {
        match &record.event {
            Event::MessageSent {
                text,
                mode,
                task,
                live,
            } => {
                let message = Message::new(record.seq, text, *mode, task.clone());
                let is_aimed_at = |id: &str| task.as_deref().is_none_or(|task| task == id);
                let takers: Vec<&Row> = self
                    .run
                    .running()
                    .filter(|row| *live && is_aimed_at(&row.id))
                    .collect();
                for row in &takers {
                    self.jobs
                        .entry(row.id.clone())
                        .and_modify(|job| job.inbox.add(message.clone()));
                }
                if takers.is_empty() {
                    self.unclaimed.add(message);
                }
            }
            Event::EffortSet { effort } => self.effort = Some(*effort),
            Event::Paused | Event::Resumed => {
                self.run.paused = matches!(record.event, Event::Paused)
            }
            Event::StopAsked { now } => self.run.stop = self.run.stop.max(Some(*now)),
            event @ (Event::Accepted | Event::CircuitReset | Event::HandoverAsked) => {
                self.jobs
                    .values_mut()
                    .filter(|_| record.job.is_empty())
                    .for_each(|job| job.apply(event, record.at));
                if matches!(event, Event::CircuitReset) {
                    self.accounts.clear();
                }
            }
            _ => {
                self.run.alive_at = record.at;
                self.update_row(record);
            }
        }
    }

    fn start_run(&mut self, record: &Record, start: &RunStart) {
        // A limit may have been one model's.
        if start.model != self.run.start.model {
            self.accounts.clear();
        }
        if start.continued {
            self.run.since += record.at - self.run.alive_at;
            self.run.rows.iter_mut().for_each(Row::rest);
            (self.run.paused, self.run.stop) = (false, None);
        } else {
            self.run = RunState {
                id: record.run,
                began: record.at,
                since: record.at,
                ..RunState::default()
            };
            self.jobs.values_mut().for_each(JobState::enter_new_run);
        }
        self.run.start = start.clone();
    }

    fn start_job(&mut self, id: &str, start: &JobStart) {
        let job = self.jobs.entry(id.into()).or_default();
        job.start(start);
        let is_for = |message: &&Message| message.task.as_deref().is_none_or(|task| task == id);
        self.unclaimed
            .all()
            .iter()
            .filter(is_for)
            .for_each(|message| job.inbox.add(message.clone()));
        self.run.tasks_started +=
            u32::from(self.run.row(id).is_none_or(|row| {
                row.worker.is_empty() || row.status.is_some_and(Status::is_over)
            }));
    }

    fn end_job(&mut self, id: &str, end: &JobEnd) {
        self.run.files_changed += end.files_changed;
        if id == MAIN && end.ending.outcome.is_finish() {
            self.finished_request = Some(end.request);
        }
        let Some(job) = end.closed.then(|| self.jobs.remove(id)).flatten() else {
            return;
        };
        // A message that came in the job's last moment is not lost with it.
        let late = job
            .inbox
            .all()
            .iter()
            .filter(|message| message.stage != Stage::Delivered && message.task.is_none());
        late.for_each(|message| self.unclaimed.add(message.clone()));
        if let Some(parent) = job.parent.and_then(|parent| self.jobs.get_mut(&parent)) {
            parent.parts.push(end.work.clone());
        }
    }

    fn spend(&mut self, call: &CallEnd, at: Time) {
        self.run.spent.add(call.usage);
        self.log.spend(
            at,
            call.usage.tokens.saturating_sub(call.usage.cached_tokens),
        );
    }

    fn update_row(&mut self, Record { at, job, event, .. }: &Record) {
        let rows = &mut self.run.rows;
        if matches!(event, Event::JobStarted(_) | Event::TaskChanged { .. })
            && !rows.iter().any(|row| row.id == *job)
        {
            if let Some(oldest) = rows
                .iter()
                .position(|row| !row.running)
                .filter(|_| rows.len() >= ROWS)
            {
                rows.remove(oldest);
            }
            rows.push(Row {
                id: job.clone(),
                ..Row::default()
            });
        }
        if let Some(row) = rows.iter_mut().rfind(|row| row.id == *job) {
            row.apply(event, *at);
        }
    }
}

impl Row {
    fn rest(&mut self) {
        (self.running, self.waiting, self.checking) = (false, None, None);
    }

    fn apply(&mut self, event: &Event, at: Time) {
        match event {
            Event::JobStarted(start) => {
                (self.title, self.worker) = (start.title.clone(), start.worker.clone());
                (self.running, self.plan, self.outcome) = (true, start.plan, None);
            }
            Event::JobEnded(end) => {
                self.rest();
                self.outcome = Some(end.ending.outcome);
            }
            Event::CheckStarted { command, .. } => self.checking = Some(command.clone()),
            Event::CheckEnded(check) => {
                (self.checking, self.check) = (None, Some((check.verdict(), check.passed())))
            }
            Event::CallStarted(_) | Event::WaitEnded => self.waiting = None,
            Event::WaitStarted(wait) => self.waiting = Some(*wait),
            Event::CallFailed { call, .. }
            | Event::Answered { call, .. }
            | Event::LoopEnded(super::event::Loop { call, .. }) => {
                self.spent.add(call.usage);
                self.spent.loops += u64::from(matches!(event, Event::LoopEnded(_)));
                self.plan = call
                    .observed
                    .as_ref()
                    .map_or(self.plan, |observed| observed.plan);
            }
            Event::TaskChanged { title, status } => {
                (self.title, self.status) = (title.clone(), Some(*status))
            }
            Event::PhaseStarted { phase, .. } => self.phase = Some(*phase),
            Event::Delegated { .. } => {
                self.rest();
                self.phase = Some(Phase::Execute);
            }
            _ => return,
        }
        self.since = at;
    }
}
