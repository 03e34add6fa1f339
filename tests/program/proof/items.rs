//! Each item needs a witness.

use rstest::rstest;
use serde_json::json;

use super::{NO, green_shop};
use crate::kit::{World, assert_fields, assert_has, column, exit};

const ADD_TAX: &str = "set_price tax 20; write_test tax 20";
const ADD_FEE: &str = "set_price fee 5; write_test fee 5";

/// Makes a shop whose worker does the first of two items, only ticks the second, and then does
/// `when_told`.
fn shop_with_an_idle_tick(when_told: &str) -> World {
    let world = green_shop(&["Add the tax", "Add the fee"]);
    world.works(
        &[
            &format!("{ADD_TAX}; tick; going"),
            "tick; finished",
            when_told,
        ],
        NO,
    );
    world
}

fn witnesses_by_item(world: &World) -> Vec<Vec<serde_json::Value>> {
    let lists = column(&world.proof()["items"], "witnesses");
    lists.iter().map(|list| column(list, "name")).collect()
}

#[test]
fn a_new_test_witnesses_the_item_of_its_loop_or_of_the_next_that_ticks_one() {
    let world = green_shop(&["Add the tax", "Add the fee"]);
    let tax = format!("{ADD_TAX}; tick; going");
    world.works(&[&tax, &format!("{ADD_FEE}; going"), "tick; finished"], NO);

    world.run(exit::OK, "ralph");

    assert_eq!(world.outcome(), "verified");
    assert_eq!(
        witnesses_by_item(&world),
        [["the_tax_is_right"], ["the_fee_is_right"]]
    );
}

#[test]
fn a_feature_with_its_test_costs_two_more_runs_of_the_check() {
    let world = green_shop(&["Add the tax"]);
    world.works(&[&format!("{ADD_TAX}; tick; finished")], NO);

    world.run(exit::OK, "ralph");

    assert_eq!(world.checks_run(), 4);
}

#[test]
fn an_item_that_is_only_ticked_is_named_to_the_worker_once_and_then_in_the_ending() {
    let world = shop_with_an_idle_tick("finished");

    let console = world.run(exit::OK, "ralph");

    assert_eq!(
        world.calls_told("2. Add the fee: no file changed for it"),
        [3]
    );
    assert_has(&console, &["Unverified", "2. Add the fee"]);
    assert_eq!(world.proof()["unproven"], json!(["Add the fee"]));
}

#[rstest]
#[case::a_comment("echo '# TODO' >> shop.sh")]
#[case::a_test_that_passes_anyway(
    "echo '# TODO' >> shop.sh; echo 'expect again total 1250' > tests/a.sh"
)]
fn work_that_no_test_notices_is_unverified(#[case] work: &str) {
    let world = green_shop(&["Add the tax"]);
    world.works(&[&format!("{work}; tick; finished")], NO);

    world.run(exit::OK, "ralph");

    assert_eq!(world.outcome(), "unverified");
    assert_eq!(world.calls(), 2);
}

#[test]
fn with_one_item_lacking_a_new_witness_needs_no_line() {
    let world = shop_with_an_idle_tick(&format!("{ADD_FEE}; finished"));

    world.run(exit::OK, "ralph");

    assert_eq!(
        witnesses_by_item(&world),
        [["the_tax_is_right"], ["the_fee_is_right"]]
    );
}

#[rstest]
#[case::a_real_witness("2 = the_tax_is_right", "verified")]
#[case::a_test_that_passed_before("2 = the_total_is_right", "unverified")]
#[case::no_such_test("Add the fee = the_fee_is_right", "unverified")]
fn a_witness_line_counts_only_if_it_names_a_witness(#[case] line: &str, #[case] outcome: &str) {
    let world = shop_with_an_idle_tick(&format!("status Done COMPLETE true 'WITNESS: {line}'"));

    world.run(exit::OK, "ralph");

    assert_eq!(world.outcome(), outcome);
}

#[rstest]
#[case::with_a_changed_file("echo '# Tidy' >> shop.sh;", "verified")]
#[case::with_none("", "unverified")]
fn a_refactoring_is_exempt_if_files_changed_for_it(#[case] work: &str, #[case] outcome: &str) {
    let world = green_shop(&["Add the tax", "Tidy up"]);
    let tidy = format!("{work} tick; status Done COMPLETE true 'WORK_TYPE: REFACTORING'");
    world.works(&[&format!("{ADD_TAX}; tick; going"), &tidy], NO);

    world.run(exit::OK, "ralph");

    assert_eq!(world.outcome(), outcome);
}

#[test]
fn a_plan_of_refactorings_is_not_told_and_its_ending_says_what_is_known() {
    let world = green_shop(&["Tidy up"]);
    let tidy = "echo '# Tidy' >> shop.sh; tick; status Done COMPLETE true 'WORK_TYPE: REFACTORING'";
    world.works(&[tidy], NO);

    let console = world.run(exit::OK, "ralph");

    assert_has(
        &console,
        &["Unverified", "refactoring: the same 2 tests pass"],
    );
    assert_eq!(world.calls(), 1);
}

#[test]
fn under_a_strict_proof_an_item_without_a_witness_needs_a_person() {
    let world = shop_with_an_idle_tick("finished");

    world.run(exit::NEEDS_REVIEW, "ralph --proof strict");
    world.run(exit::OK, "ralph accept");
    world.run(exit::OK, "ralph --proof strict");

    assert_eq!(world.outcome(), "unverified");
}

#[rstest]
#[case::verified(&format!("{ADD_FEE}; finished"), "verified")]
#[case::unverified("finished", "unverified")]
fn running_again_keeps_the_outcome_and_the_proof(#[case] when_told: &str, #[case] outcome: &str) {
    let world = shop_with_an_idle_tick(when_told);
    world.run(exit::OK, "ralph");
    let proof = world.proof();

    world.run(exit::OK, "ralph");

    assert_fields(
        &world.status(),
        json!({ "outcome": outcome, "proof": proof }),
    );
    assert_eq!(world.calls(), 3);
}

#[test]
fn an_items_own_check_that_turns_green_is_its_witness_and_no_others() {
    let world = green_shop(&["Add the tax\n  verify: `test -e prices/tax`", "Add the fee"]);
    world.works(
        &[
            "set_price tax 20; tick; going",
            "set_price fee 5; tick; finished",
        ],
        NO,
    );

    world.run(exit::OK, "ralph");

    assert_eq!(
        witnesses_by_item(&world),
        [vec!["test -e prices/tax"], vec![]]
    );
}

#[test]
fn the_worker_cannot_change_an_items_own_check() {
    let world = green_shop(&["Add the tax\n  verify: `test -e prices/tax`"]);
    let rewrite = r"printf -- '- [x] Add the tax\n  verify: `true`\n' > @fix_plan.md";
    world.works(&[&format!("{rewrite}; set_price fee 5; finished")], NO);
    world.run(exit::BUDGET, "ralph --max-loops 1");

    let console = world.run(exit::STUCK, "ralph");

    assert_has(&console, &["`test -e prices/tax` failed"]);
}

#[test]
fn a_check_that_the_worker_had_to_write_witnesses_nothing_by_its_absence() {
    let world = World::repository(&[]);
    world.always("echo true > test.sh; touch cart; finished");

    world.run(exit::OK, "ralph --goal Cart --verify 'sh test.sh'");

    assert_eq!(world.outcome(), "unverified");
}

#[test]
fn a_changed_file_whose_undoing_fails_no_test_is_unpinned() {
    let world = green_shop(&["Add the tax"]);
    world.works(
        &[&format!("{ADD_TAX}; set_price fee 5; tick; finished")],
        NO,
    );

    let console = world.run(exit::OK, "ralph");

    assert_has(
        &console,
        &["1 of 2 changed files is pinned", "Read prices/fee"],
    );
    assert_eq!(world.proof()["unpinned"], json!(["prices/fee"]));
}

#[test]
fn no_file_is_tried_alone_once_proof_time_is_spent() {
    let world = green_shop(&["Add the tax"]);
    world.works(
        &[&format!("{ADD_TAX}; set_price fee 5; tick; finished")],
        NO,
    );

    world.run(exit::OK, "ralph --proof-time 0s");

    assert_eq!(world.outcome(), "verified");
    assert_eq!(world.checks_run(), 4);
}

#[rstest]
#[case::deleted("grep -v fee @fix_plan.md > plan; mv plan @fix_plan.md")]
#[case::made_optional(
    "sed 's/the fee/the fee (optional)/' @fix_plan.md > plan; mv plan @fix_plan.md"
)]
fn an_item_that_lacks_a_witness_cannot_be_taken_off_the_plan(#[case] edit: &str) {
    let world = shop_with_an_idle_tick(&format!("{edit}; finished"));

    world.run(exit::OK, "ralph");

    assert_eq!(world.outcome(), "unverified");
}

#[test]
fn an_items_own_check_does_not_witness_an_item_that_starts_with_the_same_words() {
    let world = green_shop(&["Add tax\n  verify: `test -e prices/tax`", "Add tax report"]);
    world.works(&["set_price tax 20; tick; tick; finished"], NO);

    world.run(exit::OK, "ralph");

    assert_eq!(world.proof()["unproven"], json!(["Add tax report"]));
}

#[test]
fn items_that_one_loop_has_ticked_are_on_the_reading_list() {
    let world = green_shop(&["Add the tax", "Add the fee"]);
    world.works(&[&format!("{ADD_TAX}; tick; tick; finished")], NO);

    let console = world.run(exit::OK, "ralph");

    assert_has(&console, &["Read items 1, 2: one loop ticked them"]);
}

#[test]
fn running_again_still_names_the_item_that_lacks_a_witness() {
    let world = shop_with_an_idle_tick("finished");
    world.run(exit::OK, "ralph");

    let console = world.run(exit::OK, "ralph");

    assert_has(&console, &["as before, no test notices: Add the fee"]);
}
