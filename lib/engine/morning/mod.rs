//! What a person does with the work in the morning: `ralph diff`, `merge`, `undo`, `redo` and `clean`.
//!
//! A verb that changes a branch prepares the new commit in a slot, and checks it there. Nothing of
//! the user's changes until then. The rest is a `Change`, which is written down before it is made,
//! so that the next command completes it if Ralph is killed halfway.

mod by_hand;
mod change;
mod clean;
mod diff;
mod finding;
mod merge;
mod removal;
mod session;
mod undo;

use anyhow::Result;

pub(super) use self::change::base_of;
pub use self::clean::{Cleaned, Fate, clean};
pub use self::diff::diff;
pub use self::merge::{Merged, merge};
pub use self::session::Verdict;
pub use self::undo::{Undone, WayBack, undo};
use super::hold::Hold;
use crate::project::Project;

/// Takes hold of a project for a run, and catches up with what was done there since the last one.
pub(super) async fn take_hold(project: &Project) -> Result<Hold> {
    let mut hold = change::take_hold(project).await?;
    by_hand::take_in_merges(project, &mut hold.journal).await?;
    Ok(hold)
}
