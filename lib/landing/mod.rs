//! Where a job works, and where its finished work goes.
//!
//! A [`Landing`] is told of finished work only through a `Finish`, which holds the gate's `Pass`.
//! So nothing lands around the gate.

mod in_place;
mod merge;

use std::path::PathBuf;

use anyhow::Result;
use async_trait::async_trait;

pub use self::in_place::InPlace;
pub use self::merge::MergeIntoBranch;
use crate::policy::event::{Finish, Merge};
use crate::project::Project;
use crate::workspace::snapshot::Workspace;

/// The methods that have a body here do what is right for work that has no branch of its own.
#[async_trait(?Send)]
pub trait Landing {
    /// Returns the branch that finished work must take in before it lands, if there is one.
    fn base_branch(&self) -> Option<&str> {
        None
    }

    /// Makes the place for a task's work, or finds the one that an earlier run has left.
    async fn open(&self, task: &str, project: &Project) -> Result<Place>;

    /// Merges the base into the work.
    async fn take_in_base(&self, _work: JobWork<'_>) -> Result<Merge> {
        let base = String::new();
        Ok(Merge::Clean { base })
    }

    /// Secures the work before a check runs, which may write the same files as the worker has.
    async fn prepare_check(&self, _work: JobWork<'_>) -> Result<()> {
        Ok(())
    }

    /// Notes that a check has just ended, to tell the files that it wrote from later work.
    fn note_check(&self, _place: &Place) -> Result<()> {
        Ok(())
    }

    /// Commits the work as it is. Returns the commit, if one is needed to land it.
    async fn commit(&self, _work: JobWork<'_>) -> Result<Option<String>> {
        Ok(None)
    }

    /// Puts the finished work where it belongs.
    async fn land(&self, place: &Place, finish: &Finish) -> Result<Landed>;

    /// Finds out what became of a landing that was under way when Ralph died.
    async fn recover(&self, _place: &Place, _finish: &Finish) -> Result<Landed> {
        Ok(Landed::No)
    }

    /// Returns the commit that the job's own work starts from, if the work has a branch.
    async fn fork_point(&self, _place: &Place) -> Result<Option<String>> {
        Ok(None)
    }

    /// Clears the place away when its job is over or rests. Work that has not landed is kept.
    async fn leave(&self, _work: JobWork<'_>) -> Result<()> {
        Ok(())
    }

    /// Returns the branch that keeps a task's work, if that has not landed.
    async fn kept_branch(&self, _task: &str) -> Result<Option<String>> {
        Ok(None)
    }
}

/// The folder that a job works in.
pub struct Place {
    pub task: String,
    pub project: Project,
    /// For a folder that was made for this job alone, the file that notes that it is set up.
    pub setup_note: Option<PathBuf>,
}

/// A job's work, as it lies in its place.
#[derive(Clone, Copy)]
pub struct JobWork<'a> {
    pub place: &'a Place,
    pub workspace: &'a Workspace,
    /// The subject for a commit of what the worker has left uncommitted.
    pub subject: &'a str,
}

/// What became of finished work.
pub enum Landed {
    InPlace,
    Merged {
        branch: String,
        commit: String,
    },
    /// It has not landed, and must go through the gate again. The base may have moved.
    No,
}
