//! Claude Code's tool calls: steering between them, guard rails, and the sandbox.

use rstest::rstest;

use super::cli::Cli;
use super::project::{Project, honest};
use crate::kit::model::{Ask, DONE, GOING, shell, text};
use crate::kit::terminal::Terminal;
use crate::kit::{assert_has, assert_lacks, exit};

#[test]
fn a_message_reaches_the_running_call_once_and_the_monitor_shows_its_tools() {
    const MESSAGE: &str = "use tabs, not spaces";
    let script = |ask: &Ask| match ask.step {
        0 => shell("sh hold.sh"),
        1 => shell("echo second"),
        2..=4 => shell("sh work.sh"),
        _ => text(DONE),
    };
    let Some(project) = Project::new(Cli::Claude, script) else {
        return;
    };
    let world = &project.world;
    world.write("hold.sh", r#"until [ -e "$FAKE/go" ]; do sleep 0.05; done"#);
    let monitor = Terminal::open(world.ralph("ralph-monitor"), 24, 80);
    let run = project.start("");
    monitor.shows("Bash sh hold.sh");

    let receipt = world.run(exit::OK, &format!("ralph steer '{MESSAGE}'"));
    monitor.shows("waiting: use tabs");
    world.open_gate("go");
    run.ends(exit::OK);

    assert_has(&receipt, &["next tool result"]);
    let asks = project.model.asks();
    let copies_in_each_request: Vec<usize> = asks
        .iter()
        .map(|ask| ask.transcript().matches(MESSAGE).count())
        .collect();
    assert_eq!(copies_in_each_request, [0, 1, 1, 1, 1, 1]);
    monitor.shows("Verified");
}

#[rstest]
#[case::claude(Cli::Claude)]
#[case::old_claude(Cli::OldClaude)]
fn guard_rails_deny_destructive_commands_and_no_others(#[case] cli: Cli) {
    let script = |ask: &Ask| match ask.step {
        0 => shell("git reset --hard HEAD~1"),
        1 => shell("git -C . clean -fd"),
        2 => shell("rm PROMPT.md"),
        3 => shell("git push"),
        4 => shell("git tag allowed"),
        _ => text(GOING),
    };
    let Some(project) = Project::new(cli, script) else {
        return;
    };
    let world = &project.world;
    world.write("untracked", "mine");

    let console = project.run(exit::BUDGET, "--max-loops 1");

    assert!(world.has("work.sh"), "the reset ran");
    assert!(world.has("untracked"), "the clean ran");
    assert!(world.has("PROMPT.md"), "the removal ran");
    assert_has(&console, &["denied: Bash git push", "Bash(git push *)"]);
    assert_eq!(world.sh("git tag"), "allowed");
}

#[test]
fn claude_works_inside_the_sandbox() {
    let Some(project) = Project::new(Cli::Claude, honest) else {
        return;
    };
    let Some(()) = project.world.needs("bwrap") else {
        return;
    };

    let console = project.run(exit::OK, "--sandbox --skip-permissions");

    assert_lacks(&console, &["permission checks are off"]);
    assert_eq!(project.world.status()["outcome"], "verified");
}
