//! One worktree, and the note beside its folder that says what it holds.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::files::{self, modified};
use crate::workspace::git::{Git, as_path, locks};

const NOTE: &str = "json";
const GIVEN: &str = "given";

#[derive(Clone, Debug)]
pub struct Worktree {
    /// Its top folder. The project may be in a folder below it.
    pub top: PathBuf,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    /// The number that no other worktree of the project has, for `RALPH_SLOT`.
    pub slot: u32,
    /// The branch whose work it holds. Without one, it holds nothing of value, and may be half-made.
    pub branch: Option<String>,
    pub setup: Setup,
    /// The files that were copied into it or that its setup wrote, from the project's root. They
    /// are no part of any work.
    pub provided: BTreeSet<String>,
    /// When each copy of an untracked file of the user's was written. Paths are from the top.
    pub copied_at: BTreeMap<String, SystemTime>,
}

/// How the installing of a worktree's dependencies has gone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Setup {
    #[default]
    NotRun,
    /// The next job tries again.
    Failed,
    /// It has passed, and this is a digest of all that it depended on.
    Done(u64),
}

impl Worktree {
    pub(super) fn at(top: PathBuf) -> Self {
        Self { top }
    }

    /// Returns the worktree whose note a file is, if it is one.
    pub(super) fn of_note(path: &Path) -> Option<Self> {
        (path.extension()? == NOTE).then(|| Self::at(path.with_extension("")))
    }

    pub(super) fn has_note(&self) -> bool {
        self.top.with_added_extension(NOTE).exists()
    }

    pub fn note(&self) -> Note {
        let json = fs::read(self.top.with_added_extension(NOTE)).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_default()
    }

    pub fn change_note(&self, change: impl FnOnce(&mut Note)) -> Result<()> {
        let before = self.note();
        let mut note = before.clone();
        change(&mut note);
        if note == before && self.has_note() {
            return Ok(());
        }
        let path = self.top.with_added_extension(NOTE);
        files::replace(&path, serde_json::to_vec(&note)?)
    }

    /// Returns the copies of the user's files that have been edited here, from the top.
    pub fn edited_copies(&self) -> Vec<String> {
        let mut copies = self.note().copied_at;
        copies.retain(|path, at| modified(&self.top.join(path)).is_some_and(|now| now != *at));
        copies.into_keys().collect()
    }

    /// Takes these copies, as they are now, to be unedited.
    pub fn note_as_unedited(&self, paths: Vec<String>) -> Result<()> {
        let with_time = |path: String| modified(&self.top.join(&path)).map(|at| (path, at));
        self.change_note(|note| {
            note.copied_at
                .extend(paths.into_iter().filter_map(with_time))
        })
    }

    /// Returns the folder that has Ralph's instructions as they were last given to this worktree.
    pub fn given(&self) -> PathBuf {
        self.top.with_added_extension(GIVEN)
    }

    pub(super) async fn git_dir(&self) -> Result<PathBuf> {
        git_dir_of(&self.top).await
    }

    /// Removes the locks that a git has left when it was killed in this worktree.
    pub async fn clear_stale_locks(&self) {
        clear_stale_locks(&self.top).await;
    }

    pub(super) fn delete(&self) -> Result<()> {
        for folder in [self.given(), self.top.clone()] {
            if folder.exists() {
                let cannot = || format!("cannot remove {}", folder.display());
                fs::remove_dir_all(&folder).with_context(cannot)?;
            }
        }
        Ok(fs::remove_file(self.top.with_added_extension(NOTE))?)
    }
}

pub(super) async fn git_dir_of(top: &Path) -> Result<PathBuf> {
    let answer = Git::at(top, ["rev-parse", "--absolute-git-dir"]).run();
    Ok(as_path(answer.await?.trim_ascii_end()).to_owned())
}

pub(super) async fn clear_stale_locks(top: &Path) {
    let Ok(git_dir) = git_dir_of(top).await else {
        return;
    };
    for name in ["index.lock", "HEAD.lock", "ORIG_HEAD.lock"] {
        locks::clear_if_stale(&git_dir.join(name)).await;
    }
}
