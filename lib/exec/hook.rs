//! Runs one of the user's hooks. A hook that goes wrong never ends a run.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::process::{self, Captured, Program};
use super::stop;

/// One run of a hook.
pub struct UserHook<'a> {
    /// The name of its setting, such as `after_loop`.
    pub name: &'a str,
    pub program: Program,
    /// What it reads on stdin.
    pub event: Value,
    pub folder: &'a Path,
    pub limit: Duration,
}

/// How a hook went wrong.
#[derive(Clone, Debug)]
pub enum Trouble {
    Failed {
        code: i32,
        stderr: String,
    },
    /// It did not end within this time.
    TimedOut(Duration),
    /// Ralph was told to stop.
    Stopped,
    CannotStart(String),
}

impl UserHook<'_> {
    /// Runs the hook, and returns what it printed. A request to stop that came before its start
    /// does not cut it off, since some hooks are there to report just that.
    pub async fn run(self) -> Result<String, Trouble> {
        let limit = self.limit;
        let requests_before = stop::requests();
        let ran = self.capture().await;
        let ran = ran.map_err(|error| Trouble::CannotStart(format!("{error:#}")))?;
        match ran.code {
            Some(0) => Ok(ran.stdout),
            Some(code) => Err(Trouble::Failed {
                code,
                stderr: ran.stderr,
            }),
            None if stop::requests() > requests_before => Err(Trouble::Stopped),
            None => Err(Trouble::TimedOut(limit)),
        }
    }

    async fn capture(mut self) -> Result<Captured> {
        self.event["hook"] = self.name.into();
        let stdin = tempfile::NamedTempFile::new()?;
        std::fs::write(&stdin, format!("{}\n", self.event))?;
        self.program.stdin = Some(stdin.path().into());
        self.program.set("RALPH_HOOK", self.name);
        process::capture_after_stop(&self.program, self.folder, self.limit).await
    }
}
