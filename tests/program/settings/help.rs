//! The help, the completions, the man pages, and the manual's table of settings.

use std::collections::BTreeMap;

use regex::Regex;

use crate::kit::{World, assert_has, exit};

/// The heading of `--help-all` with which the settings begin.
const FIRST_GROUP: &str = "The job:";

/// The start of a flag's entry, with the flag's name: `  -t, --timeout <TIME>   `.
const FLAG: &str = r"(?m)^  (?:-\w, |    )--([a-z-]+)\S*(?: \S+)?  +";

/// A group's heading, or a flag's other name: `Limits:`, `[alias: --calls]`.
const NO_PART_OF_A_MEANING: &str = r"(?m)^\S.*:$|\[alias:\s+\S+\]";

/// A row of the manual's table: ``| `model` | The model |``.
const MANUAL_ROW: &str = r"(?m)^\| `([a-z_]+)` \| (.*) \|$";

/// Returns the name and the meaning of each setting that `--help-all` lists.
fn settings_in_the_help(help: &str) -> BTreeMap<String, String> {
    let (_, groups) = help.split_once(FIRST_GROUP).unwrap();
    let entries = Regex::new(NO_PART_OF_A_MEANING)
        .unwrap()
        .replace_all(groups, "");
    let flag = Regex::new(FLAG).unwrap();
    let meanings = flag.split(&entries).skip(1);

    let mut settings = BTreeMap::new();
    for (found, meaning) in flag.captures_iter(&entries).zip(meanings) {
        let words: Vec<&str> = meaning.split_whitespace().collect();
        settings.insert(found[1].replace('-', "_"), words.join(" "));
    }
    // This flag is another way to write `--session-continuity=false`.
    settings.remove("no_continue");
    settings
}

/// Returns the name and the meaning of each setting that the manual lists.
fn settings_in_the_manual() -> BTreeMap<String, String> {
    let manual = include_str!("../../../docs/settings.md");
    let row = Regex::new(MANUAL_ROW).unwrap();
    row.captures_iter(manual)
        .map(|found| (found[1].to_owned(), found[2].to_owned()))
        .collect()
}

#[test]
fn the_help_fits_a_screen() {
    let world = World::empty();

    let help = world.run(exit::OK, "ralph --help");

    assert!(help.lines().count() <= 24, "{help}");
    assert!(
        help.lines().all(|line| line.chars().count() <= 80),
        "{help}"
    );
}

#[test]
fn the_full_help_and_the_manual_list_the_same_settings_in_the_same_words() {
    let world = World::empty();

    let help = world.run(exit::OK, "ralph --help-all");

    let settings = settings_in_the_help(&help);
    assert!(settings.contains_key("max_cost"), "{settings:?}");
    assert_eq!(settings, settings_in_the_manual());
}

#[test]
fn completions_know_the_flags_of_the_settings() {
    let world = World::empty();

    let script = world.run(exit::OK, "ralph completions zsh");

    assert_has(&script, &["--max-cost"]);
}

#[test]
fn a_nested_command_has_its_own_man_page() {
    let world = World::empty();

    world.run(exit::OK, "ralph man pages");

    assert_has(&world.read("pages/ralph-task-add.1"), &["depends"]);
}
