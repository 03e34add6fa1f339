//! `ralph work`, one task at a time in the user's checkout.

use indoc::indoc;

use crate::kit::{World, assert_has, exit};

/// Makes a queue in which `bad` fails until the file `fix` exists, and `held` depends on it.
fn queue_with_a_failing_task() -> World {
    World::with_tasks(indoc! {"
        - {id: bad, title: B, verify_cmd: test -e fix, max_retries: 0}
        - {id: held, title: H, depends_on: [bad]}
        - {id: free, title: F}
    "})
}

/// Returns the ids of the tasks that the worker was called for, one for each call.
fn order_of_calls(world: &World) -> String {
    world.sh("xargs < $FAKE/order")
}

#[test]
fn tasks_are_taken_by_priority_once_their_dependencies_are_completed() {
    let world = World::with_tasks(indoc! {"
        - {id: last, title: L, priority: P3}
        - {id: after, title: A, priority: P0, depends_on: [first]}
        - {id: first, title: F}
        - {id: second, title: S}
    "});

    world.run(exit::OK, "ralph work");

    assert_eq!(order_of_calls(&world), "first after second last");
    assert_eq!(world.task_statuses(), ["completed"; 4]);
}

#[test]
fn refusals_count_against_max_retries_and_not_against_the_breaker() {
    let world = World::with_tasks("- {id: bad, title: B, verify_cmd: test -e fix, max_retries: 4}");

    world.run(exit::STUCK, "ralph work");

    assert_eq!(order_of_calls(&world), "bad bad bad bad bad");
    assert_eq!(world.task_statuses(), ["verify_failed"]);
}

#[test]
fn a_failed_task_holds_back_only_its_dependants() {
    let world = queue_with_a_failing_task();

    let console = world.run(exit::STUCK, "ralph work");

    assert_has(&console, &["verify_failed `bad`", "not started `held`"]);
    assert_eq!(
        world.task_statuses(),
        ["verify_failed", "pending", "completed"]
    );
}

#[test]
fn the_report_and_the_logs_have_failed_tasks_as_well_as_completed_ones() {
    let world = queue_with_a_failing_task();

    world.run(exit::STUCK, "ralph work");

    let report = world.run(exit::OK, "ralph report --markdown");
    assert_has(&report, &["B: verify_failed"]);
    assert_eq!(world.read("PROGRESS.md").matches("\n- ").count(), 2);
    assert!(world.has("ralph-loop.log"));
    assert!(world.has("logs/task-bad.log"));
}

#[test]
fn a_retried_task_is_worked_again_and_frees_its_dependants() {
    let world = queue_with_a_failing_task();
    world.run(exit::STUCK, "ralph work");
    world.write("fix", "");
    world.run(exit::OK, "ralph task retry bad");

    let console = world.run(exit::OK, "ralph work --verify true");

    assert_has(&console, &["all 3 tasks are completed"]);
}

#[test]
fn a_result_joins_the_context_that_later_tasks_are_given() {
    let world = World::with_tasks(indoc! {"
        - {id: first, title: F}
        - {id: last, title: L}
    "});
    world.write("CONTEXT.md", "We use tabs.\n");

    world.run(exit::OK, "ralph work");

    assert_has(&world.prompt(2), &["We use tabs.", "Learned from first"]);
    assert_has(
        &world.read("CONTEXT.md"),
        &["We use tabs.", "Learned from last"],
    );
}

#[test]
fn a_completed_task_shows_its_result() {
    let world = World::with_tasks("- {id: a, title: A}");
    world.run(exit::OK, "ralph work");

    let shown = world.run(exit::OK, "ralph task show a");

    assert_has(&shown, &["Learned from a"]);
}

#[test]
fn the_worker_is_denied_edits_to_the_queue() {
    let world = World::with_tasks("- {id: a, title: A}");

    world.run(exit::OK, "ralph work");

    assert_has(&world.args(1), &["Edit(./tasks/queue.md)"]);
}

#[test]
fn a_task_that_runs_out_of_time_fails() {
    let mut world = World::with_tasks("- {id: slow, title: S}");
    world.always("sleep 600");
    // This is the bash tool's name for `task_timeout`.
    world.set("MAX_IDLE_SECONDS", 1);

    let console = world.run(exit::STUCK, "ralph work");

    assert_has(&console, &["`task_timeout`"]);
    assert_eq!(world.task_statuses(), ["failed"]);
}

#[test]
fn a_task_that_spends_its_own_cap_fails() {
    let world = World::with_tasks("- {id: dear, title: D, max_cost: 0.2}");
    world.always("echo $n > work; going");

    let console = world.run(exit::STUCK, "ralph work");

    assert_has(&console, &["task's `max_cost`"]);
    assert_eq!(world.task_statuses(), ["failed"]);
}

#[test]
fn failed_tasks_count_towards_the_cap_on_tasks() {
    let mut world = World::with_tasks(indoc! {"
        - {id: one, title: O, max_cost: 0.2}
        - {id: two, title: T, max_cost: 0.2}
        - {id: more, title: M}
    "});
    world.always("echo $n > work; going");
    // This is the bash tool's name for `max_tasks`.
    world.set("MAX_ITERATIONS", 2);

    let console = world.run(exit::BUDGET, "ralph work");

    assert_has(&console, &["`max_tasks`"]);
    assert_eq!(world.task_statuses(), ["failed", "failed", "pending"]);
}

#[test]
fn the_cap_of_the_run_leaves_a_running_task_pending() {
    let world = World::with_tasks("- {id: long, title: L}");
    world.always("echo $n > work; going");

    world.run(exit::BUDGET, "ralph work --max-loops 1");

    assert_eq!(world.task_statuses(), ["pending"]);
}

/// Makes a queue for [`RUN_WITH_A_RED_CHECK`], whose second task adds an error.
fn queue_that_breaks_the_checkout() -> World {
    World::with_tasks(indoc! {"
        - {id: fine, title: F}
        - {id: breaks, title: B, max_retries: 0}
        - {id: later, title: L}
    "})
}

/// A run whose check always fails, with one more error once the file `breaks` exists.
const RUN_WITH_A_RED_CHECK: &str =
    "ralph work --verify 'echo FAIL: old; if [ -e breaks ]; then echo FAIL: new; fi; false'";

#[test]
fn only_a_new_error_refuses_a_task_and_one_that_it_leaves_behind_stops_the_queue() {
    let world = queue_that_breaks_the_checkout();

    world.run(exit::STUCK, RUN_WITH_A_RED_CHECK);

    assert_eq!(
        world.task_statuses(),
        ["completed", "verify_failed", "pending"]
    );
}

#[test]
fn a_broken_checkout_comes_with_the_command_that_undoes_the_failed_task() {
    let world = queue_that_breaks_the_checkout();
    let console = world.run(exit::STUCK, RUN_WITH_A_RED_CHECK);
    let mut quoted = console.split('`');
    let rollback = quoted.find(|part| part.starts_with("ralph --rollback"));

    world.run(exit::OK, rollback.unwrap());

    assert!(world.has("fine"));
    assert!(!world.has("breaks"));
}

#[test]
fn a_task_that_keeps_coming_back_is_no_longer_picked() {
    let world = World::with_tasks(indoc! {"
        - {id: a, title: A}
        - {id: b, title: B}
    "});
    world.always(
        "sed s/completed/pending/ tasks/queue.md > ../next; cp ../next tasks/queue.md; finished",
    );

    let console = world.run(exit::OK, "ralph work");

    assert_has(&console, &["is pending again"]);
    assert_eq!(world.calls(), 4);
    assert_eq!(world.task_statuses(), ["completed", "completed"]);
}

#[test]
fn a_running_task_cannot_be_completed_by_hand() {
    let world = World::with_tasks("- {id: a, title: A}");
    world.always("gate never");
    let _run = world.start("ralph work");
    world.await_gate(1);

    let error = world.run(exit::ERROR, "ralph task complete a");

    assert_has(&error, &["is running"]);
}
