//! What keeps the user's work and machine safe from the worker.

mod checkpoints;
mod guard_rails;
mod sandbox;
