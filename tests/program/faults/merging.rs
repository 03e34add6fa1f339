//! A task is neither completed nor merged on a check that proves nothing.

use indoc::{formatdoc, indoc};
use rstest::rstest;

use super::run_to_one_of;
use crate::kit::{World, assert_has, exit, until};

const ONE_TASK: &str = "- {id: cart, title: Add the cart, max_retries: 1}";
const SOUND_PROGRAM: &str = "echo shop";

/// Makes a project whose `npm test` needs `node_modules`, which git ignores and a worktree lacks.
/// Without that folder, `npm` runs the given script. The worker adds a syntax error.
fn project_with_ignored_test_runner(without_node_modules: &str) -> World {
    let world = World::with_tasks(ONE_TASK);
    world.write(".gitignore", "node_modules/\n");
    world.write("ralph.toml", "verify = 'npm test'\n");
    world.write("app.sh", SOUND_PROGRAM);
    world.write("node_modules/runner", "sh -n app.sh");
    world.sh("git add -A && git commit -qm app");

    let npm = formatdoc! {"
        [ -d node_modules ] && exec sh node_modules/runner
        {without_node_modules}
    "};
    world.program("npm", &npm);
    world.always("echo '; if (' >> app.sh; finished");
    world
}

/// Makes a project whose check fails with two errors. Once the worker has written the file `cart`,
/// the check runs the given script instead.
fn project_with_red_baseline(after_the_task: &str) -> World {
    let world = World::with_tasks(ONE_TASK);
    world.write("ralph.toml", "verify = 'run-tests'\n");
    world.sh("git add -A && git commit -qm check");

    let check = formatdoc! {"
        if [ -e cart ]; then
            {after_the_task}
        fi
        echo 'FAIL: tax is wrong'
        echo 'FAIL: receipt is wrong'
        exit 1
    "};
    world.program("run-tests", &check);
    world
}

fn is_on_main(world: &World, file: &str) -> bool {
    let listing = world.sh(&format!("git ls-tree --name-only main {file}"));
    !listing.is_empty()
}

#[rstest]
#[case::not_found("jest")]
#[case::not_found_without_a_word("exit 127")]
#[case::not_executable("./app.sh")]
#[case::module_missing(r#"echo "Error: Cannot find module 'jest'"; exit 1"#)]
fn nothing_merges_when_the_check_cannot_start_in_the_worktree(#[case] without_node_modules: &str) {
    let world = project_with_ignored_test_runner(without_node_modules);

    run_to_one_of(
        &world,
        &[exit::STUCK, exit::ERROR],
        "ralph work --parallel 3",
    );

    assert_eq!(world.sh("git show main:app.sh"), SOUND_PROGRAM);
    assert_eq!(world.read("app.sh"), SOUND_PROGRAM);
    assert_ne!(world.task_statuses(), ["completed"]);
}

#[test]
fn a_task_in_the_checkout_is_not_completed_when_the_check_cannot_start() {
    let world = project_with_ignored_test_runner("jest");
    world.sh("rm -r node_modules");

    run_to_one_of(&world, &[exit::STUCK, exit::ERROR], "ralph work");

    assert_ne!(world.task_statuses(), ["completed"]);
}

#[test]
fn a_task_merges_once_worktree_setup_lets_the_check_start() {
    let world = project_with_ignored_test_runner("jest");
    let install = indoc! {"
        mkdir node_modules
        echo 'sh -n app.sh' > node_modules/runner
    "};
    world.program("install-modules", install);
    world.always("touch cart; finished");

    world.run(
        exit::OK,
        "ralph work --parallel 3 --worktree-setup install-modules",
    );

    assert!(is_on_main(&world, "cart"));
}

#[rstest]
#[case::killed("kill -KILL $$")]
#[case::crashed("ulimit -c 0; kill -SEGV $$")]
#[case::killed_after_an_old_error("echo 'FAIL: tax is wrong'; kill -KILL $$")]
#[case::its_child_killed("echo 'FAIL: tax is wrong'; exit 137")]
#[case::silent("exit 1")]
#[case::naming_no_error("echo 'Collecting tests'; exit 2")]
#[case::unable_to_start("exit 127")]
fn a_red_baseline_does_not_excuse_a_check_that_gives_no_results(
    #[case] after_the_task: &str,
    #[values("ralph work", "ralph work --parallel 1")] command: &str,
) {
    let world = project_with_red_baseline(after_the_task);

    world.run(exit::STUCK, command);

    assert_eq!(world.task_statuses(), ["verify_failed"]);
    assert!(!is_on_main(&world, "cart"));
}

#[test]
fn nothing_merges_when_the_check_fails_silently_both_before_and_after() {
    let world = World::with_tasks(ONE_TASK);

    let command = "ralph work --parallel 1 --verify 'exit 1'";
    run_to_one_of(&world, &[exit::STUCK, exit::ERROR], command);

    assert!(!is_on_main(&world, "cart"));
}

#[test]
fn a_red_baseline_does_not_excuse_a_check_that_runs_out_of_time() {
    let world = project_with_red_baseline("echo 'FAIL: tax is wrong'; sleep 600");

    world.run(
        exit::STUCK,
        "ralph work --parallel 1 --verify-timeout 2s --max-retries 0",
    );

    assert!(!is_on_main(&world, "cart"));
}

#[rstest]
#[case::the_same_errors(":")]
#[case::fewer_errors("echo 'FAIL: tax is wrong'; exit 1")]
fn a_task_merges_on_a_red_baseline_when_the_check_shows_only_old_errors(
    #[case] after_the_task: &str,
) {
    let world = project_with_red_baseline(after_the_task);

    world.run(exit::OK, "ralph work --parallel 1");

    assert!(is_on_main(&world, "cart"));
    assert_eq!(world.status()["outcome"], "unverified");
}

#[test]
fn a_check_that_fails_only_in_the_worktree_excuses_nothing() {
    let world = project_with_ignored_test_runner("echo 'FAIL: the fixtures are wrong'; exit 1");

    let console = world.run(exit::ERROR, "ralph work --parallel 3");

    assert_eq!(world.sh("git show main:app.sh"), SOUND_PROGRAM);
    assert_has(&console, &["set `worktree_setup`"]);
}

#[test]
fn a_fast_forward_that_was_cut_off_halfway_is_completed_by_the_next_run() {
    let world = World::with_tasks(ONE_TASK);
    world.always("echo new > a-first; echo new > b-second; finished");
    // Git writes the first file into the checkout, and then hangs on the second.
    let hold = "touch $FAKE/held; until [ -e $FAKE/go ]; do sleep 0.02; done; cat";
    world.program("hold", hold);
    world.sh("git config filter.slow.smudge hold");
    world.write(".git/info/attributes", "b-second filter=slow\n");
    let run = world.start("ralph work --parallel 1");
    until("git is held", || world.has("../fake/held"));
    world.run(exit::OK, "ralph stop --now");
    run.ends(exit::STOPPED);
    assert!(world.has("a-first") && !is_on_main(&world, "a-first"));
    world.open_gate("go");

    world.run(exit::OK, "ralph work --parallel 1");

    assert!(is_on_main(&world, "a-first") && is_on_main(&world, "b-second"));
    assert_eq!(world.calls(), 1);
}
