//! Checkpoints, rolling back to one, and the branch of a run.

use crate::kit::{World, assert_has, exit};

/// Makes a project with an untracked and a staged file. Its worker's second call deletes the first.
fn project_with_uncommitted_files() -> World {
    let world = World::project();
    world.write("untracked", "mine");
    world.write("staged", "mine");
    world.sh("git add staged");
    world.on_call(2, "rm untracked; step");
    world
}

/// Describes all that is the user's own in git: the commit, the index, the stash and the branches.
fn git_state(world: &World) -> String {
    world.sh("git rev-parse HEAD; git diff --cached --name-only; git stash list; git branch")
}

#[test]
fn a_run_warns_of_uncommitted_changes() {
    let world = project_with_uncommitted_files();

    let console = world.run(exit::OK, "ralph --backup");

    assert_has(&console, &["uncommitted changes", "may commit them"]);
}

#[test]
fn a_rollback_without_a_number_lists_the_checkpoints() {
    let world = World::project();
    world.run(exit::OK, "ralph");

    let list = world.run(exit::OK, "ralph --rollback");

    assert_has(&list, &["after loop 1", "refs/ralph/"]);
}

#[test]
fn a_rollback_restores_the_files_and_can_be_undone() {
    let world = project_with_uncommitted_files();
    world.run(exit::OK, "ralph");

    let output = world.run(exit::OK, "ralph --rollback 2");
    assert_has(&output, &["`ralph --rollback 5` undoes that"]);
    assert!(world.has("a"));
    assert!(!world.has("b"));
    assert!(world.has("untracked"));

    world.run(exit::OK, "ralph --rollback 5");
    assert!(world.has("a"));
    assert!(world.has("b"));
    assert!(!world.has("untracked"));
}

#[test]
fn a_run_and_its_rollbacks_leave_the_commit_the_index_and_the_branches_alone() {
    let world = project_with_uncommitted_files();
    let before = git_state(&world);

    world.run(exit::OK, "ralph");
    world.run(exit::OK, "ralph --rollback 2");
    world.run(exit::OK, "ralph --rollback 5");

    assert_eq!(git_state(&world), before);
}

#[test]
fn a_rollback_to_an_unknown_checkpoint_is_an_error() {
    let world = project_with_uncommitted_files();
    world.run(exit::BUDGET, "ralph --max-loops 1");
    let before = git_state(&world);

    world.run(exit::ERROR, "ralph --rollback 99");

    assert_eq!(git_state(&world), before);
}

#[test]
fn a_rollback_saves_a_file_that_has_since_been_ignored() {
    let world = World::project();
    world.run(exit::OK, "ralph");
    world.write(".git/info/exclude", "/a\n");
    world.write("a", "newer");

    let output = world.run(exit::OK, "ralph --rollback 2");
    assert_has(&output, &["`ralph --rollback 5` undoes that"]);
    assert_eq!(world.read("a"), "a\n");

    world.run(exit::OK, "ralph --rollback 5");
    assert_eq!(world.read("a"), "newer");
}

#[test]
fn old_checkpoints_are_pruned() {
    let world = World::project();

    world.run(exit::OK, "ralph --keep-checkpoints 2");

    assert_eq!(world.sh("git for-each-ref refs/ralph").lines().count(), 2);
}

#[test]
fn old_logs_are_pruned() {
    let world = World::project();
    world.always("yes | head -c 700000 >&2; step");

    world.run(exit::OK, "ralph --keep-logs-mb 1");

    assert_eq!(world.sh("ls logs/claude_output*").lines().count(), 1);
}

#[test]
fn a_run_can_have_a_branch_of_its_own() {
    let world = World::project();

    world.run(exit::OK, "ralph --branch night");

    assert_eq!(world.sh("git branch --show-current"), "night");
}
