//! The provider's usage limit, the hourly limit, and the caps of a run.

use chrono::{DateTime, Utc};
use nix::sys::signal::Signal;
use rstest::rstest;
use serde_json::json;

use crate::kit::{World, assert_fields, assert_has, exit};

/// How many seconds Ralph waits beyond the moment at which a usage limit is said to end.
const MARGIN_SECONDS: i64 = 5;

#[test]
fn a_usage_limit_is_waited_out_also_over_a_restart() {
    let world = World::project();
    let resets = Utc::now().timestamp() + 7200;
    let wait_ends = DateTime::from_timestamp(resets + MARGIN_SECONDS, 0).unwrap();
    world.always(&format!("fails 'Claude AI usage limit reached|{resets}'"));

    for _start in 0..2 {
        let mut run = world.start("ralph");
        run.await_output("usage limit is reached");
        assert_fields(
            &world.status(),
            json!({
                "waiting_until": wait_ends.to_rfc3339(),
                "loop_count": 0,
                "status": "paused",
            }),
        );
        run.signal(Signal::SIGTERM);
        run.ends(exit::STOPPED);
    }

    assert_eq!(world.calls(), 1);
}

#[test]
fn the_hourly_limit_holds_over_restarts() {
    let world = World::project();
    world.run(exit::BUDGET, "ralph --calls 2 --max-loops 1");

    let mut run = world.start("ralph --calls 2");
    run.await_output("the hourly limit is used up");
    world.run(exit::OK, "ralph stop");
    run.ends(exit::STOPPED);

    assert_eq!(world.calls(), 2);
}

#[rstest]
#[case::cost("--max-cost 0.5")]
#[case::tokens("--max-tokens 2000")]
#[case::loops("--max-iterations=2")]
fn a_cap_ends_the_run_and_the_worker_is_warned_in_the_last_loop(#[case] cap: &str) {
    let world = World::project();

    let console = world.run(exit::BUDGET, &format!("ralph {cap}"));

    assert_has(&console, &["was reached"]);
    assert_eq!(world.calls(), 2);
    assert_has(&world.prompt(2), &["nearly spent"]);
}

#[rstest]
#[case::cost("--max-cost 0.5", Some("0.25"))]
#[case::tokens("--max-tokens 2000", None)]
#[case::loops("--max-iterations=2", None)]
fn only_a_cost_cap_gives_the_cli_the_dollars_that_are_left(
    #[case] cap: &str,
    #[case] dollars: Option<&str>,
) {
    let world = World::project();

    world.run(exit::BUDGET, &format!("ralph {cap}"));

    let args = world.args(2);
    let mut from_the_flag = args.lines().skip_while(|arg| *arg != "--max-budget-usd");
    assert_eq!(from_the_flag.nth(1), dollars);
}

#[test]
fn a_cost_cap_is_refused_for_a_worker_that_reports_no_cost() {
    let world = World::project();

    let error = world.run(
        exit::ERROR,
        "ralph --worker command --command cat --max-cost 1",
    );

    assert_has(&error, &["`max_cost` cannot be honoured"]);
}

#[test]
fn the_cap_on_time_ends_a_running_call() {
    let world = World::project();
    world.always("sleep 600");

    let console = world.run(exit::BUDGET, "ralph --max-runtime 1s");

    assert_has(&console, &["max_runtime"]);
}
