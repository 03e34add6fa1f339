//! `ralph clean`.

use rstest::rstest;

use super::{BRANCH, WORKER, finished_shop, shop, worktree};
use crate::kit::{World, assert_has, exit};

fn leftovers(world: &World) -> String {
    world.sh("git branch --list 'ralph/*'; git worktree list | tail -n +2; find ~ -name check.sh")
}

#[test]
fn what_has_been_merged_is_removed() {
    let world = finished_shop();
    world.sh("git commit -q --allow-empty -m own");
    world.run(exit::OK, "ralph merge");

    assert_has(&world.run(exit::OK, "ralph clean"), &["Removed", BRANCH]);

    assert_eq!(leftovers(&world), "");
}

#[test]
fn a_dry_run_only_lists() {
    let world = finished_shop();
    world.run(exit::OK, "ralph merge");
    let before = leftovers(&world);

    assert_has(&world.run(exit::OK, "ralph clean --dry-run"), &[BRANCH]);

    assert_eq!(leftovers(&world), before);
}

#[test]
fn a_branch_that_is_not_merged_is_kept() {
    let world = finished_shop();
    let before = leftovers(&world);

    assert_has(&world.run(exit::OK, "ralph clean"), &["Kept", "not merged"]);

    assert_eq!(leftovers(&world), before);
}

#[rstest]
fn what_a_person_has_added_since_the_merge_is_kept(
    #[values("", "git add own; git commit -qm own")] then: &str,
) {
    let world = finished_shop();
    let folder = worktree(&world);
    world.run(exit::OK, "ralph merge");
    world.sh(&format!("cd {folder}; touch own; {then}"));

    world.run(exit::OK, "ralph clean");

    world.sh(&format!("test -e {folder}/own"));
}

#[test]
fn work_that_was_merged_into_a_branch_that_is_gone_is_kept() {
    let world = finished_shop();
    world.sh("git switch -qc trial");
    world.run(exit::OK, "ralph merge");
    world.sh("git switch -q main && git branch -qD trial");

    assert_has(&world.run(exit::OK, "ralph clean"), &["Kept", "not merged"]);
}

#[test]
fn a_commit_on_no_branch_keeps_its_worktree() {
    let world = finished_shop();
    let folder = worktree(&world);
    world.run(exit::OK, "ralph merge");
    world.sh(&format!(
        "cd {folder}; git switch -qd; git commit -q --allow-empty -m own"
    ));

    assert_has(&world.run(exit::OK, "ralph clean"), &["Kept", "not merged"]);
}

#[test]
fn an_edit_to_a_copied_file_outlives_a_restart_and_its_worktree() {
    let world = shop();
    world.sh("echo .env >> .git/info/exclude; echo A=1 > .env");
    world.on_call(1, &format!("echo B=2 >> .env\n{WORKER}"));
    let console = world.run(exit::BUDGET, "ralph --worktree --max-loops 1");
    world.run(exit::OK, "ralph");
    world.run(exit::OK, "ralph merge");

    world.run(exit::OK, "ralph clean");

    assert_has(&console, &["your own copy lacks the edit"]);
    assert_eq!(world.sh("find ~ -name .env | xargs cat"), "A=1\nB=2");
}

#[test]
fn a_branch_is_given_up_as_the_manual_says() {
    let world = finished_shop();
    let folder = worktree(&world);
    world.sh(&format!(
        "git worktree remove --force {folder}; git branch -qD {BRANCH}"
    ));

    world.run(exit::OK, "ralph clean");

    assert_eq!(leftovers(&world), "");
}
