//! The steps that a job is made of. [`next`](super::next::next) chooses one, and the driver does
//! it.

use super::Time;
use super::breaker::Lift;
use super::check::Occasion;
use super::conclusion::End;
use super::event::{Cut, Event, Hook};
use super::gate::{Pass, Refusal};
use super::proof::Trial;
use super::tasks::{Phase, Status};

#[derive(Clone, Debug)]
pub enum Step {
    /// Start the job, or take it up where it was left. With `afresh`, its counts go back to zero.
    Start {
        afresh: bool,
    },
    /// Account for the step that was under way when Ralph died.
    Recover,
    /// Look at the project's files.
    Observe,
    Check(Occasion),
    /// Run the check on a mix of old and new files.
    Trial(Trial),
    /// Work out what the checks and the trials so far have shown.
    Weigh,
    Hook(Hook),
    /// Call the worker for a loop.
    Call(CallPlan),
    /// Call the worker, read-only, for an answer. It may spend `allowance` dollars.
    Ask {
        question: Question,
        allowance: Option<f64>,
    },
    /// Tell the worker why its finish does not stand. With `counts`, that uses up a retry.
    Refuse {
        refusal: Refusal,
        counts: bool,
    },
    /// Say that the breaker's state has changed.
    AnnounceBreaker,
    /// Give the job another try although its breaker is open.
    LiftBreaker(Lift),
    /// Tell the source of the task's new status.
    Mark(Status),
    /// Plan a round of subtasks that close what the check or the reviewer has found.
    Refine,
    /// Give the subtasks to the source. The job then rests until they are over.
    HandOut,
    /// Commit the work for the items that have been ticked since the last commit.
    CommitItems,
    /// Merge the base into the job's branch.
    TakeInBase,
    /// Put the work that the gate has passed where it belongs.
    Land(Pass),
    /// Append this event. There is nothing else to do for it.
    Record(Box<Event>),
    /// Do nothing until there is a new event, or at the latest until this time.
    Wait(Option<Time>),
    End(End),

    /// Let the step that is under way go on.
    Continue,
    /// End the step that is under way.
    Cancel(Cut),
}

impl Step {
    pub(super) fn record(event: Event) -> Self {
        Self::Record(Box::new(event))
    }

    /// Returns whether both are the same kind of step, whatever their details.
    pub fn is_like(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }
}

/// How to make a loop's call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CallPlan {
    /// Whether to resume the job's session.
    pub resumes: bool,
    /// Whether to ask for the hand-over notes.
    pub hands_over: bool,
    /// The dollars that the call may spend, if there is a cap.
    pub allowance: Option<f64>,
}

/// What a read-only call asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    /// What matters in the project for this task?
    Research,
    /// Into which subtasks does the task split?
    Split,
    /// Does the work meet the request?
    Review,
    /// Did the request ask for the change that breaks some old tests?
    Breakage,
    /// What do the subtasks' results come to?
    Join,
    /// The question that is the job's whole request.
    Request,
}

impl Question {
    pub fn phase(self) -> Phase {
        match self {
            Self::Research => Phase::Research,
            Self::Split | Self::Request => Phase::Plan,
            Self::Review | Self::Breakage => Phase::Verify,
            Self::Join => Phase::Answer,
        }
    }
}
