//! Records `tests/data/release-0.1/` from the released binaries:
//!
//! ```sh
//! RALPH_RELEASE_BINARIES=DIR cargo test release::record -- --ignored
//! ```

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use super::{fixture, recorded, scenes, tour};
use crate::kit::{World, exit, skip};

/// A setting in `--help-all`, with the name of its value: `--max-cost <DOLLARS>`,
/// `--live[=<BOOL>]`.
static SETTING_IN_HELP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^  (?:-\w,|   ) --([a-z-]+)[ \[=]+<([A-Z:]+)>").unwrap());

/// The heading in `--help-all` under which the settings begin.
const FIRST_GROUP_OF_SETTINGS: &str = "The job:";

fn release_binaries() -> Option<PathBuf> {
    match std::env::var_os("RALPH_RELEASE_BINARIES") {
        Some(folder) => Some(fs::canonicalize(folder).unwrap()),
        None => skip("RALPH_RELEASE_BINARIES is not set"),
    }
}

#[test]
#[ignore = "records from the released binaries"]
fn journals() {
    let Some(binaries) = release_binaries() else {
        return;
    };
    for (name, scene) in scenes::ALL {
        fixture::save(&scene(&binaries), name);
    }
}

#[test]
#[ignore = "records from the released binaries"]
fn interface() {
    let Some(binaries) = release_binaries() else {
        return;
    };
    fs::create_dir_all(recorded("")).unwrap();
    tour::commands(&binaries).save("commands.txt");
    tour::exit_codes(&binaries).save("exit-codes.txt");
    tour::json_keys(&binaries).save("json-keys.txt");
    tour::events(&binaries).save("events.txt");

    let mut world = World::empty();
    world.binaries = binaries;
    let help = world.run(exit::OK, "ralph --help-all");
    fs::write(recorded("settings.toml"), settings_with_samples(&help)).unwrap();
}

/// Returns a settings file that gives a value to each setting in the help.
fn settings_with_samples(help: &str) -> String {
    let (_, settings) = help.split_once(FIRST_GROUP_OF_SETTINGS).unwrap();
    let mut file = String::new();
    for found in SETTING_IN_HELP.captures_iter(settings) {
        let name = found[1].replace('-', "_");
        let value = sample(&name, &found[2]);
        file += &format!("{name} = {value}\n");
    }
    file
}

/// Returns a valid value for a setting, as TOML.
fn sample(setting: &str, value_name: &str) -> &'static str {
    match (setting, value_name) {
        ("worker" | "command", _) => r#""claude""#,
        ("allowed_tools", _) => r#""WebFetch""#,
        (_, "BOOL") => "false",
        (_, "N") => "7",
        (_, "DOLLARS") => "2.5",
        (_, "TIME") => r#""5m""#,
        (_, "HH:MM") => r#""07:00""#,
        (_, "COMMAND") => r#""true""#,
        (_, "FILE") => r#""PROMPT.md""#,
        (_, "FORMAT") => r#""json""#,
        (_, "LEVEL") => r#""high""#,
        _ => r#""sample""#,
    }
}
