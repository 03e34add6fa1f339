//! The hourly limits, over a sliding window.

use std::collections::VecDeque;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::Time;

const HOUR: TimeDelta = TimeDelta::hours(1);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rate {
    pub calls_per_hour: u32,
    pub tokens_per_hour: Option<u64>,
}

/// When the last hour's calls started, and when its tokens were reported.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CallLog {
    calls: Window,
    tokens: Window,
}

impl CallLog {
    pub fn call(&mut self, now: Time) {
        self.calls.add(now, 1);
    }

    pub fn spend(&mut self, now: Time, tokens: u64) {
        self.tokens.add(now, tokens);
    }

    pub fn calls(&self, now: Time) -> u64 {
        self.calls.sum(now)
    }

    pub fn tokens(&self, now: Time) -> u64 {
        self.tokens.sum(now)
    }

    /// When the oldest call of the window leaves it.
    pub fn next_release(&self, now: Time) -> Option<Time> {
        self.calls.live(now).next().map(|(leaves, _)| leaves)
    }

    /// When the next call may start, if not now.
    pub fn blocked_until(&self, now: Time, rate: Rate) -> Option<Time> {
        let tokens = rate
            .tokens_per_hour
            .and_then(|limit| self.tokens.below(now, limit));
        self.calls
            .below(now, rate.calls_per_hour.into())
            .max(tokens)
    }
}

/// Amounts by the second, rounded up, so that the window's size is bounded however fast calls come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Window(VecDeque<(i64, u64)>);

impl Window {
    fn add(&mut self, now: Time, amount: u64) {
        let second = now.timestamp() + i64::from(now.timestamp_subsec_nanos() > 0);
        while self
            .0
            .pop_front_if(|(at, _)| *at + HOUR.num_seconds() < second)
            .is_some()
        {}
        match self.0.back_mut() {
            Some((at, sum)) if *at >= second => *sum = sum.saturating_add(amount),
            _ => self.0.push_back((second, amount)),
        }
    }

    /// Each amount still in the window, with the time it leaves.
    fn live(&self, now: Time) -> impl Iterator<Item = (Time, u64)> {
        let leaving = self
            .0
            .iter()
            .filter_map(|(at, amount)| Some((Time::from_timestamp(*at, 0)? + HOUR, *amount)));
        leaving.filter(move |(leaves, _)| *leaves > now)
    }

    fn sum(&self, now: Time) -> u64 {
        self.live(now)
            .fold(0, |sum, (_, amount)| sum.saturating_add(amount))
    }

    /// When the sum falls below `limit`, if it is not there now.
    fn below(&self, now: Time, limit: u64) -> Option<Time> {
        let (mut sum, mut until) = (self.sum(now), None);
        for (leaves, amount) in self.live(now) {
            if sum < limit {
                break;
            }
            (sum, until) = (sum.saturating_sub(amount), Some(leaves));
        }
        until
    }
}
