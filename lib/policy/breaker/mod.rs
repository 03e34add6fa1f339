//! Observed progress, and the circuit breaker that opens without it.
//!
//! A loop makes *progress* if the project's files reach a state that the job has not seen before,
//! or if it takes a *step*: it ticks an open item, or the check shows fewer errors than ever.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::errors::Errors;
use super::plan::Edits;
use super::{Time, between, keep_last};
use crate::text::digest;

/// How many loops the mean size of the worker's output is taken over.
const RECENT_OUTPUTS: usize = 5;
/// An idle loop whose output is below this share of the mean counts as two idle loops.
const DWINDLED_PERCENT: usize = 30;
/// After this many times the stall threshold, changed files alone stop counting as progress.
const STALL_FACTOR: u32 = 3;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Breaker {
    #[default]
    Closed,
    /// One more loop without progress opens it.
    HalfOpen,
    /// The job is stuck.
    Open,
}

impl Breaker {
    /// Returns its name in `status.json`, such as `HALF_OPEN`.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The counts at which the breaker opens, and at which a job is said to stall.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thresholds {
    pub idle: u32,
    pub repeats: u32,
    pub stall: u32,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            idle: 3,
            repeats: 5,
            stall: 10,
        }
    }
}

/// Why the breaker is not closed, with the number of loops that it took.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    SameErrors(u32),
    NoStep(u32),
    NoProgress(u32),
}

/// What the breaker counts of one loop.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Judgement {
    pub errors: Errors,
    /// The size of the worker's final message, in bytes.
    pub output: usize,
    /// An excused loop, such as a hand-over or one that a person interrupted, raises no count.
    pub excused: bool,
}

/// A job's record of progress. Calls and checks add to the loop under way, and
/// [`close_loop`](Self::close_loop) counts it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub thresholds: Thresholds,
    /// Loops in a row without progress.
    pub idle: u32,
    /// Loops since the last step that ended with the latest loop's very set of errors.
    pub repeats: u32,
    /// Loops since the last step.
    pub stalled: u32,

    /// How often each set of errors has ended a loop since the last step.
    error_sets: BTreeMap<u64, u32>,
    /// The fingerprint of each state that the project's files have been in.
    seen_states: BTreeSet<u64>,
    /// Digests of the items whose tick has counted as a step. Each counts once.
    ticked_items: BTreeSet<u64>,
    /// Digests of the items that the worker added itself.
    added_items: BTreeSet<u64>,
    fewest_errors: Option<u64>,
    recent_outputs: VecDeque<usize>,

    // What the loop under way has achieved.
    reached_new_state: bool,
    took_step: bool,
}

impl Tally {
    /// Takes in a call that took the files from one fingerprint to another, and edited the plan.
    pub(super) fn see_call(&mut self, before: u64, after: u64, edits: &Edits) {
        self.seen_states.insert(before);
        self.reached_new_state |= self.seen_states.insert(after);

        // A new text that takes an old one's place is a rewording, not an item of the worker's own.
        let own_items = edits.added.iter().skip(edits.removed.len());
        self.added_items.extend(own_items.map(digest));

        let files_changed = before != after;
        let rewords_a_ticked_item = edits
            .removed
            .iter()
            .any(|old| self.ticked_items.contains(&digest(old)));
        for item in &edits.ticked {
            let is_own = self.added_items.contains(&digest(item));
            let is_reworded = rewords_a_ticked_item && edits.added.contains(item);
            // The worker can write such items at will, so their tick counts only with real work.
            if files_changed || !(is_own || is_reworded) {
                self.took_step |= self.ticked_items.insert(digest(item));
            }
        }
        self.follow_rewordings(edits);
    }

    /// Lets each reworded item inherit what is known about its old text.
    fn follow_rewordings(&mut self, edits: &Edits) {
        for (old, new) in edits.removed.iter().zip(&edits.added) {
            for known in [&mut self.ticked_items, &mut self.added_items] {
                if known.contains(&digest(old)) {
                    known.insert(digest(new));
                }
            }
        }
    }

    /// Takes in the check from before the work. It sets the mark to beat.
    pub(super) fn see_first_check(&mut self, passed: bool, errors: &Errors) {
        self.lower_fewest_errors(passed, errors);
    }

    /// Takes in a check of the worker's work. Fewer errors than ever is a step.
    pub(super) fn see_check(&mut self, passed: bool, errors: &Errors) {
        let before = self.fewest_errors;
        self.lower_fewest_errors(passed, errors);
        self.took_step |= before.is_some() && self.fewest_errors < before;
    }

    fn lower_fewest_errors(&mut self, passed: bool, errors: &Errors) {
        self.fewest_errors = match self.fewest_errors {
            // A check that has always passed leaves no mark, so that mending a later failure
            // counts.
            None if passed => None,
            Some(_) if passed => Some(0),
            // A failure that names no error says nothing about how many there are.
            unchanged if errors.weight == 0 => unchanged,
            None => Some(errors.weight),
            Some(fewest) => Some(fewest.min(errors.weight)),
        };
    }

    /// Returns whether the loop under way has made progress.
    pub(super) fn has_progress(&self) -> bool {
        self.took_step || (self.reached_new_state && self.stalled < self.longest_stall())
    }

    fn longest_stall(&self) -> u32 {
        self.thresholds.stall.saturating_mul(STALL_FACTOR)
    }

    /// Counts the loop under way, and begins the next.
    pub(super) fn close_loop(&mut self, judgement: &Judgement) {
        let progress = self.has_progress();
        if self.took_step {
            self.stalled = 0;
            self.repeats = 0;
            self.error_sets.clear();
        }
        if progress {
            self.idle = 0;
        }
        if !judgement.excused {
            if !self.took_step {
                self.stalled += 1;
            }
            if !progress {
                self.count_idle_loop(judgement.output);
            }
            self.count_errors(&judgement.errors);
            keep_last(&mut self.recent_outputs, judgement.output, RECENT_OUTPUTS);
        }
        self.took_step = false;
        self.reached_new_state = false;
    }

    fn count_idle_loop(&mut self, output: usize) {
        self.idle += 1;
        let total: usize = self.recent_outputs.iter().sum();
        let mean = total / self.recent_outputs.len().max(1);
        if output * 100 < mean * DWINDLED_PERCENT {
            self.idle = self.idle.max(2);
        }
    }

    fn count_errors(&mut self, errors: &Errors) {
        let Some(set) = errors.identity() else {
            self.repeats = 0;
            return;
        };
        let times_seen = self.error_sets.entry(set).or_default();
        *times_seen += 1;
        self.repeats = *times_seen;
    }

    pub fn breaker(&self) -> Breaker {
        if self.opens_within(0) {
            Breaker::Open
        } else if self.opens_within(1) {
            Breaker::HalfOpen
        } else {
            Breaker::Closed
        }
    }

    /// Returns whether a count that has begun to rise is at most `loops` short of its threshold.
    fn opens_within(&self, loops: u32) -> bool {
        let is_near = |count: u32, limit: u32| count > 0 && count.saturating_add(loops) >= limit;
        is_near(self.idle, self.thresholds.idle) || is_near(self.repeats, self.thresholds.repeats)
    }

    /// Returns why the breaker is not closed, unless it is.
    pub fn trouble(&self) -> Option<Trouble> {
        if self.breaker() == Breaker::Closed {
            return None;
        }
        let repeats_left = self.thresholds.repeats.saturating_sub(self.repeats);
        let idle_loops_left = self.thresholds.idle.saturating_sub(self.idle);
        Some(if repeats_left < idle_loops_left {
            Trouble::SameErrors(self.repeats)
        } else if self.stalled > self.longest_stall() {
            Trouble::NoStep(self.stalled)
        } else {
            Trouble::NoProgress(self.idle)
        })
    }

    /// Returns whether the worker should be told to split its item.
    pub(crate) fn is_stalling(&self) -> bool {
        self.stalled >= self.thresholds.stall
    }

    /// Sets the counts back to one short of opening.
    pub(super) fn half_open(&mut self) {
        let most_repeats = self.thresholds.repeats.saturating_sub(1);
        self.idle = self.idle.min(self.thresholds.idle.saturating_sub(1));
        self.repeats = self.repeats.min(most_repeats);
        for times_seen in self.error_sets.values_mut() {
            *times_seen = most_repeats.min(*times_seen);
        }
        self.stalled = 0;
    }

    /// Closes the breaker.
    pub(super) fn reset(&mut self) {
        self.idle = 0;
        self.repeats = 0;
        self.stalled = 0;
        self.error_sets.clear();
    }
}

/// Why a start may try again although the breaker is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lift {
    MessageWaits,
    ProjectChanged,
    CooldownPassed,
}

/// The moment at which the breaker opened.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opened {
    pub at: Time,
    /// A digest of the files, the request and the settings at that moment.
    pub fingerprint: u64,
}

impl Opened {
    /// Returns why time or the user's changes give the job another try, if they do.
    pub(super) fn lift(&self, now: Time, cooldown: Duration, fingerprint: u64) -> Option<Lift> {
        if fingerprint != self.fingerprint {
            Some(Lift::ProjectChanged)
        } else if between(self.at, now) >= cooldown {
            Some(Lift::CooldownPassed)
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests;
