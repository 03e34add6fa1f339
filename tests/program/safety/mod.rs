//! What keeps the user's work and machine safe from the worker.

mod checkpoints;
mod exact_files;
mod guard_rails;
mod owner_at_work;
mod sandbox;
mod secrets;
