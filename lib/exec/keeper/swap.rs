//! The keeper of the files that a trial has swapped.
//!
//! It only waits here. What it does once Ralph has died is in `workspace::swap`.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};

use anyhow::{Context, Result};

use super::protocol::{self, Order, RALPH, TOKEN};
use super::survivors::sweep_dead_run;

/// The running keeper of one swap. Dropping it has the same effect as Ralph's death.
pub(crate) struct SwapKeeper {
    process: Child,
}

impl SwapKeeper {
    /// Starts the keeper of the swap in `folder`.
    ///
    /// The locked file `run_lock` becomes its stdout, to which it never writes. That way the lock
    /// lasts until the keeper exits, and no other child of Ralph's gets it.
    pub fn start(folder: &Path, run_lock: Option<File>) -> Result<Self> {
        let mut command = tokio::process::Command::new(&*RALPH);
        crate::exec::withheld::keep_from(&mut command);
        let process = command
            .into_std()
            .arg("__swap-keeper")
            .arg(folder)
            .arg(&*TOKEN)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(run_lock.map_or_else(Stdio::null, Stdio::from))
            .stderr(Stdio::null())
            .spawn()
            .context("cannot start the keeper of the swapped files")?;
        Ok(Self { process })
    }

    /// Ends a keeper that has nothing left to keep, and waits until it is gone.
    pub fn dismiss(mut self) {
        // These fail only if it is gone already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Waits, in the keeper, until Ralph has died and no process of the run with `token` is left.
pub(crate) fn outlive_run(token: &str) -> io::Result<()> {
    protocol::ending_signals().thread_block()?;
    while Order::receive().is_some() {}
    sweep_dead_run(token);
    Ok(())
}
