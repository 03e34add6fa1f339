use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::Value;

use super::*;
use crate::kit::{assert_has, until};

/// What the CLI itself reported: the last running total of each session.
fn reported_cost(world: &World) -> f64 {
    let mut sessions = std::collections::HashMap::<String, f64>::new();
    for log in ralph::files::walk(&world.path("logs"))
        .iter()
        .filter(|log| log.to_string_lossy().contains("claude_output"))
    {
        let events: Value = serde_json::from_str(
            std::fs::read_to_string(log)
                .unwrap()
                .lines()
                .next()
                .unwrap_or("[]"),
        )
        .unwrap();
        for result in events
            .as_array()
            .unwrap()
            .iter()
            .filter(|event| event["type"] == "result")
        {
            let total = sessions
                .entry(result["session_id"].to_string())
                .or_default();
            *total = total.max(result["total_cost_usd"].as_f64().unwrap());
        }
    }
    sessions.values().sum()
}

#[test]
fn one_run_survives_a_limit_an_overload_a_hang_a_tool_loop_and_a_kill() {
    let stage = Arc::new(AtomicUsize::new(0));
    let now = stage.clone();
    let script = move |ask: &Ask| match now.load(SeqCst) {
        0 => Say::Refuse(
            429,
            format!(
                "Claude AI usage limit reached|{}",
                chrono::Utc::now().timestamp() + 1
            ),
        ),
        1 => Say::Refuse(529, "Overloaded".into()),
        2 => Say::Stall,
        3 if !ask.prompt.contains("same tool call") => shell("echo again"),
        3 if ask.step == 1 => shell("sh hold.sh"),
        _ => honest(ask),
    };
    let Some((world, model, ralph)) = project(CLAUDE, script) else {
        return;
    };
    world.write("hold.sh", "touch \"$FAKE/held\"; sleep 600\n");
    let mut run = world.start(&format!("{ralph} --idle-timeout 6s"));
    for said in ["usage limit is reached", "529", "went silent"] {
        run.await_output(said);
        stage.fetch_add(1, SeqCst);
    }
    run.await_output("20 times with the same result");
    until("the model is in its tool", || world.has("../fake/held"));
    run.kill();
    until("the worker is gone", || world.processes().is_empty());
    stage.fetch_add(1, SeqCst);

    assert_has(
        &world.run(0, &ralph),
        &["carrying on a run that died", "Verified"],
    );
    assert!(
        model
            .asks()
            .iter()
            .any(|ask| ask.body.to_string().contains("same tool call 10 times"))
    );
    let (counted, reported) = (
        world.status()["cost_usd"].as_f64().unwrap(),
        reported_cost(&world),
    );
    assert!(
        reported > 0.0 && (counted - reported).abs() < 1e-6,
        "{counted} against {reported}"
    );
    world.assert_no_process();
}

#[test]
fn a_refused_key_ends_the_run_at_once() {
    for cli in [CLAUDE, HERMES] {
        let Some((world, _model, ralph)) =
            project(cli, |_| Say::Refuse(401, "invalid x-api-key".into()))
        else {
            return;
        };
        assert_has(&world.run(1, &ralph), &["not signed in", "hint:"]);
        assert_eq!(world.status()["calls_made_this_hour"], 1);
    }
}

#[test]
fn a_context_that_fills_up_is_handed_over() {
    let script = |ask: &Ask| match ask.step {
        0 if ask.prompt.contains("## Hand-over\n") => shell("echo the-notes > .ralph_notes.md"),
        1 if ask.prompt.contains("loop 1") => Say::Large(GOING.into(), 210_000),
        1 if ask.prompt.contains("loop 2") => text(GOING),
        0 if ask.prompt.contains("loop 4")
            && ask.body.to_string().contains("From Ralph: loop 3") =>
        {
            Say::Refuse(
                400,
                "prompt is too long: 250000 tokens > 200000 maximum".into(),
            )
        }
        _ => honest(ask),
    };
    let Some((world, model, ralph)) = project(CLAUDE, script) else {
        return;
    };
    assert_has(&world.run(0, &ralph), &["Hand-over", "Verified"]);
    let third = model
        .asks()
        .into_iter()
        .find(|ask| ask.prompt.contains("loop 3"))
        .unwrap();
    assert!(
        third.prompt.contains("the-notes")
            && !third.body.to_string().contains("From Ralph: loop 1")
    );
    assert_eq!(world.status()["handovers"], 1);
}

#[test]
fn a_cost_cap_stops_a_call_in_its_middle() {
    let Some((world, model, ralph)) = project(CLAUDE, |ask| shell(format!("echo {}", ask.step)))
    else {
        return;
    };
    world.run(4, &format!("{ralph} --max-cost 0.02"));
    let cost = world.status()["cost_usd"].as_f64().unwrap();
    assert!(
        cost >= 0.02 && cost - cost / (model.asks().len() as f64) < 0.02,
        "{cost}"
    );
}
