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
use super::proof::Trial;

/// Everything that a proposed finish is held against.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    pub plan: Count,
    /// The result of the check on the tree as it is now. A check of any other tree is `NotRun`.
    pub check: Checked,
    pub trials: Trials,
    /// The next trial that only informs, while there is time for one.
    pub pin: Option<Trial>,
    pub holdout: Holdout,
    /// The suspects other than the tests that this job has broken.
    pub suspects: Suspicion,
    /// Whether a person's message has yet to reach the worker, or to be carried out.
    pub message_waits: bool,
    /// Whether a person's follow-up is held back for this moment.
    pub followup_waits: bool,
    pub review: Review,
    pub base: Base,
    /// Whether a commit of the work as it is has been refused, as by a git hook.
    pub cannot_be_committed: bool,
}

/// What the trials have shown about the work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trials {
    /// The first check must be taken again, since the old state has moved.
    LackFirstCheck,
    #[default]
    NotWeighed,
    Lack(Trial),
    /// Old tests are broken, and the reviewer has yet to say whether that was asked for.
    BrokeTests,
    /// Old tests are broken, and that was not asked for.
    Suspect {
        told: bool,
    },
    /// Some items lack a witness.
    Unproven(Recourse),
    /// No item lacks a witness, but there is none at all, as after a refactoring.
    NothingToWitness,
    /// Each item that needs a witness has one. This also stands for `proof = "off"`.
    Witnessed,
}

/// What is to be done about items that lack a witness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recourse {
    TellTheWorker,
    AskAPerson,
    /// The work finishes without proof.
    None,
}

/// Where the work stands with the hidden tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Holdout {
    /// They pass, or there are none.
    #[default]
    Settled,
    Due,
    /// They are due, but would meet what a trial has built from old code.
    DueAfterACheck,
    Fails {
        told: bool,
    },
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
    Commit,
    Unproven,
    Holdout,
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
    /// Run this trial, then ask again.
    NeedsTrial(Trial),
    /// Work out what the trials so far have shown, then ask again.
    NeedsWeighing,
    /// Ask the reviewer about the broken tests, then ask again.
    NeedsExcuse,
    /// Have the work reviewed, then ask again.
    NeedsReviewer,
    /// The worker hears why, and goes on.
    Refuse(Refusal),
    /// Only a person can let the work stand.
    NeedsPerson(Doubt),
    Finish(Pass),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    Suspects,
    Unproven,
    Holdout,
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
    if evidence.cannot_be_committed {
        return Verdict::Refuse(Refusal::Commit);
    }

    // Other tasks cannot merge from the moment that this one takes in the base. So a slow review
    // comes before that, even though the check may then have to run twice.
    let review_is_settled = matches!(evidence.review, Review::NotNeeded | Review::Passed);
    let base_is_due = evidence.base == Base::NotTakenIn && review_is_settled;
    match evidence.check {
        Checked::NotRun if base_is_due => return Verdict::NeedsBase,
        // A check is held against the first one, so that must be of the right tree.
        _ if evidence.trials == Trials::LackFirstCheck && evidence.base == Base::TakenIn => {
            return Verdict::NeedsTrial(Trial::Old);
        }
        Checked::NotRun => return Verdict::NeedsCheck,
        Checked::Failed => return Verdict::Refuse(Refusal::FailedCheck),
        Checked::Passed | Checked::NoWorse | Checked::NoCheck => {}
    }

    match evidence.suspects {
        Suspicion::Untold => return Verdict::Refuse(Refusal::Suspects),
        Suspicion::Told => return Verdict::NeedsPerson(Doubt::Suspects),
        Suspicion::None => {}
    }
    if evidence.followup_waits {
        return Verdict::Refuse(Refusal::Followup);
    }
    // The trials are of the tree that will land.
    if evidence.base == Base::TakenIn
        && let Some(verdict) = judge_trials(evidence.trials)
    {
        return verdict;
    }
    match evidence.review {
        Review::Due => return Verdict::NeedsReviewer,
        Review::FoundGaps => return Verdict::Refuse(Refusal::Review),
        Review::NotNeeded | Review::Passed => {}
    }
    if base_is_due {
        return Verdict::NeedsBase;
    }

    if let Some(trial) = evidence.pin {
        return Verdict::NeedsTrial(trial);
    }
    match evidence.holdout {
        Holdout::DueAfterACheck => Verdict::NeedsCheck,
        Holdout::Due => Verdict::NeedsTrial(Trial::Holdout),
        Holdout::Fails { told: false } => Verdict::Refuse(Refusal::Holdout),
        Holdout::Fails { told: true } => Verdict::NeedsPerson(Doubt::Holdout),
        Holdout::Settled => Verdict::Finish(Pass::new(proposal, prove(evidence))),
    }
}

/// Returns what the trials call for, unless they let the finish go on.
fn judge_trials(trials: Trials) -> Option<Verdict> {
    Some(match trials {
        Trials::LackFirstCheck => Verdict::NeedsTrial(Trial::Old),
        Trials::NotWeighed => Verdict::NeedsWeighing,
        Trials::Lack(trial) => Verdict::NeedsTrial(trial),
        Trials::BrokeTests => Verdict::NeedsExcuse,
        Trials::Suspect { told: false } => Verdict::Refuse(Refusal::Suspects),
        Trials::Suspect { told: true } => Verdict::NeedsPerson(Doubt::Suspects),
        Trials::Unproven(Recourse::TellTheWorker) => Verdict::Refuse(Refusal::Unproven),
        Trials::Unproven(Recourse::AskAPerson) => Verdict::NeedsPerson(Doubt::Unproven),
        Trials::Unproven(Recourse::None) | Trials::NothingToWitness | Trials::Witnessed => {
            return None;
        }
    })
}

/// Judges a whole queue whose tasks are all completed, by the project's check of the tree that
/// they left behind, and by whether they had their witnesses.
pub fn judge_whole(
    check: Checked,
    suspects: Suspicion,
    is_witnessed: bool,
    holdout: Holdout,
) -> Verdict {
    let trials = if is_witnessed {
        Trials::Witnessed
    } else {
        Trials::NothingToWitness
    };
    let evidence = Evidence {
        check,
        trials,
        holdout,
        suspects,
        ..Evidence::default()
    };
    judge(Proposal::ProjectComplete, &evidence)
}

/// Makes the proof, if the check passes and a test notices the work.
fn prove(evidence: &Evidence) -> Option<Proof> {
    let is_proven = evidence.check == Checked::Passed && evidence.trials == Trials::Witnessed;
    is_proven.then(Proof::new)
}
