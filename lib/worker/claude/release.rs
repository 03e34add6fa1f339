//! Finds out which release of Claude Code is installed, and what that release supports.

use std::path::Path;

use anyhow::Result;

use super::INSTALL_HINT;
use crate::error::problem;
use crate::exec::process::Program;
use crate::text::re;
use crate::worker::installation;

/// The major, minor and patch numbers.
type Version = [u32; 3];

/// The oldest release that Ralph works with.
const OLDEST: Version = [2, 0, 76];
/// The other release that Ralph is tested with. It has `--effort` and `auth status`.
const RECENT: Version = [2, 1, 358];

/// The version that opens the answer to `--version`, such as `2.0.76 (Claude Code)`.
const VERSION: &str = r"^\s*([0-9]{1,6})\.([0-9]{1,6})\.([0-9]{1,6})";

/// What is known of the installed CLI.
pub(super) struct Release {
    version: Option<Version>,
    pub(super) has_effort_flag: bool,
}

impl Release {
    /// A CLI that was not asked for its version, or did not give it.
    pub(super) const UNKNOWN: Self = Self {
        version: None,
        has_effort_flag: true,
    };

    /// Asks the CLI about itself, and fails if it is too old.
    pub(super) async fn ask(program: &Program, root: &Path) -> Result<Self> {
        let answer = installation::ask(program, &["--version"], root).await;
        let Some(version) = parse_version(&answer) else {
            return Ok(Self::UNKNOWN);
        };
        if version < OLDEST {
            let cause = format!("{} is too old: Ralph needs 2.0.76 or newer", answer.trim());
            return Err(problem(cause, INSTALL_HINT));
        }

        let has_effort_flag = if version == OLDEST {
            false
        } else if version < RECENT {
            // It is not known which release between the two brought the flag.
            let help = installation::ask(program, &["--help"], root).await;
            help.contains("--effort")
        } else {
            true
        };
        Ok(Self {
            version: Some(version),
            has_effort_flag,
        })
    }

    /// Whether it is sure to have the command `claude auth status`.
    pub(super) fn has_auth_status(&self) -> bool {
        self.version.is_some_and(|version| version >= RECENT)
    }

    /// Whether the totals of a resumed call may include the session's earlier calls.
    pub(super) fn may_carry_totals_over(&self) -> bool {
        self.version != Some(OLDEST)
    }
}

/// Reads Claude Code's version. A wrapper that answers with its own version gives none.
fn parse_version(answer: &str) -> Option<Version> {
    if !answer.contains("Claude") {
        return None;
    }
    let (_whole, numbers) = re!(VERSION).captures(answer)?.extract();
    Some(numbers.map(|number| number.parse().unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::claude_code("2.1.7 (Claude Code)\n", Some([2, 1, 7]))]
    #[case::a_wrapper("1.0.0 (my wrapper)\n", None)]
    #[case::no_number("Claude Code\n", None)]
    fn only_claude_codes_version_counts(#[case] answer: &str, #[case] expected: Option<Version>) {
        assert_eq!(parse_version(answer), expected);
    }
}
