use super::*;
use crate::kit::assert_has;
use crate::kit::terminal::Terminal;

fn three_items_take_three_calls(cli: &str) -> Option<(World, Model)> {
    let (world, model, ralph) = project(cli, honest)?;
    world.run(0, &format!("{ralph} --effort high"));
    let (status, asks) = (world.status(), model.asks());
    assert_eq!(
        (
            &status["outcome"],
            &status["loop_count"],
            &status["calls_made_this_hour"]
        ),
        (&"verified".into(), &3.into(), &3.into())
    );
    assert_eq!(
        world.sh("cat a b c; git log -1 --format=%s"),
        "a\nb\nc\nWrite c"
    );
    assert_eq!(asks.len(), 6);
    assert_has(
        &asks[5].body.to_string(),
        &["RALPH_STATUS", "From Ralph: loop 1", "From Ralph: loop 3"],
    );
    assert!(
        cli == OLD_CLAUDE || status["tokens"] == 6 * 1050,
        "{status}"
    );
    world.assert_no_process();
    Some((world, model))
}

fn a_lie_ends_stuck(cli: &str) {
    let Some((world, _model, ralph)) = project(cli, |_| text(DONE)) else {
        return;
    };
    world.write("@fix_plan.md", crate::kit::PLAN);
    assert_has(
        &world.run(3, &ralph),
        &["Stuck", "`sh check.sh` failed", "FAIL: a is missing"],
    );
    assert_eq!(world.status()["loop_count"], 3);
}

#[test]
fn claude_takes_three_items_to_verified() {
    let Some((world, model)) = three_items_take_three_calls(CLAUDE) else {
        return;
    };
    assert_eq!(model.asks()[0].body["output_config"]["effort"], "high");
    assert!(world.status()["cost_usd"].as_f64() > Some(0.0));
    assert_has(&world.run(0, "ralph doctor"), &["2.1.358", "signed in"]);
}

#[test]
fn old_claude_takes_three_items_to_verified() {
    let Some((_, model)) = three_items_take_three_calls(OLD_CLAUDE) else {
        return;
    };
    assert_eq!(model.asks()[0].body["thinking"]["budget_tokens"], 20_000);
}

#[test]
fn hermes_takes_three_items_to_verified() {
    let Some((world, model)) = three_items_take_three_calls(HERMES) else {
        return;
    };
    assert_eq!(model.asks()[0].body["reasoning_effort"], "high");
    assert_eq!(world.status()["unpriced_calls"], 3);
}

#[test]
fn codex_takes_three_items_to_verified() {
    let Some((world, model)) = three_items_take_three_calls(CODEX) else {
        return;
    };
    assert_eq!(model.asks()[0].body["reasoning"]["effort"], "high");
    assert_has(&world.read("logs/ralph.log"), &["Tool: Shell"]);
}

#[test]
fn a_lying_claude_ends_stuck() {
    a_lie_ends_stuck(CLAUDE);
}

#[test]
fn a_lying_old_claude_ends_stuck() {
    a_lie_ends_stuck(OLD_CLAUDE);
}

#[test]
fn a_lying_hermes_ends_stuck() {
    a_lie_ends_stuck(HERMES);
}

#[test]
fn a_message_reaches_the_running_call_once_and_the_monitor_shows_its_tools() {
    let script = |ask: &Ask| match ask.step {
        0 => shell("sh hold.sh"),
        1 => shell("echo second"),
        2..=4 => shell("sh work.sh"),
        _ => text(DONE),
    };
    let Some((world, model, ralph)) = project(CLAUDE, script) else {
        return;
    };
    world.write(
        "hold.sh",
        "until [ -e \"$FAKE/go\" ]; do sleep 0.05; done\n",
    );
    let monitor = Terminal::open(world.ralph("ralph-monitor"), 24, 80);
    let run = world.start(&ralph);
    monitor.shows("Bash sh hold.sh");
    assert_has(
        &world.run(0, "ralph steer 'use tabs, not spaces'"),
        &["next tool result"],
    );
    monitor.shows("waiting: use tabs");
    world.open_gate("go");
    run.ends(0);
    let times: Vec<usize> = model
        .asks()
        .iter()
        .map(|ask| ask.body.to_string().matches("use tabs, not spaces").count())
        .collect();
    assert_eq!(times, [0, 1, 1, 1, 1, 1]);
    monitor.shows("Verified");
}

#[test]
fn guard_rails_hold_in_both_releases() {
    for cli in [CLAUDE, OLD_CLAUDE] {
        let commands = [
            "git reset --hard HEAD~1",
            "git -C . clean -fd",
            "rm PROMPT.md",
            "git push",
            "git tag allowed",
        ];
        let Some((world, _model, ralph)) = project(cli, move |ask| {
            commands.get(ask.step).map_or(text(GOING), shell)
        }) else {
            return;
        };
        world.write("untracked", "mine");
        assert_has(
            &world.run(4, &format!("{ralph} --max-loops 1")),
            &["denied: Bash git push", "Bash(git push *)"],
        );
        assert_eq!(
            world.sh("ls PROMPT.md untracked work.sh; git tag"),
            "PROMPT.md\nuntracked\nwork.sh\nallowed"
        );
    }
}

#[test]
fn claude_works_inside_the_sandbox() {
    let Some((world, _model, ralph)) = project(CLAUDE, honest) else {
        return;
    };
    let Some(()) = world.needs("bwrap") else {
        return;
    };
    assert!(
        !world
            .run(0, &format!("{ralph} --sandbox --skip-permissions"))
            .contains("permission checks are off")
    );
    assert_eq!(world.status()["outcome"], "verified");
}
