//! Nothing is lost, whatever is killed, and nothing is left running.

use std::time::{Duration, Instant};

use nix::sys::signal::Signal;

use crate::kit::{World, assert_has, until};

#[test]
fn a_signal_stops_the_run_and_all_that_it_started() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
        let world = World::project();
        world.always("setsid sleep 600 & gate never");
        let run = world.start("ralph");
        world.await_gate(1);
        assert_has(&world.run(1, "ralph"), &["another run holds", "ralph stop"]);
        run.signal(signal);
        run.ends(130);
        world.assert_no_process();
        assert_eq!(world.status()["outcome"], "stopped");
    }
}

#[test]
fn a_killed_run_shows_as_dead_and_is_continued_with_its_totals_and_caps() {
    let world = World::project();
    world.on_call(2, "setsid sleep 600 & gate never");
    let run = world.start("ralph --max-loops 2");
    world.await_gate(2);
    run.kill();
    until("the worker is gone", || world.processes().is_empty());
    assert_has(&world.run(0, "ralph --status"), &["Dead"]);
    assert!(
        !world
            .read("status.json")
            .contains("\"status\": \"running\"")
    );
    assert_has(&world.run(4, "ralph"), &["2 loops", "$0.50"]);
    assert_has(&world.args(3), &["--resume"]);
}

/// Kills `command` at seeded moments within the time that it takes undisturbed. `tests/crash` asks for many more.
fn kill_at_random(seed: u64, fresh: fn() -> World, command: &str, finished: fn(&World)) {
    let rounds = std::env::var("RALPH_TEST_KILLS").map_or(20, |rounds| rounds.parse().unwrap());
    let (mut random, start) = (fastrand::Rng::with_seed(seed), Instant::now());
    fresh().run(0, command);
    let whole = start.elapsed().as_micros() as u64;
    for _ in 0..rounds {
        let world = fresh();
        let run = world.start(command);
        std::thread::sleep(Duration::from_micros(random.u64(..whole)));
        run.kill();
        assert_has(&world.run(0, command), &["Verified"]);
        finished(&world);
        world.assert_no_process();
    }
}

#[test]
fn every_restart_after_a_kill_finishes_the_plan() {
    let fresh = || {
        let world = World::project();
        world.always(
            "touch a b c; tick; if grep -q '\\[ \\]' @fix_plan.md; then going; else finished; fi",
        );
        world
    };
    kill_at_random(1, fresh, "ralph", |world| {
        assert_eq!(world.status()["plan"]["done"], 3)
    });
}

#[test]
fn every_restart_after_a_kill_merges_the_queue() {
    let fresh = || {
        let world = World::repository(&[(
            "tasks/queue.md",
            "tasks:\n- {id: a, title: a, verify_cmd: test -e a}\n- {id: b, title: b, verify_cmd: test -e b}\n",
        )]);
        world.always("touch $RALPH_JOB; finished");
        world
    };
    kill_at_random(2, fresh, "ralph work --parallel 2 --verify true", |world| {
        assert_eq!(
            world.sh("git ls-tree --name-only main; git status --porcelain a b"),
            "a\nb\ntasks"
        )
    });
}

#[test]
fn a_damaged_journal_is_kept_and_a_newer_one_is_refused() {
    let world = World::project();
    world.run(4, "ralph --max-loops 1");
    rusqlite::Connection::open(world.path(".git/ralph/journal.db"))
        .unwrap()
        .execute_batch("PRAGMA user_version = 99")
        .unwrap();
    assert_has(&world.run(1, "ralph"), &["format 99", "upgrade Ralph"]);
    world.write(".git/ralph/journal.db", "not a database, ".repeat(100));
    assert_has(&world.run(1, "ralph --status"), &["is damaged"]);
    assert_has(&world.run(0, "ralph"), &["the journal was damaged"]);
    assert_has(
        &world.sh("cat .git/ralph/journal.damaged-*.db"),
        &["not a database"],
    );
}

#[test]
fn a_journal_of_format_1_opens_whole() {
    let world = World::project();
    world.sh("mkdir .git/ralph");
    rusqlite::Connection::open(world.path(".git/ralph/journal.db"))
        .unwrap()
        .execute_batch(include_str!("../data/journal-1.sql"))
        .unwrap();
    let status = world.status();
    assert_eq!(
        (
            &status["outcome"],
            &status["loop_count"],
            &status["cost_usd"],
            &status["messages_waiting"]
        ),
        (&"budget".into(), &2.into(), &0.5.into(), &1.into())
    );
    world.run(0, "ralph report");
    world.run(0, "ralph");
    assert_has(&world.prompt(1), &["mind the tabs"]);
}

#[test]
fn a_full_disk_is_named() {
    let world = World::project();
    let Some(()) = world.needs("bwrap") else {
        return;
    };
    world.on_call(1, "step; yes > .git/ralph/filler");
    let script = format!(
        "bwrap --dev-bind / / --size 2000000 --tmpfs \"$PWD/.git/ralph\" {} 2>&1; echo exit $?",
        env!("CARGO_BIN_EXE_ralph")
    );
    assert_has(&world.sh(&script), &["free some disk space", "exit 1"]);
    world.run(0, "ralph");
}

#[test]
fn a_worker_that_tidies_up_loses_nothing() {
    let world = World::project();
    world.on_call(
        1,
        "rm -rf logs status.json PROMPT.md @fix_plan.md; touch other; going",
    );
    assert_has(
        &world.run(0, "ralph"),
        &["Ralph has put that back", "Verified"],
    );
    assert_has(&world.read("status.json"), &["verified"]);
}

#[test]
fn a_detached_run_goes_on_by_itself() {
    let world = World::project();
    world.on_call(1, "gate go; step");
    world.program("systemd-inhibit", "touch $FAKE/awake; exec sleep 600");
    assert_has(&world.run(0, "ralph --detach"), &["Detached"]);
    assert_has(&world.run(1, "ralph --detach"), &["another run holds"]);
    until("the machine is kept awake", || {
        world.has("../fake/awake") || !cfg!(target_os = "linux")
    });
    world.open_gate("go");
    until("it is over", || world.processes().is_empty());
    assert_has(&world.read("logs/ralph-console.log"), &["Verified"]);
}
