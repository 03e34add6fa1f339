//! Commands that Claude Code runs in the background.

use serde_json::json;

use super::cli::Cli;
use super::project::Project;
use crate::kit::model::{Ask, GOING, Say, text};
use crate::kit::{assert_has, assert_lacks, exit};

const REMINDER: &str = "still run in the background";

fn in_the_background(script: &str) -> Say {
    let command = format!("sh -c '{script}'");
    Say::Tool(
        "Bash",
        json!({ "command": command, "run_in_background": true }),
    )
}

#[test]
fn work_that_the_model_waits_for_is_not_killed() {
    let script = |ask: &Ask| match ask.step {
        0 => in_the_background("sleep 9; touch built"),
        _ if ask.transcript().contains("<task-notification>\\n<task-id>") => text(GOING),
        _ => text("I will wait for the build."),
    };
    let Some(project) = Project::new(Cli::Claude, script) else {
        return;
    };

    let console = project.run(exit::BUDGET, "--max-loops 1 --idle-timeout 4s");

    assert!(project.world.has("built"));
    assert_lacks(&console, &["cut off"]);
}

#[test]
fn a_forgotten_server_is_named_to_the_model_and_then_ended() {
    let script = |ask: &Ask| match ask.step {
        0 => in_the_background("sleep 600"),
        _ if ask.transcript().contains(REMINDER) => text("Noted."),
        _ => text(GOING),
    };
    let Some(project) = Project::new(Cli::Claude, script) else {
        return;
    };

    let console = project.run(exit::BUDGET, "--max-loops 1");

    assert_has(&console, &["Worked on it"]);
    assert_has(
        &project.model.asks().last().unwrap().transcript(),
        &[REMINDER],
    );
    project.world.await_no_process();
}
