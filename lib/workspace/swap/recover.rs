//! Finds the swaps of a Ralph that has died, and puts their files back if no keeper does.
//!
//! Each swap has a folder in `swaps/`, in the run's store. The Ralph that made it holds a lock in
//! that folder, so a swap whose lock is free is an *orphan*.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use tokio::task::spawn_blocking;

use super::manifest::{MANIFEST, Manifest, store_of, swaps_in};
use super::{PutBack, disk, moving};
use crate::exec::keeper::{self, TOKEN};
use crate::journal::lock::{self, Lock};
use crate::workspace::git::{Repo, state_folder};
use crate::{folders, text};

const OWNER_LOCK: &str = "owner.lock";
/// The folder in a room's store that holds the stores of its further servers.
const SERVERS: &str = "servers";
/// A keeper needs a few seconds at most, to end the check and to move the files.
const WAIT_FOR_KEEPER: Duration = Duration::from_secs(60);

/// A swap whose files a later command has put back.
#[derive(Debug)]
pub struct Recovered {
    /// The folder in which the trial ran.
    pub root: PathBuf,
    pub files: usize,
    pub outcome: PutBack,
}

/// Makes the folder of a new swap. Returns it, and the lock that shows it to be no orphan.
pub(super) fn claim_folder(store: &Path, job: &str) -> Result<(PathBuf, Lock)> {
    folders::create(&swaps_in(store))?;
    let swaps = swaps_in(&store.canonicalize()?);
    let of_this_job = format!("{:016x}", text::digest(job));
    for other in folders::children(&swaps) {
        let is_unfinished = !other.is_symlink() && other.join(MANIFEST).exists();
        if is_unfinished && folders::name_of(&other).starts_with(&of_this_job) {
            bail!("the files of the last trial are not back yet");
        }
    }
    let folder = swaps.join(format!("{of_this_job}-{:08x}", fastrand::u32(..)));
    disk::create_private_folder(&folder)?;
    let owner = Lock::wait_for(&folder.join(OWNER_LOCK))?;
    disk::sync(&swaps)?;
    disk::sync(store)?;
    Ok((folder, owner))
}

/// If the swap is in a project that has a store of its own, links to it from there. So a command
/// in that project finds it too.
pub(super) fn announce(manifest: &Manifest) -> Result<()> {
    let swaps = swaps_in(&manifest.project_store);
    let link = swaps.join(manifest.name());
    if !manifest.project_store.exists() || link.exists() {
        return Ok(());
    }
    folders::create(&swaps)?;
    disk::step(&link, || {
        std::os::unix::fs::symlink(&manifest.folder, &link)
    })?;
    disk::sync(&swaps)?;
    disk::sync(&manifest.project_store)
}

/// Undoes [`announce`].
pub(super) fn withdraw(manifest: &Manifest) -> Result<()> {
    let link = swaps_in(&manifest.project_store).join(manifest.name());
    if link.is_symlink() {
        disk::remove(&link)?;
    }
    Ok(())
}

/// Puts back what dead runs have left swapped in the projects and rooms that `folder` is in.
///
/// It does not ask where the project's root is, since the files that tell may be the swapped ones.
/// With nothing to do, it starts no process.
pub async fn recover_around(folder: &Path) -> Result<Vec<Recovered>> {
    let mut recovered = Vec::new();
    if !folder.ancestors().any(may_have_orphans) {
        return Ok(recovered);
    }
    for root in folder.ancestors() {
        // Git decides which stores count, because it refuses the repositories of other users.
        if let Ok(repo) = Repo::locate(root).await {
            recovered.extend(spawn_blocking(move || recover_store(&repo.store)).await??);
        }
    }
    Ok(recovered)
}

/// Looks, without git's help, into every store that may belong to `folder` or to a project in it.
fn may_have_orphans(folder: &Path) -> bool {
    let mut stores = Vec::from_iter(state_folder(folder));
    if let Some(git_dir) = git_dir_at(folder) {
        let store = git_dir.join("ralph");
        stores.extend(folders::children(&store));
        stores.push(store);
    }
    stores.iter().any(|store| !orphans_around(store).is_empty())
}

/// Returns the git directory of a repository or a worktree whose top is `folder`.
fn git_dir_at(folder: &Path) -> Option<PathBuf> {
    let dot_git = folder.join(".git");
    if !dot_git.metadata().ok()?.is_file() {
        return Some(dot_git);
    }
    let pointer = fs::read_to_string(dot_git).ok()?;
    Some(folder.join(pointer.strip_prefix("gitdir:")?.trim()))
}

/// Puts back the orphans that a store has, or that its further servers have, or that it links to.
pub(crate) fn recover_store(store: &Path) -> Result<Vec<Recovered>> {
    let mut recovered = Vec::new();
    for orphan in orphans_around(store) {
        let store = store_of(&orphan);
        if let Some(_lock) = wait_for_run_lock(store)? {
            recovered.extend(put_back_all(store)?);
        }
    }
    Ok(recovered)
}

/// Takes the lock of the run in `store`, with all the files of earlier runs back in their places.
/// Returns `None` if a living run has it.
pub(crate) fn take_run_lock(store: &Path) -> Result<Option<Lock>> {
    let lock = wait_for_run_lock(store)?;
    if lock.is_some() {
        put_back_all(store)?;
    }
    Ok(lock)
}

/// While a store has an orphan, whoever holds its lock is putting files back, and is waited for.
fn wait_for_run_lock(store: &Path) -> Result<Option<Lock>> {
    let deadline = Instant::now() + WAIT_FOR_KEEPER;
    let has_orphan = || own_swaps(store).iter().any(|swap| is_orphan(swap));
    loop {
        // The keeper may finish, or the run may die, during an attempt.
        let had_orphan = has_orphan();
        let lock = Lock::of_run(store)?;
        if lock.is_some() || !(had_orphan || has_orphan()) || Instant::now() >= deadline {
            return Ok(lock);
        }
    }
}

/// Puts back every swap of a store whose run's lock this process has just taken.
fn put_back_all(store: &Path) -> Result<Vec<Recovered>> {
    let mut recovered = Vec::new();
    for folder in own_swaps(store) {
        let folder = folder.canonicalize().context("cannot find a trial")?;
        // If the manifest cannot be read, putting back says so.
        let manifest = Manifest::read(&folder).ok().flatten();
        if let Some(manifest) = &manifest
            && manifest.token != *TOKEN
        {
            keeper::sweep_dead_run(&manifest.token);
        }
        if let (Some(outcome), Some(manifest)) = (moving::put_back(&folder)?, manifest) {
            recovered.push(Recovered {
                root: manifest.root,
                files: manifest.entries.len(),
                outcome,
            });
        }
    }
    Ok(recovered)
}

fn own_swaps(store: &Path) -> Vec<PathBuf> {
    let mut swaps = folders::children(&swaps_in(store));
    swaps.retain(|swap| !swap.is_symlink() && swap.is_dir());
    swaps
}

/// Returns the real paths of the orphans in a store and in those of its further servers.
fn orphans_around(store: &Path) -> Vec<PathBuf> {
    let mut stores = folders::children(&store.join(SERVERS));
    stores.push(store.to_owned());
    let swaps = stores.iter().map(|store| swaps_in(store));
    let swaps = swaps.flat_map(|swaps| folders::children(&swaps));
    let swaps = swaps.filter_map(|swap| swap.canonicalize().ok());
    swaps.filter(|swap| is_orphan(swap)).collect()
}

fn is_orphan(swap: &Path) -> bool {
    // A folder that this user cannot look into is another's to deal with.
    fs::read_dir(swap).is_ok() && !lock::is_held(&swap.join(OWNER_LOCK))
}
