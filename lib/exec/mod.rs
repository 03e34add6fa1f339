//! Runs other programs, so that none of them outlives Ralph.
//!
//! [`process`] is the way in. It starts each program under a [`keeper`], which ends the program's
//! whole tree even if Ralph is killed. [`stop`] counts the requests to end early, and [`sandbox`]
//! confines what a program may write.

pub mod hook;
pub mod keeper;
mod os;
pub mod process;
mod program;
pub mod sandbox;
pub mod stop;
pub(crate) mod withheld;

/// The variables that would point git, Ralph's or the worker's, at some other repository. No
/// program inherits them.
pub(crate) const GIT_LOCATION_VARIABLES: [&str; 4] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
];
