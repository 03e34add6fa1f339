//! A branch that finished work is put on, and that may be checked out.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::worktrees::follow_submodules;
use crate::error::problem;
use crate::exec::stop::Interrupted;
use crate::workspace::git::{Repo, as_path, locks, records};
use crate::{files, text};

/// The files in a git directory that show an operation which the user has not finished.
pub(super) const UNFINISHED_MARKS: [&str; 4] = [
    "rebase-merge",
    "rebase-apply",
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
];
/// How long to wait for another git to release the index.
const LOCK_PATIENCE: Duration = Duration::from_secs(20);
/// How often a move is tried while other gits keep taking the index.
const ATTEMPTS: usize = 5;
/// A lock that was made longer than this after a move began is not that move's.
const LONGEST_MOVE: Duration = Duration::from_mins(2);
/// The file in the project's store that notes a move, for as long as that is under way.
const MOVE_NOTE: &str = "moving-branch.json";
const FILES_NAMED: usize = 5;

pub struct Base {
    /// The checkout, in which the branch may be checked out.
    pub repo: Repo,
    pub branch: String,
    /// The whole name of its ref.
    reference: String,
}

#[derive(Serialize, Deserialize)]
struct Move {
    branch: String,
    from: String,
    to: String,
}

pub enum Moved {
    Yes,
    /// The branch is no longer where the move was to start from.
    TooLate,
    /// Something of the user's is in the way, as this says.
    Blocked(String),
}

impl Base {
    pub fn named(repo: &Repo, branch: &str) -> Self {
        Self {
            repo: repo.clone(),
            branch: branch.to_owned(),
            reference: format!("refs/heads/{branch}"),
        }
    }

    /// Takes a branch of `origin`, as it was last fetched. It can be taken in, and not moved.
    pub fn of_origin(repo: &Repo, branch: &str) -> Self {
        Self {
            reference: format!("refs/remotes/origin/{branch}"),
            ..Self::named(repo, &format!("origin/{branch}"))
        }
    }

    /// Takes the branch that is checked out, unless nothing can be merged into it.
    pub async fn open(repo: &Repo) -> Result<Self> {
        head_to_start_from(repo).await?;
        let mut marks = UNFINISHED_MARKS.iter();
        if let Some(mark) = marks.find(|mark| repo.git_dir.join(mark).exists()) {
            let cause = format!("a rebase, merge or cherry-pick is under way ({mark})");
            return Err(refusal(&cause, "finish or abort it"));
        }
        let Some(branch) = repo.branch().await? else {
            let remedy = "check a branch out with `git switch`";
            return Err(refusal("HEAD is detached", remedy));
        };
        let lock = repo.git_dir.join("index.lock");
        if !locks::wait_for(&lock, LOCK_PATIENCE).await {
            let remedy = format!("remove {} if no git is running", lock.display());
            return Err(refusal("git's index is locked", &remedy));
        }
        Ok(Self::named(repo, &branch))
    }

    /// Returns the commit that the base is at now.
    pub async fn commit(&self) -> Result<String> {
        let commit = self.repo.commit_of(&self.reference).await?;
        commit.with_context(|| format!("the branch {} is gone", self.branch))
    }

    /// Returns whether a commit is part of the base.
    pub async fn holds(&self, commit: &str) -> Result<bool> {
        self.repo.is_ancestor(commit, &self.reference).await
    }

    async fn is_checked_out(&self) -> Result<bool> {
        Ok(self.repo.branch().await?.as_ref() == Some(&self.branch))
    }

    /// Moves the branch, with its files if it is checked out. No file of the user's is overwritten.
    pub async fn advance(&self, from: &str, to: &str) -> Result<Moved> {
        let index_lock = self.repo.git_dir.join("index.lock");
        let mut attempts = 0;
        loop {
            let needs_the_index = self.is_checked_out().await?;
            if needs_the_index && !locks::wait_for(&index_lock, LOCK_PATIENCE).await {
                let lock = index_lock.display();
                return Ok(Moved::Blocked(format!("git's index is locked ({lock})")));
            }
            if self.commit().await? != from {
                return Ok(Moved::TooLate);
            }
            attempts += 1;
            let Err(error) = self.note_and_move(from, to).await else {
                return Ok(Moved::Yes);
            };
            // Git has no exit code of its own for a lock that another git has just taken.
            let has_met_a_lock = error.to_string().contains(".lock");
            if error.is::<Interrupted>() {
                return Err(error);
            } else if (!has_met_a_lock || attempts == ATTEMPTS) && self.commit().await? == from {
                return Ok(Moved::Blocked(self.obstacle(from, to, &error).await?));
            }
        }
    }

    async fn note_and_move(&self, from: &str, to: &str) -> Result<()> {
        let note = self.repo.store.join(MOVE_NOTE);
        let planned = Move {
            branch: self.branch.clone(),
            from: from.to_owned(),
            to: to.to_owned(),
        };
        files::replace(&note, serde_json::to_vec(&planned)?)?;
        let moved = self.move_to(from, to).await;
        if !moved.as_ref().is_err_and(anyhow::Error::is::<Interrupted>) {
            fs::remove_file(note)?;
        }
        moved
    }

    async fn move_to(&self, from: &str, to: &str) -> Result<()> {
        if !self.is_checked_out().await? {
            let force = self.repo.git(["branch", "-q", "-f", &self.branch, to]);
            return force.run().await.map(drop);
        }
        // Only Ralph's own branches are ever moved to a commit that does not descend from theirs.
        let git = if self.repo.is_ancestor(from, to).await? {
            let plain = ["--ff-only", "--no-autostash", "--no-verify-signatures"];
            self.repo.git(["merge"]).args(plain)
        } else {
            self.repo.git(["checkout", "-B", &self.branch])
        };
        git.args(["-q", "--no-overwrite-ignore", to]).run().await?;
        follow_submodules(self.repo.top(), from).await
    }

    /// Says what is in the way of a move that git has refused.
    async fn obstacle(&self, from: &str, to: &str, refusal: &anyhow::Error) -> Result<String> {
        let mut edited = Vec::new();
        if self.is_checked_out().await? {
            let uncommitted = self.repo.uncommitted().await?;
            edited = self.repo.changed_paths(&[from, to]).await?;
            edited.retain(|path| {
                uncommitted
                    .iter()
                    .any(|own| Path::new(path).starts_with(own))
            });
        }
        if edited.is_empty() {
            return Ok(refusal.to_string());
        }
        let edited = text::some_of(edited, FILES_NAMED).join(", ");
        Ok(format!("it would overwrite your uncommitted {edited}"))
    }

    /// Completes a move that was cut off halfway, if there was one.
    pub async fn complete_an_interrupted_move(repo: &Repo) -> Result<()> {
        let note = repo.store.join(MOVE_NOTE);
        let Ok(json) = fs::read(&note) else {
            return Ok(());
        };
        let Move { branch, from, to } = serde_json::from_slice(&json)?;
        let base = Self::named(repo, &branch);
        base.clear_the_locks_of(note.metadata()?.modified()?).await;
        let tip = base.repo.tip_of(&base.branch).await?;
        if base.is_checked_out().await? && tip.as_ref() == Some(&to) {
            follow_submodules(base.repo.top(), &from).await?;
        } else if tip.as_ref() == Some(&from) {
            base.account_for_what_was_written(&to).await?;
            base.advance(&from, &to).await?;
        }
        // If the move was tried again, the note is gone already.
        let _ = fs::remove_file(note);
        Ok(())
    }

    /// Removes the locks that the git of a move left when it was killed.
    async fn clear_the_locks_of(&self, began: SystemTime) {
        let own = ["index.lock", "HEAD.lock", "ORIG_HEAD.lock"];
        let mut locks: Vec<PathBuf> = own.map(|name| self.repo.git_dir.join(name)).into();
        let of_the_branch = format!("refs/heads/{}.lock", self.branch);
        locks.push(self.repo.common_dir.join(of_the_branch));
        for lock in locks {
            let made_at = lock.metadata().and_then(|metadata| metadata.modified());
            if made_at.is_ok_and(|made_at| (began..began + LONGEST_MOVE).contains(&made_at)) {
                locks::clear_if_stale(&lock).await;
            }
        }
    }

    /// Git would take the files that it has written for the user's own, and refuse to overwrite
    /// them. So each that is just as `commit` has it is staged, and one that is only the start of
    /// that is removed. Neither can hold an edit of the user's.
    async fn account_for_what_was_written(&self, commit: &str) -> Result<()> {
        if !self.is_checked_out().await? {
            return Ok(());
        }
        let repo = self.repo.at_top();
        let incoming = repo.git(["diff-tree", "-r", "-z", "--diff-filter=AMT"]);
        let incoming = incoming.args(["HEAD", commit]).run().await?;
        let incoming: Vec<&[u8]> = records(&incoming).collect();
        for [header, path] in incoming.as_chunks().0 {
            // The header is `:MODE MODE OLD NEW STATUS`.
            let header = String::from_utf8_lossy(header);
            let [_, _, old, new, _] = header.split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            let path = as_path(path);
            let on_disk = repo.root.join(path);
            let hash = repo.git(["hash-object", "--"]).args([path]);
            let id = hash.answer().await?.unwrap_or_default();
            let wanted = repo.git(["cat-file", "blob", new]).run().await;
            let wanted = wanted.unwrap_or_default();
            let is_the_link = |target: PathBuf| target == as_path(&wanted);
            if id == new || fs::read_link(&on_disk).is_ok_and(is_the_link) {
                let stage = repo.git(["update-index", "--add", "--"]);
                stage.args([path]).run().await?;
            } else if id != old && fs::read(&on_disk).is_ok_and(|part| wanted.starts_with(&part)) {
                fs::remove_file(on_disk)?;
            }
        }
        Ok(())
    }
}

/// Returns the commit that is checked out, unless no branch of Ralph's can start there.
pub async fn head_to_start_from(repo: &Repo) -> Result<String> {
    if repo.private {
        let cause = "this folder is no git repository";
        return Err(refusal(cause, "run `git init` and commit"));
    }
    let Some(head) = repo.commit_of("HEAD").await? else {
        let cause = "the repository has no commit yet";
        return Err(refusal(cause, "make a first commit"));
    };
    if repo.tip_of("ralph").await?.is_some() {
        let cause = "a branch named `ralph` leaves no room for those under `ralph/`";
        return Err(refusal(cause, "rename it"));
    }
    Ok(head)
}

fn refusal(cause: &str, remedy: &str) -> anyhow::Error {
    problem(
        format!("work in a worktree lands on a branch, but {cause}"),
        remedy,
    )
}
