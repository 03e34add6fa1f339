//! The command line. The help, the man pages and the completions are all made from it.
//!
//! The doc comment of a command or an argument is its help text.

pub mod ci;
pub mod enable;
mod flags;
mod parse;
pub mod plan;
pub mod room;
pub mod task;

use std::path::PathBuf;

use clap::{Arg, Args, CommandFactory, Parser, Subcommand};
use ralph::policy::effort::Effort;
use ralph::policy::steering::Delivery;

use self::ci::CiCommand;
use self::enable::EnableArgs;
pub use self::flags::{Flags, entry};
pub use self::parse::{UsageError, parse};
use self::plan::PlanArgs;
use self::room::RoomCommand;
use self::task::TaskCommand;

/// Ends the help of each command that takes settings, since that help hides them.
const SETTINGS_NOTE: &str = "Every setting is a flag here too: `ralph --help-all` lists them.";

/// Runs a coding agent again and again, unattended, until the work is proven done
#[derive(Parser)]
#[command(
    name = "ralph",
    bin_name = "ralph",
    version,
    propagate_version = true,
    args_override_self = true,
    max_term_width = 100
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Show how the latest run stands
    #[arg(short, long, group = "action")]
    pub status: bool,
    /// Show the breaker's state, and why
    #[arg(long, group = "action")]
    pub circuit_status: bool,
    /// Close the breaker, and end the session
    #[arg(long, group = "action")]
    pub reset_circuit: bool,
    /// End the worker's session; during a run, after a hand-over
    #[arg(long, group = "action")]
    pub reset_session: bool,
    /// List the checkpoints, or restore the files of one
    #[arg(long, group = "action", value_name = "CHECKPOINT")]
    pub rollback: Option<Option<String>>,
    /// Accepted for the bash tool's sake: checkpoints are always made
    #[arg(short, long)]
    backup: bool,
    /// Show every command and setting
    #[arg(long)]
    pub help_all: bool,
    #[command(flatten)]
    pub run: RunArgs,
}

/// The options of each command that starts a run.
#[derive(Args, Clone, Default)]
pub struct RunArgs {
    /// Print JSON on stdout: for a run, one event a line
    #[arg(long)]
    pub json: bool,
    /// Run in tmux, beside the monitor
    #[arg(short, long, conflicts_with = "detach")]
    pub monitor: bool,
    /// Run on in the background, also after the terminal closes
    #[arg(long)]
    pub detach: bool,
    /// `--monitor` or `--detach` has been carried out
    #[arg(long, hide = true)]
    pub launched: bool,
    #[command(flatten)]
    pub flags: Flags,
}

impl RunArgs {
    /// Joins these options, which stood before a subcommand, with the subcommand's own.
    pub fn followed_by(&self, later: Self) -> Self {
        Self {
            json: self.json || later.json,
            monitor: self.monitor || later.monitor,
            detach: self.detach || later.detach,
            launched: later.launched,
            flags: self.flags.followed_by(later.flags),
        }
    }
}

/// A subcommand of `ralph`.
#[derive(Subcommand)]
pub enum Command {
    /// Turn a request into items of the plan, with their check; with no request, show the plan
    #[command(after_help = SETTINGS_NOTE)]
    Plan(PlanArgs),
    /// Make a new project: a prompt, a plan, specs/ and ralph.toml, in git
    #[command(after_help = SETTINGS_NOTE)]
    Setup {
        #[arg(default_value = "my-project")]
        name: PathBuf,
        #[command(flatten)]
        flags: Flags,
    },
    /// Adopt an existing repository, under .ralph/, with its check detected
    #[command(after_help = SETTINGS_NOTE)]
    Enable(EnableArgs),
    /// The same as `enable`, without questions
    #[command(after_help = SETTINGS_NOTE)]
    EnableCi(EnableArgs),
    /// The same as `enable`; in an empty folder that is no repository, the same as `setup .`
    #[command(after_help = SETTINGS_NOTE)]
    Init(EnableArgs),
    /// Turn a requirements document into a new project
    #[command(after_help = SETTINGS_NOTE)]
    Import {
        #[command(flatten)]
        args: ImportArgs,
        #[command(flatten)]
        flags: Flags,
    },
    /// Move a flat project's Ralph files under .ralph/
    Migrate {
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Check git, the worker, the settings, the plan, the check and the sandbox
    #[command(after_help = SETTINGS_NOTE)]
    Doctor(Flags),
    /// Run a small project with a scripted worker, or with `--worker claude`
    #[command(after_help = SETTINGS_NOTE)]
    Demo(RunArgs),
    /// Show how the latest run stands
    Status {
        #[arg(long)]
        json: bool,
    },
    /// Watch a run, and steer it, on a screen of its own
    Monitor {
        /// Start on the workers' live output, or on this task's
        #[arg(long, value_name = "TASK")]
        follow: Option<Option<String>>,
    },
    /// Write one page about the latest run
    Report(ReportArgs),
    /// Totals over all runs; JSON when piped
    Stats {
        #[arg(long)]
        json: bool,
    },
    /// List the live and recent runs of all projects
    Ps {
        #[arg(long)]
        json: bool,
    },
    /// Answer the worker's question; with no text, list the open ones
    Answer {
        text: Vec<String>,
        /// Which of several: its number in the list, or its task's id
        #[arg(long, visible_alias = "task", value_name = "N")]
        to: Option<String>,
    },
    /// List what the latest run was denied, and add the rules that you choose
    Allow {
        /// A number from the list, or a rule such as 'Bash(curl *)'
        #[arg(value_name = "RULE")]
        rules: Vec<String>,
        /// Add all that were lacking, but for those that can destroy or publish work
        #[arg(long)]
        all: bool,
    },
    /// Send the worker a message, or change its thinking level
    Steer(SteerArgs),
    /// Hold the run after the running call
    Pause,
    /// Carry a paused run on, or end its wait
    Resume,
    /// End the run after the running call
    Stop {
        /// End the call too
        #[arg(long)]
        now: bool,
    },
    /// Let the suspect changes stand
    Accept,
    /// Have a read-only reviewer hold the last finish against its request
    Review {
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        flags: Flags,
    },
    /// Show the latest work, or that of one item or task
    Diff {
        /// An item's number in the plan, or a task's id
        item: Option<String>,
    },
    /// Land Ralph's branch on yours, checked on the merged files, and tick your plan
    #[command(after_help = SETTINGS_NOTE)]
    Merge {
        /// One of Ralph's branches, or a task's id [default: the latest branch]
        #[arg(value_name = "BRANCH")]
        name: Option<String>,
        #[command(flatten)]
        flags: Flags,
    },
    /// Take out the work of one item or task, open it again, and run the check
    #[command(after_help = SETTINGS_NOTE)]
    Undo {
        /// An item's number in the plan, or a task's id
        item: String,
        #[command(flatten)]
        flags: Flags,
    },
    /// The same as `undo`, and tell the worker why
    #[command(after_help = SETTINGS_NOTE)]
    Redo {
        /// An item's number in the plan, or a task's id
        item: String,
        /// What the worker is to do differently
        #[arg(required = true)]
        note: Vec<String>,
        #[command(flatten)]
        flags: Flags,
    },
    /// Remove the worktrees and branches whose work is merged; `--dry-run` only lists them
    #[command(after_help = SETTINGS_NOTE)]
    Clean(Flags),
    /// Edit the queue, tasks/queue.md
    Task {
        #[command(subcommand)]
        command: TaskCommand,
        #[arg(long, global = true)]
        json: bool,
    },
    /// Have the worker split a request into tasks, and queue them; `--dry-run` only shows them
    #[command(after_help = SETTINGS_NOTE)]
    Decompose {
        /// A URL, a file, or the request itself
        source: String,
        #[command(flatten)]
        flags: Flags,
    },
    /// Take the queue to its end; `--parallel N` works in worktrees, `--continuous` never ends, and `--issues LABEL` takes issues
    #[command(after_help = SETTINGS_NOTE)]
    Work(RunArgs),
    /// Work labelled issues on the runners of your forge's CI
    Ci {
        #[command(subcommand)]
        command: CiCommand,
    },
    /// The control room: a team of agents and its task bus
    Room {
        #[command(subcommand)]
        command: RoomCommand,
        /// The room's folder [default: the one that this folder is in]
        #[arg(long, global = true, value_name = "DIR")]
        room: Option<PathBuf>,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    Man { dir: PathBuf },
}

/// The arguments of `ralph import`.
#[derive(Args)]
pub struct ImportArgs {
    /// Markdown, text, JSON, docx, PDF, a URL, or - for stdin
    pub source: Option<String>,
    /// The project's folder [default: the document's name]
    pub name: Option<PathBuf>,
    /// Take the document's own lists as the plan, with no call to a worker
    #[arg(long)]
    pub no_model: bool,
}

/// The arguments of `ralph report`.
#[derive(Args)]
pub struct ReportArgs {
    /// Print the short form, fit for a pull request
    #[arg(long)]
    pub markdown: bool,
    /// Where to write it; - for stdout [default: ralph-report.html]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

/// The arguments of `ralph steer`.
#[derive(Args)]
pub struct SteerArgs {
    #[arg(required_unless_present = "effort")]
    pub text: Vec<String>,
    /// When it reaches the worker
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub mode: Delivery,
    /// Only to this task of the queue
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// The thinking level from the next loop on: off to max
    #[arg(long, value_name = "LEVEL")]
    pub effort: Option<Effort>,
}

/// Returns the whole command line with every setting on show, for the full help and the manuals.
pub fn full_command() -> clap::Command {
    reveal_settings(Cli::command())
}

fn reveal_settings(command: clap::Command) -> clap::Command {
    command.mut_args(reveal).mut_subcommands(reveal_settings)
}

/// Shows an argument in the help, unless it is the one that only Ralph itself passes.
fn reveal(arg: Arg) -> Arg {
    let is_internal = arg.get_id() == "launched";
    arg.hide(is_internal)
}
