//! The real binaries, with real git and the fake worker.

mod adopt;
mod crashes;
mod failures;
mod finish;
mod hooks;
mod import;
mod looking;
mod queue;
mod room;
mod safety;
mod settings;
mod steering;
mod wording;
mod worktrees;
