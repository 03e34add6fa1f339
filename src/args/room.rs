//! The arguments of `ralph room`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use ralph::project::settings::Raw;

use super::{Flags, RunArgs, entry};

/// The options that most room commands share.
#[derive(Args)]
pub struct Common {
    /// The folder of the task bus [default: `bus` in the room's ralph.toml, or else bus/]
    #[arg(long, value_name = "DIR")]
    pub bus: Option<String>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

/// A subcommand of `ralph room`.
#[derive(Subcommand)]
pub enum RoomCommand {
    /// Make a room
    Init {
        dir: Option<PathBuf>,
        #[command(flatten)]
        common: Common,
    },
    /// Register an agent; `--worker`, `--model`, `--verify` and any other setting become its own
    Add(AddArgs),
    /// Show each agent, whether it is served, its tasks and its cost
    List(Common),
    /// Find what will hurt later; exits 1 if there is anything
    Check(Common),
    /// Put a task in an agent's inbox, and print its id
    Send(SendArgs),
    /// Work the inboxes of these agents, or of all
    Serve {
        names: Vec<String>,
        /// End when the inboxes are empty
        #[arg(long)]
        once: bool,
        #[command(flatten)]
        run: RunArgs,
    },
    /// Read the outboxes: all, an agent's, or one task's result in full
    Results {
        #[arg(value_name = "NAME or ID")]
        wanted: Option<String>,
        #[command(flatten)]
        common: Common,
    },
    /// Let a task that waits for approval go on
    Approve {
        id: String,
        #[command(flatten)]
        common: Common,
    },
    /// End a task that waits for approval
    Reject {
        id: String,
        reason: String,
        #[command(flatten)]
        common: Common,
    },
    /// Save an agent's data, without its secrets
    Backup {
        name: String,
        /// The archive to write [default: in backups/NAME/]
        #[arg(long, value_name = "FILE")]
        to: Option<PathBuf>,
        #[command(flatten)]
        common: Common,
    },
    /// Bring an agent's data back
    Restore {
        name: String,
        /// The archive to read [default: the latest in backups/NAME/]
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
        /// Replace files that differ, keeping each as NAME.before-restore
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        common: Common,
    },
    /// Print one compose file for the team
    Compose(Common),
}

// The arguments of `ralph room add`. A doc comment would replace its help.
#[derive(Args)]
pub struct AddArgs {
    pub name: String,
    /// What it is for; an orchestrator routes by this
    #[arg(long, value_name = "TEXT")]
    pub role: String,
    /// The folder that it works in [default: workspaces/NAME in the room]
    #[arg(long, value_name = "DIR")]
    pub workdir: Option<PathBuf>,
    /// It splits its tasks among the other agents
    #[arg(long)]
    pub orchestrator: bool,
    /// Work that it may do; repeat for more
    #[arg(long, value_name = "WORK")]
    pub allow: Vec<String>,
    /// Work that it may never do; repeat for more
    #[arg(long, value_name = "WORK")]
    pub forbid: Vec<String>,
    #[command(flatten)]
    pub flags: Flags,
}

// The arguments of `ralph room send`. A doc comment would replace its help.
#[derive(Args)]
pub struct SendArgs {
    pub name: String,
    #[arg(required_unless_present = "file", conflicts_with = "file")]
    pub text: Option<String>,
    /// Take the task from a file, with or without front matter
    #[arg(long)]
    pub file: Option<PathBuf>,
    /// Wait for the result, and print it
    #[arg(long)]
    pub wait: bool,
    /// Which of an inbox's tasks goes first
    #[arg(long, value_parser = ["urgent", "high", "normal", "low"])]
    pub priority: Option<String>,
    /// An action that needs your approval first; repeat for more
    #[arg(long, value_name = "ACTION")]
    pub requires_approval_before: Vec<String>,
    #[command(flatten)]
    pub common: Common,
}

impl Common {
    /// Returns the settings that these options give.
    pub fn flags(&self) -> Flags {
        match &self.bus {
            Some(bus) => Flags(vec![entry("bus", Raw::Text(bus.clone()))]),
            None => Flags::default(),
        }
    }
}
