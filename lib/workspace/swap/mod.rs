//! Swaps files in place for a trial, and brings them back whatever happens.
//!
//! A swapped file has two versions: the *new* one, which is the project's own, and the *trial* one.
//! A swap keeps copies of both in a folder of its own in the run's store.
//!
//! - `prepare` makes those copies, and the `manifest` that lists them.
//! - `moving` takes the files into the trial and back. It can be cut off anywhere, and run again.
//! - `merge` decides what becomes of a file that somebody changed meanwhile.
//! - `recover` finds the swaps of a Ralph that has died.

mod caches;
mod disk;
mod manifest;
mod merge;
mod moving;
mod outcome;
mod plumbing;
mod prepare;
mod recover;
#[cfg(test)]
mod tests;
mod tidy;
mod version;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tokio::task::spawn_blocking;

pub use self::outcome::{Conflict, PutBack, forget, outcome_of};
pub use self::recover::{Recovered, recover_around};
pub(crate) use self::recover::{recover_store, take_run_lock};
use super::git::Repo;
use crate::exec::keeper::{self, SwapKeeper};
use crate::journal::lock::Lock;

/// What a file is to hold during a trial.
#[derive(Clone, Debug)]
pub enum Content {
    /// The file as git would check it out of this tree. If the tree lacks it, it is absent.
    OfTree(String),
    /// These bytes, with the mode of the file that is there, or else the usual one.
    Text(String),
}

/// One file to swap.
#[derive(Clone, Debug)]
pub struct Move {
    /// The path from the project's root.
    pub path: PathBuf,
    pub content: Content,
}

/// What to swap, and where.
pub(crate) struct Plan<'a> {
    /// The folder in which the job works.
    pub repo: &'a Repo,
    /// The store of the run.
    pub store: &'a Path,
    pub job: &'a str,
    /// The old tree and the new one. Git does not prune them while the swap lasts.
    pub trees: [&'a str; 2],
    pub moves: Vec<Move>,
    /// The run's lock, which stays held after Ralph's death until the files are back.
    pub lock: Option<&'a Lock>,
}

/// Files that are swapped. Dropping this puts them back too, but blocks the thread meanwhile.
pub(crate) struct Swap {
    folder: PathBuf,
    /// It is `None` once the files have been put back, or that has been tried.
    guard: Option<Guard>,
}

/// What watches over a swap for as long as files may be out of place.
struct Guard {
    keeper: Option<SwapKeeper>,
    /// While this is held, other processes know that the swap's Ralph is alive.
    _owner: Lock,
}

impl Swap {
    /// Puts the trial's versions in place. After an error, all is as it was.
    pub async fn begin(plan: Plan<'_>) -> Result<Self> {
        let run_lock = plan.lock.map(Lock::share).transpose()?;
        let start_keeper = move |folder: &Path| SwapKeeper::start(folder, run_lock).map(Some);
        let begun = Self::begin_with(plan, start_keeper).await;
        begun.context("cannot swap the files for a trial")
    }

    async fn begin_with(
        plan: Plan<'_>,
        start_keeper: impl FnOnce(&Path) -> Result<Option<SwapKeeper>> + Send + 'static,
    ) -> Result<Self> {
        let request = prepare::Request::from(plan);
        let (store, job) = (request.store.clone(), request.job.clone());
        let swap = spawn_blocking(move || {
            let (folder, owner) = recover::claim_folder(&store, &job)?;
            let keeper = start_keeper(&folder)?;
            let guard = Some(Guard {
                keeper,
                _owner: owner,
            });
            anyhow::Ok(Self { folder, guard })
        });
        let swap = swap.await??;

        let submodules = prepare::check_out(&request, &swap.folder).await?;
        // The swap goes with the work, so that it cannot be dropped while files are moving.
        let entered = spawn_blocking(move || {
            let manifest = prepare::save(&request, &submodules, &swap.folder)?;
            plumbing::pin(&manifest, &request.trees)?;
            moving::enter(manifest)?;
            Ok(swap)
        });
        entered.await?
    }

    /// Brings the new versions back, with any changes that were made meanwhile. A request to stop
    /// does not cut this short.
    pub async fn put_back(mut self) -> Result<PutBack> {
        spawn_blocking(move || self.finish()).await?
    }

    fn finish(&mut self) -> Result<PutBack> {
        let Some(guard) = self.guard.take() else {
            return Ok(PutBack::default());
        };
        match moving::put_back(&self.folder) {
            Ok(outcome) => {
                if let Some(keeper) = guard.keeper {
                    keeper.dismiss();
                }
                Ok(outcome.unwrap_or_default())
            }
            Err(error) => {
                // The keeper stays, and tries again when Ralph exits.
                std::mem::forget(guard);
                Err(error)
            }
        }
    }
}

impl Drop for Swap {
    fn drop(&mut self) {
        // After a failure the task falls to the keeper, and then to the next command.
        let _ = self.finish();
    }
}

/// Does the work of the keeper of the swap in `folder`, for the run that has `token`.
pub fn keep(folder: &Path, token: &str) -> Result<()> {
    keeper::outlive_run(token)?;
    moving::put_back(folder)?;
    Ok(())
}
