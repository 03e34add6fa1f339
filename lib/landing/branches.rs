//! What Ralph knows about the branches that it has made.
//!
//! Several projects may share a repository, and each has a journal of its own. So this lies in the
//! git directory that they all share, with a file for each branch.

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::Result;
use chrono::Utc;
use serde::{Deserialize, Serialize};

use crate::error::problem;
use crate::journal::lock::Lock;
use crate::policy::Time;
use crate::policy::event::{ITEMS, MAIN};
use crate::policy::outcome::Ending;
use crate::workspace::git::{Repo, locks};
use crate::{files, folders, text};

const FOLDER: &str = "ralph-branches";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// It holds one task, until that is merged into the base.
    Task,
    /// It holds the work of a run with `--worktree`, until a person merges it.
    Own,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Branch {
    pub name: String,
    pub kind: Kind,
    pub job: String,
    /// The plan whose items it holds, unless that is Ralph's own.
    #[serde(default)]
    pub plan: Option<String>,
    /// Tells the project apart from the others of its repository.
    pub project: String,
    /// The commit after which its work begins that has not been merged.
    pub start: String,
    /// Its last commit that is fit for review. What follows is unfinished.
    pub settled: String,
    /// Where it stood when Ralph last left it. It is `None` while a job works on it.
    pub left_at: Option<String>,
    /// Whether the gate has passed all of its work.
    pub is_finished: bool,
    /// The commit with which all of it was merged. No job comes back to it after that.
    pub merged_as: Option<String>,
    pub used_at: Time,
    /// How the latest run with `--pr` has ended, if it has left work to hand in.
    #[serde(default)]
    pub submission: Option<Submission>,
}

/// A branch's work, on its way to a pull request or in one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Submission {
    pub ending: Ending,
    pub commit: String,
    /// The branch of `origin` that it is for.
    pub base: String,
    pub pull: Option<u64>,
    /// Whether the pull request shows this ending and this commit.
    pub is_handed_in: bool,
}

impl Branch {
    /// Takes in that the branch is at `tip`. If it has moved since Ralph left it, then a person has
    /// made commits, and those stay as they are.
    pub fn follow(&mut self, tip: &str) {
        if self.left_at.as_ref().is_some_and(|left_at| left_at != tip) {
            self.settled = tip.to_owned();
            self.left_at = Some(tip.to_owned());
            self.merged_as = None;
        }
    }

    /// Returns whether the job that worked in its worktree was killed.
    pub fn was_never_left(&self) -> bool {
        self.left_at.is_none()
    }

    pub fn is_for_a_plan(&self) -> bool {
        [MAIN, ITEMS].contains(&self.job.as_str())
    }

    pub fn is_merged(&self) -> bool {
        self.merged_as.is_some()
    }

    /// Returns the branch as it is once its settled work has landed as `commit`.
    pub fn after_a_merge(&self, commit: &str, has_more: bool) -> Self {
        Self {
            start: self.settled.clone(),
            merged_as: (!has_more).then(|| commit.to_owned()),
            ..self.clone()
        }
    }
}

/// The branches of one project.
#[derive(Clone)]
pub struct Branches {
    repo: Repo,
    project: String,
}

/// A job's wish for a branch.
pub struct Wish<'a> {
    pub name: &'a str,
    pub kind: Kind,
    pub job: &'a str,
    pub plan: Option<&'a str>,
    /// The commit that a new branch starts at.
    pub start: &'a str,
    /// Whether a branch of that name may be the job's own although no file says so. Release 0.1
    /// wrote no such files.
    pub may_exist: bool,
}

impl Branches {
    pub fn of(repo: &Repo) -> Self {
        let store = repo.store.strip_prefix(&repo.common_dir);
        Self {
            project: store.unwrap_or(&repo.store).to_string_lossy().into_owned(),
            repo: repo.clone(),
        }
    }

    /// Returns all of them, the one that was used last first.
    pub fn all(&self) -> Vec<Branch> {
        let paths = folders::children(&self.repo.common_dir.join(FOLDER));
        let mut all: Vec<Branch> = paths.into_iter().filter_map(read).collect();
        all.retain(|branch| branch.project == self.project);
        all.sort_by_key(|branch| Reverse(branch.used_at));
        all
    }

    pub fn named(&self, name: &str) -> Option<Branch> {
        read(self.file_of(name)).filter(|branch| branch.project == self.project)
    }

    /// Returns the branch that a job was last on, unless that has been merged.
    pub fn of_job(&self, kind: Kind, job: &str) -> Option<Branch> {
        let mut all = self.all().into_iter();
        all.find(|branch| branch.kind == kind && branch.job == job && !branch.is_merged())
    }

    /// Returns a branch as it stands in git, with its tip. Returns `None` if git no longer has it.
    pub async fn current(&self, mut branch: Branch) -> Result<Option<(Branch, String)>> {
        let Some(tip) = self.repo.tip_of(&branch.name).await? else {
            return Ok(None);
        };
        branch.follow(&tip);
        Ok(Some((branch, tip)))
    }

    /// Returns whether a branch's files are as they were when its unmerged work began.
    pub async fn holds_no_change(&self, branch: &Branch) -> Result<bool> {
        let Some(tip) = self.repo.tip_of(&branch.name).await? else {
            return Ok(true);
        };
        Ok(self.repo.tree_of(&tip).await? == self.repo.tree_of(&branch.start).await?)
    }

    /// Makes a branch. If its name is taken, it gets a number: `ralph/tax-2`.
    pub async fn create(&self, wish: Wish<'_>) -> Result<Branch> {
        let mut number = 1;
        let mut name = wish.name.to_owned();
        loop {
            let tip = self.repo.tip_of(&name).await?;
            let is_its_own = wish.may_exist && number == 1;
            // A run's own branch may be pushed, and must not meet an older one of its name there.
            let on_origin = format!("refs/remotes/origin/{name}");
            let is_on_origin =
                wish.kind == Kind::Own && self.repo.commit_of(&on_origin).await?.is_some();
            if (tip.is_none() || is_its_own)
                && !is_on_origin
                && let Some(branch) = self.claim(&name, &wish, tip.is_some())?
            {
                if tip.is_none() {
                    self.make_ref(&name, wish.start).await?;
                }
                return Ok(branch);
            }
            number += 1;
            name = format!("{}-{number}", wish.name);
        }
    }

    /// Writes a branch's file, unless the name is another job's.
    fn claim(&self, name: &str, wish: &Wish, exists: bool) -> Result<Option<Branch>> {
        let _lock = Lock::wait_for(&self.repo.common_dir.join(FOLDER).join("lock"))?;
        // Another project may be between writing its file and making its branch.
        let is_taken = |other: Branch| exists || other.project != self.project;
        if read(self.file_of(name)).is_some_and(is_taken) {
            return Ok(None);
        }
        let branch = Branch {
            name: name.to_owned(),
            kind: wish.kind,
            job: wish.job.to_owned(),
            plan: wish.plan.map(str::to_owned),
            project: self.project.clone(),
            start: wish.start.to_owned(),
            settled: wish.start.to_owned(),
            left_at: (wish.kind == Kind::Own).then(|| wish.start.to_owned()),
            is_finished: false,
            merged_as: None,
            used_at: Utc::now(),
            submission: None,
        };
        self.save(&branch)?;
        Ok(Some(branch))
    }

    async fn make_ref(&self, name: &str, start: &str) -> Result<()> {
        self.clear_a_stale_lock(name).await;
        let make = ["branch", "-q", "--no-track", "--", name, start];
        let Err(error) = self.repo.git(make).run().await else {
            return Ok(());
        };
        let _ = std::fs::remove_file(self.file_of(name));
        Err(problem(
            format!("cannot start the branch `{name}`: {error}"),
            "rename the branch that is in its way, or give another name with `--branch`",
        ))
    }

    pub async fn clear_a_stale_lock(&self, name: &str) {
        let lock = format!("refs/heads/{name}.lock");
        locks::clear_if_stale(&self.repo.common_dir.join(lock)).await;
    }

    pub fn save(&self, branch: &Branch) -> Result<()> {
        files::replace(&self.file_of(&branch.name), serde_json::to_vec(branch)?)
    }

    /// Deletes a branch, whose work must have been merged.
    pub async fn delete(&self, name: &str) -> Result<()> {
        if self.repo.tip_of(name).await?.is_some() {
            self.clear_a_stale_lock(name).await;
            self.repo.git(["branch", "-q", "-D", name]).run().await?;
        }
        Ok(std::fs::remove_file(self.file_of(name))?)
    }

    fn file_of(&self, name: &str) -> PathBuf {
        let file = format!("{}.json", text::slug(name));
        self.repo.common_dir.join(FOLDER).join(file)
    }
}

fn read(path: PathBuf) -> Option<Branch> {
    if path.extension()? != "json" {
        return None;
    }
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}
