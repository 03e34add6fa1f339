//! `ralph work --continuous`, which waits for more tasks or finds them.

use indoc::indoc;
use rstest::rstest;

use crate::kit::{World, exit, until};

/// What the console says when there is nothing to do.
const IDLE: &str = "waiting, at no cost";

#[test]
fn the_file_may_change_and_break_while_a_task_runs() {
    let world = World::with_tasks("- {id: a, title: A}");
    world.on_call(1, "gate go; finished");
    let mut run = world.start("ralph work --continuous");
    world.await_gate(1);

    world.run(exit::OK, "ralph task add B");
    let sound = world.read("tasks/queue.md");
    world.write("tasks/queue.md", format!("{sound}  ]: ["));
    world.open_gate("go");
    run.await_output("Completed");
    world.write("tasks/queue.md", sound);
    run.await_output(IDLE);

    assert_eq!(world.task_statuses(), ["completed", "completed"]);
}

#[test]
fn a_stop_ends_a_run_that_waits_for_tasks() {
    let world = World::with_tasks("- {id: a, title: A}");
    let mut run = world.start("ralph work --continuous");
    run.await_output(IDLE);

    world.run(exit::OK, "ralph stop");

    run.ends(exit::STOPPED);
}

#[rstest]
#[case::from_a_command("--generate 'echo One; echo Two'")]
#[case::from_a_goal("--goal 'Be good'")]
fn new_tasks_are_found_and_none_is_repeated(#[case] source: &str) {
    let world = World::repository(&[]);
    world.always(indoc! {r#"
        if asked 'The next tasks'; then
            answer '{"subtasks": [{"title": "One"}, {"title": "Two"}]}'
        else
            finished
        fi
    "#});

    let mut run = world.start(&format!("ralph work --continuous {source}"));
    run.await_output(IDLE);
    assert_eq!(world.task_statuses(), ["completed"; 2]);

    world.run(exit::OK, "ralph task add Three");
    until("the third is done", || {
        world.task_statuses() == ["completed"; 3]
    });
}
