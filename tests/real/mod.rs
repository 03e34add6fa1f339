//! The pinned agent CLIs, talking to the scripted model. `tests/run` installs them, and a plain
//! `cargo test` skips these tests.
//!
//! A run of a real CLI is slow, so one run often serves several assertions.

mod cli;
mod failures;
mod finish;
mod project;
mod proof;
mod team;
mod tools;
mod worktrees;
