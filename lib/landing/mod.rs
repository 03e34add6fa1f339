//! Where a job works, and where its finished work goes.
//!
//! A [`Landing`] is told of finished work only through a `Finish`, which holds the gate's `Pass`.
//! So nothing lands around the gate.
//!
//! - `in_place`, `merge`, `own_branch` and `pull_request` are the landings.
//! - `worktrees` makes the folders of the last three, and `branches` knows their branches.
//! - `committing` turns the work in a worktree into a commit, and `base` moves a branch to it.

pub mod base;
pub mod branches;
pub mod committing;
mod in_place;
mod merge;
pub mod own_branch;
pub mod pull_request;
pub mod worktrees;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;

pub use self::in_place::InPlace;
pub use self::merge::MergeIntoBranch;
pub use self::own_branch::OwnBranch;
use self::worktrees::Worktree;
use crate::exec::process::Program;
use crate::policy::commits::Part;
use crate::policy::event::{Finish, Loop, Merge, Objection};
use crate::project::Project;
use crate::wording::{LeftOut, Notice};
use crate::workspace::snapshot::Workspace;

/// The methods that have a body here do what is right for work that has no branch of its own.
#[async_trait(?Send)]
pub trait Landing {
    /// Returns the branch that finished work must take in before it lands, if there is one.
    fn base_branch(&self) -> Option<&str> {
        None
    }

    /// Returns the branch on which all of the run's work waits for `ralph merge`, if there is one.
    fn own_branch(&self) -> Option<&str> {
        None
    }

    /// Makes the place for a task's work, or finds the one that an earlier run has left.
    async fn open(&self, task: &str, project: &Project) -> Result<Place>;

    /// Makes a place with all the work that has landed, unless that is the user's checkout.
    async fn open_the_whole(&self) -> Result<Option<Place>> {
        Ok(None)
    }

    /// Is told of each loop that has ended. `notes` is the file of the job's hand-over notes. An
    /// error ends the job.
    async fn after_loop(&self, _work: JobWork<'_>, _ended: &Loop, _notes: &Path) -> Result<()> {
        Ok(())
    }

    /// Merges the base into the work.
    async fn take_in_base(&self, _work: JobWork<'_>) -> Result<Merge> {
        let base = String::new();
        Ok(Merge::Clean { base })
    }

    /// Commits the work for items that have just been ticked.
    async fn commit_items(&self, _work: JobWork<'_>, _items: Vec<Part>) -> Result<Committed> {
        Ok(Committed::default())
    }

    /// Commits the work that the gate has passed.
    async fn commit(&self, _work: JobWork<'_>, _finished: &Finished) -> Result<Committed> {
        Ok(Committed::default())
    }

    /// Puts the finished work where it belongs.
    async fn land(&self, place: &Place, finish: &Finish) -> Result<Landed>;

    /// Finds out what became of a landing that was under way when Ralph died.
    async fn recover(&self, _place: &Place, _finish: &Finish) -> Result<Landed> {
        Ok(Landed::No)
    }

    /// Returns the commit that the job's own work starts from, if it takes in a base.
    async fn fork_point(&self, _place: &Place) -> Result<Option<String>> {
        Ok(None)
    }

    /// Secures work that has not landed, when its job ends. Returns the folder to which files were
    /// moved that no commit holds, if any were.
    async fn leave(&self, _work: JobWork<'_>, _leaving: Leaving) -> Result<Option<PathBuf>> {
        Ok(None)
    }

    /// Returns the branch that keeps a task's work, if that has not landed.
    async fn kept_branch(&self, _task: &str) -> Result<Option<String>> {
        Ok(None)
    }

    /// Tidies up when no job is running any more.
    async fn close(&self) -> Result<()> {
        Ok(())
    }
}

/// The folder that a job works in.
pub struct Place {
    pub task: String,
    pub project: Project,
    /// It is `None` for the user's checkout.
    pub worktree: Option<Worktree>,
    /// What the user should know about how it was made.
    pub notices: Vec<Notice>,
    /// If it holds work from elsewhere, the commit after which no gate has passed that work.
    pub unjudged_since: Option<String>,
    /// The last commit of that work that is finished.
    pub last_finish: Option<String>,
}

/// What a landing needs of the folder that a job has opened.
pub trait WorkFolder {
    fn workspace(&self) -> &Workspace;
    /// Gives a program of the user's, such as a hook of git's, the surroundings of a check.
    fn surround(&self, program: Program) -> Program;
    /// Returns whether its commits are meant for a forge, which takes orders from their messages.
    fn is_for_a_forge(&self) -> bool;
    /// Returns how long such a program may run.
    fn time_limit(&self) -> Duration;
}

/// A job's work, as it lies in its place.
#[derive(Clone, Copy)]
pub struct JobWork<'a> {
    pub place: &'a Place,
    pub folder: &'a dyn WorkFolder,
    pub title: &'a str,
    /// The number of the plan's item that the job is for, if it is for just one.
    pub item: Option<usize>,
}

impl JobWork<'_> {
    /// Returns what the one commit of a task is the work for.
    fn part(&self) -> Part {
        match self.item {
            Some(number) => Part::item(number, self.title),
            None => Part::task(&self.place.task),
        }
    }
}

/// What the commits of finished work are to say.
#[derive(Clone, Default)]
pub struct Finished {
    /// The commit of the base that the work has taken in.
    pub onto: Option<String>,
    /// The commit that the new one must follow, since others have it already.
    pub after: Option<String>,
    /// Whether the job has made commits for its items, so that what is left only mends those.
    pub has_item_commits: bool,
    /// What proves each item, in words. A goal or a task has one entry, without a part.
    pub proofs: Vec<(Option<Part>, String)>,
}

impl Finished {
    fn proof_of_the_whole(&self) -> &str {
        let whole = self.proofs.iter().find(|(part, _)| part.is_none());
        whole.map_or("", |(_, proof)| proof)
    }
}

/// What came of committing.
#[derive(Default)]
pub struct Committed {
    /// The subject of the new commit, if one was made.
    pub subject: Option<String>,
    /// The commit that the base must move to, for the work to land.
    pub to_land: Option<String>,
    pub objection: Option<Objection>,
    pub left_out: Vec<LeftOut>,
    /// The folder to which some of those have been moved.
    pub set_aside: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leaving {
    /// The job needs its place no longer.
    ForGood,
    /// A later run takes the job up in the same place.
    ForNow,
}

/// What became of finished work.
pub enum Landed {
    InPlace,
    Merged {
        branch: String,
        commit: String,
    },
    /// It is on this branch of `origin`.
    Pushed {
        branch: String,
        commit: String,
    },
    /// It would overwrite something of the user's, and waits on its branch.
    Blocked {
        branch: String,
        cause: String,
    },
    /// It has not landed, and must go through the gate again. The base may have moved.
    No,
}
