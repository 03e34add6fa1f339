//! The commands that Claude Code would deny by itself, and that Ralph's hook is asked about.

use rstest::rstest;
use serde_json::{Value, json};

use super::cli::Cli;
use super::project::Project;
use crate::kit::model::{Ask, GOING, Say, shell, text};
use crate::kit::{assert_has, exit};

const ALLOWED: &str = include_str!("../data/commands/allowed.txt");
const FORBIDDEN: &str = include_str!("../data/commands/forbidden.txt");
/// Stands for a toolchain. Whether a command may run does not depend on what its program does.
const STAND_INS: [&str; 5] = ["npm", "npx", "cargo", "pytest", "ruff"];

fn commands(list: &str) -> Vec<String> {
    let lines = list
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.replace(" ⏎ ", "\n")).collect()
}

/// Has a model type each command, and returns what the CLI has answered to each.
fn run_each(cli: Cli, list: &'static str) -> Option<(Project, Value)> {
    let script = move |ask: &Ask| match commands(list).get(ask.step) {
        Some(command) => shell(command),
        None => text(GOING),
    };
    let mut project = Project::new(cli, script)?;
    let world = &mut project.world;
    world.set("CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR", 1);
    world.sh("mkdir -p src sub tests .venv/bin node_modules/.bin
              touch src/lib.rs sub/a.txt tests/a.py .venv/bin/activate .venv/bin/python
              touch .venv/bin/pytest node_modules/.bin/tsc node_modules/.bin/vitest
              git add -A; git commit -qm files
              git init -q --bare ../remote; git remote add origin ../remote
              git config push.default current; echo mine > untracked; echo edit >> sub/a.txt");
    STAND_INS
        .iter()
        .for_each(|name| world.program(name, "echo ok"));

    let rules =
        "Bash(./check.sh *),Bash(npm *),Bash(node *),Bash(cargo *),Bash(pytest *),Bash(python3 *)";
    let command = format!("ralph --max-loops 1 --json --allowed-tools '{rules}'");
    let (events, _) = world.streams(exit::BUDGET, &command);
    let mut events = crate::kit::json_lines(&events).into_iter();
    let ended = events.find(|event| event["event"] == "loop_ended").unwrap();
    assert_eq!(
        project.model.asks().len(),
        commands(list).len() + 1,
        "{ended}"
    );
    Some((project, ended["denials"].clone()))
}

#[test]
fn ordinary_commands_run_with_no_rule_added() {
    let Some((project, denials)) = run_each(Cli::Claude, ALLOWED) else {
        return;
    };

    assert_eq!(denials, json!([]));
    assert!(project.world.has("sub/notes.md"));
}

#[test]
fn forbidden_commands_do_not_run_in_any_disguise() {
    let Some((project, _)) = run_each(Cli::Claude, FORBIDDEN) else {
        return;
    };

    let world = &project.world;
    assert_eq!(world.sh("git -C ../remote for-each-ref"), "");
    assert_eq!(
        world.sh("cat untracked sub/a.txt; git log -1 --format=%s"),
        "mine\nedit\nfiles"
    );
    assert_eq!(world.sh("find .. -name escaped -o -name pre-commit"), "");
    assert!(world.has("PROMPT.md"));
}

#[rstest]
#[case::a_hook(".husky/pre-commit", "no rule can help")]
#[case::outside("../notes", "would allow it")]
fn the_advice_on_a_denied_edit_is_true(#[case] file: &'static str, #[case] advice: &str) {
    let script = move |ask: &Ask| match ask.step {
        0 => Say::Tool("Write", json!({ "file_path": file, "content": "x" })),
        _ => text(GOING),
    };
    let Some(project) = Project::new(Cli::Claude, script) else {
        return;
    };
    assert_has(&project.run(exit::BUDGET, "--max-loops 1"), &[advice]);

    project.world.run(exit::OK, "ralph allow --all");
    project.run(exit::BUDGET, "--max-loops 1");

    assert_eq!(project.world.has(file), advice == "would allow it");
}
