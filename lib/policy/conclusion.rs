//! Why a job ends. The view puts a conclusion into words, and the journal keeps those as an
//! [`Ending`].

use super::Time;
use super::budget::Cap;
use super::failure::Kind;
use super::gate::Pass;
use super::outcome::{Ending, Outcome, Reason};
use super::rules::{Failures, OwnErrors};
use super::session::SessionEnd;
use super::tasks::{Phase, Status};
use super::wait::Wait;

#[derive(Clone, Debug)]
pub enum Conclusion {
    /// The gate has passed the work, and it has landed.
    Finished(Pass),
    /// The same, for a task whose result joins those of its subtasks.
    Joined(Pass),
    /// The job was a question, and it has its answer.
    Answered,

    /// The check passes, but suspect changes stand.
    SuspectsStand,
    /// Items lack a witness, and the proof is strict.
    Unproven,
    /// The hidden tests have failed for the second time.
    HoldoutFails,
    /// The reviewer still finds gaps, after every retry.
    ReviewFindsGaps,
    /// The reviewer gave no answer that can be used.
    ReviewUnusable,
    /// The reviewer's calls keep failing.
    ReviewerFailed,
    NeedsApproval,
    /// The gate has passed the work, but landing it would overwrite something of the user's.
    WaitsToLand,
    /// The check fails in the job's worktree only because that lacks something.
    WorktreeUnfit,

    Stuck(Stuck),
    /// All that is left of its work waits for the owner's answer.
    NeedsAnswer,
    /// A task's finish was refused once more than it has retries.
    OutOfRetries,
    /// A task that was split still has gaps, after every round of refinement.
    GapsRemain,
    /// The worker gave no usable answer in this phase.
    AnswerUnusable(Phase),
    /// This subtask has failed.
    PartFailed(String),
    /// This many subtasks were not completed.
    PartsIncomplete(usize),
    /// The job has reached a cap of its own.
    OwnCapReached(Cap),
    /// Calls fail in this way, and no remedy is left.
    CallsFail(Kind),

    Halt(Halt),
}

/// What can end any job, and also a run between its jobs.
#[derive(Clone, Debug)]
pub enum Halt {
    Stopped,
    CapReached(Cap),
    /// The next call would have to wait until after this cap on time.
    WaitOutlasts(Wait, Cap),
    /// The next call would start a five-hour window that lasts past this time.
    WindowWouldLast(Time),
    Error(Fault),
    /// An ending that another job has met, taken over as it is.
    TakenOver(Ending),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stuck {
    /// Whether the worker itself says that it is blocked.
    pub is_blocked: bool,
    /// Whether its latest loop was denied a tool.
    pub was_denied: bool,
    /// When the cooldown ends, if this is a start that the open breaker refuses.
    pub refused_until: Option<Time>,
}

/// An error that the driver has met.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Fault {
    pub scope: Scope,
    pub cause: String,
    pub hint: String,
    pub details: Vec<String>,
}

/// Whom an error concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Any job would meet it.
    Run,
    /// Other tasks can still be worked.
    Task,
}

impl Halt {
    pub fn outcome_and_reason(&self) -> (Outcome, Reason) {
        match self {
            Self::Stopped => (Outcome::Stopped, Reason::Stopped),
            Self::CapReached(cap) | Self::WaitOutlasts(_, cap) => (Outcome::Budget, cap.reason()),
            Self::WindowWouldLast(_) => (Outcome::Budget, Reason::FreshBy),
            Self::Error(fault) => match fault.scope {
                Scope::Run => (Outcome::Error, Reason::Error),
                Scope::Task => (Outcome::Error, Reason::TaskFault),
            },
            Self::TakenOver(ending) => (ending.outcome, ending.reason),
        }
    }
}

impl Conclusion {
    fn outcome_and_reason(&self) -> (Outcome, Reason) {
        match self {
            Self::Finished(pass) => (pass.outcome(), pass.proposal().into()),
            Self::Joined(pass) => (pass.outcome(), Reason::Answered),
            Self::Answered => (Outcome::Unverified, Reason::Answered),
            Self::SuspectsStand => (Outcome::NeedsReview, Reason::NeedsReview),
            Self::Unproven => (Outcome::NeedsReview, Reason::Unproven),
            Self::HoldoutFails => (Outcome::NeedsReview, Reason::Holdout),
            Self::ReviewFindsGaps | Self::ReviewUnusable | Self::ReviewerFailed => {
                (Outcome::NeedsReview, Reason::Review)
            }
            Self::NeedsApproval => (Outcome::NeedsReview, Reason::NeedsApproval),
            Self::WaitsToLand => (Outcome::Stuck, Reason::WaitsToLand),
            Self::WorktreeUnfit => (Outcome::Error, Reason::Error),
            Self::NeedsAnswer => (Outcome::Stuck, Reason::Blocked),
            Self::Stuck(stuck) if stuck.was_denied => (Outcome::Stuck, Reason::PermissionDenied),
            Self::Stuck(stuck) if stuck.is_blocked => (Outcome::Stuck, Reason::Blocked),
            Self::Stuck(_) => (Outcome::Stuck, Reason::StagnationDetected),
            Self::OutOfRetries | Self::GapsRemain => (Outcome::Stuck, Reason::MaxRetries),
            Self::AnswerUnusable(_) | Self::PartFailed(_) | Self::PartsIncomplete(_) => {
                (Outcome::Stuck, Reason::TaskFault)
            }
            Self::OwnCapReached(_) => (Outcome::Budget, Reason::TaskLimit),
            Self::CallsFail(kind) => (Outcome::Error, reason_for_failure(*kind)),
            Self::Halt(halt) => halt.outcome_and_reason(),
        }
    }

    /// Returns whether this is an error that any other task of the same worker would meet too.
    pub fn would_fail_every_task(&self) -> bool {
        match self {
            Self::CallsFail(kind) => !matches!(kind, Kind::Unknown | Kind::SessionUnusable),
            Self::Halt(Halt::Error(fault)) => fault.scope == Scope::Run,
            _ => false,
        }
    }
}

fn reason_for_failure(kind: Kind) -> Reason {
    match kind {
        Kind::Auth => Reason::NotSignedIn,
        Kind::SpendLimit => Reason::SpendLimit,
        Kind::BadLaunch => Reason::BadLaunch,
        Kind::SessionUnusable => Reason::SessionUnusable,
        Kind::Transient | Kind::UsageLimit => Reason::Unreachable,
        Kind::Unknown => Reason::WorkerFailed,
    }
}

/// A conclusion, with all that follows from it for the job.
#[derive(Clone, Debug)]
pub struct End {
    pub conclusion: Conclusion,
    pub outcome: Outcome,
    pub reason: Reason,
    /// Whether the job is over for good. Otherwise a later start takes it up again.
    pub closes: bool,
    /// Why the job's session ends with it, if it does.
    pub ends_session: Option<SessionEnd>,
}

impl End {
    pub fn new(conclusion: Conclusion, failures: Failures) -> Self {
        let (outcome, mut reason) = conclusion.outcome_and_reason();
        let is_own_error = match conclusion {
            Conclusion::CallsFail(_) => failures.own_errors != OwnErrors::None,
            Conclusion::Halt(Halt::Error(_)) => failures.own_errors == OwnErrors::All,
            _ => false,
        };
        if is_own_error {
            reason = Reason::TaskFault;
        }
        let has_failed = Status::of(outcome, reason).has_failed();
        let fails_for_good = failures.are_final && has_failed && reason != Reason::NeedsApproval;
        let closes = outcome.is_finish() || fails_for_good;
        Self {
            conclusion,
            outcome,
            reason,
            closes,
            ends_session: closes.then_some(SessionEnd::ProjectComplete),
        }
    }

    /// Makes the end of a job that was told to stop at once.
    pub fn interrupted(failures: Failures) -> Self {
        Self {
            ends_session: Some(SessionEnd::ManualInterrupt),
            ..Self::new(Conclusion::Halt(Halt::Stopped), failures)
        }
    }
}
