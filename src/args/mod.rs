//! The command line. Help, man pages and completions all come from this.

pub mod enable;
mod flags;
pub mod room;
pub mod task;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use clap::error::{ContextKind, ErrorKind};
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use ralph::error::problem;
use ralph::policy::effort::Effort;
use ralph::policy::steering::Delivery;
use ralph::project::settings::legacy;

use self::enable::EnableArgs;
pub use self::flags::{Flags, entry};
use self::room::RoomCommand;
use self::task::TaskCommand;

const HELP: &str = "\
{about}

Usage: ralph [OPTIONS]            work this project's plan to an outcome
       ralph COMMAND [--help]

Start   setup NAME, enable, import SOURCE, migrate, doctor, demo
Look    --status [--json], --circuit-status, monitor, report, stats
Act     steer TEXT, pause, resume, stop [--now], accept
        --rollback [N], --reset-circuit, --reset-session
Queue   task add|list|…, decompose SOURCE, work [--parallel N], room …

      --verify COMMAND    The command that proves the work
      --goal TEXT         Work toward this, with no prompt or plan file
      --worker NAME       claude, hermes, codex or command; also --model
      --max-cost DOLLARS  A cap; also --max-loops N, --until 07:00
  -c, --calls N           Calls in any hour; -t, --timeout bounds each
  -p, --prompt FILE       Another prompt file; also --allowed-tools LIST
  -l, --live              Stream the worker's text; -v, --verbose shows more
  -m, --monitor           Run in tmux beside the monitor; or --detach
      --dry-run           Show the settings and the prompt; make no call
      --help-all          Every command and setting; -V, --version

Exit: 0 finished, 1 error, 2 usage, 3 stuck, 4 budget, 5 review, 130 stopped
";
const MORE: &str = "Every setting is a flag here too: `ralph --help-all` lists them.";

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

#[derive(Subcommand)]
pub enum Command {
    /// Make a new project: a prompt, a plan, specs/ and ralph.toml, in git
    #[command(after_help = MORE)]
    Setup {
        #[arg(default_value = "my-project")]
        name: PathBuf,
        #[command(flatten)]
        flags: Flags,
    },
    /// Adopt an existing repository, under .ralph/, with its check detected
    #[command(after_help = MORE)]
    Enable(EnableArgs),
    /// The same as `enable`, without questions
    #[command(after_help = MORE)]
    EnableCi(EnableArgs),
    /// Turn a requirements document into a new project
    #[command(after_help = MORE)]
    Import {
        /// Markdown, text, JSON, docx, PDF, a URL, or - for stdin
        source: Option<String>,
        /// The project's folder [default: the document's name]
        name: Option<PathBuf>,
        /// Take the document's own lists as the plan, with no call to a worker
        #[arg(long)]
        no_model: bool,
        #[command(flatten)]
        flags: Flags,
    },
    /// Move a flat project's Ralph files under .ralph/
    Migrate {
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Check git, the worker, the settings, the plan, the check and the sandbox
    #[command(after_help = MORE)]
    Doctor(Flags),
    /// Run a small project with a scripted worker, or with `--worker claude`
    #[command(after_help = MORE)]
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
    Report {
        /// Print the short form, fit for a pull request
        #[arg(long)]
        markdown: bool,
        /// Where to write it; - for stdout [default: ralph-report.html]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Totals over all runs; JSON when piped
    Stats {
        #[arg(long)]
        json: bool,
    },
    /// Send the worker a message, or change its thinking level
    Steer {
        #[arg(required_unless_present = "effort")]
        text: Vec<String>,
        /// When it reaches the worker
        #[arg(long, value_enum, default_value_t, ignore_case = true)]
        mode: Delivery,
        /// Only to this task of the queue
        #[arg(long, value_name = "ID")]
        task: Option<String>,
        /// The thinking level from the next loop on: off to max
        #[arg(long, value_name = "LEVEL")]
        effort: Option<Effort>,
    },
    /// Hold the run after the running call
    Pause,
    /// Carry a paused run on
    Resume,
    /// End the run after the running call
    Stop {
        /// End the call too
        #[arg(long)]
        now: bool,
    },
    /// Let the suspect changes stand
    Accept,
    /// Edit the queue, tasks/queue.md
    Task {
        #[command(subcommand)]
        command: TaskCommand,
        #[arg(long, global = true)]
        json: bool,
    },
    /// Have the worker split a request into tasks, and queue them; `--dry-run` only shows them
    #[command(after_help = MORE)]
    Decompose {
        /// A URL, a file, or the request itself
        source: String,
        #[command(flatten)]
        flags: Flags,
    },
    /// Take the queue to its end; `--parallel N` works in worktrees, and `--continuous` never ends
    #[command(after_help = MORE)]
    Work(RunArgs),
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

/// The parser with every setting on show.
pub fn complete() -> clap::Command {
    fn reveal(command: clap::Command) -> clap::Command {
        command
            .mut_args(|arg| {
                if arg.get_id() == "launched" {
                    arg
                } else {
                    arg.hide(false)
                }
            })
            .mut_subcommands(reveal)
    }
    reveal(Cli::command())
}

/// Exits on wrong usage, and after `--help`.
pub fn parse(mut words: Vec<OsString>) -> Result<Cli> {
    let is_enable = words
        .get(1)
        .is_some_and(|command| command == "enable" || command == "enable-ci");
    words
        .iter_mut()
        .filter(|word| is_enable && *word == "-v")
        .for_each(|word| *word = "--version".into());
    let texts: Vec<String> = words
        .iter()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    for (at, word) in texts.iter().enumerate() {
        let next = texts.get(at + 1).filter(|next| {
            *word == "--sandbox"
                && !next.starts_with('-')
                && Cli::command().find_subcommand(next).is_none()
        });
        if let Some(provider) = word
            .strip_prefix("--sandbox=")
            .filter(|value| !["true", "false"].contains(value))
            .or(next.map(String::as_str))
        {
            return Err(legacy::refuse_sandbox(provider, "on the command line"));
        }
    }
    let parsed = Cli::command()
        .help_template(HELP)
        .try_get_matches_from(words)
        .and_then(|matches| Cli::from_arg_matches(&matches));
    parsed.map_err(|error| {
        let unknown = error
            .get(ContextKind::InvalidArg)
            .filter(|_| error.kind() == ErrorKind::UnknownArgument)
            .map(ToString::to_string);
        if let Some((flag, (feature, nearest))) = unknown
            .as_ref()
            .and_then(|flag| Some((flag, legacy::lacking(flag)?)))
        {
            return problem(
                format!("`{flag}` is not supported: Ralph has no {feature}"),
                nearest,
            );
        }
        let _ = error.print();
        // To scripts of the bash tool, 2 from these commands means "already enabled".
        std::process::exit(if is_enable && error.use_stderr() {
            3
        } else {
            error.exit_code()
        })
    })
}
