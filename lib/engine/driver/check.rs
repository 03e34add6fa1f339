//! `Step::Check`.

use anyhow::Result;

use super::job::Job;
use super::observe;
use crate::engine::folder::Folder;
use crate::engine::{checks, ready};
use crate::landing::committing::Staging;
use crate::policy::check::{Files, Occasion, faults_the_worktree};
use crate::policy::event::Event;
use crate::wording::Notice;

pub(super) async fn check(job: &mut Job, occasion: Occasion) -> Result<()> {
    if occasion == Occasion::Checkout {
        return check_the_checkout(job).await;
    }
    if job.place.worktree.is_some() {
        Staging::of(job.work()).stage_artifacts_taken_over().await?;
        // The work, or the base that it has taken in, may have changed a lock file.
        ready::make_ready(&job.run, &mut job.folder, &job.place).await?;
    }
    let baseline = job.state().baseline.clone();
    let mut request = checks::Request::new(occasion, &job.checks);
    request.baseline = baseline.as_ref().filter(|_| job.rules.excuses_old_errors);
    if occasion != Occasion::First {
        request.first = job.first_runs();
        request.proof = job.rules.proof;
        // To be no worse than a red check, a check must get as far as that did.
        request.goes_on_after_a_failure = request.baseline.is_some_and(|first| !first.passed);
    }
    job.record(request.started(&job.run.recorder))?;
    let (mut check, runs) = checks::run(&job.run, &mut job.folder, &request).await?;
    check.runs = Some(job.runs.save(&runs)?);
    job.note_check()?;
    observe::save_artifacts(job, &check.tree, &check.artifacts).await?;
    // What the check wrote is no part of the work, so the work's fingerprint may differ now.
    job.known_fingerprint = None;
    // The check's own files were read anew.
    job.sorted_work.take();

    let tree = check.tree.clone();
    job.record(Event::CheckEnded(check))?;
    for report in runs.0.iter().flat_map(|run| &run.results.bad_reports) {
        job.run
            .warn_once(job.id(), &Notice::BadReport(report.clone()))?;
    }
    observe::record_facts(job, tree).await
}

/// Runs the project's check in the user's checkout. The job has the turn to merge meanwhile, and
/// takes it by the first event, so nothing may be awaited before that is recorded.
async fn check_the_checkout(job: &Job) -> Result<()> {
    let run = &job.run;
    let commands = checks::of_project(&run.settings);
    let request = checks::Request::new(Occasion::Checkout, &commands);
    job.record(request.started(&run.recorder))?;
    let mut folder = Folder::of_checkout(run, job.id()).await?;
    let theirs = folder.workspace.snapshot().await?;
    let workspace = &job.folder.workspace;
    let differences = workspace.changes(&job.tree(), &theirs).await?;
    let is_work = |path: &str| folder.workspace.is_work(path) && !workspace.is_ralphs(path);
    let files = match differences.iter().any(|change| is_work(&change.path)) {
        true => Files::Different,
        false => Files::Same,
    };
    let (mut check, runs) = checks::run(run, &mut folder, &request).await?;
    // The marks of a conflict can keep any check from starting.
    let has_conflicts = job.folder.project.repo.is_merging();
    check.faults_the_worktree =
        !has_conflicts && faults_the_worktree(&job.first_runs(), &runs, files);

    let red_commands = || job.state().baseline.as_ref().map(|known| known.red.len());
    let red_in_the_worktree = red_commands();
    job.record(Event::CheckEnded(check))?;
    // Work that the job has taken over may well be red where the checkout is not.
    let starts_from_nothing = job.place.unjudged_since.is_none();
    if starts_from_nothing && red_commands().is_some() && red_commands() < red_in_the_worktree {
        job.notice(&Notice::RedOnlyInTheWorktree)?;
    }
    Ok(())
}
