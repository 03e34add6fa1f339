//! The real binaries, with real git and the fake worker.

mod calls;
mod crashes;
mod faults;
mod finish;
mod forge;
mod hooks;
mod looking;
mod plans;
mod proof;
mod queue;
mod room;
mod safety;
mod settings;
mod start;
mod steering;
mod unattended;
mod wording;
mod worktrees;
