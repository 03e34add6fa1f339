//! Reads the registry: the YAML file that says who a room's agents are.
//!
//! ```yaml
//! agents:
//!   hermes-dev:
//!     role: Writes the code
//!     task_queue: tasks/hermes-dev
//!     model: sonnet
//! ```

mod edit;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

pub(super) use self::edit::with_agent;
use super::agent::{self, Agent};
use super::mailbox::Mailbox;
use super::{MAX_QUOTED_BYTES, Room};
use crate::project::settings::{self, Entry, Source, value};
use crate::yaml::{self, Entries, Fault, Mapping};
use crate::{files, text};

/// The registry's own keys. Any other key is a setting, or else the owner's own note.
const OWN_KEYS: [&str; 10] = [
    "role",
    "docs",
    "data_dir",
    "task_queue",
    "gateway_url",
    "dashboard_url",
    "allowed_work",
    "forbidden_work",
    "workdir",
    "orchestrator",
];
/// The settings that bind a whole server, so that one agent cannot have them.
const SERVER_SETTINGS: [&str; 4] = ["calls_per_hour", "tokens_per_hour", "burst", "until"];

/// Each agent's name and its fields, with their places in the file. An agent may have no fields.
type AgentEntries = Entries<Option<Mapping>>;

/// The top level of the file.
#[derive(Default, Deserialize)]
struct Document {
    agents: Option<AgentEntries>,
}

/// Returns the agents that `source`, the text of `room`'s registry, describes.
pub(super) fn parse(room: &Room, source: &str) -> Result<Vec<Agent>> {
    parse_agents(room, source).map_err(|fault| room.unreadable(&room.registry(), &fault))
}

fn parse_agents(room: &Room, source: &str) -> Result<Vec<Agent>, Fault> {
    let mut agents = Vec::new();
    for (name, fields) in parse_entries(source)?.0 {
        if !agent::is_valid_name(&name.value) {
            let quoted = text::line(&name.value, MAX_QUOTED_BYTES);
            return Err(Fault {
                line: name.referenced.line() as usize,
                what: format!("`{quoted}` is no name for an agent: use letters, digits, - and _"),
            });
        }
        let reader = AgentReader {
            room,
            source,
            name: name.value,
            fields: fields.value.unwrap_or_default(),
        };
        agents.push(reader.read()?);
    }
    Ok(agents)
}

fn parse_entries(source: &str) -> Result<AgentEntries, Fault> {
    let document = yaml::parse::<Option<Document>>(source)?.unwrap_or_default();
    Ok(document.agents.unwrap_or_default())
}

/// Reads one agent's entry.
struct AgentReader<'a> {
    room: &'a Room,
    source: &'a str,
    name: String,
    fields: Mapping,
}

impl AgentReader<'_> {
    fn read(&self) -> Result<Agent, Fault> {
        let settings = self.settings()?;
        let role = self.text("role")?.unwrap_or_default();
        Ok(Agent {
            name: self.name.clone(),
            data_dir: self.data_dir()?,
            workdir: self.workdir()?,
            mailbox: self.mailbox()?,
            urls: self.urls()?,
            allowed_work: self.list("allowed_work")?,
            forbidden_work: self.list("forbidden_work")?,
            orchestrator: self.is_orchestrator(&role)?,
            role,
            settings,
            unknown_keys: self.unknown_keys(),
        })
    }

    fn text(&self, key: &str) -> Result<Option<String>, Fault> {
        self.fields.get(self.source, key, value::text)
    }

    fn list(&self, key: &str) -> Result<Vec<String>, Fault> {
        let list = self.fields.get(self.source, key, value::commands)?;
        Ok(list.unwrap_or_default())
    }

    fn data_dir(&self) -> Result<Option<PathBuf>, Fault> {
        let given = self.text("data_dir")?;
        Ok(given.map(|path| files::resolve(&self.room.root, &path)))
    }

    fn workdir(&self) -> Result<PathBuf, Fault> {
        let given = self.text("workdir")?;
        let path = given.unwrap_or_else(|| default_workdir(&self.name));
        Ok(files::resolve(&self.room.root, &path))
    }

    fn mailbox(&self) -> Result<Mailbox, Fault> {
        let given = self.text("task_queue")?;
        let path = given.unwrap_or_else(|| default_task_queue(&self.name));
        Ok(Mailbox::at(locate_mailbox(self.room, &path)))
    }

    fn urls(&self) -> Result<Vec<String>, Fault> {
        let mut urls = Vec::new();
        urls.extend(self.text("gateway_url")?);
        urls.extend(self.text("dashboard_url")?);
        Ok(urls)
    }

    /// Returns what the entry says. If it is silent, the agent's name or its role decides.
    fn is_orchestrator(&self, role: &str) -> Result<bool, Fault> {
        const WORD: &str = "orchestrator";
        match self.fields.get(self.source, WORD, value::switch)? {
            Some(stated) => Ok(stated),
            None => Ok(self.name.ends_with(WORD) || role.to_lowercase().starts_with(WORD)),
        }
    }

    fn settings(&self) -> Result<Vec<Entry>, Fault> {
        let file = self.room.relative(&self.room.registry());
        let mut entries = Vec::new();
        for key in self.other_keys() {
            let line = self.fields.line(&key);
            if SERVER_SETTINGS.contains(&key.as_str()) {
                let what = format!("`{key}` binds a whole server: set it in the room's ralph.toml");
                return Err(Fault { line, what });
            }
            if is_setting(&key)
                && let Some(raw) = self.fields.raw(self.source, &key)
            {
                let source = Source::File(format!("{file}:{line}"));
                entries.push(Entry { key, raw, source });
            }
        }
        Ok(entries)
    }

    fn unknown_keys(&self) -> Vec<String> {
        let mut keys = self.other_keys();
        keys.retain(|key| !is_setting(key));
        keys
    }

    /// Returns the entry's keys that are not the registry's own, in lower case.
    fn other_keys(&self) -> Vec<String> {
        let mut keys = Vec::new();
        for (key, _) in &self.fields.0 {
            let key = key.value.to_lowercase();
            if !OWN_KEYS.contains(&key.as_str()) {
                keys.push(key);
            }
        }
        keys
    }
}

/// Returns the folder, from the room, that an agent works in unless its entry gives another.
pub(super) fn default_workdir(name: &str) -> String {
    format!("workspaces/{name}")
}

/// Returns the folder, from the bus, of an agent's mailbox unless its entry gives another.
pub(super) fn default_task_queue(name: &str) -> String {
    format!("tasks/{name}")
}

fn is_setting(key: &str) -> bool {
    settings::KEYS.iter().any(|setting| setting.name == key)
}

/// Finds the folder that a `task_queue` means. The path may lead from the bus or from the room,
/// or be the one that a container sees. If none of these exists, it leads from the bus.
fn locate_mailbox(room: &Room, path: &str) -> PathBuf {
    let from_bus = files::resolve(&room.bus, path);
    let from_room = room.root.join(path);
    let last_part = Path::new(path).file_name().unwrap_or_default();
    let by_last_part = room.bus.join("tasks").join(last_part);

    let candidates = [from_bus.clone(), from_room, by_last_part];
    let existing = candidates.into_iter().find(|folder| folder.is_dir());
    existing.unwrap_or(from_bus)
}
