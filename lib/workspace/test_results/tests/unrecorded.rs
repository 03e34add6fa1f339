//! What is added to the results of a recorded runner, from the output of others.

use indoc::indoc;
use rstest::rstest;

use super::super::unrecorded;
use super::{listing, new_tally, totals};
use crate::policy::results::{TestResults, TestVerdict};

const RECORDED: &str = "Passed a.js::adds\n";

const MOCHA: &str = indoc! {"
    lint:
      - printed by another program
      cart
        ✔ lists (52ms)
        1) rounds
        - ships

      1 passing (60ms)
      1 pending
      1 failing

      1) cart
           rounds:
"};

fn read(output: &str) -> TestResults {
    let mut tally = new_tally();
    tally.add("a.js::adds", TestVerdict::Passed, "");
    unrecorded::add(output.as_bytes(), &mut tally);
    tally.into_results()
}

#[rstest]
#[case::mocha(MOCHA, "Passed lists\nFailed rounds\nSkipped ships\n")]
#[case::bats("1..2\nok 1 adds\nnot ok 2 rounds", "Passed adds\nFailed rounds\n")]
#[case::after_node("ok 1 - adds\n  duration_ms: 1.2\n1..1\n1..1\nok 1 b", "Passed b\n")]
#[case::after_a_quote("=== FAILURES ===\n1 failed in 0.1s\n1..1\nok 1 b", "Passed b\n")]
fn the_tests_of_another_runner_are_added(#[case] output: &str, #[case] added: &str) {
    assert_eq!(listing(&read(output)), format!("{RECORDED}{added}"));
}

#[rstest]
#[case::summary("1 passed in 0.1s")]
#[case::nodes_tap("ok 1 - adds\n  ---\n  duration_ms: 1.2\n  ...\n1..1\n# pass 1")]
#[case::vitests_tap("1..1\nok 1 - a.js > adds # time=1ms")]
#[case::quoted_by_pytest("=== FAILURES ===\n1..1\nok 1 b\n1 failed in 0.1s")]
#[case::quoted_by_cargo("---- a stdout ----\n  1 passing (1ms)\ntest result: FAILED.")]
fn what_a_recorded_runner_printed_is_not_counted(#[case] output: &str) {
    assert_eq!(listing(&read(output)), RECORDED);
}

#[rstest]
#[case::dots("  ..!\n\n  2 passing (5ms)\n  1 failing")]
#[case::hook("  ✔ a\n  ✔ b\n  1) \"after all\" hook\n  2 passing (5ms)\n  1 failing")]
#[case::maven("[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0")]
fn a_runner_that_names_no_tests_adds_its_totals(#[case] output: &str) {
    assert_eq!(read(output).totals, totals(3, 1, 0));
}
