//! The queue: editing `tasks/queue.md`, and working it with `ralph work`.

mod complex;
mod continuous;
mod file;
mod merging;
mod parallel;
mod working;
