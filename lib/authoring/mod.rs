//! Gets a user started: makes projects, adopts repositories, turns documents into plans, and
//! checks that a run can work.

pub mod decompose;
pub mod demo;
pub mod detect;
pub mod doctor;
pub mod enable;
pub mod import;
pub mod migrate;
pub mod scaffold;

/// About how much text a model can read at once.
const MAX_QUESTION_BYTES: usize = 500_000;
