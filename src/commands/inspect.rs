//! Reads how a project stands, for the commands that look at it.

use anyhow::Result;
use ralph::engine;
use ralph::journal::{Journal, lock};
use ralph::policy::state::State;
use ralph::project::layout::Layout;
use ralph::project::queue::Queue;
use ralph::project::{Project, settings};

use crate::view::status::{ProjectFiles, RunLock};

/// Returns whether a run holds the project at this moment.
pub fn run_lock(project: &Project) -> RunLock {
    if lock::is_running(&project.repo.store) {
        RunLock::Held
    } else {
        RunLock::Free
    }
}

/// Reads the state from the journal. A project that has none gets an empty state.
pub fn read_state(project: &Project) -> Result<State> {
    match Journal::existing(&project.repo.store)? {
        Some(journal) => Ok(journal.state),
        None => Ok(State::default()),
    }
}

/// Reads the settings, the plan and the queue. One that is broken is taken as empty, so that a
/// person can still look at the run.
pub fn read_project_files(project: &Project, state: &State) -> ProjectFiles {
    let settings = settings::load(&project.layout.root, &[]).unwrap_or_default();
    let whereabouts = engine::whereabouts(project, state);
    let in_a_worktree = whereabouts.as_ref().and_then(|found| found.layout.as_ref());
    let layout = in_a_worktree.unwrap_or(&project.layout);
    let plan = layout.read_plan(&settings).unwrap_or_default();
    let queue = Queue::of(project).read().unwrap_or_default();
    ProjectFiles {
        settings,
        plan,
        queue,
        whereabouts,
        outdate_the_proof: false,
    }
}

/// Returns the layout of the folder whose plan the latest run has ticked.
pub fn layout_of_the_work(project: &Project, state: &State) -> Layout {
    let in_a_worktree = engine::whereabouts(project, state).and_then(|found| found.layout);
    in_a_worktree.unwrap_or_else(|| project.layout.clone())
}

/// Returns whether the files are no longer those that were proven. It takes a snapshot, so it is
/// much slower than the rest of a look. While a run is alive they may be those of a trial.
pub async fn is_proof_out_of_date(project: &Project, files: &ProjectFiles, state: &State) -> bool {
    run_lock(project) == RunLock::Free
        && engine::is_proof_out_of_date(project, &files.settings, state).await
}
