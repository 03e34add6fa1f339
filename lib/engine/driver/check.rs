//! `Step::Check`.

use anyhow::Result;

use super::job::Job;
use super::observe;
use crate::engine::checks;
use crate::engine::folder::Folder;
use crate::policy::check::Occasion;
use crate::policy::event::Event;
use crate::wording::Notice;

pub(super) async fn check(job: &mut Job, occasion: Occasion) -> Result<()> {
    if occasion == Occasion::Checkout {
        return check_the_checkout(job).await;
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
    job.landing.prepare_check(job.work(&job.task.title)).await?;
    let (mut check, runs) = checks::run(&job.run, &mut job.folder, &request).await?;
    check.runs = Some(job.runs.save(&runs)?);
    job.landing.note_check(&job.place)?;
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
    folder.workspace.snapshot().await?;
    let (check, _) = checks::run(run, &mut folder, &request).await?;

    let red_commands = || job.state().baseline.as_ref().map(|known| known.red.len());
    let red_in_the_worktree = red_commands();
    job.record(Event::CheckEnded(check))?;
    if red_commands() < red_in_the_worktree {
        job.notice(&Notice::RedOnlyInTheWorktree)?;
    }
    Ok(())
}
