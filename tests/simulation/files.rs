//! A project's files, as far as a check, a merge and the search for suspects can tell them apart.

use std::collections::BTreeSet;

use ralph::text::digest;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Files {
    /// The tasks whose work is done.
    pub done: BTreeSet<String>,
    /// Each fails one test of the project's check.
    pub bugs: BTreeSet<String>,
    /// Changes that neither finish nor break anything.
    pub edits: BTreeSet<u32>,
    pub protected_file_is_changed: bool,
}

impl Files {
    /// Returns the id of the git tree that would hold these files.
    pub fn tree(&self) -> String {
        format!("{:x}", digest(format!("{self:?}")))
    }

    /// Merges in what has changed from `fork` to `base`.
    pub fn take_in(&mut self, fork: &Self, base: &Self) {
        self.done.extend(base.done.iter().cloned());
        self.edits.extend(&base.edits);
        self.bugs.extend(base.bugs.difference(&fork.bugs).cloned());
        for mended in fork.bugs.difference(&base.bugs) {
            self.bugs.remove(mended);
        }
    }
}

/// A task's own copy of the files.
#[derive(Clone)]
pub struct Worktree {
    pub files: Files,
    /// The base as it was when the worktree last took it in.
    pub fork: Files,
}
