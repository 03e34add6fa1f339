//! Where the work of the latest run lies.

use anyhow::Result;

use crate::landing::branches::Branches;
use crate::landing::own_branch::instructions;
use crate::landing::worktrees::Worktrees;
use crate::policy::commits::Part;
use crate::policy::state::State;
use crate::project::Project;
use crate::project::layout::Layout;

/// A branch of Ralph's whose work has not been merged.
pub struct Whereabouts {
    pub branch: String,
    /// The project in the branch's worktree, if it has one.
    pub layout: Option<Layout>,
}

/// Returns the branch that the latest run's work waits on, or `None` if it is in the checkout.
pub fn whereabouts(project: &Project, state: &State) -> Option<Whereabouts> {
    let name = state.run.start.branch.as_ref()?;
    let branch = Branches::of(&project.repo).named(name)?;
    if branch.is_merged() {
        return None;
    }
    let worktrees = Worktrees::of(project).ok()?;
    let worktree = worktrees.of_branch(name).filter(|one| one.top.exists());
    Some(Whereabouts {
        branch: branch.name,
        layout: worktree.map(|worktree| worktrees.layout_in(&worktree)),
    })
}

/// Returns the items that are done on the branch that the latest run's work waits on, if it does.
pub async fn items_on_the_branch(project: &Project, state: &State) -> Option<Vec<Part>> {
    let branch = Branches::of(&project.repo).named(&whereabouts(project, state)?.branch)?;
    instructions::items_so_far(project, &branch).await.ok()
}

/// Returns the project in the folder that has the files of the latest run's work.
pub(super) async fn project_with_the_work(project: &Project, state: &State) -> Result<Project> {
    match whereabouts(project, state).and_then(|found| found.layout) {
        Some(layout) => Project::of(layout).await,
        None => Ok(project.clone()),
    }
}
