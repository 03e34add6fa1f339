//! The user's branch, which finished tasks are merged into.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::error::problem;
use crate::workspace::git::Repo;

/// The files in a git directory that show an operation which the user has not finished.
const UNFINISHED_MARKS: [&str; 4] = [
    "rebase-merge",
    "rebase-apply",
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
];
/// How long to wait for another git to release the index.
const LOCK_PATIENCE: Duration = Duration::from_secs(20);
const LOOK_EVERY: Duration = Duration::from_millis(50);

pub(super) struct Base {
    /// The user's checkout.
    pub repo: Repo,
    pub branch: String,
}

impl Base {
    /// Takes the branch that is checked out for the base, unless nothing can be merged into it.
    pub async fn open(repo: &Repo) -> Result<Self> {
        if repo.private {
            let cause = "this folder is no git repository";
            return Err(refusal(cause, "run `git init` and commit"));
        }
        let mut marks = UNFINISHED_MARKS.iter();
        if let Some(mark) = marks.find(|mark| repo.git_dir.join(mark).exists()) {
            let cause = format!("a rebase, merge or cherry-pick is under way ({mark})");
            return Err(refusal(&cause, "finish or abort it"));
        }
        let Some(branch) = repo.branch().await? else {
            let remedy = "check a branch out with `git switch`";
            return Err(refusal("HEAD is detached", remedy));
        };
        if repo.commit_of("HEAD").await?.is_none() {
            let cause = "the repository has no commit yet";
            return Err(refusal(cause, "make a first commit"));
        }
        let repo = repo.clone();
        let base = Self { repo, branch };
        if base.has_branch("ralph").await? {
            let cause = "a branch named `ralph` leaves no room for theirs, `ralph/ID`";
            return Err(refusal(cause, "rename it"));
        }
        base.wait_for_the_index().await?;
        Ok(base)
    }

    /// The git of a run that was killed finishes its merge by itself, and holds the index so long.
    async fn wait_for_the_index(&self) -> Result<()> {
        let lock = self.repo.git_dir.join("index.lock");
        let began = Instant::now();
        while lock.exists() {
            if began.elapsed() > LOCK_PATIENCE {
                let remedy = format!("remove {} if no git is running", lock.display());
                return Err(refusal("git's index is locked", &remedy));
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
        Ok(())
    }

    /// Returns the commit that the base is at now.
    pub async fn commit(&self) -> Result<String> {
        let branch = &self.branch;
        let commit = self.repo.commit_of(&format!("refs/heads/{branch}")).await?;
        commit.with_context(|| format!("the branch {branch} is gone"))
    }

    pub async fn has_branch(&self, name: &str) -> Result<bool> {
        let commit = self.repo.commit_of(&format!("refs/heads/{name}")).await?;
        Ok(commit.is_some())
    }

    /// Returns whether a commit, or a branch's, is part of the base.
    pub async fn holds(&self, revision: &str) -> Result<bool> {
        let base = format!("refs/heads/{}", self.branch);
        let is_ancestor = ["merge-base", "--is-ancestor", revision, &base];
        self.repo.git(is_ancestor).succeeds().await
    }

    async fn is_checked_out(&self) -> Result<bool> {
        Ok(self.repo.branch().await?.as_ref() == Some(&self.branch))
    }

    /// Fast-forwards the base. Git refuses if that would overwrite a file of the user's.
    pub async fn move_to(&self, commit: &str) -> Result<()> {
        let git = if self.is_checked_out().await? {
            let careful = ["--ff-only", "--no-autostash", "--no-overwrite-ignore"];
            self.repo
                .git([&["merge", "-q"], &careful[..], &[commit]].concat())
        } else {
            self.repo.git(["branch", "-q", "-f", &self.branch, commit])
        };
        git.run().await?;
        Ok(())
    }

    /// Tidies up after a fast-forward to `commit` that was cut off halfway.
    ///
    /// Git would take the files that it had written for the user's own, and refuse to overwrite
    /// them. Once they are staged it has nothing against them. Only a file that is exactly as
    /// `commit` has it is staged, so no edit of the user's can be.
    pub async fn stage_what_was_checked_out(&self, commit: &str) -> Result<()> {
        if !self.is_checked_out().await? {
            return Ok(());
        }
        let incoming = ["--diff-filter=AM", "HEAD", commit];
        for path in self.repo.changed_paths(&incoming).await? {
            let on_disk = self.repo.git(["hash-object", "--", &path]).answer().await?;
            let wanted = format!("{commit}:./{path}");
            let in_commit = self.repo.git(["rev-parse", &wanted]).text().await?;
            if on_disk == Some(in_commit) {
                let stage = ["update-index", "--add", "--", &path];
                self.repo.git(stage).run().await?;
            }
        }
        Ok(())
    }
}

fn refusal(cause: &str, remedy: &str) -> anyhow::Error {
    problem(
        format!("parallel tasks merge into a branch, but {cause}"),
        format!("{remedy}, or leave out `--parallel`"),
    )
}
