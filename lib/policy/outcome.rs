//! How a job or a run ended, as the journal stores it and scripts read it.

use serde::{Deserialize, Serialize, Serializer};

use super::gate::Proof;

/// The kind of an ending. It decides the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    /// The work is finished, Ralph's own check passed on this very tree, and a test notices it.
    Verified(Proof),
    /// The work is finished, but nothing proves it.
    Unverified,
    /// Ralph or the worker cannot run.
    Error,
    /// The work gets nowhere.
    Stuck,
    /// A cap was reached.
    Budget,
    /// A person must look at the work.
    NeedsReview,
    /// A person asked Ralph to stop.
    Stopped,
}

impl Outcome {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Verified(_) | Self::Unverified => 0,
            Self::Error => 1,
            Self::Stuck => 3,
            Self::Budget => 4,
            Self::NeedsReview => 5,
            Self::Stopped => 130,
        }
    }

    /// Returns whether the work is finished, with or without proof.
    pub fn is_finish(self) -> bool {
        matches!(self, Self::Verified(_) | Self::Unverified)
    }

    pub fn is_verified(self) -> bool {
        matches!(self, Self::Verified(_))
    }
}

// Reading an outcome back makes a `Proof`, so `Deserialize` is implemented in the gate.
impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.into())
    }
}

/// The cause of an ending. Its name is the `exit_reason` of `status.json`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    // What proposed a finish that stood.
    ProjectComplete,
    CompletionSignals,
    TestSaturation,
    PlanComplete,
    /// The job was a question, and the worker answered it.
    Answered,

    /// Suspect changes stand.
    NeedsReview,
    /// The reviewer found gaps, or gave no answer.
    Review,
    /// An item lacks a witness, and the proof is strict.
    Unproven,
    /// The hidden tests fail.
    Holdout,
    NeedsApproval,

    // Why a job is stuck.
    PermissionDenied,
    Blocked,
    StagnationDetected,
    MaxRetries,
    /// Finished work waits on its branch until an edit of the user's is out of its way.
    WaitsToLand,

    // Why calls fail.
    NotSignedIn,
    SpendLimit,
    BadLaunch,
    SessionUnusable,
    Unreachable,
    WorkerFailed,

    // The cap of the run that was reached.
    MaxCost,
    MaxTokens,
    MaxLoops,
    MaxRuntime,
    Until,
    MaxTasks,
    FreshBy,

    /// One task reached a cap of its own.
    TaskLimit,
    /// One task cannot be worked, but others can.
    TaskFault,
    /// Ralph itself cannot go on.
    Error,

    // How a run of many tasks ended.
    QueueEmpty,
    QueueComplete,
    CheckFailing,
    TasksFailed,
    CheckoutBroken,
    InboxesEmpty,
    /// No issue or pull request needs anything of Ralph for now.
    IssuesDone,

    /// The bash tool gives no reason for a stop, and scripts rely on that.
    #[serde(rename = "")]
    Stopped,
}

impl Reason {
    /// Returns whether `ralph accept` overrules an ending with this cause.
    pub fn can_be_overruled(self) -> bool {
        matches!(self, Self::Review | Self::Unproven | Self::Holdout)
    }
}

/// What happened, why, and what to type next.
///
/// Decisions read `outcome` and `reason`. The other fields are for people.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub outcome: Outcome,
    pub reason: Reason,
    pub why: String,
    pub details: Vec<String>,
    pub next: String,
}
