//! The arguments of `ralph task`.

use clap::{Args, Subcommand, ValueEnum};
use ralph::policy::effort::Effort;
use ralph::policy::tasks;
use ralph::project::settings::{Raw, value};
use strum::EnumString;

/// A subcommand of `ralph task`.
#[derive(Subcommand)]
pub enum TaskCommand {
    /// Add a task, and print its id
    Add(Box<AddArgs>),
    /// List the tasks
    List,
    /// Show the task that would start next
    Next,
    /// Show one task, with its result
    Show { id: String },
    /// Mark a task completed
    Complete { id: String },
    /// Mark a task failed
    Fail {
        id: String,
        #[arg(default_value = "marked as failed by hand")]
        reason: String,
    },
    /// Make a task pending again, with its counts at zero
    Retry { id: String },
}

/// The arguments of `ralph task add`.
#[derive(Args)]
pub struct AddArgs {
    pub title: String,
    /// A description, a priority such as P1, and worker or orchestrator; each may be left out
    #[arg(num_args = 0..=3, value_name = "MORE")]
    pub more: Vec<String>,
    /// What to do, in full
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub description: Option<String>,
    /// P0 goes first [default: P1]
    #[arg(long, value_parser = tasks::priority)]
    pub priority: Option<u8>,
    /// An orchestrator researches, plans, delegates and reviews
    #[arg(long, value_enum)]
    pub agent: Option<Agent>,
    /// The task's own check
    #[arg(long, value_name = "COMMAND", alias = "verify-cmd")]
    pub verify: Option<String>,
    /// Tasks that must be completed first
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub depends_on: Vec<String>,
    /// How often a refused finish goes back to the worker
    #[arg(long, value_name = "N")]
    pub max_retries: Option<u32>,
    /// A file of the project that says more
    #[arg(long)]
    pub file: Option<String>,
    /// This task's own worker
    #[arg(long, value_parser = parse_worker)]
    pub worker: Option<String>,
    /// This task's own model
    #[arg(long)]
    pub model: Option<String>,
    /// This task's own thinking level
    #[arg(long, value_name = "LEVEL")]
    pub effort: Option<Effort>,
    /// Dollars that this task may spend
    #[arg(long, value_name = "DOLLARS", value_parser = parse_dollars)]
    pub max_cost: Option<f64>,
}

/// Who takes a task: one worker, or an orchestrator that splits it up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, ValueEnum)]
#[strum(ascii_case_insensitive)]
pub enum Agent {
    Worker,
    Orchestrator,
}

fn parse_worker(word: &str) -> Result<String, String> {
    value::worker(&Raw::Text(word.into()))
}

fn parse_dollars(word: &str) -> Result<f64, String> {
    value::dollars(&Raw::Text(word.into()))
}
