//! Submodules, monorepos, sparse checkouts and odd names.

use indoc::indoc;
use rstest::rstest;

use super::{IN_A_SLOT, files_on, one_task};
use crate::kit::{World, assert_has, exit};

fn add_submodule(world: &World) {
    world.sh(indoc! {"
        git init -q ../tax && cd ../tax && echo 19 > rate && git add -A && git commit -qm tax
        cd ../shop
        git -c protocol.file.allow=always submodule -q add ../tax vendor/tax
        git commit -qm submodule
    "});
}

#[rstest]
#[case::in_place("ralph --goal Tax")]
#[case::in_a_slot(IN_A_SLOT)]
fn work_in_a_submodule_is_proven_and_arrives(#[case] command: &str) {
    let world = one_task();
    add_submodule(&world);
    world.write("test.sh", "true\n");
    world.sh("git add -A && git commit -qm test");
    world.always("echo 20 > vendor/tax/rate; echo 'grep 20 vendor/tax/rate' > test.sh; finished");

    let console = world.run(exit::OK, &format!("{command} --verify 'sh test.sh'"));

    assert_has(&console, &["Verified"]);
    assert_eq!(world.read("vendor/tax/rate"), "20\n");
}

#[test]
fn two_tasks_can_work_in_one_submodule() {
    let world = World::with_tasks("- {id: a, title: A}\n- {id: b, title: B}");
    add_submodule(&world);
    world.always("gate go; touch vendor/tax/$RALPH_JOB; finished");
    let run = world.start("ralph work --parallel");
    world.await_gate(1);
    world.await_gate(2);
    world.open_gate("go");
    run.ends(exit::OK);

    assert_eq!(world.sh("git -C vendor/tax ls-files | xargs"), "a b rate");
    assert_eq!(world.sh("git status --porcelain vendor"), "");
    assert_eq!(
        world.sh("git -C vendor/tax worktree list | wc -l").trim(),
        "1"
    );
    assert_eq!(world.calls(), 2);
}

#[test]
fn a_failed_task_keeps_what_it_has_left_in_a_submodule() {
    let world = World::with_tasks("- {id: a, title: A, verify_cmd: 'false', max_retries: 0}");
    add_submodule(&world);
    world.always("echo 20 > vendor/tax/rate; finished");

    world.run(exit::STUCK, IN_A_SLOT);

    world.sh("git -C vendor/tax gc -q --prune=now");
    assert_eq!(
        world.sh("git -C vendor/tax show $(git rev-parse ralph/a:vendor/tax):rate"),
        "20"
    );
    assert_eq!(world.read("vendor/tax/rate"), "19\n");
}

#[test]
fn a_submodule_that_the_checkout_lacks_is_cloned() {
    let world = one_task();
    add_submodule(&world);
    world.sh("git submodule -q deinit --all; git config --global protocol.file.allow always");
    world.always("cp vendor/tax/rate a; finished");

    let console = world.run(exit::OK, IN_A_SLOT);

    assert_eq!(world.read("a"), "19\n", "{console}");
}

#[test]
fn a_rollback_restores_the_files_of_a_submodule() {
    let world = one_task();
    add_submodule(&world);
    world.write("vendor/tax/rate", "mine");
    world.always("rm vendor/tax/rate; finished");
    world.run(exit::OK, "ralph --goal Tax");

    world.run(exit::OK, "ralph --rollback 1");

    assert_eq!(world.read("vendor/tax/rate"), "mine");
}

/// Makes a monorepo, and enters its package `app`, whose test reads the package `tax`.
fn monorepo() -> World {
    let queue = "tasks:\n- {id: t, title: T}\n";
    let mut world = World::repository(&[
        ("app/test.sh", "grep -q . ../tax/rate\n"),
        ("app/tasks/queue.md", queue),
        ("tax/rate", "19\n"),
        ("tax/tasks/queue.md", queue),
    ]);
    world.root.push("app");
    world
}

#[rstest]
#[case::in_place("ralph --goal Tax")]
#[case::in_a_slot(IN_A_SLOT)]
fn work_in_another_package_of_a_monorepo_is_proven(#[case] command: &str) {
    let world = monorepo();
    world.always("echo 20 > ../tax/rate; echo 'grep 20 ../tax/rate' >> test.sh; finished");

    let console = world.run(exit::OK, &format!("{command} --verify 'sh test.sh'"));

    assert_has(&console, &["Verified"]);
    assert_eq!(world.sh("cat ../tax/rate"), "20");
}

#[test]
fn a_rollback_restores_another_package_of_a_monorepo() {
    let world = monorepo();
    world.always("echo 20 > ../tax/rate; touch ../tax/new; finished");
    world.run(exit::OK, "ralph --goal Tax");

    world.run(exit::OK, "ralph --rollback 1");

    assert_eq!(world.sh("git status --porcelain"), "");
}

#[test]
fn two_projects_of_one_repository_never_share_a_branch() {
    let mut world = monorepo();
    world.on_call(1, "touch first; finished");
    world.on_call(2, "touch second; finished");
    world.run(
        exit::STUCK,
        &format!("{IN_A_SLOT} --max-retries 0 --verify 'test ! -e first'"),
    );

    world.root.set_file_name("tax");
    world.run(exit::OK, IN_A_SLOT);

    assert_eq!(world.sh("git diff --name-only main^ main"), "tax/second");
    assert_eq!(world.sh("git diff --name-only main^ ralph/t"), "app/first");
}

#[rstest]
fn a_sparse_checkout_loses_no_file(#[values("", "--sparse-index")] option: &str) {
    let world = one_task();
    world.write("far/kept", "");
    world.sh(&format!(
        "git add -A; git commit -qm far; git sparse-checkout set {option} tasks"
    ));
    world.always("mkdir -p new; touch a new/b; finished");

    world.run(exit::OK, IN_A_SLOT);

    assert_eq!(files_on(&world, "main"), "a far/kept new/b tasks/queue.md");
}

#[cfg(target_os = "linux")]
#[rstest]
fn a_folder_that_is_named_in_latin_1_works(#[values("ralph", "ralph --worktree")] command: &str) {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let mut world = super::shop();
    let renamed = world.root.with_file_name(OsStr::from_bytes(b"caf\xe9"));
    std::fs::rename(&world.root, &renamed).unwrap();
    world.root = renamed;
    world.on_call(
        1,
        r#"hook PreToolUse 'git push'; d=$(printf 'th\351'); mkdir $d; touch $d/x; going"#,
    );

    assert_has(&world.run(exit::OK, command), &["Verified"]);

    assert_has(&world.hook_answers(1), &["deny"]);
}
