//! A command of the user's that takes long holds up neither a stop nor any other job.

use indoc::indoc;
use nix::sys::signal::Signal;
use rstest::rstest;

use crate::kit::{Running, World, exit, until};

/// A command that lasts until the test opens the gate `go`.
const HOLD: &str = indoc! {"
    touch $FAKE/held
    until [ -e $FAKE/go ]; do sleep 0.02; done
"};

/// No time limit ends the held command while a test waits.
const PATIENT_SETTINGS: &str = "hook_timeout = '10m'\n";

/// Starts a command line in a project with a plan and one task, and waits until it runs `hold`.
fn start_and_await_hold(line: &str) -> (World, Running) {
    let world = World::project();
    world.write("ralph.toml", PATIENT_SETTINGS);
    world.write(
        "tasks/queue.md",
        "tasks:\n- {id: cart, title: Add the cart}\n",
    );
    world.program("hold", HOLD);
    world.always("hook PreToolUse; hook PostToolUse; step");

    let run = world.start(line);
    until("the command is held", || world.has("../fake/held"));
    (world, run)
}

/// The gate stays shut, so the run can end only by ending the held command.
#[track_caller]
fn assert_stops(world: &World, run: Running) {
    world.await_no_process();
    run.ends(exit::STOPPED);
    assert_eq!(world.status()["outcome"], "stopped");
}

#[rstest]
#[case::on_start("ralph --on-start hold")]
#[case::before_loop("ralph --before-loop hold")]
#[case::after_loop("ralph --after-loop hold")]
#[case::on_wait("ralph --calls 1 --on-wait hold")]
#[case::before_loop_of_a_parallel_task("ralph work --parallel 2 --before-loop hold")]
#[case::generate("ralph work --continuous --generate hold")]
fn stop_now_ends_a_hook(#[case] command: &str) {
    let (world, run) = start_and_await_hold(command);

    world.run(exit::OK, "ralph stop --now");

    assert_stops(&world, run);
}

#[rstest]
#[case::before_tool("ralph --before-tool hold")]
#[case::after_tool("ralph --after-tool hold")]
#[case::verify("ralph --verify hold")]
#[case::worktree_setup("ralph work --parallel 2 --worktree-setup hold")]
fn stop_now_ends_a_tool_hook_or_a_check(#[case] command: &str) {
    let (world, run) = start_and_await_hold(command);

    world.run(exit::OK, "ralph stop --now");

    assert_stops(&world, run);
}

#[rstest]
#[case::before_loop("ralph --before-loop hold")]
#[case::generate("ralph work --continuous --generate hold")]
fn a_signal_ends_a_hook(
    #[case] command: &str,
    #[values(Signal::SIGINT, Signal::SIGTERM)] signal: Signal,
) {
    let (world, run) = start_and_await_hold(command);

    run.signal(signal);

    assert_stops(&world, run);
}

/// Starts a run in which git hangs, in a filter, on the file that the worker has written.
fn start_and_await_a_hung_git() -> (World, Running) {
    let world = World::project();
    world.program("hold", HOLD);
    world.sh("git config filter.slow.clean hold && echo 'a filter=slow' > .git/info/attributes");

    let run = world.start("ralph");
    until("the filter is held", || world.has("../fake/held"));
    (world, run)
}

#[test]
fn stop_now_ends_a_git_that_hangs() {
    let (world, run) = start_and_await_a_hung_git();

    world.run(exit::OK, "ralph stop --now");

    assert_stops(&world, run);
}

#[test]
fn a_git_that_hangs_does_not_outlive_a_killed_ralph() {
    let (world, run) = start_and_await_a_hung_git();

    run.kill();

    world.await_no_process();
}

#[test]
fn the_call_before_a_git_that_hung_is_counted_by_the_next_run() {
    let (world, run) = start_and_await_a_hung_git();
    world.run(exit::OK, "ralph stop --now");
    run.ends(exit::STOPPED);
    world.sh("rm .git/info/attributes");

    world.run(exit::OK, "ralph");

    assert_eq!(world.json("ralph-stats --json")["cost_usd"], 0.75);
}

#[test]
fn stop_now_ends_the_hook_at_the_end_and_the_outcome_stands() {
    let (world, run) = start_and_await_hold("ralph --on-end hold");

    world.run(exit::OK, "ralph stop --now");

    run.ends(exit::OK);
    world.await_no_process();
}

/// Runs `hold` for the task `slow` alone. A hook learns the task from its event, and a check from
/// its worktree's branch.
const HOLD_THE_SLOW_TASK: &str = indoc! {r#"
    if [ -n "$RALPH_HOOK" ]; then
        grep -q '"job":"slow"' || exit 0
    else
        git branch --show-current | grep -q slow || exit 0
    fi
    exec hold
"#};

/// The task `quick` takes two loops, and the first of them lasts until the other task is held.
const TWO_LOOP_WORKER: &str = indoc! {"
    hook PostToolUse
    if [ -e $RALPH_JOB ]; then
        finished
    else
        touch $RALPH_JOB
        [ $RALPH_JOB = quick ] && gate held
        going
    fi
"};

/// Holds one of two parallel tasks in the command of this flag, and sees the other through.
#[track_caller]
fn assert_holds_up_only_its_own_task(flag: &str) {
    let world = World::with_tasks(indoc! {"
        - {id: slow, title: Slow}
        - {id: quick, title: Quick}
    "});
    world.write("ralph.toml", PATIENT_SETTINGS);
    world.program("hold", HOLD);
    world.program("hold-slow", HOLD_THE_SLOW_TASK);
    world.always(TWO_LOOP_WORKER);

    let run = world.start(&format!("ralph work --parallel 2 {flag} hold-slow"));
    until("the quick task is merged", || world.has("quick"));

    assert!(!world.has("slow"));
    world.open_gate("go");
    run.ends(exit::OK);
    assert_eq!(world.task_statuses(), ["completed", "completed"]);
}

#[test]
fn a_slow_before_loop_hook_holds_up_only_its_own_task() {
    assert_holds_up_only_its_own_task("--before-loop");
}

#[rstest]
#[case::after_loop("--after-loop")]
#[case::after_tool("--after-tool")]
#[case::worktree_setup("--worktree-setup")]
#[case::first_check("--verify")]
fn a_slow_command_holds_up_only_its_own_task(#[case] flag: &str) {
    assert_holds_up_only_its_own_task(flag);
}
