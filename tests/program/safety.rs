//! Checkpoints, guard rails and the sandbox.

use crate::kit::{World, assert_has};

#[test]
fn a_rollback_restores_the_files_and_can_be_undone() {
    let world = World::project();
    world.write("untracked", "mine");
    world.write("staged", "mine");
    world.sh("git add staged");
    let untouched = || {
        world.sh("git rev-parse HEAD; git diff --cached --name-only; git stash list; git branch")
    };
    let before = untouched();
    world.on_call(2, "rm untracked; step");
    assert_has(
        &world.run(0, "ralph --backup"),
        &["uncommitted changes", "may commit them"],
    );
    assert_has(
        &world.run(0, "ralph --rollback"),
        &["after loop 1", "refs/ralph/"],
    );
    assert_has(
        &world.run(0, "ralph --rollback 2"),
        &["`ralph --rollback 5` undoes that"],
    );
    assert_eq!(
        ["a", "b", "untracked"].map(|file| world.has(file)),
        [true, false, true]
    );
    world.run(0, "ralph --rollback 5");
    assert_eq!(
        ["a", "b", "untracked"].map(|file| world.has(file)),
        [true, true, false]
    );
    world.run(1, "ralph --rollback 99");
    assert_eq!(untouched(), before);
}

#[test]
fn a_rollback_saves_a_file_that_has_since_been_ignored() {
    let world = World::project();
    world.run(0, "ralph");
    world.write(".git/info/exclude", "/a\n");
    world.write("a", "newer");
    assert_has(
        &world.run(0, "ralph --rollback 2"),
        &["`ralph --rollback 5` undoes that"],
    );
    assert_eq!(world.read("a"), "a\n");
    world.run(0, "ralph --rollback 5");
    assert_eq!(world.read("a"), "newer");
}

#[test]
fn checkpoints_and_logs_are_pruned_and_a_branch_is_made() {
    let world = World::project();
    world.always("yes | head -c 700000 >&2; step");
    world.run(
        0,
        "ralph --keep-checkpoints 2 --keep-logs-mb 1 --branch night",
    );
    assert_eq!(
        world
            .sh("git for-each-ref refs/ralph | wc -l; ls logs/claude_output* | wc -l; git branch --show-current")
            .replace(' ', ""),
        "2\n1\nnight"
    );
}

#[test]
fn only_ralph_toml_or_a_flag_lifts_a_guard_rail() {
    let world = World::project();
    world.write(
        ".ralphrc",
        "ALLOWED_TOOLS=\"Write,Bash(git push *),Bash(git commit *)\"",
    );
    world.always("hook PreToolUse 'git push'; step");
    world.run(4, "ralph --max-loops 1");
    assert_has(
        &world.args(1),
        &[
            "\nBash(git commit *)\n",
            "--disallowedTools\nBash(git push:*)",
        ],
    );
    assert!(
        !world.args(1).contains("\nWrite\n")
            && world.read("../fake/calls/1/hooks").contains("deny")
    );
    world.run(0, "ralph --allowed-tools 'Bash(git push *)'");
    assert_has(
        &world.args(2),
        &["--disallowedTools\nBash(git reset --hard:*)"],
    );
    assert_eq!(world.read("../fake/calls/2/hooks"), "");
}

#[test]
fn a_sandbox_that_cannot_be_given_never_runs_the_worker() {
    let world = World::project();
    for (flags, cause) in [
        ("--sandbox", "bubblewrap"),
        ("--sandbox docker", "no `docker` sandbox"),
        ("--sandbox-image x", "Docker and E2B"),
    ] {
        assert_has(&world.run(1, &format!("ralph {flags}")), &[cause]);
    }
    world.write(".ralphrc", "SANDBOX_PROVIDER=e2b");
    world.run(1, "ralph");
    assert_eq!(world.calls(), 0);
}

#[test]
fn the_sandbox_confines_the_worker_and_the_check() {
    let world = World::project();
    let Some(()) = world.needs("bwrap") else {
        return;
    };
    world.always("touch ~/by-worker ~/open/by-worker; step");
    world.run(
        0,
        "ralph --sandbox --sandbox-writable '~/open' --verify 'touch ~/by-check; sh check.sh'",
    );
    assert_eq!(
        ["by-worker", "by-check", "open/by-worker"]
            .map(|file| world.has(&format!("../home/{file}"))),
        [false, false, true]
    );
}
