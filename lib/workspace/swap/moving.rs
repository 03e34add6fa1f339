//! Takes a swap's files into the trial, and back.
//!
//! Both ways go in rounds, and a round never overwrites a file:
//!
//! 1. Each file is renamed to a name beside its own. From then on, a save cannot change it.
//! 2. What was found is compared with what was expected, and the result goes into the manifest.
//! 3. The renamed files are removed, since the store now has all that they held.
//! 4. The wanted versions are renamed into their places, unless something has appeared there.
//!
//! So at every moment each version is in the project or in the store, and the manifest tells which.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::manifest::{Entry, MANIFEST, Manifest, Stage, store_of};
use super::version::Version;
use super::{PutBack, caches, disk, merge, plumbing, recover, tidy};
use crate::error::{self, problem};
use crate::exec::process::is_being_written;

/// A file that is saved in the middle of a round takes another. This bounds them.
const MAX_ROUNDS: usize = 10;
/// How long a round waits for saves that were under way when their files were renamed.
const WAIT_FOR_WRITERS: Duration = Duration::from_millis(500);
const POLL: Duration = Duration::from_millis(5);

/// Puts the trial's versions in place.
pub(super) fn enter(mut manifest: Manifest) -> Result<()> {
    for (index, entry) in manifest.entries.iter().enumerate() {
        take_away(&manifest, index, entry)?;
    }
    settle(&mut manifest)?;
    tidy::clear_for_trial(&manifest)?;
    for (index, entry) in manifest.entries.iter().enumerate() {
        if let Some(obstacle) = tidy::obstacle(&manifest.root, &entry.path, &entry.trial)? {
            let path = entry.path.display();
            bail!("{} is in the way of {path}", obstacle.display());
        }
        // A file that was saved in this instant stays, like one that is saved during the trial.
        install(&manifest, index, &entry.trial)?;
    }
    caches::remove_stale(&manifest)?;
    tidy::sync_folders(&manifest)?;

    let root = &manifest.root;
    let folders = &mut manifest.removed_folders;
    folders.retain(|folder| !matches!(disk::reach_folder(root, &folder.path), Ok(Some(_))));
    manifest.stage = Stage::OnTrial;
    manifest.write()
}

/// Puts back the files of the swap in `folder`, however far it or an earlier attempt had come, and
/// removes that folder. Returns `None` if no file was out of place.
pub(super) fn put_back(folder: &Path) -> Result<Option<PutBack>> {
    let outcome = restore(folder).map_err(|error| {
        let (cause, _) = error::explain(&error);
        problem(
            format!("cannot put back the files of a trial: {cause}"),
            format!(
                "mend that, and run `ralph` again; the files are safe in {}, and removing that \
                 folder gives them up",
                folder.display()
            ),
        )
    })?;
    // What stays is removed by the next command.
    let _ = disk::step(folder, || fs::remove_dir_all(folder));
    Ok(outcome)
}

fn restore(folder: &Path) -> Result<Option<PutBack>> {
    let Some(mut manifest) = Manifest::read(folder)? else {
        return Ok(None);
    };
    for _ in 0..MAX_ROUNDS {
        if bring_back(&mut manifest)? {
            return close(manifest).map(Some);
        }
    }
    bail!("another program keeps writing to them")
}

/// Does one round of putting back. Returns whether every file is as it must be.
fn bring_back(manifest: &mut Manifest) -> Result<bool> {
    remove_leftovers(manifest)?;
    for (index, entry) in manifest.entries.iter().enumerate() {
        if !holds(manifest, entry, &entry.new)? {
            take_away(manifest, index, entry)?;
        }
    }
    settle(manifest)?;
    tidy::clear_for_return(manifest)?;

    let mut is_all_back = true;
    for (index, entry) in manifest.entries.iter().enumerate() {
        is_all_back &= install(manifest, index, &entry.new)?;
    }
    Ok(is_all_back)
}

/// Ends a swap whose files are all back.
fn close(manifest: Manifest) -> Result<PutBack> {
    caches::remove_stale(&manifest)?;
    tidy::sync_folders(&manifest)?;
    let store = store_of(&manifest.folder);
    manifest.outcome.remember(store, &manifest.job)?;
    plumbing::unpin(&manifest);
    recover::withdraw(&manifest)?;
    // The manifest must be gone for good before any of the copies that it names.
    disk::remove(&manifest.folder.join(MANIFEST))?;
    disk::sync(&manifest.folder)?;
    Ok(manifest.outcome)
}

/// Renames a file out of its place, unless this round had done so before it was cut off.
fn take_away(manifest: &Manifest, index: usize, entry: &Entry) -> Result<()> {
    let root = &manifest.root;
    let aside = root.join(taken_path(manifest, index, manifest.round));
    if Version::at(root, &entry.path)?.is_absent() || disk::metadata(&aside)?.is_some() {
        return Ok(());
    }
    let place = root.join(&entry.path);
    disk::step(&place, || fs::rename(&place, &aside))
}

/// Does steps 2 and 3 of a round: takes what was found in each place into the manifest, and then
/// removes the renamed files.
///
/// It expects that step 1 has renamed every file that must make way, and that the manifest's stage
/// still tells what the places held before that. It leaves the stage at `Moving`.
fn settle(manifest: &mut Manifest) -> Result<()> {
    let deadline = Instant::now() + WAIT_FOR_WRITERS;
    for index in 0..manifest.entries.len() {
        let taken = taken_path(manifest, index, manifest.round);
        let found = Version::at(&manifest.root, &taken)?;
        // A program that had the file open goes on writing to it under its new name.
        if let Version::File { bytes, .. } = &found {
            while is_being_written(bytes) && Instant::now() < deadline {
                std::thread::sleep(POLL);
            }
        }
        // If nothing was renamed but the place is filled, the file was not deleted. It was right
        // as it was, or it has just been saved and is for the next round to take.
        let in_place = Version::at(&manifest.root, &manifest.entries[index].path)?;
        let was_left_in_place = found.is_absent() && !in_place.is_absent();
        if !was_left_in_place {
            merge::take_in(manifest, index, found)?;
        }
    }
    // The renamed files may go only when the manifest on disk names the copies of them.
    tidy::sync_folders(manifest)?;
    manifest.stage = Stage::Moving;
    manifest.round += 1;
    manifest.write()?;
    remove_leftovers(manifest)
}

/// Removes the files that the last round took away, and any that it had not finished writing.
fn remove_leftovers(manifest: &Manifest) -> Result<()> {
    let Some(last_round) = manifest.round.checked_sub(1) else {
        return Ok(());
    };
    for index in 0..manifest.entries.len() {
        let taken = taken_path(manifest, index, last_round);
        for leftover in [taken, incoming_path(manifest, index)] {
            if let Some(place) = disk::reach(&manifest.root, &leftover)? {
                disk::remove(&place)?;
            }
        }
    }
    Ok(())
}

/// Puts a version into an entry's place, if that is free. Returns whether the place now holds it.
fn install(manifest: &Manifest, index: usize, version: &Version) -> Result<bool> {
    let root = &manifest.root;
    let entry = &manifest.entries[index];
    let place = root.join(&entry.path);
    if holds(manifest, entry, version)? {
        if let Version::File { .. } = version {
            disk::freshen(&File::open(&place)?);
        }
        return Ok(true);
    }
    if version.is_absent() || !tidy::make_way(root, &entry.path)? {
        return Ok(false);
    }
    let incoming = root.join(incoming_path(manifest, index));
    version.write(&manifest.folder, &incoming)?;
    let was_free = disk::rename_if_free(&incoming, &place)?;
    disk::remove(&incoming)?;
    Ok(was_free)
}

fn holds(manifest: &Manifest, entry: &Entry, version: &Version) -> Result<bool> {
    Version::at(&manifest.root, &entry.path)?.equals(version, &manifest.folder)
}

/// Returns the name under which a round takes a file away.
fn taken_path(manifest: &Manifest, index: usize, round: u32) -> PathBuf {
    path_beside(manifest, index, &format!("out{round}"))
}

/// Returns the name under which a version is written before it gets its place.
fn incoming_path(manifest: &Manifest, index: usize) -> PathBuf {
    path_beside(manifest, index, "in")
}

/// These names are in the file's own folder, because a rename cannot leave its file system. They
/// follow from the manifest, so they are found again after a crash.
fn path_beside(manifest: &Manifest, index: usize, purpose: &str) -> PathBuf {
    let name = format!(".ralph-tmp-{}-{index}-{purpose}", manifest.name());
    manifest.entries[index].path.with_file_name(name)
}
