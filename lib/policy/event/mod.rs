//! Everything that can happen.
//!
//! Events are stored as JSON and printed by `--json`. So a field that has been released keeps its
//! name and its meaning. A new field needs `#[serde(default)]`, and a new event needs a new format
//! of the journal.

mod call;
mod job;
mod run;

use serde::{Deserialize, Serialize};

pub use self::call::{CallEnd, CallStart, Cut, Loop, Observed, Rejection};
pub use self::job::{
    Blockage, CommitEnd, Facts, Finish, Hook, JobEnd, JobStart, Merge, Objection, Refused, Review,
    Subtask, Target,
};
pub use self::run::{Mode, RunEnd, RunStart};
use super::Time;
use super::breaker::{Breaker, Judgement};
use super::check::{Check, Occasion};
use super::effort::Effort;
use super::failure::Failure;
use super::outcome::Ending;
use super::proof::{Excuse, Trial, TrialEnd, Weighing};
use super::quota::Quota;
use super::retry::Remedy;
use super::session::{Session, SessionEnd};
use super::steering::Delivery;
use super::suspects::Suspect;
use super::tasks::{Phase, Status};
use super::tools::{Denial, Tool};
use super::wait::Wait;

/// The job that works a project's plan.
pub const MAIN: &str = "main";
/// Stands for all of a queue, where that has one branch.
pub const QUEUE: &str = "(queue)";
/// The same for the items of a plan, when each is a task.
pub const ITEMS: &str = "(items)";
/// The job that only asks the worker a question.
pub const QUESTION: &str = "(question)";
/// Stands in place of a job when an event concerns the whole run.
pub const RUN: &str = "";

/// An event, with its place in the journal.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    pub seq: i64,
    pub at: Time,
    pub run: i64,
    pub job: String,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    // The run.
    RunStarted(RunStart),
    RunEnded(RunEnd),
    /// The scheduler has given a lane to a task.
    TaskTaken,
    /// Something outside any job ends the run, once its jobs have come to rest.
    Halted(Ending),
    Notice {
        warning: bool,
        text: String,
    },
    /// Ralph carries over the bash tool's session, and its calls of this hour.
    Adopted {
        session: Option<Session>,
        calls: u32,
    },
    /// The journal was written by an older release up to here.
    Upgraded {
        format: i64,
    },
    /// The clock shows an earlier time than the last event has.
    ClockSetBack,

    // A job's start and end, and what it knows of its files.
    JobStarted(JobStart),
    JobEnded(JobEnd),
    FactsObserved(Facts),
    SuspectsChanged {
        suspects: Vec<Suspect>,
    },
    TaskChanged {
        title: String,
        status: Status,
    },
    /// The check, trial, hook, merge, commit or landing that had started came to nothing.
    StepAbandoned,

    // Checks, the user's hooks, and waits.
    CheckStarted {
        occasion: Occasion,
        command: String,
    },
    CheckEnded(Check),
    HookStarted {
        hook: Hook,
    },
    HookEnded {
        hook: Hook,
        output: String,
    },
    WaitStarted(Wait),
    WaitEnded,
    /// The account's quota is reported: by a call of this run if `is_own`, or else by another run.
    QuotaSeen {
        quota: Quota,
        is_own: bool,
    },
    /// The question with this id is on the phone, with buttons that send this key.
    QuestionPosted {
        id: i64,
        key: String,
    },

    // The proof of a finish.
    /// A person has edited the files, or the base has moved. With `changes_work`, that concerns
    /// more than Ralph's instructions.
    OldStateMoved {
        tree: String,
        changes_work: bool,
    },
    /// `files` is the number of files that are swapped for it.
    TrialStarted {
        trial: Trial,
        files: usize,
    },
    TrialEnded(TrialEnd),
    Weighed(Weighing),
    /// The reviewer has said whether breaking some old tests was asked for.
    BreakageReviewed(Excuse),

    // A call, and what the worker's CLI reports during it.
    CallStarted(CallStart),
    HooksHeard {
        transcript: Option<String>,
    },
    ToolStarted(Tool),
    ToolEnded {
        id: String,
        outcome: u64,
    },
    /// A guard rail or the user's hook denied a tool. Older CLIs leave these out of their result.
    ToolDenied(Denial),
    ToolLoop {
        tool: String,
        repeats: usize,
        ends_call: bool,
    },
    MessagesDelivered {
        ids: Vec<i64>,
    },

    // The three ways in which a call ends.
    LoopEnded(Loop),
    /// A read-only call has ended.
    Answered {
        phase: Phase,
        call: CallEnd,
    },
    /// `remedy` is absent for a call that was under way when Ralph died.
    CallFailed {
        failure: Failure,
        remedy: Option<Remedy>,
        call: CallEnd,
    },

    // What Ralph makes of a loop.
    Refused(Refused),
    LoopJudged(Judgement),
    BreakerChanged {
        to: Breaker,
        reason: String,
    },
    /// A start may try again, though the breaker was open.
    BreakerLifted {
        reason: String,
    },
    SessionEnded {
        reason: SessionEnd,
    },

    // What Ralph makes of an answer, and the phases of a task that is split.
    AnswerRejected(Rejection),
    AnswerAccepted {
        text: String,
    },
    Reviewed(Review),
    /// `findings` is what the phase before this one wrote down.
    PhaseStarted {
        phase: Phase,
        findings: Option<String>,
    },
    SubtasksPlanned {
        subtasks: Vec<Subtask>,
    },
    /// The subtasks are with the source, and the job rests until they are over.
    Delegated {
        subtasks: Vec<Subtask>,
    },

    // Landing.
    /// The job has the turn to merge, and takes in the base.
    MergeStarted,
    BaseTakenIn {
        merge: Merge,
    },
    /// The work is being committed on one of Ralph's branches, with the user's git hooks.
    CommitStarted,
    CommitEnded(CommitEnd),
    LandingStarted(Finish),
    /// The finished work would overwrite something of the user's.
    LandingBlocked(Blockage),
    Merged {
        branch: String,
        commit: String,
    },
    /// The finished work is on this branch of `origin`.
    Pushed {
        branch: String,
        commit: String,
    },
    /// A pull request was opened, or brought up to date.
    PullRequest {
        number: u64,
        url: String,
        draft: bool,
    },
    /// The finished work stays where it was done.
    LeftInPlace,

    // A person's orders.
    /// `live` says whether a run was there to take the message.
    MessageSent {
        text: String,
        mode: Delivery,
        task: Option<String>,
        live: bool,
    },
    /// The answer itself follows as a message.
    QuestionAnswered {
        id: i64,
    },
    EffortSet {
        effort: Effort,
    },
    Paused,
    Resumed,
    StopAsked {
        now: bool,
    },
    Accepted,
    CircuitReset,
    HandoverAsked,
}

impl Event {
    /// Returns how the call ended, if this event ends one.
    pub fn call_end(&self) -> Option<&CallEnd> {
        match self {
            Self::LoopEnded(ended) => Some(&ended.call),
            Self::Answered { call, .. } | Self::CallFailed { call, .. } => Some(call),
            _ => None,
        }
    }

    /// Returns whether only a living run writes this event.
    pub(super) fn is_sign_of_life(&self) -> bool {
        !matches!(
            self,
            Self::MessageSent { .. }
                | Self::QuestionAnswered { .. }
                | Self::QuestionPosted { .. }
                | Self::EffortSet { .. }
                | Self::Paused
                | Self::Resumed
                | Self::StopAsked { .. }
                | Self::Accepted
                | Self::CircuitReset
                | Self::HandoverAsked
                | Self::SessionEnded { .. }
                | Self::Upgraded { .. }
        )
    }
}
