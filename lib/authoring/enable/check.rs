//! Runs a check once, outside any job, to see how it stands today.

use std::path::Path;

use anyhow::Result;

use crate::exec::process::{self, Captured, Program};
use crate::policy::errors::Errors;
use crate::project::settings::Settings;
use crate::text;

/// The exit code with which a shell says that it cannot find a program.
const COMMAND_NOT_FOUND: i32 = 127;
const MAX_LINE_BYTES: usize = 200;

/// One run of one command of `verify`.
#[derive(Debug)]
pub struct CheckRun {
    pub command: String,
    pub result: CheckResult,
}

impl CheckRun {
    /// Returns whether the command ended with the exit code 0.
    pub fn passed(&self) -> bool {
        self.result == CheckResult::Passed
    }
}

/// How a check ended. The `evidence` is the errors in its output, or else its last line.
#[derive(Debug, PartialEq)]
pub enum CheckResult {
    Passed,
    Failed { code: i32, evidence: Vec<String> },
    NotInstalled { evidence: Vec<String> },
    TimedOut,
}

/// Runs the shell command `check` in `root`. It is an error only if the shell cannot be started.
pub async fn try_check(root: &Path, check: &str, settings: &Settings) -> Result<CheckRun> {
    let program = Program {
        env: settings.exports.clone(),
        ..Program::shell(check)
    };
    let output = process::capture(&program, root, settings.verify_timeout).await?;
    Ok(CheckRun {
        command: check.into(),
        result: judge(&output),
    })
}

fn judge(output: &Captured) -> CheckResult {
    match output.code {
        Some(0) => CheckResult::Passed,
        Some(COMMAND_NOT_FOUND) => CheckResult::NotInstalled {
            evidence: evidence(output),
        },
        Some(code) => CheckResult::Failed {
            code,
            evidence: evidence(output),
        },
        None => CheckResult::TimedOut,
    }
}

fn evidence(output: &Captured) -> Vec<String> {
    let printed = format!("{}\n{}", output.stdout, output.stderr);
    let errors = Errors::of(&printed).examples;
    if !errors.is_empty() {
        return errors;
    }
    match printed.lines().rfind(|line| !line.trim().is_empty()) {
        Some(last_line) => vec![text::line(last_line, MAX_LINE_BYTES)],
        None => Vec::new(),
    }
}
