//! What a person does to Ralph's branch with git itself.

use rstest::rstest;

use super::{BRANCH, finished_shop, shop, subjects, worktree};
use crate::kit::{PLAN, World, assert_has, assert_lacks, exit};

const MERGE: &str = "git merge -q --no-ff -m by-hand $branch";
const SQUASH: &str = "git merge -q --squash $branch && git commit -qm by-hand";
const REBASE: &str = "git cherry-pick main..$branch";

fn merged_with(command: &str) -> World {
    let world = finished_shop();
    world.sh("touch own && git add own && git commit -qm own");
    world.sh(&format!("branch={BRANCH}; {command}"));
    world
}

#[rstest]
fn a_branch_that_is_merged_already_is_only_ticked_off(
    #[values(MERGE, SQUASH, REBASE)] command: &str,
    #[values("merge", "clean")] verb: &str,
) {
    let world = merged_with(command);
    let before = subjects(&world, "main");

    world.run(exit::OK, &format!("ralph {verb}"));

    assert_eq!(subjects(&world, "main"), before);
    assert_lacks(&world.read("@fix_plan.md"), &["[ ]"]);
}

#[test]
fn the_night_after_a_squash_merge_starts_from_the_owners_branch() {
    let world = merged_with(SQUASH);
    world.write("@fix_plan.md", format!("{PLAN}- [ ] write d\n"));

    world.run(exit::OK, "ralph --worktree");

    assert_eq!(subjects(&world, "main..ralph/write-d"), ["write d"]);
}

#[test]
fn a_merge_by_hand_that_has_broken_the_check_is_not_ticked_off() {
    let world = merged_with(&format!("{MERGE}; git rm -q b; git commit -qm lost"));

    assert_has(
        &world.run(exit::STUCK, "ralph merge"),
        &["FAIL: tests/b.sh"],
    );
}

#[test]
fn an_undo_after_a_merge_by_hand_takes_the_work_off_the_owners_branch() {
    let world = merged_with(MERGE);

    world.run(exit::OK, "ralph undo 2");

    assert!(world.has("a") && !world.has("b"));
}

#[test]
fn the_owners_commits_do_not_land_again_after_a_rebase() {
    let world = finished_shop();
    world.sh("touch own && git add own && git commit -qm own");
    let folder = worktree(&world);
    world.sh(&format!("git -C {folder} rebase -q --autostash main"));
    world.sh("git rm -q own && git commit -qm gone");

    world.run(exit::OK, "ralph merge");

    assert_eq!(
        subjects(&world, "main"),
        ["start", "own", "gone", "write a", "write b", "write c"]
    );
}

#[test]
fn a_pushed_branch_brings_no_commit_of_the_branch_that_it_started_on() {
    let world = shop();
    world.sh("git switch -qc feature && git commit -q --allow-empty -m feature");
    world.run(exit::OK, "ralph --worktree");
    world.sh(&format!("git update-ref refs/remotes/origin/x {BRANCH}"));
    world.sh("git switch -q main");

    world.run(exit::OK, "ralph merge");

    assert_lacks(&subjects(&world, "main").join(" "), &["feature"]);
}
