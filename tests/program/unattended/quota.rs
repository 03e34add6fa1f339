//! A subscription's quota, and paid overage.

use chrono::{TimeDelta, Utc};
use rstest::rstest;
use serde_json::json;

use crate::kit::{World, assert_fields, assert_has, exit};

const OVERAGE: &str = r#"'"status":"rejected","isUsingOverage":true'"#;

#[test]
fn no_call_is_made_past_max_quota_until_a_person_resumes() {
    let world = World::project();
    world.always("quota 0.85 3600; step");
    let mut run = world.start("ralph --max-quota 0.8");
    run.await_output("past `max_quota`");
    assert_eq!(world.calls(), 1);

    world.run(exit::OK, "ralph resume");

    run.ends(exit::OK);
}

#[rstest]
#[case::the_quota("quota 0.9 7200; step")]
#[case::a_usage_limit("fails 'Usage limit reached, resets in 2 hours'")]
fn a_wait_that_would_outlast_the_run_ends_it_at_once(#[case] worker: &str) {
    let world = World::project();
    world.always(worker);

    let console = world.run(exit::BUDGET, "ralph --max-quota 80% --max-runtime 1h");

    assert_has(&console, &["would outlast `max_runtime`"]);
}

#[rstest]
#[case::a_usage_limit("fails 'Usage limit reached, resets in 2 hours'", "ralph")]
#[case::the_hourly_limit("step", "ralph --calls 1")]
#[case::pacing("step", "ralph --calls 5 --burst 1")]
fn a_resume_ends_any_wait(#[case] first_call: &str, #[case] command: &str) {
    let world = World::project();
    world.on_call(1, first_call);
    let mut run = world.start(command);
    run.await_output("Waiting");

    world.run(exit::OK, "ralph resume");

    run.ends(exit::OK);
}

#[test]
fn the_first_sign_of_overage_ends_the_call() {
    let world = World::project();
    world.always(&format!("quota 1 7200 {OVERAGE}; gate never"));

    let console = world.run(exit::BUDGET, "ralph --max-runtime 1h");

    assert_has(&console, &["first sign of paid overage"]);
    assert_eq!(world.calls(), 1);
}

#[test]
fn overage_that_is_allowed_is_spent_and_counted() {
    let world = World::project();
    world.always(&format!("quota 1 7200 {OVERAGE}; step"));

    let console = world.run(exit::OK, "ralph --overage");

    assert_has(&console, &["up to $0.75 of paid overage"]);
}

#[test]
fn a_fault_of_the_server_on_overage_is_no_usage_limit() {
    let world = World::project();
    world.on_call(
        1,
        &format!("quota 1 7200 {OVERAGE}; fails 'API Error: 500'"),
    );

    assert_has(
        &world.run(exit::OK, "ralph --overage"),
        &["the last call failed"],
    );
}

#[test]
fn every_view_shows_the_share_and_what_the_run_has_used() {
    let world = World::project();
    world.on_call(1, "quota 0.3 3600; step");
    world.on_call(3, "quota 0.45 3000; step");

    let console = world.run(exit::OK, "ralph");

    let window = &world.status()["quota"]["five_hour"];
    assert_fields(window, json!({ "used": 0.45, "used_by_run": 0.15 }));
    for view in ["status", "monitor"] {
        assert_has(
            &world.run(exit::OK, &format!("ralph {view}")),
            &["45% (this run 15%)"],
        );
    }
    assert_has(&console, &["5-hour 45% (this run 15%)"]);
    let report = world.run(exit::OK, "ralph report -o -");
    assert_has(
        &report,
        &["Quota, 5-hour", "45%", "This run, 5-hour", "15%"],
    );
}

#[test]
fn another_project_respects_what_this_one_has_learned() {
    let first = World::project();
    first.always("quota 0.9 7200; step");
    first.run(exit::OK, "ralph");
    let mut second = World::project();
    second.set("HOME", first.path("../home").display());

    second.run(exit::BUDGET, "ralph --max-quota 0.8 --max-runtime 1h");

    assert_eq!(second.calls(), 0);
}

#[test]
fn an_api_key_is_not_held_up_by_the_subscription() {
    let mut world = World::project();
    world.always("quota 0.9 7200; step");
    world.run(exit::BUDGET, "ralph --max-loops 1");
    world.set("ANTHROPIC_API_KEY", "placeholder");

    world.run(exit::OK, "ralph --max-quota 0.8");
}

#[rstest]
#[case::a_window_is_running(3600, exit::OK, 3)]
#[case::it_has_ended(-1, exit::BUDGET, 1)]
fn no_window_is_started_that_lasts_past_fresh_by(
    #[case] resets_in: i64,
    #[case] code: i32,
    #[case] calls: usize,
) {
    let world = World::project();
    world.on_call(1, &format!("quota 0.1 {resets_in}; step"));
    world.run(exit::BUDGET, "ralph --max-loops 1");
    let soon = (Utc::now() + TimeDelta::hours(2)).format("%H:%M");

    world.run(code, &format!("ralph --fresh-by {soon}"));

    assert_eq!(world.calls(), calls);
}

#[test]
fn a_resume_past_max_quota_makes_no_call_in_a_full_window() {
    let world = World::project();
    world.on_call(1, "quota 0.85 3600; step");
    world.on_call(2, "quota 1 3600; step");
    let mut run = world.start("ralph --max-quota 0.8");
    run.await_output("past `max_quota`");

    world.run(exit::OK, "ralph resume");

    run.await_output("usage limit is reached");
    assert_eq!(world.calls(), 2);
}

#[test]
fn a_run_does_not_sleep_through_fresh_by() {
    let world = World::project();
    world.always("quota 0.9 28800; step");
    let soon = (Utc::now() + TimeDelta::hours(7)).format("%H:%M");

    world.run(
        exit::BUDGET,
        &format!("ralph --max-quota 0.8 --fresh-by {soon}"),
    );

    assert_eq!(world.status()["exit_reason"], "fresh_by");
}
