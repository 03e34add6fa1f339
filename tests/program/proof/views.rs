//! The proof in the status and in the report.

use rstest::rstest;

use super::{YES, green_shop};
use crate::kit::{World, assert_has, assert_lacks, exit};

/// Makes a shop in which a feature, a change of behaviour and an untested item were finished.
fn finished_shop() -> World {
    let world = green_shop(&["Add the tax", "Lower the discount", "Add the fee"]);
    let loops = [
        "set_price tax 20; write_test tax 20; tick; status Taxed IN_PROGRESS false 'ASSUMED: 20% VAT'",
        "set_price discount 800; write_test discount 800; tick; going Lowered",
        "set_price fee 5; tick; finished",
    ];
    world.works(&loops, YES);
    world
}

#[test]
fn the_console_the_message_and_the_report_of_a_proof() {
    let world = finished_shop();

    let console = world.run(exit::OK, "ralph");
    let report = world.run(exit::OK, "ralph report --markdown");

    world.assert_snapshot("console_proof", &console);
    world.assert_snapshot("message_unproven", &world.prompt(5));
    world.assert_snapshot("report_proof", &report);
}

#[test]
fn the_page_opens_with_the_reading_list() {
    let world = finished_shop();
    world.run(exit::OK, "ralph");

    let page = world.run(exit::OK, "ralph report --output -");

    let headings = [
        "What was asked",
        "What proves each item",
        "To read by hand",
        "What the worker assumed",
        "Loops",
    ];
    let place = |heading| page.find(&format!("<h2>{heading}</h2>")).unwrap();
    assert!(headings.map(place).is_sorted());
}

#[rstest]
fn a_proof_is_out_of_date_once_the_files_differ(
    #[values("ralph --status", "ralph report --markdown", "ralph report --output -")] view: &str,
) {
    let world = finished_shop();
    world.run(exit::OK, "ralph");

    let before = world.run(exit::OK, view);
    world.run(exit::OK, "ralph --rollback 2");
    let after = world.run(exit::OK, view);

    assert_lacks(&before, &["out of date"]);
    assert_has(&after, &["out of date"]);
    assert_eq!(world.proof()["out_of_date"], true);
}
