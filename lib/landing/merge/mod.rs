//! Each task works in a git worktree, on the branch `ralph/ID`, and is merged into the user's.
//!
//! A finished task first takes in the user's branch, which is called the base. It is checked on
//! that merged tree, and then the base is fast-forwarded to it. So the base only ever moves to a
//! tree that was checked.

mod base;
mod worktree;

use std::path::PathBuf;

use anyhow::{Context, Result};
use async_trait::async_trait;
use chrono::Utc;
use tokio::sync::Mutex;

use self::base::Base;
use self::worktree::Worktree;
use super::{JobWork, Landed, Landing, Place};
use crate::policy::event::{Finish, Merge};
use crate::project::Project;
use crate::project::layout::Layout;
use crate::workspace::git::{Git, state_folder};
use crate::{files, folders, text};

/// The file in a worktree's git directory that notes that `worktree_setup` has run.
const SETUP_NOTE: &str = "ralph-setup";

pub struct MergeIntoBranch {
    base: Base,
    /// The folder of the worktrees. It is outside the git directory, where agents refuse to edit,
    /// and outside the project, where the project's tools would find them.
    folder: PathBuf,
    /// Git adds and removes worktrees one at a time.
    git_admin: Mutex<()>,
}

impl MergeIntoBranch {
    /// Prepares to merge into the branch that is checked out in `project`.
    pub async fn new(project: &Project) -> Result<Self> {
        let base = Base::open(&project.repo).await?;
        let state = state_folder(&project.repo.root);
        let state = state.context("there is no home folder for the worktrees")?;
        Ok(Self {
            base,
            folder: state.join("worktrees"),
            git_admin: Mutex::default(),
        })
    }

    /// Returns the top folder of a task's worktree. The project may be in a folder below it.
    fn top_of(&self, task: &str) -> PathBuf {
        self.folder.join(text::slug(task))
    }

    fn worktree<'a>(&'a self, place: &'a Place) -> Worktree<'a> {
        Worktree {
            base: &self.base,
            repo: &place.project.repo,
            branch: branch_of(&place.task),
            top: self.top_of(&place.task),
        }
    }

    /// Adds a task's worktree, on the task's branch if an earlier run has left that.
    async fn add_worktree(&self, task: &str) -> Result<()> {
        let top = self.top_of(task);
        if top.exists() {
            // Git no longer knows this folder, but it may hold work.
            let aside = top.with_extension(format!("left-{}", Utc::now().timestamp()));
            files::rename(&top, &aside)?;
        }
        let path = top.display().to_string();
        let branch = branch_of(task);
        let base = self.base.commit().await?;

        // `-f` twice overrides git's record of a worktree whose folder is gone, even a locked one.
        let mut add = vec!["worktree", "add", "-q", "-f", "-f"];
        if self.base.has_branch(&branch).await? {
            add.extend([path.as_str(), &branch]);
        } else {
            add.extend(["-b", &branch, &path, &base]);
        }
        self.base.repo.git(add).run().await?;
        Ok(())
    }
}

fn branch_of(task: &str) -> String {
    format!("ralph/{}", text::slug(task))
}

#[async_trait(?Send)]
impl Landing for MergeIntoBranch {
    fn base_branch(&self) -> Option<&str> {
        Some(&self.base.branch)
    }

    async fn open(&self, task: &str, project: &Project) -> Result<Place> {
        let top = self.top_of(task);
        let _admin = self.git_admin.lock().await;
        let is_there =
            top.join(".git").exists() && Git::at(&top, ["rev-parse", "HEAD"]).succeeds().await?;
        if !is_there {
            self.add_worktree(task).await?;
        }

        let mut root = top.canonicalize()?;
        root.extend(project.repo.prefix.split_terminator('/'));
        folders::create(&root)?;
        let base = project.layout.base;
        let project = Project::of(Layout { root, base }).await?;
        Ok(Place {
            task: task.to_owned(),
            setup_note: Some(project.repo.git_dir.join(SETUP_NOTE)),
            project,
        })
    }

    async fn take_in_base(&self, work: JobWork<'_>) -> Result<Merge> {
        let worktree = self.worktree(work.place);
        worktree.take_in_base(work.workspace, work.subject).await
    }

    async fn prepare_check(&self, work: JobWork<'_>) -> Result<()> {
        let worktree = self.worktree(work.place);
        worktree.stage_artifacts_taken_over(work.workspace).await
    }

    fn note_check(&self, place: &Place) -> Result<()> {
        self.worktree(place).note_check()
    }

    async fn commit(&self, work: JobWork<'_>) -> Result<Option<String>> {
        let worktree = self.worktree(work.place);
        worktree.save(work.workspace, work.subject).await?;
        worktree.repo.commit_of("HEAD").await
    }

    async fn land(&self, place: &Place, finish: &Finish) -> Result<Landed> {
        let commit = finish.commit.clone();
        let commit = commit.context("the worktree has no commit")?;
        if finish.onto != Some(self.base.commit().await?) {
            return Ok(Landed::No);
        }
        let branch = branch_of(&place.task);
        let base = &self.base.branch;
        self.base.move_to(&commit).await.with_context(|| {
            format!("cannot move {base} to the task's work, which stays on {branch}")
        })?;
        Ok(Landed::Merged { branch, commit })
    }

    async fn recover(&self, place: &Place, finish: &Finish) -> Result<Landed> {
        let Some(commit) = finish.commit.clone() else {
            return Ok(Landed::No);
        };
        if self.base.holds(&commit).await? {
            let branch = branch_of(&place.task);
            return Ok(Landed::Merged { branch, commit });
        }
        if finish.onto == Some(self.base.commit().await?) {
            self.base.stage_what_was_checked_out(&commit).await?;
        }
        Ok(Landed::No)
    }

    async fn fork_point(&self, place: &Place) -> Result<Option<String>> {
        self.worktree(place).fork_point().await.map(Some)
    }

    async fn leave(&self, work: JobWork<'_>) -> Result<()> {
        let worktree = self.worktree(work.place);
        worktree.save(work.workspace, work.subject).await?;
        let _admin = self.git_admin.lock().await;
        worktree.remove().await
    }

    async fn kept_branch(&self, task: &str) -> Result<Option<String>> {
        let branch = branch_of(task);
        let is_kept = self.base.has_branch(&branch).await?;
        Ok(is_kept.then_some(branch))
    }
}
