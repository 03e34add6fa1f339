//! Runs a check once, outside any job, to see how it stands today.

use std::env;
use std::path::Path;

use anyhow::Result;

use crate::exec::process::{self, Captured, Program};
use crate::policy::errors::Errors;
use crate::policy::results::TestResults;
use crate::project::settings::Settings;
use crate::text;
use crate::workspace::test_results::{Probe, Setup};

/// The exit code with which a shell says that it cannot find a program.
const COMMAND_NOT_FOUND: i32 = 127;
const MAX_LINE_BYTES: usize = 200;

/// One run of one command of `verify`.
#[derive(Debug)]
pub struct CheckRun {
    pub command: String,
    pub result: CheckResult,
    tests: TestResults,
}

impl CheckRun {
    /// Returns whether the command ended with the exit code 0.
    pub fn passed(&self) -> bool {
        self.result == CheckResult::Passed
    }

    /// Returns what the command said about its tests, if it ran to its end.
    pub fn evidence(&self) -> Option<&TestResults> {
        match self.result {
            CheckResult::Passed | CheckResult::Failed { .. } => Some(&self.tests),
            CheckResult::NotInstalled { .. } | CheckResult::TimedOut => None,
        }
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

/// Runs the shell command `check` in `root`. It is an error only if it cannot be started.
pub async fn try_check(root: &Path, check: &str, settings: &Settings) -> Result<CheckRun> {
    let probe = Probe::prepare(&Setup {
        script: check,
        root,
        scratch: &env::temp_dir(),
        exports: &settings.exports,
        report_globs: &settings.test_report,
        goes_on_after_a_failure: true,
    })?;
    let program = Program {
        env: [settings.exports.clone(), probe.env()].concat(),
        ..Program::shell(check)
    };
    let output = process::capture(&program, root, settings.verify_timeout).await?;
    let printed = format!("{}\n{}", output.stdout, output.stderr);
    Ok(CheckRun {
        command: check.into(),
        result: judge(&output),
        tests: probe.read(printed.as_bytes()),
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
