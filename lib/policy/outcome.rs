//! How a job or a run ends.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Verified,
    Unverified,
    Error,
    Stuck,
    Budget,
    NeedsReview,
    Stopped,
}

impl Outcome {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Verified | Self::Unverified => 0,
            Self::Error => 1,
            Self::Stuck => 3,
            Self::Budget => 4,
            Self::NeedsReview => 5,
            Self::Stopped => 130,
        }
    }

    pub fn is_finish(self) -> bool {
        self.exit_code() == 0
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Verified => "Verified",
            Self::Unverified => "Unverified",
            Self::Error => "Error",
            Self::Stuck => "Stuck",
            Self::Budget => "Budget",
            Self::NeedsReview => "Needs review",
            Self::Stopped => "Stopped",
        }
    }
}

/// The `reason` of an ending that a reviewer caused, of one in which the worker failed for no known cause, and of
/// one that waits for a person's approval.
pub const REVIEW: &str = "review";
pub const WORKER_FAILED: &str = "worker_failed";
pub const NEEDS_APPROVAL: &str = "needs_approval";

/// What happened, why, and what to type next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub outcome: Outcome,
    /// The `exit_reason` of `status.json`.
    pub reason: String,
    pub why: String,
    pub details: Vec<String>,
    pub next: String,
}

impl Ending {
    pub fn new(
        outcome: Outcome,
        reason: &str,
        why: impl Into<String>,
        next: impl Into<String>,
    ) -> Self {
        Self {
            outcome,
            reason: reason.into(),
            why: why.into(),
            details: Vec::new(),
            next: next.into(),
        }
    }

    pub fn with(mut self, details: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(details);
        self
    }

    pub fn stopped() -> Self {
        Self::new(
            Outcome::Stopped,
            "",
            "on request; the work so far is kept",
            "the same command carries on from here",
        )
    }
}
