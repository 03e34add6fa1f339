//! Makes and removes the folders around the files that move.
//!
//! A folder that a move empties must go, since Python would import it as a package.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::disk::{self, Access};
use super::manifest::{Entry, Folder, MadeFolder, Manifest};
use super::version::Version;
use super::{caches, merge};
use crate::folders;

/// Returns the folders that the trial may remove, the outermost first: those that lose a file and
/// get none, and those in whose place it puts a file.
pub(super) fn folders_at_risk(root: &Path, entries: &[Entry]) -> Result<Vec<Folder>> {
    let needed = folders_of_the_trial(entries);
    let mut candidates = BTreeSet::new();
    for entry in entries {
        if entry.trial.is_absent() {
            candidates.extend(disk::folders_above(&entry.path));
        } else {
            candidates.insert(&entry.path);
        }
    }
    let mut at_risk = Vec::new();
    for path in candidates.difference(&needed) {
        if let Some(place) = disk::reach_folder(root, path)? {
            let access = Access::of(&place.metadata()?);
            let path = path.to_path_buf();
            at_risk.push(Folder { path, access });
        }
    }
    Ok(at_risk)
}

/// Returns the folders that the trial needs and the project lacks, the outermost first.
pub(super) fn folders_to_make(root: &Path, entries: &[Entry]) -> Result<Vec<MadeFolder>> {
    let mut missing = Vec::new();
    for path in folders_of_the_trial(entries) {
        if disk::reach_folder(root, path)?.is_none() {
            missing.push(MadeFolder(path.to_owned()));
        }
    }
    Ok(missing)
}

fn folders_of_the_trial(entries: &[Entry]) -> BTreeSet<&Path> {
    let present = entries.iter().filter(|entry| !entry.trial.is_absent());
    let folders = present.flat_map(|entry| disk::folders_above(&entry.path));
    folders.collect()
}

/// Removes the folders that are empty now that the new versions are out of them.
pub(super) fn clear_for_trial(manifest: &Manifest) -> Result<()> {
    for folder in manifest.removed_folders.iter().rev() {
        remove_if_empty(&manifest.root, &folder.path)?;
    }
    Ok(())
}

/// Brings the folders back to what they were, and frees the places of the new versions.
pub(super) fn clear_for_return(manifest: &mut Manifest) -> Result<()> {
    for MadeFolder(path) in manifest.made_folders.iter().rev() {
        remove_if_empty(&manifest.root, path)?;
    }
    for index in 0..manifest.entries.len() {
        let entry = &manifest.entries[index];
        if let Some(obstacle) = obstacle(&manifest.root, &entry.path, &entry.new)? {
            set_aside(manifest, &obstacle)?;
        }
    }
    for folder in &manifest.removed_folders {
        if make_way(&manifest.root, &folder.path)? {
            restore(&manifest.root, folder)?;
        }
    }
    Ok(())
}

fn restore(root: &Path, folder: &Folder) -> Result<()> {
    let place = root.join(&folder.path);
    if disk::metadata(&place)?.is_none() {
        disk::step(&place, || fs::create_dir(&place))?;
    }
    if disk::reach_folder(root, &folder.path)?.is_some() {
        folder.access.grant(&File::open(&place)?);
    }
    Ok(())
}

/// Removes a folder that holds nothing, or nothing but Python's compiled files.
fn remove_if_empty(root: &Path, path: &Path) -> Result<()> {
    let Some(place) = disk::reach_folder(root, path)? else {
        return Ok(());
    };
    if let [only] = folders::children(&place).as_slice() {
        caches::remove_if_cache(only)?;
    }
    // This fails for a folder that holds anything, which is to stay.
    disk::step(&place, || Ok(fs::remove_dir(&place).is_ok()))?;
    Ok(())
}

/// Returns what keeps `version` from being put at `path`: something above it that is no folder, or
/// something in its place that is neither a file nor a link.
pub(super) fn obstacle(root: &Path, path: &Path, version: &Version) -> Result<Option<PathBuf>> {
    if version.is_absent() {
        return Ok(None);
    }
    for folder in disk::folders_above(path) {
        match disk::metadata(&root.join(folder))? {
            Some(found) if found.is_dir() => {}
            Some(_) => return Ok(Some(folder.to_owned())),
            None => return Ok(None),
        }
    }
    let found = disk::metadata(&root.join(path))?;
    let is_obstacle = found.is_some_and(|found| !found.is_file() && !found.is_symlink());
    Ok(is_obstacle.then(|| path.to_owned()))
}

/// Renames what somebody has put in the way of a new version, as a conflict.
fn set_aside(manifest: &mut Manifest, path: &Path) -> Result<()> {
    let kept_as = merge::name_for_conflict(manifest, path);
    manifest.outcome.add_conflict(path, &kept_as);
    manifest.write()?;
    let place = manifest.root.join(path);
    disk::step(&place, || fs::rename(&place, manifest.root.join(kept_as)))
}

/// Makes the missing folders above `path`. Returns whether only real folders lead there now.
pub(super) fn make_way(root: &Path, path: &Path) -> Result<bool> {
    for folder in disk::folders_above(path) {
        let place = root.join(folder);
        match disk::metadata(&place)? {
            Some(found) if found.is_dir() => {}
            Some(_) => return Ok(false),
            None => disk::step(&place, || fs::create_dir(&place))?,
        }
    }
    Ok(true)
}

/// Makes all that was renamed, made and removed in the project survive a power cut.
pub(super) fn sync_folders(manifest: &Manifest) -> Result<()> {
    let entries = manifest.entries.iter();
    let above = entries.flat_map(|entry| disk::folders_above(&entry.path));
    for folder in above.collect::<BTreeSet<_>>() {
        if let Some(place) = disk::reach_folder(&manifest.root, folder)? {
            disk::sync(&place)?;
        }
    }
    disk::sync(&manifest.root)
}
