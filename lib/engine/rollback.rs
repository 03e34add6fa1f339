//! `ralph --rollback`, in the folder that has the latest run's work.

use anyhow::Result;

use super::hold::Hold;
use super::whereabouts::project_with_the_work;
use crate::journal::Journal;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::wording::{Moment, Phrase, Wording};
use crate::workspace::checkpoints::{self, Checkpoint, Checkpoints};
use crate::workspace::snapshot::Workspace;

/// What a rollback did.
pub struct RolledBack {
    pub files: usize,
    /// The checkpoint that holds the files as they were before it.
    pub undo: u64,
}

/// Returns the checkpoints that a rollback can go to, the newest first.
pub async fn list(project: &Project) -> Result<Vec<Checkpoint>> {
    let state = Journal::existing(&project.repo.store)?.map(|journal| journal.state);
    let project = project_with_the_work(project, &state.unwrap_or_default()).await?;
    checkpoints::list(&project.repo).await
}

/// Makes the project's files what they were at a checkpoint, after saving the present as one.
pub async fn roll_back(
    project: &Project,
    settings: &Settings,
    checkpoint: &str,
    wording: &dyn Wording,
) -> Result<RolledBack> {
    let hold = Hold::take(project).await?;
    let scratch = tempfile::tempdir_in(&project.repo.store)?;
    let project = project_with_the_work(project, &hold.journal.state).await?;
    let repo = &project.repo;
    let wanted = checkpoints::read(repo, &checkpoints::resolve(repo, checkpoint).await?).await?;
    let scope = project.scope(settings);
    let mut workspace = Workspace::open(repo.clone(), scope, scratch.path()).await?;
    let artifacts = &hold.journal.state.check_artifacts;
    workspace.inherit_check_artifacts(artifacts).await?;

    // A file that the checkpoint holds may be ignored by now. It is saved too, before it is
    // overwritten.
    let without_ignored = workspace.snapshot().await?;
    for change in workspace.changes(&without_ignored, &wanted.tree).await? {
        workspace.kept.push(change.path);
    }
    let present = workspace.exact(&workspace.snapshot().await?).await?;
    let label = wording.phrase(Phrase::Checkpoint {
        task: None,
        moment: Moment::BeforeRollback(checkpoint),
    });
    let checkpoints = Checkpoints::open(repo, settings.keep_checkpoints).await?;
    let undo = checkpoints.save(&present, &label).await?;
    let files = workspace.restore_exactly(&present, &wanted).await?;
    Ok(RolledBack { files, undo })
}
