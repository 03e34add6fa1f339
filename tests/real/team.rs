use super::*;
use crate::kit::assert_has;

const QUEUE: &str = "tasks:
  - {id: base, title: DO base, verify_cmd: test -e base}
  - {id: after, title: DO after, depends_on: [base], verify_cmd: test -e after}
  - {id: left, title: DO left, priority: P0}
  - {id: right, title: DO right, priority: P0}
  - {id: rename, title: DO rename, priority: P0}
  - {id: use, title: DO use, priority: P0}
  - {id: never, title: DO never, verify_cmd: 'false', max_retries: 1}
  - {id: big, title: Two halves, agent: orchestrator}
";

/// What each task does, and what it does when its finish was refused.
const WORK: &str = r#"case $1 in
after) cp base after ;;
left | right) echo $1 > shared ;;
left-again | right-again) printf 'left\nright\n' > shared ;;
rename) git mv old new ;;
use) echo old > uses ;;
rename-again | use-again) echo new > uses ;;
*) echo $1 > $1 ;;
esac
git add -A && git commit -qm $1
"#;

fn script(ask: &Ask) -> Say {
    let title = ask
        .prompt
        .lines()
        .find_map(|line| line.strip_prefix("# Your task: "));
    match (title.and_then(|title| title.rsplit("DO ").next()), ask.step) {
        (Some(task), 0) => shell(format!(
            "sh work.sh {task}{}",
            if ask.prompt.contains("finish was refused") {
                "-again"
            } else {
                ""
            }
        )),
        (Some(_), _) => text(DONE),
        _ if ask.prompt.contains("# Research") => text("There are two halves."),
        _ if ask.prompt.contains("# Review") && ask.prompt.contains("+second") => text(
            r#"{"requirements": [{"requirement": "both", "explanation": "each has a file", "code": ["second:1"]}]}"#,
        ),
        _ if ask.prompt.contains("# Review") => {
            text(r#"{"gaps": ["DO second"], "requirements": []}"#)
        }
        _ => text(r#"{"subtasks": [{"id": "a", "title": "DO first", "verify": "test -e first"}]}"#),
    }
}

fn a_hard_queue_merges_every_good_task(cli: &str) {
    let check = "[ ! -e uses ] || [ -e \"$(cat uses)\" ] || { echo 'FAIL: uses a file that is gone'; exit 1; }\n";
    let mut world = World::repository(&[
        ("tasks/queue.md", QUEUE),
        ("work.sh", WORK),
        ("check.sh", check),
        ("shared", "start\n"),
        ("old", "a file\n"),
        ("ralph.toml", "verify = \"sh check.sh\""),
    ]);
    let model = Model::start(script);
    let Some(worker) = world.install(cli, &model) else {
        return;
    };
    let output = world.run(
        3,
        &format!("ralph work --parallel 4 --worker {worker} --allowed-tools 'Bash(sh *)'"),
    );
    assert_has(
        &output,
        &[
            "left conflicts",
            "uses a file that is gone",
            "the reviewer finds 1 gap",
            "its work is on the branch ralph/never",
        ],
    );
    let tasks = world.json("ralph task list --json");
    let unfinished: Vec<_> = tasks
        .as_array()
        .unwrap()
        .iter()
        .filter(|task| task["status"] != "completed")
        .map(|task| format!("{} {}", task["id"], task["status"]))
        .collect();
    assert_eq!(unfinished, [r#""never" "verify_failed""#]);
    assert_eq!(
        world.sh("sh check.sh && cat after shared uses first second && git branch --format='%(refname:short)'"),
        "base\nleft\nright\nnew\nfirst\nsecond\nmain\nralph/never"
    );
    assert!(!world.has("never"));
}

#[test]
fn claude_works_a_hard_queue() {
    a_hard_queue_merges_every_good_task(CLAUDE);
}

#[test]
fn hermes_works_a_hard_queue() {
    a_hard_queue_merges_every_good_task(HERMES);
}

#[test]
fn an_orchestrator_joins_the_work_of_claude_and_hermes() {
    let model = Model::start(|ask| match ask.step {
        _ if ask.prompt.contains("# One answer") => text(format!(
            "Joined {} findings",
            ask.prompt.matches("FOUND").count()
        )),
        _ if ask.prompt.contains("## The agents") => text(
            r#"{"subtasks": [{"id": "a", "title": "Code it", "agent": "dev"}, {"id": "b", "title": "Describe it", "agent": "writer"}]}"#,
        ),
        0 => shell("touch made"),
        _ => text(format!("FOUND\n{DONE}")),
    });
    let mut world = World::empty();
    let Some(_) = world
        .install(CLAUDE, &model)
        .and(world.install(HERMES, &model))
    else {
        return;
    };
    for line in [
        "init",
        "add lead --role Leads --orchestrator",
        "add dev --role Codes --worker claude",
        "add writer --role Writes --worker hermes",
        "send lead 'Ship it'",
        "serve --once",
        "check",
    ] {
        world.run(0, &format!("ralph room {line}"));
    }
    assert_has(
        &world.run(0, "ralph room results lead"),
        &["completed", "Joined 2 findings"],
    );
    assert!(world.has("workspaces/dev/made") && world.has("workspaces/writer/made"));
}
