//! What has been spent, and the caps on it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::outcome::{Ending, Outcome};
use super::{Time, between};
use crate::text::{count, quantity, span};

/// What one call used, or a session so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// `None` when the worker did not say. That is not free.
    pub cost_usd: Option<f64>,
    /// Input and output, cached input included.
    pub tokens: u64,
    pub cached_tokens: u64,
}

impl Usage {
    /// The part of this running total that came after `earlier`.
    pub fn since(self, earlier: Self) -> Self {
        Self {
            cost_usd: self
                .cost_usd
                .map(|total| round((total - earlier.cost_usd.unwrap_or(0.0)).max(0.0))),
            tokens: self.tokens.saturating_sub(earlier.tokens),
            cached_tokens: self.cached_tokens.saturating_sub(earlier.cached_tokens),
        }
    }

    pub fn cost(&self) -> String {
        self.cost_usd.map_or("cost unknown".into(), dollars)
    }
}

/// Keeps binary fractions from adding up to a cap that is missed by 1e-16.
fn round(dollars: f64) -> f64 {
    (dollars * 1e9).round() / 1e9
}

pub fn dollars(amount: f64) -> String {
    if amount > 0.0 && amount < 0.005 {
        format!("${amount:.4}")
    } else {
        format!("${amount:.2}")
    }
}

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
    pub fn add(&mut self, usage: Usage) {
        self.calls += 1;
        self.cost_usd = round(self.cost_usd + usage.cost_usd.unwrap_or(0.0));
        self.tokens = self.tokens.saturating_add(usage.tokens);
        self.unpriced_calls += u64::from(usage.cost_usd.is_none());
    }

    pub fn cost(&self) -> String {
        match self.unpriced_calls {
            0 => dollars(self.cost_usd),
            all if all == self.calls => "cost unknown".into(),
            some => format!(
                "{} and {} of unknown cost",
                dollars(self.cost_usd),
                count(some, "call")
            ),
        }
    }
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
    /// These caps, with those they leave unset taken from `other`.
    pub fn or(self, other: Self) -> Self {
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

    /// When time runs out, for a run whose clock has been going since `since`.
    pub fn deadline(&self, since: Time) -> Option<Time> {
        self.runtime()
            .map(|runtime| since + runtime)
            .into_iter()
            .chain(self.until)
            .min()
    }

    /// The ending, if a cap has been reached.
    pub fn reached(&self, spent: &Spent, since: Time, now: Time) -> Option<Ending> {
        let (key, what) = if let Some(cap) = self.max_cost.filter(|cap| spent.cost_usd >= *cap) {
            (
                "max_cost",
                format!("{} spent of {}", dollars(spent.cost_usd), dollars(cap)),
            )
        } else if let Some(cap) = self.max_tokens.filter(|cap| spent.tokens >= *cap) {
            (
                "max_tokens",
                format!(
                    "{} tokens used of {}",
                    quantity(spent.tokens),
                    quantity(cap)
                ),
            )
        } else if let Some(cap) = self.max_loops.filter(|cap| spent.loops >= *cap) {
            ("max_loops", count(cap, "loop"))
        } else if let Some(cap) = self.runtime().filter(|cap| between(since, now) >= *cap) {
            ("max_runtime", span(cap))
        } else {
            self.until
                .filter(|until| now >= *until)
                .map(|_| ("until", "the time to stop has come".into()))?
        };
        let next = format!(
            "the same command carries on with a fresh budget; `--{}` sets it",
            key.replace('_', "-")
        );
        Some(Ending::new(
            Outcome::Budget,
            key,
            format!("`{key}` was reached ({what}) before the work was finished"),
            next,
        ))
    }

    pub fn cost_left(&self, spent: &Spent) -> Option<f64> {
        self.max_cost
            .map(|cap| round((cap - spent.cost_usd).max(0.0)))
    }

    /// What is left of a budget that is four fifths spent, or that one more average call would use up.
    pub fn nearly_spent(&self, spent: &Spent, since: Time, now: Time) -> Option<String> {
        let nearly = |used: f64, cap: f64| {
            used >= cap * 0.8 || used + used / spent.calls.max(1) as f64 >= cap
        };
        let elapsed = between(since, now).as_secs_f64();
        if let Some(cap) = self.max_cost.filter(|cap| nearly(spent.cost_usd, *cap)) {
            Some(dollars(cap - spent.cost_usd))
        } else if let Some(cap) = self
            .max_tokens
            .filter(|cap| nearly(spent.tokens as f64, *cap as f64))
        {
            Some(format!(
                "{} tokens",
                quantity(cap.saturating_sub(spent.tokens))
            ))
        } else if self.max_loops.is_some_and(|cap| spent.loops + 1 >= cap) {
            Some("only this loop".into())
        } else {
            let deadline = self
                .deadline(since)
                .filter(|end| nearly(elapsed, between(since, *end).as_secs_f64()))?;
            Some(span(between(now, deadline)))
        }
    }
}
