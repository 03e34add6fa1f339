//! The engine behind the `ralph` binaries. It serves them only: what Ralph promises its users is the command
//! line, the settings, the exit codes and the JSON, not this API. Nothing here prints.
//!
//! Imports point one way: `run`, `authoring` → `worker`, `project`, `journal` → `policy`.

pub mod authoring;
#[cfg(test)]
mod awkward;
pub mod engine;
pub mod error;
pub mod exec;
pub mod files;
mod folders;
pub mod globs;
pub mod journal;
pub mod landing;
pub mod policy;
pub mod project;
mod raw;
pub mod room;
pub mod templates;
pub mod text;
pub mod worker;
pub mod workspace;
pub mod written;
pub mod yaml;
