//! The registry of agents, and the Compose file that is made from it.

use indoc::indoc;
use serde_json::Value;

use super::{room, task_file};
use crate::kit::{World, assert_has, exit};

/// A registry that another tool wrote, with its own indentation, paths and fields.
const FOREIGN_REGISTRY: &str = indoc! {"
    # Ours
    agents:
        hermes-dev:
            role: Code
            task_queue: /srv/agent-bus/tasks/dev
            allowed_work:
            - debugging
            notes: kept
"};

/// Makes a bus outside the project, with one task. Returns the flag that points to it.
fn make_a_foreign_bus(world: &World) -> String {
    world.write("../elsewhere/registry/agents.yaml", FOREIGN_REGISTRY);
    let task = task_file("t", "assigned_to: hermes-dev");
    world.write("../elsewhere/tasks/dev/inbox/t.md", task);
    format!("--bus {}", world.path("../elsewhere").display())
}

#[test]
fn outside_a_room_the_error_names_the_flag_for_the_bus() {
    let world = World::empty();

    let error = world.run(exit::ERROR, "ralph room list");

    assert_has(&error, &["--bus"]);
}

#[test]
fn a_bus_that_another_tool_made_is_served_as_it_is() {
    let world = World::empty();
    let bus = make_a_foreign_bus(&world);
    world.always("finished");

    world.run(exit::OK, &format!("ralph room serve --once {bus}"));

    assert!(world.has("../elsewhere/tasks/dev/outbox/t.md"));
    assert_eq!(
        world.read("../elsewhere/registry/agents.yaml"),
        FOREIGN_REGISTRY
    );
}

#[test]
fn adding_an_agent_keeps_what_the_registry_says() {
    let world = World::empty();
    let bus = make_a_foreign_bus(&world);

    world.run(exit::OK, &format!("ralph room add new --role 'x: y' {bus}"));

    let registry = world.read("../elsewhere/registry/agents.yaml");
    assert!(registry.starts_with(FOREIGN_REGISTRY), "{registry}");
}

#[test]
fn the_name_of_an_agent_cannot_be_a_path() {
    let world = World::empty();
    let bus = make_a_foreign_bus(&world);

    world.run(
        exit::ERROR,
        &format!("ralph room add ../out --role x {bus}"),
    );
}

#[test]
fn docker_compose_accepts_the_file_of_one_agent() {
    let world = room(&["lead --orchestrator"]);
    let Some(()) = world.needs("docker-compose") else {
        return;
    };

    world.sh("docker-compose -f agents/lead/docker-compose.yml config -q");
}

#[test]
fn docker_compose_reads_the_file_of_the_team_as_it_is_meant() {
    let world = room(&["lead --orchestrator", "dev"]);
    let Some(()) = world.needs("docker-compose") else {
        return;
    };

    world.write("../tmp/team.yml", world.run(exit::OK, "ralph room compose"));

    let config = world.sh("docker-compose -f ../tmp/team.yml config --format json");
    let config: Value = serde_json::from_str(&config).unwrap();
    let lead = &config["services"]["lead"];
    let dev = &config["services"]["dev"];
    assert_eq!(
        dev["volumes"][0]["source"].as_str(),
        world.path("data/dev").to_str()
    );
    assert_eq!(dev["ports"][0]["host_ip"], "127.0.0.1");
    assert_eq!(lead["volumes"][2]["read_only"], true);
    assert_ne!(lead["ports"][0]["published"], dev["ports"][0]["published"]);
}
