//! Calls that fail, which are told apart by the CLI's own messages.

use indoc::indoc;
use serde::Deserialize;

use crate::kit::{World, assert_has, exit};

/// What the real CLI printed in one case.
#[derive(Deserialize)]
struct Recording {
    case: String,
    stdout: String,
    stderr: String,
    exit: i32,
}

/// Returns the words by which the console shows that Ralph has understood a recorded case.
fn expected_words(case: &str) -> &'static str {
    match case {
        "not signed in" | "401" => "is not signed in",
        "bad flag" | "404 model" => "refuses to start",
        "unknown session" | "prompt too long" => "even a new session is refused",
        "low credit" => "cannot spend more",
        "429" | "529" => "Waiting",
        "denied" => "would allow it",
        // The other calls succeeded, so they count as a loop.
        _ => "`max_loops` was reached",
    }
}

#[test]
fn every_recording_of_the_real_cli_is_read_as_what_it_is() {
    let file = include_str!("../../data/claude-recordings.json");
    let recordings: Vec<Recording> = serde_json::from_str(file).unwrap();
    for recording in recordings {
        println!("replaying `{}`", recording.case);
        let world = World::project();
        world.write("../fake/stdout", recording.stdout);
        world.write("../fake/stderr", recording.stderr);
        let code = recording.exit;
        world.always(&format!(
            "cat $FAKE/stdout; cat $FAKE/stderr >&2; exit {code}"
        ));

        let mut run = world.start("ralph --max-loops 1");

        run.await_output(expected_words(&recording.case));
    }
}

#[test]
fn prose_about_a_limit_is_no_limit() {
    let world = World::project();
    world.on_call(1, "going 'It said: usage limit reached, resets 3am'");

    world.run(exit::OK, "ralph");

    assert_eq!(world.calls(), 4);
    assert_eq!(world.status()["loop_count"], 4);
}

#[test]
fn a_session_that_is_too_long_is_replaced_and_its_call_is_no_loop() {
    let world = World::project();
    world.on_call(2, "fails 'Prompt is too long'");

    world.run(exit::OK, "ralph");

    assert_has(&world.args(3), &["--session-id"]);
    assert_eq!(world.calls(), 4);
    assert_eq!(world.status()["loop_count"], 3);
}

#[test]
fn three_passing_faults_in_a_row_are_no_loops_and_an_overload_brings_the_fallback_model() {
    let world = World::project();
    world.on_call(2, "fails 'Prompt is too long'");
    world.on_call(3, "fails 'API Error: 500'");
    world.on_call(4, "fails 'API Error: 529 Overloaded'");

    world.run(exit::OK, "ralph --model big --fallback-model small");

    assert_has(&world.args(5), &["--model\nsmall"]);
    assert_eq!(world.calls(), 6);
    assert_eq!(world.status()["loop_count"], 3);
}

#[test]
fn a_worker_that_crashes_ends_the_run_the_third_time() {
    let world = World::project();
    world.always(indoc! {r#"
        printf '{"type":"sys\377'
        echo 'strange' >&2
        kill -SEGV $$
    "#});

    let error = world.run(exit::ERROR, "ralph");

    assert_has(&error, &["three times running", "strange"]);
    assert_eq!(world.calls(), 3);
}
