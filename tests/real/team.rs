//! Several real workers at once: a parallel queue, and a control room.

use indoc::indoc;
use rstest::rstest;

use super::cli::Cli;
use crate::kit::model::{Ask, DONE, Model, Say, shell, text};
use crate::kit::{World, assert_has, exit};

/// A queue with a dependency, two tasks that conflict, two that pass alone and fail together, one
/// that never passes, and a complex one. The word after `DO` is the argument for [`WORK`].
const QUEUE: &str = indoc! {"
    tasks:
      - {id: base, title: DO base, verify_cmd: test -e base}
      - {id: after, title: DO after, depends_on: [base], verify_cmd: test -e after}
      - {id: left, title: DO left, priority: P0}
      - {id: right, title: DO right, priority: P0}
      - {id: rename, title: DO rename, priority: P0}
      - {id: use, title: DO use, priority: P0}
      - {id: never, title: DO never, verify_cmd: 'false', max_retries: 1}
      - {id: big, title: Two halves, agent: orchestrator}
"};

/// What each task does, and with `-again` what it does when its finish was refused.
const WORK: &str = indoc! {r"
    case $1 in
    after) cp base after ;;
    left | right) echo $1 > shared ;;
    left-again | right-again) printf 'left\nright\n' > shared ;;
    rename) git mv old new ;;
    use) echo old > uses ;;
    rename-again | use-again) echo new > uses ;;
    *) echo $1 > $1 ;;
    esac
    git add -A && git commit -qm $1
"};

/// The project's check: the file that `uses` names must exist.
const CHECK: &str = indoc! {r#"
    [ ! -e uses ] || [ -e "$(cat uses)" ] || { echo 'FAIL: uses a file that is gone'; exit 1; }
"#};

/// The model's script for [`QUEUE`].
fn work_the_queue(ask: &Ask) -> Say {
    let mut lines = ask.prompt.lines();
    match lines.find_map(|line| line.strip_prefix("# Your task: ")) {
        Some(title) => work_a_task(ask, title),
        None => answer_a_phase(&ask.prompt),
    }
}

fn work_a_task(ask: &Ask, title: &str) -> Say {
    // This project has no tests to add to.
    if ask.step > 0 || ask.prompt.contains("lacks a witness") {
        return text(DONE);
    }
    let (_, task) = title.rsplit_once("DO ").unwrap();
    if ask.prompt.contains("finish was refused") {
        shell(format!("sh work.sh {task}-again"))
    } else {
        shell(format!("sh work.sh {task}"))
    }
}

/// Answers for the complex task. The plan has only the first half, and the review finds the gap.
fn answer_a_phase(prompt: &str) -> Say {
    if prompt.contains("# Research") {
        text("There are two halves.")
    } else if !prompt.contains("# Review") {
        text(r#"{"subtasks": [{"id": "a", "title": "DO first", "verify": "test -e first"}]}"#)
    } else if prompt.contains("+second") {
        text(indoc! {r#"
            {"requirements": [
                {"requirement": "both", "explanation": "each has a file", "code": ["second:1"]}
            ]}
        "#})
    } else {
        text(r#"{"gaps": ["DO second"], "requirements": []}"#)
    }
}

/// Returns the id and the status of each task that is not completed.
fn unfinished_tasks(world: &World) -> Vec<String> {
    let tasks = world.json("ralph task list --json");
    let mut unfinished = Vec::new();
    for task in tasks.as_array().unwrap() {
        let id = task["id"].as_str().unwrap();
        let status = task["status"].as_str().unwrap();
        if status != "completed" {
            unfinished.push(format!("{id}: {status}"));
        }
    }
    unfinished
}

#[rstest]
#[case::claude(Cli::Claude)]
#[case::hermes(Cli::Hermes)]
fn every_good_task_of_a_hard_queue_is_merged(#[case] cli: Cli) {
    let mut world = World::repository(&[
        ("tasks/queue.md", QUEUE),
        ("work.sh", WORK),
        ("check.sh", CHECK),
        ("shared", "start\n"),
        ("old", "a file\n"),
        ("ralph.toml", r#"verify = "sh check.sh""#),
    ]);
    let model = Model::start(work_the_queue);
    let Some(()) = cli.install(&mut world, &model) else {
        return;
    };

    let worker = cli.name();
    let command = format!("ralph work --parallel 4 --worker {worker} --allowed-tools 'Bash(sh *)'");
    let console = world.run(exit::STUCK, &command);

    assert_has(
        &console,
        &[
            "left conflicts",
            "uses a file that is gone",
            "the reviewer finds 1 gap",
            "its work is on the branch ralph/never",
        ],
    );
    assert_eq!(unfinished_tasks(&world), ["never: verify_failed"]);
    world.sh("sh check.sh");
    assert_eq!(world.read("after"), "base\n");
    assert_eq!(world.read("shared"), "left\nright\n");
    assert_eq!(world.read("uses"), "new\n");
    assert_eq!(world.read("first"), "first\n");
    assert_eq!(world.read("second"), "second\n");
    assert!(!world.has("never"));
    let branches = world.sh("git branch --format='%(refname:short)' | xargs");
    assert_eq!(branches, "main ralph/never");
}

/// The model's script for a room: the lead splits the task in two, and counts the findings.
fn work_in_a_room(ask: &Ask) -> Say {
    if ask.prompt.contains("# One answer") {
        let findings = ask.prompt.matches("FOUND").count();
        text(format!("Joined {findings} findings"))
    } else if ask.prompt.contains("## The agents") {
        text(indoc! {r#"
            {"subtasks": [
                {"id": "a", "title": "Code it", "agent": "dev"},
                {"id": "b", "title": "Describe it", "agent": "writer"}
            ]}
        "#})
    } else if ask.step == 0 {
        shell("touch made")
    } else {
        text(format!("FOUND\n{DONE}"))
    }
}

#[test]
fn an_orchestrator_joins_the_work_of_claude_and_hermes() {
    let mut world = World::empty();
    let model = Model::start(work_in_a_room);
    for cli in [Cli::Claude, Cli::Hermes] {
        let Some(()) = cli.install(&mut world, &model) else {
            return;
        };
    }
    world.run(exit::OK, "ralph room init");
    world.run(exit::OK, "ralph room add lead --role Leads --orchestrator");
    world.run(exit::OK, "ralph room add dev --role Codes --worker claude");
    world.run(
        exit::OK,
        "ralph room add writer --role Writes --worker hermes",
    );

    world.run(exit::OK, "ralph room send lead 'Ship it'");
    world.run(exit::OK, "ralph room serve --once");

    world.run(exit::OK, "ralph room check");
    let result = world.run(exit::OK, "ralph room results lead");
    assert_has(&result, &["completed", "Joined 2 findings"]);
    assert!(world.has("workspaces/dev/made"));
    assert!(world.has("workspaces/writer/made"));
}
