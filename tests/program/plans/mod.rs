//! Plans that other tools have written, worked where they lie, in order and side by side.

mod bad_input;
mod listing;
mod parallel;
mod where_it_lies;

use indoc::indoc;

use crate::kit::World;

const SPEC_KIT: &str = include_str!("../../data/plans/spec-kit.md");
const KIRO: &str = include_str!("../../data/plans/kiro.md");
const OPENSPEC: &str = include_str!("../../data/plans/openspec.md");
const RALPHEX: &str = include_str!("../../data/plans/ralphex.md");
const PRD: &str = include_str!("../../data/plans/prd.json");
const TASK_MASTER: &str = include_str!("../../data/plans/tasks.json");

const TASKS: &str = "specs/001-receipts/tasks.md";

/// Runs each file in `tests/`, and names it as a test.
const CHECK: &str = indoc! {r#"
    for test in tests/*; do
        sh $test && echo "ok - $test" || { echo "not ok - $test"; bad=1; }
    done
    exit ${bad:-0}
"#};

/// Every item says `Write X`. This finds the X of the task, or of the first open item.
const FIND_THE_NAME: &str =
    r"name=$(sed -n 's/^\(# Your task:\|-\) .*Write \(.\).*/\2/p' $call/prompt | head -1)";
/// Writes that file, and a test for it.
const WRITE_IT: &str =
    r#"echo $name >> $FAKE/order; echo $name > $name; echo "test -e $name" > tests/$name.sh"#;

/// Makes a repository with a check and this plan, and no prompt. Its worker does one task in a call.
fn with_plan(name: &str, plan: &str) -> World {
    let world = World::repository(&[
        (name, plan),
        ("check.sh", CHECK),
        ("tests/0.sh", "true\n"),
        ("ralph.toml", "verify = 'sh check.sh'\n"),
    ]);
    world.always(&worker(""));
    world
}

/// Returns a worker's script that runs `first`, and then does its task.
fn worker(first: &str) -> String {
    format!("{FIND_THE_NAME}\n{first}\n{WRITE_IT}\nfinished")
}

/// Returns the names of the files that were written, in their order.
fn order(world: &World) -> String {
    world.read("../fake/order").replace('\n', "")
}
