//! Carries out a parsed command line. Each command returns its exit code.

mod control;
pub mod enable;
pub mod room;
mod start;
mod stats;
pub mod status;
pub mod task;
mod work;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;
use ralph::policy::event::Event;
use ralph::project::Project;
use ralph::project::settings::{self, Settings};

use crate::args::Flags;
use crate::args::{self, Cli, Command, RunArgs};
use crate::view::console::out;
use crate::view::{monitor, report};

/// The folder that Ralph was started in, or the one that `RALPH_ROOT` names.
pub fn here() -> Result<PathBuf> {
    match std::env::var_os("RALPH_ROOT")
        .filter(|root| !root.is_empty())
        .map(PathBuf::from)
    {
        Some(root) => root
            .canonicalize()
            .with_context(|| format!("cannot use RALPH_ROOT, {}", root.display())),
        None => std::env::current_dir().context("cannot find the current folder"),
    }
}

async fn project() -> Result<Project> {
    Project::find(&here()?).await
}

async fn project_with(flags: &Flags) -> Result<(Project, Settings)> {
    let project = project().await?;
    settings::load(&project.layout.root, &flags.0).map(|settings| (project, settings))
}

fn help(mut command: clap::Command) -> Result<u8> {
    out(command.render_help());
    Ok(0)
}

pub async fn run(cli: Cli) -> Result<u8> {
    let Some(command) = cli.command else {
        return match cli.rollback {
            _ if cli.help_all => help(args::complete()),
            _ if cli.status => status::status(cli.run.json).await,
            _ if cli.circuit_status => status::circuit(cli.run.json).await,
            _ if cli.reset_circuit => control::reset_circuit().await,
            _ if cli.reset_session => control::reset_session().await,
            Some(checkpoint) => control::roll_back(checkpoint, &cli.run.flags).await,
            None => work::plan(cli.run).await,
        };
    };
    // Flags may stand before the command as well as after it.
    let before = cli.run;
    let all = |after: Flags| Flags([before.flags.0.clone(), after.0].concat());
    let joined = |after: RunArgs| RunArgs {
        json: before.json || after.json,
        monitor: before.monitor || after.monitor,
        detach: before.detach || after.detach,
        launched: after.launched,
        flags: all(after.flags),
    };
    match command {
        Command::Setup { name, flags } => start::setup(&name, &all(flags)).await,
        Command::Enable(args) => enable::enable(args, &all, true).await,
        Command::EnableCi(args) => enable::enable(args, &all, false).await,
        Command::Import { source: None, .. } => help(
            Cli::command()
                .find_subcommand("import")
                .context("no such command")?
                .clone()
                .bin_name("ralph import"),
        ),
        Command::Import {
            source: Some(source),
            name,
            no_model,
            flags,
        } => start::import(&source, name, no_model, &all(flags)).await,
        Command::Migrate { dir } => start::migrate(&dir).await,
        Command::Doctor(flags) => start::doctor(&all(flags)).await,
        Command::Demo(args) => start::demo(joined(args)).await,
        Command::Status { json } => status::status(json || before.json).await,
        Command::Monitor { follow } => monitor::run(here()?, follow).await,
        Command::Report { markdown, output } => {
            report::write(&project().await?, markdown, output).await
        }
        Command::Stats { json } => stats::stats(json || before.json).await,
        Command::Steer {
            text,
            mode,
            task,
            effort,
        } => control::steer(&text, mode, task.as_deref(), effort).await,
        Command::Pause => control::order(Event::Paused).await,
        Command::Resume => control::order(Event::Resumed).await,
        Command::Stop { now } => control::order(Event::StopAsked { now }).await,
        Command::Accept => control::accept().await,
        Command::Task { command, json } => {
            task::run(&project().await?, command, json || before.json)
        }
        Command::Decompose { source, flags } => task::decompose(&source, &all(flags)).await,
        Command::Work(args) => work::queue(joined(args)).await,
        Command::Room { command, room } => room::run(command, room, &all).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut args::complete(), "ralph", &mut script);
            out(String::from_utf8_lossy(&script));
            Ok(0)
        }
        Command::Man { dir } => {
            let written = std::fs::create_dir_all(&dir)
                .and_then(|()| clap_mangen::generate_to(args::complete(), &dir));
            written
                .map(|()| 0)
                .with_context(|| format!("cannot write into {}", dir.display()))
        }
    }
}
