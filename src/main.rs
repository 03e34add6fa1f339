//! What a person touches: arguments, the console, the monitor and the report.

mod args;
mod commands;
mod internal;
mod launch;
mod view;

use std::ffi::OsString;
use std::process::ExitCode;

fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    let result = internal::run(&words[1..])
        .unwrap_or_else(|| args::parse(words).and_then(|cli| block_on(commands::run(cli))));
    ExitCode::from(result.unwrap_or_else(|error| {
        let (cause, hint) = ralph::error::explain(&error);
        view::console::error(&cause, &[], hint.as_deref());
        1
    }))
}

/// The engine waits on processes, not on the processor, so one thread serves all its jobs.
fn block_on(work: impl Future<Output = anyhow::Result<u8>>) -> anyhow::Result<u8> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    tokio::task::LocalSet::new().block_on(&runtime, work)
}
