//! What the findings of a run's jobs add up to.

use serde::{Deserialize, Serialize};

use super::findings::{Findings, ItemProof, MAX_LISTED};
use super::trial::Pin;
use crate::policy::event::JobEnd;
use crate::policy::results::Totals;

/// A server runs for weeks, so only this many rows are kept. The events have them all.
const MAX_ITEMS: usize = 50;

/// How the tasks of a run, or the subtasks of a task, were proven.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub verified: usize,
    /// The tasks that lack a witness that they need.
    pub unproven: usize,
}

impl Tally {
    /// Counts a task that is completed.
    pub fn add(&mut self, end: &JobEnd) {
        let lacks_a_witness = |proof: &Findings| proof.unproven().next().is_some();
        self.verified += usize::from(end.ending.outcome.is_verified());
        self.unproven += usize::from(end.proof.as_deref().is_some_and(lacks_a_witness));
    }

    /// Many tasks are verified if one is, and none lacks a witness that it needs.
    pub fn is_witnessed(self) -> bool {
        self.verified > 0 && self.unproven == 0
    }
}

/// The proof of the latest work: a plan, a goal, or the tasks that were completed together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    /// The tree that it is a proof of. It is empty if there is no proof yet.
    pub tree: String,
    /// Whether its plan, its goal or all of its tasks are over. Further work starts a new one.
    pub is_closed: bool,
    pub tally: Tally,
    pub tests: Option<Totals>,
    pub witnesses: Vec<String>,
    pub witness_count: usize,
    pub changed_tests: Vec<String>,
    pub unproven: Vec<String>,
    pub unpinned: Vec<String>,
    pub flaky: Vec<String>,
    pub items: Vec<ItemProof>,
}

impl Summary {
    pub fn is_empty(&self) -> bool {
        self.tree.is_empty()
    }

    /// Returns whether it proves the files of `tree`. Until it is closed, it grows with each task,
    /// and so has no tree of its own to hold against that.
    pub fn proves(&self, tree: &str) -> bool {
        self.tally.is_witnessed() && (!self.is_closed || self.tree == tree)
    }

    pub(in crate::policy) fn add(&mut self, end: &JobEnd, findings: &Findings) {
        self.tree.clone_from(&end.work.1);
        self.tally.add(end);
        self.tests = findings.tests.or(self.tests);
        self.witness_count += findings.witness_count;

        let witnesses = findings.witnesses.iter().map(|witness| &witness.name);
        let unproven = findings.unproven().map(|item| &item.text);
        add_to(&mut self.witnesses, witnesses);
        add_to(&mut self.changed_tests, findings.changed_tests());
        add_to(&mut self.unproven, unproven);
        add_to(&mut self.unpinned, findings.files_that_are(Pin::Unpinned));
        add_to(&mut self.flaky, &findings.flaky);

        let room = MAX_ITEMS.saturating_sub(self.items.len());
        self.items.extend(findings.items.iter().take(room).cloned());
    }
}

fn add_to<'a>(list: &mut Vec<String>, more: impl IntoIterator<Item = &'a String>) {
    for name in more {
        if list.len() < MAX_LISTED && !list.contains(name) {
            list.push(name.clone());
        }
    }
}
