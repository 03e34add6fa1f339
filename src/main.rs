//! What a person touches. `args` parses the command line, `commands` carries it out with the
//! library, and `view` puts the results into words.

mod args;
mod commands;
mod exit;
mod internal;
mod launch;
mod runtime;
mod view;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    match run(words) {
        Ok(code) => ExitCode::from(code),
        Err(error) => ExitCode::from(exit::report(&error)),
    }
}

/// Carries out a command line, and returns the exit code.
fn run(words: Vec<OsString>) -> Result<u8> {
    if let Some(result) = internal::run(&words[1..]) {
        return result;
    }
    let cli = args::parse(words)?;
    runtime::block_on(commands::run(cli))
}
