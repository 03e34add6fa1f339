//! `ralph undo` and `ralph redo`.

use rstest::rstest;

use super::{BRANCH, IN_A_SLOT, WORKER, finished_shop, shop, subjects, worktree};
use crate::kit::{World, assert_has, exit};

const WITHOUT_B: &str = "- [x] write a\n- [ ] write b\n- [x] write c\n";

#[test]
fn an_undo_and_a_merge_leave_the_other_items_on_the_owners_branch() {
    let world = finished_shop();

    world.run(exit::OK, "ralph undo 2");
    world.run(exit::OK, "ralph merge");

    assert_eq!(subjects(&world, "main"), ["start", "write a", "write c"]);
    assert_eq!(world.read("index"), "start\na\nc\n");
    assert_has(&world.read("@fix_plan.md"), &[WITHOUT_B]);
}

#[test]
fn an_item_that_has_been_merged_is_reverted() {
    let world = finished_shop();
    world.run(exit::OK, "ralph merge");

    world.run(exit::OK, "ralph undo 2");

    assert_eq!(
        subjects(&world, "-2 main"),
        ["write c", "Revert \"write b\""]
    );
    assert_has(&world.read("@fix_plan.md"), &[WITHOUT_B]);
    assert!(!world.has("b"));
}

#[test]
fn work_that_was_done_in_place_is_taken_out_of_the_files() {
    let world = shop();
    world.run(exit::OK, "ralph");
    world.sh("echo mine >> index");

    world.run(exit::OK, "ralph undo 2");

    assert_eq!(world.read("index"), "start\na\nc\nmine\n");
    assert_has(&world.read("@fix_plan.md"), &[WITHOUT_B]);
}

#[rstest]
fn a_task_is_undone_by_its_id(#[values(IN_A_SLOT, "ralph work")] command: &str) {
    let world = World::with_tasks("- {id: a, title: A}\n- {id: b, title: B}");
    world.run(exit::OK, command);

    world.run(exit::OK, "ralph undo a");

    assert_eq!(world.task_statuses(), ["pending", "completed"]);
    assert!(!world.has("a") && world.has("b"));
}

#[test]
fn a_redo_tells_the_worker_why() {
    let world = finished_shop();

    world.run(exit::OK, "ralph redo 2 'use capitals'");
    world.run(exit::OK, "ralph");

    assert_has(&world.prompt(4), &["write b", "use capitals"]);
    assert_eq!(
        subjects(&world, &format!("main..{BRANCH}")),
        ["write a", "write c", "write b"]
    );
}

#[test]
fn items_that_share_a_commit_go_together_and_that_is_said() {
    let world = shop();
    world.on_call(1, &format!("({WORKER}) >/dev/null\n{WORKER}"));
    world.run(exit::OK, "ralph --worktree");

    let output = world.run(exit::OK, "ralph undo 2");

    assert_has(
        &output,
        &["share a commit", "item 1, write a", "item 2, write b"],
    );
    assert_eq!(world.status()["plan"]["done"], 1);
}

#[test]
fn an_undo_that_breaks_a_later_item_says_so() {
    let world = shop();
    world.on_call(3, &format!("echo 'test -e b' > tests/needs-b.sh\n{WORKER}"));
    world.run(exit::OK, "ralph --worktree");

    assert_has(
        &world.run(exit::STUCK, "ralph undo 2"),
        &["FAIL: tests/needs-b.sh"],
    );
}

#[test]
fn an_item_whose_lines_a_later_one_has_changed_is_refused() {
    let world = shop();
    world.on_call(3, &format!("echo changed > b\n{WORKER}"));
    world.run(exit::OK, "ralph --worktree");

    assert_has(
        &world.run(exit::ERROR, "ralph undo 2"),
        &["later work", "in b;"],
    );

    assert_eq!(subjects(&world, &format!("main..{BRANCH}")).len(), 3);
}

#[test]
fn a_persons_edit_in_the_worktree_is_not_overwritten() {
    let world = finished_shop();
    let file = format!("{}/b", worktree(&world));
    world.sh(&format!("echo mine > {file}"));

    assert_has(
        &world.run(exit::ERROR, "ralph undo 2"),
        &["uncommitted changes (b)"],
    );

    assert_eq!(world.sh(&format!("cat {file}")), "mine");
}

#[test]
fn an_item_is_not_undone_twice() {
    let world = finished_shop();
    world.run(exit::OK, "ralph undo 3");

    assert_has(
        &world.run(exit::ERROR, "ralph undo 3"),
        &["no work for `3`"],
    );
}
