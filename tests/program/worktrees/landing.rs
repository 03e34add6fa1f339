//! A task lands in a checkout that its owner is using.

use rstest::rstest;

use super::{IN_A_SLOT, one_task, subjects};
use crate::kit::{World, assert_has, exit, until};

/// Runs a queue whose task `a` writes a file that the owner has too, and has not committed.
fn queue_with_a_task_that_waits() -> (World, String) {
    let world = World::with_tasks("- {id: a, title: A}\n- {id: b, title: B}");
    world.write("a", "mine");
    let console = world.run(exit::STUCK, IN_A_SLOT);
    (world, console)
}

#[test]
fn work_that_would_overwrite_an_edit_waits_on_its_branch_and_the_rest_goes_on() {
    let (world, console) = queue_with_a_task_that_waits();

    assert_has(&console, &["your uncommitted a", "`ralph merge ralph/a`"]);
    assert_eq!(world.task_statuses(), ["pending", "completed"]);
    assert_eq!(world.read("a"), "mine");
}

#[rstest]
fn work_that_waits_lands_with_no_further_call(
    #[values("ralph merge ralph/a", "ralph merge", IN_A_SLOT)] command: &str,
) {
    let (world, _) = queue_with_a_task_that_waits();
    world.sh("rm a");

    world.run(exit::OK, command);

    assert_eq!(subjects(&world, "main"), ["start", "B", "A"]);
    assert_eq!(world.task_statuses(), ["completed", "completed"]);
    assert_eq!(world.calls(), 2);
}

#[test]
fn a_lock_of_the_owners_is_waited_for() {
    let world = one_task();
    world.always("touch a $RALPH_CHECKOUT/.git/index.lock; finished");
    let mut run = world.start(IN_A_SLOT);
    run.await_output("Committed");

    world.sh("sleep 0.3; rm .git/index.lock");

    run.ends(exit::OK);
}

#[rstest]
#[case::of_the_worktree("$(git rev-parse --git-dir)/index.lock")]
#[case::of_the_branch("$(git rev-parse --git-common-dir)/refs/heads/ralph/a.lock")]
fn a_stale_lock_of_ralphs_own_is_cleared(#[case] lock: &str) {
    let world = one_task();
    world.always(&format!("touch a {lock}; finished"));

    world.run(exit::OK, IN_A_SLOT);

    assert!(world.has("a"));
}

#[test]
fn a_branch_that_the_owner_has_checked_out_is_not_worked_on() {
    let world = World::with_tasks("- {id: a, title: A, verify_cmd: 'false', max_retries: 0}");
    world.run(exit::STUCK, IN_A_SLOT);
    world.sh("git worktree add -q ../mine ralph/a");
    world.run(exit::OK, "ralph task retry a");

    assert_has(
        &world.run(exit::STUCK, IN_A_SLOT),
        &["ralph/a is checked out in"],
    );
}

#[test]
fn a_task_that_was_stopped_under_release_0_1_carries_on_in_its_worktree() {
    let world = World::with_tasks("- {id: a, title: A, verify_cmd: test -e half}");
    world.on_call(1, "touch half; gate never");
    let run = world.start(IN_A_SLOT);
    world.await_gate(1);
    run.kill();
    until("the run is over", || world.processes().is_empty());
    // That release named the folder after the task, and kept no records beside it.
    world.sh("w=$(dirname $(find ~ -name slot.1)); git worktree move $w/slot.1 $w/a; rm -r $w/*.json .git/ralph-branches");

    world.run(exit::OK, IN_A_SLOT);

    assert!(world.has("half"));
    assert_eq!(world.sh("git branch"), "* main");
}
