//! What a run does in the user's own checkout, apart from its jobs.

use std::path::Path;

use anyhow::Result;

use super::checks::RunsStore;
use super::folder::Folder;
use super::run::{Engine, Run};
use super::{checks, holdout, ready, suspects};
use crate::error::problem;
use crate::policy::check::{Check, Occasion};
use crate::policy::event::{Event, Facts, Mode, RUN};
use crate::policy::proof::{Runs, Trial, TrialEnd};
use crate::policy::suspects::CHECKOUT;
use crate::project::Project;
use crate::wording::Notice;
use crate::workspace::git::Repo;

/// The folders that hold nothing but Ralph's files and the queue's, as `git status` names them.
const OWN_FOLDERS: [&str; 2] = [".ralph/", "tasks/"];

/// Starts the branch that the `branch` setting names, unless that is checked out already.
pub(super) async fn switch_branch(run: &Run) -> Result<()> {
    let repo = &run.project.repo;
    let Some(name) = run
        .settings
        .branch
        .as_ref()
        .filter(|_| !run.settings.worktree)
    else {
        return Ok(());
    };
    if repo.private {
        let cause = "`--branch` needs a git repository";
        return Err(problem(cause, "run `git init` first"));
    }
    if repo.branch().await?.as_ref() == Some(name) {
        return Ok(());
    }
    let switch = repo.git(["switch", "-q", &format!("--create={name}")]);
    switch.run().await.map_err(|error| {
        problem(
            format!("cannot start the branch `{name}`: {error}"),
            "give a new and valid name, or `git switch` to the branch first",
        )
    })?;
    run.head.accept();
    Ok(())
}

/// Returns a project that can be worked on without leaving a trace. If it has no repository, it
/// gets one in `scratch`, and not in the user's state directory.
pub(super) async fn without_a_trace(mut project: Project, scratch: &Path) -> Result<Project> {
    if project.repo.private {
        project.repo = Repo::private(&project.layout.root, scratch);
        project.prepare().await?;
    }
    Ok(project)
}

pub(super) async fn warn_of_uncommitted_changes(engine: &Engine) -> Result<()> {
    let run = &engine.run;
    let changes_the_checkout = !matches!(
        run.state().run.start.mode,
        Mode::Bus | Mode::Issues | Mode::Question
    );
    if run.project.repo.private || !changes_the_checkout {
        return Ok(());
    }
    let scope = run.project.scope(&run.settings);
    let mut paths = run.project.repo.uncommitted().await?;
    paths.retain(|path| {
        let is_ralphs = scope.control.contains(path) || scope.generated.contains(path);
        !is_ralphs && !OWN_FOLDERS.contains(&path.as_str())
    });
    if paths.is_empty() {
        return Ok(());
    }
    let landing = &engine.landing;
    let is_work_done_elsewhere = landing.base_branch().or(landing.own_branch()).is_some();
    let notice = Notice::Uncommitted {
        paths,
        is_work_done_elsewhere,
    };
    run.recorder.notice(RUN, &notice)
}

/// Runs the check and the hidden tests on all the work that has landed, and sees which suspects
/// still stand.
pub(super) async fn inspect(engine: &Engine) -> Result<()> {
    let run = &engine.run;
    let mut folder = match engine.landing.open_the_whole().await? {
        Some(place) => ready::open(run, RUN, &place).await?,
        None => Folder::of_checkout(run, RUN).await?,
    };
    let mut events = Vec::new();
    let mut tree = folder.workspace.snapshot().await?;
    let commands = checks::of_the_whole(&engine.source.closing_checks()?, &run.settings);
    if !commands.is_empty() {
        let check = check(run, &mut folder, &commands).await?;
        tree = check.tree.clone();
        events.push(Event::CheckEnded(check));
    }
    if run.settings.holdout.is_some() && run.state().run.failed_in_checkout.is_none() {
        let end = run_the_holdout(run, &mut folder).await?;
        tree = end.tree.clone();
        events.push(Event::TrialEnded(end));
    }

    let standing = run.state().suspects.of(CHECKOUT).to_vec();
    let watch = suspects::watch(&run.settings)?;
    let judge = suspects::Judge {
        workspace: &folder.workspace,
        watch: &watch,
        wording: run.recorder.wording(),
        job_changed_files: true,
    };
    let suspects = judge.still_standing(&standing, &tree).await?;
    if suspects != standing {
        events.push(Event::SuspectsChanged { suspects });
    }
    events.push(Event::FactsObserved(Facts {
        tree,
        ..Facts::default()
    }));
    run.recorder.decide(RUN, |_| events)
}

/// Runs the project's check. After a task has failed, its result is held against that task's
/// baseline.
async fn check(run: &Run, folder: &mut Folder, commands: &[checks::Command]) -> Result<Check> {
    let failed = run.state().run.failed_in_checkout.clone();
    let mut request = checks::Request::new(Occasion::Whole, commands);
    if let Some(task) = &failed {
        request.baseline = Some(&task.baseline);
        request.first = RunsStore::of_job(&run.store, &task.id).of_baseline(&task.baseline);
    } else if run.state().run.last_finish_was_green {
        request.first = Runs::passing(&run.settings.verify);
    }
    run.recorder.record(RUN, request.started(&run.recorder))?;
    let (check, _) = checks::run(run, folder, &request).await?;
    Ok(check)
}

async fn run_the_holdout(run: &Run, folder: &mut Folder) -> Result<TrialEnd> {
    let trial = Trial::Holdout;
    run.recorder
        .record(RUN, Event::TrialStarted { trial, files: 0 })?;
    let result = holdout::run(run, folder).await?;
    let (tree, artifacts) = folder.workspace.snapshot_after_a_check(&[]).await?;
    Ok(TrialEnd {
        trial,
        result,
        tree,
        artifacts,
    })
}
