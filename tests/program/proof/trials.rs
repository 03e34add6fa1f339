//! The files during a trial, and after whatever ends one.

use nix::sys::signal::{self, Signal};

use super::{NO, green_shop};
use crate::kit::{Running, World, assert_has, exit, until};

const OLD_CODE: &str = "cat \"prices/$1\"\n\n\n\n\n# The end\n";
const NEW_CODE: &str = "[ $1 = tax ] && echo 20 && exit\ncat \"prices/$1\"\n\n\n\n\n# The end\n";

/// Starts a run, and holds it in the trial in which `shop.sh` is old.
fn held_in_a_trial() -> (World, Running) {
    let world = green_shop(&["Add the tax"]);
    world.write("shop.sh", OLD_CODE);
    world.write("../fake/new", NEW_CODE);
    let waits = "if [ -e tests/tax.sh ] && ! grep -q tax shop.sh; then\n\
                 touch $FAKE/held; until [ -e $FAKE/go ]; do sleep 0.02; done; fi\n";
    world.write("tests/wait.sh", waits);
    world.sh("git add -A && git commit -qm wait");
    world.works(
        &["cp $FAKE/new shop.sh; write_test tax 20; tick; finished"],
        NO,
    );

    let run = world.start("ralph");
    until("the trial is held", || world.has("../fake/held"));
    assert_eq!(world.read("shop.sh"), OLD_CODE);
    (world, run)
}

#[test]
fn the_status_says_that_a_trial_is_running() {
    let (world, _run) = held_in_a_trial();

    let status = world.run(exit::OK, "ralph --status");

    assert_has(&status, &["Trial", "the new tests on the old code"]);
    assert_eq!(world.proof()["in_trial"], true);
}

#[test]
fn a_stop_puts_the_files_back() {
    let (world, run) = held_in_a_trial();

    run.signal(Signal::SIGINT);
    run.ends(exit::STOPPED);

    assert_eq!(world.read("shop.sh"), NEW_CODE);
}

#[test]
fn after_a_kill_the_keeper_puts_the_files_back() {
    let (world, run) = held_in_a_trial();

    run.kill();
    world.await_no_process();

    assert_eq!(world.read("shop.sh"), NEW_CODE);
}

#[test]
fn after_a_power_cut_the_next_command_puts_the_files_back() {
    let (world, run) = held_in_a_trial();
    // They are frozen first, so that none can see another die.
    for signal in [Signal::SIGSTOP, Signal::SIGKILL] {
        for (process, _) in world.processes() {
            let _ = signal::kill(process, signal);
        }
    }
    run.kill();
    world.await_no_process();
    assert_eq!(world.read("shop.sh"), OLD_CODE);

    world.run(exit::OK, "ralph --status");

    assert_eq!(world.read("shop.sh"), NEW_CODE);
}

#[test]
fn a_save_during_a_trial_is_merged_onto_the_new_version() {
    let (world, run) = held_in_a_trial();

    world.write("shop.sh", OLD_CODE.replace("The end", "Mine"));
    world.open_gate("go");
    let console = run.ends(exit::OK);

    assert_has(&console, &["Verified", "shop.sh changed during a trial"]);
    assert_eq!(world.read("shop.sh"), NEW_CODE.replace("The end", "Mine"));
}

#[test]
fn a_save_that_conflicts_is_kept_beside_the_new_version_for_a_person() {
    let (world, run) = held_in_a_trial();
    let mine = OLD_CODE.replace("cat", "head");

    world.write("shop.sh", &mine);
    world.open_gate("go");
    let console = run.ends(exit::NEEDS_REVIEW);

    assert_has(&console, &["shop.sh.ralph-conflict"]);
    assert_eq!(world.read("shop.sh"), NEW_CODE);
    assert_eq!(world.read("shop.sh.ralph-conflict"), mine);
    assert_eq!(world.calls(), 1);
}

#[test]
fn a_conflict_from_before_a_kill_still_needs_a_person() {
    let (world, run) = held_in_a_trial();
    world.write("shop.sh", OLD_CODE.replace("cat", "head"));
    run.kill();
    world.open_gate("go");

    world.run(exit::NEEDS_REVIEW, "ralph");
    world.sh("rm shop.sh.ralph-conflict");
    world.run(exit::OK, "ralph");
}

#[test]
fn a_check_that_rewrites_a_file_each_time_still_comes_to_an_end() {
    let world = green_shop(&["Add the tax"]);
    world.write("tests/count.sh", "cp $FAKE/checks runs\n");
    world.sh("touch runs && git add -A && git commit -qm count");
    world.works(&["set_price tax 20; write_test tax 20; tick; finished"], NO);

    let (_, console) = world.start("ralph").outcome();

    assert!(world.checks_run() < 20, "{console}");
}
