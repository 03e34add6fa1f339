//! What has been spent, and the caps on it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::outcome::Reason;
use super::{Time, between};

/// The worker is warned once this share of a cap is used.
const NEARLY: f64 = 0.8;

/// What one call used, or a session so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// `None` if the worker did not say, which does not mean that it was free.
    pub cost_usd: Option<f64>,
    /// Input and output, cached input included.
    pub tokens: u64,
    pub cached_tokens: u64,
}

impl Usage {
    /// Returns the part of this running total that came after `earlier`.
    pub(crate) fn since(self, earlier: Self) -> Self {
        let earlier_cost = earlier.cost_usd.unwrap_or(0.0);
        Self {
            cost_usd: self.cost_usd.map(|total| left(total, earlier_cost)),
            tokens: self.tokens.saturating_sub(earlier.tokens),
            cached_tokens: self.cached_tokens.saturating_sub(earlier.cached_tokens),
        }
    }
}

/// Rounds an amount, so that binary fractions do not add up to miss a cap by 1e-16.
pub(crate) fn round(dollars: f64) -> f64 {
    (dollars * 1e9).round() / 1e9
}

/// Returns what is left of `total` dollars once `used` are taken from it.
pub(crate) fn left(total: f64, used: f64) -> f64 {
    round((total - used).max(0.0))
}

/// What a job or a run has used so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spent {
    pub loops: u64,
    pub calls: u64,
    pub cost_usd: f64,
    pub tokens: u64,
    /// Calls whose cost is missing from `cost_usd`.
    pub unpriced_calls: u64,
}

impl Spent {
    /// Adds what has been spent between two readings of another total.
    pub fn add_between(&mut self, earlier: &Self, later: &Self) {
        self.loops += later.loops.saturating_sub(earlier.loops);
        self.calls += later.calls.saturating_sub(earlier.calls);
        let tokens = later.tokens.saturating_sub(earlier.tokens);
        self.tokens = self.tokens.saturating_add(tokens);
        self.unpriced_calls += later.unpriced_calls.saturating_sub(earlier.unpriced_calls);
        self.cost_usd = round(self.cost_usd + left(later.cost_usd, earlier.cost_usd));
    }

    /// Counts one call.
    pub fn add(&mut self, usage: Usage) {
        self.calls += 1;
        self.tokens = self.tokens.saturating_add(usage.tokens);
        match usage.cost_usd {
            Some(cost) => self.cost_usd = round(self.cost_usd + cost),
            None => self.unpriced_calls += 1,
        }
    }
}

/// A cap that has been reached.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cap {
    Cost {
        spent: f64,
        cap: f64,
    },
    Tokens {
        used: u64,
        cap: u64,
    },
    Loops(u64),
    Runtime(Duration),
    Until,
    Tasks(u32),
    /// The time that one task may spend in calls and checks.
    TaskTime(Duration),
}

impl Cap {
    /// Returns the reason of a run that this cap ends.
    pub(super) fn reason(self) -> Reason {
        match self {
            Self::Cost { .. } => Reason::MaxCost,
            Self::Tokens { .. } => Reason::MaxTokens,
            Self::Loops(_) => Reason::MaxLoops,
            Self::Runtime(_) => Reason::MaxRuntime,
            Self::Until => Reason::Until,
            Self::Tasks(_) => Reason::MaxTasks,
            Self::TaskTime(_) => Reason::TaskLimit,
        }
    }
}

/// What is left of a budget that is nearly spent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remainder {
    Dollars(f64),
    Tokens(u64),
    OneLoop,
    Time(Duration),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Caps {
    pub max_cost: Option<f64>,
    pub max_tokens: Option<u64>,
    pub max_loops: Option<u64>,
    pub max_runtime_secs: Option<f64>,
    pub until: Option<Time>,
}

impl Caps {
    /// Returns these caps, with those that they leave unset taken from `other`.
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            max_cost: self.max_cost.or(other.max_cost),
            max_tokens: self.max_tokens.or(other.max_tokens),
            max_loops: self.max_loops.or(other.max_loops),
            max_runtime_secs: self.max_runtime_secs.or(other.max_runtime_secs),
            until: self.until.or(other.until),
        }
    }

    fn runtime(&self) -> Option<Duration> {
        self.max_runtime_secs.map(Duration::from_secs_f64)
    }

    /// Returns when time runs out, for a run whose clock has been going since `since`.
    pub fn deadline(&self, since: Time) -> Option<Time> {
        let end_of_runtime = self.runtime().map(|runtime| since + runtime);
        [end_of_runtime, self.until].into_iter().flatten().min()
    }

    /// Returns the cap on cost, tokens or loops that `spent` has reached, if any.
    pub(super) fn reached_by(&self, spent: &Spent) -> Option<Cap> {
        if let Some(cap) = self.max_cost
            && spent.cost_usd >= cap
        {
            let spent = spent.cost_usd;
            return Some(Cap::Cost { spent, cap });
        }
        if let Some(cap) = self.max_tokens
            && spent.tokens >= cap
        {
            let used = spent.tokens;
            return Some(Cap::Tokens { used, cap });
        }
        if let Some(cap) = self.max_loops
            && spent.loops >= cap
        {
            return Some(Cap::Loops(cap));
        }
        None
    }

    /// Returns the cap on time that a run has reached by `now`, if any.
    pub(super) fn reached_at(&self, since: Time, now: Time) -> Option<Cap> {
        if let Some(runtime) = self.runtime()
            && between(since, now) >= runtime
        {
            return Some(Cap::Runtime(runtime));
        }
        if self.until.is_some_and(|until| now >= until) {
            return Some(Cap::Until);
        }
        None
    }

    /// Returns what is left of a budget that is four fifths spent, or that one more average call
    /// would use up.
    pub(crate) fn nearly_spent(&self, spent: &Spent, since: Time, now: Time) -> Option<Remainder> {
        let is_near = |used: f64, cap: f64| {
            let average_call = used / spent.calls.max(1) as f64;
            used >= cap * NEARLY || used + average_call >= cap
        };
        if let Some(cap) = self.max_cost
            && is_near(spent.cost_usd, cap)
        {
            return Some(Remainder::Dollars(cap - spent.cost_usd));
        }
        if let Some(cap) = self.max_tokens
            && is_near(spent.tokens as f64, cap as f64)
        {
            return Some(Remainder::Tokens(cap.saturating_sub(spent.tokens)));
        }
        if self.max_loops.is_some_and(|cap| spent.loops + 1 >= cap) {
            return Some(Remainder::OneLoop);
        }
        let deadline = self.deadline(since)?;
        let elapsed = between(since, now).as_secs_f64();
        let allowed = between(since, deadline).as_secs_f64();
        if is_near(elapsed, allowed) {
            return Some(Remainder::Time(between(now, deadline)));
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::one_call_short(9, false)]
    #[case::exactly(10, true)]
    fn dimes_add_up_to_a_cap_of_one_dollar(#[case] calls: u32, #[case] reached: bool) {
        let caps = Caps {
            max_cost: Some(1.0),
            ..Caps::default()
        };
        let mut spent = Spent::default();
        for _ in 0..calls {
            spent.add(Usage {
                cost_usd: Some(0.1),
                ..Usage::default()
            });
        }
        assert_eq!(caps.reached_by(&spent).is_some(), reached);
    }
}
