//! `ralph undo` and `ralph redo`.

use indoc::indoc;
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

#[test]
fn an_item_that_a_waiting_branch_builds_on_is_refused() {
    let world = shop();
    world.on_call(2, "echo half > b; going");
    world.run(exit::BUDGET, "ralph --worktree --max-loops 2");
    world.run(exit::OK, "ralph merge");

    assert_has(&world.run(exit::ERROR, "ralph undo 1"), &["builds on this"]);
}

#[test]
fn an_open_item_does_not_stand_for_one_of_an_earlier_plan() {
    let world = finished_shop();
    world.run(exit::OK, "ralph merge");
    world.write("@fix_plan.md", "- [ ] write a manual\n");

    assert_has(
        &world.run(exit::ERROR, "ralph undo 1"),
        &["no work for `1`"],
    );
}

#[test]
fn a_second_undo_of_a_task_leaves_the_owners_new_file() {
    let world = World::with_tasks("- {id: a, title: A}");
    world.always("touch a; finished");
    world.run(exit::OK, IN_A_SLOT);
    world.run(exit::OK, "ralph undo a");
    world.sh("touch a");

    world.run(exit::ERROR, "ralph undo a");

    assert!(world.has("a"));
}

#[test]
fn a_task_that_has_landed_is_not_looked_for_on_the_branch_of_one_that_failed() {
    let world = World::with_tasks(
        "- {id: a, title: A}\n- {id: b, title: B, max_retries: 0, verify_cmd: 'test ! -e a'}",
    );
    world.always(indoc! {r#"
        [ $RALPH_JOB = a ] || until [ -e "$RALPH_CHECKOUT/a" ]; do sleep 0.05; done
        touch $RALPH_JOB; finished
    "#});
    world.run(exit::STUCK, "ralph work --parallel 2");

    world.run(exit::OK, "ralph undo a");

    assert!(!world.has("a"));
}

#[test]
fn a_file_keeps_its_mode_and_its_line_ends_through_an_undo_in_place() {
    let world = shop();
    world.run(exit::OK, "ralph");
    world.write(".git/info/attributes", "index text\n");
    world.write("index", "start\r\na\r\nb\r\nc\r\n");
    world.sh("chmod 600 index");

    world.run(exit::OK, "ralph undo 2");

    assert_eq!(world.read("index"), "start\r\na\r\nc\r\n");
    assert_eq!(world.sh("find index -perm 600"), "index");
}
