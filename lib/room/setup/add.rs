//! `ralph room add`: gives a new agent its ports, its documents, its folders and its entry.

use std::net::{Ipv4Addr, TcpListener};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use strum::VariantArray;

use super::documents::{self, Ports};
use crate::error::problem;
use crate::journal::lock::Lock;
use crate::project::settings::{Entry, Raw};
use crate::room::mailbox::Folder;
use crate::room::{Agent, MAX_QUOTED_BYTES, Room, agent, compose, registry};
use crate::written::Written;
use crate::{files, folders, text};

/// The first agent gets these ports, if they are free. Later agents get the next free ones.
const FIRST_GATEWAY_PORT: u16 = 8642;
const FIRST_DASHBOARD_PORT: u16 = 9119;
const MAX_ROLE_BYTES: usize = 500;

/// What a person says about an agent to register it.
#[derive(Debug, Default)]
pub struct NewAgent {
    pub name: String,
    pub role: String,
    /// The folder that it works in, as the registry will give it.
    pub workdir: Option<String>,
    pub orchestrator: bool,
    pub allowed_work: Vec<String>,
    pub forbidden_work: Vec<String>,
    /// Its own settings, such as its worker and its check.
    pub settings: Vec<Entry>,
}

/// Registers an agent. The registry is written last, so that a server never sees an agent that
/// lacks its folders.
pub async fn add(room: &Room, new: &NewAgent) -> Result<Written> {
    check_name(&new.name)?;
    let store = room.project().await?.repo.store;
    let _lock = Lock::wait_for(&store.join("registry.lock"))?;
    let room = room.reload()?;
    check_not_registered(&room, &new.name)?;

    let ports = free_ports(&room)?;
    let workdir = match &new.workdir {
        Some(workdir) => workdir.clone(),
        None => registry::default_workdir(&new.name),
    };
    let old_registry = files::read(&room.registry())?.unwrap_or_default();
    let fields = entry_fields(new, &workdir, ports);
    let new_registry = registry::with_agent(&old_registry, &new.name, &fields);
    let agent = added_agent(&room, &new_registry)?;

    let written = documents::write(&room, &agent, &workdir, ports).await?;
    create_folders(&agent)?;
    files::rewrite(&room.registry(), &new_registry)?;
    Ok(written)
}

/// Refuses a name that a container cannot have.
fn check_name(name: &str) -> Result<()> {
    let has_capitals = name.chars().any(|letter| letter.is_ascii_uppercase());
    if agent::is_valid_name(name) && !has_capitals {
        return Ok(());
    }
    let name = text::line(name, MAX_QUOTED_BYTES);
    Err(problem(
        format!("`{name}` is no name for an agent"),
        "use small letters, digits and -, as in `hermes-dev`",
    ))
}

fn check_not_registered(room: &Room, name: &str) -> Result<()> {
    if room.agent(name).is_err() {
        return Ok(());
    }
    Err(problem(
        format!("`{name}` is registered already"),
        format!("edit its entry in {}", room.relative(&room.registry())),
    ))
}

/// Finds two ports that no agent has, and that nothing on this machine listens on.
fn free_ports(room: &Room) -> Result<Ports> {
    let mut taken = Vec::new();
    for agent in &room.agents {
        for port in compose::ports(room, agent) {
            taken.push(port.number);
        }
    }
    let gateway = first_free_port(FIRST_GATEWAY_PORT, &taken)?;
    taken.push(gateway);
    let dashboard = first_free_port(FIRST_DASHBOARD_PORT, &taken)?;
    Ok(Ports { gateway, dashboard })
}

fn first_free_port(lowest: u16, taken: &[u16]) -> Result<u16> {
    (lowest..u16::MAX)
        .filter(|port| !taken.contains(port))
        .find(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok())
        .context("there is no free port")
}

/// Returns the keys and values of the agent's entry, in the order in which they are written.
fn entry_fields<'a>(new: &'a NewAgent, workdir: &str, ports: Ports) -> Vec<(&'a str, Value)> {
    let name = &new.name;
    let url = |port: u16| format!("http://127.0.0.1:{port}");
    let mut fields = vec![
        ("role", json!(text::line(&new.role, MAX_ROLE_BYTES))),
        ("docs", json!(format!("agents/{name}"))),
        ("data_dir", json!(format!("data/{name}"))),
        ("task_queue", json!(registry::default_task_queue(name))),
        ("gateway_url", json!(url(ports.gateway))),
        ("dashboard_url", json!(url(ports.dashboard))),
        ("allowed_work", json!(new.allowed_work)),
        ("forbidden_work", json!(new.forbidden_work)),
        ("workdir", json!(workdir)),
        ("orchestrator", json!(new.orchestrator)),
    ];
    for setting in &new.settings {
        let value = match &setting.raw {
            Raw::Text(text) => json!(text),
            Raw::List(items) => json!(items),
        };
        fields.push((setting.key.as_str(), value));
    }
    fields
}

/// Reads the new agent back from the edited registry, which shows that the edit is sound.
fn added_agent(room: &Room, new_registry: &str) -> Result<Agent> {
    if let Ok(mut agents) = registry::parse(room, new_registry)
        && let Some(last) = agents.pop()
        && agents.len() == room.agents.len()
    {
        return Ok(last);
    }
    Err(problem(
        "the registry is in a form that Ralph cannot add to",
        "write it as `agents:`, with each agent indented on lines of its own",
    ))
}

fn create_folders(agent: &Agent) -> Result<()> {
    for folder in Folder::VARIANTS {
        folders::create(&agent.mailbox.folder(*folder))?;
    }
    if let Some(data_dir) = &agent.data_dir {
        folders::create(data_dir)?;
    }
    folders::create(&agent.workdir)
}
