//! What becomes of a file that somebody changed while it was swapped.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::disk::Access;
use super::manifest::{Entry, Manifest, Stage};
use super::version::Version;
use super::{disk, plumbing};
use crate::files;

/// A larger file is treated like a binary one.
const MAX_MERGED_BYTES: u64 = 8 * 1024 * 1024;
/// With this ending, no test runner collects a file.
const CONFLICT_ENDING: &str = ".ralph-conflict";
/// Leaves room for the ending and a number in the 255 bytes that a name may have.
const MAX_KEPT_NAME_BYTES: usize = 220;

/// Changes the manifest so that nothing is lost of `found`, which was in an entry's place.
///
/// The new version may be there at any stage, and needs no keeping. What else the swap itself
/// leaves there depends on the stage. Anything other than that is somebody's edit: it is copied to
/// the store, and then merged onto the new version or kept beside it.
pub(super) fn take_in(manifest: &mut Manifest, index: usize, found: Version) -> Result<()> {
    let folder = manifest.folder.clone();
    let entry = manifest.entries[index].clone();
    let is_expected = match manifest.stage {
        // No file has moved yet.
        Stage::Saved => false,
        // The place is empty between taking one version away and putting the other in.
        Stage::Moving => found.is_absent() || found.equals(&entry.trial, &folder)?,
        // Every place was filled, so one that has become empty is a deletion.
        Stage::OnTrial => found.equals(&entry.trial, &folder)?,
    };
    if is_expected || found.equals(&entry.new, &folder)? {
        return Ok(());
    }

    let name = format!("{index}.found{}", manifest.round);
    let found = found.saved_as(&folder, &name)?;
    if manifest.stage == Stage::Saved {
        // The trial has not touched this file, so it is simply a later new version.
        manifest.entries[index].new = found;
        return Ok(());
    }
    let Some(merged) = merge(&entry, &found, &folder)? else {
        return keep_beside(manifest, &entry, found);
    };
    if !merged.equals(&entry.new, &folder)? {
        let name = format!("{index}.merged{}", manifest.round);
        manifest.entries[index].new = merged.saved_as(&folder, &name)?;
        manifest.outcome.add_merged(&entry.path);
    }
    Ok(())
}

/// Returns the new version with the change that `found` has, or `None` if there is a conflict.
fn merge(entry: &Entry, found: &Version, folder: &Path) -> Result<Option<Version>> {
    let Entry { new, trial, .. } = entry;
    let has_no_new_content =
        found.has_content_of(trial, folder)? || found.has_content_of(new, folder)?;
    let (Version::File { bytes, access }, Version::File { bytes: theirs, .. }) = (new, found)
    else {
        return Ok(has_no_new_content.then(|| new.clone()));
    };

    let access = merged_access(*access, trial.mode(), found.mode());
    if has_no_new_content {
        let bytes = bytes.clone();
        return Ok(Some(Version::File { bytes, access }));
    }
    let base = match trial {
        Version::File { bytes, .. } => folder.join(bytes),
        Version::Absent | Version::Link { .. } => empty_file(folder)?,
    };
    let Some(text) = merge_texts(&folder.join(bytes), &base, &folder.join(theirs))? else {
        return Ok(None);
    };
    let bytes = folder.join("merged");
    disk::step(&bytes, || fs::write(&bytes, text))?;
    Ok(Some(Version::File { bytes, access }))
}

/// A mode that was changed during the trial wins over the new version's.
fn merged_access(new: Access, trial_mode: Option<u32>, found_mode: Option<u32>) -> Access {
    match (trial_mode, found_mode) {
        (Some(before), Some(after)) if before != after => new.with_mode(after),
        _ => new,
    }
}

/// Takes `found` for an edit of the trial's version, however much it looks like the new one. No
/// text tells which of the two its author had open, and a wrong guess would lose the work.
fn merge_texts(new: &Path, trial: &Path, found: &Path) -> Result<Option<Vec<u8>>> {
    for file in [new, trial, found] {
        if !is_mergeable(file)? {
            return Ok(None);
        }
    }
    Ok(plumbing::merge_files(new, trial, found))
}

/// Returns whether a file is neither binary nor too large to merge.
fn is_mergeable(file: &Path) -> Result<bool> {
    let is_small = fs::metadata(file)?.len() <= MAX_MERGED_BYTES;
    Ok(is_small && !fs::read(file)?.contains(&0))
}

fn empty_file(folder: &Path) -> Result<PathBuf> {
    let file = folder.join("empty");
    files::create(&file, "")?;
    Ok(file)
}

/// Makes `found` one more file to put in place, under a name of its own.
fn keep_beside(manifest: &mut Manifest, entry: &Entry, found: Version) -> Result<()> {
    let mut kept = found;
    if kept.is_absent() {
        let folder = &manifest.folder;
        let bytes = PathBuf::from("empty");
        let access = Access::of(&empty_file(folder)?.metadata()?);
        kept = Version::File { bytes, access };
    }
    let kept_as = name_for_conflict(manifest, &entry.path);
    manifest.outcome.add_conflict(&entry.path, &kept_as);
    manifest.entries.push(Entry {
        path: kept_as,
        new: kept,
        trial: Version::Absent,
    });
    Ok(())
}

/// Returns an unused path beside `path`: `cart.py.ralph-conflict`, or `cart.py.ralph-conflict-2`.
pub(super) fn name_for_conflict(manifest: &Manifest, path: &Path) -> PathBuf {
    let entries = &manifest.entries;
    // The file's folder may have to make way for a file. Then the name is beside that one.
    let is_file_above = |entry: &&Entry| !entry.new.is_absent() && path.starts_with(&entry.path);
    let file_above = entries.iter().find(is_file_above);
    let neighbour = file_above.map_or(path, |entry| &entry.path);

    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = &name[..name.floor_char_boundary(MAX_KEPT_NAME_BYTES)];
    let is_taken = |candidate: &Path| {
        let is_on_disk = manifest.root.join(candidate).symlink_metadata().is_ok();
        is_on_disk || entries.iter().any(|entry| entry.path == candidate)
    };
    let mut candidate = neighbour.with_file_name(format!("{name}{CONFLICT_ENDING}"));
    let mut number = 1;
    while is_taken(&candidate) {
        number += 1;
        candidate.set_file_name(format!("{name}{CONFLICT_ENDING}-{number}"));
    }
    candidate
}
