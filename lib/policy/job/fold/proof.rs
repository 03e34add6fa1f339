//! How the events of a finish's proof change a job's state.

use crate::policy::check::Baseline;
use crate::policy::event::CallEnd;
use crate::policy::gate::Refusal;
use crate::policy::job::JobState;
use crate::policy::proof::{Excuse, Inquiry, Trial, TrialEnd, Weighing};
use crate::policy::signals::Signals;

impl JobState {
    pub(super) fn move_old_state(&mut self, tree: &str, changes_work: bool) {
        self.ledger.move_old_state(tree, changes_work);
        if changes_work {
            self.sitting.inquiry = Inquiry::default();
        }
    }

    pub(super) fn end_trial(&mut self, end: &TrialEnd) {
        let result = &end.result;
        self.close_step();
        self.check_artifacts.extend(end.artifacts.iter().cloned());
        self.ledger.seen = end.tree.clone();
        self.ledger.see_flaky(&result.flaky);
        self.sitting.inquiry.add(end);
        if end.trial == Trial::Old {
            self.ledger.is_first_check_stale = false;
            self.baseline = Some(Baseline {
                passed: result.passed,
                red: result.red.clone(),
                is_confirmed: false,
                runs: result.runs,
            });
            // Whether the check is no worse was decided by the baseline before this one.
            let has_passed = self.check.as_ref().is_some_and(|check| check.passed());
            self.sitting.is_checked &= has_passed;
        }
    }

    pub(super) fn see_weighing(&mut self, weighing: &Weighing) {
        if let Weighing::Found(findings) = weighing {
            let is_broken = !findings.broken.is_empty();
            self.ledger.broken = is_broken.then_some(findings.broken_key);
        }
        self.sitting.inquiry.weighing = Some(weighing.clone());
    }

    pub(super) fn see_excuse(&mut self, excuse: &Excuse) {
        self.ledger.excuse = Some(excuse.clone());
        self.sitting.inquiry.weighing = None;
    }

    /// Enters a call in the ledger. `signals` is `None` if it did not come to its own end, and then
    /// the worker may not have read why its finish was refused.
    pub(super) fn enter_in_ledger(&mut self, call: &CallEnd, signals: Option<&Signals>) {
        let refusal = self.refused.as_ref().map(|refused| refused.refusal);
        let is_late = self.ledger.told_of_unproven || refusal == Some(Refusal::Unproven);
        if let Some(observed) = &call.observed {
            self.ledger.see_call(observed, signals, is_late);
        }
        if signals.is_some() {
            self.ledger.told_of_unproven = is_late;
            self.ledger.told_of_holdout |= refusal == Some(Refusal::Holdout);
        }
    }
}
