//! Locks that the system frees when their holder dies. One of them says that a run is alive.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::files;

/// A command that only looks at a run holds its lock for an instant. So a run tries this often.
const ATTEMPTS: usize = 10;
const BETWEEN_ATTEMPTS: Duration = Duration::from_millis(20);

/// A lock on a file, held until it is dropped. The file is never replaced or deleted.
#[derive(Debug)]
pub(crate) struct Lock {
    file: File,
}

impl Lock {
    /// Takes the lock. Returns `None` if another process has it.
    pub fn take(path: &Path) -> Result<Option<Self>> {
        let file = files::appending(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).with_context(|| cannot_lock(path)),
        }
    }

    /// Takes the lock as soon as it is free.
    pub fn wait_for(path: &Path) -> Result<Self> {
        let file = files::appending(path)?;
        file.lock().with_context(|| cannot_lock(path))?;
        Ok(Self { file })
    }

    /// Takes the lock of the run in `store`. Returns `None` if another run has it.
    pub fn of_run(store: &Path) -> Result<Option<Self>> {
        for _ in 0..ATTEMPTS {
            if let Some(lock) = Self::take(&run_lock(store))? {
                return Ok(Some(lock));
            }
            std::thread::sleep(BETWEEN_ATTEMPTS);
        }
        Ok(None)
    }

    /// Returns the locked file, for a child process. The lock lasts until both have let it go.
    pub fn share(&self) -> Result<File> {
        self.file.try_clone().context("cannot share a lock")
    }
}

fn cannot_lock(path: &Path) -> String {
    format!("cannot lock {}", path.display())
}

fn run_lock(store: &Path) -> PathBuf {
    store.join("run.lock")
}

pub(crate) fn is_held(path: &Path) -> bool {
    let Ok(file) = File::open(path) else {
        return false;
    };
    matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
}

/// Returns whether a run is alive in `store`.
pub fn is_running(store: &Path) -> bool {
    is_held(&run_lock(store))
}
