//! Whether the latest proof is still one of the project's files.

use anyhow::Result;

use super::whereabouts::{project_with_the_work, whereabouts};
use crate::policy::event::Mode;
use crate::policy::state::State;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::workspace::snapshot::Workspace;

/// Returns whether the files differ from those that were proven. A proof that cannot be held
/// against them, since git has collected its tree, is out of date too.
pub async fn is_proof_out_of_date(project: &Project, settings: &Settings, state: &State) -> bool {
    // The tasks of a bus work in other projects, and those of issues end on the forge.
    let is_of_this_project = !matches!(state.run.start.mode, Mode::Bus | Mode::Issues);
    if !state.proof.is_closed || !is_of_this_project {
        return false;
    }
    has_changed(project, settings, state).await.unwrap_or(true)
}

async fn has_changed(project: &Project, settings: &Settings, state: &State) -> Result<bool> {
    let without_a_worktree = whereabouts(project, state).filter(|found| found.layout.is_none());
    // Items that ran side by side were proven as their branch has them. A single job was proven in
    // its worktree, which had more than that.
    if without_a_worktree.is_some() && state.run.start.mode != Mode::Items {
        return Ok(false);
    }
    let project = &project_with_the_work(project, state).await?;
    let scratch = tempfile::tempdir()?;
    let scope = project.scope(settings);
    let mut workspace = Workspace::open(project.repo.clone(), scope, scratch.path()).await?;
    workspace
        .inherit_check_artifacts(&state.check_artifacts)
        .await?;
    let tree = match without_a_worktree {
        Some(found) => workspace.tree_of_commit(&found.branch).await?,
        None => workspace.snapshot().await?,
    };
    let changes = workspace.changes(&state.proof.tree, &tree).await?;
    Ok(!workspace.work_in(&changes).is_empty())
}
