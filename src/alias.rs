//! The body of each `ralph-NAME` binary, which becomes `ralph NAME`.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

/// Replaces this process with `ralph SUBCOMMAND`, passing its arguments on.
/// Returns only if that fails.
pub fn run(subcommand: &str) -> ExitCode {
    let ralph = own_path().unwrap_or_default().with_file_name("ralph");
    let error = Command::new(&ralph)
        .arg(subcommand)
        .args(std::env::args_os().skip(1))
        .exec();
    eprintln!("error: cannot start {}: {error}", ralph.display());
    eprintln!("  hint: install Ralph again; its binaries belong in one folder");
    ExitCode::FAILURE
}

/// Returns where this binary is installed, also if it was started through a link.
fn own_path() -> io::Result<PathBuf> {
    std::env::current_exe()?.canonicalize()
}
