//! Puts the queue's file back after a worker has tidied it away.
//!
//! `git clean` deletes a queue that was never committed, and `git stash` or `git checkout` leaves only
//! the tasks that were. The owner's own edits never look like that, unless by chance.

use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::files;
use crate::project::Project;
use crate::project::layout::QUEUE;
use crate::workspace::git::Repo;

pub(super) struct Guard {
    repo: Repo,
    path: PathBuf,
    /// The file as git would put it back.
    committed: RefCell<Option<Vec<u8>>>,
    /// The latest version that is not that one.
    latest: RefCell<Option<Vec<u8>>>,
}

impl Guard {
    pub fn of(project: &Project) -> Self {
        Self {
            repo: project.repo.clone(),
            path: project.layout.root.join(QUEUE),
            committed: RefCell::default(),
            latest: RefCell::default(),
        }
    }

    /// Takes the file as it is for the right one.
    pub async fn start_over(&self) {
        let read = ["cat-file", "--filters", &format!("HEAD:./{QUEUE}")];
        let committed = self.repo.git(read).run().await.ok();
        self.committed.replace(committed);
        self.latest.replace(fs::read(&self.path).ok());
    }

    /// Remembers the file as it is, unless it has been tidied away. Returns whether it has been.
    pub fn look(&self) -> bool {
        let present = fs::read(&self.path).ok();
        let is_tidied = present.is_none() || present == *self.committed.borrow();
        let is_new = present != *self.latest.borrow();
        if is_new && !is_tidied {
            self.latest.replace(present);
        }
        is_new && is_tidied
    }

    /// Returns whether the file had to be put back. This must wait until the worker's call is over,
    /// since the worker may still bring its stash back.
    pub async fn put_back(&self) -> Result<bool> {
        let is_lost = self.look();
        if is_lost && let Some(latest) = &*self.latest.borrow() {
            files::replace(&self.path, latest)?;
        }
        self.start_over().await;
        Ok(is_lost)
    }
}
