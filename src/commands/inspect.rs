//! Reads how a project stands, for the commands that look at it.

use anyhow::Result;
use ralph::engine;
use ralph::journal::{Journal, lock};
use ralph::policy::event::Mode;
use ralph::policy::plan::{Plan, board};
use ralph::policy::state::State;
use ralph::policy::tasks::{Status, Task};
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
    let root = &project.layout.root;
    let mut settings = settings::load(root, &[]).unwrap_or_default();
    settings.follow_the_plan_of(&state.run.start, root);
    let whereabouts = engine::whereabouts(project, state);
    let in_a_worktree = whereabouts.as_ref().and_then(|found| found.layout.as_ref());
    let layout = in_a_worktree.unwrap_or(&project.layout);
    let plan = layout.read_plan(&settings).unwrap_or_default();
    let queue = match state.run.start.mode {
        Mode::Items => items_as_tasks(&plan, state, whereabouts.is_some()),
        Mode::Issues => Vec::new(),
        _ => Queue::of(project).read().unwrap_or_default(),
    };
    ProjectFiles {
        settings,
        plan,
        queue,
        whereabouts,
        outdate_the_proof: false,
    }
}

/// The plan says which items are done, and the journal how the others stand. Until a branch is
/// merged, it also says which are done there.
fn items_as_tasks(plan: &Plan, state: &State, is_on_a_branch: bool) -> Vec<Task> {
    let mut tasks = board::tasks(plan);
    for task in tasks.iter_mut().filter(|task| !task.status.is_over()) {
        let status = state.run.row(&task.id).and_then(|row| row.status);
        let is_over = |status: &Status| status.has_failed() || (is_on_a_branch && status.is_over());
        task.status = status.filter(is_over).unwrap_or(task.status);
    }
    tasks
}

/// Asks git which items are done on their branch. The latest run knows neither those of earlier
/// runs, nor those that were undone.
pub async fn take_in_the_branch(project: &Project, files: &mut ProjectFiles, state: &State) {
    if state.run.start.mode != Mode::Items || run_lock(project) == RunLock::Held {
        return;
    }
    let Some(parts) = engine::items_on_the_branch(project, state).await else {
        return;
    };
    let number_of = |part| Some(files.plan.place_of(part)? + 1);
    let done: Vec<usize> = parts.iter().filter_map(number_of).collect();
    files.queue = items_as_tasks(&files.plan, state, false);
    for task in &mut files.queue {
        if task.item.is_some_and(|number| done.contains(&number)) {
            task.status = Status::Completed;
        }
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
