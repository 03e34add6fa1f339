//! Failed calls, limits and budgets.

use nix::sys::signal::Signal;
use serde_json::Value;

use crate::kit::{World, assert_has};

#[test]
fn every_recording_of_the_real_cli_is_read_as_what_it_is() {
    let recordings: Vec<Value> =
        serde_json::from_str(include_str!("../data/claude-recordings.json")).unwrap();
    for recording in recordings {
        let (world, case) = (World::project(), recording["case"].as_str().unwrap());
        ["stdout", "stderr"].iter().for_each(|stream| {
            world.write(
                &format!("../fake/{stream}"),
                recording[stream].as_str().unwrap(),
            )
        });
        world.always(&format!(
            "cat $FAKE/stdout; cat $FAKE/stderr >&2; exit {}",
            recording["exit"]
        ));
        let expected = match case {
            "not signed in" | "401" => "is not signed in",
            "bad flag" | "404 model" => "refuses to start",
            "unknown session" | "prompt too long" => "even a new session is refused",
            "low credit" => "cannot spend more",
            "429" | "529" => "Waiting",
            "denied" => "would allow it",
            _ => "`max_loops` was reached",
        };
        let mut run = world.start("ralph --max-loops 1");
        run.await_output(expected);
    }
}

#[test]
fn a_usage_limit_is_waited_out_also_over_a_restart() {
    let world = World::project();
    let resets = chrono::Utc::now().timestamp() + 7200;
    world.always(&format!("fails 'Claude AI usage limit reached|{resets}'"));
    for _ in 0..2 {
        let mut run = world.start("ralph");
        run.await_output("usage limit is reached");
        let (status, until) = (
            world.status(),
            chrono::DateTime::from_timestamp(resets + 5, 0)
                .unwrap()
                .to_rfc3339(),
        );
        assert_eq!(
            (
                &status["waiting_until"],
                &status["loop_count"],
                &status["status"]
            ),
            (&until.into(), &0.into(), &"paused".into())
        );
        run.signal(Signal::SIGTERM);
        run.ends(130);
    }
    assert_eq!(world.calls(), 1);
}

#[test]
fn prose_about_a_limit_is_no_limit_and_passing_faults_are_no_loops() {
    let world = World::project();
    world.on_call(1, "going 'It said: usage limit reached, resets 3am'");
    world.on_call(2, "fails 'Prompt is too long'");
    world.on_call(3, "fails 'API Error: 500'");
    world.on_call(4, "fails 'API Error: 529 Overloaded'");
    world.run(0, "ralph --model big --fallback-model small");
    assert_has(&world.args(3), &["--session-id"]);
    assert_has(&world.args(5), &["--model\nsmall"]);
    assert_eq!(
        (world.calls(), &world.status()["loop_count"]),
        (7, &4.into())
    );
}

#[test]
fn a_worker_that_crashes_ends_the_run_the_third_time() {
    let world = World::project();
    world.always("printf '{\"type\":\"sys\\377'; echo 'strange' >&2; kill -SEGV $$");
    assert_has(&world.run(1, "ralph"), &["three times running", "strange"]);
    assert_eq!(world.calls(), 3);
}

#[test]
fn a_missing_worker_is_one_error_and_npx_stands_in() {
    let world = World::project();
    world.sh("mv ../bin/claude ../bin/fake");
    assert_has(
        &world.run(1, "ralph"),
        &["npm install -g @anthropic-ai/claude-code"],
    );
    world.program(
        "npx",
        "[ \"$1\" = @anthropic-ai/claude-code ] && shift && exec fake \"$@\"",
    );
    assert_has(
        &world.run(0, "ralph"),
        &["uses `npx @anthropic-ai/claude-code`"],
    );
}

#[test]
fn the_hourly_limit_holds_over_restarts() {
    let world = World::project();
    world.run(4, "ralph --calls 2 --max-loops 1");
    let mut run = world.start("ralph --calls 2");
    run.await_output("the hourly limit is used up");
    world.run(0, "ralph stop");
    run.ends(130);
    assert_eq!(world.calls(), 2);
}

#[test]
fn each_budget_ends_the_run_and_the_worker_is_told() {
    for cap in ["--max-cost 0.5", "--max-tokens 2000", "--max-iterations=2"] {
        let world = World::project();
        assert_has(&world.run(4, &format!("ralph {cap}")), &["was reached"]);
        assert_has(&world.prompt(2), &["nearly spent"]);
        assert_eq!(
            (
                world.calls(),
                world.args(2).contains("--max-budget-usd\n0.25")
            ),
            (2, cap.contains("cost"))
        );
    }
    let world = World::project();
    assert_has(
        &world.run(1, "ralph --worker command --command cat --max-cost 1"),
        &["`max_cost` cannot be honoured"],
    );
    world.always("sleep 600");
    assert_has(&world.run(4, "ralph --max-runtime 1s"), &["max_runtime"]);
}

#[test]
fn a_call_that_is_cut_off_is_a_loop_and_leaves_no_process() {
    let world = World::project();
    world.on_call(
        1,
        "setsid sh -c 'trap \"\" TERM INT; sleep 600' & touch a; tick; sleep 600",
    );
    world.on_call(2, "setsid sleep 600 & step");
    assert_has(
        &world.run(0, "ralph --timeout 3s"),
        &["cut off at `timeout`", "3 loops", "1 call of unknown cost"],
    );
    world.assert_no_process();
}

#[test]
fn the_watchdog_spares_a_quiet_tool_and_ends_silence() {
    let world = World::project();
    world.on_call(
        1,
        "hook SessionStart; hook PreToolUse make; sleep 3; hook PostToolUse make; touch a; tick; sleep 600",
    );
    assert_has(
        &world.run(0, "ralph --idle-timeout 1500ms"),
        &["1/3 items", "cut off at `idle_timeout`"],
    );
}

#[test]
fn a_flood_of_output_is_read_to_its_end() {
    let world = World::project();
    world.on_call(1, "yes 警告 | head -c 3000001 >&2; printf '{\"type\":\"user\",\"text\":\"'; yes | tr -d '\\n' | head -c 5000000; echo '\"}'; step");
    world.write("PROMPT.md", format!("--help\n{}", "long ".repeat(50_000)));
    assert_has(&world.run(0, "ralph"), &["3 loops", "$0.75"]);
    assert!(world.prompt(1).len() > 250_000);
}
