//! One task's branch, as it is checked out in its worktree.

use anyhow::{Context, Result, bail};

use crate::files::modified;
use crate::landing::base::Base;
use crate::landing::committing::{Committer, Order, as_user};
use crate::landing::worktrees::follow_submodules;
use crate::landing::{Committed, Finished, JobWork};
use crate::policy::commits::Message;
use crate::policy::event::Merge;
use crate::project::layout::{QUEUE, QUEUE_VIEWS};
use crate::workspace::git::{Git, Repo};
use crate::workspace::submodules;

/// Makes `git diff` list the files that have a marker such as `>>>>>>> 3fa9c2…`. Ralph merges by
/// commit id, so such a line is left from its own merge, and is no file's proper content.
const HAS_OUR_MARKER: &str = "-G^>>>>>>> [0-9a-f]{40}";
/// Makes `git diff` list the files that the index has as unmerged.
const IS_UNMERGED: &str = "--diff-filter=U";

pub(super) struct TaskBranch<'a> {
    base: &'a Base,
    name: &'a str,
    work: JobWork<'a>,
    repo: &'a Repo,
    pub committer: Committer<'a>,
}

/// Returns the last commit that the branch which is checked out has in common with the base.
pub(super) async fn fork_point(repo: &Repo, base: &Base) -> Result<String> {
    let base = base.commit().await?;
    repo.git(["merge-base", "HEAD", &base]).text().await
}

impl<'a> TaskBranch<'a> {
    pub async fn open(base: &'a Base, name: &'a str, work: JobWork<'a>) -> Result<Self> {
        Ok(Self {
            base,
            name,
            work,
            repo: &work.place.project.repo,
            committer: Committer::open(work, name).await?,
        })
    }

    /// Commits all that the worker has left uncommitted, so that the base can be merged in. Such a
    /// commit is replaced when the task lands or is left.
    async fn save(&self) -> Result<()> {
        self.committer.staging().stage().await?;
        self.commit_what_is_staged().await
    }

    async fn commit_what_is_staged(&self) -> Result<()> {
        let nothing_is_staged = self.repo.git(["diff", "--cached", "--quiet"]);
        if self.repo.is_merging() || !nothing_is_staged.succeeds().await? {
            let subject = Message::unfinished(self.work.title).subject;
            let commit = ["commit", "-q", "--no-gpg-sign", "-m", &subject];
            self.repo.git(commit).as_ralph().run().await?;
        }
        Ok(())
    }

    /// Commits the work, and merges the base into it.
    pub async fn take_in_base(&self) -> Result<Merge> {
        let base = self.base.commit().await?;
        let files = self.unresolved_conflicts(&base).await?;
        if !files.is_empty() {
            return Ok(Merge::Conflict { files, again: true });
        }
        self.save().await?;
        let fork_point = fork_point(self.repo, self.base).await?;
        let staging = self.committer.staging();
        let folders = staging.nested_repositories(&fork_point).await?;
        if !folders.is_empty() {
            return Ok(Merge::Nested { folders });
        }
        if fork_point == base {
            return Ok(Merge::Clean { base });
        }
        self.undo_changes_to_the_queue(&fork_point).await?;
        self.merge_in_the_submodules(&fork_point, &base).await?;
        let before = self.committer.head().await?;
        let merge = self.merge(base).await?;
        follow_submodules(self.repo.top(), &before).await?;
        Ok(merge)
    }

    /// Returns the files that are still as an earlier merge left them.
    async fn unresolved_conflicts(&self, base: &str) -> Result<Vec<String>> {
        let mut files = self.repo.changed_paths(&[HAS_OUR_MARKER, base]).await?;
        // A conflict in a binary file, or between a change and a deletion, has no markers. It is
        // unresolved if the worker has not touched the file since.
        let Some(merged_at) = modified(&self.repo.git_dir.join("MERGE_HEAD")) else {
            return Ok(files);
        };
        for path in self.repo.changed_paths(&[IS_UNMERGED]).await? {
            let changed_at = modified(&self.repo.root.join(&path));
            let is_untouched = changed_at.is_some_and(|changed_at| changed_at <= merged_at);
            if is_untouched && !files.contains(&path) {
                files.push(path);
            }
        }
        Ok(files)
    }

    /// The queue's files are kept in the user's checkout alone, and must cause no conflict.
    async fn undo_changes_to_the_queue(&self, fork_point: &str) -> Result<()> {
        let queue_files = [&[fork_point, "--", QUEUE], &QUEUE_VIEWS[..]].concat();
        let touched = self.repo.changed_paths(&queue_files).await?;
        if touched.is_empty() {
            return Ok(());
        }
        let restore = ["restore", "--staged", "--worktree", "--source", fork_point];
        let restore = self.repo.git(restore).args(["--"]).args(touched);
        restore.run().await?;
        self.commit_what_is_staged().await
    }

    /// Git calls it a conflict when both sides have moved a submodule, even if their files are
    /// apart. So those commits are merged first. If that fails, the conflict goes to the worker.
    async fn merge_in_the_submodules(&self, fork_point: &str, base: &str) -> Result<()> {
        let top = self.repo.top();
        for path in submodules::checked_out(top).await {
            let at = async |commit| submodules::recorded(top, commit, &path).await;
            let (common, ours) = (at(fork_point).await?, at("HEAD").await?);
            let Some(theirs) = at(base).await? else {
                continue;
            };
            if ours == common || common.as_ref() == Some(&theirs) {
                continue;
            }
            let folder = top.join(&path);
            let merge = ["merge", "-q", "--ff", "--no-edit", &theirs];
            if as_user::combine(&folder, &merge).await?.is_some() {
                Git::at(&folder, ["merge", "--abort"]).succeeds().await?;
            }
            self.save().await?;
        }
        Ok(())
    }

    async fn merge(&self, base: String) -> Result<Merge> {
        let what = format!("{} into {}", self.base.branch, self.name);
        let subject = format!("Merge {what}");
        // These override what the user's configuration may say.
        let plain = [
            "--ff",
            "--no-edit",
            "--no-autostash",
            "--no-gpg-sign",
            "--no-verify-signatures",
        ];
        let merge = [&["merge", "-q"], &plain[..], &["-m", &subject, &base]].concat();
        let Err(error) = self.repo.git(merge).as_ralph().run().await else {
            return Ok(Merge::Clean { base });
        };
        let files = self.repo.changed_paths(&[IS_UNMERGED]).await?;
        if files.is_empty() {
            return Err(error).context(format!("cannot merge {what}"));
        }
        let again = false;
        Ok(Merge::Conflict { files, again })
    }

    /// Returns whether the commit `settled` is checked out, and holds all of the work.
    pub async fn is_all_in(&self, settled: &str) -> Result<bool> {
        if self.committer.head().await? != settled {
            return Ok(false);
        }
        self.committer.staging().stage_for(settled).await?;
        let nothing_is_staged = self.repo.git(["diff", "--cached", "--quiet"]);
        nothing_is_staged.succeeds().await
    }

    /// Makes the one commit that the base, which is at `onto`, can move to.
    pub async fn commit(&self, onto: &str, finished: &Finished) -> Result<Committed> {
        let mut message = Message::titled(self.work.title);
        message.body += &format!("\n\n{}", finished.proof_of_the_whole());
        message.parts = vec![self.work.part()];
        let on = match &finished.after {
            Some(pushed) => pushed.clone(),
            None => self.committer.last_fixed_commit(onto).await?,
        };
        let lacks_the_base = !self.repo.is_ancestor(onto, &on).await?;
        let order = Order {
            on: &on,
            merges: lacks_the_base.then_some(onto),
            message: Some(message),
        };
        self.committer.commit(order).await
    }

    /// Leaves the work that has not landed as one commit.
    pub async fn keep_unfinished_work(&self) -> Result<()> {
        self.save().await?;
        let fork_point = fork_point(self.repo, self.base).await?;
        let staging = self.committer.staging();
        if let Some(nested) = staging.nested_repositories(&fork_point).await?.first() {
            let nested = self.repo.root.join(nested);
            bail!("{} is a repository of its own", nested.display());
        }
        let on = self.committer.last_fixed_commit(&fork_point).await?;
        let message = Message {
            parts: vec![self.work.part()],
            ..Message::unfinished(self.work.title)
        };
        let lacks_the_base = !self.repo.is_ancestor(&fork_point, &on).await?;
        let merges = lacks_the_base.then_some(&*fork_point);
        self.committer.keep(&on, merges, &message).await
    }
}
