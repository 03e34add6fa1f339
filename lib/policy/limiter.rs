//! The hourly limits on calls and tokens, over a sliding window.

use std::collections::VecDeque;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::Time;

const HOUR: TimeDelta = TimeDelta::hours(1);

/// The most that may be used in any 60 minutes.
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
    pub(super) fn add_calls(&mut self, now: Time, calls: u64) {
        self.calls.add(now, calls);
    }

    pub(super) fn add_tokens(&mut self, now: Time, tokens: u64) {
        self.tokens.add(now, tokens);
    }

    /// Returns how many calls started in the hour before `now`.
    pub fn calls(&self, now: Time) -> u64 {
        self.calls.sum(now)
    }

    /// Returns how many tokens were reported in the hour before `now`.
    pub fn tokens(&self, now: Time) -> u64 {
        self.tokens.sum(now)
    }

    /// Returns when the oldest call of the window leaves it.
    pub fn next_release(&self, now: Time) -> Option<Time> {
        let oldest = self.calls.current(now).next()?;
        Some(oldest.leaves_at())
    }

    /// Returns when the next call may start, unless it may start now.
    pub(super) fn blocked_until(&self, now: Time, rate: Rate) -> Option<Time> {
        let for_calls = self.calls.full_until(now, rate.calls_per_hour.into());
        let for_tokens = rate
            .tokens_per_hour
            .and_then(|limit| self.tokens.full_until(now, limit));
        for_calls.max(for_tokens)
    }

    /// Moves every entry back with the clock, so that none lies in the future.
    pub(super) fn set_back(&mut self, by: TimeDelta) {
        for entry in self.calls.0.iter_mut().chain(&mut self.tokens.0) {
            entry.second -= by.num_seconds();
        }
    }
}

/// Amounts by the second, so that a window's size is bounded however fast calls come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Window(VecDeque<Entry>);

/// It is stored as a pair, because the cached state holds up to 7,200 of them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(i64, u64)", into = "(i64, u64)")]
struct Entry {
    /// Seconds since the Unix epoch, rounded up.
    second: i64,
    amount: u64,
}

impl From<(i64, u64)> for Entry {
    fn from((second, amount): (i64, u64)) -> Self {
        Self { second, amount }
    }
}

impl From<Entry> for (i64, u64) {
    fn from(entry: Entry) -> Self {
        (entry.second, entry.amount)
    }
}

impl Entry {
    fn leaves_at(self) -> Time {
        Time::from_timestamp(self.second, 0).unwrap_or_default() + HOUR
    }
}

impl Window {
    fn add(&mut self, now: Time, amount: u64) {
        while self.0.front().is_some_and(|entry| entry.leaves_at() <= now) {
            self.0.pop_front();
        }
        let mut second = now.timestamp();
        if now.timestamp_subsec_nanos() > 0 {
            second += 1;
        }
        match self.0.back_mut() {
            Some(latest) if latest.second >= second => {
                latest.amount = latest.amount.saturating_add(amount);
            }
            _ => self.0.push_back(Entry { second, amount }),
        }
    }

    /// Returns the entries that are still in the window, oldest first.
    fn current(&self, now: Time) -> impl Iterator<Item = Entry> {
        let has_left = move |entry: &Entry| entry.leaves_at() <= now;
        self.0.iter().copied().skip_while(has_left)
    }

    fn sum(&self, now: Time) -> u64 {
        let amounts = self.current(now).map(|entry| entry.amount);
        amounts.fold(0, u64::saturating_add)
    }

    /// Returns when the sum falls below `limit`, unless it is below already.
    fn full_until(&self, now: Time, limit: u64) -> Option<Time> {
        let mut sum = self.sum(now);
        let mut until = None;
        for entry in self.current(now) {
            if sum < limit {
                break;
            }
            sum = sum.saturating_sub(entry.amount);
            until = Some(entry.leaves_at());
        }
        until
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::policy::testing::MIDNIGHT;

    fn started_within(starts: &[Time], span: TimeDelta, now: Time) -> usize {
        starts.iter().filter(|start| now - **start < span).count()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn exactly_the_hours_calls_are_allowed(
            limit in 1..20_u32,
            gaps_in_millis in prop::collection::vec(0..900_000_i64, 1..120),
        ) {
            let rate = Rate { calls_per_hour: limit, tokens_per_hour: None };
            let mut log = CallLog::default();
            let mut now = MIDNIGHT;
            let mut starts = Vec::new();
            for gap in gaps_in_millis {
                now += TimeDelta::milliseconds(gap);
                if let Some(until) = log.blocked_until(now, rate) {
                    let with_rounding = HOUR + TimeDelta::seconds(1);
                    let recent = started_within(&starts, with_rounding, now);
                    prop_assert!(recent >= limit as usize, "a wait with calls to spare");
                    now = until;
                }
                prop_assert!(started_within(&starts, HOUR, now) < limit as usize);
                log.add_calls(now, 1);
                starts.push(now);
            }
        }
    }
}
