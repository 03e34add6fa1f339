//! Observed progress, and the breaker that opens without it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::errors::Errors;
use super::plan::Edits;
use super::{Time, between};
use crate::text::{count, digest};

const RECENT_OUTPUTS: usize = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Breaker {
    #[default]
    Closed,
    HalfOpen,
    Open,
}

impl Breaker {
    pub fn name(self) -> &'static str {
        match self {
            Self::Closed => "CLOSED",
            Self::HalfOpen => "HALF_OPEN",
            Self::Open => "OPEN",
        }
    }
}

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

/// A job's record of progress. Calls and checks add to the loop under way; `close_loop` counts it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub thresholds: Thresholds,
    /// Loops in a row without progress.
    pub idle: u32,
    /// Loops since the last step that ended with the latest loop's very set of errors.
    pub repeats: u32,
    /// Loops since the last step.
    pub stalled: u32,
    error_sets: BTreeMap<u64, u32>,
    states: BTreeSet<u64>,
    stepped_items: BTreeSet<u64>,
    added_items: BTreeSet<u64>,
    fewest_errors: Option<u64>,
    outputs: VecDeque<usize>,
    new_state: bool,
    step: bool,
}

impl Tally {
    /// A call took the project's files from state `before` to `after`, and made these edits to the plan.
    pub fn see_call(&mut self, before: u64, after: u64, plan: &Edits) {
        self.states.insert(before);
        self.new_state |= self.states.insert(after);
        // A new text that takes an old one's place is a rewording, not an item of the worker's own.
        self.added_items
            .extend(plan.added.iter().skip(plan.removed.len()).map(digest));
        let reworded = |item: &String| {
            plan.added.contains(item)
                && before == after
                && plan
                    .removed
                    .iter()
                    .any(|old| self.stepped_items.contains(&digest(old)))
        };
        let ticked: Vec<u64> = plan
            .ticked
            .iter()
            .filter(|item| !reworded(item))
            .map(digest)
            .collect();
        for item in ticked {
            if before != after || !self.added_items.contains(&item) {
                self.step |= self.stepped_items.insert(item);
            }
        }
        for (old, new) in plan.removed.iter().zip(&plan.added) {
            for known in [&mut self.stepped_items, &mut self.added_items] {
                if known.contains(&digest(old)) {
                    known.insert(digest(new));
                }
            }
        }
    }

    /// A check ran. Only one that judges the worker's work can be a step; the first sets the mark to beat.
    pub fn see_check(&mut self, passed: bool, errors: &Errors, first: bool) {
        if (passed && self.fewest_errors.is_none()) || (!passed && errors.weight == 0) {
            return;
        }
        let weight = if passed { 0 } else { errors.weight };
        self.step |= !first && self.fewest_errors.is_some_and(|fewest| weight < fewest);
        self.fewest_errors = Some(
            self.fewest_errors
                .map_or(weight, |fewest| fewest.min(weight)),
        );
    }

    /// Whether the loop under way has made progress.
    pub fn has_progress(&self) -> bool {
        self.step || (self.new_state && self.stalled < self.thresholds.stall.saturating_mul(3))
    }

    /// Counts the loop under way. An `excused` loop (a hand-over, or one a person interrupted) raises no count.
    pub fn close_loop(&mut self, errors: &Errors, output: usize, excused: bool) {
        let progress = self.has_progress();
        if self.step {
            (self.stalled, self.repeats) = (0, 0);
            self.error_sets.clear();
        }
        if progress {
            self.idle = 0;
        }
        if !excused {
            self.stalled += u32::from(!self.step);
            if !progress {
                let mean = self.outputs.iter().sum::<usize>() / self.outputs.len().max(1);
                self.idle = (self.idle + 1).max(if output * 10 < mean * 3 { 2 } else { 0 });
            }
            self.repeats = errors.identity().map_or(0, |set| {
                *self
                    .error_sets
                    .entry(set)
                    .and_modify(|seen| *seen += 1)
                    .or_insert(1)
            });
            self.outputs.push_front(output);
            self.outputs.truncate(RECENT_OUTPUTS);
        }
        (self.step, self.new_state) = (false, false);
    }

    pub fn breaker(&self) -> Breaker {
        let within = |margin: u32| {
            let reached =
                |count: u32, limit: u32| count > 0 && count.saturating_add(margin) >= limit;
            reached(self.idle, self.thresholds.idle)
                || reached(self.repeats, self.thresholds.repeats)
        };
        match (within(0), within(1)) {
            (true, _) => Breaker::Open,
            (_, true) => Breaker::HalfOpen,
            _ => Breaker::Closed,
        }
    }

    /// Why the breaker is not closed.
    pub fn reason(&self) -> String {
        let short = |count: u32, limit: u32| limit.saturating_sub(count);
        if self.breaker() == Breaker::Closed {
            String::new()
        } else if short(self.repeats, self.thresholds.repeats)
            < short(self.idle, self.thresholds.idle)
        {
            format!("{} ended with the same errors", count(self.repeats, "loop"))
        } else if self.stalled > self.thresholds.stall.saturating_mul(3) {
            format!(
                "{} without finishing an item or reducing the errors",
                count(self.stalled, "loop")
            )
        } else {
            format!("{} in a row made no progress", count(self.idle, "loop"))
        }
    }

    pub fn is_stalling(&self) -> bool {
        self.stalled >= self.thresholds.stall
    }

    /// Sets the counts back to one short of opening.
    pub fn half_open(&mut self) {
        let most = self.thresholds.repeats.saturating_sub(1);
        self.idle = self.idle.min(self.thresholds.idle.saturating_sub(1));
        self.repeats = self.repeats.min(most);
        self.error_sets
            .values_mut()
            .for_each(|seen| *seen = (*seen).min(most));
        self.stalled = 0;
    }

    pub fn reset(&mut self) {
        (self.idle, self.repeats, self.stalled) = (0, 0, 0);
        self.error_sets.clear();
    }
}

/// When the breaker opened, and a digest of the files and settings at that moment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opened {
    pub at: Time,
    pub world: u64,
}

impl Opened {
    /// Why a start may try again, if it may.
    pub fn lifted(
        &self,
        now: Time,
        cooldown: Duration,
        world: u64,
        message_waiting: bool,
    ) -> Option<&'static str> {
        if message_waiting {
            Some("a message is waiting")
        } else if world != self.world {
            Some("the project or its settings changed")
        } else {
            (between(self.at, now) >= cooldown).then_some("the cooldown has passed")
        }
    }
}
