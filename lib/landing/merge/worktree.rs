//! One task's worktree and its branch.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};

use super::base::Base;
use crate::policy::event::Merge;
use crate::project::layout::{QUEUE, QUEUE_VIEWS};
use crate::workspace::git::{Repo, records};
use crate::workspace::snapshot::Workspace;
use crate::{files, text};

/// The file in the worktree's git directory that is written whenever a check has ended there.
const CHECK_NOTE: &str = "ralph-checked";
/// Makes `git diff` list the files that have a marker such as `>>>>>>> 3fa9c2…`. Ralph merges by
/// commit id, so such a line is left from its own merge, and is no file's proper content.
const HAS_OUR_MARKER: &str = "-G^>>>>>>> [0-9a-f]{40}";
/// Makes `git diff` list the files that the index has as unmerged.
const IS_UNMERGED: &str = "--diff-filter=U";
const MAX_SUBJECT_BYTES: usize = 200;

pub(super) struct Worktree<'a> {
    pub base: &'a Base,
    pub repo: &'a Repo,
    pub branch: String,
    pub top: PathBuf,
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.symlink_metadata().ok()?.modified().ok()
}

impl Worktree<'_> {
    /// Returns the last commit that the branch and the base have in common.
    pub async fn fork_point(&self) -> Result<String> {
        let base = self.base.commit().await?;
        self.repo.git(["merge-base", "HEAD", &base]).text().await
    }

    pub fn note_check(&self) -> Result<()> {
        Ok(std::fs::write(self.repo.git_dir.join(CHECK_NOTE), "")?)
    }

    /// Commits all that the worker has left uncommitted, on the task's branch.
    pub async fn save(&self, workspace: &Workspace, subject: &str) -> Result<()> {
        self.return_to_the_branch().await?;
        self.repo.git(["add", "-u", ":/"]).run().await?;
        let is_work = |path: &str| !workspace.is_noise(path) || self.is_taken_over(path, workspace);
        self.stage_untracked(is_work).await?;
        self.commit(subject).await
    }

    /// Stages the files that a check made and the worker has changed since. After one more check,
    /// nothing would show any longer that the worker did.
    pub async fn stage_artifacts_taken_over(&self, workspace: &Workspace) -> Result<()> {
        if workspace.check_artifacts.is_empty() {
            return Ok(());
        }
        let is_taken_over = |path: &str| self.is_taken_over(path, workspace);
        self.stage_untracked(is_taken_over).await
    }

    async fn stage_untracked(&self, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
        let list_untracked = ["ls-files", "-z", "-o", "--exclude-standard", ":/"];
        let untracked = self.repo.git(list_untracked).run().await?;
        let mut paths: Vec<&[u8]> = records(&untracked).collect();
        paths.retain(|path| is_wanted(&String::from_utf8_lossy(path)));
        if !paths.is_empty() {
            let add = self.repo.git(["--literal-pathspecs", "add"]);
            let add = add.args(["--pathspec-from-file=-", "--pathspec-file-nul"]);
            add.input(paths.join(&0)).run().await?;
        }
        Ok(())
    }

    /// A worker may have detached HEAD, or made a branch of its own. If that only adds to the
    /// task's branch, the task's branch follows it.
    async fn return_to_the_branch(&self) -> Result<()> {
        let branch = &self.branch;
        if self.repo.branch().await?.as_ref() == Some(branch) {
            return Ok(());
        }
        let is_ahead = ["merge-base", "--is-ancestor", branch, "HEAD"];
        if !self.repo.git(is_ahead).succeeds().await? {
            let top = self.top.display();
            bail!("the worker has left the branch {branch} in {top}");
        }
        let follow = ["checkout", "-q", "-B", branch];
        self.repo.git(follow).run().await?;
        Ok(())
    }

    /// Returns whether the worker has changed a file that a check made, such as a lock file. It is
    /// then part of the work.
    fn is_taken_over(&self, path: &str, workspace: &Workspace) -> bool {
        let Some(checked_at) = modified(&self.repo.git_dir.join(CHECK_NOTE)) else {
            return false;
        };
        let changed_at = modified(&self.repo.root.join(path));
        workspace.check_artifacts.contains(path) && changed_at > Some(checked_at)
    }

    /// Commits what is staged, or concludes a merge.
    async fn commit(&self, subject: &str) -> Result<()> {
        let is_merging = self.repo.git_dir.join("MERGE_HEAD").exists();
        let nothing_is_staged = self.repo.git(["diff", "--cached", "--quiet"]);
        if is_merging || !nothing_is_staged.succeeds().await? {
            let subject = text::line(subject, MAX_SUBJECT_BYTES);
            let commit = self.repo.git(["commit", "-q", "-m", &subject]);
            commit.as_ralph().run().await?;
        }
        Ok(())
    }

    /// Commits the work, and merges the base into it.
    pub async fn take_in_base(&self, workspace: &Workspace, subject: &str) -> Result<Merge> {
        let base = self.base.commit().await?;
        let files = self.unresolved_conflicts(&base).await?;
        if !files.is_empty() {
            return Ok(Merge::Conflict { files, again: true });
        }
        self.save(workspace, subject).await?;
        let fork_point = self.fork_point().await?;
        let folders = self.nested_repositories(&fork_point).await?;
        if !folders.is_empty() {
            return Ok(Merge::Nested { folders });
        }
        self.undo_changes_to_the_queue(&fork_point).await?;
        self.merge(base).await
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

    /// Returns the repositories that the branch has gained, other than submodules.
    async fn nested_repositories(&self, fork_point: &str) -> Result<Vec<String>> {
        let submodules = files::read(&self.top.join(".gitmodules"))?.unwrap_or_default();
        let is_added = ["--diff-filter=A", fork_point, "HEAD"];
        let mut added = self.repo.changed_paths(&is_added).await?;
        added.retain(|path| {
            let metadata = self.repo.root.join(path).symlink_metadata();
            let is_folder = metadata.is_ok_and(|metadata| metadata.is_dir());
            is_folder && !submodules.contains(path.as_str())
        });
        Ok(added)
    }

    /// The queue's files are kept in the user's checkout alone, and are never merged.
    async fn undo_changes_to_the_queue(&self, fork_point: &str) -> Result<()> {
        let queue_files = [&[fork_point, "--", QUEUE], &QUEUE_VIEWS[..]].concat();
        let touched = self.repo.changed_paths(&queue_files).await?;
        if touched.is_empty() {
            return Ok(());
        }
        let mut restore = vec!["restore", "--staged", "--worktree", "--source", fork_point];
        restore.push("--");
        restore.extend(touched.iter().map(String::as_str));
        self.repo.git(restore).run().await?;
        self.commit("Leave the queue's files as they were").await
    }

    async fn merge(&self, base: String) -> Result<Merge> {
        let what = format!("{} into {}", self.base.branch, self.branch);
        let subject = format!("Merge {what}");
        // These override what the user's configuration may say.
        let plain = [
            "--ff",
            "--no-edit",
            "--no-autostash",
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

    /// Removes the worktree, whose work must have been saved. The branch goes too, but only if the
    /// base holds all of it.
    pub async fn remove(&self) -> Result<()> {
        let fork_point = self.fork_point().await?;
        if let Some(nested) = self.nested_repositories(&fork_point).await?.first() {
            let nested = self.repo.root.join(nested);
            bail!("{} is a repository of its own", nested.display());
        }
        let checkout = &self.base.repo;
        let top = self.top.display().to_string();
        let remove = ["worktree", "remove", "--force", &top];
        checkout.git(remove).run().await?;

        let branch = &self.branch;
        if self.base.holds(&format!("refs/heads/{branch}")).await? {
            checkout.git(["branch", "-q", "-D", branch]).run().await?;
        }
        Ok(())
    }
}
