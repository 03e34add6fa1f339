//! Runs one command of a check, and reads what came of it.

use std::fs::File;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;

use super::output::Output;
use super::{Command, Owner};
use crate::engine::folder::Folder;
use crate::engine::logs;
use crate::exec::process::{self, Grace};
use crate::exec::stop::{self, Interrupted};
use crate::files;
use crate::policy::errors::Errors;
use crate::policy::proof::{CommandRun, Rigour};
use crate::policy::shell::with_honest_pipes;
use crate::policy::sides::{self, CheckFiles};
use crate::workspace::test_results::{Probe, Setup};

/// A line can get lost when a log is shortened under a running command, so that takes a flood.
const FLOOD_BYTES: u64 = 100 << 20;

/// The log that all commands of one check write to.
pub(super) struct Log<'a> {
    pub path: &'a Path,
    file: File,
}

impl<'a> Log<'a> {
    pub fn create(path: &'a Path) -> Result<Self> {
        let file = logs::create(path)?;
        Ok(Self { path, file })
    }

    pub fn size(&self) -> Result<u64> {
        Ok(self.file.metadata()?.len())
    }
}

/// Runs a command, whose output goes to the end of the log. With `goes_on`, its runner is asked to
/// go on after a failure. Returns the run, and the errors that it printed if it failed.
pub(super) async fn run(
    folder: &Folder,
    command: &Command,
    log: &Log<'_>,
    goes_on: bool,
) -> Result<(CommandRun, Errors)> {
    let settings = &folder.settings;
    let files = files_of(folder.root(), &command.script);
    let probe = Probe::prepare(&Setup {
        script: &command.script,
        root: folder.root(),
        scratch: folder.scratch(),
        exports: &folder.exports(),
        report_globs: &settings.test_report,
        goes_on_after_a_failure: goes_on,
    })?;
    let mut program = folder.shell(&with_honest_pipes(&command.script));
    // With the proof off, the command gets nothing but the user's own environment.
    if settings.proof != Rigour::Off && command.owner != Owner::Setup {
        program.env.extend(probe.env());
    }

    let output = Output::from_here_on(log.path)?;
    let outputs = [log.file.try_clone()?, log.file.try_clone()?];
    let began = Instant::now();
    let start = log.size()?;
    let max_bytes = logs::max_bytes_of_one(settings);
    let must_end = || {
        logs::shorten(log.path, start, max_bytes.max(FLOOD_BYTES));
        (stop::requests() > 0 || began.elapsed() >= command.limit).then_some(())
    };
    let exit = process::supervise(&program, folder.root(), outputs, Grace::Brief, must_end).await?;
    logs::shorten(log.path, start, max_bytes);
    if exit.cut.is_some() && stop::requests() > 0 {
        return Err(Interrupted.into());
    }

    let mut run = CommandRun {
        script: command.script.clone(),
        is_own: command.owner != Owner::Project,
        item: command.item(),
        files,
        exit_code: exit.cut.is_none().then_some(exit.code),
        ..CommandRun::default()
    };
    // The output may be of any size, and other jobs must not wait for it to be read.
    let read = move || {
        run.results = probe.read(output.reader()?);
        let mut errors = Errors::default();
        if !run.passed() {
            let failure = output.read_failure()?;
            run.lacks_something = failure.lacks_something;
            run.output = failure.excerpt;
            errors = failure.errors;
        }
        Ok((run, errors))
    };
    tokio::task::spawn_blocking(read).await?
}

/// Returns what a command consists of, by the files as they are.
pub(in crate::engine) fn files_of(root: &Path, script: &str) -> CheckFiles {
    let read = |path: &str| {
        let path = root.join(path);
        if path.is_file() {
            // A file that is no text is still there.
            return Some(files::read(&path).ok().flatten().unwrap_or_default());
        }
        path.exists().then(String::new)
    };
    let relative = script.replace(&format!("{}/", root.display()), "./");
    sides::check_files(&relative, &read)
}
