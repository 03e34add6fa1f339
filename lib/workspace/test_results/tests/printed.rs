//! What is made of a command's output alone.

use rstest::rstest;

use super::super::printed;
use super::{listing, new_tally, recording, totals};
use crate::policy::results::{TestResults, Totals};

fn read(script: &str, output: &str) -> TestResults {
    printed::read(script, output.as_bytes(), &new_tally()).into_results()
}

#[rstest]
#[case::pytest(
    "== 1 failed, 2 passed, 1 xfailed, 3 warnings in 0.12s ==",
    totals(2, 1, 1)
)]
#[case::pytest_quiet("2 passed in 61.00s (0:01:01)", totals(2, 0, 0))]
#[case::two_runs("2 passed in 0.1s\n3 passed in 0.1s", totals(5, 0, 0))]
#[case::unittest(
    "Ran 4 tests in 0.001s\n\nFAILED (errors=1, expected failures=1)",
    totals(2, 1, 1)
)]
#[case::jest(
    "Test Suites: 1 passed, 1 total\nTests:       1 todo, 2 passed, 3 total",
    totals(2, 0, 1)
)]
#[case::vitest(
    " Test Files  1 failed (1)\n      Tests  1 failed | 2 passed (3)",
    totals(2, 1, 0)
)]
#[case::node("ℹ tests 3\nℹ pass 2\nℹ fail 1", totals(2, 1, 0))]
#[case::mocha("  2 passing (5ms)\n  1 failing", totals(2, 1, 0))]
#[case::maven(
    "[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1",
    totals(1, 1, 1)
)]
#[case::nextest(recording!("nextest.txt"), totals(6, 2, 1))]
#[case::quiet_cargo(
    "running 2 tests\n..\ntest result: ok. 2 passed; 0 failed",
    totals(2, 0, 0)
)]
#[case::pytest_ran_none("=== no tests ran in 0.01s ===", totals(0, 0, 0))]
#[case::jest_found_none("No tests found, exiting with code 0", totals(0, 0, 0))]
#[case::npm_has_none("Error: no test specified", totals(0, 0, 0))]
#[case::go_has_none("?   \tshop\t[no test files]", totals(0, 0, 0))]
#[case::go_names_only_failures(recording!("go-terse.txt"), None)]
#[case::a_linter_fails(recording!("cargo-unbuilt.txt"), None)]
#[case::another_tool("3 files in 0.1s\nOK", None)]
#[case::tap_without_a_plan("ok 1 - adds", None)]
fn totals_are_those_that_the_runner_printed(
    #[case] output: &str,
    #[case] expected: Option<Totals>,
) {
    assert_eq!(read("./check", output).totals, expected);
}

#[rstest]
#[case::plan_first("1..2\nok 1 - a\nnot ok 2 - b", "Passed a\nFailed b\n")]
#[case::plan_last("ok 1 a\nnot ok 2 - b # TODO soon\n1..2", "Passed a\nSkipped b\n")]
#[case::cut_short("1..3\nok 1 - a", "Passed a\n")]
#[case::two_runs("1..1\nok 1 - a\nok 1 - b\n1..1", "Passed a\nPassed b\n")]
fn tap_gives_names(#[case] output: &str, #[case] expected: &str) {
    assert_eq!(listing(&read("./check", output)), expected);
}

#[rstest]
#[case::whole("/opt/cargo test", totals(7, 1, 1))]
#[case::filtered("/opt/cargo test | tail -50", None)]
fn output_without_a_sum_counts_only_if_it_is_whole(
    #[case] script: &str,
    #[case] expected: Option<Totals>,
) {
    assert_eq!(read(script, recording!("cargo.txt")).totals, expected);
}
