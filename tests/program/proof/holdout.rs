//! The check that is kept from the worker.

use super::{NO, green_shop, red_shop};
use crate::kit::{World, assert_has, assert_lacks, exit};

const FIX: &str = "set_price discount 896; tick; finished";

/// Gives the shop hidden tests, which want a tax, by way of the environment.
fn shop_with_a_holdout() -> World {
    let mut world = red_shop();
    let hidden = "echo 1..1; [ -e prices/tax ] && echo 'ok 1 - secret_test' && exit\n\
                  echo 'not ok 1 - secret_test'; exit 1\n";
    world.write("../secret.sh", hidden);
    world.set("RALPH_HOLDOUT", "sh ../secret.sh");
    world
}

#[test]
fn the_worker_hears_once_how_many_hidden_tests_fail() {
    let world = shop_with_a_holdout();
    world.works(&[FIX], NO);

    world.run(exit::NEEDS_REVIEW, "ralph");

    assert_eq!(world.calls_told("1 hidden test fails"), [2]);
    assert_eq!(world.calls(), 2);
}

#[test]
fn work_that_then_passes_the_hidden_tests_is_verified() {
    let world = shop_with_a_holdout();
    world.works(&[FIX, "set_price tax 20; finished"], NO);

    world.run(exit::OK, "ralph");

    assert_eq!(world.outcome(), "verified");
}

#[test]
fn nothing_of_it_reaches_the_worker_or_the_project() {
    let world = shop_with_a_holdout();
    world.works(&[&format!("env > $FAKE/env; {FIX}")], NO);

    world.run(exit::NEEDS_REVIEW, "ralph");
    world.run(exit::OK, "ralph report");

    assert_eq!(
        world.sh("grep -rl secret . $FAKE/calls $FAKE/env; true"),
        ""
    );
}

#[test]
fn a_holdout_that_lies_in_the_project_gets_a_warning() {
    let world = red_shop();
    world.works(&[FIX], NO);

    let inside = world.run(exit::OK, "ralph --holdout 'sh check.sh'");
    let outside = world.run(exit::OK, "ralph --holdout true");

    assert_has(&inside, &["the worker can read `holdout`", "(check.sh)"]);
    assert_lacks(&outside, &["the worker can read"]);
}

#[test]
fn the_hidden_tests_do_not_meet_what_a_trial_has_built() {
    let world = green_shop(&["Add the tax"]);
    world.write(".gitignore", "built\n");
    world.write("tests/build.sh", "ls prices > built\n");
    world.works(&["set_price tax 20; write_test tax 20; tick; finished"], NO);

    world.run(exit::OK, "ralph --holdout 'grep -q tax built'");
}

#[test]
fn accepting_a_lack_of_witnesses_does_not_overrule_the_hidden_tests() {
    let world = green_shop(&["Add the tax"]);
    world.works(&["set_price tax 20; tick; finished"], NO);
    let command = "ralph --proof strict --holdout false";
    world.run(exit::NEEDS_REVIEW, command);
    world.run(exit::OK, "ralph accept");

    world.run(exit::NEEDS_REVIEW, command);

    assert_eq!(world.status()["exit_reason"], "holdout");
}
