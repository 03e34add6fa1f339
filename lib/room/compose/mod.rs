//! Reads the agents' Docker Compose files, and joins them into one for the whole team.

mod resources;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value, json};

pub(super) use self::resources::{data_folders, ports};
use super::{Agent, Room};
use crate::error::problem;
use crate::policy::secrets;
use crate::{files, yaml};

pub(super) const FILE_NAME: &str = "docker-compose.yml";
/// The keys of a service whose values may hold relative paths.
const KEYS_WITH_PATHS: [&str; 3] = ["volumes", "env_file", "build"];

/// `ralph room compose`: returns the text of one compose file that holds all agents' services.
pub fn team(room: &Room) -> Result<String> {
    let mut team = Map::new();
    team.insert("services".into(), json!({}));
    for agent in &room.agents {
        let document = read(room, agent)?;
        let path = file(room, agent);
        let place = room.relative(&path);
        if !document["services"].is_object() {
            return Err(problem(
                format!("{place} is missing, or has no `services`"),
                "`ralph room check` lists what the room lacks",
            ));
        }
        if holds_a_secret(&path)? {
            return Err(problem(
                format!("{place} holds a secret's value, which Ralph will not print"),
                "`ralph room check` gives its line",
            ));
        }
        merge(&mut team, &document, &place)?;
    }
    Ok(serde_saphyr::to_string(&team)?)
}

fn holds_a_secret(path: &Path) -> Result<bool> {
    let source = files::read(path)?.unwrap_or_default();
    Ok(!secrets::find(&source, false).is_empty())
}

/// Adds the members of a document's sections, such as `services` and `networks`, to the team's.
/// Two agents may share a name only if they define it alike. `place` names the document.
fn merge(team: &mut Map<String, Value>, document: &Value, place: &str) -> Result<()> {
    for (section, members) in entries(document) {
        for (name, member) in entries(members) {
            let team_section = team.entry(section).or_insert(json!({}));
            let present = &team_section[name];
            if !present.is_null() && present != member {
                return Err(problem(
                    format!("`{name}` in {place} is also another agent's, under `{section}`"),
                    "rename one of them",
                ));
            }
            team_section[name] = member.clone();
        }
    }
    Ok(())
}

/// Returns the keys and values of a mapping. Any other kind of value has none.
fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Returns the path of an agent's compose file.
pub(super) fn file(room: &Room, agent: &Agent) -> PathBuf {
    room.documents_of(&agent.name).join(FILE_NAME)
}

/// Reads an agent's compose file, with its relative paths made absolute. A missing one is `Null`.
pub(super) fn read(room: &Room, agent: &Agent) -> Result<Value> {
    let path = file(room, agent);
    let source = files::read(&path)?.unwrap_or_default();
    let mut document: Value =
        yaml::parse(&source).map_err(|fault| room.unreadable(&path, &fault))?;

    let folder = room.documents_of(&agent.name);
    if let Some(Value::Object(services)) = document.get_mut("services") {
        for service in services.values_mut() {
            for key in KEYS_WITH_PATHS {
                if let Some(value) = service.get_mut(key) {
                    make_absolute(value, &folder);
                }
            }
        }
    }
    Ok(document)
}

/// Rewrites each path in `value` that starts with a dot, as seen from `folder`. In a volume such
/// as `./data:/opt/data`, the path ends at the first colon.
fn make_absolute(value: &mut Value, folder: &Path) {
    match value {
        Value::String(entry) if entry.starts_with('.') => {
            let path_end = entry.find(':').unwrap_or(entry.len());
            let absolute = files::resolve(folder, &entry[..path_end]);
            entry.replace_range(..path_end, &escape(&absolute));
        }
        Value::Array(items) => {
            for item in items {
                make_absolute(item, folder);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                make_absolute(field, folder);
            }
        }
        _ => {}
    }
}

/// Spells a path for a compose file, in which a single `$` would start a variable.
pub(super) fn escape(path: &Path) -> String {
    path.display().to_string().replace('$', "$$")
}

/// Undoes [`escape`].
fn unescape(path: &str) -> String {
    path.replace("$$", "$")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::a_volume("../../data:/opt/data:ro", "/ro$$om/data:/opt/data:ro")]
    #[case::a_file("./.env", "/ro$$om/agents/dev/.env")]
    #[case::a_named_volume("cache:/cache", "cache:/cache")]
    fn a_relative_path_becomes_absolute(#[case] entry: &str, #[case] expected: &str) {
        let mut value = json!([entry]);
        make_absolute(&mut value, Path::new("/ro$om/agents/dev"));
        assert_eq!(value, json!([expected]));
    }

    #[test]
    fn agents_may_share_a_name_that_they_define_alike() {
        let document = json!({ "networks": { "team": { "driver": "bridge" } } });
        let mut team = Map::new();
        merge(&mut team, &document, "first.yml").unwrap();
        merge(&mut team, &document, "second.yml").unwrap();
        assert_eq!(Value::Object(team), document);
    }

    #[test]
    fn a_name_with_two_definitions_is_refused() {
        let first = json!({ "services": { "app": { "image": "one" } } });
        let second = json!({ "services": { "app": { "image": "two" } } });
        let mut team = Map::new();
        merge(&mut team, &first, "first.yml").unwrap();
        let error = merge(&mut team, &second, "second.yml").unwrap_err();
        assert!(error.to_string().starts_with("`app` in second.yml"));
    }
}
