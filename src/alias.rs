//! What each `ralph-NAME` binary does: it becomes the `ralph` beside it.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

pub fn run(subcommand: &str) -> ExitCode {
    let ralph = std::env::current_exe()
        .and_then(|me| me.canonicalize())
        .unwrap_or_default()
        .with_file_name("ralph");
    let error = Command::new(&ralph)
        .arg(subcommand)
        .args(std::env::args_os().skip(1))
        .exec();
    eprintln!(
        "error: cannot start {}: {error}\n  hint: install Ralph again; its binaries belong in one folder",
        ralph.display()
    );
    ExitCode::FAILURE
}
