//! A project's git worktrees, in which jobs work beside the user's checkout.
//!
//! They lie in the user's state directory. That is outside the git directory, where agents refuse to
//! edit, and outside the project, where the project's tools would find them.
//!
//! A job with a branch of its own gets a worktree that is named after it. Tasks share *slots*, which
//! keep what git ignores from one task to the next, such as dependencies and build caches. Between
//! runs a slot is *parked*: git does not know it, and its files stay.

mod checking_out;
mod included;
mod worktree;

use std::cell::RefCell;
use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::Utc;
use tokio::sync::{Mutex, MutexGuard};

pub use self::checking_out::follow_submodules;
use self::checking_out::{check_out, is_attached};
pub use self::worktree::{Setup, Worktree};
use super::Place;
use crate::error::problem;
use crate::project::Project;
use crate::project::layout::Layout;
use crate::wording::Notice;
use crate::workspace::git::{Git, as_path, state_folder};
use crate::{files, folders, text};

/// The name of a slot's folder starts with this. No slug has a dot, so no other folder's does.
const SLOT: &str = "slot.";
const LEFT_OUT: &str = "left-out";

pub struct Worktrees {
    checkout: Project,
    folder: PathBuf,
    /// The slots that this process has given out.
    in_use: RefCell<HashSet<PathBuf>>,
    /// Git adds and removes worktrees one at a time.
    git_admin: Mutex<()>,
}

/// Where a new worktree goes.
#[derive(Clone, Copy)]
pub enum Home {
    AnySlot,
    NamedAfterItsBranch,
}

impl Worktrees {
    pub fn of(checkout: &Project) -> Result<Self> {
        let state = state_folder(&checkout.repo.root);
        let state = state.context("there is no home folder for the worktrees")?;
        Ok(Self {
            checkout: checkout.clone(),
            folder: state.join("worktrees"),
            in_use: RefCell::default(),
            git_admin: Mutex::default(),
        })
    }

    /// Waits until no worktree is being added. Git's commands on branches trip over a half-made one.
    pub async fn administer(&self) -> MutexGuard<'_, ()> {
        self.git_admin.lock().await
    }

    pub fn all(&self) -> Vec<Worktree> {
        let paths = folders::children(&self.folder).into_iter();
        let mut all: Vec<Worktree> = paths.filter_map(|path| Worktree::of_note(&path)).collect();
        all.sort_by_key(|worktree| worktree.note().slot);
        all
    }

    /// Returns the worktree that holds the work on a branch, if there is a whole one.
    pub fn of_branch(&self, branch: &str) -> Option<Worktree> {
        let holds_it = |worktree: &Worktree| worktree.note().branch.as_deref() == Some(branch);
        self.all().into_iter().find(holds_it)
    }

    /// Returns the project's layout in a worktree.
    pub fn layout_in(&self, worktree: &Worktree) -> Layout {
        let mut root = worktree.top.clone();
        root.extend(&self.checkout.repo.prefix);
        let base = self.checkout.layout.base;
        Layout { root, base }
    }

    /// Opens the worktree of a task's branch, or makes one.
    pub async fn open(&self, task: &str, branch: &str, home: Home) -> Result<Place> {
        if let Some(worktree) = self.left_by_an_earlier_run(task, branch).await? {
            worktree.clear_stale_locks().await;
            return self.place(task, worktree, Vec::new()).await;
        }
        self.refuse_if_checked_out(branch).await?;
        let worktree = match home {
            Home::AnySlot => self.take_a_slot()?,
            Home::NamedAfterItsBranch => self.take_a_name(branch)?,
        };
        let name = format!("refs/heads/{branch}");
        let notices = self.fill(&worktree, &name).await?;
        let switch = Git::at(&worktree.top, ["symbolic-ref", "HEAD", &name]);
        switch.run().await?;
        // Only now may it be used. Until here, a kill leaves a folder that is filled anew.
        worktree.change_note(|note| note.branch = Some(branch.to_owned()))?;
        self.place(task, worktree, notices).await
    }

    /// Opens a slot with the files of a commit, and no branch. Whatever is done there may be lost.
    pub async fn open_for_a_look(&self, commit: &str) -> Result<Place> {
        let worktree = self.take_a_slot()?;
        let notices = self.fill(&worktree, commit).await?;
        self.place("", worktree, notices).await
    }

    /// Gives a worktree the files of a commit, in place of all that it has and git does not ignore.
    pub async fn fill(&self, worktree: &Worktree, revision: &str) -> Result<Vec<Notice>> {
        let repo = &self.checkout.repo;
        let commit = repo.commit_of(revision).await?;
        let commit = commit.with_context(|| format!("there is no commit {revision}"))?;
        worktree.change_note(|note| note.copied_at.clear())?;
        let provided = worktree.note().provided.into_iter();
        let to_keep: Vec<PathBuf> = provided.map(|path| repo.seen_from_top(path)).collect();
        let top = &worktree.top;
        let filled = check_out(repo.top(), top, &commit, &to_keep, &self.git_admin).await;
        filled.with_context(|| format!("cannot make a worktree in {}", top.display()))
    }

    async fn place(&self, task: &str, worktree: Worktree, notices: Vec<Notice>) -> Result<Place> {
        included::copy(&self.checkout.repo, &worktree).await?;
        let mut layout = self.layout_in(&worktree);
        folders::create(&layout.root)?;
        layout.root = layout.root.canonicalize()?;
        Ok(Place {
            task: task.to_owned(),
            project: Project::of(layout).await?,
            worktree: Some(worktree),
            notices,
            unjudged_since: None,
            last_finish: None,
        })
    }

    async fn left_by_an_earlier_run(&self, task: &str, branch: &str) -> Result<Option<Worktree>> {
        let Some(worktree) = self.of_branch(branch) else {
            return self.left_by_release_0_1(task, branch).await;
        };
        if is_attached(&worktree.top).await? {
            return Ok(Some(worktree));
        }
        if worktree.top.exists() {
            // Git no longer knows this folder, but it may hold work.
            let aside = self.folder_for_left_out_files(branch);
            files::rename(&worktree.top, &aside)?;
        }
        self.remove(&worktree).await?;
        Ok(None)
    }

    /// That release named a task's worktree after the task, and wrote no note.
    async fn left_by_release_0_1(&self, task: &str, branch: &str) -> Result<Option<Worktree>> {
        let worktree = Worktree::at(self.folder.join(text::slug(task)));
        if worktree.has_note() || !is_attached(&worktree.top).await? {
            return Ok(None);
        }
        // Git writes the index last, so a worktree that has none is half-made.
        let has_index = worktree.git_dir().await?.join("index").exists();
        if !has_index {
            self.remove(&worktree).await?;
            return Ok(None);
        }
        let slot = self.free_number();
        worktree.change_note(|note| (note.slot, note.branch) = (slot, Some(branch.to_owned())))?;
        Ok(Some(worktree))
    }

    /// Commits to a branch that a person has checked out would change it under their hands.
    async fn refuse_if_checked_out(&self, branch: &str) -> Result<()> {
        let _admin = self.git_admin.lock().await;
        let list = self.checkout.repo.git(["worktree", "list", "--porcelain"]);
        let listing = list.run().await?;
        let own_folder = self.folder.canonicalize().unwrap_or(self.folder.clone());
        let mut folder = Path::new("");
        for line in listing.split(|byte| *byte == b'\n') {
            folder = line.strip_prefix(b"worktree ").map_or(folder, as_path);
            let has_it = line == format!("branch refs/heads/{branch}").as_bytes();
            if has_it && !folder.starts_with(&own_folder) {
                return Err(problem(
                    format!("the branch {branch} is checked out in {}", folder.display()),
                    "switch to another branch there, and run again",
                ));
            }
        }
        Ok(())
    }

    fn take_a_slot(&self) -> Result<Worktree> {
        let mut in_use = self.in_use.borrow_mut();
        let is_free = |one: &Worktree| is_an_idle_slot(one) && !in_use.contains(&one.top);
        let worktree = match self.all().into_iter().find(is_free) {
            Some(worktree) => worktree,
            None => self.take_folder(&format!("{SLOT}{}", self.free_number()))?,
        };
        in_use.insert(worktree.top.clone());
        Ok(worktree)
    }

    fn take_a_name(&self, branch: &str) -> Result<Worktree> {
        let name = text::slug(branch.strip_prefix("ralph/").unwrap_or(branch));
        let other = Worktree::at(self.folder.join(&name));
        let holds_other_work = other.note().branch.is_some() || !other.has_note();
        if other.top.exists() && holds_other_work {
            return self.take_folder(&format!("{name}.{}", self.free_number()));
        }
        self.take_folder(&name)
    }

    fn take_folder(&self, name: &str) -> Result<Worktree> {
        let worktree = Worktree::at(self.folder.join(name));
        if !worktree.has_note() {
            let slot = self.free_number();
            worktree.change_note(|note| note.slot = slot)?;
        }
        Ok(worktree)
    }

    fn free_number(&self) -> u32 {
        let taken: Vec<u32> = self.all().iter().map(|one| one.note().slot).collect();
        (1..).find(|number| !taken.contains(number)).unwrap_or(0)
    }

    /// Frees a worktree for other work. All of its own must have been saved.
    pub async fn release(&self, worktree: &Worktree) -> Result<()> {
        if !is_a_slot(&worktree.top) {
            return self.remove(worktree).await;
        }
        worktree.change_note(|note| note.branch = None)?;
        let let_go = ["update-ref", "--no-deref", "HEAD", "HEAD"];
        Git::at(&worktree.top, let_go).run().await?;
        self.in_use.borrow_mut().remove(&worktree.top);
        Ok(())
    }

    /// Parks each slot that holds no work.
    pub async fn park(&self) -> Result<()> {
        let _admin = self.git_admin.lock().await;
        for worktree in self.all().iter().filter(|one| is_an_idle_slot(one)) {
            checking_out::detach(self.checkout.repo.top(), &worktree.top).await?;
        }
        Ok(())
    }

    /// Deletes a worktree, with all that is in it.
    pub async fn remove(&self, worktree: &Worktree) -> Result<()> {
        let _admin = self.git_admin.lock().await;
        worktree.change_note(|note| note.branch = None)?;
        checking_out::detach(self.checkout.repo.top(), &worktree.top).await?;
        worktree.delete()
    }

    /// Returns a new folder for files of a branch's worktree that no commit holds.
    pub fn folder_for_left_out_files(&self, branch: &str) -> PathBuf {
        let name = branch.strip_prefix("ralph/").unwrap_or(branch);
        let name = format!(
            "{}-{}",
            text::slug(name),
            Utc::now().format("%Y%m%d-%H%M%S")
        );
        files::unused(self.folder.with_file_name(LEFT_OUT).join(name))
    }
}

fn is_a_slot(top: &Path) -> bool {
    let name = top.file_name().unwrap_or_default();
    name.as_bytes().starts_with(SLOT.as_bytes())
}

fn is_an_idle_slot(worktree: &Worktree) -> bool {
    is_a_slot(&worktree.top) && worktree.note().branch.is_none()
}
