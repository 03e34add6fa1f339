//! The arguments of `ralph ci`.

use clap::Subcommand;

use super::Flags;

#[derive(Subcommand)]
pub enum CiCommand {
    /// Write a workflow for GitHub or Gitea Actions, with a job for each labelled issue
    #[command(after_help = super::SETTINGS_NOTE)]
    Init {
        /// The label of the issues to take [default: the `issues` setting, or ralph]
        #[arg(long)]
        label: Option<String>,
        /// The command with which a runner installs Ralph [default: cargo install]
        #[arg(long, value_name = "COMMAND")]
        install: Option<String>,
        #[command(flatten)]
        flags: Flags,
    },
    /// Print the numbers of the labelled issues that need a job, as a JSON list
    #[command(after_help = super::SETTINGS_NOTE)]
    Issues(Flags),
}
