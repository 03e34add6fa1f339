//! Sets apart the edits that a person has made during a call. They join the old state, so they are
//! neither the worker's progress nor its fault.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::Result;

use super::call::CallResult;
use super::job::Job;
use crate::policy::Time;
use crate::policy::authorship::ToolUse;
use crate::policy::event::Event;
use crate::wording::Notice;
use crate::workspace::snapshot::{Change, Edit};

/// Returns the tree from before a call, with the edits that a person has made during it.
pub(super) async fn set_apart(job: &Job, call: &CallResult, after: &str) -> Result<String> {
    let before = &call.start.tree;
    let Some(tools) = call.tools.as_ref().filter(|_| !job.rules.takes_in_base) else {
        return Ok(before.clone());
    };
    let workspace = &job.folder.workspace;
    let changes = workspace.changes(before, after).await?;
    let mut edits = changes.clone();
    edits.retain(|change| is_a_persons(change, &changes, tools, job.folder.root()));
    if edits.is_empty() {
        return Ok(before.clone());
    }

    let old = job.state().ledger.old.clone();
    job.record(Event::OldStateMoved {
        tree: workspace.with_edits(&old, before, &edits).await?,
        changes_work: !workspace.work_in(&edits).is_empty(),
    })?;
    let paths = edits.iter().map(|edit| edit.path.clone());
    job.notice(&Notice::EditsOfTheOwner(paths.collect()))?;
    let edits: Vec<Edit> = edits.iter().map(Edit::doing).collect();
    workspace.edited(before, &edits).await
}

fn is_a_persons(change: &Change, all: &[Change], tools: &ToolUse, root: &Path) -> bool {
    let mut on_disk = root.join(&change.raw_path);
    // Only its folder shows when a file was deleted, and only if nothing else has changed there.
    if change.new.is_none() {
        let is_beside = |other: &&Change| other.raw_path.parent() == change.raw_path.parent();
        if all.iter().filter(is_beside).count() > 1 {
            return false;
        }
        on_disk.pop();
    }
    changed_at(&on_disk).is_some_and(|at| tools.is_a_persons_edit(&change.path, at))
}

/// Returns the time of the last change of any kind. No program can set this one.
fn changed_at(path: &Path) -> Option<Time> {
    let metadata = path.symlink_metadata().ok()?;
    Time::from_timestamp(metadata.ctime(), metadata.ctime_nsec().try_into().ok()?)
}
