//! Ralph's own run of a check.

mod alone;
mod command;
mod commands;
mod installed;
mod output;
mod store;

use std::path::Path;
use std::time::Instant;

use anyhow::Result;

pub(super) use self::alone::Company;
use self::command::Log;
pub(super) use self::command::files_of;
pub(super) use self::commands::{
    Command, Owner, name, of_items, of_project, of_task, of_the_whole,
};
pub(super) use self::store::RunsStore;
use super::folder::Folder;
use super::run::Run;
use crate::policy::check::{Baseline, Check, CheckSummary, Checked, Occasion};
use crate::policy::errors::Errors;
use crate::policy::event::Event;
use crate::policy::proof::{CommandRun, Rigour, Runs};
use crate::policy::results::BadReport;
use crate::recorder::Recorder;

/// How many failed tests, and how many flaky ones, an event names.
const MAX_NAMED: usize = 50;

pub(super) struct Request<'a> {
    pub occasion: Occasion,
    pub commands: &'a [Command],
    /// How the project's commands failed before the work, if such failures are excused.
    pub baseline: Option<&'a Baseline>,
    /// The results of the first check. What passed there and fails here gets a second run.
    pub first: Runs,
    /// Whether trials follow, if the check is no worse than the baseline.
    pub proof: Rigour,
    /// Whether every command and every test is run, to learn all of their failures.
    pub goes_on_after_a_failure: bool,
}

impl<'a> Request<'a> {
    /// Asks for a check that is compared with no other.
    pub fn new(occasion: Occasion, commands: &'a [Command]) -> Self {
        Self {
            occasion,
            commands,
            baseline: None,
            first: Runs::default(),
            proof: Rigour::Off,
            goes_on_after_a_failure: true,
        }
    }

    /// Returns the event that must be recorded before the check is run.
    pub fn started(&self, recorder: &Recorder) -> Event {
        Event::CheckStarted {
            occasion: self.occasion,
            command: name(self.commands, recorder),
        }
    }

    fn result_of(&self, command: &Command, run: &CommandRun, errors: &Errors) -> Checked {
        let excuses = |baseline: &Baseline| baseline.excuses(run, errors, &self.first, self.proof);
        if run.passed() {
            Checked::Passed
        } else if command.owner == Owner::Project && self.baseline.is_some_and(excuses) {
            Checked::NoWorse
        } else {
            Checked::Failed
        }
    }
}

/// Runs a check. The folder's latest snapshot must be of the files as they are.
pub(super) async fn run(
    run: &Run,
    folder: &mut Folder,
    request: &Request<'_>,
) -> Result<(Check, Runs)> {
    let loops = run.state().run.loops_of(&folder.job);
    let log = run.logs.for_check(&folder.job, loops);
    let (mut check, runs) = run_commands(run, folder, request, &log).await?;
    (check.tree, check.artifacts) = folder.workspace.snapshot_after_a_check(&[]).await?;
    Ok((check, runs))
}

/// Runs the commands of a check on the files as they are. The result names no tree.
pub(super) async fn run_commands(
    run: &Run,
    folder: &Folder,
    request: &Request<'_>,
    log_path: &Path,
) -> Result<(Check, Runs)> {
    let log = Log::create(log_path)?;
    let began = Instant::now();
    let mut check = Check::passing(request.occasion, name(request.commands, &run.recorder));
    check.log = run.project.layout.relative(log_path);
    let mut runs = Runs::default();

    for command in request.commands {
        let (ran, errors) =
            run_unless_flaky(run, folder, command, request, &log, &mut check).await?;
        let result = request.result_of(command, &ran, &errors);
        if result != Checked::Passed {
            if request.occasion == Occasion::First {
                installed::refuse_if_missing(folder, request.commands, command, &ran)?;
            }
            if command.owner == Owner::Project {
                check.red.push((command.script.clone(), errors.clone()));
            }
        }
        // The first failure that is not excused is the one that the check reports.
        if result != Checked::Passed && check.summary.result != Checked::Failed {
            check.summary = CheckSummary {
                result,
                command: name(std::slice::from_ref(command), &run.recorder),
                exit_code: ran.exit_code,
                ..check.summary
            };
            check.output = ran.output.clone();
            check.errors = errors;
        }
        runs.0.push(ran);
        if result == Checked::Failed && !request.goes_on_after_a_failure {
            break;
        }
    }

    forgive_reports_of_other_commands(&mut runs);
    check.summary.seconds = began.elapsed().as_secs_f64();
    check.summary.tests = runs.totals();
    check.failed_tests = runs.failures();
    check.failed_tests.truncate(MAX_NAMED);
    check.flaky.truncate(MAX_NAMED);
    run.logs.prune(run, log.size()?).await;
    Ok((check, runs))
}

/// Runs a command, and once more if something fails that passed in the first check. What passes
/// then is noted in `check` as flaky.
async fn run_unless_flaky(
    run: &Run,
    folder: &Folder,
    command: &Command,
    request: &Request<'_>,
    log: &Log<'_>,
    check: &mut Check,
) -> Result<(CommandRun, Errors)> {
    let attempt =
        async || command::run(folder, command, log, request.goes_on_after_a_failure).await;
    let run_once = async || match command.owner {
        Owner::Setup => attempt().await,
        _ => run.company.run(attempt, |(ran, _)| ran.passed()).await,
    };
    let (ran, errors) = run_once().await?;
    let Some(first) = request.first.of(&command.script) else {
        return Ok((ran, errors));
    };
    let mut regressions = ran.regressions_since(first);
    if regressions.is_empty() {
        return Ok((ran, errors));
    }
    let (again, errors) = run_once().await?;
    regressions.retain(|test| again.passed() || again.has_passed(test));
    check.flaky.extend(regressions);
    Ok((again, errors))
}

/// The commands of a check share `test_report`, so it is enough that one of them writes a report.
fn forgive_reports_of_other_commands(runs: &mut Runs) {
    let is_absent =
        |report: &BadReport| matches!(report, BadReport::Missing { .. } | BadReport::Stale { .. });
    let lacks_a_report = |run: &CommandRun| run.results.bad_reports.iter().any(is_absent);
    let all_lack_one = runs.0.iter().all(lacks_a_report);
    // If none does, saying so once is enough.
    for run in runs.0.iter_mut().skip(usize::from(all_lack_one)) {
        run.results.bad_reports.retain(|report| !is_absent(report));
    }
}
