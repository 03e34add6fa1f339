//! The user's commands that Ralph runs at certain moments, and the desktop notice.

use indoc::indoc;
use rstest::rstest;

use crate::kit::{World, assert_has, exit, json_lines};

/// Runs one loop with one tool call, and returns what Ralph answered when asked to allow it.
fn answer_to_a_tool_call(before_tool: &str) -> String {
    let world = World::project();
    world.always("hook PreToolUse; going");
    let command = format!("ralph --max-loops 1 --before-tool '{before_tool}'");
    world.run(exit::BUDGET, &command);
    world.hook_answers(1)
}

#[test]
fn each_hook_gets_its_event_on_stdin() {
    let world = World::project();
    world.write(
        "ralph.toml",
        indoc! {"
            [hooks]
            on_start = 'cat >> $FAKE/events'
            after_tool = 'cat >> $FAKE/events'
            on_wait = 'cat >> $FAKE/events'
            on_end = 'cat >> $FAKE/events'
        "},
    );
    world.on_call(1, "hook PostToolUse make; fails 'API Error: 500'");

    world.run(exit::OK, "ralph");

    let events = json_lines(&world.read("../fake/events"));
    let hooks: Vec<_> = events.iter().map(|event| &event["hook"]).collect();
    assert_eq!(hooks, ["on_start", "after_tool", "on_wait", "on_end"]);
    assert_eq!(events[1]["tool_input"]["command"], "make");
    assert_eq!(events[3]["outcome"], "unverified");
}

#[test]
fn the_output_of_before_loop_joins_the_message_also_when_a_call_is_tried_again() {
    let world = World::project();
    world.on_call(1, "fails 'API Error: 500'");

    world.run(exit::OK, "ralph --before-loop 'echo the weather'");

    assert_eq!(world.calls_told("the weather"), [1, 2, 3, 4]);
}

#[test]
fn a_hook_that_fails_is_reported_and_the_run_goes_on() {
    let world = World::project();

    let console = world.run(exit::OK, "ralph --after-loop 'exit 7'");

    assert_has(&console, &["`after_loop` hook failed with exit code 7"]);
}

#[test]
fn a_hook_that_hangs_is_ended_and_the_run_goes_on() {
    let world = World::project();
    world.write(
        "ralph.toml",
        indoc! {"
            [hooks]
            timeout = '1s'
            after_loop = 'test -e b || sleep 600'
        "},
    );

    let console = world.run(exit::OK, "ralph");

    assert_has(&console, &["`after_loop` hook was ended"]);
}

#[test]
fn before_tool_allows_a_tool_by_succeeding() {
    assert_eq!(answer_to_a_tool_call("true"), "");
}

#[rstest]
#[case::exit_2("echo not today >&2; exit 2", "not today")]
#[case::a_missing_program("no-such-program", "exit code 127")]
fn before_tool_denies_a_tool_by(#[case] hook: &str, #[case] reason: &str) {
    assert_has(&answer_to_a_tool_call(hook), &[r#""deny""#, reason]);
}

#[test]
fn before_tool_is_refused_for_a_worker_without_tool_hooks() {
    let world = World::project();

    let error = world.run(
        exit::ERROR,
        "ralph --before-tool true --worker command --command cat",
    );

    assert_has(&error, &["has no tool hooks"]);
}

#[test]
fn an_ending_is_notified() {
    let world = World::project();
    world.program("notify-send", r#"echo "$@" > $FAKE/notice"#);

    world.run(exit::OK, "ralph --notify");

    assert_has(&world.read("../fake/notice"), &["Ralph: shop", "Verified"]);
}
