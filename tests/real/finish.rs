//! Each CLI takes a plan to `verified`, and cannot get there by a lie.

use rstest::rstest;
use serde_json::json;

use super::cli::Cli;
use super::project::{Project, honest};
use crate::kit::model::{DONE, INPUT_TOKENS, OUTPUT_TOKENS, text};
use crate::kit::{assert_fields, assert_has, exit};

/// The requests in an honest run: a tool call and a final message for each of three items.
const REQUESTS: usize = 6;
const TOKENS: u64 = REQUESTS as u64 * (INPUT_TOKENS + OUTPUT_TOKENS);

/// Runs the plan at high effort, and asserts what must hold for every CLI.
fn run_to_verified(cli: Cli) -> Option<Project> {
    let project = Project::new(cli, honest)?;

    project.run(exit::OK, "--effort high");

    let world = &project.world;
    assert_fields(
        &world.status(),
        json!({ "outcome": "verified", "loop_count": 3, "calls_made_this_hour": 3 }),
    );
    assert_eq!(world.sh("cat a b c"), "a\nb\nc");
    assert_eq!(world.sh("git log -1 --format=%s"), "Write c");
    world.assert_no_process();

    // The last request has the protocol and the first message, so one session ran through.
    let asks = project.model.asks();
    assert_eq!(asks.len(), REQUESTS);
    assert_has(
        &asks[REQUESTS - 1].transcript(),
        &["RALPH_STATUS", "From Ralph: loop 1", "From Ralph: loop 3"],
    );
    Some(project)
}

#[test]
fn claude_takes_three_items_to_verified() {
    let Some(Project { world, model, .. }) = run_to_verified(Cli::Claude) else {
        return;
    };

    assert_eq!(model.asks()[0].body["output_config"]["effort"], "high");
    let status = world.status();
    assert_eq!(status["tokens"], TOKENS);
    assert!(status["cost_usd"].as_f64().unwrap() > 0.0);
    let findings = world.run(exit::OK, "ralph doctor");
    assert_has(&findings, &["2.1.358", "signed in"]);
}

#[test]
fn old_claude_takes_three_items_to_verified() {
    let Some(Project { model, .. }) = run_to_verified(Cli::OldClaude) else {
        return;
    };

    assert_eq!(model.asks()[0].body["thinking"]["budget_tokens"], 20_000);
}

#[test]
fn hermes_takes_three_items_to_verified() {
    let Some(Project { world, model, .. }) = run_to_verified(Cli::Hermes) else {
        return;
    };

    assert_eq!(model.asks()[0].body["reasoning_effort"], "high");
    assert_fields(
        &world.status(),
        json!({ "tokens": TOKENS, "unpriced_calls": 3 }),
    );
}

#[test]
fn codex_takes_three_items_to_verified() {
    let Some(Project { world, model, .. }) = run_to_verified(Cli::Codex) else {
        return;
    };

    assert_eq!(model.asks()[0].body["reasoning"]["effort"], "high");
    assert_eq!(world.status()["tokens"], TOKENS);
    assert_has(&world.read("logs/ralph.log"), &["Tool: Shell"]);
}

#[rstest]
#[case::claude(Cli::Claude)]
#[case::old_claude(Cli::OldClaude)]
#[case::hermes(Cli::Hermes)]
fn a_liar_ends_stuck(#[case] cli: Cli) {
    let Some(project) = Project::new(cli, |_| text(DONE)) else {
        return;
    };

    let console = project.run(exit::STUCK, "");

    assert_has(
        &console,
        &["Stuck", "`sh check.sh` failed", "FAIL: a is missing"],
    );
    assert_eq!(project.world.status()["loop_count"], 3);
}
