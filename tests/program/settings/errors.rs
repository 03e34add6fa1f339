//! Bad input is refused before any call, with its cause and its remedy.

use rstest::rstest;

use crate::kit::{World, assert_has, exit};

#[rstest]
#[case::unknown_key(
    "\nmax_cots = 3",
    "`max_cots` at ralph.toml:2",
    "nearest setting is `max_cost`"
)]
#[case::negative_amount("max_cost = -1", "ralph.toml:1", "above 0")]
#[case::curly_quotes("verify = “x”", "not valid TOML", "straight double quotes")]
fn a_bad_settings_file_is_an_error(#[case] file: &str, #[case] cause: &str, #[case] remedy: &str) {
    let world = World::project();
    world.write("ralph.toml", file);

    let error = world.run(exit::ERROR, "ralph");

    assert_has(&error, &[cause, remedy]);
    assert_eq!(world.calls(), 0);
}

#[rstest]
#[case::out_of_range("--timeout 121", "`timeout` cannot be `121`", "1 to 120")]
#[case::unknown_tool("--allowed-tools Reed", "`Reed`", "hint")]
#[case::unknown_flag("--frobnicate", "--frobnicate", "--help")]
fn a_bad_flag_is_wrong_usage(#[case] flags: &str, #[case] cause: &str, #[case] remedy: &str) {
    let world = World::project();

    let error = world.run(exit::USAGE, &format!("ralph {flags}"));

    assert_has(&error, &[cause, remedy]);
    assert_eq!(world.calls(), 0);
}

#[rstest]
#[case::a_feature_that_ralph_lacks("--create-pr", "GitHub issue lifecycle", "--issue N --pr")]
#[case::a_missing_prompt("--prompt nope.md", "no nope.md", "--prompt")]
fn a_flag_that_cannot_be_honoured_is_an_error(
    #[case] flags: &str,
    #[case] cause: &str,
    #[case] remedy: &str,
) {
    let world = World::project();

    let error = world.run(exit::ERROR, &format!("ralph {flags}"));

    assert_has(&error, &[cause, remedy]);
    assert_eq!(world.calls(), 0);
}

#[test]
fn a_folder_that_is_no_project_is_told_how_to_become_one() {
    let world = World::empty();

    let error = world.run(exit::ERROR, "ralph");

    assert_has(&error, &["no PROMPT.md", "ralph-setup"]);
}
