//! The engine behind the `ralph` binaries. It serves them only: what Ralph promises its users is the command
//! line, the settings, the exit codes and the JSON, not this API. Nothing here prints.
//!
//! Imports point one way: `run`, `authoring` → `worker`, `project`, `journal` → `policy`.

pub mod authoring;
pub mod error;
pub mod files;
pub mod journal;
pub mod policy;
pub mod project;
pub mod run;
pub mod templates;
pub mod text;
pub mod worker;
pub mod yaml;
