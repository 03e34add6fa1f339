//! The gate: the one place where a finish is decided.
//!
//! The worker's word only proposes a finish. [`judge`] holds that proposal against the evidence,
//! and either names the evidence that is still missing, refuses it, or lets it pass.

mod proof;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::proof::{Pass, Proof};
use super::check::Checked;
use super::claims::Proposal;
use super::plan::Count;

/// Everything that a proposed finish is held against.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    pub plan: Count,
    /// The result of the check on the tree as it is now. A check of any other tree is `NotRun`.
    pub check: Checked,
    /// Whether the check passed before the work too.
    pub passed_before: bool,
    /// Whether the job has changed the project's files.
    pub changed: bool,
    pub suspects: Suspicion,
    /// Whether a person's message has yet to reach the worker, or to be carried out.
    pub message_waits: bool,
    /// Whether a person's follow-up is held back for this moment.
    pub followup_waits: bool,
    pub review: Review,
    pub base: Base,
}

/// Whether suspect changes stand in the workspace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Suspicion {
    #[default]
    None,
    /// The worker has not heard of one of them, so it may still undo it.
    Untold,
    /// The worker has heard of them all, and has left them.
    Told,
}

/// Where the work stands with the reviewer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Review {
    #[default]
    NotNeeded,
    Due,
    Passed,
    FoundGaps,
}

/// Where the work stands with the branch that it is to be merged into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Base {
    /// The work lies on the base, or is done in place.
    #[default]
    TakenIn,
    NotTakenIn,
    Conflicts,
}

/// Why a finish was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    OpenItems,
    FailedCheck,
    Suspects,
    Message,
    Followup,
    Review,
    Conflict,
}

impl Refusal {
    /// Returns whether the work is at fault, as opposed to a person having more to say.
    pub fn blames_the_work(self) -> bool {
        !matches!(self, Self::Message | Self::Followup)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Merge the base into the work, then ask again.
    NeedsBase,
    /// Run the check, then ask again.
    NeedsCheck,
    /// Have the work reviewed, then ask again.
    NeedsReviewer,
    /// The worker hears why, and goes on.
    Refuse(Refusal),
    /// Only a person can let the suspect changes stand.
    NeedsPerson,
    Finish(Pass),
}

/// Judges a proposed finish. The cheapest evidence comes first, so a finish that is plainly wrong
/// costs no check and no review.
pub fn judge(proposal: Proposal, evidence: &Evidence) -> Verdict {
    if evidence.message_waits {
        return Verdict::Refuse(Refusal::Message);
    }
    if evidence.plan.open() > 0 {
        return Verdict::Refuse(Refusal::OpenItems);
    }
    if evidence.base == Base::Conflicts {
        return Verdict::Refuse(Refusal::Conflict);
    }

    // Other tasks cannot merge from the moment that this one takes in the base. So a slow review
    // comes before that, even though the check may then have to run twice.
    let review_is_settled = matches!(evidence.review, Review::NotNeeded | Review::Passed);
    let base_is_due = evidence.base == Base::NotTakenIn && review_is_settled;
    match evidence.check {
        Checked::NotRun if base_is_due => return Verdict::NeedsBase,
        Checked::NotRun => return Verdict::NeedsCheck,
        Checked::Failed => return Verdict::Refuse(Refusal::FailedCheck),
        Checked::Passed | Checked::NoWorse | Checked::NoCheck => {}
    }

    match evidence.suspects {
        Suspicion::Untold => return Verdict::Refuse(Refusal::Suspects),
        Suspicion::Told => return Verdict::NeedsPerson,
        Suspicion::None => {}
    }
    if evidence.followup_waits {
        return Verdict::Refuse(Refusal::Followup);
    }
    match evidence.review {
        Review::Due => return Verdict::NeedsReviewer,
        Review::FoundGaps => return Verdict::Refuse(Refusal::Review),
        Review::NotNeeded | Review::Passed => {}
    }
    if base_is_due {
        return Verdict::NeedsBase;
    }
    Verdict::Finish(Pass::new(proposal, prove(evidence)))
}

/// Judges a whole queue whose tasks are all completed, by the project's check of the tree that
/// they left behind.
pub fn judge_whole(check: Checked, suspects: Suspicion) -> Verdict {
    let evidence = Evidence {
        check,
        suspects,
        changed: true,
        ..Evidence::default()
    };
    judge(Proposal::ProjectComplete, &evidence)
}

/// Makes the proof, if the check proves anything.
fn prove(evidence: &Evidence) -> Option<Proof> {
    let no_sign_of_work = evidence.plan.total == 0 && !evidence.changed;
    let check_says_nothing_new = evidence.passed_before && no_sign_of_work;
    if evidence.check == Checked::Passed && !check_says_nothing_new {
        Some(Proof::new())
    } else {
        None
    }
}
