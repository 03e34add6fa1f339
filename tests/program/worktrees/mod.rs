//! Work in a worktree: `--worktree`, what makes a worktree ready, its commits, and the morning's verbs.

mod by_hand;
mod clean;
mod commits;
mod kills;
mod landing;
mod merge;
mod own_branch;
mod ready;
mod repositories;
mod undo;

use indoc::indoc;

use crate::kit::{PLAN, World, exit};

/// The branch of a run on [`shop`].
const BRANCH: &str = "ralph/write-a";
const IN_A_SLOT: &str = "ralph work --parallel 1";

/// Runs each script in `tests/`, and names its result as `cargo test` does.
const CHECK: &str = indoc! {r#"
    echo 'running tests'
    for file in tests/*.sh; do
        if sh "$file"; then echo "test $file ... ok"; else echo "FAIL: $file"; bad=1; fi
    done
    exit ${bad:-0}
"#};

/// Does the next open item, with a test and a line in a file that all items share, and commits.
const WORKER: &str = indoc! {r#"
    item=$(sed -n 's/- \[ \] write //p' @fix_plan.md | head -1)
    if [ -n "$item" ]; then
        echo $item > $item
        grep -qx $item index || echo $item >> index
        echo "test -e $item" > tests/$item.sh
        tick
        git add -A && git commit -qm wip
    fi
    if grep -q '\[ \]' @fix_plan.md; then going; else finished; fi
"#};

/// Makes a project whose check is green, and whose worker adds a test for each of three items.
fn shop() -> World {
    let world = World::repository(&[
        ("PROMPT.md", "Write the files.\n"),
        ("@fix_plan.md", PLAN),
        ("check.sh", CHECK),
        ("tests/index.sh", "test -e index\n"),
        ("index", "start\n"),
        ("ralph.toml", "verify = \"sh check.sh\"\n"),
    ]);
    world.always(WORKER);
    world
}

/// Makes that project, and has its three items done on [`BRANCH`].
fn finished_shop() -> World {
    let world = shop();
    world.run(exit::OK, "ralph --worktree");
    world
}

/// Returns the subjects of a range of commits, the oldest first.
fn subjects(world: &World, range: &str) -> Vec<String> {
    let log = world.sh(&format!("git log --reverse --format=%s {range}"));
    log.lines().map(str::to_owned).collect()
}

/// Returns the folder in which the latest run has worked.
fn worktree(world: &World) -> String {
    world.status()["worktree"].as_str().unwrap().to_owned()
}

fn add_hook(world: &World, name: &str, script: &str) {
    world.write(
        &format!(".git/hooks/{name}"),
        format!("#!/bin/sh\n{script}\n"),
    );
    world.sh(&format!("chmod +x .git/hooks/{name}"));
}

fn one_task() -> World {
    World::with_tasks("- {id: a, title: Add a}")
}

fn files_on(world: &World, revision: &str) -> String {
    world.sh(&format!("git ls-tree -r --name-only {revision} | xargs"))
}
