//! The commands that get a user started: `setup`, `init`, `import`, `migrate` and `demo`.

use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result};
use ralph::authoring::scaffold::{self, Seed};
use ralph::authoring::{demo, import, migrate, plan};
use ralph::error::problem;
use ralph::exec::process::RALPH;
use ralph::project::Project;
use ralph::project::layout::Layout;
use ralph::project::settings::{self, Raw, Settings};
use ralph::recorder::Listener;

use super::enable::{self, Questions};
use super::inspect::run_lock;
use super::{here, manual, work};
use crate::args::enable::EnableArgs;
use crate::args::{Flags, ImportArgs, RunArgs, entry};
use crate::view::console::Console;
use crate::view::start::DemoWorker;
use crate::view::status::RunLock;
use crate::{exit, internal, view};

/// `ralph setup`: makes a new project in `folder`.
pub async fn setup(folder: &Path, flags: &Flags) -> Result<u8> {
    let mut settings = Settings::default();
    settings.apply(&flags.0)?;
    let seed = Seed {
        goal: settings.goal.clone().unwrap_or_default(),
        checks: settings.verify.clone(),
        tools: settings.allowed_tools.clone(),
        ..Seed::default()
    };
    let written = scaffold::setup(folder, seed, &settings, &[]).await?;
    view::start::set_up(&written);
    Ok(exit::SUCCESS)
}

/// `ralph init`: makes an empty folder a new project, and adopts any other folder.
pub async fn init(args: EnableArgs, leading: &Flags) -> Result<u8> {
    let folder = here()?;
    let is_a_repository = !Project::of(Layout::at(&folder)).await?.repo.private;
    let has_flags_of_enable = args.from.is_some() || args.prd.is_some() || args.json || args.quiet;
    if is_a_repository || has_flags_of_enable || !plan::is_empty_folder(&folder) {
        return enable::run(args, leading, Questions::Allowed).await;
    }
    setup(&folder, &leading.followed_by(args.flags)).await
}

/// `ralph import`: turns a requirements document into a new project.
pub async fn import(args: ImportArgs, flags: &Flags) -> Result<u8> {
    let Some(source) = args.source else {
        return manual::import_help();
    };
    let settings = settings::load(&here()?, &flags.0)?;
    if settings.dry_run {
        return Err(problem(
            "an import has no dry run",
            "`--no-model` imports without a call",
        ));
    }
    // The importer calls the worker only if it is given a listener for that call.
    let listener: Option<Rc<dyn Listener>> = if args.no_model {
        None
    } else {
        Some(Console::new(&settings, false))
    };
    let imported = import::import(&source, args.name, settings, listener).await?;
    view::start::imported(&imported);
    Ok(exit::SUCCESS)
}

/// `ralph migrate`: moves a flat project's Ralph files under `.ralph/`.
pub async fn migrate(folder: &Path) -> Result<u8> {
    let root = folder
        .canonicalize()
        .with_context(|| format!("cannot use {}", folder.display()))?;
    let project = Project::of(Layout::at(&root)).await?;
    if run_lock(&project) == RunLock::Held {
        return Err(problem(
            "a run holds this project",
            "end it with `ralph stop` first",
        ));
    }
    let settings = settings::load(&root, &[])?;
    match migrate::migrate(&root, &settings).await? {
        Some(migrated) => view::start::migrated(&migrated),
        None => view::start::nothing_to_migrate(&root),
    }
    Ok(exit::SUCCESS)
}

/// `ralph demo`: makes a small project in a temporary folder, which is kept, and works it.
pub async fn demo(args: RunArgs) -> Result<u8> {
    let parent = tempfile::Builder::new().prefix("ralph-demo-").tempdir()?;
    let folder = parent.keep().canonicalize()?.join("cart");
    demo::create(&folder).await?;

    let worker = if args.flags.has("worker") || args.flags.has("command") {
        DemoWorker::Real
    } else {
        DemoWorker::Scripted
    };
    let settings = match worker {
        DemoWorker::Real => settings::load(&folder, &args.flags.0)?,
        DemoWorker::Scripted => scripted_settings(&folder, &args.flags)?,
    };
    view::start::demo(worker, &folder);
    let project = Project::of(Layout::at(&folder)).await?;
    work::run_plan(project, settings, &args).await
}

/// Returns settings in which Ralph itself plays the worker. The user's environment and
/// configuration are left out, so that they cannot select a worker that is billed.
fn scripted_settings(folder: &Path, flags: &Flags) -> Result<Settings> {
    let command = vec![RALPH.display().to_string(), internal::DEMO_WORKER.into()];
    let mut settings = Settings::default();
    settings.apply_project_files(folder)?;
    settings.apply(&[
        entry("worker", Raw::Text("command".into())),
        entry("command", Raw::List(command)),
    ])?;
    settings.apply(&flags.0)?;
    Ok(settings)
}
