//! The coding agents that Ralph drives. Each turns a [`Call`] into a command line, and its CLI's output into one
//! [`Reply`]. Nothing above this module knows which CLI ran.

mod claude;
pub mod claude_hooks;
mod codex;
mod command;
mod hermes;
mod identity;
pub mod output;
mod sandbox;
pub mod splitter;

pub use self::identity::identity;
pub use self::sandbox::sandbox_for;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use crate::error::problem;
use crate::exec::process::{self, Program};
use crate::policy::budget::Usage;
use crate::policy::effort::Effort;
use crate::policy::failure::Failure;
use crate::policy::session::{Context, Session};
use crate::policy::shell;
use crate::policy::tools::Denial;
use crate::project::settings::Settings;

/// One request to a worker.
#[derive(Clone, Debug)]
pub struct Call<'a> {
    pub settings: &'a Settings,
    /// The same in every call of a session.
    pub protocol: &'a str,
    pub message: &'a str,
    /// A folder for this job's temporary files.
    pub scratch: &'a Path,
    pub resume: Option<&'a Session>,
    /// The id for a new session, for a CLI that lets Ralph choose it.
    pub new_session: &'a str,
    pub model: Option<&'a str>,
    pub effort: Option<Effort>,
    pub cost_left: Option<f64>,
    pub read_only: bool,
    /// The shell command that reports tool events to Ralph.
    pub hook: &'a str,
    /// Files that the worker's edit tools must leave alone.
    pub off_limits: &'a [String],
    pub git_dirs: &'a [PathBuf],
}

/// What a worker's CLI can do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    pub hooks: bool,
    pub names_sessions: bool,
    /// Its output is JSON events. Otherwise it is text, and the live view shows it as it comes.
    pub streams_events: bool,
    pub reports_cost: bool,
    pub reports_tokens: bool,
    pub limits_turns: bool,
    pub read_only: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// The final message.
    pub text: String,
    /// The JSON object that carried it, which may hold signals too.
    pub fields: Value,
    pub session: Option<String>,
    pub usage: Usage,
    /// The session's running totals, for a CLI that reports those.
    pub totals: Option<Usage>,
    pub context: Option<Context>,
    pub denials: Vec<Denial>,
    /// The CLI's warnings that a user should see.
    pub warnings: Vec<String>,
    pub failure: Option<Failure>,
}

/// A reply while its events are still arriving.
#[derive(Debug, Default)]
pub struct Draft {
    pub reply: Reply,
    /// The latest event was the closing one.
    pub complete: bool,
    /// The output is a stream of events, not plain text.
    pub structured: bool,
    /// What a worker must remember between events, besides the reply.
    pub memo: Value,
}

/// Something that the worker just said or did.
#[derive(Clone, Debug, PartialEq)]
pub enum Live {
    Text(String),
    Reasoning(String),
    Tool { name: String, detail: String },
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
    /// The failure, read from the last lines of the given outputs.
    fn failure(&self, outputs: &[&str]) -> Failure {
        let last_lines = outputs.iter().flat_map(|output| {
            let lines: Vec<&str> = output
                .lines()
                .filter(|line| !line.trim().is_empty())
                .collect();
            lines[lines.len().saturating_sub(4)..].to_vec()
        });
        let said = last_lines.collect::<Vec<_>>().join("\n");
        let silent = format!(
            "nothing, and ended with exit code {} before giving a result",
            self.code
        );
        Failure::classify(if said.is_empty() { &silent } else { &said }, None)
    }
}

pub trait Worker {
    fn name(&self) -> &'static str;

    fn abilities(&self) -> Abilities;

    /// What a user should know at the start of a run.
    fn remarks(&self, settings: &Settings) -> Vec<String>;

    /// What to type when the worker is not signed in.
    fn sign_in(&self) -> &'static str;

    /// The files and folders that the CLI keeps its own state in.
    fn state_paths(&self) -> Vec<PathBuf>;

    fn launch(&self, call: &Call) -> Result<Program>;

    /// Takes one JSON event of the output into the draft.
    fn read(&self, event: Value, draft: &mut Draft) -> Vec<Live>;

    /// A second command, for a CLI whose result must be fetched after the call.
    fn follow_up(&self, _finished: &Finished, _resumed: Option<&Session>) -> Option<Program> {
        None
    }

    fn reply(&self, draft: Draft, finished: &Finished, resumed: Option<&Session>) -> Reply;

    /// A command that prints the CLI's version.
    fn version_check(&self) -> Option<Program> {
        None
    }

    /// A command that tells, at no cost, whether the worker is signed in.
    fn sign_in_check(&self) -> Option<Program> {
        None
    }
}

/// The name of the worker that the settings choose.
pub fn chosen(settings: &Settings) -> &str {
    let program = settings
        .command
        .first()
        .and_then(|program| program.rsplit('/').next());
    match (settings.worker.as_deref(), program) {
        (None | Some("claude"), Some(known @ ("hermes" | "codex"))) => known,
        (name, _) => name.unwrap_or("claude"),
    }
}

/// Finds the worker's program and asks it what it supports.
pub async fn open(settings: &Settings, root: &Path) -> Result<Rc<dyn Worker>> {
    Ok(match chosen(settings) {
        "hermes" => Rc::new(hermes::Hermes::open(settings, root).await?),
        "codex" => Rc::new(codex::Codex::open(settings, root)?),
        "command" => Rc::new(command::AnyCommand::open(settings, root)?),
        _ => Rc::new(claude::Claude::open(settings, root).await?),
    })
}

/// A setting that the worker cannot honour is an error.
pub fn check_abilities(worker: &dyn Worker, settings: &Settings) -> Result<()> {
    let can = worker.abilities();
    let needs = [
        (
            "max_cost",
            can.reports_cost,
            "does not report a dependable cost",
            "cap the run with `max_loops` or `max_runtime`",
        ),
        (
            "max_tokens",
            can.reports_tokens,
            "does not report tokens",
            "cap the run with `max_loops` or `max_runtime`",
        ),
        (
            "tokens_per_hour",
            can.reports_tokens,
            "does not report tokens",
            "use `calls_per_hour`",
        ),
        (
            "max_turns",
            can.limits_turns,
            "cannot limit its turns",
            "bound a call with `timeout`",
        ),
        (
            "before_tool",
            can.hooks,
            "has no tool hooks",
            "use the claude worker",
        ),
        (
            "after_tool",
            can.hooks,
            "has no tool hooks",
            "use the claude worker",
        ),
    ];
    match needs
        .into_iter()
        .find(|(key, able, ..)| !able && settings.given.contains_key(key))
    {
        Some((key, _, lack, remedy)) => Err(problem(
            format!(
                "`{key}` cannot be honoured: the {} worker, as it is set up, {lack}",
                worker.name()
            ),
            format!("remove `{key}`, or {remedy}"),
        )),
        None => Ok(()),
    }
}

/// The permission rules in force: git, the programs that the check names, and the user's own.
pub fn allowed_rules(settings: &Settings) -> Vec<String> {
    let checks = settings
        .verify
        .iter()
        .flat_map(|check| shell::rules_for(check));
    let mut rules = Vec::new();
    for rule in ["Bash(git *)".to_owned()]
        .into_iter()
        .chain(checks)
        .chain(settings.allowed_tools.iter().cloned())
    {
        if !rules.contains(&rule) {
            rules.push(rule);
        }
    }
    rules
}

/// The `command` setting, or else `usual`, with its program found.
fn locate(settings: &Settings, root: &Path, usual: &[&str], install: &str) -> Result<Program> {
    let mut words = if settings.command.is_empty() {
        usual.iter().map(|word| (*word).into()).collect()
    } else {
        settings.command.clone()
    };
    let path = settings
        .exports
        .iter()
        .rfind(|(name, _)| name == "PATH")
        .map(|(_, path)| path.as_str());
    let name = words.first().cloned().unwrap_or_default();
    let Some(found) = process::which(&name, root, path) else {
        let hint = if settings.command.is_empty() {
            install
        } else {
            "check the `command` setting: its first word must be an executable program"
        };
        return Err(problem(
            format!("the worker's program `{name}` is not installed"),
            hint,
        ));
    };
    words[0] = found.display().to_string();
    Ok(Program {
        words,
        env: settings.exports.clone(),
        stdin: None,
    })
}

/// What a CLI prints for `--version` or `--help`; empty if it will not say.
async fn ask(program: &Program, args: &[&str], root: &Path) -> String {
    let answer = process::capture(&program.with(args), root, Duration::from_secs(120)).await;
    answer
        .ok()
        .filter(|answer| answer.code == Some(0))
        .map(|answer| answer.stdout)
        .unwrap_or_default()
}

/// The folder named by an environment variable, or else `name` in the user's home.
fn home_folder(variable: &str, name: &str) -> PathBuf {
    std::env::var_os(variable).map_or_else(
        || std::env::home_dir().unwrap_or_default().join(name),
        Into::into,
    )
}

/// Writes a file in the call's scratch folder.
fn stage(call: &Call, name: &str, content: &str) -> Result<PathBuf> {
    let path = call.scratch.join(name);
    crate::files::publish(&path, content).map(|()| path)
}

/// The longest text that is passed as one argument. Linux refuses 128 KiB.
const MAX_ARGUMENT: usize = 120_000;

/// `prompt` as an argument, or, if it cannot be one, a request to read it from a file.
fn as_argument(call: &Call, prompt: &str) -> Result<String> {
    if prompt.len() <= MAX_ARGUMENT && !prompt.contains('\0') {
        return Ok(prompt.into());
    }
    let file = stage(call, "message.md", prompt)?;
    Ok(format!(
        "Your instructions are too long to pass directly. Read the whole of {} now, and follow it.",
        file.display()
    ))
}
