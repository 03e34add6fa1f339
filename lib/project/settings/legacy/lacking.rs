//! The features of the bash tool that Ralph does not have, and what to use instead.

use crate::error::problem;
use crate::text;

/// A feature that Ralph lacks.
struct Feature {
    /// What the feature's flags and variables start with, in lower case and with `_` for `-`.
    prefixes: &'static [&'static str],
    /// The words that complete "Ralph has no …".
    name: &'static str,
    instead: &'static str,
}

/// The first feature that matches a name is the one that is meant.
const FEATURES: &[Feature] = &[
    Feature {
        prefixes: &["sandbox_", "sync_", "e2b_"],
        name: "Docker and E2B sandboxes",
        instead: "`--sandbox` runs the worker and the check under bubblewrap",
    },
    Feature {
        prefixes: &[
            "github_issue",
            "comment_",
            "auto_close",
            "close_summary",
            "create_pr",
            "link_issue",
            "draft_pr",
            "create_followups",
            "followup_label",
            "add_label",
            "add_completion_labels",
        ],
        name: "GitHub issue lifecycle",
        instead: "`ralph --issue N --pr` takes an issue to a pull request that closes it",
    },
    Feature {
        prefixes: &[
            "github_",
            "exclude_label",
            "select",
            "repo",
            "include_comments",
            "generate_plan",
            "no_generate_plan",
            "completeness_threshold",
            "auto_approve",
        ],
        name: "GitHub issue import",
        instead: "`ralph --issue N` works one issue, and `ralph work --issues LABEL` a label's",
    },
    Feature {
        prefixes: &["queue_", "process_queue", "resume_queue"],
        name: "batch queue of the bash tool",
        instead: "`ralph task add` fills Ralph's own queue, and `ralph work` takes it to its end",
    },
    Feature {
        prefixes: &["ralph_shell_init_file"],
        name: "shell init file, since it runs no file as shell",
        instead: "set `command` to the worker's full path, or `export PATH=…` in .ralphrc",
    },
];

/// Ralph's own setting, which starts like the bash tool's flags for sandboxes.
const SANDBOX_WRITABLE: &str = "sandbox_writable";

/// If a flag or a variable asks for a feature that Ralph lacks, returns the feature's name and what
/// to use instead.
pub fn lacking(name: &str) -> Option<(&'static str, &'static str)> {
    let name = name
        .trim_start_matches('-')
        .replace('-', "_")
        .to_lowercase();
    if name == SANDBOX_WRITABLE {
        return None;
    }
    let feature = FEATURES.iter().find(|feature| {
        let mut prefixes = feature.prefixes.iter();
        prefixes.any(|prefix| name.starts_with(prefix))
    })?;
    Some((feature.name, feature.instead))
}

/// Returns the error for a sandbox that Ralph cannot give. It is never a mere warning, since the
/// worker would then run on the host.
pub fn refuse_sandbox(provider: &str, place: &str) -> anyhow::Error {
    let provider = text::excerpt(provider);
    problem(
        format!(
            "Ralph has no `{provider}` sandbox ({place}), \
             and will not run the worker on the host instead"
        ),
        "remove it and use `--sandbox` alone, which runs the worker and the check under bubblewrap",
    )
}
