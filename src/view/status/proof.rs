//! The `proof` of the status JSON.

use ralph::policy::proof::{ItemProof, Trial};
use ralph::policy::results::Totals;
use ralph::policy::state::State;
use serde::Serialize;

/// What proves the latest work. Its lists are empty until a finish has been tried.
#[derive(Debug, Serialize)]
pub struct Proof {
    witnesses: Vec<String>,
    changed_tests: Vec<String>,
    unproven: Vec<String>,
    unpinned: Vec<String>,
    flaky: Vec<String>,
    items: Vec<ItemProof>,
    tests: Option<Totals>,
    /// Whether the project's files are no longer those that it is a proof of.
    pub out_of_date: bool,
    /// Whether a trial is running, so that the files on disk are a mix of old and new.
    in_trial: bool,
}

impl Proof {
    pub(super) fn of(state: &State, is_running: bool) -> Self {
        let summary = state.proof.clone();
        let mut trials = state.run.running().filter_map(|row| row.trial);
        Self {
            witnesses: summary.witnesses,
            changed_tests: summary.changed_tests,
            unproven: summary.unproven,
            unpinned: summary.unpinned,
            flaky: summary.flaky,
            items: summary.items,
            tests: summary.tests,
            out_of_date: false,
            in_trial: is_running && trials.any(|trial| trial != Trial::Holdout),
        }
    }
}
