//! `ralph doctor`: checks all that a run needs, without a call to a model.

use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Error, Result};

use super::enable::{CheckResult, CheckRun, try_check};
use crate::error::problem;
use crate::exec::process::{self, Captured, Program};
use crate::forge::Origin;
use crate::journal::Journal;
use crate::policy::plan::Count;
use crate::policy::results::TestResults;
use crate::project::Project;
use crate::project::layout::Layout;
use crate::project::queue::Queue;
use crate::project::settings::{self, Entry, Settings};
use crate::source::queue::survey;
use crate::text;
use crate::worker::{self, Worker};
use crate::workspace::git::Git;

/// How long the worker's CLI may take to give its version, or to say whether it is signed in.
const PROBE_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_VERSION_BYTES: usize = 100;

/// One thing that the doctor found.
pub enum Finding {
    /// Git runs.
    Git { version: String },
    /// The settings can be read, and this many are not at their defaults.
    Settings { given: usize },
    /// Something in the settings has no effect.
    SettingsWarning(String),
    /// The worker is installed, and can honour the settings.
    Worker {
        name: &'static str,
        version: Option<String>,
        remarks: Vec<String>,
    },
    /// The worker says that it is signed in.
    SignedIn,
    /// The worker cannot tell whether it is signed in without a call.
    SignInUnknown,
    /// The forge accepts the token, and its account may push if the work needs that.
    Forge { repository: String, login: String },
    /// The project says what to do.
    Work(Work),
    /// No `verify` is set.
    NoCheck,
    /// One command of `verify` was run.
    Check(CheckRun),
    /// What that command said about its tests.
    Evidence(TestResults),
    /// The sandbox starts.
    SandboxWorks,
    /// The sandbox does not start, but the settings do not ask for it.
    UnusedSandboxBroken(Error),
    /// Something that a run needs does not work.
    Broken { part: Part, error: Error },
}

impl Finding {
    /// Returns whether this would keep a run from working.
    pub fn is_failure(&self) -> bool {
        match self {
            Self::Broken { .. } => true,
            Self::Check(run) => matches!(run.result, CheckResult::NotInstalled { .. }),
            _ => false,
        }
    }

    fn broken(part: Part, error: Error) -> Self {
        Self::Broken { part, error }
    }
}

/// The things that a run needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Git,
    Settings,
    Worker,
    SignIn,
    Forge,
    Plan,
    Journal,
    Check,
    Sandbox,
}

/// What a run of the project would work on.
pub enum Work {
    Issue(u64),
    LabelledIssues(String),
    Queue { tasks: usize },
    Plan { file: String, items: Count },
}

/// Examines the project that `folder` is in. A check may take minutes, so each finding goes to
/// `report` as soon as it is made.
pub async fn examine(folder: &Path, flags: &[Entry], mut report: impl FnMut(Finding)) {
    report(examine_git(folder).await);

    let layout = Layout::find(folder);
    let settings = examine_settings(&layout.root, flags, &mut report);
    match open_worker(&settings, &layout.root).await {
        Ok(worker) => {
            report(describe_worker(&*worker, &settings, &layout.root).await);
            report(examine_sign_in(&*worker, &layout.root).await);
        }
        Err(error) => report(Finding::broken(Part::Worker, error)),
    }

    let Ok(project) = Project::of(layout).await else {
        return;
    };
    let work = find_work(&project, &settings);
    let pushes = settings.opens_pull_requests() || matches!(work, Ok(Work::LabelledIssues(_)));
    // This comes before the checks, since signing in keeps the token from them.
    if pushes || settings.issue.is_some() {
        let finding = examine_forge(&project, &settings, pushes).await;
        report(finding.unwrap_or_else(|error| Finding::broken(Part::Forge, error)));
    }
    match work {
        Ok(work) => report(Finding::Work(work)),
        Err(error) => report(Finding::broken(Part::Plan, error)),
    }
    if let Err(error) = Journal::existing(&project.repo.store) {
        report(Finding::broken(Part::Journal, error));
    }
    examine_checks(&project.layout.root, &settings, &mut report).await;
    report(examine_sandbox(&project, &settings).await);
}

async fn examine_git(folder: &Path) -> Finding {
    match Git::at(folder, ["--version"]).text().await {
        Ok(version) => Finding::Git { version },
        Err(error) => Finding::broken(Part::Git, error),
    }
}

/// Returns the project's settings. If they cannot be read, it returns the defaults, so that the
/// rest can still be examined.
fn examine_settings(root: &Path, flags: &[Entry], report: &mut impl FnMut(Finding)) -> Settings {
    let settings = match settings::load(root, flags) {
        Ok(settings) => settings,
        Err(error) => {
            report(Finding::broken(Part::Settings, error));
            return Settings::default();
        }
    };
    let given = settings.given.len();
    report(Finding::Settings { given });
    for warning in &settings.warnings {
        report(Finding::SettingsWarning(warning.clone()));
    }
    settings
}

async fn open_worker(settings: &Settings, root: &Path) -> Result<Rc<dyn Worker>> {
    let worker = worker::open(settings, root).await?;
    worker::check_abilities(&*worker, settings)?;
    Ok(worker)
}

async fn describe_worker(worker: &dyn Worker, settings: &Settings, root: &Path) -> Finding {
    Finding::Worker {
        name: worker.name(),
        version: version_of(worker, root).await,
        remarks: worker.remarks(settings),
    }
}

async fn version_of(worker: &dyn Worker, root: &Path) -> Option<String> {
    let output = probe(worker.version_check(), root).await?;
    let first_line = output.stdout.lines().next()?;
    Some(text::line(first_line, MAX_VERSION_BYTES))
}

async fn examine_sign_in(worker: &dyn Worker, root: &Path) -> Finding {
    let Some(output) = probe(worker.sign_in_check(), root).await else {
        return Finding::SignInUnknown;
    };
    if output.code == Some(0) {
        return Finding::SignedIn;
    }
    let error = problem("the worker is not signed in", worker.sign_in());
    Finding::broken(Part::SignIn, error)
}

/// Runs one of the worker's commands. Returns `None` if it has no such command, or that cannot
/// be started.
async fn probe(command: Option<Program>, root: &Path) -> Option<Captured> {
    process::capture(&command?, root, PROBE_TIMEOUT).await.ok()
}

async fn examine_forge(project: &Project, settings: &Settings, pushes: bool) -> Result<Finding> {
    let origin = Origin::connect(project, settings).await?;
    let login = match pushes {
        true => origin.login_that_may_push().await?,
        false => origin.login(),
    };
    Ok(Finding::Forge {
        repository: origin.forge.location().page(),
        login: login.to_owned(),
    })
}

fn find_work(project: &Project, settings: &Settings) -> Result<Work> {
    if let Some(number) = settings.issue {
        return Ok(Work::Issue(number));
    }
    let layout = &project.layout;
    let has_prompt = layout.root.join(layout.prompt()).exists();
    let has_a_plan = has_prompt || settings.plan.is_some();
    // In a settings file, `issues` is for `ralph work`, and plain `ralph` still works the plan.
    if let Some(label) = &settings.issues
        && (settings.is_a_flag("issues") || !has_a_plan)
    {
        return Ok(Work::LabelledIssues(label.clone()));
    }
    if Queue::of(project).exists() && !has_a_plan {
        let tasks = survey(project, settings)?.len();
        return Ok(Work::Queue { tasks });
    }
    layout.check_written(settings)?;
    Ok(Work::Plan {
        file: layout.plan_in_use(settings),
        items: layout.read_plan(settings)?.count(),
    })
}

async fn examine_checks(root: &Path, settings: &Settings, report: &mut impl FnMut(Finding)) {
    if settings.verify.is_empty() {
        report(Finding::NoCheck);
    }
    for command in &settings.verify {
        match try_check(root, command, settings).await {
            Ok(run) => {
                let evidence = run.evidence().cloned();
                report(Finding::Check(run));
                if let Some(tests) = evidence {
                    report(Finding::Evidence(tests));
                }
            }
            Err(error) => report(Finding::broken(Part::Check, error)),
        }
    }
}

async fn examine_sandbox(project: &Project, settings: &Settings) -> Finding {
    let without_writable_folders = Settings {
        sandbox_writable: Vec::new(),
        ..settings.clone()
    };
    match worker::sandbox_for(&without_writable_folders, &project.repo, Vec::new()).await {
        Ok(_) => Finding::SandboxWorks,
        Err(error) if settings.sandbox => Finding::broken(Part::Sandbox, error),
        Err(error) => Finding::UnusedSandboxBroken(error),
    }
}
