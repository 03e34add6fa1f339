//! Keepers: small processes that end what Ralph started, even if Ralph is killed.
//!
//! A keeper is Ralph's own executable, started with a hidden first argument. Its stdin is a pipe
//! from Ralph, which the system closes when Ralph ends for any reason. There are three kinds:
//!
//! - Each call, check and hook has a keeper of its own, as its parent. `handle` is Ralph's end of
//!   that, and `tree` is the keeper's.
//! - All the git commands of a run share one, in `git`.
//! - The files that a trial has swapped have one, in `swap`, which puts them back.
//!
//! Every kept process carries a marker in its environment, which its descendants inherit. With it,
//! `survivors` finds even those that have left their process group and their parent.

mod git;
mod handle;
mod protocol;
mod survivors;
mod swap;
mod tree;

pub(crate) use self::git::mark_git;
pub use self::git::{GitKeeper, guard_git, keep_git};
pub(super) use self::handle::Keeper;
pub(super) use self::protocol::Order;
pub use self::protocol::{RALPH, TOKEN};
pub use self::survivors::{sweep, sweep_dead_run};
pub(crate) use self::swap::{SwapKeeper, outlive_run};
pub use self::tree::keep;
