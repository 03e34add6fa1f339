//! Writes the documents that each agent has in `agents/NAME/`.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use crate::room::{Agent, Room, compose};
use crate::worker;
use crate::workspace::git::Git;
use crate::written::Written;

/// Where an agent's container sees the bus.
const BUS_IN_CONTAINER: &str = "/srv/agent-bus";

/// A document's file name, and the template that it is made from.
pub(in crate::room) struct Document {
    pub(in crate::room) name: &'static str,
    template: &'static str,
}

/// The documents that every agent must have.
pub(in crate::room) const DOCUMENTS: [Document; 5] = [
    Document {
        name: "inventory.md",
        template: "agent/inventory.md",
    },
    Document {
        name: "runbook.md",
        template: "agent/runbook.md",
    },
    Document {
        name: "backup.md",
        template: "agent/backup.md",
    },
    Document {
        name: "env-map.md",
        template: "agent/env-map.md",
    },
    Document {
        name: compose::FILE_NAME,
        template: "docker/docker-compose.yml",
    },
];

/// The ports that an agent's container has on the host.
#[derive(Clone, Copy)]
pub(super) struct Ports {
    pub(super) gateway: u16,
    pub(super) dashboard: u16,
}

/// Writes the documents that the agent lacks. `workdir` is spelled as the registry has it.
pub(super) async fn write(
    room: &Room,
    agent: &Agent,
    workdir: &str,
    ports: Ports,
) -> Result<Written> {
    let settings = room.settings_of(agent)?;
    let values = json!({
        "name": agent.name,
        "role": agent.role,
        "worker": worker::chosen(&settings).to_string(),
        "workdir": workdir,
        "orchestrator": agent.orchestrator,
        "allowed_work": agent.allowed_work,
        "forbidden_work": agent.forbidden_work,
        "gateway": ports.gateway,
        "dashboard": ports.dashboard,
        "queue": room.relative(agent.mailbox.root()),
        "bus_mount": bus_mount(room),
        "owner": owner(room).await,
    });
    let mut written = Written::at(&room.root);
    for document in DOCUMENTS {
        let path = room.documents_of(&agent.name).join(document.name);
        written.template(&room.relative(&path), document.template, &values)?;
    }
    Ok(written)
}

/// Returns the volume that gives a container the bus, such as `../../bus:/srv/agent-bus`.
fn bus_mount(room: &Room) -> String {
    let from_documents = Path::new("../..").join(room.relative(&room.bus));
    format!("{}:{BUS_IN_CONTAINER}", compose::escape(&from_documents))
}

/// Returns the name of the person at the keyboard: the one that git knows, or else their login.
async fn owner(room: &Room) -> Option<String> {
    match Git::at(&room.root, ["config", "user.name"]).text().await {
        Ok(name) => Some(name),
        Err(_) => std::env::var("USER").ok(),
    }
}
