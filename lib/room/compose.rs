//! The agents' compose files: what they publish, and one file for the whole team.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::error::problem;
use crate::policy::secrets;
use crate::room::{Agent, Room};
use crate::{files, text, yaml};

pub fn file(room: &Room, agent: &Agent) -> PathBuf {
    room.root
        .join(format!("agents/{}/docker-compose.yml", agent.name))
}

/// An agent's compose file, with its relative paths made absolute. `Null` if it has none.
pub(super) fn read(room: &Room, agent: &Agent) -> Result<Value> {
    let path = file(room, agent);
    let parsed = yaml::parse(&files::read(&path)?.unwrap_or_default());
    let mut document: Value = parsed.map_err(|fault| {
        problem(
            format!(
                "cannot read {}:{}: {}",
                room.relative(&path),
                fault.line,
                fault.what
            ),
            "mend that line",
        )
    })?;
    let services = document
        .get_mut("services")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(|services| services.values_mut());
    for (_, paths) in services
        .filter_map(Value::as_object_mut)
        .flatten()
        .filter(|(key, _)| ["volumes", "env_file", "build"].contains(&key.as_str()))
    {
        rebase(paths, path.parent().unwrap_or(&room.root));
    }
    Ok(document)
}

fn rebase(value: &mut Value, folder: &Path) {
    match value {
        Value::String(entry) if entry.starts_with('.') => {
            let (path, rest) = entry.split_at(entry.find(':').unwrap_or(entry.len()));
            *entry = files::resolve(folder, path)
                .display()
                .to_string()
                .replace('$', "$$")
                + rest;
        }
        Value::Array(items) => items.iter_mut().for_each(|item| rebase(item, folder)),
        Value::Object(fields) => fields.values_mut().for_each(|item| rebase(item, folder)),
        _ => {}
    }
}

/// The entries of one list, such as `ports`, over all of an agent's services.
fn entries(room: &Room, agent: &Agent, list: &str) -> Vec<Value> {
    let document = read(room, agent).unwrap_or_default();
    document["services"]
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(_, service)| service[list].as_array())
        .flatten()
        .cloned()
        .collect()
}

pub struct Port {
    pub number: u16,
    pub is_loopback: bool,
    /// The file that opens it.
    pub place: PathBuf,
}

/// The host ports of an agent, from its compose file and from the registry.
pub fn ports(room: &Room, agent: &Agent) -> Vec<Port> {
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let published =
        entries(room, agent, "ports")
            .into_iter()
            .map(|entry| match entry.is_object() {
                true => (
                    format!(
                        "{}:{}:0",
                        word(&entry["host_ip"]),
                        word(&entry["published"])
                    ),
                    file(room, agent),
                ),
                false => (word(&entry), file(room, agent)),
            });
    let urls = agent.urls.iter().map(|url| {
        (
            format!("{}:0", url.split('/').nth(2).unwrap_or(url)),
            room.registry(),
        )
    });
    let ports = published.chain(urls).filter_map(|(entry, place)| {
        let mut parts = entry.rsplitn(3, ':');
        let (inner, outer, host) = (
            parts.next()?,
            parts.next(),
            parts.next().unwrap_or_default(),
        );
        let number = outer
            .unwrap_or(inner)
            .split(['-', '/'])
            .next()?
            .parse()
            .ok()?;
        Some(Port {
            number,
            is_loopback: text::re!(r"^(?:127\.[0-9.]+|localhost|\[?::1\]?)$").is_match(host),
            place,
        })
    });
    ports.collect()
}

/// The folders that an agent keeps its data in, from its compose file and from the registry.
pub fn data_folders(room: &Room, agent: &Agent) -> Vec<PathBuf> {
    let mounts = entries(room, agent, "volumes")
        .into_iter()
        .filter_map(|entry| {
            let (source, target) = entry.as_str().map_or_else(
                || entry["source"].as_str().zip(entry["target"].as_str()),
                |short| short.split_once(':'),
            )?;
            (target.split(':').next()?.trim_end_matches('/') == "/opt/data")
                .then(|| files::resolve(&room.root, &source.replace("$$", "$")))
        });
    mounts.chain(agent.data_dir.clone()).collect()
}

pub fn team(room: &Room) -> Result<String> {
    let mut whole = Map::from_iter([("services".into(), json!({}))]);
    for agent in &room.agents {
        let (document, place) = (read(room, agent)?, room.relative(&file(room, agent)));
        if !document["services"].is_object() {
            return Err(problem(
                format!("{place} is missing, or has no `services`"),
                "`ralph room check` lists what the room lacks",
            ));
        }
        if !secrets::find(&files::read(&file(room, agent))?.unwrap_or_default(), false).is_empty() {
            return Err(problem(
                format!("{place} holds a secret's value, which Ralph will not print"),
                "`ralph room check` gives its line",
            ));
        }
        for (section, members) in document
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(section, members)| Some((section, members.as_object()?)))
        {
            for (name, member) in members {
                let slot = &mut whole.entry(section).or_insert(json!({}))[name];
                if !slot.is_null() && slot != member {
                    return Err(problem(
                        format!("`{name}` in {place} is also another agent's, under `{section}`"),
                        "rename one of them",
                    ));
                }
                *slot = member.clone();
            }
        }
    }
    Ok(serde_saphyr::to_string(&whole)?)
}
