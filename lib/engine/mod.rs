//! The engine does what the core decides, and records what came of it.
//!
//! - `scheduler` does the steps of a run, which `policy::scheduler::next` chooses.
//! - `driver` does the steps of a job, which `policy::next::next` chooses.
//! - `run` holds what the jobs of one run share.
//! - `forge_runs` starts the runs for issues and pull requests, and `submission` hands a branch in.
//! - `morning` does what a person asks of finished work: diff, merge, undo and clean.
//!
//! Each function of this file starts one kind of run: it picks a source and a landing, and leaves
//! the rest to those three.

pub mod allowing;
mod announcer;
mod checkout;
mod checks;
pub mod control;
mod driver;
mod folder;
mod forge_runs;
mod freshness;
mod head;
mod hold;
mod holdout;
mod hooks;
mod logs;
mod manner;
pub mod morning;
mod phone;
pub(crate) mod question;
mod ready;
mod review;
pub mod rollback;
mod run;
mod scheduler;
mod submission;
mod suspects;
pub mod tool_hook;
mod whereabouts;

use std::rc::Rc;

use anyhow::Result;

pub use self::driver::Preview;
pub use self::forge_runs::work_issues;
pub use self::freshness::is_proof_out_of_date;
use self::hold::Hold;
use self::manner::Manner;
pub use self::review::review_last_finish;
use self::run::Run;
pub use self::whereabouts::{Whereabouts, items_on_the_branch, whereabouts};
use crate::landing::own_branch::{branch_for, instructions};
use crate::landing::{InPlace, Landing, MergeIntoBranch, OwnBranch};
use crate::policy::event::{ITEMS, QUEUE};
use crate::policy::outcome::Ending;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::recorder::Listener;
use crate::room::Room;
use crate::source::bus::{BusSource, Service};
use crate::source::plan::{self, ItemSource, PlanSource, Ticks};
use crate::source::queue::{self, QueueSource};
use crate::worker;

/// Works the project's plan, or the goal that the settings give, to an outcome.
pub async fn work_plan(
    project: Project,
    mut settings: Settings,
    listener: Rc<dyn Listener>,
) -> Result<Ending> {
    let origin = forge_runs::sign_in(&project, &mut settings, &*listener).await?;
    plan::survey(&project, &settings)?;
    let run = Run::new(
        morning::take_hold(&project).await?,
        project,
        settings,
        listener,
    );
    // What cannot work at all is refused before a run is recorded.
    let worker = run.worker(&run.settings).await?;
    if run.settings.sandbox {
        worker::sandbox_for(&run.settings, &run.project.repo, worker.state_paths()).await?;
    }
    checkout::switch_branch(&run).await?;
    let (project, settings) = (&run.project, &run.settings);
    let manner = manner::choose(&run).await?;
    let job = match manner {
        Manner::ItemByItem => ITEMS.to_owned(),
        Manner::AsOneJob(_) => plan::task(project, settings).id,
    };
    if let Some(ending) = forge_runs::submit_or_see_through(&run, origin, &job, false).await? {
        return Ok(ending);
    }
    let Manner::AsOneJob(notice) = manner else {
        return work_items(&run).await;
    };
    let title = plan::title(project, settings)?;
    let landing: Rc<dyn Landing> = match branch_for(project, settings, &job, &title).await? {
        Some(branch) => Rc::new(OwnBranch::new(project, settings, &branch).await?),
        None => Rc::new(InPlace),
    };
    let mut source = PlanSource::new(run.recorder.clone(), project, settings)?;
    source.notice = notice;
    if let Some(earlier) = whereabouts(project, &run.state())
        && let Some(layout) = earlier.layout
        && landing.own_branch() == Some(&earlier.branch)
    {
        source.count_in(&layout)?;
    }
    scheduler::perform(&run, Rc::new(source), landing).await
}

/// Works each item of the plan as a task, in a worktree of its own.
async fn work_items(run: &Rc<Run>) -> Result<Ending> {
    let (project, settings) = (&run.project, &run.settings);
    let title = plan::title(project, settings)?;
    let own_base = branch_for(project, settings, ITEMS, &title).await?;
    let ticks = match &own_base {
        Some(branch) => Ticks::OnMerge(instructions::items_so_far(project, branch).await?),
        None => Ticks::AtOnce,
    };
    let begun = run.state().jobs.keys().cloned().collect();
    let landing = MergeIntoBranch::new(project, settings, own_base.as_ref(), begun).await?;
    let source = ItemSource::new(run.recorder.clone(), project, settings, ticks)?;
    scheduler::perform(run, Rc::new(source), Rc::new(landing)).await
}

/// Returns the first call that [`work_plan`] would make. It works on a copy of the journal, so the
/// project is left as it is.
pub async fn preview_plan(
    project: Project,
    mut settings: Settings,
    listener: Rc<dyn Listener>,
) -> Result<Preview> {
    forge_runs::sign_in(&project, &mut settings, &*listener).await?;
    plan::survey(&project, &settings)?;
    let scratch = tempfile::tempdir()?;
    let hold = Hold::of_copy(&project, scratch.path())?;
    let project = checkout::without_a_trace(project, scratch.path()).await?;
    let run = Run::new(hold, project, settings, listener);
    let source = PlanSource::new(run.recorder.clone(), &run.project, &run.settings)?;
    let assignment = source.assignment();
    let engine = run::Engine {
        run,
        source: Rc::new(source),
        landing: Rc::new(InPlace),
    };
    engine.run.record_start(&*engine.source, &InPlace)?;
    driver::preview(&engine, assignment).await
}

/// Works the queue to its end.
pub async fn work_queue(
    project: Project,
    mut settings: Settings,
    listener: Rc<dyn Listener>,
) -> Result<Ending> {
    // The tasks may edit the plan like any other file.
    settings.plan = None;
    let tasks = queue::survey(&project, &settings)?;
    let origin = forge_runs::sign_in(&project, &mut settings, &*listener).await?;
    let run = Run::new(
        morning::take_hold(&project).await?,
        project,
        settings,
        listener,
    );
    checkout::switch_branch(&run).await?;
    let (project, settings) = (&run.project, &run.settings);
    let first_open = tasks.iter().find(|task| !task.status.is_over());
    let has_tasks = first_open.is_some() || settings.continuous;
    if let Some(ending) = forge_runs::submit_or_see_through(&run, origin, QUEUE, has_tasks).await? {
        return Ok(ending);
    }
    let title = format!("tasks {}", first_open.map_or("", |task| &task.title));
    let own_base = branch_for(project, settings, QUEUE, &title).await?;
    let works_in_place = own_base.is_none() && settings.parallel.is_none();
    let landing: Rc<dyn Landing> = if works_in_place {
        Rc::new(InPlace)
    } else {
        let begun = run.state().jobs.keys().cloned().collect();
        Rc::new(MergeIntoBranch::new(project, settings, own_base.as_ref(), begun).await?)
    };
    let source = QueueSource::new(
        run.recorder.clone(),
        project,
        settings,
        &tasks,
        works_in_place,
    )?;
    scheduler::perform(&run, Rc::new(source), landing).await
}

/// Works the inboxes of a room's agents.
pub async fn serve_room(
    room: Room,
    service: Service,
    listener: Rc<dyn Listener>,
) -> Result<Ending> {
    for name in &service.agents {
        room.agent(name)?;
    }
    let project = room.project().await?;
    let hold = Hold::of_a_server(&project).await?;
    let run = Run::new(hold, project, room.settings.clone(), listener);
    let recorder = run.recorder.clone();
    let source = BusSource::new(recorder, room, service, &run.store, &run.project.repo.store);
    scheduler::perform(&run, Rc::new(source), Rc::new(InPlace)).await
}
