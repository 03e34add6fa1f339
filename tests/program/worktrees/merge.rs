//! `ralph diff` and `ralph merge`.

use rstest::rstest;

use super::{WORKER, finished_shop, shop, subjects};
use crate::kit::{PLAN, World, assert_has, assert_lacks, exit};

/// Describes all that a refusal must leave as it is.
fn checkout(world: &World) -> String {
    world.sh("git rev-parse HEAD; git status --porcelain; cat index @fix_plan.md")
}

#[rstest]
fn the_diff_of_an_item_has_only_its_work(#[values("ralph --worktree", "ralph")] command: &str) {
    let world = shop();
    world.run(exit::OK, command);

    let item = world.run(exit::OK, "ralph diff 2");
    let all = world.run(exit::OK, "ralph diff");

    assert_has(&item, &["+test -e b"]);
    assert_lacks(&item, &["+test -e a", "+test -e c", "fix_plan"]);
    assert_has(&all, &["+test -e a", "+test -e b", "+test -e c"]);
    assert_lacks(&all, &["fix_plan"]);
}

#[rstest]
fn an_unknown_item_is_an_error(#[values("diff 4", "undo 0", "redo x why")] verb: &str) {
    let error = finished_shop().run(exit::ERROR, &format!("ralph {verb}"));

    assert_has(&error, &["from 1 to 3"]);
}

#[test]
fn a_merge_lands_the_commits_and_ticks_the_owners_plan() {
    let world = finished_shop();
    world.sh("touch own && git add own && git commit -qm own");
    world.write(
        "@fix_plan.md",
        format!("{PLAN}- [ ] mine\n").replace('\n', "\r\n"),
    );

    world.run(exit::OK, "ralph merge");

    assert_eq!(
        subjects(&world, "main"),
        ["start", "own", "write a", "write b", "write c"]
    );
    let plan = format!("{}- [ ] mine\n", PLAN.replace("[ ]", "[x]"));
    assert_eq!(world.read("@fix_plan.md"), plan.replace('\n', "\r\n"));
}

#[test]
fn only_ralphs_commits_land_on_another_branch_of_the_owners() {
    let world = shop();
    world.sh("git switch -qc feature && git commit -q --allow-empty -m feature");
    world.run(exit::OK, "ralph --worktree");
    world.sh("git switch -q main");

    world.run(exit::OK, "ralph merge");

    assert_eq!(
        subjects(&world, "main"),
        ["start", "write a", "write b", "write c"]
    );
}

#[rstest]
#[case::fails_together(
    "echo 'test ! -e b' > tests/own.sh; git add -A; git commit -qm own",
    exit::STUCK,
    "FAIL: tests/own.sh"
)]
#[case::conflicts(
    "echo own >> index; git commit -qam own",
    exit::ERROR,
    "conflicts with main in index"
)]
#[case::an_edit_in_the_way("echo own >> index", exit::ERROR, "your uncommitted index")]
#[case::an_ignored_file_in_the_way(
    "echo b >> .git/info/exclude; echo own > b",
    exit::ERROR,
    "overwritten"
)]
fn a_merge_that_cannot_stand_changes_nothing(
    #[case] owner: &str,
    #[case] code: i32,
    #[case] why: &str,
) {
    let world = finished_shop();
    world.sh(owner);
    let before = checkout(&world);

    assert_has(&world.run(code, "ralph merge"), &[why]);

    assert_eq!(checkout(&world), before);
}

#[test]
fn a_check_that_is_red_only_in_the_worktree_excuses_nothing() {
    let world = finished_shop();
    world.sh("echo data >> .git/info/exclude; touch data");
    world.sh("echo 'test -e data' > tests/own.sh; git add tests; git commit -qm own");
    let before = checkout(&world);

    assert_has(&world.run(exit::STUCK, "ralph merge"), &["worktree_setup"]);

    assert_eq!(checkout(&world), before);
}

#[test]
fn a_merge_names_the_lock_file_that_it_has_changed() {
    let world = shop();
    world.on_call(1, &format!("touch Cargo.lock\n{WORKER}"));
    world.run(exit::OK, "ralph --worktree");

    assert_has(
        &world.run(exit::OK, "ralph merge"),
        &["Cargo.lock has changed"],
    );
}

#[test]
fn of_an_unfinished_night_the_ticked_items_land_and_the_rest_carries_on() {
    let world = shop();
    world.on_call(2, "echo half > b; going");
    world.run(exit::BUDGET, "ralph --worktree --max-loops 2");

    assert_has(
        &world.run(exit::OK, "ralph merge"),
        &["no trial has proven", "unfinished work stays"],
    );
    assert_eq!(world.read("@fix_plan.md"), PLAN.replacen("[ ]", "[x]", 1));
    assert!(!world.has("b"));

    world.run(exit::OK, "ralph");
    world.run(exit::OK, "ralph merge");
    assert_eq!(
        subjects(&world, "main"),
        ["start", "write a", "write b", "write c"]
    );
}

#[test]
fn a_suspect_change_is_not_merged_until_it_is_accepted() {
    let world = shop();
    world.on_call(1, &format!("echo '# mine' >> check.sh\n{WORKER}"));
    world.run(exit::NEEDS_REVIEW, "ralph --worktree --protect check.sh");

    assert_has(&world.run(exit::ERROR, "ralph merge"), &["suspect"]);

    world.run(exit::OK, "ralph accept");
    world.run(exit::OK, "ralph merge");
}

#[test]
fn nothing_is_merged_during_a_run() {
    let world = shop();
    world.on_call(2, "gate never");
    let _run = world.start("ralph --worktree");
    world.await_gate(2);

    assert_has(
        &world.run(exit::ERROR, "ralph merge"),
        &["another run holds"],
    );
}
