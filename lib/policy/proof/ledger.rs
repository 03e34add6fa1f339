//! What a job must remember, from its first loop on, to be proven at its end.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::findings::{Excuse, Judge};
use crate::policy::check::{Check, Occasion};
use crate::policy::event::Observed;
use crate::policy::signals::{Signals, WorkType};

/// How many refused finishes are held on to. Each may cost a trial.
const MAX_HELD: usize = 5;
const MAX_ASSIGNMENTS: usize = 200;
const MAX_FLAKY: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    /// The old state: the tree from before the job's work, with people's own edits since.
    pub old: String,
    /// The latest tree that is accounted for. What differs from it is a person's doing.
    pub seen: String,
    /// Whether the first check ran on another tree than `old`.
    pub is_first_check_stale: bool,
    pub spans: Vec<Span>,
    pub held: Vec<Held>,
    /// The tests that have both failed and passed on one tree.
    pub flaky: BTreeSet<String>,
    /// The worker's `WITNESS` lines.
    pub assignments: Vec<String>,
    /// Whether the worker has been told which items lack a witness.
    pub told_of_unproven: bool,
    /// Whether the worker has been told that hidden tests fail.
    pub told_of_holdout: bool,
    /// The key of the broken tests that were last found, if any were.
    pub broken: Option<u64>,
    /// The latest answer about broken tests.
    pub excuse: Option<Excuse>,
}

/// Some loops in a row, of which only the last may have ticked items.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Span {
    /// The project's files before the first loop, and after the last.
    pub trees: (String, String),
    pub ticked: Vec<String>,
    /// The type of work that the last loop gave.
    pub work_type: Option<WorkType>,
    /// Whether one of the loops changed files for work that needs a witness.
    pub implements: bool,
    /// Whether the loops came after the worker was told which items lack a witness.
    pub is_late: bool,
}

/// Tests that failed at a refused finish, or that finished work has brought with it. From then on
/// they are old tests, in that form.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Held {
    /// The files at that finish, and the old state that it had.
    pub tree: String,
    pub old: String,
    pub tests: Vec<String>,
    /// Whether the finish has stood, as a pull request's has. Then all of its tests are held.
    #[serde(default)]
    pub has_stood: bool,
}

impl Ledger {
    pub(in crate::policy) fn starting_at(tree: &str) -> Self {
        Self {
            old: tree.to_owned(),
            seen: tree.to_owned(),
            ..Self::default()
        }
    }

    /// Returns the place in `held` of the finished work that the job has taken over, if it has any.
    pub fn finish_that_has_stood(&self) -> Option<usize> {
        self.held.iter().position(|held| held.has_stood)
    }

    /// Takes in a person's edits, or a base that has moved.
    pub(in crate::policy) fn move_old_state(&mut self, old: &str, changes_work: bool) {
        self.old = old.to_owned();
        self.is_first_check_stale |= changes_work;
    }

    /// Takes in the tree that a check has left. It may have rewritten tracked files, which counts
    /// as the worker's doing unless there is no work yet.
    pub(in crate::policy) fn see_check(&mut self, check: &Check) {
        // Format 1 of the journal does not name the tree.
        if check.tree.is_empty() {
            return;
        }
        if check.occasion == Occasion::First {
            self.is_first_check_stale = self.seen != self.old;
            if !self.is_first_check_stale {
                self.old.clone_from(&check.tree);
            }
        }
        self.seen.clone_from(&check.tree);
        self.see_flaky(&check.flaky);
    }

    /// Takes in what a call did. `signals` is `None` if it did not come to its own end.
    pub(in crate::policy) fn see_call(
        &mut self,
        observed: &Observed,
        signals: Option<&Signals>,
        is_late: bool,
    ) {
        let (before, after) = &observed.trees;
        self.seen = after.clone();
        if let Some(signals) = signals {
            self.assignments.extend(signals.witnesses.iter().cloned());
            let excess = self.assignments.len().saturating_sub(MAX_ASSIGNMENTS);
            self.assignments.drain(..excess);
        }
        let ticked = self.ticks_in(observed);
        if observed.files_changed == 0 && ticked.is_empty() {
            return;
        }

        let goes_on = |span: &mut Span| span.ticked.is_empty() && span.is_late == is_late;
        let mut span = self.spans.pop_if(goes_on).unwrap_or(Span {
            trees: (before.clone(), String::new()),
            is_late,
            ..Span::default()
        });
        span.trees.1 = after.clone();
        span.ticked = ticked;
        span.work_type = signals.and_then(|signals| signals.work_type);
        let is_exempt = span.work_type.is_some_and(WorkType::needs_no_witness);
        span.implements |= observed.files_changed > 0 && !is_exempt;
        self.spans.push(span);
    }

    /// Returns the items that a call has ticked. One that it only reworded stays with its loop.
    fn ticks_in(&mut self, observed: &Observed) -> Vec<String> {
        let mut ticked = observed.edits.ticked.clone();
        for (old_text, new_text) in &observed.edits.reworded {
            ticked.retain(|text| text != new_text);
            let earlier = self.spans.iter_mut().flat_map(|span| &mut span.ticked);
            for text in earlier.filter(|text| *text == old_text) {
                text.clone_from(new_text);
            }
        }
        ticked
    }

    /// Holds on to the tests that have failed at a refused finish.
    pub(in crate::policy) fn hold(&mut self, tree: &str, tests: &[String]) {
        let is_held = |test: &&String| self.held.iter().any(|held| held.tests.contains(test));
        let tests: Vec<String> = tests
            .iter()
            .filter(|test| !is_held(test))
            .cloned()
            .collect();
        if !tests.is_empty() && self.held.len() < MAX_HELD {
            self.held.push(Held {
                tree: tree.to_owned(),
                old: self.old.clone(),
                tests,
                has_stood: false,
            });
        }
    }

    pub(in crate::policy) fn see_flaky(&mut self, tests: &[String]) {
        let room = MAX_FLAKY.saturating_sub(self.flaky.len());
        self.flaky.extend(tests.iter().take(room).cloned());
    }

    /// Lets the broken tests that were last found stand, on a person's word.
    pub(in crate::policy) fn accept(&mut self) {
        if let Some(key) = self.broken {
            self.excuse = Some(Excuse {
                key,
                asked_for: true,
                why: String::new(),
                judge: Judge::Person,
            });
        }
    }
}
