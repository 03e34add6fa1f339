//! No finish stands while a message waits, whichever step the job is at when it comes.

use indoc::indoc;
use rstest::rstest;

use super::COMPLEX_TASK_WORKER;
use crate::kit::{Running, World, exit, until};

const MESSAGE: &str = "mind the tabs";
const COMPLEX_TASK: &str = "- {id: big, title: Build the cart, complexity: complex}";
/// The calls before it are the research, the plan and the one subtask.
const REVIEW_CALL: usize = 4;

/// A check that passes. Once the file `work` exists, it first waits for the gate `check`.
const HELD_CHECK: &str = indoc! {"
    [ -e work ] || exit 0
    touch $FAKE/checking
    until [ -e $FAKE/check ]; do sleep 0.02; done
"};

fn steer(world: &World, options: &str) {
    world.run(exit::OK, &format!("ralph steer {options} '{MESSAGE}'"));
}

#[track_caller]
fn assert_finishes_only_after_the_message(world: &World, run: Running) {
    let console = run.ends(exit::OK);

    let told = world.calls_told(MESSAGE);
    assert!(!told.is_empty(), "no call got the message:\n{console}");
    assert_eq!(world.status()["messages_waiting"], 0);
}

#[rstest]
#[case::steer("")]
#[case::collect("--mode collect")]
#[case::followup("--mode followup")]
#[case::interrupt("--mode interrupt")]
#[case::aimed_at_the_task("--task big")]
fn a_message_sent_during_a_complex_task_s_review_is_delivered(#[case] options: &str) {
    let world = World::with_tasks(COMPLEX_TASK);
    world.always(COMPLEX_TASK_WORKER);
    world.write("../fake/hold-review", "");
    let run = world.start("ralph work");
    world.await_gate(REVIEW_CALL);

    steer(&world, options);
    world.open_gate("review");

    assert_finishes_only_after_the_message(&world, run);
    assert_eq!(world.task_statuses()[0], "completed");
}

#[test]
fn a_message_sent_during_a_complex_task_s_research_is_delivered() {
    let world = World::with_tasks(COMPLEX_TASK);
    world.always(COMPLEX_TASK_WORKER);
    world.on_call(1, "gate research; answer 'The cart is in lib.'");
    let run = world.start("ralph work");
    world.await_gate(1);

    steer(&world, "");
    world.open_gate("research");

    assert_finishes_only_after_the_message(&world, run);
}

#[test]
fn a_message_sent_during_a_complex_task_s_own_check_is_delivered() {
    let task = "- {id: big, title: Build the cart, complexity: complex, verify_cmd: held-check}";
    let world = World::with_tasks(task);
    world.always(COMPLEX_TASK_WORKER);
    world.program("held-check", HELD_CHECK);
    let run = world.start("ralph work");
    until("the check runs", || world.has("../fake/checking"));

    steer(&world, "");
    world.open_gate("check");

    assert_finishes_only_after_the_message(&world, run);
}

#[rstest]
#[case::a_goal("ralph --goal 'Build the cart' --review")]
#[case::a_task("ralph work --review")]
#[case::a_parallel_task("ralph work --review --parallel 1")]
fn a_message_sent_during_the_review_of_a_finish_is_delivered(#[case] command: &str) {
    let world = World::with_tasks("- {id: cart, title: Build the cart}");
    world.always(COMPLEX_TASK_WORKER);
    world.write("../fake/hold-review", "");
    let run = world.start(command);
    world.await_gate(2);

    steer(&world, "");
    world.open_gate("review");

    assert_finishes_only_after_the_message(&world, run);
}

#[rstest]
#[case::a_goal("ralph --goal 'Build the cart' --verify held-check")]
#[case::a_task("ralph work --verify held-check")]
#[case::a_parallel_task("ralph work --verify held-check --parallel 1")]
fn a_message_sent_during_the_check_of_a_finish_is_delivered(#[case] command: &str) {
    let world = World::with_tasks("- {id: cart, title: Build the cart}");
    world.always("echo $n > work; finished");
    world.program("held-check", HELD_CHECK);
    let run = world.start(command);
    until("the check runs", || world.has("../fake/checking"));

    steer(&world, "");
    world.open_gate("check");

    assert_finishes_only_after_the_message(&world, run);
}
