//! All that people read: the console, the status, the monitor, the report, and the files beside
//! the prompt.
//!
//! `words` puts the library's values into words, `lines` does the same for events, and `console`
//! prints. Most of the other modules hold the output of one command, or of a few related ones.

pub mod allow;
pub mod breaker;
pub mod console;
pub mod control;
pub mod doctor;
pub mod dry_run;
pub mod enable;
pub mod files;
pub mod forge;
pub mod launch;
pub mod lines;
pub mod monitor;
pub mod morning;
pub mod overview;
pub mod plan_listing;
pub mod planning;
pub mod proof;
pub mod ps;
pub mod questions;
pub mod quota;
pub mod recovery;
pub mod report;
pub mod room;
pub mod start;
pub mod state;
pub mod stats;
pub mod status;
pub mod tasks;
pub mod wording;
pub mod words;
