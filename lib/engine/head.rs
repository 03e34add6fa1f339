//! Notices that a person has switched the branch of the checkout in which a run works.
//!
//! The worker would go on with other files than it knows, and its commits would land on a branch that
//! nobody meant them for.

use std::cell::RefCell;
use std::path::PathBuf;

use anyhow::Result;

use crate::error::problem;
use crate::workspace::git::Repo;

pub(super) struct HeadWatch {
    /// The file in which git notes what is checked out. Reading it is quick enough for every step.
    file: PathBuf,
    /// The branch that the run works on, or `None` for a detached HEAD.
    expected: RefCell<Option<String>>,
}

impl HeadWatch {
    pub fn of(repo: &Repo) -> Self {
        let watch = Self {
            file: repo.git_dir.join("HEAD"),
            expected: RefCell::default(),
        };
        watch.accept();
        watch
    }

    fn present(&self) -> Option<String> {
        let head = std::fs::read_to_string(&self.file).ok()?;
        Some(head.trim().strip_prefix("ref: refs/heads/")?.to_owned())
    }

    /// Takes the branch that is checked out now for the right one.
    pub fn accept(&self) {
        self.expected.replace(self.present());
    }

    pub fn has_moved(&self) -> bool {
        self.present() != *self.expected.borrow()
    }

    pub fn refuse_if_moved(&self) -> Result<()> {
        if !self.has_moved() {
            return Ok(());
        }
        let name = |branch: Option<String>| branch.unwrap_or("a detached HEAD".to_owned());
        let (from, to) = (name(self.expected.borrow().clone()), name(self.present()));
        Err(problem(
            format!("the checkout's branch was switched from {from} to {to} during the run"),
            "check out the branch that the work belongs on, and run the same command again; \
             with `--worktree` you can switch branches while Ralph works",
        ))
    }
}
