//! What people and workers read, word for word. The snapshots are in `tests/snapshots/`.

use indoc::indoc;
use rstest::rstest;

use crate::kit::{World, exit};

/// Makes a project whose worker claims to be done one file too early, and then writes that file.
fn project_with_an_early_finish() -> World {
    let world = World::project();
    world.on_call(1, "touch a b; tick; tick; tick; finished 'Wrote them all'");
    world.on_call(2, "touch c; finished 'Wrote the missing file'");
    world
}

/// Makes a queue in which one task succeeds, one fails its check, and one waits for the failed one.
fn queue_with_a_failing_task() -> World {
    World::with_tasks(indoc! {"
        - id: cart
          title: Add the cart
          verify_cmd: test -e cart
        - id: tax
          title: Add the tax
          priority: P2
          verify_cmd: 'echo FAIL: the tax is wrong; false'
          max_retries: 1
        - id: receipt
          title: Print a receipt
          depends_on: [tax]
    "})
}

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
    let world = World::project();
    world.always("echo true > check.sh; touch a; tick; tick; tick; finished");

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
    let world = World::with_tasks("- {id: shop, title: Build the shop, complexity: complex}");
    world.always(indoc! {r#"
        if asked '^# Research'; then
            answer 'There is no code yet.'
        elif asked '^# Plan'; then
            answer '{"subtasks": [
                {"id": "cart", "title": "Add the cart"},
                {"id": "tax", "title": "Add the tax", "depends_on": ["cart"]}
            ]}'
        elif asked '^# Review'; then
            answer '{"requirements": [
                {"requirement": "a shop", "explanation": "it is built", "code": ["shop:1"]}
            ]}'
        else
            echo $n >> shop
            finished
        fi
    "#});

    let console = world.run(exit::OK, "ralph work --verify 'test -e shop'");

    world.assert_snapshot("console_complex_task", &console);
}

#[test]
fn the_status_before_and_after_a_run() {
    let world = World::project();
    world.assert_snapshot("status_not_started", &world.run(exit::OK, "ralph --status"));

    world.run(exit::BUDGET, "ralph --max-loops 2");
    world.assert_snapshot("status_budget", &world.run(exit::OK, "ralph --status"));

    world.run(exit::OK, "ralph");
    world.assert_snapshot("status_verified", &world.run(exit::OK, "ralph --status"));
}

#[test]
fn the_markdown_report_of_a_plan() {
    let world = project_with_an_early_finish();
    world.run(exit::OK, "ralph");

    let report = world.run(exit::OK, "ralph report --markdown");

    world.assert_snapshot("report_plan", &report);
}

#[test]
fn the_task_list_and_the_markdown_report_of_a_queue() {
    let world = queue_with_a_failing_task();
    world.run(exit::STUCK, "ralph work");

    let list = world.run(exit::OK, "ralph task list");
    let report = world.run(exit::OK, "ralph report --markdown");

    world.assert_snapshot("task_list", &list);
    world.assert_snapshot("report_queue", &report);
}

#[test]
fn the_first_message_to_the_worker_and_the_one_after_a_refusal() {
    let world = project_with_an_early_finish();

    world.run(exit::OK, "ralph");

    world.assert_snapshot("message_first", &world.prompt(1));
    world.assert_snapshot("message_after_refusal", &world.prompt(2));
}

#[rstest]
#[case::unknown_setting("error_unknown_setting", "echo 'max_cots = 3' >> ralph.toml")]
#[case::no_prompt("error_no_prompt", "rm PROMPT.md")]
#[case::no_worker("error_no_worker", "rm ../bin/claude")]
#[case::no_check("error_no_check", r#"echo 'verify = "no-such-tool"' > ralph.toml"#)]
fn the_error_for_a_project_that_cannot_run(#[case] snapshot: &str, #[case] damage: &str) {
    let world = World::project();
    world.sh(damage);

    let error = world.run(exit::ERROR, "ralph");

    world.assert_snapshot(snapshot, &error);
}

#[test]
fn the_error_for_a_flag_out_of_range() {
    let world = World::project();

    let error = world.run(exit::USAGE, "ralph --timeout 121");

    world.assert_snapshot("error_flag_out_of_range", &error);
}

#[test]
fn the_error_for_a_second_run() {
    let world = World::project();
    world.always("gate never");
    let _first = world.start("ralph");
    world.await_gate(1);

    let error = world.run(exit::ERROR, "ralph");

    world.assert_snapshot("error_second_run", &error);
}
