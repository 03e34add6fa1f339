//! The list of the projects that Ralph has run in, for `ralph ps`.
//!
//! Each has a small file in the user's state directory that says where to look.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::files::{self, any_path};
use crate::workspace::git::users_state_folder;
use crate::{folders, text};

#[derive(Serialize, Deserialize)]
pub struct Entry {
    #[serde(with = "any_path")]
    pub root: PathBuf,
    /// The folder of the run's journal and its lock.
    #[serde(with = "any_path")]
    pub store: PathBuf,
    /// The folder of its `status.json`.
    #[serde(with = "any_path")]
    pub output_folder: PathBuf,
}

pub(crate) fn enter(root: &Path, store: &Path, output_folder: &Path) -> Result<()> {
    let Some(folder) = folder() else {
        return Ok(());
    };
    let entry = Entry {
        root: root.to_owned(),
        store: store.to_owned(),
        output_folder: output_folder.to_owned(),
    };
    let name = format!("{:016x}.json", text::digest(store.as_os_str().as_bytes()));
    files::publish(&folder.join(name), serde_json::to_vec(&entry)?)
}

/// Returns the entries whose project is still there.
pub fn all() -> Vec<Entry> {
    let paths = folder().map(|folder| folders::children(&folder));
    let read = |path: PathBuf| serde_json::from_slice::<Entry>(&std::fs::read(path).ok()?).ok();
    let entries = paths.into_iter().flatten().filter_map(read);
    entries
        .filter(|entry| entry.root.exists() && entry.store.exists())
        .collect()
}

fn folder() -> Option<PathBuf> {
    Some(users_state_folder()?.join("runs"))
}
