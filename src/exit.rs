//! Turns an error into text and an exit code. A run's own exit code comes from its `Outcome`.

use ralph::error::explain;

use crate::args::UsageError;
use crate::view::console;

/// The command did what it was asked to.
pub const SUCCESS: u8 = 0;
/// The command could not be carried out.
pub const FAILURE: u8 = 1;
/// The command line is wrong.
const USAGE: u8 = 2;
/// The command line of `ralph enable` is wrong. To the bash tool's scripts, a 2 from that command
/// means that the project is enabled already.
const ENABLE_USAGE: u8 = 3;
/// The user has stopped the command, as a stopped run says it too.
pub const STOPPED: u8 = 130;
/// A program could not be started. A shell gives the same code.
pub const CANNOT_START: u8 = 127;

/// Prints an error with its remedy, and returns the exit code for it.
pub fn report(error: &anyhow::Error) -> u8 {
    if let Some(usage) = error.downcast_ref::<UsageError>() {
        return report_usage(usage);
    }
    let (cause, hint) = explain(error);
    console::error(&cause, &[], hint.as_deref());
    FAILURE
}

/// Prints the parser's message. That may also be the help or the version, which is no failure.
fn report_usage(usage: &UsageError) -> u8 {
    let _ = usage.message.print();
    if !usage.message.use_stderr() {
        SUCCESS
    } else if usage.is_for_enable {
        ENABLE_USAGE
    } else {
        USAGE
    }
}
