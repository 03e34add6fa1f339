//! The pinned agent CLIs, talking to the scripted model. `tests/run` installs them, and a plain
//! `cargo test` skips these tests.
//!
//! A run of a real CLI is slow, so one run often serves several assertions.

mod background;
mod cli;
mod failures;
mod finish;
mod forge;
mod permissions;
mod planning;
mod plans;
mod project;
mod proof;
mod subscription;
mod team;
mod tools;
mod users_setup;
mod worktrees;
