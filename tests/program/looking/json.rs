//! What other programs read: events, statistics, `status.json` and the log.

use serde_json::json;

use crate::kit::{World, assert_fields, assert_has, exit, json_lines};

/// The keys of the bash tool's `status.json`, in its order.
const BASH_TOOL_KEYS: [&str; 11] = [
    "timestamp",
    "loop_count",
    "calls_made_this_hour",
    "max_calls_per_hour",
    "tokens_used_this_hour",
    "max_tokens_per_hour",
    "last_action",
    "status",
    "exit_reason",
    "sandbox",
    "next_reset",
];

/// Returns the outermost keys of an indented JSON object, in the order in which they are written.
fn keys_in_order(object: &str) -> Vec<&str> {
    object
        .lines()
        .filter_map(|line| line.strip_prefix("  \""))
        .filter_map(|rest| rest.split('"').next())
        .collect()
}

#[test]
fn every_event_of_a_run_is_in_the_manual_and_the_last_has_the_outcome() {
    let world = World::project();
    let manual = include_str!("../../../docs/json.md");

    let (stdout, _) = world.streams(exit::OK, "ralph --json");

    let events = json_lines(&stdout);
    for event in &events {
        let name = event["event"].as_str().unwrap();
        assert_has(manual, &[&format!("`{name}`")]);
    }
    assert_eq!(events.last().unwrap()["outcome"], "verified");
}

#[test]
fn stats_before_any_run_are_an_error() {
    let world = World::project();

    world.run(exit::ERROR, "ralph-stats");
}

#[test]
fn stats_add_up_the_loops() {
    let world = World::project();
    world.run(exit::OK, "ralph");

    let stats = world.json("ralph-stats");

    assert_fields(
        &stats,
        json!({ "total_loops": 3, "successful": 3, "cost_usd": 0.75 }),
    );
}

#[test]
fn stats_count_the_loops_of_the_bash_tool_too() {
    let world = World::project();
    let old_loop = r#"{"timestamp":"2026-01-31T09:05:00+00:00","loop":1,"duration":42,"success":true,"calls":1}"#;
    world.write("logs/metrics.jsonl", format!("{old_loop}\n"));

    world.run(exit::OK, "ralph");

    assert_eq!(world.json("ralph-stats")["total_loops"], 4);
}

#[test]
fn the_status_file_begins_with_the_keys_of_the_bash_tool() {
    let world = World::project();

    world.run(exit::OK, "ralph");

    let file = world.read("status.json");
    assert_eq!(keys_in_order(&file)[..BASH_TOOL_KEYS.len()], BASH_TOOL_KEYS);
}

#[test]
fn the_log_has_the_levels_of_the_bash_tool() {
    let world = World::project();

    world.run(exit::OK, "ralph");

    let log = world.read("logs/ralph.log");
    assert_has(&log, &["] [LOOP] Loop 1", "] [SUCCESS] Verified"]);
}
