//! Acting on a run: `steer`, `pause`, `resume` and `stop`.

use crate::kit::{Running, World, assert_has, exit};

/// The text of a message. No shell may expand it on its way.
const MESSAGE: &str = "mind $(the) tabs";

/// Starts a run, and sends [`MESSAGE`] while its first call waits at the gate `go`. Two tool calls
/// follow that gate.
fn steer_during_the_first_call(world: &World, mode: &str) -> Running {
    world.on_call(
        1,
        "hook SessionStart; gate go; hook PostToolUse; hook PostToolUse; step",
    );
    let run = world.start("ralph");
    world.await_gate(1);
    world.run(exit::OK, &format!("ralph steer --mode {mode} '{MESSAGE}'"));
    run
}

/// Starts a run whose call number N waits at the gate `N.go`, and waits for the first to get there.
fn start_with_gates(world: &World) -> Running {
    world.always("gate $n.go; step");
    let run = world.start("ralph");
    world.await_gate(1);
    run
}

#[test]
fn steer_arrives_once_with_a_tool_result() {
    let world = World::project();
    let run = steer_during_the_first_call(&world, "steer");

    world.open_gate("go");
    run.ends(exit::OK);

    assert_eq!(world.hook_answers(1).matches("tabs").count(), 1);
    assert!(world.calls_told(MESSAGE).is_empty());
}

#[test]
fn collect_arrives_in_the_next_loop() {
    let world = World::project();
    let run = steer_during_the_first_call(&world, "collect");

    world.open_gate("go");
    run.ends(exit::OK);

    assert_eq!(world.hook_answers(1), "");
    assert_eq!(world.calls_told(MESSAGE), [2]);
}

#[test]
fn a_followup_is_one_more_loop() {
    let world = World::project();
    let run = steer_during_the_first_call(&world, "followup");

    world.open_gate("go");
    run.ends(exit::OK);

    assert_eq!(world.calls_told(MESSAGE), [4]);
}

#[test]
fn an_interrupt_ends_the_call_and_keeps_the_session() {
    let world = World::project();

    steer_during_the_first_call(&world, "interrupt").ends(exit::OK);

    assert_eq!(world.calls_told(MESSAGE), [2]);
    assert!(world.prompt(2).starts_with("# The owner interrupted"));
    assert_has(&world.args(2), &["--resume"]);
}

#[test]
fn a_message_waits_for_a_run_and_is_repeated_to_each_session() {
    let world = World::project();

    let receipt = world.run(exit::OK, "ralph steer 'mind the tabs'");
    world.run(exit::OK, "ralph --no-continue");

    assert_has(&receipt, &["the next run"]);
    assert_has(&world.prompt(3), &["said earlier", "mind the tabs"]);
}

#[test]
fn a_message_can_set_the_effort() {
    let world = World::project();

    world.run(exit::OK, "ralph steer 'mind the tabs' --effort max");
    world.run(exit::OK, "ralph");

    assert_has(&world.args(1), &["--effort\nmax"]);
}

#[test]
fn a_pause_without_a_run_is_an_error() {
    let world = World::project();

    world.run(exit::ERROR, "ralph pause");
}

#[test]
fn a_pause_lets_the_call_end_and_holds_the_next_until_resume() {
    let world = World::project();
    let mut run = start_with_gates(&world);

    world.run(exit::OK, "ralph pause");
    world.open_gate("1.go");
    run.await_output("Loop 1");
    assert_eq!(world.status()["paused"], true);
    assert_eq!(world.calls(), 1);

    world.run(exit::OK, "ralph resume");
    world.await_gate(2);
}

#[test]
fn a_session_that_is_reset_during_a_run_is_asked_for_its_notes() {
    let world = World::project();
    let _run = start_with_gates(&world);

    world.run(exit::OK, "ralph --reset-session");
    world.open_gate("1.go");
    world.await_gate(2);

    assert_has(&world.prompt(2), &["hand-over notes"]);
}

#[test]
fn a_stop_lets_the_call_end() {
    let world = World::project();
    let run = start_with_gates(&world);

    world.run(exit::OK, "ralph stop");
    world.open_gate("1.go");

    assert_has(&run.ends(exit::STOPPED), &["1/3 items"]);
    assert_eq!(world.calls(), 1);
}

#[test]
fn a_stop_does_not_reach_the_next_run() {
    let world = World::project();
    let first = start_with_gates(&world);
    world.run(exit::OK, "ralph stop");
    world.open_gate("1.go");
    first.ends(exit::STOPPED);
    world.always("step");

    world.run(exit::OK, "ralph");
}

#[test]
fn stop_now_ends_the_call() {
    let world = World::project();
    let run = start_with_gates(&world);

    world.run(exit::OK, "ralph stop --now");

    run.ends(exit::STOPPED);
    assert!(!world.has("a"));
}
