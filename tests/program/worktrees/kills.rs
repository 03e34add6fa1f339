//! Every process is killed at once, git and the keepers among them.

use std::time::Instant;

use super::{BRANCH, IN_A_SLOT, files_on, finished_shop, one_task, shop, subjects};
use crate::kit::{World, assert_has, assert_lacks, exit, kills, until};

/// Has git hang when it writes the file `held` in a folder that matches, until the gate `go` opens.
fn hold_git_in(world: &World, folder: &str) {
    let hold = "touch $FAKE/held; until [ -e $FAKE/go ]; do sleep 0.02; done";
    world.program(
        "hold",
        &format!("case $PWD in {folder}) {hold};; esac; cat"),
    );
    world.sh("git config filter.slow.smudge hold");
    world.write(".git/info/attributes", "held filter=slow\n");
}

fn kill_all_when_git_is_held(world: &World, command: &str) {
    let run = world.start(command);
    until("git is held", || world.has("../fake/held"));
    world.kill_every_process();
    run.kill();
    world.open_gate("go");
}

#[test]
fn a_half_made_worktree_is_never_used() {
    let world = one_task();
    world.sh("touch held later && git add -A && git commit -qm files");
    hold_git_in(&world, "*slot*");
    world.always("touch a; git add -A; git commit -qm all; finished");
    kill_all_when_git_is_held(&world, IN_A_SLOT);

    world.run(exit::OK, IN_A_SLOT);

    assert_eq!(files_on(&world, "main"), "a held later tasks/queue.md");
}

#[test]
fn a_half_done_fast_forward_is_completed_by_the_next_start() {
    let world = one_task();
    hold_git_in(&world, "*shop");
    world.always("echo 1 | tee a held later >/dev/null; finished");
    kill_all_when_git_is_held(&world, IN_A_SLOT);

    world.run(exit::OK, IN_A_SLOT);

    assert_eq!(
        world.sh("git status --porcelain a held later; cat a held later | xargs"),
        "1 1 1"
    );
    assert_eq!(world.calls(), 1);
}

#[test]
fn ralph_stop_ends_what_has_outlived_its_keeper() {
    let world = shop();
    world.always("setsid sleep 600 & gate never");
    let run = world.start("ralph");
    world.await_gate(1);
    world.kill_processes_named("ralph");
    run.kill();

    world.run(exit::OK, "ralph stop");

    world.await_no_process();
}

/// Kills all at seeded moments within the time that a command takes, each time in a new world.
fn kill_at_any_moment(new_world: fn() -> World, command: &str, carry_on: fn(&World)) {
    let world = new_world();
    let start = Instant::now();
    world.run(exit::OK, command);
    let undisturbed = start.elapsed();

    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..kills().div_ceil(4) {
        let world = new_world();
        let run = world.start(command);
        std::thread::sleep(undisturbed.mul_f64(random.f64()));
        world.kill_every_process();
        run.kill();
        carry_on(&world);
    }
}

/// Runs a verb again. If the one that was killed has got far enough, nothing is left for it to do.
fn once_more(world: &World, command: &str, if_done: &str) {
    let (code, output) = world.start(command).outcome();
    assert!(code == exit::OK || output.contains(if_done), "{output}");
}

#[test]
fn every_restart_after_a_kill_leaves_each_item_on_its_own_branch() {
    kill_at_any_moment(shop, "ralph --worktree", |world| {
        world.run(exit::OK, "ralph --worktree");

        let changed = world.sh(&format!("git diff --name-only main {BRANCH} | xargs"));
        assert_eq!(changed, "a b c index tests/a.sh tests/b.sh tests/c.sh");
        assert_lacks(&subjects(world, BRANCH).join(" "), &["wip", "Unfinished"]);
    });
}

#[test]
fn every_restart_after_a_kill_completes_the_undo() {
    kill_at_any_moment(finished_shop, "ralph redo 2 again", |world| {
        once_more(world, "ralph redo 2 again", "no work for `2`");

        assert_eq!(world.status()["messages_waiting"], 1);
        world.run(exit::OK, "ralph merge");
        assert_eq!(subjects(world, "main"), ["start", "write a", "write c"]);
        assert_has(&world.read("@fix_plan.md"), &["[ ] write b"]);
    });
}

#[test]
fn every_restart_after_a_kill_completes_the_undo_in_place() {
    fn new_world() -> World {
        let world = shop();
        world.run(exit::OK, "ralph");
        world
    }

    kill_at_any_moment(new_world, "ralph redo 2 again", |world| {
        once_more(world, "ralph redo 2 again", "no work for `2`");

        assert_eq!(world.status()["messages_waiting"], 1);
        assert_eq!(world.read("index"), "start\na\nc\n");
        assert_has(&world.read("@fix_plan.md"), &["[ ] write b"]);
    });
}

#[test]
fn every_restart_after_a_kill_completes_the_merge() {
    fn new_world() -> World {
        let world = finished_shop();
        world.sh("git commit -q --allow-empty -m own");
        world
    }

    kill_at_any_moment(new_world, "ralph merge", |world| {
        once_more(world, "ralph merge", "no branch");

        assert_eq!(subjects(world, "main").len(), 5);
        assert_eq!(world.sh("git status --porcelain"), " M @fix_plan.md");
        assert_lacks(&world.read("@fix_plan.md"), &["[ ]"]);
    });
}

#[test]
fn every_restart_after_a_kill_completes_the_clean() {
    fn new_world() -> World {
        let world = finished_shop();
        world.run(exit::OK, "ralph merge");
        world
    }

    kill_at_any_moment(new_world, "ralph clean", |world| {
        world.run(exit::OK, "ralph clean");

        assert_eq!(world.sh("git branch; find ~ -name check.sh"), "* main");
    });
}
