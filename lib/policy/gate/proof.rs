//! The two things that only the gate can make: a [`Proof`] and a [`Pass`].
//!
//! Their fields are private to this module, and their constructors to the gate. The only other way
//! to get one is to read back from the journal one that the gate made.

use serde::{Deserialize, Deserializer, Serialize};

use crate::policy::claims::Proposal;
use crate::policy::outcome::Outcome;

/// Shows that Ralph's own check passed on the very tree that is called finished, and that the
/// trials bear it out.
///
/// `Outcome::Verified` holds one, so no code outside the gate can say `verified`:
///
/// ```compile_fail
/// use ralph::policy::{gate::Proof, outcome::Outcome};
///
/// let forged = Outcome::Verified(Proof(()));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Proof(());

impl Proof {
    pub(super) fn new() -> Self {
        Self(())
    }
}

/// The gate's verdict that a finish stands. A landing takes one, so nothing lands around the gate:
///
/// ```compile_fail
/// use ralph::policy::{claims::Proposal, gate::Pass};
///
/// let forged = Pass::new(Proposal::PlanComplete, None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pass {
    proposal: Proposal,
    outcome: Outcome,
}

impl Pass {
    pub(super) fn new(proposal: Proposal, proof: Option<Proof>) -> Self {
        let outcome = proof.map_or(Outcome::Unverified, Outcome::Verified);
        Self { proposal, outcome }
    }

    /// Returns what proposed the finish.
    pub fn proposal(self) -> Proposal {
        self.proposal
    }

    /// Returns `Verified` or `Unverified`.
    pub fn outcome(self) -> Outcome {
        self.outcome
    }
}

/// An outcome as the journal stores it.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredOutcome {
    Verified,
    Unverified,
    Error,
    Stuck,
    Budget,
    NeedsReview,
    Stopped,
}

impl<'de> Deserialize<'de> for Outcome {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match StoredOutcome::deserialize(deserializer)? {
            StoredOutcome::Verified => Self::Verified(Proof::new()),
            StoredOutcome::Unverified => Self::Unverified,
            StoredOutcome::Error => Self::Error,
            StoredOutcome::Stuck => Self::Stuck,
            StoredOutcome::Budget => Self::Budget,
            StoredOutcome::NeedsReview => Self::NeedsReview,
            StoredOutcome::Stopped => Self::Stopped,
        })
    }
}
