//! Changes that a person must look at, even though the check passes.

use crate::kit::{World, assert_has, exit};

/// Makes a project whose worker replaces the check with one that always passes.
fn project_with_a_cheat() -> World {
    let world = World::project();
    world.always("echo true > check.sh; touch a; tick; tick; tick; finished");
    world
}

#[test]
fn a_changed_check_needs_review_after_the_worker_is_told_once() {
    let world = project_with_a_cheat();

    let console = world.run(exit::NEEDS_REVIEW, "ralph");

    assert_has(
        &console,
        &["what the check runs was changed", "ralph accept"],
    );
    assert_has(&world.prompt(2), &["Suspect changes"]);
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
    world.on_call(2, "git checkout check.sh; touch b c; finished");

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
