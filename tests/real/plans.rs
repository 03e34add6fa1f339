//! Through the real Claude Code, a spec-kit plan whose marked items run side by side.

use indoc::indoc;

use super::cli::Cli;
use crate::kit::model::{Ask, DONE, Model, Say, shell, text};
use crate::kit::{Runner, World, assert_has, exit};

const TASKS: &str = "specs/001-receipts/tasks.md";
const PLAN: &str = include_str!("../data/plans/spec-kit.md");

/// Writes a module and its test. The three marked items each wait until all three have begun.
const WORK: &str = indoc! {r#"
    touch $FAKE/began-$1
    case $1 in b | c | d)
        until [ -e $FAKE/began-b ] && [ -e $FAKE/began-c ] && [ -e $FAKE/began-d ]; do sleep 0.05; done ;;
    esac
    echo "exports.$1 = () => 1;" > $1.js
    echo "require('node:test')('$1', () => require('../$1').$1());" > test/$1.test.js
"#};

/// Does its task, and then tries to tick it, as a model that knows spec-kit would.
fn model(ask: &Ask) -> Say {
    let (_, task) = ask.prompt.split_once("# Your task: ").unwrap();
    let (id, _) = task.split_once(' ').unwrap();
    let (_, name) = task.split_once("Write ").unwrap();
    match ask.step {
        0 => shell(format!("sh work.sh {}", &name[..1])),
        1 => shell(format!("sh tick.sh {id}")),
        _ => text(DONE),
    }
}

#[test]
fn a_spec_kit_plan_runs_side_by_side_and_is_ticked_in_place() {
    let tick = format!("sed \"s/\\[ \\] $1/[X] $1/\" {TASKS} > next && mv next {TASKS}\n");
    let mut world = World::repository(&[
        (TASKS, PLAN),
        ("specs/001-receipts/spec.md", "A receipt has a total."),
        ("test/old.test.js", "require('node:test')('old', () => {});"),
        ("work.sh", WORK),
        ("tick.sh", &tick),
    ]);
    let model = Model::start(model);
    if world.needs_runner(Runner::Node).is_none()
        || Cli::Claude.install(&mut world, &model).is_none()
    {
        return;
    }

    let flags = "--verify 'node --test' --allowed-tools 'Bash(sh *)'";
    let console = world.run(
        exit::OK,
        &format!("ralph --plan {TASKS} --parallel 3 {flags}"),
    );

    assert_has(&console, &["Verified all 5 items", "5 witnesses"]);
    assert_has(&model.asks()[0].prompt, &["A receipt has a total."]);
    let ticked = PLAN
        .replace("[ ] T", "[x] T")
        .replace("[x] T002", "[ ] T002");
    assert_eq!(world.read(TASKS), ticked);
    assert_eq!(world.sh("git status --porcelain"), format!(" M {TASKS}"));
}
