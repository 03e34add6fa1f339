//! Every command, flag, setting, exit code, JSON key and event of the release still exists.

use std::fs;
use std::path::Path;

use regex::Regex;

use super::{recorded, tour};
use crate::kit::{RALPH, World, exit};

fn this_build() -> &'static Path {
    Path::new(RALPH).parent().unwrap()
}

#[test]
fn every_command_and_flag_stays() {
    tour::commands(this_build()).assert_includes("commands.txt");
}

#[test]
fn every_exit_code_stays() {
    tour::exit_codes(this_build()).assert_includes("exit-codes.txt");
}

#[test]
fn every_json_key_stays() {
    tour::json_keys(this_build()).assert_includes("json-keys.txt");
}

#[test]
fn every_event_stays_with_its_fields() {
    tour::events(this_build()).assert_includes("events.txt");
}

fn settings_file() -> String {
    fs::read_to_string(recorded("settings.toml")).unwrap()
}

/// Returns the name of each setting of the release, with a value for it. A dry run shows them, so
/// `dry_run` itself is left out.
fn settings() -> Vec<(String, String)> {
    let mut settings = Vec::new();
    for line in settings_file().lines() {
        let (name, value) = line.split_once(" = ").unwrap();
        if name != "dry_run" {
            settings.push((name.to_owned(), value.trim_matches('"').to_owned()));
        }
    }
    settings
}

/// Asserts that a dry run shows each setting on a line with its value and with this source.
#[track_caller]
fn assert_each_is_in_force(dry_run: &str, source: &str) {
    for (name, value) in settings() {
        let value = regex::escape(&value);
        let line = Regex::new(&format!(r"\b{name}\b.*{value}.*{source}")).unwrap();
        assert!(
            line.is_match(dry_run),
            "`{name}` is not in force:\n{dry_run}"
        );
    }
}

#[test]
fn every_setting_stays_in_the_settings_file() {
    let world = World::project();
    world.write("ralph.toml", settings_file());

    let dry_run = world.run(exit::OK, "ralph --dry-run");

    assert_each_is_in_force(&dry_run, "ralph.toml");
}

#[test]
fn every_setting_stays_in_the_environment() {
    let mut world = World::project();
    for (name, value) in settings() {
        world.set(&format!("RALPH_{}", name.to_uppercase()), value);
    }

    let dry_run = world.run(exit::OK, "ralph --dry-run");

    assert_each_is_in_force(&dry_run, "environment");
}

#[test]
fn every_setting_stays_as_a_flag() {
    let world = World::project();
    let mut line = String::from("ralph --dry-run");
    for (name, value) in settings() {
        line += &format!(" --{}={value}", name.replace('_', "-"));
    }

    let dry_run = world.run(exit::OK, &line);

    assert_each_is_in_force(&dry_run, "flag");
}

/// No help or completion shows this spelling, so the recorded list lacks it.
#[test]
fn the_hidden_spelling_of_a_task_s_check_stays() {
    let world = World::empty();

    world.run(exit::OK, "ralph task add Cart --verify-cmd true");

    assert_eq!(world.json("ralph task next --json")["verify_cmd"], "true");
}
