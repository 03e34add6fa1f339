//! Keeps a file of the test side in sight when the worker has git ignore it.
//!
//! A snapshot leaves out what git ignores, and so would a trial. But an ignored `conftest.py`
//! decides what the check runs as much as any other.

use anyhow::Result;

use super::job::Job;
use crate::policy::sides::{Sides, TestPaths};
use crate::text::re;
use crate::workspace::snapshot::Change;

/// The name of a file that a runner may load. Logs and other output in a folder of tests are not.
const SOURCE_OR_CONFIGURATION: &str =
    r"(?i)(?:\.(?:py|[cm]?[jt]sx?|rs|go|rb|sh|mk|ini|cfg|toml|snap)|makefile|\.npmrc)$";

/// Notes whether a call's `changes` are to the rules of what git ignores.
pub(super) fn notice_new_rules(job: &mut Job, changes: &[Change]) {
    job.has_new_ignore_rules |= changes.iter().any(Change::is_to_ignore_rules);
}

/// Has snapshots hold the files of the test side that only the job's own rules ignore. `old` is the
/// old state. Returns whether there are further such files.
pub(super) async fn keep_in_sight(job: &mut Job, old: &str) -> Result<bool> {
    if !job.has_new_ignore_rules {
        return Ok(false);
    }
    let sides = Sides::new([], [], TestPaths::default());
    let workspace = &mut job.folder.workspace;
    let mut hidden = workspace.ignored_only_since(old).await?;
    hidden.retain(|path| {
        let can_decide = sides.is_test_side(path) && re!(SOURCE_OR_CONFIGURATION).is_match(path);
        can_decide && !workspace.kept.contains(path)
    });
    workspace.kept.extend_from_slice(&hidden);
    Ok(!hidden.is_empty())
}
