//! What a person does with the bus from outside a server: send, look, approve and reject.

use std::collections::HashMap;

use anyhow::Result;
use chrono::Local;
use serde::Serialize;

use super::servers::{serving_lock, stores};
use crate::error::problem;
use crate::journal::{Journal, lock};
use crate::policy::budget::Spent;
use crate::policy::event::{Event, Loop};
use crate::room::letter::{Answer, Letter, Sections};
use crate::room::mailbox::{Claim, Folder};
use crate::room::{Agent, Room};
use crate::{files, text, worker};

/// Puts a task in an agent's inbox, and returns its id.
pub fn send(room: &Room, agent: &Agent, task: Letter) -> Result<String> {
    if task.title().is_empty() {
        return Err(problem(
            "the task has no text",
            "say what the agent should do",
        ));
    }
    if !agent.mailbox.root().is_dir() && !agent.mailbox.root().starts_with(&room.bus) {
        return Err(problem(
            format!(
                "the `task_queue` of {}, {}, does not exist",
                agent.name,
                agent.mailbox.root().display()
            ),
            "create it, or correct the registry",
        ));
    }
    let id = format!(
        "TASK-{}-{:06x}",
        Local::now().format("%Y-%m-%d-%H%M%S"),
        fastrand::u32(..1 << 24)
    );
    let or = |given: String, usual: &str| {
        if given.is_empty() {
            usual.into()
        } else {
            given
        }
    };
    let (created_by, requested_by, priority) = (
        or(task.created_by, "user"),
        or(task.requested_by, "user"),
        or(task.priority, "normal"),
    );
    agent
        .mailbox
        .send(&Letter {
            id: id.clone(),
            assigned_to: agent.name.clone(),
            created_by,
            requested_by,
            priority,
            ..task
        })
        .map(|()| id)
}

#[derive(Serialize)]
pub struct Standing {
    pub name: String,
    pub role: String,
    pub worker: String,
    pub orchestrator: bool,
    pub served: bool,
    pub waiting: usize,
    pub working: usize,
    pub finished: usize,
    #[serde(flatten)]
    pub spent: Spent,
}

pub async fn standings(room: &Room) -> Result<Vec<Standing>> {
    let store = room.project().await?.repo.store;
    let stores: Vec<_> = stores(&store).take_while(|store| store.exists()).collect();
    let mut spent = HashMap::<String, Spent>::new();
    for journal in stores
        .iter()
        .filter_map(|store| Journal::existing(store).transpose())
    {
        journal?.visit(&["loop_ended", "answered", "call_failed"], 0, |record| {
            if let (
                Some((agent, _)),
                Event::LoopEnded(Loop { call, .. })
                | Event::Answered { call, .. }
                | Event::CallFailed { call, .. },
            ) = (record.job.split_once('/'), &record.event)
            {
                let spent = spent.entry(agent.into()).or_default();
                spent.add(call.usage);
                spent.loops += u64::from(matches!(record.event, Event::LoopEnded(_)));
            }
        })?;
    }
    let standings = room.agents.iter().map(|agent| Standing {
        name: agent.name.clone(),
        role: agent.role.clone(),
        worker: room
            .settings_of(agent)
            .map_or("?".into(), |settings| worker::chosen(&settings).into()),
        orchestrator: agent.orchestrator,
        served: stores
            .iter()
            .any(|store| lock::is_held(&serving_lock(store, &agent.name))),
        waiting: agent.mailbox.list(Folder::Inbox).len(),
        working: agent.mailbox.list(Folder::Working).len(),
        finished: agent.mailbox.list(Folder::Archive).len(),
        spent: spent.get(&agent.name).copied().unwrap_or_default(),
    });
    Ok(standings.collect())
}

/// Oldest first. `wanted` is an agent's name or a task's id.
pub fn results(room: &Room, wanted: Option<&str>) -> Result<Vec<Answer>> {
    let mut answers = Vec::new();
    for agent in &room.agents {
        let all = agent
            .mailbox
            .list(Folder::Outbox)
            .into_iter()
            .filter_map(|name| agent.mailbox.answer(&name));
        answers.extend(all.filter(|answer| {
            wanted.is_none_or(|wanted| wanted == agent.name || wanted == answer.task_id)
        }));
    }
    if let Some(wanted) = wanted.filter(|wanted| answers.is_empty() && room.agent(wanted).is_err())
    {
        return Err(problem(
            format!(
                "`{}` is no agent, and no task with a result",
                text::line(wanted, 80)
            ),
            "`ralph room results` lists them all",
        ));
    }
    answers.sort_by(|a, b| a.completed_at.cmp(&b.completed_at));
    Ok(answers)
}

fn waiting(room: &Room, id: &str) -> Result<(Claim, Answer)> {
    let all = room.agents.iter().flat_map(|agent| {
        agent
            .mailbox
            .list(Folder::Working)
            .into_iter()
            .map(move |name| (&agent.mailbox, name))
    });
    let mut found = all.filter_map(|(mailbox, name)| {
        Some((
            mailbox,
            mailbox
                .answer(&name)
                .filter(|answer| answer.is_waiting() && answer.task_id == id)?,
            name,
        ))
    });
    let (mailbox, answer, name) = found.next().ok_or_else(|| {
        problem(
            format!("no task `{}` waits for approval", text::line(id, 80)),
            "`ralph room results` shows those that do",
        )
    })?;
    // A server that looks at it holds it for an instant.
    let claim = (0..50).find_map(|_| {
        mailbox
            .reclaim(&name)
            .ok_or_else(|| std::thread::sleep(std::time::Duration::from_millis(20)))
            .ok()
    });
    Ok((
        claim.ok_or_else(|| problem("a server holds that task", "try again"))?,
        answer,
    ))
}

/// Writes the approval, with what was asked, into the task. A server then takes it up again.
pub fn approve(room: &Room, id: &str) -> Result<()> {
    let (claim, answer) = waiting(room, id)?;
    let asked: String = answer
        .body
        .lines()
        .map(|line| format!("> {line}\n"))
        .collect();
    let task = files::read(&claim.path())?.unwrap_or_default();
    files::rewrite(
        &claim.path(),
        &format!(
            "{}\n\n# Approval\n\nThe owner has approved what you asked for below. Carry it out, and finish the task.\n\n{asked}",
            task.trim_end()
        ),
    )?;
    Ok(std::fs::remove_file(
        claim.mailbox.path(Folder::Outbox, &claim.name),
    )?)
}

pub fn reject(room: &Room, id: &str, reason: &str) -> Result<()> {
    let (claim, asked) = waiting(room, id)?;
    let facts = Sections {
        result: format!(
            "The owner rejected the request below: {}",
            text::line(reason, 2000)
        ),
        ..Sections::default()
    };
    let body = asked
        .body
        .rsplit_once("# Recommended Next Action")
        .map_or(&*asked.body, |(body, _)| body);
    claim.answer(&Answer::new(
        id,
        &asked.completed_by,
        "rejected",
        body,
        facts,
    ))
}
