//! Makes a control room, and registers agents in it.

use std::net::TcpListener;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::compose;
use crate::error::problem;
use crate::journal::lock::Lock;
use crate::project::settings::Entry;
use crate::room::mailbox::Folder;
use crate::room::{REGISTRY, Registry, Room, is_name};
use crate::written::Written;
use crate::{files, templates, text, yaml};

pub(super) struct Document {
    pub(super) name: &'static str,
    template: &'static str,
}

const GATEWAY_PORT: u16 = 8642;
const DASHBOARD_PORT: u16 = 9119;
/// Each agent's documents, in `agents/NAME/`, and their templates.
pub(super) const DOCUMENTS: [Document; 5] = [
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
        name: "docker-compose.yml",
        template: "docker/docker-compose.yml",
    },
];

pub async fn init(root: &Path, flags: &[Entry]) -> Result<Written> {
    std::fs::create_dir_all(root.join("agents"))
        .with_context(|| format!("cannot create {}", root.display()))?;
    let room = Room::at(&root.canonicalize()?, flags)?;
    let (mut written, values) = (Written::at(&room.root), json!({ "bus": room.settings.bus }));
    for (name, template) in [
        ("README.md", "room/README.md"),
        (".gitignore", "room/gitignore"),
        ("ralph.toml", "room/ralph.toml"),
    ] {
        written.template(name, template, &values)?;
    }
    written.file(&room.relative(&room.bus.join(REGISTRY)), "agents:\n")?;
    written.commit().await.map(|()| written)
}

#[derive(Debug, Default)]
pub struct Newcomer {
    pub name: String,
    pub role: String,
    pub workdir: Option<String>,
    pub orchestrator: bool,
    pub allowed_work: Vec<String>,
    pub forbidden_work: Vec<String>,
    /// Its own settings.
    pub settings: Vec<(String, Value)>,
}

pub async fn add(room: &Room, new: &Newcomer) -> Result<Written> {
    let name = &new.name;
    if !is_name(name) || name.chars().any(|c| c.is_ascii_uppercase()) {
        return Err(problem(
            format!("`{}` is no name for an agent", text::line(name, 80)),
            "use small letters, digits and -, as in `hermes-dev`",
        ));
    }
    let _lock = Lock::wait_for(&room.project().await?.repo.store.join("registry.lock"))?;
    let room = room.reload()?;
    if room.agent(name).is_ok() {
        return Err(problem(
            format!("`{name}` is registered already"),
            format!("edit its entry in {}", room.relative(&room.registry())),
        ));
    }
    let mut taken: Vec<u16> = room
        .agents
        .iter()
        .flat_map(|agent| compose::ports(&room, agent))
        .map(|port| port.number)
        .collect();
    let mut free_port = |from: u16| {
        let port = (from..u16::MAX)
            .find(|port| !taken.contains(port) && TcpListener::bind(("127.0.0.1", *port)).is_ok());
        taken.extend(port);
        port.context("there is no free port")
    };
    let (gateway, dashboard) = (free_port(GATEWAY_PORT)?, free_port(DASHBOARD_PORT)?);
    let workdir = new.workdir.clone().unwrap_or(format!("workspaces/{name}"));
    let mut fields: Vec<(&str, Value)> = vec![
        ("role", text::line(&new.role, 500).into()),
        ("docs", format!("agents/{name}").into()),
        ("data_dir", format!("data/{name}").into()),
        ("task_queue", format!("tasks/{name}").into()),
        ("gateway_url", format!("http://127.0.0.1:{gateway}").into()),
        (
            "dashboard_url",
            format!("http://127.0.0.1:{dashboard}").into(),
        ),
        ("allowed_work", json!(new.allowed_work)),
        ("forbidden_work", json!(new.forbidden_work)),
        ("workdir", workdir.clone().into()),
        ("orchestrator", new.orchestrator.into()),
    ];
    fields.extend(
        new.settings
            .iter()
            .map(|(key, value)| (key.as_str(), value.clone())),
    );
    let registry = registered(
        &files::read(&room.registry())?.unwrap_or_default(),
        name,
        &fields,
    );
    let agents = room
        .parse(&registry)
        .ok()
        .filter(|agents| agents.len() == room.agents.len() + 1);
    let agent = agents.and_then(|mut agents| agents.pop()).ok_or_else(|| {
        problem(
            "the registry is in a form that Ralph cannot add to",
            "write it as `agents:`, with each agent indented on lines of its own",
        )
    })?;
    let settings = room.settings_of(&agent)?;

    let values = json!({
        "name": name,
        "role": agent.role,
        "worker": crate::worker::chosen(&settings),
        "workdir": workdir,
        "orchestrator": new.orchestrator,
        "allowed_work": new.allowed_work,
        "forbidden_work": new.forbidden_work,
        "gateway": gateway,
        "dashboard": dashboard,
        "queue": room.relative(agent.mailbox.root()),
        "bus_mount": Path::new("../..").join(room.relative(&room.bus)).display().to_string().replace('$', "$$") + ":/srv/agent-bus",
        "owner": crate::workspace::git::Git::at(&room.root, ["config", "user.name"]).text().await.ok().or(std::env::var("USER").ok()),
    });
    let mut written = Written::at(&room.root);
    for Document {
        name: document,
        template,
    } in DOCUMENTS
    {
        written.file(
            &format!("agents/{name}/{document}"),
            &templates::render(template, &values)?,
        )?;
    }
    let folders = <Folder as strum::VariantArray>::VARIANTS
        .iter()
        .map(|folder| agent.mailbox.folder(*folder))
        .collect::<Vec<_>>();
    for folder in folders
        .iter()
        .chain(&agent.data_dir)
        .chain([&agent.workdir])
    {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    files::rewrite(&room.registry(), &registry).map(|()| written)
}

/// The registry's text with one more agent after its last.
fn registered(source: &str, name: &str, fields: &[(&str, Value)]) -> String {
    let source =
        text::re!(r"(?m)^agents: *(?:\{ *\}|\[ *\])").replace(source.trim_end(), "agents:") + "\n";
    let agents = yaml::parse::<Option<Registry>>(&source)
        .ok()
        .flatten()
        .and_then(|registry| registry.agents)
        .filter(|agents| !agents.0.is_empty());
    let head = text::re!(r"(?m)^agents:.*\n")
        .find(&source)
        .map(|head| head.end());
    let (lead, end) = agents
        .as_ref()
        .map_or(("  ", head.unwrap_or(source.len())), |agents| {
            agents.block(&source)
        });
    let lines: String = fields
        .iter()
        .map(|(key, value)| format!("{lead}  {key}: {}\n", yaml::inline(value)))
        .collect();
    let opening = if head.is_none() { "agents:\n" } else { "" };
    yaml::edited(
        &source,
        vec![(
            end..end,
            format!("{opening}{lead}{}:\n{lines}", yaml::inline(&name.into())),
        )],
    )
}
