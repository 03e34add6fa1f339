//! Each check has a log of its own, which no later check overwrites.

use indoc::indoc;
use serde_json::Value;

use crate::kit::{World, assert_has, exit, json_lines};

/// A check that fails, and says something different each time that it runs.
const COUNTING_CHECK: &str = indoc! {r#"
    echo run >> $FAKE/checks
    echo "FAIL: check number $(grep -c run $FAKE/checks) went wrong"
    exit 1
"#};

/// Runs a command line that has `--json`, and returns the events of the checks that failed.
#[track_caller]
fn failed_checks(world: &World, code: i32, line: &str) -> Vec<Value> {
    let (stdout, _) = world.streams(code, line);
    let mut events = json_lines(&stdout);
    events.retain(|event| event["event"] == "check_ended" && event["exit_code"] != 0);
    events
}

#[track_caller]
fn assert_each_log_holds_its_check(world: &World, checks: &[Value]) {
    assert!(checks.len() >= 2, "too few checks failed: {checks:?}");
    for check in checks {
        let log = world.read(check["log"].as_str().unwrap());
        assert_has(&log, &[check["output"].as_str().unwrap()]);
    }
}

fn queue_with_a_failing_task() -> World {
    let task = "- {id: cart, title: Add the cart, verify_cmd: counting-check, max_retries: 0}";
    let world = World::with_tasks(task);
    world.program("counting-check", COUNTING_CHECK);
    world
}

#[test]
fn a_failed_task_s_log_outlasts_the_check_of_the_checkout() {
    let world = queue_with_a_failing_task();

    let checks = failed_checks(&world, exit::STUCK, "ralph work --json --verify true");

    assert_each_log_holds_its_check(&world, &checks);
}

#[test]
fn a_failed_task_s_log_outlasts_a_retry() {
    let world = queue_with_a_failing_task();

    let mut checks = failed_checks(&world, exit::STUCK, "ralph work --json");
    world.run(exit::OK, "ralph task retry cart");
    checks.extend(failed_checks(&world, exit::STUCK, "ralph work --json"));

    assert_each_log_holds_its_check(&world, &checks);
}

#[test]
fn a_run_s_logs_outlast_the_next_run() {
    let world = World::repository(&[("PROMPT.md", "Add the cart.\n")]);
    world.program("counting-check", COUNTING_CHECK);
    world.always("echo $n > work; finished");
    let command = "ralph --json --verify counting-check --max-loops 1";

    let mut checks = failed_checks(&world, exit::BUDGET, command);
    checks.extend(failed_checks(&world, exit::BUDGET, command));

    assert_each_log_holds_its_check(&world, &checks);
}

#[test]
fn the_log_of_worktree_setup_outlasts_the_first_check() {
    let world = World::with_tasks("- {id: cart, title: Add the cart}");

    let command = "ralph work --parallel 1 --verify true --worktree-setup 'echo Installed 12'";
    world.run(exit::OK, command);

    assert_has(&world.sh("cat logs/verify-*.log"), &["Installed 12"]);
}
