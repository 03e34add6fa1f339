//! Ralph's own run of a check.

mod installed;
mod output;

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use self::output::Output;
use super::folder::Folder;
use super::logs;
use super::run::Run;
use crate::exec::process::{self, Grace};
use crate::exec::stop::{self, Interrupted};
use crate::policy::check::{Baseline, Check, CheckSummary, Checked, CommandFailure, Occasion};
use crate::policy::errors::Errors;
use crate::policy::event::Event;
use crate::policy::tasks::Task;
use crate::project::settings::Settings;
use crate::recorder::Recorder;
use crate::wording::Phrase;

/// One shell command of a check.
#[derive(Clone, Debug)]
pub(super) struct Command {
    pub script: String,
    pub limit: Duration,
    pub owner: Owner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    /// It is one of the `verify` setting, and may have been red before the task.
    Project,
    /// It is the task's own, and must pass whatever it did before.
    Task,
}

pub(super) fn of_project(settings: &Settings) -> Vec<Command> {
    let command = |script: &String| Command {
        script: script.clone(),
        limit: settings.verify_timeout,
        owner: Owner::Project,
    };
    settings.verify.iter().map(command).collect()
}

/// Returns a task's own command, if it has one, and then the project's.
pub(super) fn of_task(task: &Task, settings: &Settings) -> Vec<Command> {
    let mut commands = of_project(settings);
    if let Some(script) = &task.verify_cmd {
        let own_limit = task.verify_timeout.map(Duration::from_secs_f64);
        let own = Command {
            script: script.clone(),
            limit: own_limit.unwrap_or(settings.verify_timeout),
            owner: Owner::Task,
        };
        commands.insert(0, own);
    }
    commands
}

/// Lists commands as people and the worker are shown them.
pub(super) fn name(commands: &[Command], recorder: &Recorder) -> String {
    let scripts: Vec<&str> = commands.iter().map(|command| &*command.script).collect();
    recorder.phrase(Phrase::Commands(&scripts))
}

pub(super) struct Request<'a> {
    pub occasion: Occasion,
    pub commands: &'a [Command],
    /// How the project's commands failed before the work, if such failures are excused.
    pub baseline: Option<&'a Baseline>,
    /// Whether every command is run, to learn all of their errors.
    pub goes_on_after_a_failure: bool,
}

impl Request<'_> {
    /// Returns the event that must be recorded before the check is run.
    pub fn started(&self, recorder: &Recorder) -> Event {
        Event::CheckStarted {
            occasion: self.occasion,
            command: name(self.commands, recorder),
        }
    }

    fn result_of(&self, command: &Command, failure: &CommandFailure) -> Checked {
        let excuses = |baseline: &Baseline| baseline.excuses(&command.script, failure);
        if command.owner == Owner::Project && self.baseline.is_some_and(excuses) {
            Checked::NoWorse
        } else {
            Checked::Failed
        }
    }
}

/// Runs a check. The folder's latest snapshot must be of the files as they are.
pub(super) async fn run(run: &Run, folder: &mut Folder, request: &Request<'_>) -> Result<Check> {
    let loops = run.state().run.loops_of(&folder.job);
    let log_path = run.logs.for_check(&folder.job, loops);
    let log = logs::create(&log_path)?;
    let began = Instant::now();
    let mut check = Check {
        occasion: request.occasion,
        summary: CheckSummary {
            result: Checked::Passed,
            command: name(request.commands, &run.recorder),
            exit_code: Some(0),
            seconds: 0.0,
        },
        tree: String::new(),
        log: run.project.layout.relative(&log_path),
        output: String::new(),
        errors: Errors::default(),
        red: Vec::new(),
        artifacts: Vec::new(),
    };

    for command in request.commands {
        let Some((failure, excerpt)) = run_command(folder, command, &log, &log_path).await? else {
            continue;
        };
        if request.occasion == Occasion::First {
            installed::refuse_if_missing(folder, request.commands, command, &failure, &excerpt)?;
        }
        if command.owner == Owner::Project {
            let errors = failure.errors.clone();
            check.red.push((command.script.clone(), errors));
        }
        // The first failure that is not excused is the one that the check reports.
        if check.summary.result != Checked::Failed {
            check.summary.result = request.result_of(command, &failure);
            check.summary.command = name(std::slice::from_ref(command), &run.recorder);
            check.summary.exit_code = failure.exit_code;
            check.output = excerpt;
            check.errors = failure.errors;
        }
        if check.summary.result == Checked::Failed && !request.goes_on_after_a_failure {
            break;
        }
    }
    check.summary.seconds = began.elapsed().as_secs_f64();

    let workspace = &mut folder.workspace;
    check.artifacts = workspace.new_files().await?;
    workspace.check_artifacts.extend(check.artifacts.clone());
    check.tree = workspace.snapshot().await?;
    run.logs.prune(run, log.metadata()?.len()).await;
    Ok(check)
}

/// Runs one command, whose output goes to the end of the log. Unless it passes, returns how it
/// failed and an excerpt of its output.
async fn run_command(
    folder: &Folder,
    command: &Command,
    log: &File,
    log_path: &Path,
) -> Result<Option<(CommandFailure, String)>> {
    let output = Output::from_here_on(log_path)?;
    let outputs = [log.try_clone()?, log.try_clone()?];
    let began = Instant::now();
    let must_end = || (stop::requests() > 0 || began.elapsed() >= command.limit).then_some(());
    let program = folder.shell(&command.script);
    let exit = process::supervise(&program, folder.root(), outputs, Grace::Brief, must_end).await?;

    let exit_code = match exit.cut {
        Some(()) if stop::requests() > 0 => return Err(Interrupted.into()),
        Some(()) => None,
        None if exit.code == 0 => return Ok(None),
        None => Some(exit.code),
    };
    // The output may be of any size, and other jobs must not wait for it to be read.
    let read = tokio::task::spawn_blocking(move || output.read_failure(exit_code));
    Ok(Some(read.await?))
}
