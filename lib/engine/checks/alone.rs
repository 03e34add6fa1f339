//! Runs a command again, alone, if it has failed beside another.
//!
//! Two checks may want the same port or the same database, and then a failure says nothing about the
//! code.

use std::cell::Cell;

use anyhow::Result;
use tokio::sync::RwLock;

/// The commands of checks that a run has under way.
#[derive(Default)]
pub(in crate::engine) struct Company {
    /// A command that runs alone holds this for writing, and any other for reading.
    room: RwLock<()>,
    started: Cell<u64>,
    running: Cell<usize>,
}

impl Company {
    pub async fn run<T>(
        &self,
        attempt: impl AsyncFn() -> Result<T>,
        has_passed: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let shared = self.room.read().await;
        let others_before = self.running.replace(self.running.get() + 1);
        self.started.update(|started| started + 1);
        let own_number = self.started.get();
        let result = attempt().await;
        self.running.update(|running| running - 1);
        drop(shared);

        let was_alone = others_before == 0 && self.started.get() == own_number;
        let result = result?;
        if was_alone || has_passed(&result) {
            return Ok(result);
        }
        let _alone = self.room.write().await;
        attempt().await
    }
}
