//! Why a run ends.

use crate::policy::conclusion::Halt;
use crate::policy::event::JobEnd;
use crate::policy::gate::Pass;
use crate::policy::outcome::{Outcome, Reason};
use crate::policy::plan::Count;
use crate::policy::proof::Tally;
use crate::policy::run::FailedTask;
use crate::policy::tasks::{Status, Task};

#[derive(Clone, Debug)]
pub enum RunConclusion {
    Halt(Halt),
    QueueEmpty,
    /// All tasks are completed, and the gate has passed the tree that they left.
    QueueFinished(QueueSummary, Pass),
    /// All tasks are completed, but the project's check fails. With `was_green` it passed for the
    /// last task, so something that it needs was not merged.
    CheckFails {
        summary: QueueSummary,
        was_green: bool,
    },
    /// All tasks are completed, but suspect changes stand in the checkout.
    SuspectsStand,
    /// All tasks are completed, but the hidden tests fail.
    HoldoutFails,
    TasksFailed(QueueSummary),
    /// Finished tasks wait on their branches. Others may have failed.
    TasksWaitToLand(QueueSummary),
    /// This task failed, and left the project's check failing in the checkout.
    CheckoutBroken(FailedTask),
    InboxesEmpty(Served),
    IssuesDone(Served),
}

/// How a queue stands when none of its tasks can start.
#[derive(Clone, Copy, Debug, Default)]
pub struct QueueSummary {
    pub total: usize,
    pub completed: usize,
}

impl QueueSummary {
    pub fn of(tasks: &[Task]) -> Self {
        let is_completed = |task: &&Task| task.status == Status::Completed;
        Self {
            total: tasks.len(),
            completed: tasks.iter().filter(is_completed).count(),
        }
    }

    pub fn count(self) -> Count {
        Count {
            done: self.completed,
            total: self.total,
        }
    }
}

/// What has become of tasks that are each their own result, as those of the bus and of a forge are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Served {
    pub completed: u32,
    pub failed: u32,
    /// The outcome of a completed task that was verified, if one was.
    verified: Option<Outcome>,
    tally: Tally,
    /// How many tasks are left in `working/`.
    pub left: usize,
    /// Whether one of those waits for a person's approval.
    pub awaits_approval: bool,
}

impl Served {
    pub fn add_completed(&mut self, end: &JobEnd) {
        self.completed += 1;
        self.tally.add(end);
        if end.ending.outcome.is_verified() {
            self.verified = Some(end.ending.outcome);
        }
    }

    fn outcome(self) -> Outcome {
        let verified = self.verified.filter(|_| self.tally.is_witnessed());
        verified.unwrap_or(Outcome::Unverified)
    }
}

impl RunConclusion {
    pub fn outcome_and_reason(&self) -> (Outcome, Reason) {
        match self {
            Self::Halt(halt) => halt.outcome_and_reason(),
            Self::QueueEmpty => (Outcome::Unverified, Reason::QueueEmpty),
            Self::QueueFinished(_, pass) => (pass.outcome(), Reason::QueueComplete),
            Self::CheckFails { was_green, .. } if *was_green => {
                (Outcome::Stuck, Reason::CheckFailing)
            }
            Self::CheckFails { .. } => (Outcome::Unverified, Reason::CheckFailing),
            Self::SuspectsStand => (Outcome::NeedsReview, Reason::NeedsReview),
            Self::HoldoutFails => (Outcome::NeedsReview, Reason::Holdout),
            Self::TasksFailed(_) => (Outcome::Stuck, Reason::TasksFailed),
            Self::TasksWaitToLand(_) => (Outcome::Stuck, Reason::WaitsToLand),
            Self::CheckoutBroken(_) => (Outcome::Stuck, Reason::CheckoutBroken),
            Self::IssuesDone(issues) if issues.failed > 0 => (Outcome::Stuck, Reason::TasksFailed),
            Self::IssuesDone(issues) => (issues.outcome(), Reason::IssuesDone),
            Self::InboxesEmpty(bus) if bus.failed > 0 => (Outcome::Stuck, Reason::TasksFailed),
            Self::InboxesEmpty(bus) if bus.awaits_approval => {
                (Outcome::NeedsReview, Reason::NeedsApproval)
            }
            Self::InboxesEmpty(bus) => (bus.outcome(), Reason::InboxesEmpty),
        }
    }
}
