//! How each agent stands: whether it is served, how many tasks it has, and what it has cost.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use crate::journal::{Journal, lock};
use crate::policy::budget::Spent;
use crate::policy::event::{Event, Loop, Record};
use crate::room::mailbox::Folder;
use crate::room::{Agent, Room, servers};
use crate::worker;

/// The kinds of event that say what a call has cost.
const CALL_EVENTS: [&str; 3] = ["loop_ended", "answered", "call_failed"];

/// How one agent stands. The fields are the keys of `ralph room list --json`.
#[derive(Serialize)]
pub struct Standing {
    pub name: String,
    pub role: String,
    /// The name of its worker, or `?` if its settings cannot be read.
    pub worker: String,
    pub orchestrator: bool,
    /// Whether a server works its inbox.
    pub served: bool,
    /// How many tasks are in its inbox.
    pub waiting: usize,
    /// How many tasks were taken, and have no final answer yet.
    pub working: usize,
    /// How many tasks are in its archive.
    pub finished: usize,
    /// What it has spent under all servers, past and present.
    #[serde(flatten)]
    pub spent: Spent,
}

/// Returns how each agent stands, in the registry's order.
pub async fn standings(room: &Room) -> Result<Vec<Standing>> {
    let first_store = room.project().await?.repo.store;
    let stores: Vec<PathBuf> = servers::stores(&first_store)
        .take_while(|store| store.exists())
        .collect();
    let spending = spending_by_agent(&stores)?;

    let mut standings = Vec::new();
    for agent in &room.agents {
        standings.push(Standing {
            name: agent.name.clone(),
            role: agent.role.clone(),
            worker: worker_of(room, agent),
            orchestrator: agent.orchestrator,
            served: is_served(agent, &stores),
            waiting: agent.mailbox.list(Folder::Inbox).len(),
            working: agent.mailbox.list(Folder::Working).len(),
            finished: agent.mailbox.list(Folder::Archive).len(),
            spent: spending.get(&agent.name).copied().unwrap_or_default(),
        });
    }
    Ok(standings)
}

fn worker_of(room: &Room, agent: &Agent) -> String {
    match room.settings_of(agent) {
        Ok(settings) => worker::chosen(&settings).to_string(),
        Err(_) => "?".into(),
    }
}

fn is_served(agent: &Agent, stores: &[PathBuf]) -> bool {
    stores
        .iter()
        .any(|store| lock::is_held(&servers::serving_lock(store, &agent.name)))
}

/// Adds up the calls in the journals of all servers, under the name of each agent.
fn spending_by_agent(stores: &[PathBuf]) -> Result<HashMap<String, Spent>> {
    let mut spending = HashMap::new();
    for store in stores {
        if let Some(journal) = Journal::existing(store)? {
            journal.visit(&CALL_EVENTS, 0, |record| add_call(&mut spending, &record))?;
        }
    }
    Ok(spending)
}

fn add_call(spending: &mut HashMap<String, Spent>, record: &Record) {
    // The job of a task on the bus is called `AGENT/TASK`.
    let Some((agent, _)) = record.job.split_once('/') else {
        return;
    };
    let spent = spending.entry(agent.into()).or_default();
    match &record.event {
        Event::LoopEnded(Loop { call, .. }) => {
            spent.add(call.usage);
            spent.loops += 1;
        }
        Event::Answered { call, .. } | Event::CallFailed { call, .. } => spent.add(call.usage),
        _ => {}
    }
}
