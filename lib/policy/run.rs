//! What the latest run has done so far, in all and job by job.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::budget::{Spent, Usage};
use super::check::{Baseline, Check, CheckSummary, Checked, Occasion};
use super::event::{Event, JobEnd, Loop, Mode, QUESTION, RUN, Record, RunEnd, RunStart};
use super::outcome::{Ending, Outcome, Reason};
use super::plan::Count;
use super::proof::{Trial, TrialResult};
use super::quota::{DRIFT, Standing};
use super::tasks::{Phase, Status};
use super::wait::{Wait, WaitKind};
use super::{Time, keep_last};

/// How many loops the monitor's chart can show.
const CHARTED_LOOPS: usize = 200;
/// A server runs for weeks, so its older tasks lose their rows. The events still have them.
const MAX_ROWS: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunState {
    /// The run's number, or 0 before the first.
    pub id: i64,
    pub start: RunStart,
    pub began: Time,
    /// `began`, moved on by the time for which the run lay dead.
    pub since: Time,
    /// The time of the latest event that only a living run writes.
    pub alive_at: Time,
    pub end: Option<RunEnd>,

    // What it has used and done.
    pub spent: Spent,
    pub handovers: u32,
    pub files_changed: usize,
    pub rows: Vec<Row>,
    pub loops: VecDeque<Usage>,
    /// The trees before and after the latest loop.
    pub last_diff: Option<(String, String)>,
    pub quota: Standing,

    // What a person, or one of its jobs, has asked of it.
    pub paused: bool,
    /// Whether it is to stop, at the latest when its calls have ended.
    pub is_stopping: bool,
    /// How often it was told to stop at once.
    pub urgent_stops: u32,
    /// The ending that one job has met, and that ends them all.
    pub halt: Option<Ending>,
    /// The waits that a person has ended with `ralph resume`.
    waived: Vec<Wait>,

    // What its jobs share.
    pub last_call_at: Time,
    /// The one job that may take in the base and move it.
    pub merge_turn: Option<String>,

    // What the scheduler knows.
    pub tasks_started: u32,
    /// Its wait for an answer, while no job is running.
    pub awaits_answer: Option<Wait>,
    /// The tasks that it has started, and that are not over.
    pub tasks_under_way: BTreeSet<String>,
    /// The finished tasks that wait on their branches, each with its ending. The run goes on without
    /// them.
    pub waiting_to_land: BTreeMap<String, Ending>,
    /// The addresses of the pull requests that it has opened or brought up to date.
    pub pull_requests: Vec<String>,
    /// Whether the check passed for the task that was last completed.
    pub last_finish_was_green: bool,
    /// The latest task, if it failed and left changes in the user's checkout.
    pub failed_in_checkout: Option<FailedTask>,
    /// The checkout's tree, if that has been inspected since the latest task.
    pub inspected: Option<String>,
    /// The project's check, as that inspection ran it.
    pub check: Option<Check>,
    /// The hidden tests, as that inspection ran them.
    pub holdout: Option<TrialResult>,
}

/// A task that failed, and may have broken the checkout.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailedTask {
    pub id: String,
    /// The tree from before its work.
    pub base: String,
    pub baseline: Baseline,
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
    /// The commands of the check that is running.
    pub checking: Option<String>,
    /// The trial that is running. The files on disk are then a mix of old and new.
    pub trial: Option<Trial>,
    pub check: Option<CheckSummary>,
    pub outcome: Option<Outcome>,
}

impl RunState {
    pub fn row(&self, job: &str) -> Option<&Row> {
        self.rows.iter().rfind(|row| row.id == job)
    }

    /// Returns whether it has started and has no outcome. Only its lock can tell whether it lives.
    pub fn is_open(&self) -> bool {
        self.id > 0 && self.end.is_none()
    }

    pub fn must_stop_now(&self) -> bool {
        self.urgent_stops > 0
    }

    pub fn running(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.running)
    }

    /// Returns how many loops a job has had in this run.
    pub fn loops_of(&self, job: &str) -> u64 {
        self.row(job).map_or(0, |row| row.spent.loops)
    }

    /// Returns the wait that ends first, if every running job is in one.
    pub fn waiting(&self) -> Option<Wait> {
        let waits: Option<Vec<Wait>> = self.running().map(|row| row.waiting).collect();
        let first = waits?.into_iter().min_by_key(|wait| wait.until);
        first.or(self.awaits_answer)
    }

    /// Returns whether a person has ended a wait of this kind that would not be over yet.
    pub fn is_waived(&self, kind: WaitKind, now: Time) -> bool {
        let mut waived = self.waived.iter();
        waived.any(|wait| wait.reason == kind && now < wait.until)
    }

    /// Returns whether that holds for this very wait. A person who lets a run past one window's share
    /// has said nothing of the other's.
    pub(super) fn skips(&self, wait: Wait, now: Time) -> bool {
        let covers_it =
            |waived: &Wait| waived.reason == wait.reason && wait.until <= waived.until + DRIFT;
        let is_another_window =
            wait.reason == WaitKind::Quota && !self.waived.iter().any(covers_it);
        self.is_waived(wait.reason, now) && !is_another_window
    }

    /// Ends the pause, or else every wait. What the account itself has refused is only tried again.
    fn resume(&mut self, now: Time) {
        if std::mem::take(&mut self.paused) {
            return;
        }
        self.waived.retain(|wait| now < wait.until);
        let waits = self.rows.iter().filter_map(|row| row.waiting);
        for wait in waits.chain(self.awaits_answer) {
            match wait.reason {
                WaitKind::UsageLimit | WaitKind::Overage => {
                    let latest = &mut self.quota.latest;
                    (latest.five_hour, latest.seven_day, latest.overage_until) = (None, None, None);
                }
                WaitKind::Retry => {}
                _ => self.waived.push(wait),
            }
        }
    }

    pub(super) fn apply(&mut self, record: &Record) {
        let Record { at, job, event, .. } = record;
        if let Some(call) = event.call_end() {
            self.spent.add(call.usage);
            self.quota.pay_for(call.usage, *at);
        }
        match event {
            Event::RunStarted(start) => self.start(record, start),
            Event::RunEnded(end) => {
                self.end = Some(end.clone());
                self.awaits_answer = None;
                self.paused = false;
                self.rows.iter_mut().for_each(Row::rest);
            }
            Event::Halted(ending) => self.halt_with(ending),
            Event::TaskTaken | Event::JobStarted(_) => self.start_task(job),
            Event::JobEnded(end) => self.end_task(job, end),
            Event::CheckEnded(check) if job == RUN && check.occasion != Occasion::Setup => {
                self.check = Some(check.clone())
            }
            Event::TrialEnded(end) if job == RUN => self.holdout = Some(end.result.clone()),
            Event::FactsObserved(facts) if job == RUN => self.inspected = Some(facts.tree.clone()),
            Event::CallStarted(_) => self.last_call_at = *at,
            Event::LoopEnded(ended) => self.count_loop(ended),
            Event::SessionEnded { reason } if reason.is_handover() => self.handovers += 1,
            Event::PullRequest { url, .. } if !self.pull_requests.contains(url) => {
                self.pull_requests.push(url.clone());
            }
            Event::Paused => self.paused = true,
            Event::Resumed => self.resume(*at),
            Event::QuotaSeen { quota, is_own } => self.quota.see(*quota, *is_own),
            Event::WaitStarted(wait) if job == RUN => self.awaits_answer = Some(*wait),
            Event::StopAsked { now } => {
                self.is_stopping = true;
                self.urgent_stops += u32::from(*now);
            }
            _ => {}
        }
        if event.is_sign_of_life() {
            self.alive_at = *at;
        }
        self.pass_merge_turn(job, event);
        self.update_row(record);
    }

    fn start(&mut self, record: &Record, start: &RunStart) {
        if start.continued {
            self.since += record.at - self.alive_at;
            self.rows.iter_mut().for_each(Row::rest);
            self.paused = false;
            self.is_stopping = false;
            self.urgent_stops = 0;
            self.halt = None;
            self.waiting_to_land.clear();
            self.merge_turn = None;
            self.awaits_answer = None;
            self.forget_inspection();
        } else {
            // A plan whose items have broken each other's checks is no better off in the next run.
            let is_the_same_plan = self.start.mode == Mode::Items
                && start.mode == Mode::Items
                && self.start.plan_file == start.plan_file;
            *self = Self {
                id: record.run,
                began: record.at,
                since: record.at,
                last_finish_was_green: is_the_same_plan && self.last_finish_was_green,
                ..Self::default()
            };
        }
        self.start = start.clone();
    }

    fn halt_with(&mut self, ending: &Ending) {
        self.halt.get_or_insert_with(|| ending.clone());
    }

    fn forget_inspection(&mut self) {
        self.inspected = None;
        self.check = None;
        self.holdout = None;
    }

    fn start_task(&mut self, job: &str) {
        if job != QUESTION && self.tasks_under_way.insert(job.to_owned()) {
            self.tasks_started += 1;
        }
        self.failed_in_checkout = None;
        self.awaits_answer = None;
        self.forget_inspection();
    }

    fn end_task(&mut self, job: &str, end: &JobEnd) {
        // A plan that goes on after an answer ends twice, each time with all of its files.
        if !self.start.mode.has_tasks() {
            self.files_changed = 0;
        }
        self.files_changed += end.files_changed;
        let status = Status::after(&end.ending);
        if status.is_over() {
            self.tasks_under_way.remove(job);
        } else if end.ending.reason == Reason::WaitsToLand {
            self.waiting_to_land
                .insert(job.to_owned(), end.ending.clone());
        } else {
            self.halt_with(&end.ending);
        }
        if status == Status::Completed {
            let check = self.row(job).and_then(|row| row.check.as_ref());
            self.last_finish_was_green = check.is_some_and(|check| check.result == Checked::Passed);
        }
    }

    fn count_loop(&mut self, ended: &Loop) {
        self.spent.loops += 1;
        keep_last(&mut self.loops, ended.call.usage, CHARTED_LOOPS);
        let observed = ended.call.observed.as_ref();
        self.last_diff = observed.map(|observed| observed.trees.clone());
    }

    /// A job has the turn from the moment that it takes in the base until it has landed, or has
    /// turned to anything else. It also has it while it runs a check in the user's checkout.
    fn pass_merge_turn(&mut self, job: &str, event: &Event) {
        let takes_it = match event {
            Event::MergeStarted => true,
            Event::CheckStarted { occasion, .. } => *occasion == Occasion::Checkout,
            _ => false,
        };
        let gives_it_up = match event {
            Event::CheckEnded(check) => check.occasion == Occasion::Checkout,
            Event::Refused(_)
            | Event::LoopJudged(_)
            | Event::StepAbandoned
            | Event::SubtasksPlanned { .. }
            | Event::Merged { .. }
            | Event::Pushed { .. }
            | Event::JobEnded(_) => true,
            _ => false,
        };
        if takes_it {
            self.merge_turn = Some(job.to_owned());
        } else if gives_it_up {
            self.merge_turn.take_if(|holder| holder == job);
        }
    }

    fn update_row(&mut self, record: &Record) {
        let Record { at, job, event, .. } = record;
        let needs_a_row = matches!(event, Event::JobStarted(_) | Event::TaskChanged { .. });
        if needs_a_row && self.row(job).is_none() {
            self.add_row(job);
        }
        if let Some(row) = self.rows.iter_mut().rfind(|row| row.id == *job) {
            row.apply(event, *at);
        }
    }

    fn add_row(&mut self, job: &str) {
        if self.rows.len() >= MAX_ROWS
            && let Some(oldest) = self.rows.iter().position(|row| !row.running)
        {
            self.rows.remove(oldest);
        }
        self.rows.push(Row {
            id: job.to_owned(),
            ..Row::default()
        });
    }
}

impl Row {
    fn rest(&mut self) {
        self.running = false;
        self.waiting = None;
        self.checking = None;
        self.trial = None;
    }

    fn apply(&mut self, event: &Event, at: Time) {
        if let Some(call) = event.call_end() {
            self.spent.add(call.usage);
            if let Some(observed) = &call.observed {
                self.plan = observed.plan;
            }
        }
        match event {
            Event::JobStarted(start) => {
                self.title = start.title.clone();
                self.worker = start.worker.clone();
                self.running = true;
                self.plan = start.plan;
                self.outcome = None;
            }
            Event::JobEnded(end) => {
                self.rest();
                self.outcome = Some(end.ending.outcome);
            }
            Event::CheckStarted { command, .. } => self.checking = Some(command.clone()),
            Event::CheckEnded(check) => {
                self.checking = None;
                self.check = Some(check.summary.clone());
            }
            Event::TrialStarted { trial, .. } => self.trial = Some(*trial),
            Event::TrialEnded(_) | Event::StepAbandoned => {
                self.checking = None;
                self.trial = None;
            }
            Event::WaitStarted(wait) => self.waiting = Some(*wait),
            Event::CallStarted(_) | Event::WaitEnded => self.waiting = None,
            Event::LoopEnded(_) => self.spent.loops += 1,
            Event::CallFailed { .. } | Event::Answered { .. } => {}
            Event::TaskChanged { title, status } => {
                self.title = title.clone();
                self.status = Some(*status);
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
