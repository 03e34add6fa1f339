//! `ralph` and `ralph work`, which start the engine, and their dry runs.

use std::rc::Rc;

use anyhow::Result;
use ralph::engine;
use ralph::policy::tasks;
use ralph::project::Project;
use ralph::project::settings::Settings;
use ralph::source::issues::{self, Scope};
use ralph::source::{plan, queue};

use super::project_and_settings;
use crate::args::RunArgs;
use crate::view::console::{Console, Silent};
use crate::view::dry_run;
use crate::{exit, launch, view};

/// `ralph`: works the project's plan, or a goal, to an outcome.
pub async fn plan(args: RunArgs) -> Result<u8> {
    let (project, settings) = project_and_settings(&args.flags).await?;
    // In a settings file, `issues` is for `ralph work`.
    let names_issues = match settings.issue {
        Some(_) => settings.opens_pull_requests() || settings.is_a_flag("issues"),
        None => settings.is_a_flag("issues"),
    };
    if let Some(mut scope) = Scope::of(&settings).filter(|_| names_issues) {
        if let Scope::Issue(_, label) = &mut scope {
            label.take_if(|_| !settings.is_a_flag("issues"));
        }
        return issues(project, settings, scope, &args).await;
    }
    if settings.dry_run {
        dry_run::settings(&settings);
        let preview = engine::preview_plan(project, settings, Rc::new(Silent)).await?;
        dry_run::first_call(&preview.command_line, &preview.message);
        return Ok(exit::SUCCESS);
    }
    // A project that is not ready is refused here, where the user sees it, and not after a launch.
    if settings.issue.is_none() {
        plan::survey(&project, &settings)?;
    }
    if let Some(code) = launched(&args, &project).await? {
        return Ok(code);
    }
    run_plan(project, settings, &args).await
}

/// Works a plan in this process, and returns the exit code of its outcome.
pub(super) async fn run_plan(project: Project, settings: Settings, args: &RunArgs) -> Result<u8> {
    let console = Console::new(&settings, args.json);
    let ending = engine::work_plan(project, settings, console).await?;
    Ok(ending.outcome.exit_code())
}

/// `ralph work`: works the queue to its end.
pub async fn queue(args: RunArgs) -> Result<u8> {
    let (project, settings) = project_and_settings(&args.flags).await?;
    if let Some(scope) = Scope::of(&settings) {
        return issues(project, settings, scope, &args).await;
    }
    if settings.dry_run {
        let tasks = queue::survey(&project, &settings)?;
        dry_run::settings(&settings);
        dry_run::ready_tasks(tasks::ready(&tasks, &[]));
        return Ok(exit::SUCCESS);
    }
    // The run surveys the queue itself. Before a launch, that is done here too, where the user
    // sees what is wrong.
    if args.monitor || args.detach {
        queue::survey(&project, &settings)?;
    }
    if let Some(code) = launched(&args, &project).await? {
        return Ok(code);
    }
    let console = Console::new(&settings, args.json);
    let ending = engine::work_queue(project, settings, console).await?;
    Ok(ending.outcome.exit_code())
}

/// Takes issues to their pull requests.
async fn issues(project: Project, settings: Settings, scope: Scope, args: &RunArgs) -> Result<u8> {
    if settings.dry_run {
        let listing = issues::due(&project, &settings, &scope).await?;
        dry_run::settings(&settings);
        for error in &listing.errors {
            exit::report(error);
        }
        view::forge::due(&listing.due);
        return Ok(exit::SUCCESS);
    }
    if let Some(code) = launched(args, &project).await? {
        return Ok(code);
    }
    let console = Console::new(&settings, args.json);
    let ending = engine::work_issues(project, settings, console, scope).await?;
    Ok(ending.outcome.exit_code())
}

/// Starts the run elsewhere if `--monitor` or `--detach` asks for that, and returns this process's
/// exit code. Returns `None` if the run is to take place in this process.
pub async fn launched(args: &RunArgs, project: &Project) -> Result<Option<u8>> {
    if args.launched {
        Ok(None)
    } else if args.monitor {
        launch::in_tmux()?;
        Ok(Some(exit::SUCCESS))
    } else if args.detach {
        Ok(Some(launch::detach(project).await?))
    } else {
        Ok(None)
    }
}
