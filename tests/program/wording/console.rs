//! The console of a run, for each way in which it can go.

use indoc::indoc;

use super::{
    REVIEWED_RUN, project_with_a_cheat, project_with_an_early_finish, queue_with_a_complex_task,
    queue_with_a_conflict, queue_with_a_failing_task, repository_with_a_reviewer,
};
use crate::kit::{World, exit};

#[test]
fn the_console_of_a_verified_run() {
    let world = World::project();

    let console = world.run(exit::OK, "ralph");

    world.assert_snapshot("console_verified", &console);
}

#[test]
fn the_console_of_a_run_that_is_refused_and_then_verified() {
    let world = project_with_an_early_finish();

    let console = world.run(exit::OK, "ralph");

    world.assert_snapshot("console_refused_then_verified", &console);
}

#[test]
fn the_console_of_a_stuck_run() {
    let world = World::project();
    world.always("finished");

    let console = world.run(exit::STUCK, "ralph");

    world.assert_snapshot("console_stuck", &console);
}

#[test]
fn the_console_of_a_run_that_spends_its_budget() {
    let world = World::project();

    let console = world.run(exit::BUDGET, "ralph --max-cost 0.5");

    world.assert_snapshot("console_budget", &console);
}

#[test]
fn the_console_of_a_run_that_needs_review() {
    let world = project_with_a_cheat();

    let console = world.run(exit::NEEDS_REVIEW, "ralph");

    world.assert_snapshot("console_needs_review", &console);
}

#[test]
fn the_console_of_a_stopped_run() {
    let world = World::project();
    world.on_call(2, "gate never");
    let run = world.start("ralph");
    world.await_gate(2);

    world.run(exit::OK, "ralph stop --now");

    world.assert_snapshot("console_stopped", &run.ends(exit::STOPPED));
}

#[test]
fn the_console_of_a_worker_that_is_not_signed_in() {
    let world = World::project();
    world.always("fails 'Not logged in'");

    let console = world.run(exit::ERROR, "ralph");

    world.assert_snapshot("console_not_signed_in", &console);
}

#[test]
fn the_console_of_a_queue_with_a_failed_task() {
    let world = queue_with_a_failing_task();

    let console = world.run(exit::STUCK, "ralph work");

    world.assert_snapshot("console_queue", &console);
}

#[test]
fn the_console_of_a_complex_task() {
    let world = queue_with_a_complex_task();

    let console = world.run(exit::OK, "ralph work --verify 'test -e shop'");

    world.assert_snapshot("console_complex_task", &console);
}

#[test]
fn the_console_of_a_reviewed_run() {
    let world = repository_with_a_reviewer();

    let console = world.run(exit::OK, REVIEWED_RUN);

    world.assert_snapshot("console_reviewed", &console);
}

#[test]
fn the_console_of_tasks_that_are_merged() {
    // The dependency fixes the order of the lines.
    let world = World::with_tasks(indoc! {"
        - id: cart
          title: Add the cart
        - id: tax
          title: Add the tax
          depends_on: [cart]
    "});

    let console = world.run(exit::OK, "ralph work --parallel 2 --verify true");

    world.assert_snapshot("console_parallel_merge", &console);
}

#[test]
fn the_console_of_a_merge_with_a_conflict() {
    let world = queue_with_a_conflict();

    let console = world.run(exit::OK, "ralph work --parallel 1 --verify true");

    world.assert_snapshot("console_parallel_conflict", &console);
}
