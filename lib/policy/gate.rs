//! The gate: what proposes a finish, and what lets it stand.

use serde::{Deserialize, Serialize};

use super::plan::Count;
use super::signals::{Signals, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proposal {
    ProjectComplete,
    CompletionSignals,
    TestSaturation,
    PlanComplete,
}

impl Proposal {
    pub fn exit_reason(self) -> &'static str {
        match self {
            Self::ProjectComplete => "project_complete",
            Self::CompletionSignals => "completion_signals",
            Self::TestSaturation => "test_saturation",
            Self::PlanComplete => "plan_complete",
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::ProjectComplete => "the worker says it is done",
            Self::CompletionSignals => "the worker keeps saying it is done",
            Self::TestSaturation => "the worker is only running tests",
            Self::PlanComplete => "the plan is ticked to its end",
        }
    }
}

/// What the worker has said in its latest loops.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Claims {
    pub last: Signals,
    done: u32,
    only_tested: u32,
    blocked: u32,
    progressed: bool,
    /// Loops in a row that ended with the plan finished.
    plan_finished: u32,
}

/// How many loops in a row it takes for a weak claim to propose a finish.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    pub done_loops: u32,
    pub test_loops: u32,
}

impl Claims {
    pub fn record(&mut self, signals: &Signals, progress: bool, plan: Count) {
        let streak = |count: u32, holds: bool| if holds { count + 1 } else { 0 };
        self.done = streak(self.done, signals.says_done());
        self.only_tested = streak(self.only_tested, signals.only_tested && !progress);
        self.blocked = streak(
            self.blocked,
            signals.status == Some(Status::Blocked) && !progress,
        );
        self.plan_finished = streak(self.plan_finished, plan.is_finished());
        self.progressed |= progress;
        self.last = signals.clone();
    }

    /// A new run, or new instructions, must earn its own claims.
    pub fn forget(&mut self) {
        *self = Self {
            progressed: self.progressed,
            ..Self::default()
        };
    }

    /// The latest loop, whose final message this was, ended of its own accord and was not blocked.
    pub fn is_an_answer(&self, message: &str) -> bool {
        self.last
            .status
            .map_or(!message.is_empty(), |status| status != Status::Blocked)
    }

    pub fn is_blocked(&self) -> bool {
        self.blocked >= 2
    }

    /// `changed`: the job has changed the project. `has_check`: a `verify` is set, and since no finish stands
    /// unless it passes, it counts as the indicator "passing checks".
    pub fn propose(
        &self,
        plan: Count,
        changed: bool,
        has_check: bool,
        patience: Patience,
    ) -> Option<Proposal> {
        let said = &self.last;
        let objects = said.exit_signal == Some(false);
        let indicators = [
            said.status == Some(Status::Complete),
            said.completion_wording,
            if plan.total > 0 {
                plan.open() == 0
            } else {
                changed
            },
            has_check || said.tests_passing,
            self.done >= 2,
        ];
        if said.exit_signal == Some(true) && indicators.iter().filter(|holds| **holds).count() >= 2
        {
            Some(Proposal::ProjectComplete)
        } else if self.done >= patience.done_loops && !objects {
            Some(Proposal::CompletionSignals)
        } else if self.progressed && self.only_tested >= patience.test_loops && !objects {
            Some(Proposal::TestSaturation)
        } else if plan.is_finished() && (!objects || self.plan_finished >= 2) {
            Some(Proposal::PlanComplete)
        } else {
            None
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Checked {
    /// No `verify` is set.
    #[default]
    NoCheck,
    NotRun,
    Passed,
    Failed,
    /// Red, but with no error that was not there before the task.
    NoWorse,
}

/// Everything that a proposal is held against.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    pub plan: Count,
    pub check: Checked,
    /// The check passed before the work too.
    pub passed_before: bool,
    pub changed: bool,
    pub suspects: usize,
    pub untold_suspects: usize,
    pub messages: usize,
    pub followups: usize,
}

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Nothing cheaper refuses the proposal: run the check, and ask again.
    RunCheck,
    Refuse(Refusal),
    NeedsReview,
    Finish {
        proven: bool,
    },
}

pub fn judge(evidence: &Evidence) -> Verdict {
    let Evidence { plan, check, .. } = *evidence;
    if evidence.messages > 0 {
        Verdict::Refuse(Refusal::Message)
    } else if plan.open() > 0 {
        Verdict::Refuse(Refusal::OpenItems)
    } else if check == Checked::NotRun {
        Verdict::RunCheck
    } else if check == Checked::Failed {
        Verdict::Refuse(Refusal::FailedCheck)
    } else if evidence.untold_suspects > 0 {
        Verdict::Refuse(Refusal::Suspects)
    } else if evidence.suspects > 0 {
        Verdict::NeedsReview
    } else if evidence.followups > 0 {
        Verdict::Refuse(Refusal::Followup)
    } else {
        let shows_nothing = evidence.passed_before && plan.total == 0 && !evidence.changed;
        Verdict::Finish {
            proven: check == Checked::Passed && !shows_nothing,
        }
    }
}
