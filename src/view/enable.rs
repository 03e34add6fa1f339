//! What `ralph-enable` finds, in words.

use ralph::authoring::enable::{CheckResult, CheckRun, Tasks};
use ralph::project::layout::Layout;

use crate::view::lines::{Line, Tone};
use crate::view::words::quoted;

/// How many of a failing check's errors are shown.
const MAX_ERRORS_SHOWN: usize = 3;

/// Names a source of tasks, so that it reads well after "from".
pub fn source(source: &Tasks, layout: &Layout) -> String {
    match source {
        Tasks::Beads => "beads".into(),
        Tasks::Github { label } => format!("the GitHub issues labelled {label}"),
        Tasks::Document(path) => layout.relative(path),
    }
}

/// Says how a check stands today.
pub fn check(run: &CheckRun) -> Line {
    let command = quoted(&[&run.command]);
    match &run.result {
        CheckResult::Passed => Line::new(Tone::Good, "Check", format!("{command} passes today")),
        CheckResult::NotInstalled { evidence } => {
            let text = format!("{command} cannot run: a program is not installed");
            Line::new(Tone::Bad, "Check", text)
                .with(evidence)
                .with(["install it, or correct `verify` in ralph.toml"])
        }
        CheckResult::Failed { code, evidence } => {
            let text =
                format!("{command} fails today (exit {code}); no finish stands until it passes");
            Line::new(Tone::Caution, "Check", text).with(evidence.iter().take(MAX_ERRORS_SHOWN))
        }
        CheckResult::TimedOut => {
            let text = format!("{command} did not end within `verify_timeout`");
            Line::new(Tone::Caution, "Check", text)
        }
    }
}
