//! The asynchronous runtime that commands run on.

use anyhow::Result;
use tokio::runtime::Builder;
use tokio::task::LocalSet;

/// Runs `work` to its end on this thread. The engine waits on processes and not on the processor,
/// so one thread serves all its jobs.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let result = LocalSet::new().block_on(&runtime, work);
    // A request to a forge that hangs must not hold up the exit.
    runtime.shutdown_background();
    result
}
