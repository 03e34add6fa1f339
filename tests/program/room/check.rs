//! `ralph room check`.

use rstest::rstest;

use super::room;
use crate::kit::{World, assert_has, assert_lacks, exit};

#[track_caller]
fn assert_found_with_a_remedy(world: &World, finding: &str) -> String {
    let output = world.run(exit::ERROR, "ralph room check");
    assert_has(&output, &[finding, "remedy:"]);
    output
}

#[rstest]
#[case::an_unknown_agent(
    "mkdir agents/ghost",
    "agents/ghost: this agent is not in the registry"
)]
#[case::a_missing_folder("rm -r bus/tasks/a/outbox", "missing outbox/")]
#[case::a_placeholder("echo '- Host: TBD' >> agents/a/inventory.md", "unfilled")]
#[case::a_shared_port(
    "cp agents/a/docker-compose.yml agents/b/",
    "is used twice: by a and b"
)]
#[case::an_abandoned_task("touch bus/tasks/a/working/t.md", "stuck in working/")]
fn the_check_finds(#[case] damage: &str, #[case] finding: &str) {
    let world = room(&["a", "b"]);

    world.sh(damage);

    assert_found_with_a_remedy(&world, finding);
}

#[test]
fn the_check_finds_a_shared_data_folder() {
    let world = room(&["a", "b"]);
    let registry = "bus/registry/agents.yaml";

    world.write(registry, world.read(registry).replace("data/b", "data/a"));

    assert_found_with_a_remedy(&world, "the data folder data/a is used twice");
}

#[test]
fn the_check_finds_a_port_that_is_open_to_the_network() {
    let world = room(&["a", "b"]);
    let compose = "agents/a/docker-compose.yml";

    world.write(compose, world.read(compose).replace("127.0.0.1:", ""));

    assert_found_with_a_remedy(&world, "open beyond loopback");
}

#[test]
fn the_check_finds_a_secret_and_does_not_print_it() {
    let world = room(&["a", "b"]);
    // The key is put together here, so that no scanner finds it in this file.
    let key = format!("sk-ant-{}", "z9".repeat(12));

    world.write("notes.md", format!("\nkey {key}"));

    let output = assert_found_with_a_remedy(&world, "notes.md:2: a secret");
    assert_lacks(&output, &[&key]);
}
