//! `kill -9`, and the start that follows it.

use std::time::Instant;

use indoc::indoc;

use crate::kit::{World, assert_has, assert_lacks, exit, kills, until};

/// Makes a project whose run, capped at two loops, was killed in its second call.
fn project_with_a_killed_run() -> World {
    let world = World::project();
    world.on_call(2, "setsid sleep 600 & gate never");
    let run = world.start("ralph --max-loops 2");
    world.await_gate(2);
    run.kill();
    world.await_no_process();
    world
}

#[test]
fn a_killed_run_leaves_no_process_and_shows_as_dead() {
    let world = project_with_a_killed_run();

    let status = world.run(exit::OK, "ralph --status");

    assert_has(&status, &["Dead"]);
    assert_lacks(&world.read("status.json"), &[r#""status": "running""#]);
}

#[test]
fn a_killed_run_is_continued_with_its_totals_its_caps_and_its_session() {
    let world = project_with_a_killed_run();

    let console = world.run(exit::BUDGET, "ralph");

    assert_has(&console, &["2 loops", "$0.50"]);
    assert_has(&world.args(3), &["--resume"]);
}

/// Kills a command while it checks the finish of a worker that has written the file `cart`.
fn killed_at_the_gate(command: &str) -> World {
    let world = World::with_tasks("- {id: cart, title: Add the cart}");
    world.always("touch cart; finished");
    let check = "[ -e cart ] && [ ! -e $FAKE/held ] && touch $FAKE/held && sleep 600; true";
    world.program("held-check", check);
    let run = world.start(&format!("{command} --verify held-check"));
    until("the check is held", || world.has("../fake/held"));
    run.kill();
    world
}

#[test]
fn a_claim_made_in_a_worktree_does_not_finish_the_task_in_the_checkout() {
    let world = killed_at_the_gate("ralph work --parallel 1");

    world.run(exit::OK, "ralph work --verify held-check");

    assert!(world.has("cart"));
}

#[test]
fn a_claim_does_not_outlast_a_rollback_of_its_work() {
    let world = killed_at_the_gate("ralph --goal Cart");
    world.run(exit::OK, "ralph --rollback 1");

    world.run(exit::OK, "ralph --goal Cart --verify held-check");

    assert!(world.has("cart"));
}

/// Kills a command at seeded moments within the time that it takes undisturbed, each time in a new
/// world. The next start must verify the work, satisfy `assert_finished`, and leave no process.
fn kill_and_restart(
    seed: u64,
    new_world: fn() -> World,
    command: &str,
    assert_finished: fn(&World),
) {
    let start = Instant::now();
    new_world().run(exit::OK, command);
    let undisturbed = start.elapsed();

    let mut random = fastrand::Rng::with_seed(seed);
    for _ in 0..kills() {
        let world = new_world();
        let run = world.start(command);
        std::thread::sleep(undisturbed.mul_f64(random.f64()));
        run.kill();

        let console = world.run(exit::OK, command);

        assert_has(&console, &["Verified"]);
        assert_finished(&world);
        world.assert_no_process();
    }
}

#[test]
fn every_restart_after_a_kill_finishes_the_plan() {
    fn new_world() -> World {
        let world = World::project();
        // Unlike `step`, this script comes to the same end wherever it is cut off.
        world.always(indoc! {r"
            echo $n >> notes
            touch a b c
            tick
            if grep -q '\[ \]' @fix_plan.md; then going; else finished; fi
        "});
        world
    }
    fn assert_finished(world: &World) {
        assert_eq!(world.status()["plan"]["done"], 3);
    }

    kill_and_restart(1, new_world, "ralph", assert_finished);
}

#[test]
fn every_restart_after_a_kill_in_the_trials_has_the_new_files() {
    /// Most of this run's time goes to its trials: Kept, Noticed, and one for each code file.
    fn new_world() -> World {
        let world = World::repository(&[
            ("check.sh", "sleep 0.05; grep -q old a\n"),
            ("PROMPT.md", "Work.\n"),
            ("@fix_plan.md", "- [ ] Work\n"),
            ("a", "old\n"),
            ("gone", "old\n"),
        ]);
        world.always(indoc! {r"
            printf 'old\nnew\n' > a
            mkdir -p lib && echo new > lib/b && chmod 600 lib/b
            rm -f gone
            echo 'sleep 0.05; grep -q old a && grep -q new a lib/b' > check.sh
            tick
            finished
        "});
        world
    }
    fn assert_finished(world: &World) {
        let changes = world.sh("git status --porcelain -uall | xargs");
        assert_eq!(changes, "M @fix_plan.md M a M check.sh D gone ?? lib/b");
        assert_eq!(world.sh("cat a lib/b | xargs"), "old new new");
        assert_has(&world.sh("ls -l lib/b"), &["-rw-------"]);
    }

    let command = "ralph --verify 'sh check.sh'";
    kill_and_restart(3, new_world, command, assert_finished);
}

#[test]
fn every_restart_after_a_kill_merges_the_queue() {
    fn new_world() -> World {
        World::with_tasks(indoc! {"
            - {id: a, title: a, verify_cmd: test -e a}
            - {id: b, title: b, verify_cmd: test -e b}
        "})
    }
    fn assert_finished(world: &World) {
        assert_eq!(
            world.sh("git ls-tree --name-only main | xargs"),
            "a b tasks"
        );
        assert_eq!(world.sh("git status --porcelain a b"), "");
        assert_eq!(world.sh("git branch"), "* main");
    }

    let command = "ralph work --parallel 2 --verify true";
    kill_and_restart(2, new_world, command, assert_finished);
}
