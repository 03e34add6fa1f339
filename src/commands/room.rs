//! `ralph room`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use ralph::engine;
use ralph::error::problem;
use ralph::policy::outcome::Outcome;
use ralph::room::backup::{self, OnConflict};
use ralph::room::letter::{Answer, COMPLETED, Letter};
use ralph::room::setup::{self, NewAgent};
use ralph::room::{Room, check, compose, desk};
use ralph::source::bus::Service;
use ralph::{files, yaml};

use super::{here, work};
use crate::args::room::{AddArgs, Common, RoomCommand, SendArgs};
use crate::args::{Flags, RunArgs};
use crate::view::console::{Console, Format, out};
use crate::{exit, view};

/// How often `send --wait` looks for the result.
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// What the command line says before the room's subcommand.
struct Place<'a> {
    /// The value of `--room`.
    folder: Option<PathBuf>,
    flags: &'a Flags,
}

impl Place<'_> {
    fn folder(&self) -> Result<PathBuf> {
        let Some(folder) = &self.folder else {
            return here();
        };
        let found = folder.canonicalize();
        found.with_context(|| format!("cannot use {}", folder.display()))
    }

    /// Opens the room, with a subcommand's `own` flags.
    fn open(&self, own: Flags) -> Result<Room> {
        Room::find(&self.folder()?, &self.flags.followed_by(own).0)
    }
}

pub async fn run(command: RoomCommand, folder: Option<PathBuf>, flags: &Flags) -> Result<u8> {
    let place = Place { folder, flags };
    let open = |common: &Common| place.open(common.flags());
    match command {
        RoomCommand::Init { dir, common } => init(&place, dir, &common).await?,
        RoomCommand::Add(args) => add(&place, args).await?,
        RoomCommand::List(common) => list(&open(&common)?, format(&common)).await?,
        RoomCommand::Check(common) => return Ok(check(&open(&common)?, format(&common))),
        RoomCommand::Send(args) => return send(&place, args).await,
        RoomCommand::Serve { names, once, run } => return serve(&place, names, once, run).await,
        RoomCommand::Results { wanted, common } => {
            let answers = desk::results(&open(&common)?, wanted.as_deref())?;
            view::room::results(&answers, wanted.as_deref(), format(&common));
        }
        RoomCommand::Approve { id, common } => {
            desk::approve(&open(&common)?, &id)?;
            view::room::approved();
        }
        RoomCommand::Reject { id, reason, common } => {
            desk::reject(&open(&common)?, &id, &reason)?;
            view::room::rejected();
        }
        RoomCommand::Backup { name, to, common } => {
            let room = open(&common)?;
            let summary = backup::save(&room, room.agent(&name)?, to)?;
            view::room::saved(&summary, format(&common));
        }
        RoomCommand::Restore {
            name,
            from,
            force,
            common,
        } => {
            let room = open(&common)?;
            let on_conflict = if force {
                OnConflict::Replace
            } else {
                OnConflict::Refuse
            };
            let summary = backup::restore(&room, room.agent(&name)?, from, on_conflict)?;
            view::room::restored(&summary, format(&common));
        }
        RoomCommand::Compose(common) => out(compose::team(&open(&common)?)?.trim_end()),
    }
    Ok(exit::SUCCESS)
}

fn format(common: &Common) -> Format {
    Format::from_flag(common.json)
}

async fn init(place: &Place<'_>, dir: Option<PathBuf>, common: &Common) -> Result<()> {
    let root = match dir.or(place.folder.clone()) {
        Some(root) => root,
        None => here()?,
    };
    let flags = place.flags.followed_by(common.flags());
    view::room::created(&setup::init(&root, &flags.0).await?);
    Ok(())
}

async fn add(place: &Place<'_>, args: AddArgs) -> Result<()> {
    // `--bus` says where the room's bus is. All other flags are the new agent's own settings.
    let flags = place.flags.followed_by(args.flags).0;
    let (bus, settings): (Vec<_>, Vec<_>) = flags.into_iter().partition(|flag| flag.key == "bus");
    let room = Room::find(&place.folder()?, &bus)?;
    let workdir = match args.workdir {
        Some(workdir) => Some(registered_path(&room, &workdir)?),
        None => None,
    };
    let agent = NewAgent {
        name: args.name,
        role: args.role,
        workdir,
        orchestrator: args.orchestrator,
        allowed_work: args.allow,
        forbidden_work: args.forbid,
        settings,
    };
    view::room::added(&agent.name, &setup::add(&room, &agent).await?);
    Ok(())
}

/// Returns a path from the command line as the registry gives it.
fn registered_path(room: &Room, path: &Path) -> Result<String> {
    let relative = room.relative(&std::path::absolute(path)?);
    if relative.is_empty() {
        return Ok(".".into());
    }
    Ok(relative)
}

async fn list(room: &Room, format: Format) -> Result<()> {
    view::room::standings(&desk::standings(room).await?, format);
    Ok(())
}

fn check(room: &Room, format: Format) -> u8 {
    let findings = check::findings(room);
    view::room::findings(room, &findings, format);
    if findings.is_empty() {
        exit::SUCCESS
    } else {
        exit::FAILURE
    }
}

async fn serve(place: &Place<'_>, names: Vec<String>, once: bool, args: RunArgs) -> Result<u8> {
    let room = place.open(args.flags.clone())?;
    if room.settings.dry_run {
        list(&room, Format::from_flag(args.json)).await?;
        return Ok(exit::SUCCESS);
    }
    if let Some(code) = work::launched(&args, &room.project().await?).await? {
        return Ok(code);
    }
    let console = Console::new(&room.settings, args.json);
    let service = Service {
        agents: names,
        once,
    };
    let ending = engine::serve_room(room, service, console).await?;
    Ok(ending.outcome.exit_code())
}

async fn send(place: &Place<'_>, args: SendArgs) -> Result<u8> {
    let mut letter = match &args.file {
        Some(file) => read_letter(file)?,
        None => letter_of(&args.text.unwrap_or_default()),
    };
    letter
        .requires_approval_before
        .extend(args.requires_approval_before);
    if let Some(priority) = args.priority {
        letter.priority = priority;
    }

    let room = place.open(args.common.flags())?;
    let agent = room.agent(&args.name)?;
    let id = desk::send(&room, agent, letter)?;
    if !args.wait {
        view::room::sent(&id, format(&args.common));
        return Ok(exit::SUCCESS);
    }

    let standings = desk::standings(&room).await?;
    let standing = standings.iter().find(|other| other.name == agent.name);
    view::room::awaiting(&id, standing);
    loop {
        if let Some(answer) = agent.mailbox.answer_to(&id) {
            view::room::answer(&answer, format(&args.common));
            return Ok(exit_code(&answer));
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

fn letter_of(text: &str) -> Letter {
    Letter {
        body: text.trim().into(),
        ..Letter::default()
    }
}

/// Reads a task from a file, which may have front matter.
fn read_letter(file: &Path) -> Result<Letter> {
    let name = file.display();
    let Some(document) = files::read(file)? else {
        let cause = format!("there is no file {name}");
        return Err(problem(cause, "check the path"));
    };
    if yaml::front_matter(&document).is_none() {
        return Ok(letter_of(&document));
    }
    Letter::parse(&document).map_err(|why| problem(format!("cannot send {name}: {why}"), "mend it"))
}

/// Returns the exit code that a run with this result would have.
fn exit_code(answer: &Answer) -> u8 {
    if answer.status == COMPLETED {
        exit::SUCCESS
    } else if answer.is_waiting() {
        Outcome::NeedsReview.exit_code()
    } else {
        Outcome::Stuck.exit_code()
    }
}
