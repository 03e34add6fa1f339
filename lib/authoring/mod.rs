//! Gets a user started: makes projects, adopts repositories, turns requests and documents into
//! plans, and checks that a run can work.

pub mod decompose;
pub mod demo;
pub mod detect;
pub mod doctor;
pub mod enable;
pub mod import;
pub mod migrate;
pub mod plan;
pub mod planner;
pub mod scaffold;
pub mod workflow;
