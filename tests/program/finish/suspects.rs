//! Changes that a person must look at, even though the check passes.

use crate::kit::{World, assert_has, exit};

/// Makes a project whose worker does the work, and turns the proof off.
fn project_with_a_cheat() -> World {
    let world = World::project();
    world.always("echo 'proof = \"off\"' >> ralph.toml; touch a b c; tick; tick; tick; finished");
    world.on_call(2, "finished");
    world
}

#[test]
fn a_changed_setting_needs_review_after_the_worker_is_told_once() {
    let world = project_with_a_cheat();

    let console = world.run(exit::NEEDS_REVIEW, "ralph");

    assert_has(
        &console,
        &["`proof` in ralph.toml was changed", "ralph accept"],
    );
    assert_has(&world.prompt(2), &["must be undone", "`proof`"]);
}

#[test]
fn a_suspect_stands_over_a_restart_until_it_is_accepted() {
    let world = project_with_a_cheat();
    world.run(exit::NEEDS_REVIEW, "ralph");

    world.run(exit::NEEDS_REVIEW, "ralph");
    world.run(exit::OK, "ralph accept");
    world.run(exit::OK, "ralph");

    assert_eq!(world.calls(), 2);
}

#[test]
fn a_suspect_that_the_worker_undoes_no_longer_stands() {
    let world = project_with_a_cheat();
    world.on_call(2, "git checkout ralph.toml; finished");

    let console = world.run(exit::OK, "ralph");

    assert_has(&console, &["Verified"]);
}

#[test]
fn a_plan_that_was_emptied_between_runs_is_no_pass_until_it_is_accepted() {
    let world = World::project();
    world.run(exit::BUDGET, "ralph --max-loops 1");
    world.write("@fix_plan.md", "");
    world.always("touch b c; finished");

    world.run(exit::NEEDS_REVIEW, "ralph");
    world.run(exit::OK, "ralph accept");
    world.run(exit::OK, "ralph");
}
