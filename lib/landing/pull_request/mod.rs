//! Each task works in a worktree, and its finished work is pushed to the branch of a pull request.
//!
//! A task takes in `origin`'s base, and passes the gate, just as one that is merged does. So all
//! the rounds of a pull request are proven against one old state, which is that base.
//!
//! - `case` keeps a case's record in Ralph's comment on the forge.
//! - `desk` opens and updates the pull request itself.
//! - `unfinished` keeps on the forge what another machine needs to carry the work on.

mod case;
mod desk;
mod unfinished;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use async_trait::async_trait;

pub(crate) use self::case::{Case, StoredRecord};
pub(crate) use self::desk::{Description, Desk, Section};
use super::base::Base;
use super::{Committed, Finished, JobWork, Landed, Landing, Leaving, MergeIntoBranch, Place};
use crate::exec::stop;
use crate::forge::{Patience, Pushed};
use crate::policy::event::{Event, Finish, JobEnd, Loop, Merge};
use crate::policy::forge::record::Delivered;
use crate::policy::outcome::Outcome;
use crate::project::Project;
use crate::workspace::git::Repo;

pub(crate) struct PullRequests {
    pub desk: Rc<Desk>,
    /// It does all that happens on this machine.
    local: MergeIntoBranch,
    repo: Repo,
    /// The case of each task that is under way.
    cases: RefCell<HashMap<String, Rc<Case>>>,
}

impl PullRequests {
    pub async fn new(project: &Project, desk: Rc<Desk>) -> Result<Self> {
        let base = Base::of_origin(&project.repo, &desk.base);
        Ok(Self {
            local: MergeIntoBranch::onto(project, base).await?,
            repo: project.repo.clone(),
            cases: RefCell::default(),
            desk,
        })
    }

    pub fn add_case(&self, task: &str, case: Rc<Case>) {
        self.cases.borrow_mut().insert(task.to_owned(), case);
    }

    fn case(&self, task: &str) -> Result<Rc<Case>> {
        let case = self.cases.borrow().get(task).cloned();
        case.context("the task has no issue")
    }

    /// Fetches the base and the case's branch. Returns the tip of that branch, if it has one.
    async fn fetch(&self, case: &Case) -> Result<Option<String>> {
        let remote = &self.desk.origin.remote;
        let fetch = async || remote.fetch(&[&self.desk.base, &case.branch]).await;
        self.desk.patiently(fetch).await?;
        remote.tip_of(&case.branch).await
    }

    /// Returns the commit that a finished task has pushed. It has pushed none if it changed nothing.
    pub fn pushed_by(&self, task: &str) -> Result<Option<String>> {
        let mut pushed = None;
        self.desk
            .recorder
            .journal()
            .visit(&["pushed"], 0, |record| {
                if let Event::Pushed { commit, .. } = record.event
                    && record.job == task
                {
                    pushed = Some(commit);
                }
            })?;
        Ok(pushed)
    }

    /// Keeps on the forge what a job has left unfinished. Returns its commit, if that is now on the
    /// pull request's branch, for a draft.
    pub async fn push_unfinished(
        &self,
        task: &str,
        case: &Case,
        end: &JobEnd,
    ) -> Result<Option<String>> {
        let Some(branch) = self.local.kept_branch(task).await? else {
            return Ok(None);
        };
        let Some(tip) = self.repo.tip_of(&branch).await? else {
            return Ok(None);
        };
        let outcome = end.ending.outcome;
        let has_finished_work = case.record().round > 0;
        // Finished work is not buried under half a round, unless a person must look at that.
        let is_for_the_branch = match outcome {
            Outcome::NeedsReview => true,
            Outcome::Stopped => false,
            _ => !has_finished_work && case.withdrawal().is_none(),
        };
        if is_for_the_branch && has_finished_work {
            // Else, after a kill, the next runner would take this commit for a person's.
            case.change(|record| record.delivered = Some(Delivered::of(&tip, outcome)));
            case.save_as_under_way().await?;
        }
        let push = async || self.desk.origin.remote.push(&tip, &case.branch).await;
        if is_for_the_branch && self.desk.patiently(push).await? == Pushed::Yes {
            unfinished::discard(&self.desk, case).await;
            return Ok(Some(tip));
        }
        let keep = async || unfinished::push(&self.desk, &self.repo, case, &tip).await;
        self.desk.patiently(keep).await.map(|()| None)
    }

    /// Drops all that was kept of a task whose finished work is on the forge.
    pub async fn tidy_up_after(&self, task: &str, case: &Case) -> Result<()> {
        unfinished::discard(&self.desk, case).await;
        self.local.forget(task).await
    }

    pub fn remove_case(&self, task: &str) -> Option<Rc<Case>> {
        self.cases.borrow_mut().remove(task)
    }
}

#[async_trait(?Send)]
impl Landing for PullRequests {
    fn base_branch(&self) -> Option<&str> {
        self.local.base_branch()
    }

    async fn open(&self, task: &str, _project: &Project) -> Result<Place> {
        let case = self.case(task)?;
        let pushed = self.fetch(&case).await?;
        let kept = async || unfinished::fetch(&self.desk, &self.repo, &case).await;
        let earlier = self.desk.patiently(kept).await?.or(pushed.clone());
        let base = self.local.base.commit().await?;
        let start = earlier.as_ref().unwrap_or(&base);
        let mut place = self.local.open_from(task, start).await?;

        // A person's commits on top of finished work are not the worker's to answer for.
        let delivered = case.record().delivered;
        let has_passed_the_gate = delivered.is_some_and(|last| last.is_finished);
        if has_passed_the_gate {
            case.change(|record| record.last_finish = pushed);
        }
        if let Some(commit) = case.record().last_finish
            && self.repo.has(&commit).await?
        {
            place.last_finish = Some(commit);
        }
        if earlier.is_some() {
            let fork_point = self.local.fork_point(&place).await?;
            place.unjudged_since = place.last_finish.clone().or(fork_point);
        }
        Ok(place)
    }

    async fn after_loop(&self, work: JobWork<'_>, ended: &Loop, notes: &Path) -> Result<()> {
        let case = self.case(&work.place.task)?;
        case.note_a_loop(ended, notes);
        if stop::requests() > 0 {
            return Ok(());
        }
        let keep = async || {
            if case.is_still_wanted().await? {
                let fork_point = self.local.fork_point(work.place).await?.unwrap_or_default();
                unfinished::push_a_copy(&self.desk, &case, work, &fork_point).await?;
                case.write().await?;
            }
            Ok(())
        };
        // The work goes on while the forge is away. The next loop, or the job's end, catches up.
        let _ = Patience::NONE.with(keep).await;
        case.refuse_if_withdrawn()
    }

    async fn take_in_base(&self, work: JobWork<'_>) -> Result<Merge> {
        let case = self.case(&work.place.task)?;
        if self.fetch(&case).await?.is_some() {
            // A person may have pushed to the pull request.
            let theirs = Base::of_origin(&self.repo, &case.branch);
            let merge = self.local.take_in(&theirs, work).await?;
            if !matches!(merge, Merge::Clean { .. }) {
                return Ok(merge);
            }
        }
        self.local.take_in_base(work).await
    }

    async fn commit(&self, work: JobWork<'_>, finished: &Finished) -> Result<Committed> {
        let case = self.case(&work.place.task)?;
        let mut finished = finished.clone();
        // Another task may have fetched commits that this work has not taken in. The commit must
        // not claim to follow those, so its push will fail, and the work goes through the gate again.
        if let Some(pushed) = self.desk.origin.remote.tip_of(&case.branch).await? {
            let common = work.place.project.repo.git(["merge-base", "HEAD", &pushed]);
            finished.after = common.answer().await?;
        }
        self.local.commit(work, &finished).await
    }

    async fn land(&self, place: &Place, finish: &Finish) -> Result<Landed> {
        let case = self.case(&place.task)?;
        let Some(commit) = finish.commit.clone() else {
            return Ok(Landed::No);
        };
        let remote = &self.desk.origin.remote;
        let has_no_change = finish.onto.as_ref() == Some(&commit);
        if has_no_change && remote.tip_of(&case.branch).await?.is_none() {
            return Ok(Landed::InPlace);
        }
        self.desk
            .patiently(async || case.is_still_wanted().await)
            .await?;
        case.refuse_if_withdrawn()?;
        let branch = case.branch.clone();
        let push = async || remote.push(&commit, &branch).await;
        Ok(match self.desk.patiently(push).await? {
            Pushed::Yes => Landed::Pushed { branch, commit },
            Pushed::TooLate => Landed::No,
        })
    }

    async fn recover(&self, place: &Place, finish: &Finish) -> Result<Landed> {
        let case = self.case(&place.task)?;
        if let (Some(commit), Some(tip)) = (finish.commit.clone(), self.fetch(&case).await?)
            && self.repo.is_ancestor(&commit, &tip).await?
        {
            let branch = case.branch.clone();
            return Ok(Landed::Pushed { branch, commit });
        }
        Ok(Landed::No)
    }

    async fn fork_point(&self, place: &Place) -> Result<Option<String>> {
        self.local.fork_point(place).await
    }

    /// Another machine may be the one to carry on, so the work becomes a commit even if the run
    /// only pauses. A stop leaves no time for that.
    async fn leave(&self, work: JobWork<'_>, leaving: Leaving) -> Result<Option<PathBuf>> {
        let leaving = match stop::requests() {
            0 => Leaving::ForGood,
            _ => leaving,
        };
        self.local.leave(work, leaving).await
    }

    async fn kept_branch(&self, task: &str) -> Result<Option<String>> {
        self.local.kept_branch(task).await
    }

    async fn close(&self) -> Result<()> {
        self.local.close().await
    }
}
