//! The arguments of `ralph enable`, which are the bash tool's.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::Flags;

/// Where the items of a new plan come from.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum PlanSource {
    Beads,
    Github,
    Prd,
    None,
}

/// The arguments of `ralph enable` and `ralph enable-ci`.
#[derive(Args)]
pub struct EnableArgs {
    /// Where the plan's items come from [default: the first of these that is found]
    #[arg(long, value_enum)]
    pub from: Option<PlanSource>,
    /// A requirements document, whose lists become the plan
    #[arg(long, value_name = "FILE")]
    pub prd: Option<PathBuf>,
    /// The label of the GitHub issues to take
    #[arg(long, default_value = "ralph-task")]
    pub label: String,
    /// Issues to take at most; 0 for all
    #[arg(long, default_value_t = 50, value_name = "N")]
    pub limit: usize,
    /// Go on in an enabled project: add missing files and new items. Nothing is overwritten
    #[arg(long)]
    pub force: bool,
    /// The same as `--from none`
    #[arg(long)]
    pub skip_tasks: bool,
    /// Ask nothing, even on a terminal
    #[arg(long)]
    pub non_interactive: bool,
    /// The name for the prompt's title
    #[arg(long, value_name = "NAME")]
    pub project_name: Option<String>,
    /// The type to report, in place of the detected one
    #[arg(long, value_name = "TYPE")]
    pub project_type: Option<String>,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    /// Print only errors
    #[arg(long)]
    pub quiet: bool,
    #[command(flatten)]
    pub flags: Flags,
}
