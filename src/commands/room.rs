//! `ralph room`.

use std::path::PathBuf;
use std::time::Duration;

use crate::view::lines::{Line, Tone};
use crate::view::words;
use anyhow::{Context, Result};
use ralph::engine::bus;
use ralph::error::problem;
use ralph::policy::outcome::Outcome;
use ralph::project::settings::Raw;
use ralph::room::Room;
use ralph::room::desk;
use ralph::room::letter::{Answer, COMPLETED, Letter};
use ralph::room::setup::{self as room, Newcomer};
use ralph::room::{backup, check, compose};
use ralph::text::{self, count};
use serde_json::json;

use super::start::tell;
use crate::args::room::RoomCommand;
use crate::args::{Flags, entry};
use crate::view::console::{self, Console, out, remark, say, show};

pub async fn run(
    command: RoomCommand,
    folder: Option<PathBuf>,
    all: &dyn Fn(Flags) -> Flags,
) -> Result<u8> {
    let start = || {
        folder.as_ref().map_or_else(super::here, |folder| {
            folder
                .canonicalize()
                .with_context(|| format!("cannot use {}", folder.display()))
        })
    };
    let open = |flags: Flags| Room::find(&start()?, &all(flags).0);
    match command {
        RoomCommand::Init { dir, common } => {
            tell(
                &room::init(
                    &dir.or(folder.clone()).map_or_else(super::here, Ok)?,
                    &all(common.flags()).0,
                )
                .await?,
            );
            say("Next", "in that folder, `ralph room add NAME --role \"…\"`");
        }
        RoomCommand::Add {
            name,
            role,
            workdir,
            orchestrator,
            allow,
            forbid,
            flags,
        } => {
            let (bus, own): (Vec<_>, Vec<_>) = all(flags)
                .0
                .into_iter()
                .partition(|entry| entry.key == "bus");
            let room = Room::find(&start()?, &bus)?;
            let workdir = workdir
                .map(std::path::absolute)
                .transpose()?
                .map(|path| room.relative(&path))
                .map(|path| if path.is_empty() { ".".into() } else { path });
            let value = |raw| match raw {
                Raw::Text(text) => json!(text),
                Raw::List(items) => json!(items),
            };
            let settings = own
                .into_iter()
                .map(|entry| (entry.key, value(entry.raw)))
                .collect();
            tell(
                &room::add(
                    &room,
                    &Newcomer {
                        name: name.clone(),
                        role,
                        workdir,
                        orchestrator,
                        allowed_work: allow,
                        forbidden_work: forbid,
                        settings,
                    },
                )
                .await?,
            );
            say(
                "Next",
                format!(
                    "`ralph room send {name} \"…\"` gives it a task, and `ralph room serve` works it"
                ),
            );
        }
        RoomCommand::List(common) => list(&open(common.flags())?, common.json).await?,
        RoomCommand::Check(common) => return Ok(check(&open(common.flags())?, common.json)),
        RoomCommand::Send {
            name,
            text,
            file,
            wait,
            priority,
            requires_approval_before,
            common,
        } => {
            let mut task = match file {
                Some(file) => task_from(&file)?,
                None => Letter {
                    body: text.unwrap_or_default().trim().into(),
                    ..Letter::default()
                },
            };
            task.requires_approval_before
                .extend(requires_approval_before);
            return send(
                &open(common.flags())?,
                &name,
                Letter {
                    priority: priority.unwrap_or(task.priority.clone()),
                    ..task
                },
                wait,
                common.json,
            )
            .await;
        }
        RoomCommand::Serve { names, once, run } => {
            let room = open(run.flags.clone())?;
            if room.settings.dry_run {
                return list(&room, run.json).await.map(|()| 0);
            }
            if let Some(code) = super::work::launched(&run, &room.project().await?).await? {
                return Ok(code);
            }
            let console = Console::new(&room.settings, run.json);
            return Ok(bus::serve(room, names, once, console)
                .await?
                .outcome
                .exit_code());
        }
        RoomCommand::Results { wanted, common } => {
            match &desk::results(&open(common.flags())?, wanted.as_deref())?[..] {
                answers if common.json => console::json(&answers),
                [answer] if wanted.as_ref() == Some(&answer.task_id) => print(answer),
                answers => console::table(
                    ["Task", "Agent", "State", "Result"],
                    answers.iter().map(|answer| {
                        [
                            answer.task_id.clone(),
                            answer.completed_by.clone(),
                            answer.status.clone(),
                            answer.summary(),
                        ]
                    }),
                ),
            }
        }
        RoomCommand::Approve { id, common } => {
            desk::approve(&open(common.flags())?, &id).map(|()| {
                say(
                    "Approved",
                    "the task goes on as soon as its agent is served",
                )
            })?
        }
        RoomCommand::Reject { id, reason, common } => {
            desk::reject(&open(common.flags())?, &id, &reason)
                .map(|()| say("Rejected", "the task is ended, and its result says why"))?
        }
        RoomCommand::Backup { name, to, common } => {
            let room = open(common.flags())?;
            moved(
                &backup::save(&room, room.agent(&name)?, to)?,
                ["Saved", "to", "Left out"],
                common.json,
            );
        }
        RoomCommand::Restore {
            name,
            from,
            force,
            common,
        } => {
            let room = open(common.flags())?;
            moved(
                &backup::restore(&room, room.agent(&name)?, from, force)?,
                ["Restored", "from", "Put back"],
                common.json,
            );
        }
        RoomCommand::Compose(common) => out(compose::team(&open(common.flags())?)?.trim_end()),
    }
    Ok(0)
}

fn moved(moved: &backup::Moved, [verb, way, secrets]: [&str; 3], as_json: bool) {
    if as_json {
        return console::json(
            &json!({ "archive": moved.archive, "files": moved.files, "secrets": moved.secrets }),
        );
    }
    say(
        verb,
        format!(
            "{} {way} {}",
            count(moved.files, "file"),
            moved.archive.display()
        ),
    );
    if !moved.secrets.is_empty() {
        show(
            &Line::new(
                Tone::Caution,
                secrets,
                "these secrets, which no backup holds:",
            )
            .with(&moved.secrets),
        );
    }
}

async fn list(room: &Room, as_json: bool) -> Result<()> {
    let standings = desk::standings(room).await?;
    let row = |agent: &desk::Standing| {
        let served = if agent.served { "yes" } else { "no" };
        [
            &agent.name,
            &agent.worker,
            served,
            &agent.waiting.to_string(),
            &agent.working.to_string(),
            &agent.finished.to_string(),
            &words::total_cost(&agent.spent),
            &agent.role,
        ]
        .map(Into::into)
    };
    if as_json {
        console::json(&standings)
    } else {
        console::table(
            [
                "Agent", "Worker", "Served", "Waiting", "Working", "Finished", "Cost", "Role",
            ],
            standings.iter().map(row),
        )
    }
    Ok(())
}

fn check(room: &Room, as_json: bool) -> u8 {
    let findings = crate::view::room::findings(room, &check::findings(room));
    match &findings[..] {
        _ if as_json => console::json(&findings),
        [] => say(
            "Clean",
            format!("nothing to mend for {}", count(room.agents.len(), "agent")),
        ),
        _ => findings.iter().for_each(|finding| show(&finding.line())),
    }
    u8::from(!findings.is_empty())
}

fn task_from(file: &std::path::Path) -> Result<Letter> {
    let document = ralph::files::read(file)?.ok_or_else(|| {
        problem(
            format!("there is no file {}", file.display()),
            "check the path",
        )
    })?;
    match ralph::yaml::front_matter(&document) {
        Some(_) => Letter::parse(&document)
            .map_err(|why| problem(format!("cannot send {}: {why}", file.display()), "mend it")),
        None => Ok(Letter {
            body: document.trim().into(),
            ..Letter::default()
        }),
    }
}

fn print(answer: &Answer) {
    out(text::plain(&format!(
        "{}: {}, by {}\n\n{}",
        answer.task_id, answer.status, answer.completed_by, answer.body
    )));
}

async fn send(room: &Room, name: &str, task: Letter, wait: bool, as_json: bool) -> Result<u8> {
    let agent = room.agent(name)?;
    let id = desk::send(room, agent, task)?;
    if !wait {
        out(if as_json {
            json!({ "task_id": id }).to_string()
        } else {
            id
        });
        return Ok(0);
    }
    let is_served = desk::standings(room)
        .await?
        .iter()
        .any(|standing| standing.name == name && standing.served);
    remark(
        &Line::new(Tone::Good, "Sent", format!("{id}; waiting for its result")).with(
            (!is_served).then_some(
                "nobody serves this agent yet: run `ralph room serve` in another terminal",
            ),
        ),
    );
    loop {
        if let Some(answer) = agent.mailbox.answer_to(&id) {
            if as_json {
                console::json(&answer)
            } else {
                print(&answer)
            }
            let outcome = if answer.status == COMPLETED {
                Outcome::Unverified
            } else if answer.is_waiting() {
                Outcome::NeedsReview
            } else {
                Outcome::Stuck
            };
            return Ok(outcome.exit_code());
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
