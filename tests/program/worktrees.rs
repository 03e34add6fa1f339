//! `ralph work --parallel`.

use super::queue::{queue, states};
use crate::kit::assert_has;

#[test]
fn tasks_run_side_by_side_and_only_their_work_is_merged() {
    let world = queue("- {id: '../a; b', title: A}\n- {id: b, title: B}");
    world.always("test -e installed || exit; echo broken > tasks/queue.md; git commit -qam queue; gate go; touch work$n; finished");
    let run = world.start("ralph work --parallel --worktree-setup 'touch installed'");
    (1..=2).for_each(|call| world.await_gate(call));
    world.run(0, "ralph steer --task b 'only for b'");
    world.open_gate("go");
    run.ends(0);
    assert_eq!(states(&world), "completed completed");
    assert!(
        world.calls() == 3
            && world.prompt(3).contains("task: B")
            && world.prompt(3).contains("only for b")
    );
    assert_eq!(world.sh("git ls-tree --name-only main | xargs; git diff --stat $(git rev-list --max-parents=0 main) main tasks; git branch | xargs; git worktree list | wc -l | xargs"), "tasks work1 work2 work3\n* main\n1");
}

#[test]
fn work_that_cannot_land_stays_on_its_branch_and_the_user_s_is_untouched() {
    let world = queue("- {id: mine, title: M}");
    world.write("mine", "not committed");
    assert_has(
        &world.run(3, "ralph work --parallel 1"),
        &["its work is on the branch ralph/mine"],
    );
    assert_eq!(
        world.sh(
            "cat mine; echo; git ls-tree --name-only ralph/mine mine; git rev-list --count main"
        ),
        "not committed\nmine\n1"
    );
    world.sh("rm mine");
    world.run(0, "ralph task retry mine");
    world.run(0, "ralph work --parallel 1");
    assert!(world.has("mine"));
}

#[test]
fn a_stopped_task_resumes_in_its_worktree() {
    let world = queue("- {id: a, title: A, verify_cmd: test -e half}");
    world.on_call(1, "touch half; gate never");
    let run = world.start("ralph work --parallel 1");
    world.await_gate(1);
    world.run(0, "ralph stop --now");
    run.ends(130);
    assert!(states(&world) == "pending" && !world.has("half"));
    world.run(0, "ralph work --parallel 1");
    assert!(world.has("half"));
}

#[test]
fn one_worker_s_usage_limit_holds_them_all() {
    let world = queue("- {id: a, title: A}\n- {id: b, title: B}");
    world.on_call(1, "gate go; going");
    world.on_call(
        2,
        &format!(
            "fails 'usage limit reached|{}'",
            chrono::Utc::now().timestamp() + 7200
        ),
    );
    let mut run = world.start("ralph work --parallel");
    run.await_output("usage limit is reached");
    world.open_gate("go");
    crate::kit::until("both wait", || {
        run.output().matches("usage limit is reached").count() == 2
    });
    assert_eq!(world.calls(), 2);
}

#[test]
fn a_detached_head_is_refused() {
    let world = queue("- {id: a, title: A}");
    world.sh("git checkout -q --detach");
    assert_has(
        &world.run(1, "ralph work --parallel"),
        &["HEAD is detached", "git switch"],
    );
}

#[test]
fn what_the_check_passed_with_is_what_lands() {
    let world = queue(
        "- {id: a, title: A, verify_cmd: 'touch litter; [ -e lock ] || echo 1 > lock; cp lock generated; grep -q 2 lock'}",
    );
    world.sh("touch generated && git add generated && git commit -qm generated");
    world.always("sleep 0.05; echo 2 > lock; finished");
    world.run(0, "ralph work --parallel 1");
    assert_eq!(
        world.sh("git show main:lock main:generated; git ls-tree main litter"),
        "2\n2"
    );

    let world = queue("- {id: a, title: A}");
    world.always("echo needed > .gitignore; touch needed; finished");
    world.run(
        3,
        "ralph work --parallel 1 --verify 'test ! -e .gitignore || test -e needed'",
    );
}

#[test]
fn a_nested_repository_or_a_detached_head_loses_no_work() {
    let world = queue(
        "- {id: a, title: A, max_retries: 0}\n- {id: b, title: B, max_retries: 0, verify_cmd: 'false'}",
    );
    world.on_call(
        1,
        "git init -q sub; echo x > sub/f; git -C sub add f; git -C sub commit -qm x; finished",
    );
    world.on_call(2, "git checkout -q --detach; touch b; finished");
    assert_has(
        &world.run(3, "ralph work --parallel 1"),
        &["repositories of their own", "its worktree is kept"],
    );
    assert_eq!(
        world.sh("cat $(find ~ -path '*/sub/f'); git ls-tree --name-only ralph/b b"),
        "x\nb"
    );
}

#[test]
fn a_conflict_without_markers_is_not_passed_over() {
    let world = queue("- {id: a, title: A, max_retries: 1}");
    world.sh("printf '\\0start' > image && git add image && git commit -qm image");
    world.always(&format!("[ $n = 1 ] && printf '\\0mine' > image && cd {} && printf '\\0theirs' > image && git commit -qm theirs image; finished", world.root.display()));
    world.run(3, "ralph work --parallel 1");
    assert_eq!(world.read("image"), "\0theirs");
}
