//! Journals that are old, too new or damaged, a full disk, and deleted files.

use rusqlite::Connection;
use serde_json::json;

use crate::kit::{RALPH, World, assert_fields, assert_has, exit};

const JOURNAL: &str = ".git/ralph/journal.db";

fn execute_in_journal(world: &World, sql: &str) {
    let journal = Connection::open(world.path(JOURNAL)).unwrap();
    journal.execute_batch(sql).unwrap();
}

/// Makes a project whose journal held one loop, and was then overwritten.
fn project_with_a_damaged_journal() -> World {
    let world = World::project();
    world.run(exit::BUDGET, "ralph --max-loops 1");
    // SQLite would find the pages in its log, so the log is emptied first.
    execute_in_journal(&world, "PRAGMA wal_checkpoint(TRUNCATE)");
    world.write(JOURNAL, "not a database, ".repeat(100));
    world
}

#[test]
fn a_journal_of_a_newer_format_is_refused() {
    let world = World::project();
    world.run(exit::BUDGET, "ralph --max-loops 1");
    execute_in_journal(&world, "PRAGMA user_version = 99");

    let error = world.run(exit::ERROR, "ralph");

    assert_has(&error, &["format 99", "upgrade Ralph"]);
}

#[test]
fn the_status_names_a_damaged_journal() {
    let world = project_with_a_damaged_journal();

    let error = world.run(exit::ERROR, "ralph --status");

    assert_has(&error, &["is damaged"]);
}

#[test]
fn a_run_sets_a_damaged_journal_aside_and_goes_on() {
    let world = project_with_a_damaged_journal();

    let console = world.run(exit::OK, "ralph");

    assert_has(&console, &["the journal was damaged"]);
    let kept = world.sh("cat .git/ralph/journal.damaged-*.db");
    assert_has(&kept, &["not a database"]);
}

#[test]
fn a_journal_of_format_1_opens_whole() {
    let world = World::project();
    world.sh("mkdir .git/ralph");
    execute_in_journal(&world, include_str!("../../data/journal-1.sql"));

    assert_fields(
        &world.status(),
        json!({
            "outcome": "budget",
            "loop_count": 2,
            "cost_usd": 0.5,
            "messages_waiting": 1,
        }),
    );
    world.run(exit::OK, "ralph report");
    world.run(exit::OK, "ralph");
    assert_has(&world.prompt(1), &["mind the tabs"]);
}

#[test]
fn a_full_disk_is_named_and_the_next_run_goes_on() {
    let world = World::project();
    let Some(()) = world.needs("bwrap") else {
        return;
    };
    world.on_call(1, "step; yes > .git/ralph/filler");
    let on_a_small_disk = r#"bwrap --dev-bind / / --size 2000000 --tmpfs "$PWD/.git/ralph""#;

    let console = world.sh(&format!("{on_a_small_disk} {RALPH} 2>&1; echo exit $?"));

    assert_has(&console, &["free some disk space", "exit 1"]);
    world.run(exit::OK, "ralph");
}

#[test]
fn a_worker_that_deletes_ralphs_files_loses_nothing() {
    let world = World::project();
    world.on_call(
        1,
        "rm -rf logs status.json PROMPT.md @fix_plan.md; touch other; going",
    );

    let console = world.run(exit::OK, "ralph");

    assert_has(&console, &["Ralph has put that back", "Verified"]);
    assert_has(&world.read("status.json"), &["verified"]);
}
