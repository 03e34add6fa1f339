//! What the events add up to. A restart, `--status` and the monitor all see this.

mod fold;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::Time;
use super::breaker::Breaker;
use super::effort::Effort;
use super::event::{Event, MAIN};
use super::job::JobState;
use super::limiter::CallLog;
use super::proof::Summary;
use super::questions::{OpenQuestion, Questions};
use super::run::{Row, RunState};
use super::session::SessionEnd;
use super::steering::{Inbox, Message, Stage};
use super::suspects::{Standing, Suspect};
use super::wait::Wait;

/// A clock that is corrected by less than this has not been set back.
const CLOCK_TOLERANCE: TimeDelta = TimeDelta::seconds(2);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    /// The number of the latest event.
    pub seq: i64,
    /// The time of the latest event.
    pub at: Time,
    pub run: RunState,
    /// The jobs that are not over, whether or not a run is working on them.
    pub jobs: BTreeMap<String, JobState>,
    pub suspects: Standing,
    /// What proves the latest work.
    pub proof: Summary,
    pub log: CallLog,
    /// What is known about each worker's account.
    pub accounts: BTreeMap<String, Account>,
    /// The messages that wait for a job to start.
    pub unclaimed: Inbox,
    pub questions: Questions,
    pub sessions: VecDeque<SessionChange>,
    /// A digest of the prompt and `specs/` when the plan was last finished.
    pub finished_request: Option<u64>,
    /// The plan or goal that was last finished, with the trees around its work, if it had no review.
    unreviewed: Option<(String, (String, String))>,
    /// The untracked files that checks wrote.
    pub check_artifacts: BTreeSet<String>,
    /// The thinking level that a person has set for the rest of the run.
    pub effort: Option<Effort>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Account {
    /// The usage limit that was last met.
    pub limit: Option<Wait>,
    /// Until when calls go to the fallback model.
    pub fallback_until: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SessionChange {
    pub at: Time,
    pub reason: SessionEnd,
    pub loop_number: u64,
}

impl State {
    /// Returns a job's state, if the latest run is working on it.
    pub fn running_job(&self, id: &str) -> Option<&JobState> {
        let is_running = self.run.row(id).is_some_and(|row| row.running);
        self.jobs.get(id).filter(|_| is_running)
    }

    /// Returns the suspects that stand in a job's workspace.
    pub fn suspects_of(&self, job: &JobState) -> &[Suspect] {
        self.suspects.of(&job.workspace)
    }

    /// Returns the trees around the work of a job's last finish, if no reviewer has seen that.
    pub fn unreviewed_work_of(&self, id: &str) -> Option<&(String, String)> {
        let (job, work) = self.unreviewed.as_ref()?;
        (job == id).then_some(work)
    }

    /// Returns the job that a view shows when it has room for one: a running one, the one in
    /// trouble first, or else the latest.
    pub fn focus(&self) -> (&str, Option<&JobState>) {
        let is_in_trouble = |row: &Row| {
            let job = self.jobs.get(&row.id);
            job.is_some_and(|job| job.tally.breaker() != Breaker::Closed)
        };
        let rows = self.run.rows.iter();
        let row = rows.max_by_key(|row| (row.running, is_in_trouble(row)));
        let id = row.map_or(MAIN, |row| &row.id);
        (id, self.jobs.get(id))
    }

    /// Returns the messages that have yet to reach a worker, each once.
    pub fn undelivered(&self) -> Vec<&Message> {
        let inboxes = self.jobs.values().map(|job| &job.inbox);
        let mut by_id = BTreeMap::new();
        for message in inboxes.chain([&self.unclaimed]).flat_map(Inbox::all) {
            if matches!(message.stage, Stage::Held | Stage::Waiting) {
                by_id.insert(message.id, message);
            }
        }
        by_id.into_values().collect()
    }

    /// Returns the open questions that concern the latest run's work. Another goal may have left some.
    pub fn questions_of_the_run(&self) -> impl Iterator<Item = &OpenQuestion> {
        let has_tasks = self.run.start.mode.has_tasks();
        let all = self.questions.all().iter();
        all.filter(move |question| has_tasks || self.run.row(&question.job).is_some())
    }

    /// Returns whether the clock has been set back since the latest event.
    pub(super) fn is_ahead_of(&self, now: Time) -> bool {
        self.at - now > CLOCK_TOLERANCE
    }

    /// Returns the number of the run that an event would belong to, if it came next.
    pub fn run_of(&self, event: &Event) -> i64 {
        match event {
            Event::RunStarted(start) if !start.continued => self.run.id + 1,
            _ => self.run.id,
        }
    }
}
