//! What the worker has said in its latest loops, and when that proposes a finish.

use serde::{Deserialize, Serialize};

use super::outcome::Reason;
use super::plan::Count;
use super::signals::{Signals, Status};

/// `EXIT_SIGNAL: true` proposes a finish only together with this many signs of completion.
const INDICATORS_NEEDED: usize = 2;
/// A worker that says it is blocked in this many loops in a row is believed.
const BLOCKED_LOOPS: u32 = 2;

/// The four things that can propose a finish.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proposal {
    /// The worker gave the exit signal, and other signs agree.
    ProjectComplete,
    /// The worker said that it is done, loop after loop.
    CompletionSignals,
    /// The worker has only been running tests.
    TestSaturation,
    /// No required item of the plan is open.
    PlanComplete,
}

impl From<Proposal> for Reason {
    fn from(proposal: Proposal) -> Self {
        match proposal {
            Proposal::ProjectComplete => Self::ProjectComplete,
            Proposal::CompletionSignals => Self::CompletionSignals,
            Proposal::TestSaturation => Self::TestSaturation,
            Proposal::PlanComplete => Self::PlanComplete,
        }
    }
}

/// How many loops in a row it takes for a weak claim to propose a finish.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    pub done_loops: u32,
    pub test_loops: u32,
}

/// What Ralph itself knows about the work, to hold beside the worker's claims.
#[derive(Clone, Copy, Debug)]
pub struct Circumstances {
    pub plan: Count,
    /// Whether the job has changed all that it must.
    pub changed: bool,
    /// Whether a check is set. No finish stands unless it passes, so it counts as passing here.
    pub has_check: bool,
}

/// The worker's latest signals, and for how many loops in a row each kind has held.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Claims {
    pub last: Signals,
    done_loops: u32,
    test_only_loops: u32,
    blocked_loops: u32,
    plan_finished_loops: u32,
    has_ever_progressed: bool,
}

impl Claims {
    /// Takes in a loop that has ended.
    pub(super) fn record(&mut self, signals: &Signals, progress: bool, plan: Count) {
        let extend = |streak: u32, holds: bool| if holds { streak + 1 } else { 0 };
        let says_blocked = signals.status == Some(Status::Blocked);

        self.done_loops = extend(self.done_loops, signals.says_done());
        self.test_only_loops = extend(self.test_only_loops, signals.only_tested && !progress);
        self.blocked_loops = extend(self.blocked_loops, says_blocked && !progress);
        self.plan_finished_loops = extend(self.plan_finished_loops, plan.is_finished());
        self.has_ever_progressed |= progress;
        self.last = signals.clone();
    }

    /// Drops the claims, because a new run or new instructions must earn their own.
    pub(super) fn forget(&mut self) {
        *self = Self {
            has_ever_progressed: self.has_ever_progressed,
            ..Self::default()
        };
    }

    /// Returns whether the latest loop, with this final `message`, answered what it was asked.
    pub(super) fn is_an_answer(&self, message: &str) -> bool {
        match self.last.status {
            Some(status) => status != Status::Blocked,
            None => !message.is_empty(),
        }
    }

    pub(super) fn says_blocked(&self) -> bool {
        self.last.status == Some(Status::Blocked)
    }

    pub fn is_blocked(&self) -> bool {
        self.blocked_loops >= BLOCKED_LOOPS
    }

    /// Returns what proposes a finish, if anything does.
    pub(super) fn propose(&self, work: Circumstances, patience: Patience) -> Option<Proposal> {
        let signals_exit = self.last.exit_signal == Some(true);
        let objects = self.last.exit_signal == Some(false);

        if signals_exit && self.indicators(work) >= INDICATORS_NEEDED {
            return Some(Proposal::ProjectComplete);
        }
        if self.done_loops >= patience.done_loops && !objects {
            return Some(Proposal::CompletionSignals);
        }
        if self.has_ever_progressed && self.test_only_loops >= patience.test_loops && !objects {
            return Some(Proposal::TestSaturation);
        }
        // A worker that objects gets one more loop, to write down what is left.
        let has_had_its_say = !objects || self.plan_finished_loops >= 2;
        if work.plan.is_finished() && has_had_its_say {
            return Some(Proposal::PlanComplete);
        }
        None
    }

    /// Counts the signs that the work is complete.
    fn indicators(&self, work: Circumstances) -> usize {
        let work_looks_done = if work.plan.total > 0 {
            work.plan.open() == 0
        } else {
            work.changed
        };
        let said_so_before = self.done_loops >= 2;
        let indicators = [
            self.last.status == Some(Status::Complete),
            self.last.completion_wording,
            work_looks_done,
            work.has_check || self.last.tests_passing,
            said_so_before,
        ];
        indicators.into_iter().filter(|holds| *holds).count()
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::Proposal::*;
    use super::*;

    /// One loop of a worker.
    #[derive(Clone, Copy, PartialEq)]
    enum Did {
        Work,
        WorkAndObject,
        Object,
        OnlyTest,
        OnlyTestAndObject,
        SayComplete,
        SayCompleteAndObject,
        SayCompleteAndExit,
        SayExit,
    }
    use Did::*;

    fn signals(did: Did) -> Signals {
        let says_complete = matches!(did, SayComplete | SayCompleteAndObject | SayCompleteAndExit);
        let exit_signal = match did {
            SayExit | SayCompleteAndExit => Some(true),
            Object | WorkAndObject | OnlyTestAndObject | SayCompleteAndObject => Some(false),
            Work | OnlyTest | SayComplete => None,
        };
        Signals {
            status: says_complete.then_some(Status::Complete),
            exit_signal,
            only_tested: matches!(did, OnlyTest | OnlyTestAndObject),
            ..Signals::default()
        }
    }

    fn proposal_after(loops: &[Did], plan: Count) -> Option<Proposal> {
        let mut claims = Claims::default();
        for did in loops {
            claims.record(&signals(*did), matches!(did, Work | WorkAndObject), plan);
        }
        let work = Circumstances {
            plan,
            changed: true,
            has_check: false,
        };
        let patience = Patience {
            done_loops: 2,
            test_loops: 3,
        };
        claims.propose(work, patience)
    }

    #[rstest]
    #[case::exit_signal_alone(&[SayExit], None)]
    #[case::exit_signal_and_one_indicator(&[SayCompleteAndExit], None)]
    #[case::exit_signal_and_two_indicators(&[SayComplete, SayCompleteAndExit], Some(ProjectComplete))]
    #[case::exit_signal_twice(&[SayExit, SayExit], Some(CompletionSignals))]
    #[case::complete_once(&[SayComplete], None)]
    #[case::complete_twice(&[SayComplete, SayComplete], Some(CompletionSignals))]
    #[case::complete_twice_but_not_in_a_row(&[SayComplete, Work, SayComplete], None)]
    #[case::complete_twice_but_objecting(&[SayComplete, SayCompleteAndObject], None)]
    #[case::three_loops_of_tests(&[Work, OnlyTest, OnlyTest, OnlyTest], Some(TestSaturation))]
    #[case::two_loops_of_tests(&[Work, OnlyTest, OnlyTest], None)]
    #[case::tests_with_no_work_before(&[OnlyTest, OnlyTest, OnlyTest], None)]
    #[case::tests_but_objecting(&[Work, OnlyTest, OnlyTest, OnlyTestAndObject], None)]
    fn with_items_open_only_the_workers_word_proposes(
        #[case] loops: &[Did],
        #[case] expected: Option<Proposal>,
    ) {
        assert_eq!(proposal_after(loops, Count { done: 1, total: 3 }), expected);
    }

    #[rstest]
    #[case::at_once(&[Work], Some(PlanComplete))]
    #[case::not_against_an_objection(&[WorkAndObject], None)]
    #[case::one_loop_after_an_objection(&[WorkAndObject, Object], Some(PlanComplete))]
    fn a_finished_plan_proposes(#[case] loops: &[Did], #[case] expected: Option<Proposal>) {
        assert_eq!(proposal_after(loops, Count { done: 3, total: 3 }), expected);
    }

    #[test]
    fn an_empty_plan_is_not_a_finished_one() {
        assert_eq!(proposal_after(&[Work], Count::default()), None);
    }
}
