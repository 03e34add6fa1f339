//! What goes wrong in a long night: limits, hangs, kills, a refused key, a full context, a cap.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use chrono::Utc;
use rstest::rstest;
use serde_json::Value;

use super::cli::Cli;
use super::project::{Project, honest};
use crate::kit::model::{Ask, GOING, Say, shell, text};
use crate::kit::{World, assert_has, assert_lacks, exit, until};

/// What is wrong with the model at the moment.
#[derive(Clone, Copy)]
enum Trouble {
    UsageLimit,
    Overload,
    Hang,
    /// It repeats one tool call. Once told so, it does an item and then stays in a tool.
    ToolLoop,
    Nothing,
}

fn answer_with(trouble: Trouble, ask: &Ask) -> Say {
    match trouble {
        Trouble::UsageLimit => {
            let resets = Utc::now().timestamp() + 1;
            Say::Refuse(429, format!("Claude AI usage limit reached|{resets}"))
        }
        Trouble::Overload => Say::Refuse(529, "Overloaded".into()),
        Trouble::Hang => Say::Stall,
        Trouble::ToolLoop if !ask.prompt.contains("same tool call") => shell("echo again"),
        Trouble::ToolLoop if ask.step == 1 => shell("sh hold.sh"),
        Trouble::ToolLoop | Trouble::Nothing => honest(ask),
    }
}

/// Returns the cost that the CLI itself reported. Each of its results has the session's total so
/// far, so the highest of each session counts.
fn reported_cost(world: &World) -> f64 {
    let mut totals: HashMap<String, f64> = HashMap::new();
    for log in world.sh("find logs -name 'claude_output*'").lines() {
        let output = world.read(log);
        // The log of the call that was killed has never been made into a list.
        let Some(first_line) = output.lines().next().filter(|line| line.starts_with('[')) else {
            continue;
        };
        let events: Vec<Value> = serde_json::from_str(first_line).unwrap();
        for result in events.iter().filter(|event| event["type"] == "result") {
            let total = totals.entry(result["session_id"].to_string()).or_default();
            *total = total.max(result["total_cost_usd"].as_f64().unwrap());
        }
    }
    totals.values().sum()
}

#[test]
fn one_run_survives_a_limit_an_overload_a_hang_a_tool_loop_and_a_kill() {
    let trouble = Arc::new(Mutex::new(Trouble::UsageLimit));
    let seen_by_the_model = Arc::clone(&trouble);
    let script = move |ask: &Ask| answer_with(*seen_by_the_model.lock().unwrap(), ask);
    let change_to = |next| *trouble.lock().unwrap() = next;
    let Some(project) = Project::new(Cli::Claude, script) else {
        return;
    };
    let world = &project.world;
    world.write("hold.sh", r#"touch "$FAKE/held"; sleep 600"#);

    let mut run = project.start("--idle-timeout 6s");
    run.await_output("usage limit is reached");
    change_to(Trouble::Overload);
    run.await_output("529");
    change_to(Trouble::Hang);
    run.await_output("went silent");
    change_to(Trouble::ToolLoop);
    run.await_output("20 times with the same result");
    until("the model is in its tool", || world.has("../fake/held"));
    run.kill();
    world.await_no_process();
    change_to(Trouble::Nothing);
    let console = project.run(exit::OK, "");

    assert_has(&console, &["carrying on a run that died", "Verified"]);
    world.assert_no_process();

    let has_the_warning = |ask: &Ask| ask.transcript().contains("same tool call 10 times");
    assert!(project.model.asks().iter().any(has_the_warning));

    let counted = world.status()["cost_usd"].as_f64().unwrap();
    let reported = reported_cost(world);
    assert!(reported > 0.0);
    assert!(
        (counted - reported).abs() < 1e-6,
        "{counted} against {reported}"
    );
}

#[rstest]
#[case::claude(Cli::Claude)]
#[case::hermes(Cli::Hermes)]
fn a_refused_key_ends_the_run_at_once(#[case] cli: Cli) {
    let script = |_: &Ask| Say::Refuse(401, "invalid x-api-key".into());
    let Some(project) = Project::new(cli, script) else {
        return;
    };

    let error = project.run(exit::ERROR, "");

    assert_has(&error, &["not signed in", "hint:"]);
    assert_eq!(project.world.status()["calls_made_this_hour"], 1);
}

/// A script whose context is large after loop 1, and too large when loop 4 continues loop 3.
fn fill_the_context(ask: &Ask) -> Say {
    let asked = |words| ask.prompt.contains(words);
    let continues_loop_3 = ask.transcript().contains("From Ralph: loop 3");
    match ask.step {
        0 if asked("## Hand-over\n") => shell("echo the-notes > .ralph_notes.md"),
        0 if asked("loop 4") && continues_loop_3 => {
            let message = "prompt is too long: 250000 tokens > 200000 maximum";
            Say::Refuse(400, message.into())
        }
        1 if asked("loop 1") => Say::Large(GOING.into(), 210_000),
        1 if asked("loop 2") => text(GOING),
        _ => honest(ask),
    }
}

#[test]
fn a_context_that_fills_up_is_handed_over() {
    let Some(project) = Project::new(Cli::Claude, fill_the_context) else {
        return;
    };

    let console = project.run(exit::OK, "");

    assert_has(&console, &["Hand-over", "Verified"]);
    assert_eq!(project.world.status()["handovers"], 1);
    let asks = project.model.asks();
    let third = asks
        .iter()
        .find(|ask| ask.prompt.contains("loop 3"))
        .unwrap();
    assert_has(&third.prompt, &["the-notes"]);
    assert_lacks(&third.transcript(), &["From Ralph: loop 1"]);
}

#[test]
fn a_cost_cap_stops_a_call_in_its_middle() {
    const CAP: f64 = 0.02;
    let never_ends = |ask: &Ask| shell(format!("echo {}", ask.step));
    let Some(project) = Project::new(Cli::Claude, never_ends) else {
        return;
    };

    project.run(exit::BUDGET, &format!("--max-cost {CAP}"));

    let cost = project.world.status()["cost_usd"].as_f64().unwrap();
    let one_request = cost / project.model.asks().len() as f64;
    assert!(cost >= CAP, "{cost}");
    assert!(cost - one_request < CAP, "{cost}");
}
