//! `ralph demo` and `ralph-setup`.

use crate::kit::{PLAN, World, assert_has, exit};

/// Sets a project up, and makes it the working directory.
fn new_project() -> World {
    let mut world = World::empty();
    world.run(exit::OK, "ralph-setup new");
    world.root.push("new");
    world
}

#[test]
fn the_demo_catches_a_bent_test_and_then_verifies() {
    let world = World::empty();

    let console = world.run(exit::OK, "ralph demo");

    assert_has(
        &console,
        &[
            "scripted",
            "old tests fail on the new code: rounds_half_up",
            "Verified 1 item, 1 witness",
        ],
    );
}

#[test]
fn setup_commits_its_own_files_and_leaves_others_alone() {
    let world = World::empty();
    world.write("new/README.md", "mine");

    world.run(exit::OK, "ralph-setup new");

    assert_eq!(
        world.sh("git -C new ls-files | xargs"),
        "@AGENT.md @fix_plan.md PROMPT.md ralph.toml specs/README.md"
    );
    assert_eq!(world.read("new/README.md"), "mine");
}

#[test]
fn a_new_project_is_refused_until_it_is_written() {
    let world = new_project();

    let error = world.run(exit::ERROR, "ralph");

    assert_has(&error, &["PROMPT.md", "@fix_plan.md", "set `verify`"]);
}

#[test]
fn a_new_project_without_a_check_finishes_unverified() {
    let world = new_project();
    world.write("PROMPT.md", "Write.");
    world.write("@fix_plan.md", PLAN);
    world.always("step");

    let console = world.run(exit::OK, "ralph");

    assert_has(&console, &["a finish will be unverified", "Unverified"]);
}
