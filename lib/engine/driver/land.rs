//! `Step::TakeInBase` and `Step::Land`.

use anyhow::Result;

use super::commit;
use super::job::Job;
use crate::error::of_one_task;
use crate::landing::Landed;
use crate::policy::event::{Blockage, Event, Finish, Merge};
use crate::policy::gate::Pass;
use crate::policy::step::Step;

pub(super) async fn take_in_base(job: &Job) -> Result<()> {
    job.record(Event::MergeStarted)?;
    let merge = job.landing.take_in_base(job.work()).await;
    let merge = merge.map_err(of_one_task)?;
    let mut events = Vec::new();
    if let Merge::Clean { base } = &merge {
        events.push(move_the_old_state(job, base).await?);
    }
    events.push(Event::BaseTakenIn { merge });
    job.run.recorder.decide(job.id(), |_| events)
}

/// The base that a job has taken in is its old state from then on.
async fn move_the_old_state(job: &Job, base: &str) -> Result<Event> {
    let workspace = &job.folder.workspace;
    let tree = workspace.tree_of_commit(base).await?;
    let old = job.state().ledger.old.clone();
    let changes = workspace.changes(&old, &tree).await?;
    let changes_work = !workspace.work_in(&changes).is_empty();
    Ok(Event::OldStateMoved { tree, changes_work })
}

pub(super) async fn land(job: &mut Job, pass: Pass) -> Result<()> {
    // The check may have rewritten tracked files, and it passed with them as they are now.
    let commit = commit::commit_the_finish(job).await?;
    let onto = match &job.state().sitting.merge {
        Some(Merge::Clean { base }) => Some(base.clone()),
        _ => None,
    };
    let finish = Finish { pass, onto, commit };
    // If a git hook has refused the work or changed it, the core has changed its mind. Otherwise
    // the finish stands from here on. A message that comes later waits for the next job.
    if !job.begin(&Step::Land(pass), |_| Event::LandingStarted(finish.clone()))? {
        return Ok(());
    }
    let landed = job.landing.land(&job.place, &finish).await;
    record(job, landed.map_err(of_one_task)?)
}

pub(super) fn record(job: &Job, landed: Landed) -> Result<()> {
    job.record(match landed {
        Landed::InPlace => Event::LeftInPlace,
        Landed::Merged { branch, commit } => Event::Merged { branch, commit },
        Landed::Pushed { branch, commit } => Event::Pushed { branch, commit },
        Landed::Blocked { branch, cause } => Event::LandingBlocked(Blockage { branch, cause }),
        Landed::No => Event::StepAbandoned,
    })
}
