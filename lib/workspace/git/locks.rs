//! Git's lock files, which stay behind when a git is killed.

use std::path::Path;
use std::time::{Duration, Instant};

const LOOK_EVERY: Duration = Duration::from_millis(50);
/// How long a living git may hold one of the locks that only Ralph and its worker use.
const OWN_LOCK_PATIENCE: Duration = Duration::from_secs(2);

/// Waits at most `patience` for a lock to go, and returns whether it has.
pub(crate) async fn wait_for(lock: &Path, patience: Duration) -> bool {
    let began = Instant::now();
    while lock.exists() {
        if began.elapsed() > patience {
            return false;
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
    true
}

/// Removes a lock of Ralph's own worktree or ref, unless it goes by itself.
pub(crate) async fn clear_if_stale(lock: &Path) {
    if !wait_for(lock, OWN_LOCK_PATIENCE).await {
        // If it stays, the next git command says so.
        let _ = std::fs::remove_file(lock);
    }
}
