//! Turns the work in a worktree into one commit of the user's.
//!
//! The worker's own commits are replaced by that one, and are kept under `refs/ralph/`.
//!
//! - `staging` chooses what goes into a commit.
//! - `as_user` runs git with the user's name, signature and hooks.
//! - `history` reads a branch's commits, and makes them anew.

pub mod as_user;
pub mod history;
mod staging;

use anyhow::{Result, bail};

use self::history::Commit;
pub use self::staging::{Staging, note_check};
use super::{Committed, JobWork};
use crate::policy::commits::{self, Message};
use crate::policy::event::Objection;
use crate::policy::forge::defuse;
use crate::workspace::git::{RALPHS_EMAIL, Repo, locks};
use crate::workspace::secrets;

/// How many of the latest commits show what form the project's subjects have.
const LATEST_COMMITS: &str = "--max-count=20";

/// The work on a branch that is checked out in a job's worktree.
pub struct Committer<'a> {
    work: JobWork<'a>,
    repo: &'a Repo,
    branch: &'a str,
}

/// A commit that is to be made.
pub struct Order<'a> {
    /// The commit that it follows, or else replaces.
    pub on: &'a str,
    /// A commit that it also descends from.
    pub merges: Option<&'a str>,
    /// With `None`, the work joins the commit `on`.
    pub message: Option<Message>,
}

impl<'a> Committer<'a> {
    /// Takes over from the worker, which may have left a lock behind, or left the branch.
    pub async fn open(work: JobWork<'a>, branch: &'a str) -> Result<Self> {
        let repo = &work.place.project.repo;
        let branch_lock = repo.common_dir.join(format!("refs/heads/{branch}.lock"));
        locks::clear_if_stale(&branch_lock).await;
        locks::clear_if_stale(&repo.git_dir.join("index.lock")).await;
        locks::clear_if_stale(&repo.git_dir.join("HEAD.lock")).await;
        let committer = Self { work, repo, branch };
        committer.return_to_the_branch().await?;
        Ok(committer)
    }

    /// A worker may have detached HEAD, or made a branch of its own. If that only adds to Ralph's
    /// branch, Ralph's follows it.
    async fn return_to_the_branch(&self) -> Result<()> {
        let branch = self.branch;
        if self.repo.branch().await?.as_deref() == Some(branch) {
            return Ok(());
        }
        let name = format!("refs/heads/{branch}");
        if !self.repo.is_ancestor(&name, "HEAD").await? {
            let top = self.repo.top().display();
            bail!("the worker has left the branch {branch} in {top}");
        }
        self.repo.git(["update-ref", &name, "HEAD"]).run().await?;
        self.repo.git(["symbolic-ref", "HEAD", &name]).run().await?;
        Ok(())
    }

    pub fn staging(&self) -> Staging<'a> {
        Staging::of(self.work)
    }

    pub async fn head(&self) -> Result<String> {
        self.repo.git(["rev-parse", "HEAD"]).text().await
    }

    /// Returns the commit after `settled` from which on the branch may be rewritten.
    pub async fn last_fixed_commit(&self, settled: &str) -> Result<String> {
        let pushed = history::last_pushed(self.repo, settled, "HEAD").await?;
        Ok(pushed.unwrap_or_else(|| settled.to_owned()))
    }

    /// Makes the commit, with the user's hooks. If one of them objects, the branch stays as it was.
    pub async fn commit(&self, mut order: Order<'_>) -> Result<Committed> {
        let head = self.head().await?;
        let staging = self.staging();
        let mut committed = Committed {
            left_out: staging.stage_for(order.merges.unwrap_or(order.on)).await?,
            ..Committed::default()
        };
        let folders = staging.nested_repositories(order.on).await?;
        if !folders.is_empty() {
            committed.objection = Some(Objection::Nested { folders });
            return Ok(committed);
        }
        let workers_subject = self.keep_the_workers_commits(order.on, &head).await?;
        if order.merges.is_none() && self.staged().await? == self.repo.tree_of(order.on).await? {
            self.move_to(order.on).await?;
            return Ok(committed);
        }

        if let Some(message) = &mut order.message {
            let range = [LATEST_COMMITS, "--no-merges", order.on];
            let latest = history::log(self.repo, &range).await?;
            let latest: Vec<String> = latest.iter().map(Commit::subject).collect();
            let workers = workers_subject.as_deref();
            message.subject = commits::in_the_usual_form(&message.subject, &latest, workers);
        }
        match self.try_each_way(&order, workers_subject).await {
            Ok(None) => committed.subject = Some(self.drop_what_a_hook_has_added(&order).await?),
            Ok(Some(output)) => committed.objection = Some(Objection::Hook { output }),
            Err(error) => return self.move_to(&head).await.and(Err(error)),
        }
        if committed.objection.is_some() {
            self.move_to(&head).await?;
        }
        Ok(committed)
    }

    /// Tries the commit as a person would. Returns the words of the hook that keeps refusing it.
    async fn try_each_way(
        &self,
        order: &Order<'_>,
        workers_subject: Option<String>,
    ) -> Result<Option<String>> {
        let base = order.merges.unwrap_or(order.on);
        let tree = self.staged().await?;
        let mut refusal = self.try_once(order, order.message.as_ref()).await?;

        // A formatter mends the files, and fails so that they are staged again.
        if refusal.is_some() {
            self.staging().stage_for(base).await?;
            if self.staged().await? != tree {
                refusal = self.try_once(order, order.message.as_ref()).await?;
            }
        }
        // The project may want subjects of a certain form, which the worker's own have had.
        if refusal.is_some()
            && let (Some(message), Some(subject)) = (&order.message, workers_subject)
        {
            let message = Message {
                subject,
                ..message.clone()
            };
            refusal = self.try_once(order, Some(&message)).await?;
        }
        Ok(refusal)
    }

    async fn try_once(
        &self,
        order: &Order<'_>,
        message: Option<&Message>,
    ) -> Result<Option<String>> {
        self.move_to(order.on).await?;
        if let Some(other) = order.merges {
            std::fs::write(self.repo.git_dir.join("MERGE_HEAD"), format!("{other}\n"))?;
        }
        let text = message.map(|message| self.text_of(message));
        as_user::commit(self.repo, self.work.folder, text.as_deref()).await
    }

    /// A hook may stage every file, Ralph's among them. Returns the subject of the commit.
    async fn drop_what_a_hook_has_added(&self, order: &Order<'_>) -> Result<String> {
        let mut commit = history::read(self.repo, "HEAD").await?;
        let base = order.merges.unwrap_or(order.on);
        self.staging().unstage_what_stays_out(base).await?;
        let tree = self.staged().await?;
        if tree != commit.tree {
            commit.tree = tree;
            self.move_to(&commit.make(self.repo).await?).await?;
        }
        Ok(commit.subject())
    }

    /// Keeps unfinished work in one commit after `on`. No hook is asked, since it must be kept
    /// whatever state it is in. `merges` is a commit that it also descends from.
    pub async fn keep(&self, on: &str, merges: Option<&str>, message: &Message) -> Result<()> {
        self.keep_the_workers_commits(on, &self.head().await?)
            .await?;
        let commit = self.commit_of_the_work(on, merges, message).await?;
        self.move_to(&commit).await
    }

    /// Returns the commit that [`keep`](Self::keep) would make. The branch and the index stay as the
    /// worker has left them.
    pub async fn copy(&self, on: &str, merges: Option<&str>, message: &Message) -> Result<String> {
        let index = self.staged().await?;
        let commit = self.commit_of_the_work(on, merges, message).await;
        let put_back = self.repo.git(["read-tree", "-m", "-i", &index]);
        put_back.run().await.and(commit)
    }

    async fn commit_of_the_work(
        &self,
        on: &str,
        merges: Option<&str>,
        message: &Message,
    ) -> Result<String> {
        self.staging().stage_for(merges.unwrap_or(on)).await?;
        let tree = self.staged().await?;
        if tree == self.repo.tree_of(on).await? {
            return Ok(on.to_owned());
        }
        let parents: Vec<&str> = [Some(on), merges].into_iter().flatten().collect();
        as_user::keep(self.repo.top(), &tree, &parents, &self.text_of(message)).await
    }

    /// Returns the subject of the worker's last commit after `on`, if it has made any.
    async fn keep_the_workers_commits(&self, on: &str, head: &str) -> Result<Option<String>> {
        let mut commits = history::between(self.repo, on, head).await?;
        commits.retain(|commit| {
            let message = Message::parse(&commit.message);
            let is_ralphs = message.is_unfinished() || !message.parts.is_empty();
            commit.author.email != RALPHS_EMAIL && !is_ralphs
        });
        let Some(last) = commits.last() else {
            return Ok(None);
        };
        history::keep(self.repo, "worker", self.branch, head).await?;
        Ok(Some(last.subject()))
    }

    fn text_of(&self, message: &Message) -> String {
        let message = Message {
            project: history::name_of_the_project(self.repo),
            ..message.clone()
        };
        self.fit_to_publish(&message.text())
    }

    /// Returns part of a commit's message without secrets, and without orders to a forge.
    pub fn fit_to_publish(&self, text: &str) -> String {
        let masked = secrets::of_project(self.repo).over(text);
        match self.work.folder.is_for_a_forge() {
            true => defuse(&masked),
            false => masked,
        }
    }

    async fn staged(&self) -> Result<String> {
        self.repo.git(["write-tree"]).text().await
    }

    /// Moves the branch, and leaves the files and the index as they are.
    pub async fn move_to(&self, commit: &str) -> Result<()> {
        if self.repo.is_merging() {
            self.repo.git(["merge", "--quit"]).run().await?;
        }
        self.repo.git(["update-ref", "HEAD", commit]).run().await?;
        Ok(())
    }
}
