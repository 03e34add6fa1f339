//! The circuit breaker, which ends a run that gets nowhere.

use crate::kit::{World, assert_has, exit};

/// Makes a project whose worker claims to be done in every call, and does nothing.
fn project_with_a_liar() -> World {
    let world = World::project();
    world.always("finished");
    world
}

/// Makes a project whose breaker a first run has opened, in three calls.
fn stuck_project() -> World {
    let world = project_with_a_liar();
    world.run(exit::STUCK, "ralph");
    world
}

#[test]
fn a_liar_is_stuck_after_three_calls() {
    let world = project_with_a_liar();

    let console = world.run(exit::STUCK, "ralph");

    assert_has(
        &console,
        &[
            "3 loops in a row made no progress",
            "FAIL: a is missing",
            "open: write a",
        ],
    );
    assert_eq!(world.calls(), 3);
}

#[test]
fn the_second_chance_is_a_fresh_session_of_the_stronger_model() {
    let world = project_with_a_liar();

    world.run(exit::STUCK, "ralph --escalate-model big");

    assert_has(&world.args(3), &["--model\nbig", "--session-id"]);
    assert_has(&world.prompt(3), &["HALF_OPEN"]);
}

#[test]
fn a_restart_with_nothing_changed_makes_no_call_and_is_no_new_trip() {
    let world = stuck_project();

    let console = world.run(exit::STUCK, "ralph");

    assert_has(&console, &["no call was made"]);
    assert_eq!(world.calls(), 3);
    let breaker = world.run(exit::OK, "ralph --circuit-status");
    assert_has(&breaker, &["OPEN", "1 in total"]);
}

#[test]
fn a_changed_prompt_earns_one_more_call() {
    let world = stuck_project();
    world.write("PROMPT.md", "Try harder.");

    world.run(exit::STUCK, "ralph");

    assert_eq!(world.calls(), 4);
}

#[test]
fn a_reset_closes_the_breaker() {
    let world = stuck_project();

    world.run(exit::OK, "ralph --reset-circuit");

    assert_eq!(world.status()["breaker"], "CLOSED");
}

#[test]
fn the_same_errors_open_the_breaker_though_files_change() {
    let world = World::project();
    world.always(r#"echo $n > junk; going "Error: cannot link at 12:00:0$n""#);

    let console = world.run(exit::STUCK, "ralph");

    assert_has(&console, &["5 loops ended with the same errors"]);
}

#[test]
fn a_blocked_worker_is_stuck_after_two_calls_and_its_reason_is_shown() {
    let world = World::project();
    world.always("status 'I need the database password' BLOCKED false");

    let console = world.run(exit::STUCK, "ralph");

    assert_has(&console, &["I need the database password"]);
    assert_eq!(world.calls(), 2);
}
