//! What is merged from a task's worktree, and where work stays that cannot be merged.

use indoc::indoc;

use crate::kit::{World, assert_has, exit};

const WORK_IN_A_WORKTREE: &str = "ralph work --parallel 1";

#[test]
fn the_queue_file_is_never_merged_from_a_worktree() {
    let world = World::with_tasks(indoc! {"
        - {id: a, title: A}
        - {id: b, title: B}
    "});
    let start = world.sh("git rev-parse main");
    world.always(indoc! {"
        echo broken > tasks/queue.md
        git commit -qam queue
        touch work$n
        finished
    "});

    world.run(exit::OK, "ralph work --parallel");

    assert_eq!(world.task_statuses(), ["completed", "completed"]);
    assert_eq!(
        world.sh(&format!("git diff --name-only {start} main | xargs")),
        "work1 work2"
    );
}

#[test]
fn what_the_check_passed_with_lands_and_its_other_files_do_not() {
    let world = World::with_tasks(indoc! {"
        - id: a
          title: A
          verify_cmd: >-
            touch litter;
            [ -e lock ] || echo 1 > lock;
            cp lock generated;
            grep -q 2 lock
    "});
    world.sh("touch generated && git add generated && git commit -qm generated");
    // The pause gives the worker's `lock` a later time than the one that the first check wrote.
    world.always("sleep 0.05; echo 2 > lock; finished");

    world.run(exit::OK, WORK_IN_A_WORKTREE);

    assert_eq!(world.sh("git show main:lock"), "2");
    assert_eq!(world.sh("git show main:generated"), "2");
    assert_eq!(world.sh("git ls-tree main litter"), "");
}

#[test]
fn a_check_s_file_that_the_worker_changed_lands_though_more_checks_follow() {
    let world =
        World::with_tasks("- {id: a, title: A, verify_cmd: '[ -e lock ] || echo 1 > lock'}");
    world.on_call(1, "sleep 0.05; echo 2 > lock; touch a; going");
    world.always("finished");

    world.run(exit::OK, "ralph work --parallel 1 --verify-each-loop");

    assert_eq!(world.sh("git show main:lock"), "2");
}

#[test]
fn work_that_passes_only_with_an_ignored_file_does_not_end_well() {
    let world = World::with_tasks("- {id: a, title: A}");
    world.always("echo needed > .gitignore; touch needed; finished");

    let check = "test ! -e .gitignore || test -e needed";
    world.run(
        exit::STUCK,
        &format!("{WORK_IN_A_WORKTREE} --verify '{check}'"),
    );
}

#[test]
fn a_worktree_with_a_nested_repository_is_kept() {
    let world = World::with_tasks("- {id: a, title: A, max_retries: 0}");
    world.always(indoc! {"
        git init -q sub
        echo x > sub/f
        git -C sub add f
        git -C sub commit -qm x
        finished
    "});

    let console = world.run(exit::STUCK, WORK_IN_A_WORKTREE);

    assert_has(
        &console,
        &["repositories of their own", "its worktree is kept"],
    );
    assert_eq!(world.sh("cat $(find ~ -path '*/sub/f')"), "x");
}

#[test]
fn work_on_a_detached_head_is_kept_on_the_branch_of_its_task() {
    let world = World::with_tasks("- {id: b, title: B, max_retries: 0, verify_cmd: 'false'}");
    world.always("git checkout -q --detach; touch b; finished");

    world.run(exit::STUCK, WORK_IN_A_WORKTREE);

    assert_eq!(world.sh("git ls-tree --name-only ralph/b b"), "b");
}

#[test]
fn a_conflict_without_markers_is_not_passed_over() {
    let mut world = World::with_tasks("- {id: a, title: A, max_retries: 1}");
    world.set("CHECKOUT", world.root.clone().display());
    // The zero byte makes the file binary, and git writes no markers into such a file.
    world.sh(r"printf '\0start' > image && git add image && git commit -qm image");
    world.on_call(
        1,
        indoc! {r#"
            printf '\0mine' > image
            (cd "$CHECKOUT" && printf '\0theirs' > image && git commit -qm theirs image)
            finished
        "#},
    );
    world.always("finished");

    world.run(exit::STUCK, WORK_IN_A_WORKTREE);

    assert_eq!(world.read("image"), "\0theirs");
}
