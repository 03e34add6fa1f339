//! When a worker's session goes on, hands over, or ends.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::budget::Usage;
use super::{Time, between};

/// Models work less well past this many tokens, however large their window.
const ROOMY: u64 = 200_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    pub tokens: u64,
    pub window: Option<u64>,
}

impl Context {
    fn past(self, percent: u64) -> bool {
        self.tokens.saturating_mul(100) > self.window.unwrap_or(ROOMY).saturating_mul(percent)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub id: String,
    pub worker: String,
    pub began: Time,
    pub context: Context,
    /// The running totals that the CLI last reported.
    pub totals: Usage,
    /// The worker has written its notes for the next session.
    pub handed_over: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Course {
    Resume,
    /// Resume for one last loop, in which the worker writes its notes.
    HandOver,
    End(&'static str),
}

impl Session {
    /// `asked`: a person wants a hand-over.
    pub fn course(&self, worker: &str, now: Time, expiry: Duration, asked: bool) -> Course {
        if self.worker != worker {
            Course::End("worker_changed")
        } else if self.handed_over {
            Course::End("handover")
        } else if between(self.began, now) >= expiry {
            Course::End("session_expired")
        } else if self.context.past(85) {
            Course::End("context_full")
        } else if asked || self.context.past(50) || self.context.tokens > ROOMY {
            Course::HandOver
        } else {
            Course::Resume
        }
    }
}

/// Whether an id is safe to hand to a CLI.
pub fn is_valid_id(id: &str) -> bool {
    let word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    (1..=64).contains(&id.len())
        && !id.starts_with('-')
        && !["null", "undefined"].contains(&id)
        && id.chars().all(word)
}
