//! `ralph room check`: finds what is wrong in a room before it hurts.

mod agent;
mod documents;
mod leaks;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::mailbox::Folder;
use super::{Agent, Room, compose};
use crate::folders::children;

/// A defect, and where it is.
#[derive(Debug)]
pub struct Finding {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub defect: Defect,
}

impl Finding {
    /// Makes a finding about a whole file or folder.
    fn at(path: impl Into<PathBuf>, defect: Defect) -> Self {
        Self {
            path: path.into(),
            line: None,
            defect,
        }
    }
}

/// Something that is wrong in a room. A field called `agent` holds an agent's name.
#[derive(Debug)]
pub enum Defect {
    /// An agent's settings or its compose file cannot be read.
    Unreadable(anyhow::Error),
    /// A key in the registry is one slip of the finger away from a setting.
    MisspelledSetting {
        agent: String,
        key: String,
        meant: &'static str,
    },
    /// An agent's `workdir` is outside the room, and does not exist.
    MissingWorkdir { agent: String, workdir: PathBuf },
    /// A port can be reached from other machines.
    ExposedPort { agent: String, port: u16 },
    /// One of an agent's documents is missing or empty.
    MissingDocument { agent: String },
    /// A document still has blanks on this many lines.
    UnfilledForm { lines: usize },
    /// An agent's mailbox lacks some of its folders.
    MissingFolders { agent: String, folders: Vec<Folder> },
    /// A task is in `working/`, though no server holds it and it waits for nothing.
    AbandonedTask { agent: String },
    /// Something in an inbox is not a letter.
    NotALetter,
    /// A folder in `agents/` belongs to no agent of the registry.
    UnregisteredAgent,
    /// A mailbox on the bus belongs to no agent of the registry.
    UnregisteredMailbox,
    /// Several agents use what only one can.
    Shared {
        resource: Resource,
        agents: Vec<String>,
    },
    /// A file of the room holds the value of the secret `name`.
    Secret { name: String },
}

/// Something that each agent needs for itself.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    Port(u16),
    DataFolder(PathBuf),
    Mailbox(PathBuf),
}

/// Returns all that is wrong in the room, in no particular order. A defect that shows in several
/// ways may be there more than once.
pub fn findings(room: &Room) -> Vec<Finding> {
    let mut findings = Vec::new();
    for agent in &room.agents {
        findings.extend(agent::findings(room, agent));
        findings.extend(documents::findings(room, agent));
    }
    findings.extend(unregistered_folders(room));
    findings.extend(shared_resources(room));
    findings.extend(leaks::findings(room));
    findings
}

/// Finds the folders of documents, and the mailboxes, that the registry does not know.
fn unregistered_folders(room: &Room) -> Vec<Finding> {
    let mut findings = Vec::new();
    for folder in children(&room.root.join("agents")) {
        let is_owner = |agent: &Agent| folder.ends_with(&agent.name);
        if folder.is_dir() && !room.agents.iter().any(is_owner) {
            findings.push(Finding::at(folder, Defect::UnregisteredAgent));
        }
    }
    for folder in children(&room.bus.join("tasks")) {
        let is_owner = |agent: &Agent| agent.mailbox.root() == folder;
        if folder.is_dir() && !room.agents.iter().any(is_owner) {
            findings.push(Finding::at(folder, Defect::UnregisteredMailbox));
        }
    }
    findings
}

/// Finds the ports, data folders and mailboxes that more than one agent uses.
fn shared_resources(room: &Room) -> Vec<Finding> {
    let mut users = BTreeMap::<Resource, BTreeSet<String>>::new();
    for agent in &room.agents {
        for resource in resources_of(room, agent) {
            users
                .entry(resource)
                .or_default()
                .insert(agent.name.clone());
        }
    }

    let mut findings = Vec::new();
    for (resource, agents) in users {
        if agents.len() > 1 {
            let agents = Vec::from_iter(agents);
            let defect = Defect::Shared { resource, agents };
            findings.push(Finding::at(room.registry(), defect));
        }
    }
    findings
}

fn resources_of(room: &Room, agent: &Agent) -> Vec<Resource> {
    let mut resources = vec![Resource::Mailbox(agent.mailbox.root().into())];
    for port in compose::ports(room, agent) {
        resources.push(Resource::Port(port.number));
    }
    for folder in compose::data_folders(room, agent) {
        // Two paths may lead to one folder through a link.
        let real = folder.canonicalize().unwrap_or(folder);
        resources.push(Resource::DataFolder(real));
    }
    resources
}
