//! What a newcomer types before reading the manual.

use rstest::rstest;

use crate::kit::{World, assert_has, assert_lacks, exit};

#[test]
fn init_enables_a_repository() {
    let world = World::repository(&[("main.c", "")]);

    world.run(exit::OK, "ralph init");

    assert!(world.has(".ralph/PROMPT.md"));
}

#[test]
fn init_makes_an_empty_folder_a_new_project() {
    let world = World::empty();

    let output = world.run(exit::OK, "ralph init");

    assert_has(&world.sh("git ls-files"), &["PROMPT.md", "ralph.toml"]);
    assert_has(&output, &["ralph plan"]);
    assert_lacks(&output, &["`cd "]);
}

#[rstest]
#[case::in_quotes("ralph 'fix the login'")]
#[case::without_quotes("ralph fix the login")]
#[case::among_flags("ralph --live 'fix the login' --verbose")]
fn a_sentence_points_to_goal_and_plan(#[case] line: &str) {
    let world = World::project();

    let error = world.run(exit::USAGE, line);

    assert_has(
        &error,
        &["ralph --goal 'fix the login'", "ralph plan 'fix the login'"],
    );
    assert_eq!(world.calls(), 0);
}

#[test]
fn a_guess_at_a_subcommand_of_plan_costs_no_call() {
    let world = World::project();

    let error = world.run(exit::ERROR, "ralph plan list");

    assert_has(&error, &["`ralph plan` alone"]);
    assert_eq!(world.calls(), 0);
}

#[rstest]
#[case::alone("ralph stauts", "'status'")]
#[case::with_its_argument("ralph paln 'fix the login'", "'plan'")]
#[case::of_a_subcommand("ralph task 'fix the login'", "ralph task")]
fn a_mistyped_command_is_not_taken_for_a_sentence(#[case] line: &str, #[case] help: &str) {
    let error = World::empty().run(exit::USAGE, line);

    assert_has(&error, &[help]);
    assert_lacks(&error, &["--goal"]);
}
