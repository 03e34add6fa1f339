//! What comes back from a worker, while a call runs and once it has ended.

use std::path::PathBuf;

use serde_json::Value;

use super::claude;
use crate::policy::budget::Usage;
use crate::policy::failure::Failure;
use crate::policy::quota::Quota;
use crate::policy::session::Context;
use crate::policy::tools::Denial;

/// How many of an output's last lines are read for the cause of a failure.
const LINES_OF_CAUSE: usize = 4;

/// The most bytes that are shown of a tool's command, path or pattern.
pub(super) const MAX_DETAIL_BYTES: usize = 120;

/// The result of a call, in the same form for every worker.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// The final message.
    pub text: String,
    /// The JSON object that carried the final message, which may hold signals too.
    pub fields: Value,
    /// The id of the session, if the CLI gave one.
    pub session: Option<String>,
    /// What this call used.
    pub usage: Usage,
    /// The session's running totals, for a CLI that reports those.
    pub totals: Option<Usage>,
    pub context: Option<Context>,
    /// The tools that the worker was not allowed to use.
    pub denials: Vec<Denial>,
    /// The CLI's warnings that a user should see.
    pub warnings: Vec<String>,
    pub failure: Option<Failure>,
}

/// A reply while its events are still arriving.
#[derive(Debug, Default)]
pub struct Draft {
    pub(super) reply: Reply,
    /// The worker has given its result, and has not gone on working since.
    pub complete: bool,
    /// Commands of the worker's still run in the background, and its CLI stays for them.
    pub has_background_tasks: bool,
    /// The model has ended its turn to wait for them.
    pub awaits_background_tasks: bool,
    /// The output is a stream of events, not plain text.
    pub(super) structured: bool,
    /// What the claude worker must remember between events, besides the reply.
    pub(super) memo: claude::Memo,
}

/// Something that the worker just said or did.
#[derive(Clone, Debug, PartialEq)]
pub enum Live {
    Text(String),
    Reasoning(String),
    Tool { name: String, detail: String },
    Quota(Quota),
}

/// How a worker's process ended, and the last of what it printed.
#[derive(Debug, Default)]
pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    /// The file that holds the output of the worker's `follow_up`, if that ran and succeeded.
    pub follow_up: Option<PathBuf>,
}

impl Finished {
    /// Returns the failure that the last lines of `outputs` describe. The caller picks the outputs,
    /// since the CLI's own words must be told from the model's, which may mention any error.
    pub(super) fn failure(&self, outputs: &[&str]) -> Failure {
        let lines: Vec<&str> = outputs.iter().copied().flat_map(last_lines).collect();
        let said = if lines.is_empty() {
            let code = self.code;
            format!("nothing, and ended with exit code {code} before giving a result")
        } else {
            lines.join("\n")
        };
        Failure::classify(&said, None)
    }
}

/// Returns the last few lines that are not blank.
fn last_lines(output: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = output.lines().collect();
    lines.retain(|line| !line.trim().is_empty());
    let first_kept = lines.len().saturating_sub(LINES_OF_CAUSE);
    lines.split_off(first_kept)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::the_last_lines_of_each(&["1\n2\n3\n\n4\n5", "6"], "2 3 4 5 6")]
    #[case::silence(&[" \n"], "nothing, and ended with exit code 3 before giving a result")]
    fn a_failure_quotes_the_end_of_the_output(#[case] outputs: &[&str], #[case] expected: &str) {
        let finished = Finished {
            code: 3,
            ..Finished::default()
        };

        assert_eq!(finished.failure(outputs).text, expected);
    }
}
