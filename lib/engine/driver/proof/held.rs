//! The tests that are held from an earlier finish, in the form that they had then.

use anyhow::Result;

use super::change::SortedWork;
use crate::engine::driver::job::Job;
use crate::policy::proof::Held;

/// Returns the files of an earlier finish, as they would have been on today's old state. What
/// people and other tasks have done since is no part of the difference to the work as it is.
pub(super) async fn files_of(job: &Job, held: &Held) -> Result<String> {
    let workspace = &job.folder.workspace;
    let old = job.state().ledger.old.clone();
    let edits = workspace.changes(&held.old, &old).await?;
    workspace
        .with_edits_that_fit(&held.tree, &held.old, &edits)
        .await
}

/// Sorts what the worker has changed since an earlier finish.
pub(super) async fn work_since(job: &Job, work: &SortedWork, held: &Held) -> Result<SortedWork> {
    work.since(job, &files_of(job, held).await?).await
}
