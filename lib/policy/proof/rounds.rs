//! Holds a later round of a pull request to the tests that its last finish had.

use super::change::TestEdits;
use super::findings::{Breakage, BrokenTest};
use super::kept;
use super::runs::{CommandRun, Runs};
use crate::policy::results::without_case;

/// Finished work that a job has taken over, and that has brought tests of its own.
#[derive(Clone, Debug, Default)]
pub struct LastFinish {
    /// The check on its files, once that has been run.
    pub runs: Option<Runs>,
    /// What others have done to the tests since. Kept answers for those, as the base has them now.
    pub edits_of_the_base: TestEdits,
    /// What the worker has done to them since.
    pub edits_of_the_round: TestEdits,
}

impl LastFinish {
    /// Returns its tests that do not pass in `trial`, which ran them as they were then, and those
    /// that the `last` check has dropped.
    pub(super) fn broken_tests(
        &self,
        trial: &Runs,
        last: &Runs,
        edits: &TestEdits,
    ) -> Vec<BrokenTest> {
        let Some(runs) = &self.runs else {
            return Vec::new();
        };
        let mut broken = kept::broken_tests(runs, trial, last, edits);
        for before in &runs.0 {
            let now = last.of(&before.script);
            broken.extend(now.into_iter().flat_map(|now| dropped_tests(before, now)));
        }
        broken.retain(|test| !self.edits_of_the_base.touch(&test.name));
        broken.iter_mut().for_each(|test| test.is_held = true);
        broken
    }

    /// Returns its tests that were removed or rewritten, although they pass in `trial`.
    pub(super) fn rewritten_tests(&self, trial: &Runs, last: &Runs) -> Vec<String> {
        let mut rewritten = kept::rewritten_tests(trial, last, &self.edits_of_the_round);
        rewritten.retain(|test| !self.edits_of_the_base.touch(test));
        rewritten
    }
}

/// Returns the tests that are skipped `now`, or are gone with no new test in their place.
///
/// That counts even if they would pass. A test that fails only in CI does, and dropping it is the
/// easy way to turn CI green.
fn dropped_tests(before: &CommandRun, now: &CommandRun) -> Vec<BrokenTest> {
    let ran_before = before.cases_that_ran();
    let has_a_new_test = now
        .cases_that_ran()
        .keys()
        .any(|test| !ran_before.contains_key(test));
    let is_skipped = |test: &str| {
        let mut cases = now.results.tests.iter();
        cases.any(|(case, verdict)| !verdict.has_run() && without_case(case) == test)
    };
    let lost = kept::lost_tests(before, now).into_iter();
    let dropped = lost.filter(|test| !has_a_new_test || is_skipped(test));
    dropped
        .map(|test| kept::broken_test(test, Breakage::NoLongerRuns, now))
        .collect()
}
