//! Backing up an agent's data folder, and restoring it.

use std::fs::File;
use std::io::read_to_string;

use zip::ZipArchive;

use super::room;
use crate::kit::{World, assert_has, assert_lacks, exit};

/// Makes a room whose agent `a` has a data folder. Every secret in it contains `hush`.
fn room_with_secrets() -> World {
    let world = room(&["a"]);
    world.write("data/a/SOUL.md", "Kind.");
    world.write("data/a/config.yaml", "model: m\napi_key: hush\n");
    world.write("data/a/memories/m.md", "It is hush-hush.");
    world.write("data/a/.env", "BOT_TOKEN=hush-hush");
    world.write("data/a/auth.json", "hush");
    world.write("data/a/skills/s/.env", "hush");
    world.write("data/a/sessions/1", "hush");
    world
}

fn room_with_a_backup() -> World {
    let world = room_with_secrets();
    world.run(exit::OK, "ralph room backup a");
    world
}

#[test]
fn a_backup_holds_no_secret() {
    let world = room_with_secrets();

    let backup = world.json("ralph room backup a --json");

    let file = File::open(backup["archive"].as_str().unwrap()).unwrap();
    let mut archive = ZipArchive::new(file).unwrap();
    assert!(!archive.is_empty());
    for index in 0..archive.len() {
        let content = read_to_string(archive.by_index(index).unwrap()).unwrap();
        assert_lacks(&content, &["hush"]);
    }
}

#[test]
fn a_restore_overwrites_nothing_unasked() {
    let world = room_with_a_backup();

    let error = world.run(exit::ERROR, "ralph room restore a");

    assert_has(&error, &["would overwrite config.yaml"]);
}

#[test]
fn a_forced_restore_keeps_what_it_replaces() {
    let world = room_with_a_backup();

    world.run(exit::OK, "ralph room restore a --force");

    assert_has(&world.read("data/a/config.yaml.before-restore"), &["hush"]);
}

#[test]
fn a_restore_brings_the_files_back_and_lists_the_secrets_to_fill_in() {
    let world = room_with_a_backup();
    world.sh("rm -r data");

    let output = world.run(exit::OK, "ralph room restore a");

    assert_has(
        &output,
        &["BOT_TOKEN", "auth.json", "config.yaml: `api_key`"],
    );
    assert_eq!(
        world.sh("cd data/a; find . -type f | LC_ALL=C sort | xargs"),
        "./SOUL.md ./config.yaml ./memories/m.md"
    );
    assert!(world.read("data/a/config.yaml").starts_with("model: m\n"));
}
