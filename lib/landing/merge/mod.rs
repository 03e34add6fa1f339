//! Each task works in a git worktree, on the branch `ralph/ID`, and is merged into a common branch.
//!
//! That branch is called the base. It is the user's, or with `--worktree` one of Ralph's own. A
//! finished task first takes in the base. It is checked on that merged tree, becomes one commit, and
//! then the base is fast-forwarded to it. So the base only ever moves to a tree that was checked.

mod task_branch;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use async_trait::async_trait;

use self::task_branch::TaskBranch;
use super::base::{Base, Moved};
use super::branches::{Branch, Branches, Kind, Wish};
use super::committing::as_user;
use super::worktrees::{Home, Worktrees};
use super::{Committed, Finished, JobWork, Landed, Landing, Leaving, Place};
use crate::policy::event::{Finish, Merge};
use crate::project::Project;
use crate::project::settings::Settings;
use crate::text;
use crate::wording::WhyLeftOut;

pub struct MergeIntoBranch {
    pub(super) base: Base,
    /// Whether the base is Ralph's own, and not the user's.
    has_own_base: bool,
    worktrees: Worktrees,
    branches: Branches,
    /// The tasks that earlier runs have begun.
    begun: BTreeSet<String>,
    /// The plan whose items the tasks are, unless that is Ralph's own.
    plan: Option<String>,
}

impl MergeIntoBranch {
    /// Prepares to merge into `own_base`, or else into the branch that is checked out in `project`.
    pub async fn new(
        project: &Project,
        settings: &Settings,
        own_base: Option<&Branch>,
        begun: BTreeSet<String>,
    ) -> Result<Self> {
        let base = match own_base {
            Some(own) => Base::named(&project.repo, &own.name),
            None => Base::open(&project.repo).await?,
        };
        Ok(Self {
            has_own_base: own_base.is_some(),
            begun,
            plan: settings.plan.clone(),
            ..Self::onto(project, base).await?
        })
    }

    pub(super) async fn onto(project: &Project, base: Base) -> Result<Self> {
        as_user::check_that_signing_works(&project.repo).await?;
        let worktrees = Worktrees::of(project)?;
        // After a kill, a slot that holds no work may still have a task's branch checked out.
        worktrees.park().await?;
        Ok(Self {
            base,
            has_own_base: false,
            worktrees,
            branches: Branches::of(&project.repo),
            begun: BTreeSet::new(),
            plan: None,
        })
    }

    /// Opens a task's place. A branch that must be made for it starts at the commit `start`.
    pub(super) async fn open_from(&self, task: &str, start: &str) -> Result<Place> {
        let branch = self.find_or_create_branch(task, start).await?;
        self.worktrees.open(task, &branch.name, Home::AnySlot).await
    }

    /// Merges another branch than the base into the work.
    pub(super) async fn take_in(&self, other: &Base, work: JobWork<'_>) -> Result<Merge> {
        let branch = self.branch_of(work.place)?;
        let task = TaskBranch::open(other, &branch.name, work).await?;
        task.take_in_base().await
    }

    /// Deletes a task's branch, whose work is safe elsewhere.
    pub(super) async fn forget(&self, task: &str) -> Result<()> {
        let _admin = self.worktrees.administer().await;
        match self.branches.of_job(Kind::Task, task) {
            Some(branch) => self.branches.delete(&branch.name).await,
            None => Ok(()),
        }
    }

    fn branch_of(&self, place: &Place) -> Result<Branch> {
        let branch = self.branches.of_job(Kind::Task, &place.task);
        branch.context("the task has lost its branch")
    }

    /// Returns the branch that an earlier run has left for a task, or makes one.
    async fn find_or_create_branch(&self, task: &str, start: &str) -> Result<Branch> {
        let _admin = self.worktrees.administer().await;
        if let Some(branch) = self.branches.of_job(Kind::Task, task) {
            self.branches.clear_a_stale_lock(&branch.name).await;
            if self.base.repo.tip_of(&branch.name).await?.is_some() {
                return Ok(branch);
            }
            self.branches.delete(&branch.name).await?;
        }
        let wish = Wish {
            name: &format!("ralph/{}", text::slug(task)),
            kind: Kind::Task,
            job: task,
            plan: self.plan.as_deref(),
            start,
            may_exist: self.begun.contains(task),
        };
        self.branches.create(wish).await
    }
}

#[async_trait(?Send)]
impl Landing for MergeIntoBranch {
    fn base_branch(&self) -> Option<&str> {
        Some(&self.base.branch)
    }

    fn own_branch(&self) -> Option<&str> {
        self.base_branch().filter(|_| self.has_own_base)
    }

    async fn open(&self, task: &str, _project: &Project) -> Result<Place> {
        self.open_from(task, &self.base.commit().await?).await
    }

    async fn open_the_whole(&self) -> Result<Option<Place>> {
        if !self.has_own_base {
            return Ok(None);
        }
        let commit = self.base.commit().await?;
        self.worktrees.open_for_a_look(&commit).await.map(Some)
    }

    async fn take_in_base(&self, work: JobWork<'_>) -> Result<Merge> {
        self.take_in(&self.base, work).await
    }

    async fn commit(&self, work: JobWork<'_>, finished: &Finished) -> Result<Committed> {
        let onto = finished.onto.as_ref();
        let onto = onto.context("the task has not taken in its base")?;
        let mut branch = self.branch_of(work.place)?;
        let name = branch.name.clone();
        let task = TaskBranch::open(&self.base, &name, work).await?;

        // The hooks have seen this very commit already, and might change the files once more.
        let mut committed = Committed::default();
        if branch.start != *onto || !task.is_all_in(&branch.settled).await? {
            committed = task.commit(onto, finished).await?;
        }
        if committed.objection.is_none() {
            // The check may have passed only thanks to these, so it must run again without them.
            let mut secrets = committed.left_out.clone();
            secrets.retain(|file| file.why == WhyLeftOut::Secrets);
            let aside = self.worktrees.folder_for_left_out_files(&name);
            let has_any = task.committer.staging().move_away(&secrets, &aside)?;
            committed.set_aside = has_any.then_some(aside);

            branch.start.clone_from(onto);
            branch.settled = task.committer.head().await?;
            branch.is_finished = true;
            self.branches.save(&branch)?;
            committed.to_land = Some(branch.settled);
        }
        Ok(committed)
    }

    async fn land(&self, place: &Place, finish: &Finish) -> Result<Landed> {
        let (Some(onto), Some(commit)) = (&finish.onto, finish.commit.clone()) else {
            return Ok(Landed::No);
        };
        let branch = self.branch_of(place)?.name;
        Ok(match self.base.advance(onto, &commit).await? {
            Moved::Yes => Landed::Merged { branch, commit },
            Moved::TooLate => Landed::No,
            Moved::Blocked(cause) => Landed::Blocked { branch, cause },
        })
    }

    async fn recover(&self, place: &Place, finish: &Finish) -> Result<Landed> {
        match finish.commit.clone() {
            Some(commit) if self.base.holds(&commit).await? => {
                let branch = self.branch_of(place)?.name;
                Ok(Landed::Merged { branch, commit })
            }
            _ => Ok(Landed::No),
        }
    }

    async fn fork_point(&self, place: &Place) -> Result<Option<String>> {
        let repo = &place.project.repo;
        task_branch::fork_point(repo, &self.base).await.map(Some)
    }

    async fn leave(&self, work: JobWork<'_>, leaving: Leaving) -> Result<Option<PathBuf>> {
        let (Leaving::ForGood, Some(worktree)) = (leaving, &work.place.worktree) else {
            return Ok(None);
        };
        let mut branch = self.branch_of(work.place)?;
        let name = branch.name.clone();
        let task = TaskBranch::open(&self.base, &name, work).await?;
        if !task.is_all_in(&branch.settled).await? {
            branch.is_finished = false;
            self.branches.save(&branch)?;
            task.keep_unfinished_work().await?;
        }
        let tip = task.committer.head().await?;
        let aside = self.worktrees.folder_for_left_out_files(&name);
        let has_left_out = task.committer.staging().set_aside(&aside).await?;

        self.worktrees.release(worktree).await?;
        if self.base.holds(&tip).await? {
            let _admin = self.worktrees.administer().await;
            self.branches.delete(&name).await?;
        }
        Ok(has_left_out.then_some(aside))
    }

    async fn kept_branch(&self, task: &str) -> Result<Option<String>> {
        let branch = self.branches.of_job(Kind::Task, task);
        Ok(branch.map(|branch| branch.name))
    }

    async fn close(&self) -> Result<()> {
        self.worktrees.park().await
    }
}
