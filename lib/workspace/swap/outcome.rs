//! What came of putting files back. It is kept on disk until the journal has it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::disk;
use crate::workspace::git::Repo;
use crate::{files, text};

const OUTCOMES: &str = "swap-outcomes";

/// The files that somebody changed while they were swapped.
///
/// Paths are from the folder in which the swap was made.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PutBack {
    /// Those whose change is now part of the new version.
    pub merged: Vec<String>,
    pub conflicts: Vec<Conflict>,
}

/// A change that could not be merged. The new version is back at `path`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conflict {
    pub path: String,
    /// Where the changed version is. If the change was a deletion, that file is empty.
    pub kept_as: String,
}

impl PutBack {
    /// Returns the outcome of a swap at a repository's top, with paths from the project's root.
    pub(crate) fn seen_from_root(mut self, repo: &Repo) -> Self {
        for path in &mut self.merged {
            *path = repo.name_of(&*path);
        }
        for conflict in &mut self.conflicts {
            conflict.path = repo.name_of(&conflict.path);
            conflict.kept_as = repo.name_of(&conflict.kept_as);
        }
        self
    }

    pub(super) fn add_merged(&mut self, path: &Path) {
        push_once(&mut self.merged, path.display().to_string());
    }

    pub(super) fn add_conflict(&mut self, path: &Path, kept_as: &Path) {
        let conflict = Conflict {
            path: path.display().to_string(),
            kept_as: kept_as.display().to_string(),
        };
        push_once(&mut self.conflicts, conflict);
    }

    /// Adds this to what [`outcome_of`] knows of the job.
    pub(super) fn remember(&self, store: &Path, job: &str) -> Result<()> {
        if *self == Self::default() {
            return Ok(());
        }
        let mut known = outcome_of(store, job);
        for path in &self.merged {
            push_once(&mut known.merged, path.clone());
        }
        for conflict in &self.conflicts {
            push_once(&mut known.conflicts, conflict.clone());
        }
        files::replace(&file_of(store, job), serde_json::to_vec(&known)?)?;
        disk::sync(&store.join(OUTCOMES))?;
        disk::sync(store)
    }
}

/// Returns what came of all the swaps of a job since the last [`forget`], whoever put them back.
pub fn outcome_of(store: &Path, job: &str) -> PutBack {
    let json = fs::read(file_of(store, job)).unwrap_or_default();
    serde_json::from_slice(&json).unwrap_or_default()
}

/// Clears what [`outcome_of`] returns.
pub fn forget(store: &Path, job: &str) {
    // Most swaps leave nothing to forget.
    let _ = fs::remove_file(file_of(store, job));
}

fn file_of(store: &Path, job: &str) -> PathBuf {
    let name = format!("{:016x}.json", text::digest(job));
    store.join(OUTCOMES).join(name)
}

fn push_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
