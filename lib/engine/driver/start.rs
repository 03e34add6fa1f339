//! `Step::Start`: starts a job, or takes it up where an earlier start left it.

use anyhow::Result;

use super::job::Job;
use super::observe;
use crate::engine::checks::{self, Command, Owner};
use crate::error::of_one_task;
use crate::policy::check::{Check, Occasion};
use crate::policy::conclusion::{Fault, Scope};
use crate::policy::event::{Event, JobStart, Mode};
use crate::policy::job::JobState;
use crate::policy::rules::Work;
use crate::policy::suspects::{self, CHECKOUT, Target};
use crate::wording::{Moment, Phrase};
use crate::{files, text};

pub(super) async fn start(job: &mut Job, afresh: bool) -> Result<()> {
    let earlier = job.run.state().jobs.get(job.id()).cloned();
    let earlier = earlier.unwrap_or_default();
    let artifacts = &mut job.folder.workspace.check_artifacts;
    artifacts.extend(earlier.check_artifacts.iter().cloned());
    set_up_the_place(job).await?;
    show_it_the_subtasks_work(job, &earlier).await?;

    let tree = job.folder.workspace.snapshot().await?;
    let checks = text::digest(checks::name(&job.checks, &job.run.recorder));
    // The targets are those from before the work, which the worker may have changed since.
    job.watch.targets = if checks == earlier.checks {
        earlier.targets
    } else {
        targets(job)
    };
    let has_base = !earlier.base.is_empty() && job.folder.project.repo.has(&earlier.base).await?;
    job.record(Event::JobStarted(JobStart {
        title: job.task.title.clone(),
        worker: job.worker.name().to_owned(),
        parent: job.task.parent.clone(),
        workspace: Some(workspace_name(job)),
        base: if has_base { earlier.base } else { tree.clone() },
        checkpoint: checkpoint(job, &tree).await?,
        thresholds: job.settings().thresholds(),
        checks,
        targets: job.watch.targets.clone(),
        plan: job.plan()?.count(),
        afresh,
        refusals: job.task.retry_count,
    }))?;
    // The suspects of a call that was cut off are found first, when that call is recovered.
    if job.state().is_cut_off {
        return Ok(());
    }
    observe::record_facts(job, tree).await
}

/// Returns the name under which the suspects of the job's folder are kept.
fn workspace_name(job: &Job) -> String {
    if job.folder.root() == job.run.project.layout.root {
        return CHECKOUT.to_owned();
    }
    match job.landing.base_branch() {
        Some(_) => format!("worktree of {}", job.id()),
        None => job.folder.root().display().to_string(),
    }
}

/// Saves the files as they are, unless this run must leave no trace.
async fn checkpoint(job: &Job, tree: &str) -> Result<Option<u64>> {
    let run = job.run.state().run.id;
    if job.settings().dry_run || job.run.state().run.start.mode == Mode::Question {
        return Ok(None);
    }
    let number = job.save_checkpoint(tree, Moment::StartOfRun(run)).await?;
    Ok(Some(number))
}

/// Returns the project's files that the job's check runs.
fn targets(job: &Job) -> Vec<Target> {
    let root = job.folder.root();
    let read = |path: &str| files::read(&root.join(path)).ok().flatten();
    let mut targets = Vec::new();
    for command in &job.checks {
        let relative = command
            .script
            .replace(&format!("{}/", root.display()), "./");
        targets.extend(suspects::targets(&relative, &read));
    }
    targets
}

/// A task that was split must see the work of its subtasks, which has landed on the base.
async fn show_it_the_subtasks_work(job: &Job, earlier: &JobState) -> Result<()> {
    let has_subtasks = matches!(job.rules.work, Work::Split(_)) && !earlier.split.work.is_empty();
    if has_subtasks && job.rules.takes_in_base && earlier.call.is_none() {
        // If this leaves conflicts, the gate finds them and refuses the finish.
        let merge = job.landing.take_in_base(job.work(&job.task.title)).await;
        merge.map_err(of_one_task)?;
    }
    Ok(())
}

/// Runs `worktree_setup` once in a place that was made for this job. The files that it writes are
/// no part of the work.
async fn set_up_the_place(job: &mut Job) -> Result<()> {
    let Some(note) = job.place.setup_note.clone() else {
        return Ok(());
    };
    if let Some(artifacts) = files::read(&note)? {
        let known = &mut job.folder.workspace.check_artifacts;
        known.extend(artifacts.lines().map(str::to_owned));
        return Ok(());
    }
    let Some(script) = job.settings().worktree_setup.clone() else {
        return Ok(());
    };
    let request = checks::Request {
        occasion: Occasion::Setup,
        commands: &[Command {
            script,
            limit: job.settings().verify_timeout,
            owner: Owner::Task,
        }],
        baseline: None,
        goes_on_after_a_failure: false,
    };
    job.folder.workspace.snapshot().await?;
    job.record(request.started(&job.run.recorder))?;
    let setup = checks::run(&job.run, &mut job.folder, &request).await?;
    job.record(Event::CheckEnded(setup.clone()))?;
    if !setup.passed() {
        return Err(setup_failed(job, &setup).into());
    }
    files::replace(&note, setup.artifacts.join("\n"))
}

/// It would fail for every task, so it ends the run.
fn setup_failed(job: &Job, setup: &Check) -> Fault {
    let verdict = job.phrase(Phrase::CheckVerdict(&setup.summary));
    Fault {
        scope: Scope::Run,
        cause: format!("`worktree_setup`: {verdict}"),
        hint: "mend it, and run `ralph work` again".to_owned(),
        details: job.wording().check_evidence(setup),
    }
}
