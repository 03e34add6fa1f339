//! Reviewing a finish after the fact.

use super::green_shop;
use crate::kit::{World, assert_has, assert_lacks, exit};

const GAP: &str = r#"answer '{"gaps": ["There is no tax"], "requirements": []}'"#;
const NO_GAP: &str = r#"answer '{"requirements": [{"requirement": "Tax", "explanation": "Here", "code": ["shop.sh"]}]}'"#;

/// Makes a shop whose plan was finished in two loops, with no proof.
fn finished_shop(review: &str) -> World {
    let world = green_shop(&["Add the tax"]);
    world.write(
        "PROMPT.md",
        "## Goal\nTax it.\n## How to work\n1. Commit often.\n",
    );
    let loops = [
        "echo '# TODO' >> shop.sh; going 'Made a start'",
        "tick; finished",
    ];
    world.works(&loops, review);
    world.run(exit::OK, "ralph");
    world
}

#[test]
fn review_gives_the_gaps_of_the_last_finish_and_changes_no_outcome() {
    let world = finished_shop(GAP);

    let console = world.run(exit::NEEDS_REVIEW, "ralph review");

    assert_has(&console, &["There is no tax"]);
    assert_has(&world.prompt(4), &["Tax it.", "- Add the tax", "+# TODO"]);
    assert_eq!(world.roles()[3], "review");
    assert_eq!(world.outcome(), "unverified");
}

#[test]
fn review_with_no_finish_says_so_and_makes_no_call() {
    let world = green_shop(&["Add the tax"]);

    let console = world.run(exit::ERROR, "ralph review");

    assert_has(&console, &["no finished work"]);
    assert_eq!(world.calls(), 0);
}

#[test]
fn a_run_with_the_review_flag_reviews_an_earlier_finish_once() {
    let world = finished_shop(NO_GAP);

    world.run(exit::OK, "ralph --review");
    world.run(exit::OK, "ralph --review");

    assert_eq!(world.roles(), ["work", "work", "work", "review"]);
    assert_has(&world.prompt(4), &["+# TODO"]);
    assert_eq!(world.outcome(), "unverified");
}

#[test]
fn the_reviewer_hears_of_every_loop_and_of_the_check_but_not_the_workers_routine() {
    let world = green_shop(&["Add the tax"]);
    world.write(
        "PROMPT.md",
        "## Goal\nTax it.\n## How to work\n1. Commit often.\n",
    );
    let start = "set_price tax 20; going 'Made a start'";
    world.works(&[start, "write_test tax 20; tick; finished"], NO_GAP);

    world.run(exit::OK, "ralph --review");

    assert_has(
        &world.prompt(3),
        &["Tax it.", "Made a start", "`sh check.sh` passed"],
    );
    assert_lacks(&world.prompt(3), &["Commit often"]);
}
