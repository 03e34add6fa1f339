//! All that people read: the console, the status, the monitor, the report and the files beside the prompt.

pub mod console;
pub mod doctor;
pub mod enable;
#[expect(dead_code, reason = "the engine still writes these files itself")]
pub mod files;
pub mod lines;
pub mod monitor;
pub mod overview;
pub mod report;
pub mod room;
pub mod status;
pub mod words;
