//! `--worktree`: a plan or a goal is worked in a worktree, on a branch of its own.
//!
//! Each item becomes a commit when it is ticked. At the finish, the commits learn their witnesses.
//! The branch then waits for a person, and for `ralph merge`.

pub mod instructions;
mod naming;

use std::path::PathBuf;

use anyhow::{Context, Result};
use async_trait::async_trait;
use chrono::Utc;

pub use self::naming::{begun_branch, branch_for};
use super::branches::{Branch, Branches};
use super::committing::history::Restacked;
use super::committing::{Committer, Order, as_user, history};
use super::worktrees::{Home, Worktrees};
use super::{Committed, Finished, JobWork, Landed, Landing, Leaving, Place};
use crate::policy::commits::{self, Message, Part};
use crate::policy::event::Finish;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::workspace::git::Repo;

pub struct OwnBranch {
    name: String,
    worktrees: Worktrees,
    branches: Branches,
    settings: Settings,
}

impl OwnBranch {
    pub async fn new(project: &Project, settings: &Settings, branch: &Branch) -> Result<Self> {
        as_user::check_that_signing_works(&project.repo).await?;
        Ok(Self {
            name: branch.name.clone(),
            worktrees: Worktrees::of(project)?,
            branches: Branches::of(&project.repo),
            settings: settings.clone(),
        })
    }

    fn branch(&self) -> Result<Branch> {
        let branch = self.branches.named(&self.name);
        branch.with_context(|| format!("Ralph has lost its record of {}", self.name))
    }

    fn change_branch(&self, change: impl FnOnce(&mut Branch)) -> Result<()> {
        let mut branch = self.branch()?;
        change(&mut branch);
        self.branches.save(&branch)
    }

    /// Commits the work since the last settled commit. Without a message, it joins that commit.
    async fn settle(
        &self,
        committer: &Committer<'_>,
        message: Option<Message>,
    ) -> Result<Committed> {
        let on = committer.last_fixed_commit(&self.branch()?.settled).await?;
        let order = Order {
            on: &on,
            merges: None,
            message,
        };
        let committed = committer.commit(order).await?;
        if committed.objection.is_none() {
            let head = committer.head().await?;
            self.change_branch(|branch| branch.settled = head)?;
        }
        Ok(committed)
    }

    /// Returns whether the last settled commit is that of an item, and may still be rewritten.
    async fn can_amend(&self, repo: &Repo) -> Result<bool> {
        let Branch { start, settled, .. } = self.branch()?;
        let last = Message::parse(&history::read(repo, &settled).await?.message);
        let pushed = history::last_pushed(repo, &start, "HEAD").await?;
        let is_fixed = repo.is_ancestor(&settled, &pushed.unwrap_or(start)).await?;
        Ok(!is_fixed && !last.parts.is_empty() && last.undoes.is_none())
    }

    /// Puts what proves each item into its commit's message, unless that commit has been pushed.
    async fn add_the_proofs(&self, repo: &Repo, finished: &Finished) -> Result<String> {
        let Branch { start, settled, .. } = self.branch()?;
        let fixed = history::last_pushed(repo, &start, &settled).await?;
        let mut commits = Vec::new();
        for mut commit in history::between(repo, &fixed.unwrap_or(start), &settled).await? {
            let own = Message::parse(&commit.message);
            let is_own = |part: &Part| own.undoes.is_none() && own.parts.iter().any(|o| o.is(part));
            let proofs = finished.proofs.iter();
            let proofs = proofs.filter(|(part, _)| part.as_ref().is_some_and(is_own));
            let before = commit.message.clone();
            for (_, proof) in proofs.rev() {
                commit.message = commits::with_paragraph(&commit.message, proof);
            }
            let is_changed = commit.message != before;
            commits.push(Restacked { commit, is_changed });
        }
        let Some(first) = commits.first() else {
            return Ok(settled);
        };
        let ids = history::restack(repo, &first.commit.parents[0], &commits).await?;
        Ok(ids.last().cloned().unwrap_or(settled))
    }
}

#[async_trait(?Send)]
impl Landing for OwnBranch {
    fn own_branch(&self) -> Option<&str> {
        Some(&self.name)
    }

    async fn open(&self, task: &str, project: &Project) -> Result<Place> {
        self.branches.clear_a_stale_lock(&self.name).await;
        let home = Home::NamedAfterItsBranch;
        let place = self.worktrees.open(task, &self.name, home).await?;
        instructions::give(project, &place, &self.settings, &self.branch()?).await?;
        let tip = project.repo.tip_of(&self.name).await?.unwrap_or_default();
        self.change_branch(|branch| {
            branch.follow(&tip);
            branch.left_at = None;
            branch.used_at = Utc::now();
        })?;
        Ok(place)
    }

    async fn commit_items(&self, work: JobWork<'_>, items: Vec<Part>) -> Result<Committed> {
        self.change_branch(|branch| branch.is_finished = false)?;
        let message = Message::of_items(items);
        let title = &message.subject.clone();
        let committer = Committer::open(JobWork { title, ..work }, &self.name).await?;
        self.settle(&committer, Some(message)).await
    }

    async fn commit(&self, work: JobWork<'_>, finished: &Finished) -> Result<Committed> {
        let repo = &work.place.project.repo;
        let committer = Committer::open(work, &self.name).await?;
        let mut message = Message::titled(work.title);
        message.body += &format!("\n\n{}", finished.proof_of_the_whole());
        // The loops after the last tick have mended a finish that was refused.
        let only_mends = finished.has_item_commits && self.can_amend(repo).await?;
        let message = Some(message).filter(|_| !only_mends);
        let committed = self.settle(&committer, message).await?;
        if committed.objection.is_none() {
            let mut finished = finished.clone();
            for (_, proof) in &mut finished.proofs {
                *proof = committer.fit_to_publish(proof);
            }
            let proven = self.add_the_proofs(repo, &finished).await?;
            self.change_branch(|branch| branch.settled.clone_from(&proven))?;
            committer.move_to(&proven).await?;
        }
        Ok(committed)
    }

    async fn land(&self, _place: &Place, _finish: &Finish) -> Result<Landed> {
        self.change_branch(|branch| branch.is_finished = true)?;
        Ok(Landed::InPlace)
    }

    async fn leave(&self, work: JobWork<'_>, _leaving: Leaving) -> Result<Option<PathBuf>> {
        let plan = work.place.project.layout.read_plan(&self.settings)?;
        // With no item open, it is the finish that has been refused.
        let item = plan.open().next().or(plan.items.last());
        let item = item.filter(|_| self.settings.goal.is_none());
        let title = item.map_or(work.title, |item| &item.text);
        let committer = Committer::open(JobWork { title, ..work }, &self.name).await?;
        let settled = committer.last_fixed_commit(&self.branch()?.settled).await?;
        committer
            .keep(&settled, None, &Message::unfinished(title))
            .await?;
        let head = committer.head().await?;
        self.change_branch(|branch| {
            branch.is_finished &= head == settled;
            branch.left_at = Some(head);
        })?;
        Ok(None)
    }
}
