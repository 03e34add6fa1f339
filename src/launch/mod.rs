//! Starts this same command again elsewhere: in the background, or in tmux beside the monitor.

mod background;
mod tmux;

use std::ffi::OsString;

pub use self::background::detach;
pub use self::tmux::{PANE, become_pane, in_tmux};

/// Returns this process's arguments, with a flag that keeps the new process from launching again.
fn same_arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    arguments.push("--launched".into());
    arguments
}
