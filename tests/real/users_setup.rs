//! What a user's own settings for Claude Code, and its own commands and tools, may get in the way of.

use super::cli::Cli;
use super::project::Project;
use crate::kit::model::{Ask, GOING, shell, text};
use crate::kit::{assert_has, assert_lacks, exit};

#[test]
fn the_guards_work_and_the_start_says_what_the_users_settings_change() {
    let script = |ask: &Ask| match ask.step {
        0 => shell("rm PROMPT.md"),
        _ => text(GOING),
    };
    let Some(mut project) = Project::new(Cli::Claude, script) else {
        return;
    };
    let world = &mut project.world;
    world.env.retain(|(name, _)| name != "ANTHROPIC_API_KEY");
    world.set("CLAUDE_CODE_OAUTH_TOKEN", "placeholder");
    world.write(
        "../home/.claude/settings.json",
        r#"{"disableAllHooks": true, "apiKeyHelper": "echo placeholder"}"#,
    );
    world.write(
        ".mcp.json",
        r#"{"mcpServers": {"tickets": {"command": "false"}}}"#,
    );

    let console = project.run(exit::BUDGET, "--max-loops 1");

    assert!(project.world.has("PROMPT.md"));
    assert_has(
        &console,
        &[
            "disableAllHooks",
            "apiKeyHelper is set",
            "`tickets` did not start",
        ],
    );
}

#[test]
fn a_goal_that_starts_like_a_command_reaches_a_model_that_cannot_leave_the_checkout() {
    let Some(project) = Project::new(Cli::Claude, |_| text(GOING)) else {
        return;
    };

    project.run(exit::BUDGET, "--max-loops 1 --goal '/login must redirect'");

    let ask = &project.model.asks()[0];
    assert_has(&ask.prompt, &["/login must redirect"]);
    let tools = crate::kit::column(&ask.body["tools"], "name");
    assert_lacks(&format!("{tools:?}"), &["EnterWorktree", "CronCreate"]);
}
