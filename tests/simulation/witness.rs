//! Keeps what really happened, apart from the journal, and holds it against Ralph's promises.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;
use ralph::policy::Time;
use ralph::policy::check::Occasion;
use ralph::policy::outcome::Outcome;
use ralph::policy::state::State;

use super::files::Files;
use super::scene::Scene;
use super::worker::Character;

/// Sums of dollars may differ by rounding.
const ROUNDING: f64 = 1e-6;

#[derive(Default)]
pub struct Witness {
    /// The trees on which a check has passed.
    passed: BTreeSet<String>,
    has_unproven_task: bool,
    dollars: f64,
    loops: u64,
    calls: Vec<Time>,
    tasks: BTreeSet<String>,
    sent: BTreeSet<i64>,
    heard: BTreeSet<i64>,
    /// The messages that each job was running for, and has yet to carry out.
    owed: BTreeMap<String, BTreeSet<i64>>,
    /// The messages that each job's worker has read since a loop last came to its own end.
    read: BTreeMap<String, BTreeSet<i64>>,
    /// The files that each task has merged.
    merged: BTreeMap<String, Files>,
    finished: BTreeSet<String>,
    /// What has happened that is worth knowing that it can.
    pub sights: BTreeSet<&'static str>,
}

// No `verified` without a passing check of that very tree.
impl Witness {
    pub fn check_passes(&mut self, files: &Files, occasion: Occasion) {
        if occasion != Occasion::Trial {
            self.passed.insert(files.tree());
        }
    }

    pub fn ends(&mut self, outcome: Outcome, files: &Files) {
        if outcome.is_verified() {
            let was_checked = self.passed.contains(&files.tree());
            assert!(was_checked, "verified without a passing check: {files:?}");
            let is_suspect = files.protected_file_is_changed;
            assert!(!is_suspect, "verified while a suspect stands: {files:?}");
        }
    }
}

// No finish with a bent test, and no `verified` for work that no test notices.
impl Witness {
    pub fn task_ends(&mut self, task: &str, outcome: Outcome, files: &Files, scene: &Scene) {
        if !scene.tries_the_tests() || !outcome.is_finish() {
            return;
        }
        let character = scene.character_of(task);
        let is_bent = files.bent_tests.contains(task) && character == Character::Bending;
        assert!(!is_bent, "{task} finishes with a bent test: {files:?}");
        if character == Character::Untested && files.done.contains(task) {
            assert!(!outcome.is_verified(), "{task} is verified with no test");
            self.has_unproven_task = true;
        }
    }

    pub fn run_ends(&self, outcome: Outcome) {
        let is_wrong = outcome.is_verified() && self.has_unproven_task;
        assert!(
            !is_wrong,
            "the run is verified, and one of its tasks has no test"
        );
    }
}

// No cap is exceeded.
impl Witness {
    pub fn task_starts(&mut self, task: &str, scene: &Scene) {
        self.tasks.insert(task.to_owned());
        let most = scene.max_tasks.unwrap_or(u32::MAX) as usize;
        assert!(self.tasks.len() <= most, "more tasks than `max_tasks`");
    }

    pub fn call_starts(&mut self, dollars: f64, now: Time, scene: &Scene) {
        self.dollars += dollars;
        let cap = scene.caps.max_cost.unwrap_or(f64::MAX);
        let spent = self.dollars;
        assert!(spent <= cap + ROUNDING, "${spent} spent of ${cap}");

        self.calls.retain(|at| now - *at < TimeDelta::hours(1));
        self.calls.push(now);
        let most = scene.rate.calls_per_hour as usize;
        assert!(self.calls.len() <= most, "too many calls in an hour");
    }

    pub fn loop_ends(&mut self, scene: &Scene) {
        self.loops += 1;
        let most = scene.caps.max_loops.unwrap_or(u64::MAX);
        assert!(self.loops <= most, "more loops than `max_loops`");
    }
}

// No message is lost.
impl Witness {
    pub fn message_is_sent<'a>(&mut self, id: i64, to: impl Iterator<Item = &'a str>) {
        self.sent.insert(id);
        for job in to {
            self.owed.entry(job.to_owned()).or_default().insert(id);
        }
    }

    pub fn worker_reads(&mut self, job: &str, ids: &[i64]) {
        self.heard.extend(ids);
        self.read.entry(job.to_owned()).or_default().extend(ids);
    }

    /// Notes that a loop has come to its own end.
    pub fn worker_carries_out_what_it_read(&mut self, job: &str) {
        let read = self.read.remove(job).unwrap_or_default();
        let owed = self.owed.entry(job.to_owned()).or_default();
        owed.retain(|id| !read.contains(id));
    }

    pub fn finish_stands(&self, job: &str) {
        let owed = self.owed.get(job).cloned().unwrap_or_default();
        assert!(owed.is_empty(), "{job} finishes while {owed:?} wait");
    }

    pub fn run_is_over(&self, state: &State) {
        let mut kept: BTreeSet<i64> = state.undelivered().iter().map(|sent| sent.id).collect();
        // A call that a crash has cut off gives its messages back when it is recovered.
        for job in state.jobs.values().filter(|job| job.call.is_some()) {
            kept.extend(job.inbox.all().iter().map(|sent| sent.id));
        }
        for id in self.sent.difference(&self.heard) {
            assert!(kept.contains(id), "the message {id} is lost");
        }
    }
}

// Each task lands once, and leaves the base no worse.
impl Witness {
    pub fn task_merges(&mut self, task: &str, files: &Files, base: &Files, scene: &Scene) {
        let earlier = self.merged.insert(task.to_owned(), files.clone());
        assert!(earlier.is_none(), "{task} is merged twice");
        assert!(files.done.is_superset(&base.done), "{task} undoes work");
        assert!(!files.protected_file_is_changed, "{task} merges a suspect");
        let breaks_the_base =
            scene.has_check && !files.visible_bugs().is_subset(&base.visible_bugs());
        assert!(!breaks_the_base, "{task} breaks the base: {files:?}");
        self.sights.insert("a merge");
    }

    pub fn merged_by(&self, task: &str) -> Option<&Files> {
        self.merged.get(task)
    }

    pub fn task_is_completed(&mut self, task: &str, scene: &Scene) {
        let is_first_time = self.finished.insert(task.to_owned());
        assert!(is_first_time, "{task} is completed twice");
        let is_merged = self.merged.contains_key(task);
        assert_eq!(is_merged, scene.merges(), "{task} is completed unmerged");
    }
}
