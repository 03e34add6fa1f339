use std::path::PathBuf;

use rstest::rstest;

use super::{parse, with_agent};
use crate::project::settings::Settings;
use crate::room::{Agent, Room};

/// Returns a room whose folders do not exist.
fn room() -> Room {
    Room {
        root: PathBuf::from("/no/such/room"),
        bus: PathBuf::from("/no/such/room/bus"),
        settings: Settings::default(),
        agents: Vec::new(),
        flags: Vec::new(),
    }
}

/// Parses a registry whose only entry is `entry`, on the file's second line.
fn parse_entry(entry: &str) -> anyhow::Result<Agent> {
    let mut agents = parse(&room(), &format!("agents:\n  {entry}\n"))?;
    Ok(agents.remove(0))
}

#[test]
fn an_agent_without_fields_gets_the_default_folders() {
    let agent = parse_entry("dev:").unwrap();
    assert_eq!(agent.workdir, room().root.join("workspaces/dev"));
    assert_eq!(agent.mailbox.root(), room().bus.join("tasks/dev"));
}

#[rstest]
#[case::stated("dev: {orchestrator: true}", true)]
#[case::by_its_name("team-orchestrator:", true)]
#[case::by_its_role("boss: {role: Orchestrator of the team}", true)]
#[case::denied("team-orchestrator: {orchestrator: false}", false)]
#[case::any_other("dev: {role: Helps the orchestrator}", false)]
fn an_orchestrator_is_known(#[case] entry: &str, #[case] expected: bool) {
    assert_eq!(parse_entry(entry).unwrap().orchestrator, expected);
}

#[test]
fn other_keys_are_settings_or_else_unknown() {
    let agent = parse_entry("dev: {role: x, model: sonnet, colour: red}").unwrap();
    let settings: Vec<&str> = agent.settings.iter().map(|entry| &*entry.key).collect();
    assert_eq!(settings, ["model"]);
    assert_eq!(agent.unknown_keys, ["colour"]);
}

#[rstest]
#[case::a_path_as_a_name("../dev:", "agents.yaml:2: `../dev` is no name")]
#[case::a_setting_of_the_server("dev: {burst: 2}", "agents.yaml:2: `burst` binds a whole server")]
fn a_bad_entry_is_refused_with_its_line(#[case] entry: &str, #[case] expected: &str) {
    let error = parse_entry(entry).unwrap_err().to_string();
    assert!(error.contains(expected), "{error}");
}

#[rstest]
#[case::no_entries("agents:\n")]
#[case::an_empty_mapping("agents: {}\n")]
#[case::an_empty_list("agents: []")]
#[case::an_empty_file("")]
fn the_first_agent_goes_under_the_agents_line(#[case] source: &str) {
    let registry = with_agent(source, "dev", &[("role", "codes".into())]);
    assert_eq!(registry.trim_start(), "agents:\n  dev:\n    role: codes\n");
}

#[test]
fn a_further_agent_follows_the_last_with_the_same_indent() {
    let before = "\
agents:
    ops:  # on call
        role: deploys
owner: Ana
";
    let after = "\
agents:
    ops:  # on call
        role: deploys
    dev:
      role: codes
owner: Ana
";
    assert_eq!(
        with_agent(before, "dev", &[("role", "codes".into())]),
        after
    );
}
