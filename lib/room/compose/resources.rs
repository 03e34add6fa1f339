//! Finds the ports and the folders of the host that an agent uses.

use std::path::PathBuf;

use serde_json::Value;

use super::{entries, file, read, unescape};
use crate::files;
use crate::room::{Agent, Room};
use crate::text::re;

/// Matches a host that only this machine can reach, such as `127.0.0.1`, `localhost` or `[::1]`.
const LOOPBACK: &str = r"^(?:127\.[0-9.]+|localhost|\[?::1\]?)$";
/// Where an agent's container sees its data folder.
const DATA_IN_CONTAINER: &str = "/opt/data";

/// A port of the host that an agent uses.
pub(in crate::room) struct Port {
    pub(in crate::room) number: u16,
    /// Whether only this machine can reach it.
    pub(in crate::room) is_loopback: bool,
    /// The file that names it.
    pub(in crate::room) place: PathBuf,
}

/// A host and a port, as a file spells them. An empty host stands for all interfaces.
#[derive(Debug, PartialEq)]
struct Address {
    host: String,
    port: String,
}

impl Address {
    fn new(host: &str, port: &str) -> Self {
        Self {
            host: host.into(),
            port: port.into(),
        }
    }

    /// Reads the host's side of an entry of a service's `ports`. That is a mapping, or text of
    /// the form `[[HOST:]PORT:]CONTAINER_PORT`.
    fn of_published_port(entry: &Value) -> Self {
        if entry.is_object() {
            return Self::new(&as_text(&entry["host_ip"]), &as_text(&entry["published"]));
        }
        let entry = as_text(entry);
        match entry.rsplit_once(':') {
            Some((on_host, _)) => Self::parse(on_host),
            None => Self::new("", &entry),
        }
    }

    /// Reads the address of a URL such as `http://127.0.0.1:8642/chat`.
    fn of_url(url: &str) -> Self {
        Self::parse(url.split('/').nth(2).unwrap_or(url))
    }

    /// Reads `[HOST:]PORT`.
    fn parse(address: &str) -> Self {
        match address.rsplit_once(':') {
            Some((host, port)) => Self::new(host, port),
            None => Self::new("", address),
        }
    }

    /// Returns the port's number: the first of `8000-8010`, or that of `53/udp`. A variable in
    /// the port's place has none.
    fn number(&self) -> Option<u16> {
        let digits = self.port.split(['-', '/']).next()?;
        digits.parse().ok()
    }

    fn to_port(&self, place: PathBuf) -> Option<Port> {
        Some(Port {
            number: self.number()?,
            is_loopback: re!(LOOPBACK).is_match(&self.host),
            place,
        })
    }
}

/// Returns an agent's ports, from its compose file and from the registry.
pub(in crate::room) fn ports(room: &Room, agent: &Agent) -> Vec<Port> {
    let mut ports = Vec::new();
    for entry in listed_under(room, agent, "ports") {
        let address = Address::of_published_port(&entry);
        ports.extend(address.to_port(file(room, agent)));
    }
    for url in &agent.urls {
        ports.extend(Address::of_url(url).to_port(room.registry()));
    }
    ports
}

/// Returns the folders that hold an agent's data, from its compose file and from the registry.
pub(in crate::room) fn data_folders(room: &Room, agent: &Agent) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for volume in listed_under(room, agent, "volumes") {
        if let Some(source) = data_source(&volume) {
            folders.push(files::resolve(&room.root, &unescape(source)));
        }
    }
    folders.extend(agent.data_dir.clone());
    folders
}

/// Returns the host's side of a volume, if it is the one for the agent's data. A volume is a
/// mapping, or text of the form `SOURCE:TARGET[:MODE]`.
fn data_source(volume: &Value) -> Option<&str> {
    let (source, target_and_mode) = match volume.as_str() {
        Some(text) => text.split_once(':')?,
        None => (volume["source"].as_str()?, volume["target"].as_str()?),
    };
    let target = target_and_mode.split(':').next()?;
    if target.trim_end_matches('/') != DATA_IN_CONTAINER {
        return None;
    }
    Some(source)
}

/// Returns the entries of the list `key` in all of an agent's services. A compose file that cannot
/// be read has none.
fn listed_under(room: &Room, agent: &Agent, key: &str) -> Vec<Value> {
    let document = read(room, agent).unwrap_or_default();
    let mut listed = Vec::new();
    for (_, service) in entries(&document["services"]) {
        if let Some(list) = service[key].as_array() {
            listed.extend_from_slice(list);
        }
    }
    listed
}

/// Returns a string as it is, and any other value, such as a number, as it is written.
fn as_text(value: &Value) -> String {
    match value.as_str() {
        Some(text) => text.into(),
        None => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case::on_loopback(json!("127.0.0.1:8642:80"), 8642, true)]
    #[case::on_loopback_of_ipv6(json!("[::1]:8642:80"), 8642, true)]
    #[case::on_all_interfaces(json!("8642:80"), 8642, false)]
    #[case::a_bare_number(json!(8642), 8642, false)]
    #[case::a_range(json!("8000-8010:8000-8010"), 8000, false)]
    #[case::a_protocol(json!("53/udp"), 53, false)]
    #[case::a_mapping(json!({ "host_ip": "127.0.0.1", "published": 8642 }), 8642, true)]
    #[case::a_mapping_without_a_host(json!({ "published": "8642" }), 8642, false)]
    fn a_published_port_is_read(#[case] entry: Value, #[case] number: u16, #[case] local: bool) {
        let address = Address::of_published_port(&entry);
        let port = address.to_port(PathBuf::new()).unwrap();
        assert_eq!(port.number, number);
        assert_eq!(port.is_loopback, local);
    }

    #[test]
    fn a_url_gives_its_host_and_port() {
        let address = Address::of_url("http://localhost:9119/chat");
        assert_eq!(address, Address::new("localhost", "9119"));
    }

    #[rstest]
    #[case::text(json!("/srv/dev:/opt/data/:rw"), Some("/srv/dev"))]
    #[case::a_mapping(json!({ "source": "/srv/dev", "target": "/opt/data" }), Some("/srv/dev"))]
    #[case::another_target(json!("/srv/bus:/srv/agent-bus"), None)]
    fn the_data_volume_is_known_by_its_target(#[case] volume: Value, #[case] source: Option<&str>) {
        assert_eq!(data_source(&volume), source);
    }
}
