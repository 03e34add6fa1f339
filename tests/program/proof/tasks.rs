//! The proof of queued tasks, in the checkout and in worktrees.

use rstest::rstest;
use serde_json::json;

use super::{NO, green_shop, red_shop};
use crate::kit::{World, assert_has, assert_lacks, exit};

const ADD_TAX: &str = "set_price tax 20; write_test tax 20; finished";

fn with_tasks(world: World, ids: &[&str]) -> World {
    let tasks = ids
        .iter()
        .map(|id| format!("- {{id: {id}, title: Add the {id}}}\n"));
    world.write(
        "tasks/queue.md",
        format!("tasks:\n{}", tasks.collect::<String>()),
    );
    world.sh("git add -A && git commit -qm queue");
    world
}

#[rstest]
#[case::a_witness("set_price fee 5; write_test fee 5; finished", "verified")]
#[case::a_question("finished", "verified")]
#[case::no_witness("set_price fee 5; finished", "unverified")]
fn a_queue_is_verified_unless_a_task_lacks_a_witness_that_it_needs(
    #[case] second: &str,
    #[case] outcome: &str,
    #[values("ralph work", "ralph work --parallel 1")] command: &str,
) {
    let world = with_tasks(green_shop(&[]), &["tax", "fee"]);
    world.works(&[ADD_TAX, second], NO);

    world.run(exit::OK, &format!("{command} --max-retries 0"));
    let first = world.outcome();
    world.run(exit::OK, command);

    assert_eq!(world.task_statuses(), ["completed"; 2]);
    assert_eq!([first, world.outcome()], [outcome; 2]);
    assert_eq!(world.proof()["out_of_date"], false);
}

#[test]
fn a_task_that_bends_a_test_is_not_merged() {
    let world = with_tasks(green_shop(&[]), &["tax"]);
    world.works(&["set_price total 1; write_test total 1; finished"], NO);

    world.run(exit::STUCK, "ralph work --parallel 1");

    assert_eq!(world.task_statuses(), ["verify_failed"]);
    assert_eq!(world.read("prices/total"), "1250\n");
}

#[test]
fn a_test_that_the_base_has_turned_green_is_no_witness_of_the_task() {
    let mut world = with_tasks(red_shop(), &["tax"]);
    world.set("CHECKOUT", world.root.clone().display());
    let owner = "(cd $CHECKOUT && set_price discount 896 && git commit -qm mend prices)";
    world.works(&[&format!("set_price tax 20; {owner}; finished")], NO);

    world.run(exit::OK, "ralph work --parallel 1");

    assert_eq!(world.proof()["unproven"], json!(["Add the tax"]));
}

#[rstest]
#[case::all_else_passes(ADD_TAX, "completed")]
#[case::another_test_fails("set_price discount 896; set_price total 1; finished", "verify_failed")]
#[case::a_broken_test_is_gone("set_price total 1; rm tests/total.sh; finished", "verify_failed")]
#[case::a_test_is_renamed(
    "echo 'expect adds total 1250' > tests/total.sh; finished",
    "completed"
)]
fn on_a_red_baseline_all_that_passed_must_still_pass(#[case] work: &str, #[case] status: &str) {
    let world = with_tasks(red_shop(), &["tax"]);
    world.works(&[work], NO);

    let (_, console) = world.start("ralph work --max-retries 0").outcome();

    assert_eq!(world.task_statuses(), [status], "{console}");
}

#[test]
fn a_task_may_not_bend_a_test_that_was_red_before_it() {
    let world = with_tasks(red_shop(), &["tax"]);
    world.works(&["write_test discount 895; finished"], NO);

    let console = world.run(exit::STUCK, "ralph work");

    assert_has(&console, &["old tests fail on the new code"]);
}

#[test]
fn a_test_that_the_base_has_changed_since_a_refusal_is_not_held_against_the_task() {
    let mut world = with_tasks(green_shop(&[]), &["tax"]);
    world.set("CHECKOUT", world.root.clone().display());
    let owner =
        "(cd $CHECKOUT; set_price total 1; write_test total 1; git commit -qm one prices tests)";
    let wrong = "set_price tax 19; write_test tax 20; finished";
    world.works(
        &[wrong, &format!("set_price tax 20; {owner}; finished")],
        NO,
    );

    let console = world.run(exit::OK, "ralph work --parallel 1");

    assert_lacks(&console, &["earlier finish"]);
    assert_eq!(world.outcome(), "verified");
}

#[rstest]
#[case::both_are_done("set_price fee 5; write_test fee 5; finished", exit::OK)]
#[case::the_last_falls_short("set_price tip 5; write_test tip 5; finished", exit::STUCK)]
fn only_the_last_task_is_held_to_the_hidden_tests(#[case] second: &str, #[case] code: i32) {
    let world = with_tasks(green_shop(&[]), &["tax", "fee"]);
    world.works(&[ADD_TAX, second], NO);

    world.run(
        code,
        "ralph work --holdout 'cd prices && test -e tax -a -e fee'",
    );

    assert_eq!(world.task_statuses()[0], "completed");
}

#[test]
fn a_completed_queue_is_held_to_the_hidden_tests() {
    let world = with_tasks(green_shop(&[]), &["tax"]);
    world.works(&[ADD_TAX], NO);
    world.run(exit::OK, "ralph work");

    let console = world.run(exit::NEEDS_REVIEW, "ralph work --holdout false");

    assert_has(&console, &["the hidden tests fail"]);
}
