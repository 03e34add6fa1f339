//! Removes what Python has compiled from the other version of a file.
//!
//! Python trusts a `.pyc` file if its source has the same size, and the same time to the second.
//! Two versions may well agree in both, so a fresh time is not enough.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::disk;
use super::manifest::Manifest;
use crate::folders;

const CACHE: &str = "__pycache__";
/// Where the Python that comes with macOS keeps compiled files, from the home folder.
const APPLE_CACHE: &str = "Library/Caches/com.apple.python";

/// Removes the compiled files of each Python file that moves.
pub(super) fn remove_stale(manifest: &Manifest) -> Result<()> {
    let mut modules_by_folder: BTreeMap<&Path, BTreeSet<&OsStr>> = BTreeMap::new();
    for entry in &manifest.entries {
        let path = &entry.path;
        if path.extension() == Some(OsStr::new("py"))
            && let (Some(folder), Some(module)) = (path.parent(), path.file_prefix())
        {
            modules_by_folder.entry(folder).or_default().insert(module);
        }
    }
    for (folder, modules) in modules_by_folder {
        for cache in caches_of(&manifest.root, folder)? {
            // Such as `cart.cpython-312.pyc` and `cart.cpython-312-pytest-8.3.4.pyc`.
            let is_stale = |file: &Path| modules.contains(file.file_prefix().unwrap_or_default());
            remove_compiled(&cache, is_stale)?;
        }
    }
    Ok(())
}

/// Returns the folders that may hold what was compiled from the files in `folder`.
fn caches_of(root: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut caches = Vec::from_iter(disk::reach_folder(root, &folder.join(CACHE))?);
    // Each of these holds a copy of the tree of all folders.
    let chosen = std::env::var_os("PYTHONPYCACHEPREFIX").filter(|prefix| !prefix.is_empty());
    let chosen = chosen.map(|prefix| root.join(prefix));
    let of_apple = std::env::home_dir().map(|home| home.join(APPLE_CACHE));
    for prefix in chosen.into_iter().chain(of_apple) {
        let from_the_top = root.strip_prefix("/").unwrap_or(root);
        caches.push(prefix.join(from_the_top).join(folder));
    }
    Ok(caches)
}

/// Removes `place` if it is a cache of Python's with nothing but compiled files in it.
pub(super) fn remove_if_cache(place: &Path) -> Result<()> {
    let is_folder = disk::metadata(place)?.is_some_and(|found| found.is_dir());
    if is_folder && place.ends_with(CACHE) {
        remove_compiled(place, |_| true)?;
        disk::step(place, || Ok(fs::remove_dir(place).is_ok()))?;
    }
    Ok(())
}

fn remove_compiled(cache: &Path, is_stale: impl Fn(&Path) -> bool) -> Result<()> {
    for file in folders::children(cache) {
        if file.extension() == Some(OsStr::new("pyc")) && is_stale(&file) {
            // A cache that belongs to another user must not keep the files from coming back.
            disk::step(&file, || Ok(fs::remove_file(&file).is_ok()))?;
        }
    }
    Ok(())
}
