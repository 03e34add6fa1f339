//! All that another process needs to know to put a swap's files back.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::disk::{self, Access};
use super::outcome::PutBack;
use super::version::Version;
use crate::files::any_path;
use crate::{files, folders};

/// The manifest's name in the swap's folder. While it is there, files may be out of place.
pub(super) const MANIFEST: &str = "manifest.json";

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Manifest {
    /// The swap's folder.
    #[serde(skip)]
    pub folder: PathBuf,
    /// The project's root.
    #[serde(skip)]
    pub root: PathBuf,
    /// The way from the store to the root. It is relative if the store is in the project, so that
    /// a project that is moved or copied after a crash gets its own files back.
    #[serde(with = "any_path")]
    pub way_to_root: PathBuf,
    /// The project's own store. It is not the run's if the job came over the task bus.
    #[serde(with = "any_path")]
    pub project_store: PathBuf,
    /// Whether the project's repository is a private one, in its store.
    pub is_private: bool,
    pub job: String,
    /// The token of the run, by which its processes are found.
    pub token: String,
    pub stage: Stage,
    /// How often the files have been taken from their places. It is part of the names under which
    /// they are set aside, so those that are dealt with can be told from those that are not.
    pub round: u32,
    pub entries: Vec<Entry>,
    /// The folders that the trial may have removed.
    pub removed_folders: Vec<Folder>,
    /// The folders that the trial may have made.
    pub made_folders: Vec<MadeFolder>,
    pub outcome: PutBack,
}

/// What the places of the files hold, apart from what others have done to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    /// The new versions. Nothing of the trial has been there.
    Saved,
    /// Either version, or nothing.
    Moving,
    /// The trial's versions.
    OnTrial,
}

/// One file that moves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    #[serde(with = "any_path")]
    pub path: PathBuf,
    /// What must be there in the end. Changes that were made meanwhile are taken into it.
    pub new: Version,
    pub trial: Version,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Folder {
    #[serde(with = "any_path")]
    pub path: PathBuf,
    pub access: Access,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct MadeFolder(#[serde(with = "any_path")] pub PathBuf);

impl Manifest {
    /// Reads the manifest of the swap in `folder`. Without one, all files are in their places.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(MANIFEST);
        if disk::metadata(&path)?.is_none() {
            return Ok(None);
        }
        let cannot_read = || format!("cannot read {}", path.display());
        let json = fs::read(&path).with_context(cannot_read)?;
        let mut manifest: Self = serde_json::from_slice(&json).with_context(cannot_read)?;
        let root = store_of(folder).join(&manifest.way_to_root);
        let cannot_find = || format!("cannot find {}", root.display());
        manifest.root = root.canonicalize().with_context(cannot_find)?;
        manifest.folder = folder.to_owned();
        Ok(Some(manifest))
    }

    /// Replaces the manifest on disk, in one step that survives a power cut.
    pub fn write(&self) -> Result<()> {
        // The copies that it names must be there first.
        disk::sync(&self.folder)?;
        files::replace(&self.folder.join(MANIFEST), serde_json::to_vec(self)?)?;
        disk::sync(&self.folder)
    }

    /// Returns the swap's name, which no other swap has.
    pub fn name(&self) -> String {
        folders::name_of(&self.folder)
    }
}

/// Returns the folder that holds the folders of a store's swaps.
pub(super) fn swaps_in(store: &Path) -> PathBuf {
    store.join("swaps")
}

/// Returns the store that a swap's folder is in.
pub(super) fn store_of(folder: &Path) -> &Path {
    folder.ancestors().nth(2).unwrap_or(folder)
}
