//! `ralph clean`.

use rstest::rstest;

use super::{BRANCH, finished_shop, worktree};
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
