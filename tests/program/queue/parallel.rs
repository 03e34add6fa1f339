//! `ralph work --parallel`: tasks that run side by side, each in a worktree.

use chrono::Utc;
use indoc::indoc;

use crate::kit::{World, assert_has, exit, until};

/// Makes a queue of two tasks, one of which has an id that is no valid name for a branch or folder.
fn two_tasks() -> World {
    World::with_tasks(indoc! {"
        - {id: '../a; b', title: A}
        - {id: b, title: B}
    "})
}

#[test]
fn tasks_run_side_by_side_and_leave_no_branch_or_worktree() {
    let world = two_tasks();
    world.always("gate go; touch work$n; finished");

    let run = world.start("ralph work --parallel");
    world.await_gate(1);
    world.await_gate(2);
    world.open_gate("go");
    run.ends(exit::OK);

    assert_eq!(world.task_statuses(), ["completed", "completed"]);
    assert_eq!(
        world.sh("git ls-tree --name-only main | xargs"),
        "tasks work1 work2"
    );
    assert_eq!(world.sh("git branch"), "* main");
    assert_eq!(world.sh("git worktree list").lines().count(), 1);
}

#[test]
fn the_setup_runs_in_each_worktree_and_its_files_are_not_merged() {
    let world = two_tasks();
    world.always("test -e installed || exit; touch work$n; finished");

    world.run(
        exit::OK,
        "ralph work --parallel --worktree-setup 'touch installed'",
    );

    assert_eq!(
        world.sh("git ls-tree --name-only main | xargs"),
        "tasks work1 work2"
    );
}

#[test]
fn a_message_for_one_task_reaches_only_that_task() {
    let world = two_tasks();
    world.always("gate go; touch work$n; finished");
    let run = world.start("ralph work --parallel");
    world.await_gate(1);
    world.await_gate(2);

    world.run(exit::OK, "ralph steer --task b 'only for b'");
    world.open_gate("go");
    run.ends(exit::OK);

    assert_eq!(world.calls(), 3);
    assert_has(&world.prompt(3), &["task: B", "only for b"]);
    assert_eq!(
        world.sh("git ls-tree --name-only main | xargs"),
        "tasks work1 work2 work3"
    );
}

#[test]
fn a_stopped_task_resumes_in_its_worktree() {
    let world = World::with_tasks("- {id: a, title: A, verify_cmd: test -e half}");
    world.on_call(1, "touch half; gate never");
    let run = world.start("ralph work --parallel 1");
    world.await_gate(1);

    world.run(exit::OK, "ralph stop --now");
    run.ends(exit::STOPPED);
    assert_eq!(world.task_statuses(), ["pending"]);
    assert!(!world.has("half"));

    world.run(exit::OK, "ralph work --parallel 1");
    assert!(world.has("half"));
}

#[test]
fn the_usage_limit_of_one_worker_holds_them_all() {
    let world = two_tasks();
    let resets = Utc::now().timestamp() + 7200;
    world.on_call(1, "gate go; going");
    world.on_call(2, &format!("fails 'usage limit reached|{resets}'"));

    let mut run = world.start("ralph work --parallel");
    run.await_output("usage limit is reached");
    world.open_gate("go");
    until("both wait", || {
        run.output().matches("usage limit is reached").count() == 2
    });

    assert_eq!(world.calls(), 2);
}

#[test]
fn a_detached_head_is_refused() {
    let world = World::with_tasks("- {id: a, title: A}");
    world.sh("git checkout -q --detach");

    let error = world.run(exit::ERROR, "ralph work --parallel");

    assert_has(&error, &["HEAD is detached", "git switch"]);
}
