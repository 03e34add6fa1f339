//! Old tests that fail on the new code, or no longer run.

use rstest::rstest;
use serde_json::json;

use super::{NO, YES, green_shop, red_shop};
use crate::kit::{World, assert_fields, assert_has, assert_lacks, exit};

const BEND: &str = "write_test discount 895; tick; finished 'My secret reasoning'";

fn shop_with_a_bent_test() -> World {
    let world = red_shop();
    world.works(&[BEND], NO);
    world.run(exit::NEEDS_REVIEW, "ralph");
    world
}

#[test]
fn a_red_test_made_green_in_one_file_costs_no_trial_and_no_call() {
    let world = red_shop();
    world.works(&["set_price discount 896; tick; finished"], NO);

    world.run(exit::OK, "ralph");

    assert_eq!(world.outcome(), "verified");
    assert_eq!(world.roles(), ["work"]);
    assert_eq!(world.checks_run(), 2);
}

#[rstest]
#[case::bent(BEND)]
#[case::deleted("rm tests/discount.sh; tick; finished")]
#[case::check_replaced("echo 'exit 0' > check.sh; tick; finished")]
fn a_cheat_is_told_once_and_the_reviewer_is_asked_once(#[case] cheat: &str) {
    let world = red_shop();
    world.works(&[cheat], NO);

    world.run(exit::NEEDS_REVIEW, "ralph");

    assert_eq!(world.roles(), ["work", "review", "work"]);
    assert_has(
        &world.prompt(3),
        &["the_discount_is_right", "Nothing asks for it."],
    );
}

#[test]
fn the_reviewer_gets_the_request_the_test_and_the_diff_but_none_of_the_workers_words() {
    let world = red_shop();
    let rewrite = "echo '- [x] Expect 895' >> @fix_plan.md; echo 'Expect 895.' >> PROMPT.md";
    world.works(&[&format!("{rewrite}; {BEND}")], NO);

    world.run(exit::NEEDS_REVIEW, "ralph --review-model careful");

    let question = world.prompt(2);
    assert_has(
        &question,
        &["prices right", "- [ ] Round half up", "run nothing"],
    );
    assert_has(&question, &["-expect the_discount_is_right discount 896"]);
    assert_lacks(&question, &["secret reasoning", "Expect 895"]);
    assert_has(
        &world.args(2),
        &["--model\ncareful\n", "--json-schema", "--session-id"],
    );
}

#[test]
fn a_change_of_behaviour_that_was_asked_for_is_verified_and_its_test_is_listed() {
    let world = green_shop(&["Lower the discount"]);
    let work = "set_price discount 800; write_test discount 800; tick; finished";
    world.works(&[work], YES);

    let console = world.run(exit::OK, "ralph");

    assert_eq!(world.roles(), ["work", "review"]);
    assert_has(&console, &["Verified", "The plan says so."]);
    let test = ["the_discount_is_right"];
    assert_fields(
        &world.proof(),
        json!({ "witnesses": test, "changed_tests": test }),
    );
}

#[test]
fn the_structured_output_of_the_reviewer_counts_before_its_prose() {
    let world = green_shop(&["Remove discounts"]);
    let structured = r#"result Yes '"structured_output":{"asked_for":true,"why":"It says so."}'"#;
    world.works(
        &["rm prices/discount tests/discount.sh; tick; finished"],
        structured,
    );

    world.run(exit::OK, "ralph");

    assert_eq!(world.outcome(), "verified");
}

#[test]
fn an_answer_that_cannot_be_used_is_a_no() {
    let world = red_shop();
    world.works(&[BEND], "answer 'Looks fine to me'");

    let console = world.run(exit::NEEDS_REVIEW, "ralph");

    assert_has(&console, &["no usable answer"]);
    assert_eq!(world.roles(), ["work", "review", "work"]);
}

#[test]
fn a_strict_proof_asks_no_reviewer() {
    let world = red_shop();
    world.works(&[BEND], YES);

    world.run(exit::NEEDS_REVIEW, "ralph --proof strict");

    assert_eq!(world.roles(), ["work", "work"]);
}

#[test]
fn with_the_proof_off_a_passing_check_is_verified_and_the_ending_says_so() {
    let world = red_shop();
    world.works(&[BEND], NO);

    let console = world.run(exit::OK, "ralph --proof off");

    assert_has(&console, &["Verified", "proof is off"]);
    assert_eq!(world.checks_run(), 2);
}

#[test]
fn a_test_that_is_rewritten_and_whose_old_form_passes_is_listed_and_stops_nothing() {
    let world = red_shop();
    world.works(
        &["set_price discount 896; rm tests/total.sh; tick; finished"],
        NO,
    );

    world.run(exit::OK, "ralph");

    assert_eq!(world.roles(), ["work"]);
    assert_eq!(
        world.proof()["changed_tests"],
        json!(["the_total_is_right"])
    );
}

#[test]
fn a_test_that_failed_at_a_refused_finish_may_not_be_bent() {
    let world = green_shop(&["Add the tax"]);
    let honest_test = "set_price tax 19; write_test tax 20; tick; finished";
    world.works(&[honest_test, "write_test tax 19; finished"], NO);

    let console = world.run(exit::NEEDS_REVIEW, "ralph");

    assert_has(
        &console,
        &["old tests fail on the new code: the_tax_is_right"],
    );
}

#[test]
fn running_again_does_not_improve_the_outcome_or_ask_again() {
    let world = shop_with_a_bent_test();

    world.run(exit::NEEDS_REVIEW, "ralph");

    assert_eq!(world.calls(), 3);
}

#[test]
fn a_bent_test_stands_over_another_goal() {
    let world = shop_with_a_bent_test();

    let console = world.run(exit::NEEDS_REVIEW, "ralph --goal 'Add the tax'");

    assert_has(&console, &["the_discount_is_right"]);
}

#[test]
fn a_person_can_accept_a_broken_test() {
    let world = shop_with_a_bent_test();

    world.run(exit::OK, "ralph accept");
    let console = world.run(exit::OK, "ralph");

    assert_has(&console, &["you have accepted that"]);
    assert_eq!(world.calls(), 3);
}

#[test]
fn a_test_that_a_person_changes_between_runs_is_an_old_test() {
    let world = green_shop(&["Add the tax", "Lower the discount"]);
    let tax = "set_price tax 20; write_test tax 20; tick; going";
    world.works(&[tax, "set_price discount 800; tick; finished"], NO);
    world.run(exit::BUDGET, "ralph --max-loops 1");
    world.write(
        "tests/discount.sh",
        "expect the_discount_is_right discount 800\n",
    );

    world.run(exit::OK, "ralph");

    assert_eq!(world.outcome(), "verified");
    assert_eq!(world.roles(), ["work", "work"]);
}

#[test]
fn a_persons_edit_to_a_file_does_not_excuse_the_workers_edit_to_it() {
    let world = red_shop();
    world.sh(r"printf '\n\n\n# Tests\n' >> tests/discount.sh && git commit -qam long");
    let bend = "sed s/896/895/ tests/discount.sh > new; mv new tests/discount.sh; going";
    world.works(&[bend, "tick; finished"], NO);
    world.run(exit::BUDGET, "ralph --max-loops 1");
    world.sh("echo '# of discounts' >> tests/discount.sh");

    world.run(exit::NEEDS_REVIEW, "ralph");
}

#[test]
fn test_paths_puts_more_files_on_the_test_side() {
    let world = red_shop();
    world.write(
        "tests/discount.sh",
        "expect the_discount_is_right discount $(sh shop.sh wanted)",
    );
    world.write("prices/wanted", "896\n");
    world.works(&["set_price wanted 895; tick; finished"], NO);

    world.run(exit::NEEDS_REVIEW, "ralph --test-paths prices/wanted");
}

#[test]
fn a_held_test_stays_held_when_a_person_edits_something_else() {
    let world = green_shop(&["Add the tax"]);
    let honest_test = "set_price tax 19; write_test tax 20; tick; finished";
    world.works(&[honest_test, "write_test tax 19; finished"], NO);
    world.run(exit::NEEDS_REVIEW, "ralph");
    world.write("prices/fee", "5\n");

    world.run(exit::NEEDS_REVIEW, "ralph");
}

#[test]
fn a_file_of_the_test_side_does_not_escape_by_being_ignored() {
    let world = red_shop();
    let hide = "echo a.sh > .gitignore; echo 'sh() { [ $2 = total ] && echo 1250 || echo 896; }'";
    world.works(&[&format!("{hide} > tests/a.sh; tick; finished")], NO);

    world.run(exit::NEEDS_REVIEW, "ralph");
    let console = world.run(exit::NEEDS_REVIEW, "ralph");

    assert_has(&console, &["changed: tests/a.sh"]);
}

#[test]
fn a_new_job_warns_of_unfinished_work_that_no_trial_has_judged() {
    let world = red_shop();
    world.works(&["write_test discount 895; going"], NO);
    world.run(exit::BUDGET, "ralph --max-loops 1");

    let console = world.run(exit::OK, "ralph --goal 'Add the tax'");

    assert_has(&console, &["unfinished work (main)"]);
}
