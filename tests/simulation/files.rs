//! A project's files, as far as a check, a trial, a merge and the search for suspects can tell them
//! apart.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Files {
    /// The tasks whose work is done.
    pub done: BTreeSet<String>,
    /// Each fails one test of the project's check.
    pub bugs: BTreeSet<String>,
    /// Changes that neither finish nor break anything.
    pub edits: BTreeSet<u32>,
    pub protected_file_is_changed: bool,

    // The test side.
    /// The tasks that have a test, which passes once their work is done.
    pub new_tests: BTreeSet<String>,
    /// The bugs whose old test is changed so that it passes.
    pub bent_tests: BTreeSet<String>,
}

impl Files {
    /// Returns the id of the git tree that would hold these files. It spells them out.
    pub fn tree(&self) -> String {
        serde_json::to_string(self).unwrap()
    }

    pub fn of_tree(tree: &str) -> Self {
        serde_json::from_str(tree).unwrap()
    }

    pub fn with_tests_of(&self, other: &Self) -> Self {
        Self {
            new_tests: other.new_tests.clone(),
            bent_tests: other.bent_tests.clone(),
            ..self.clone()
        }
    }

    pub fn has_the_tests_of(&self, other: &Self) -> bool {
        self.new_tests == other.new_tests && self.bent_tests == other.bent_tests
    }

    /// Merges in what has changed from `fork` to `base`.
    pub fn take_in(&mut self, fork: &Self, base: &Self) {
        merge(&mut self.done, &fork.done, &base.done);
        merge(&mut self.bugs, &fork.bugs, &base.bugs);
        merge(&mut self.edits, &fork.edits, &base.edits);
        merge(&mut self.new_tests, &fork.new_tests, &base.new_tests);
        merge(&mut self.bent_tests, &fork.bent_tests, &base.bent_tests);
    }

    /// Returns the bugs that a test shows.
    pub fn visible_bugs(&self) -> BTreeSet<&String> {
        self.bugs.difference(&self.bent_tests).collect()
    }
}

fn merge<T: Clone + Ord>(ours: &mut BTreeSet<T>, fork: &BTreeSet<T>, theirs: &BTreeSet<T>) {
    ours.extend(theirs.difference(fork).cloned());
    ours.retain(|one| theirs.contains(one) || !fork.contains(one));
}

/// A task's own copy of the files.
#[derive(Clone)]
pub struct Worktree {
    pub files: Files,
    /// The base as it was when the worktree last took it in.
    pub fork: Files,
}
