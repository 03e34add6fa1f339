//! The engine behind the `ralph` binaries.
//!
//! It serves those binaries only. What Ralph promises its users is the command line, the settings,
//! the exit codes and the JSON, and not this API. Nothing here prints.
//!
//! Imports point one way: `authoring` → `engine` → `source` and `landing` → the other folders that
//! touch the world → `policy`. `docs/architecture.md` is the guide to them.

pub mod authoring;
#[cfg(test)]
mod awkward;
pub mod engine;
pub mod error;
pub mod exec;
pub mod files;
mod folders;
pub mod forge;
pub mod globs;
mod http;
pub mod journal;
mod landing;
pub mod ntfy;
pub mod policy;
pub mod project;
mod raw;
pub mod recorder;
pub mod room;
pub mod roster;
pub mod source;
pub mod templates;
pub mod text;
pub mod wording;
pub mod worker;
pub mod workspace;
pub mod written;
pub mod yaml;
