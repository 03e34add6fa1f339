//! The arguments of `ralph plan`.

use clap::Args;

use super::Flags;

/// The arguments of `ralph plan`.
#[derive(Args)]
pub struct PlanArgs {
    /// What to build: your own words, a file, a URL, or - for stdin
    pub request: Vec<String>,
    /// Ask nothing, and accept the proposal
    #[arg(short, long, requires = "request")]
    pub yes: bool,
    /// Show the plan as JSON
    #[arg(long, conflicts_with = "request")]
    pub json: bool,
    #[command(flatten)]
    pub flags: Flags,
}
