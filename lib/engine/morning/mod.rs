//! What a person does with the work in the morning: `ralph diff`, `merge`, `undo`, `redo` and `clean`.
//!
//! A verb that changes a branch prepares the new commit in a slot, and checks it there. Nothing of
//! the user's changes until then. The rest is a `Change`, which is written down before it is made,
//! so that the next command completes it if Ralph is killed halfway.

mod change;
mod clean;
mod diff;
mod finding;
mod merge;
mod session;
mod undo;

pub(super) use self::change::take_hold;
pub use self::clean::{Cleaned, Fate, clean};
pub use self::diff::diff;
pub use self::merge::{Merged, merge};
pub use self::session::Verdict;
pub use self::undo::{Undone, WayBack, undo};
