//! The messages that Ralph sends to the worker.

use super::{
    REVIEWED_RUN, project_with_a_cheat, project_with_an_early_finish, queue_with_a_complex_task,
    queue_with_a_conflict, queue_with_a_failing_task, repository_with_a_reviewer,
};
use crate::kit::{World, exit};

#[test]
fn the_first_message_to_the_worker_and_the_one_after_a_refusal() {
    let world = project_with_an_early_finish();

    world.run(exit::OK, "ralph");

    world.assert_snapshot("message_first", &world.prompt(1));
    world.assert_snapshot("message_after_refusal", &world.prompt(2));
}

#[test]
fn the_message_for_the_second_chance() {
    let world = World::project();
    world.always("going 'Error: cannot link'");

    world.run(exit::STUCK, "ralph");

    world.assert_snapshot("message_second_chance", &world.prompt(3));
}

#[test]
fn the_messages_about_a_broken_test_to_the_reviewer_and_to_the_worker() {
    let world = project_with_a_cheat();

    world.run(exit::NEEDS_REVIEW, "ralph");

    world.assert_snapshot("message_breakage", &world.prompt(2));
    world.assert_snapshot("message_suspect", &world.prompt(3));
}

#[test]
fn the_messages_for_a_task_and_for_its_retry() {
    let world = queue_with_a_failing_task();

    world.run(exit::STUCK, "ralph work");

    world.assert_snapshot("message_task", &world.prompt(1));
    world.assert_snapshot("message_task_retry", &world.prompt(3));
}

#[test]
fn the_message_about_a_conflict() {
    let world = queue_with_a_conflict();

    world.run(exit::OK, "ralph work --parallel 1 --verify true");

    world.assert_snapshot("message_conflict", &world.prompt(2));
}

#[test]
fn the_message_to_the_reviewer_and_the_one_about_its_gap() {
    let world = repository_with_a_reviewer();

    world.run(exit::OK, REVIEWED_RUN);

    world.assert_snapshot("message_review", &world.prompt(2));
    world.assert_snapshot("message_after_review", &world.prompt(3));
}

#[test]
fn the_message_for_each_phase_of_a_complex_task() {
    let world = queue_with_a_complex_task();

    world.run(exit::OK, "ralph work --verify 'test -e shop'");

    world.assert_snapshot("message_complex_research", &world.prompt(1));
    world.assert_snapshot("message_complex_plan", &world.prompt(2));
    world.assert_snapshot("message_complex_subtask", &world.prompt(4));
    world.assert_snapshot("message_complex_review", &world.prompt(5));
}
