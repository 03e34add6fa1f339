//! The one supervisor for calls, checks and hooks.
//!
//! Each program runs under a [keeper](super::keeper), and its output goes to files.

use std::fs::File;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::Result;
use tempfile::NamedTempFile;
use tokio::process::Child;

use super::keeper::{Keeper, Order};
use super::{os, stop};
use crate::files;

pub use super::keeper::{RALPH, TOKEN};
pub use super::os::{in_new_session, is_being_written};
pub use super::program::{Program, which};

/// How often a supervised process, or a wait, looks up to see what has changed.
pub const TICK: Duration = Duration::from_millis(50);

/// The time that [`Grace::Brief`] allows.
const BRIEF_GRACE: Duration = Duration::from_millis(400);

/// How much [`capture`] keeps from the end of each output.
const MAX_CAPTURED_BYTES: u64 = 4 << 20;

/// How long a program has to end by itself once it is cut off. A second request to stop ends
/// either kind of grace at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grace {
    /// A few seconds, in which a worker's CLI prints its result and its cost.
    ForResult,
    /// A moment, so that even a program that ignores SIGINT is gone within a second.
    Brief,
}

impl Grace {
    /// Chooses what to tell the keeper of a program that was cut off `since_cut` ago.
    fn order(self, since_cut: Duration, stop_requests: u32) -> Order {
        let is_over = self == Self::Brief && since_cut >= BRIEF_GRACE;
        if is_over || stop_requests > 1 {
            Order::Force
        } else {
            Order::End
        }
    }
}

/// How a supervised program ended.
#[derive(Debug)]
pub struct Exit<Why> {
    /// Its exit code, or 128 plus the number of the signal that ended it.
    pub code: i32,
    /// Why it was cut off, if it was.
    pub cut: Option<Why>,
}

/// Runs `program` in `folder` to its end. No descendant of it is left when this returns.
///
/// At every [`TICK`], `watch` is asked whether to cut the program off, and why. Once it has given
/// a reason, it is not asked again.
pub async fn supervise<Why>(
    program: &Program,
    folder: &Path,
    [stdout, stderr]: [File; 2],
    grace: Grace,
    mut watch: impl FnMut() -> Option<Why>,
) -> Result<Exit<Why>> {
    let mut keeper = Keeper::start(program, folder, stdout.into(), stderr.into())?;
    let mut cut = None;
    let mut cut_at = None;
    loop {
        if let Some(code) = keeper.wait_for(TICK).await? {
            return Ok(Exit { code, cut });
        }
        if cut.is_none() {
            cut = watch();
        }
        if cut.is_some() {
            let since_cut = cut_at.get_or_insert_with(Instant::now).elapsed();
            keeper.send(grace.order(since_cut, stop::requests())).await;
        }
    }
}

/// What a short command printed.
#[derive(Debug)]
pub struct Captured {
    /// Its exit code, or `None` if it ran out of time or Ralph was asked to stop.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a short command, and keeps the end of what it prints.
///
/// The command is cut off after `limit`, or as soon as there has been any request to stop.
pub async fn capture(program: &Program, folder: &Path, limit: Duration) -> Result<Captured> {
    capture_ignoring(0, program, folder, limit).await
}

/// Runs a command that must run even though Ralph is stopping, such as the `on_end` hook.
///
/// It works like [`capture`], but only a request that arrives after its start cuts it off.
pub async fn capture_after_stop(
    program: &Program,
    folder: &Path,
    limit: Duration,
) -> Result<Captured> {
    capture_ignoring(stop::requests(), program, folder, limit).await
}

async fn capture_ignoring(
    ignored_requests: u32,
    program: &Program,
    folder: &Path,
    limit: Duration,
) -> Result<Captured> {
    let stdout = NamedTempFile::new()?;
    let stderr = NamedTempFile::new()?;
    let outputs = [stdout.reopen()?, stderr.reopen()?];

    let started = Instant::now();
    let watch = || {
        let must_end = started.elapsed() >= limit || stop::requests() > ignored_requests;
        must_end.then_some(())
    };
    let exit = supervise(program, folder, outputs, Grace::Brief, watch).await?;

    Ok(Captured {
        code: exit.cut.is_none().then_some(exit.code),
        stdout: files::tail(stdout.path(), MAX_CAPTURED_BYTES),
        stderr: files::tail(stderr.path(), MAX_CAPTURED_BYTES),
    })
}

/// Keeps the machine awake, where the system has a program for that.
///
/// Dropping the result, or waiting for it, closes the pipe to its keeper and so ends the program.
pub fn keep_awake(folder: &Path) -> Option<Child> {
    let program = Program::default().with(os::KEEP_AWAKE);
    which(&program.words[0], folder, None)?;
    let keeper = Keeper::start(&program, folder, Stdio::null(), Stdio::null()).ok()?;
    Some(keeper.into_child())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::brief_just_before_its_end(Grace::Brief, 399, Order::End)]
    #[case::brief_at_its_end(Grace::Brief, 400, Order::Force)]
    #[case::a_worker_is_left_to_its_keeper(Grace::ForResult, 60_000, Order::End)]
    fn only_a_brief_grace_runs_out(
        #[case] grace: Grace,
        #[case] millis: u64,
        #[case] expected: Order,
    ) {
        assert_eq!(grace.order(Duration::from_millis(millis), 1), expected);
    }

    #[test]
    fn a_second_request_to_stop_skips_the_grace() {
        assert_eq!(Grace::ForResult.order(Duration::ZERO, 2), Order::Force);
    }
}
