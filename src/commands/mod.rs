//! Carries out a parsed command line.
//!
//! A command gathers data from the library, has `view` print it, and returns its exit code.
//! An error that it returns is printed by `exit::report`.

mod allow;
mod ci;
mod control;
mod decompose;
mod doctor;
mod enable;
mod inspect;
mod manual;
mod monitor;
mod morning;
mod plan_listing;
mod planning;
mod ps;
mod report;
mod review;
mod room;
mod start;
mod stats;
mod status;
mod task;
mod work;

use std::path::PathBuf;

use anyhow::{Context, Result};
use ralph::policy::event::Event;
use ralph::project::Project;
use ralph::project::settings::{self, Settings};
use ralph::text;
use ralph::workspace::swap;

use self::enable::Questions;
use self::planning::Consent;
use crate::args::{Cli, Command, Flags, RunArgs};
use crate::view;
use crate::view::console::Format;

/// Carries out a command line, and returns the exit code.
pub async fn run(cli: Cli) -> Result<u8> {
    put_back_swapped_files(&cli).await;
    match cli.command {
        Some(command) => run_subcommand(command, cli.run).await,
        None => run_bare(cli).await,
    }
}

/// Puts back the files of a trial that a power cut has interrupted. If that fails, the command
/// goes on: only a run must not start, and it tries again when it takes its lock.
async fn put_back_swapped_files(cli: &Cli) {
    let folder = match &cli.command {
        Some(Command::Room {
            room: Some(room), ..
        }) => room.canonicalize().ok(),
        _ => here().ok(),
    };
    let Some(folder) = folder else {
        return;
    };
    match swap::recover_around(&folder).await {
        Ok(recovered) => recovered.iter().for_each(view::recovery::restored),
        Err(error) => view::recovery::failed(&error),
    }
}

/// Carries out `ralph` without a subcommand. As in the bash tool, a flag may select an action.
async fn run_bare(cli: Cli) -> Result<u8> {
    let format = Format::from_flag(cli.run.json);
    let flags = &cli.run.flags;
    if cli.help_all {
        manual::help_all()
    } else if cli.status {
        status::status(format).await
    } else if cli.circuit_status {
        status::circuit_status(format).await
    } else if cli.reset_circuit {
        control::reset_circuit().await
    } else if cli.reset_session {
        control::reset_session().await
    } else if let Some(checkpoint) = &cli.rollback {
        match checkpoint {
            Some(checkpoint) => control::roll_back(checkpoint, flags).await,
            None => control::list_checkpoints(flags).await,
        }
    } else {
        work::plan(cli.run).await
    }
}

/// Carries out a subcommand. The options in `leading` stood before it, and count as its own.
async fn run_subcommand(command: Command, leading: RunArgs) -> Result<u8> {
    let all_flags = |own: Flags| leading.flags.followed_by(own);
    let format = |json: bool| Format::from_flag(json || leading.json);
    match command {
        Command::Plan(args) if args.request.is_empty() => {
            plan_listing::show(&all_flags(args.flags), format(args.json)).await
        }
        Command::Plan(args) => {
            let consent = if args.yes {
                Consent::Given
            } else {
                Consent::ToBeAsked
            };
            planning::run(&args.request.join(" "), consent, &all_flags(args.flags)).await
        }
        Command::Setup { name, flags } => start::setup(&name, &all_flags(flags)).await,
        Command::Enable(args) => enable::run(args, &leading.flags, Questions::Allowed).await,
        Command::EnableCi(args) => enable::run(args, &leading.flags, Questions::Never).await,
        Command::Init(args) => start::init(args, &leading.flags).await,
        Command::Import { args, flags } => start::import(args, &all_flags(flags)).await,
        Command::Migrate { dir } => start::migrate(&dir).await,
        Command::Doctor(flags) => doctor::run(&all_flags(flags)).await,
        Command::Demo(args) => start::demo(leading.followed_by(args)).await,

        Command::Status { json } => status::status(format(json)).await,
        Command::Monitor { follow } => monitor::run(follow).await,
        Command::Report(args) => report::run(args).await,
        Command::Stats { json } => stats::run(format(json)).await,
        Command::Ps { json } => ps::run(format(json)),

        Command::Answer { text, to } => control::answer(&text.join(" "), to.as_deref()).await,
        Command::Allow { rules, all } => allow::run(rules, all).await,
        Command::Steer(args) => control::steer(args).await,
        Command::Pause => control::order(Event::Paused).await,
        Command::Resume => control::order(Event::Resumed).await,
        Command::Stop { now } => control::order(Event::StopAsked { now }).await,
        Command::Accept => control::accept().await,
        Command::Review { json, flags } => review::run(&all_flags(flags), format(json)).await,

        Command::Diff { item } => morning::diff(item.as_deref(), &leading.flags).await,
        Command::Merge { name, flags } => morning::merge(name.as_deref(), &all_flags(flags)).await,
        Command::Undo { item, flags } => morning::undo(&item, None, &all_flags(flags)).await,
        Command::Redo { item, note, flags } => {
            morning::undo(&item, Some(&note.join(" ")), &all_flags(flags)).await
        }
        Command::Clean(flags) => morning::clean(&all_flags(flags)).await,

        Command::Task { command, json } => task::run(command, format(json)).await,
        Command::Decompose { source, flags } => decompose::run(&source, &all_flags(flags)).await,
        Command::Work(args) => work::queue(leading.followed_by(args)).await,
        Command::Ci { command } => ci::run(command, &leading.flags).await,
        Command::Room { command, room } => room::run(command, room, &leading.flags).await,

        Command::Completions { shell } => manual::completions(shell),
        Command::Man { dir } => manual::man_pages(&dir),
    }
}

/// Returns the folder that `RALPH_ROOT` names, or else the one that Ralph was started in.
fn here() -> Result<PathBuf> {
    match std::env::var_os("RALPH_ROOT") {
        Some(root) if !root.is_empty() => std::fs::canonicalize(&root)
            .with_context(|| format!("cannot use RALPH_ROOT, {}", root.display())),
        _ => std::env::current_dir().context("cannot find the current folder"),
    }
}

/// Finds the project that [`here`] is in.
async fn project() -> Result<Project> {
    Project::find(&here()?).await
}

/// Finds the project, and loads its settings with `flags` as the strongest source.
async fn project_and_settings(flags: &Flags) -> Result<(Project, Settings)> {
    let project = project().await?;
    let settings = settings::load(&project.layout.root, &flags.0)?;
    Ok((project, settings))
}

/// Prints a question, and reads one line of answer.
fn ask(question: &str) -> Result<String> {
    eprint!("{} ", text::plain(question));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().to_owned())
}
