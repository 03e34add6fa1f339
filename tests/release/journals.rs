//! Journals of the release open whole, and carry on. `scenes.rs` tells how each was made.

use std::fs;

use rstest::rstest;
use rusqlite::Connection;
use serde_json::{Value, json};

use super::fixture::{JOURNAL, recorded_views, restore};
use super::scenes::COMPLEX_TASK_WORKER;
use crate::kit::{World, assert_fields, assert_has, assert_lacks, column, exit};

/// The keys of a status that tell the time, which is not that of the recording.
const CLOCK_KEYS: [&str; 2] = ["timestamp", "next_reset"];

const TASK_WORKER: &str = "echo $RALPH_JOB >> $FAKE/order; touch $RALPH_JOB; finished";

/// Asserts that `actual` has all that `expected` has. Its objects may have more keys.
#[track_caller]
fn assert_includes(actual: &Value, expected: &Value, place: &str) {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => {
            for (key, value) in expected {
                assert!(actual.contains_key(key), "{place} has no `{key}`");
                if !CLOCK_KEYS.contains(&key.as_str()) {
                    assert_includes(&actual[key], value, &format!("{place} .{key}"));
                }
            }
        }
        (Value::Array(actual), Value::Array(expected)) if actual.len() == expected.len() => {
            for (index, value) in expected.iter().enumerate() {
                assert_includes(&actual[index], value, &format!("{place} [{index}]"));
            }
        }
        _ => assert_eq!(actual, expected, "{place}"),
    }
}

/// Asserts that the first call since the fixture was restored resumes the release's session.
#[track_caller]
fn assert_session_is_kept(world: &World, fixture: &str) {
    let status = &recorded_views(fixture)["ralph --status --json"];
    let session = status["session_id"].as_str().unwrap();
    assert_has(&world.args(1), &[&format!("--resume\n{session}\n")]);
}

#[rstest]
#[case::mid_plan("mid-plan", "Wrote b")]
#[case::killed_in_a_call("killed-in-a-call", "Wrote a")]
#[case::half_open_breaker("half-open-breaker", "Worked on it")]
#[case::standing_suspect("standing-suspect", "golden.txt")]
#[case::waiting_messages("waiting-messages", "Wrote a")]
#[case::queue("queue", "Add the cart")]
#[case::parallel_queue("parallel-queue", "Add the cart")]
#[case::complex_task("complex-task", "Add the model")]
#[case::bus_task("bus-task", "Write the second page")]
fn a_journal_opens_whole(#[case] fixture: &str, #[case] in_the_report: &str) {
    let world = restore(fixture);

    for (command, expected) in recorded_views(fixture) {
        assert_includes(&world.json(&command), &expected, &command);
    }
    let report = world.run(exit::OK, "ralph report --output -");
    assert_has(&report, &[in_the_report]);
    world.run(exit::OK, "ralph report --markdown");
}

#[test]
fn a_plan_carries_on_in_its_session() {
    let world = restore("mid-plan");
    world.always("step");

    world.run(exit::OK, "ralph");

    assert_eq!(world.calls(), 1);
    assert_session_is_kept(&world, "mid-plan");
    assert_has(&world.prompt(1), &["Last loop: Wrote b"]);
    let status = json!({ "outcome": "verified", "loop_count": 1, "calls_made_this_hour": 3 });
    assert_fields(&world.status(), status);
    let totals = json!({ "runs": 2, "total_calls": 3, "cost_usd": 0.75 });
    assert_fields(&world.json("ralph-stats --json"), totals);
}

fn format_of_journal(world: &World) -> i64 {
    let journal = Connection::open(world.path(JOURNAL)).unwrap();
    let version = journal.pragma_query_value(None, "user_version", |row| row.get(0));
    version.unwrap()
}

#[rstest]
#[case::a_look("ralph --status", 1)]
#[case::a_dry_run("ralph --dry-run", 1)]
#[case::a_message("ralph steer 'mind the tabs'", 1)]
#[case::a_run("ralph", 2)]
fn only_a_run_upgrades_the_journal(#[case] command: &str, #[case] format: i64) {
    let world = restore("mid-plan");
    world.always("step");

    world.run(exit::OK, command);

    assert_eq!(format_of_journal(&world), format);
}

#[test]
fn a_checkpoint_can_be_restored() {
    let world = restore("mid-plan");

    world.run(exit::OK, "ralph --rollback 2");

    assert!(world.has("a"));
    assert!(!world.has("b"));
}

#[test]
fn a_killed_run_carries_on_with_its_totals_and_its_session() {
    let world = restore("killed-in-a-call");
    world.always("tick; step");

    world.run(exit::OK, "ralph");

    assert_eq!(world.calls(), 1);
    assert_session_is_kept(&world, "killed-in-a-call");
    let status = json!({ "outcome": "verified", "loop_count": 2, "cost_usd": 0.5 });
    assert_fields(&world.status(), status);
    assert_eq!(world.json("ralph-stats --json")["runs"], 1);
}

#[test]
fn a_killed_run_keeps_its_cap() {
    let world = restore("killed-in-a-call");
    world.always("echo $n > work; going");

    world.run(exit::BUDGET, "ralph");

    assert_eq!(world.calls(), 2);
    assert_eq!(world.status()["loop_count"], 3);
}

#[test]
fn the_breaker_keeps_its_count() {
    let world = restore("half-open-breaker");
    world.always("going");

    world.run(exit::STUCK, "ralph");

    assert_eq!(world.calls(), 1);
    assert_eq!(world.status()["breaker"], "OPEN");
}

#[test]
fn a_suspect_still_stands() {
    let world = restore("standing-suspect");
    world.always("finished");

    let console = world.run(exit::NEEDS_REVIEW, "ralph");

    assert_has(&console, &["golden.txt"]);
    assert_eq!(world.calls(), 0);
}

#[test]
fn a_suspect_stands_over_another_goal() {
    let world = restore("standing-suspect");
    world.always("echo $n > work; finished");

    let console = world.run(exit::NEEDS_REVIEW, "ralph --goal 'Add a receipt'");

    assert_has(&console, &["golden.txt"]);
}

#[test]
fn a_suspect_can_be_accepted() {
    let world = restore("standing-suspect");

    world.run(exit::OK, "ralph accept");
    world.run(exit::OK, "ralph");

    assert_fields(
        &world.status(),
        json!({ "outcome": "verified", "suspects": [] }),
    );
}

#[test]
fn a_suspect_can_be_undone() {
    let world = restore("standing-suspect");

    world.sh("git checkout golden.txt");
    world.run(exit::OK, "ralph");

    assert_fields(
        &world.status(),
        json!({ "outcome": "verified", "suspects": [] }),
    );
}

#[test]
fn waiting_messages_are_delivered_once_and_each_in_its_turn() {
    let world = restore("waiting-messages");
    world.always("step");

    world.run(exit::OK, "ralph");

    assert_eq!(world.calls_told("mind the tabs"), [1]);
    assert_eq!(world.calls_told("then tidy up"), [3]);
    let status = json!({ "outcome": "verified", "messages_waiting": 0 });
    assert_fields(&world.status(), status);
}

#[test]
fn a_queue_carries_on_with_the_task_that_was_cut_off() {
    let world = restore("queue");
    world.always(TASK_WORKER);

    world.run(exit::OK, "ralph work --verify true");

    assert_eq!(world.read("../fake/order"), "tax\nreceipt\n");
    assert_session_is_kept(&world, "queue");
    assert_has(&world.prompt(1), &["Your finish was refused"]);
    assert_has(&world.prompt(2), &["Learned from cart"]);
    assert_eq!(world.task_statuses(), ["completed"; 3]);
    let status = json!({ "exit_reason": "queue_complete", "loop_count": 4, "cost_usd": 1.0 });
    assert_fields(&world.status(), status);
}

#[test]
fn a_task_keeps_its_count_of_refusals() {
    let world = restore("queue");
    world.always(TASK_WORKER);
    world.on_call(1, "finished");

    world.run(exit::STUCK, "ralph work --verify true --max-retries 1");

    assert_eq!(
        world.task_statuses(),
        ["completed", "verify_failed", "completed"]
    );
}

#[test]
fn a_parallel_task_carries_on_in_its_worktree_and_all_of_its_work_is_merged() {
    let world = restore("parallel-queue");
    world.always(TASK_WORKER);

    world.run(exit::OK, "ralph work --verify true --parallel 1");

    assert_eq!(world.read("../fake/order"), "tax\nreceipt\n");
    assert_session_is_kept(&world, "parallel-queue");
    assert_eq!(world.task_statuses(), ["completed"; 3]);
    assert_eq!(world.sh("git show main:rates main:rounding"), "20\nhalf");
    let workers_own = world.sh("git log --format=%s --glob=refs/ralph/worker");
    assert_has(&workers_own, &["Add the rates"]);
    assert_eq!(world.sh("git branch"), "* main");
    assert_eq!(world.sh("git worktree list").lines().count(), 1);
}

#[test]
fn a_complex_task_carries_on_with_its_next_subtask_and_all_of_it_is_reviewed() {
    let world = restore("complex-task");
    world.always(COMPLEX_TASK_WORKER);

    world.run(exit::OK, "ralph work --verify true");

    assert_eq!(world.calls(), 2);
    assert_has(
        &world.prompt(1),
        &["Your task: Add the page", "The cart is in lib."],
    );
    assert_has(
        &world.prompt(2),
        &["# Review", "+work of big-part1", "+work of big-part2"],
    );
    assert_eq!(world.task_statuses(), ["completed"; 3]);
    assert_eq!(world.status()["exit_reason"], "queue_complete");
}

#[test]
fn a_bus_task_carries_on_in_its_session_and_gets_one_result() {
    let world = restore("bus-task");
    world.always("echo two > second; finished 'Wrote the second page'");

    world.run(exit::OK, "ralph room serve --once");

    assert_eq!(world.calls(), 1);
    assert_session_is_kept(&world, "bus-task");
    let results = world.json("ralph room results --json");
    assert_eq!(column(&results, "task_id"), ["first", "second"]);
    assert_eq!(column(&results, "status"), ["completed", "completed"]);
    let result = world.read("bus/tasks/dev/outbox/second.md");
    assert_has(&result, &["`true` passes", "workspaces/dev/draft"]);
    assert_lacks(&result, &["workspaces/dev/first"]);
    let agent = json!({ "working": 0, "finished": 2, "cost_usd": 0.75 });
    assert_fields(&world.json("ralph room list --json")[0], agent);
}

#[rstest]
#[case::run("ralph")]
#[case::status("ralph --status --json")]
#[case::report("ralph report")]
#[case::stats("ralph-stats")]
#[case::steer("ralph steer 'mind the tabs'")]
fn a_journal_of_a_newer_format_is_refused_and_left_as_it_is(#[case] command: &str) {
    let world = restore("mid-plan");
    let journal = Connection::open(world.path(JOURNAL)).unwrap();
    journal.pragma_update(None, "user_version", 99).unwrap();
    journal.close().unwrap();
    let before = fs::read(world.path(JOURNAL)).unwrap();

    let console = world.run(exit::ERROR, command);

    assert_has(&console, &["format 99", "newer Ralph", "upgrade Ralph"]);
    assert!(
        fs::read(world.path(JOURNAL)).unwrap() == before,
        "it was changed"
    );
    assert_eq!(world.calls(), 0);
}
