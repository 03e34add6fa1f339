//! Locks that the system frees when their holder dies. One says that a run is alive.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::files;

/// Held until dropped. The file is never replaced or deleted.
#[derive(Debug)]
pub struct Lock(#[expect(dead_code, reason = "holding the file holds the lock")] File);

impl Lock {
    /// `None` if another process has it.
    pub fn take(path: &Path) -> Result<Option<Self>> {
        let file = files::appending(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => {
                Err(error).with_context(|| format!("cannot lock {}", path.display()))
            }
        }
    }

    pub fn wait_for(path: &Path) -> Result<Self> {
        let file = files::appending(path)?;
        file.lock()
            .with_context(|| format!("cannot lock {}", path.display()))?;
        Ok(Self(file))
    }

    /// The lock of the run in `store`. Someone who only looks holds it for an instant, so a miss is tried again.
    pub fn of_run(store: &Path) -> Result<Option<Self>> {
        for _ in 0..10 {
            if let Some(lock) = Self::take(&store.join("run.lock"))? {
                return Ok(Some(lock));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(None)
    }
}

pub fn is_held(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

pub fn is_running(store: &Path) -> bool {
    is_held(&store.join("run.lock"))
}
