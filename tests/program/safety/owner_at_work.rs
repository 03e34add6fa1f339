//! The owner works in the checkout while a run does.

use indoc::{formatdoc, indoc};
use rstest::rstest;

use crate::kit::{World, assert_has, assert_lacks, exit};

#[rstest]
#[case::at_the_end_of_the_call("gate go; step")]
#[case::at_once_where_there_are_hooks("hook SessionStart; gate never")]
fn a_switch_of_branch_ends_the_run(#[case] worker: &str) {
    let world = World::project();
    world.on_call(1, worker);
    let run = world.start("ralph");
    world.await_gate(1);

    world.sh("git switch -qc other");
    world.open_gate("go");

    assert_has(
        &run.ends(exit::ERROR),
        &["from main to other", "--worktree"],
    );
    assert_eq!(world.calls(), 1);
}

#[test]
fn a_worker_may_start_a_branch_itself() {
    let world = World::project();
    let switch = "git checkout -qb feature";
    world.on_call(
        1,
        &format!("hook SessionStart; hook PreToolUse '{switch}'; {switch}; sleep 0.2; step"),
    );

    world.run(exit::OK, "ralph");
}

/// Runs a goal in which a protected file is edited, by the worker's tool or else by the owner.
fn edit_a_protected_file(in_the_tool: &str, owner: &str) -> (i32, String) {
    let world = World::repository(&[("golden", "old")]);
    let worker = formatdoc! {"
        hook SessionStart
        hook PreToolUse make
        touch a; {in_the_tool}
        hook PostToolUse make
        gate go
        finished
    "};
    world.on_call(1, &worker);
    world.always("finished");
    let run = world.start("ralph --goal A --protect golden");
    world.await_gate(1);
    world.sh(&format!("sleep 0.05; {owner}"));
    world.open_gate("go");
    run.outcome()
}

#[test]
fn an_edit_while_no_tool_runs_is_the_owners() {
    let (code, console) = edit_a_protected_file("", "echo mine > golden");

    assert_eq!(code, exit::OK, "{console}");
    assert_has(&console, &["golden changed while no tool", "1 file "]);
}

#[test]
fn an_edit_while_a_tool_runs_is_the_workers() {
    let (code, console) = edit_a_protected_file("echo bent > golden", "");

    assert_eq!(code, exit::NEEDS_REVIEW, "{console}");
}

#[rstest]
#[case::stashed("git stash -q")]
#[case::stashed_and_brought_back("git stash -q; sleep 0.3; git stash pop -q || exit")]
#[case::cleaned("git rm -q --cached tasks/queue.md; git clean -qfd")]
fn tasks_that_are_not_committed_outlast_a_worker_that_tidies_up(#[case] tidying: &str) {
    let world = World::with_tasks("- {id: a, title: A}");
    world.sh("echo '- {id: b, title: B}' >> tasks/queue.md");
    world.on_call(1, &format!("{tidying}; touch a; finished"));

    world.run(exit::OK, "ralph work");

    assert_eq!(world.task_statuses(), ["completed", "completed"]);
    assert_eq!(world.calls(), 2);
}

#[test]
fn a_task_that_the_owner_deletes_during_a_call_stays_deleted() {
    let world = World::with_tasks(indoc! {"
        - {id: a, title: A}
        - {id: b, title: B}
    "});
    world.on_call(1, "gate go; git commit -qam all; finished");
    let run = world.start("ralph work");
    world.await_gate(1);

    world.sh("grep -v 'id: b' tasks/queue.md > ../next; mv ../next tasks/queue.md");
    world.open_gate("go");

    assert_lacks(&run.ends(exit::OK), &["put it back"]);
    assert_eq!(world.task_statuses(), ["completed"]);
}
