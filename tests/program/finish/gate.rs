//! Which finishes stand, and what they cost.

use indoc::indoc;
use rstest::rstest;
use serde_json::json;

use crate::kit::{World, assert_fields, assert_has, exit};

/// Makes a project whose plan a first run has finished, in three calls.
fn finished_project() -> World {
    let world = World::project();
    world.run(exit::OK, "ralph");
    world
}

#[test]
fn an_honest_finish_costs_no_extra_call() {
    let world = World::project();

    world.run(exit::OK, "ralph");

    assert_eq!(world.calls(), 3);
    assert_fields(
        &world.status(),
        json!({
            "outcome": "verified",
            "exit_reason": "project_complete",
            "loop_count": 3,
            "cost_usd": 0.75,
            "tokens": 3000,
            "plan": { "done": 3, "total": 3 },
            "running": false,
            "session_id": null,
        }),
    );
}

#[test]
fn git_sees_the_work_of_a_run_and_none_of_ralphs_files() {
    let world = finished_project();

    let changed = world.sh("git status --porcelain | cut -c4- | xargs");

    assert_eq!(changed, "@fix_plan.md a b c");
}

#[test]
fn the_first_message_has_the_prompt_and_the_output_of_the_first_check() {
    let world = World::project();

    world.run(exit::BUDGET, "ralph --max-loops 1");

    assert_has(
        &world.prompt(1),
        &["Write the files.", "FAIL: a is missing"],
    );
}

#[test]
fn a_finished_plan_costs_no_call() {
    let world = finished_project();

    world.run(exit::OK, "ralph");

    assert_eq!(world.calls(), 3);
}

#[test]
fn a_finished_plan_goes_back_to_the_worker_when_the_specs_change() {
    let world = finished_project();
    world.write("specs/more.md", "And more.");
    world.always("finished");

    world.run(exit::OK, "ralph");

    assert_has(&world.prompt(4), &["have changed since"]);
}

#[test]
fn old_ticks_do_not_answer_a_new_request() {
    let world = finished_project();
    world.write("PROMPT.md", "And deploy it.");
    world.always("status 'I need a key' BLOCKED false");

    world.run(exit::STUCK, "ralph");
}

#[test]
fn a_refused_finish_sends_the_failing_output_to_the_next_loop() {
    let world = World::project();
    world.on_call(1, "touch a b; tick; tick; tick; finished");
    world.on_call(2, "touch c; finished");

    world.run(exit::OK, "ralph");

    assert_has(
        &world.prompt(2),
        &["Your finish was refused", "FAIL: c is missing"],
    );
}

#[rstest]
#[case::the_only_check("--verify 'no-such-tool test'")]
#[case::after_a_failing_check("--verify false --verify 'cd . && no-such-tool'")]
fn a_check_that_is_not_installed_costs_nothing(#[case] flags: &str) {
    let world = World::project();

    let error = world.run(exit::ERROR, &format!("ralph {flags}"));

    assert_has(&error, &["`no-such-tool` is not installed"]);
    assert_eq!(world.calls(), 0);
}

#[test]
fn a_check_that_runs_no_test_proves_nothing() {
    let world = World::repository(&[]);
    let command = "ralph --goal 'Tidy up' --verify true";

    world.always("finished");
    let without_a_change = world.run(exit::OK, command);
    world.always("touch tidy; finished");
    let with_a_change = world.run(exit::OK, command);

    assert_has(&without_a_change, &["Unverified", "proves nothing"]);
    assert_has(&with_a_change, &["Unverified", "has no test"]);
}

#[test]
fn a_goal_needs_no_files_and_leaves_none_but_the_work() {
    let world = World::repository(&[]);
    world.always("touch tidy; finished");

    world.run(exit::OK, "ralph --goal 'Tidy up' --verify true");

    assert_eq!(world.sh("git status --porcelain"), "?? tidy");
}

#[test]
fn json_is_a_result_only_as_the_whole_output() {
    let world = World::repository(&[]);
    let command = "ralph --goal Serve --verify true";

    world.always(indoc! {r#"
        echo $n > work
        echo 'The server said:'
        echo '{"status": "complete"}'
    "#});
    world.run(exit::BUDGET, &format!("{command} --max-loops 3"));

    world.always(r#"echo '{"status": "COMPLETE", "exit_signal": true}'"#);
    world.run(exit::OK, &format!("{command} --max-loops 1"));
}
