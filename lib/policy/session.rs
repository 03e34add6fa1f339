//! When a worker's session goes on, hands over, or ends.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::budget::Usage;
use super::{Time, between};

/// Models work less well past this many tokens, however large their window is.
const LARGE_CONTEXT: u64 = 200_000;
/// Past this share of its window, a session is asked for its hand-over notes.
const HAND_OVER_PERCENT: u64 = 50;
/// Past this share, there is no room left even for that.
const FULL_PERCENT: u64 = 85;
const MAX_ID_BYTES: usize = 64;

/// How much of the model's context window a session fills.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    pub tokens: u64,
    pub window: Option<u64>,
}

impl Context {
    fn is_past(self, percent: u64) -> bool {
        let window = self.window.unwrap_or(LARGE_CONTEXT);
        self.tokens.saturating_mul(100) > window.saturating_mul(percent)
    }
}

/// A conversation with a worker, which goes on from loop to loop.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub id: String,
    pub worker: String,
    pub began: Time,
    pub context: Context,
    /// The running totals that the CLI last reported.
    pub totals: Usage,
    /// Whether the worker has written its notes for the next session.
    pub handed_over: bool,
}

/// Why a session ended. The names are stored, and shown in `.ralph_session_history`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SessionEnd {
    WorkerChanged,
    Handover,
    SessionExpired,
    ContextFull,
    /// `session_continuity` is off.
    NoContinue,
    SessionUnusable,
    ToolLoop,
    CircuitBreakerHalfOpen,
    CircuitBreakerTrip,
    ProjectComplete,
    ManualInterrupt,
    ManualCircuitReset,
    ManualResetFlag,
}

impl SessionEnd {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns whether the session ended for its size, so that the next starts from its notes.
    pub fn is_handover(self) -> bool {
        matches!(self, Self::Handover | Self::ContextFull)
    }
}

/// What becomes of a session in the next loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Course {
    Resume,
    /// Resume it for one last loop, in which the worker writes its notes.
    HandOver,
    End(SessionEnd),
}

impl Session {
    pub(super) fn course(&self, worker: &str, now: Time, expiry: Duration) -> Course {
        if self.worker != worker {
            Course::End(SessionEnd::WorkerChanged)
        } else if self.handed_over {
            Course::End(SessionEnd::Handover)
        } else if between(self.began, now) >= expiry {
            Course::End(SessionEnd::SessionExpired)
        } else if self.context.is_past(FULL_PERCENT) {
            Course::End(SessionEnd::ContextFull)
        } else if self.context.is_past(HAND_OVER_PERCENT) || self.context.tokens > LARGE_CONTEXT {
            Course::HandOver
        } else {
            Course::Resume
        }
    }
}

/// Returns whether a session's id is safe to hand to a CLI as an argument.
pub(crate) fn is_valid_id(id: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-');
    // A script that failed to read an id prints one of these in its place.
    let is_placeholder = matches!(id, "null" | "undefined");
    (1..=MAX_ID_BYTES).contains(&id.len())
        && id.chars().all(is_plain)
        && !id.starts_with('-')
        && !is_placeholder
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::policy::testing::MIDNIGHT;

    const DAY: Duration = Duration::from_secs(86_400);

    fn session(tokens: u64, window: u64) -> Session {
        let window = Some(window);
        Session {
            began: MIDNIGHT,
            context: Context { tokens, window },
            ..Session::default()
        }
    }

    #[rstest]
    #[case::a_second_early(DAY - Duration::from_secs(1), Course::Resume)]
    #[case::on_time(DAY, Course::End(SessionEnd::SessionExpired))]
    fn a_session_expires(#[case] age: Duration, #[case] expected: Course) {
        assert_eq!(session(0, 1).course("", MIDNIGHT + age, DAY), expected);
    }

    #[rstest]
    #[case::half(100_000, 200_000, Course::Resume)]
    #[case::past_half(100_001, 200_000, Course::HandOver)]
    #[case::nearly_full(170_001, 200_000, Course::End(SessionEnd::ContextFull))]
    #[case::large_in_a_huge_window(200_000, 1_000_000, Course::Resume)]
    #[case::too_large_in_a_huge_window(200_001, 1_000_000, Course::HandOver)]
    fn a_large_session_hands_over(
        #[case] tokens: u64,
        #[case] window: u64,
        #[case] expected: Course,
    ) {
        assert_eq!(session(tokens, window).course("", MIDNIGHT, DAY), expected);
    }
}
