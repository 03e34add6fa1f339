//! The errors that keep a run from starting.

use rstest::rstest;

use crate::kit::{World, exit};

#[rstest]
#[case::unknown_setting("error_unknown_setting", "echo 'max_cots = 3' >> ralph.toml")]
#[case::no_prompt("error_no_prompt", "rm PROMPT.md")]
#[case::no_worker("error_no_worker", "rm ../bin/claude")]
#[case::no_check("error_no_check", r#"echo 'verify = "no-such-tool"' > ralph.toml"#)]
fn the_error_for_a_project_that_cannot_run(#[case] snapshot: &str, #[case] damage: &str) {
    let world = World::project();
    world.sh(damage);

    let error = world.run(exit::ERROR, "ralph");

    world.assert_snapshot(snapshot, &error);
}

#[test]
fn the_error_for_a_flag_out_of_range() {
    let world = World::project();

    let error = world.run(exit::USAGE, "ralph --timeout 121");

    world.assert_snapshot("error_flag_out_of_range", &error);
}

#[test]
fn the_error_for_a_second_run() {
    let world = World::project();
    world.always("gate never");
    let _first = world.start("ralph");
    world.await_gate(1);

    let error = world.run(exit::ERROR, "ralph");

    world.assert_snapshot("error_second_run", &error);
}
