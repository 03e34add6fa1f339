//! Names that stay the same, and input that is huge or broken.

use rstest::rstest;

use super::super::junit;
use super::super::tally::{MAX_NAMES, verdict_of_failure};
use super::{listing, new_tally, recording, totals};
use crate::policy::results::TestVerdict::{self, Failed, LacksAName, Passed};

#[rstest]
#[case("NameError: name 'total' is not defined", LacksAName)]
#[case("AttributeError: module 'cart' has no attribute 'total'", LacksAName)]
#[case("AttributeError: 'Cart' object has no attribute 'total'", LacksAName)]
#[case("AttributeError: 'NoneType' object has no attribute 'total'", Failed)]
#[case("TypeError: cart.total is not a function", LacksAName)]
#[case("TypeError: Cannot read properties of undefined", Failed)]
#[case("AssertionError: expected a NameError", Failed)]
fn only_a_missing_name_is_told_apart(#[case] error: &str, #[case] expected: TestVerdict) {
    assert_eq!(verdict_of_failure(error), expected);
}

#[rstest]
#[case(
    "a.py::reads[/home/ana/shop/data.csv]",
    "Passed a.py::reads[data.csv]\n"
)]
#[case("copy/home/ana/shop/a.py::b", "Passed copy/home/ana/shop/a.py::b\n")]
fn a_name_does_not_depend_on_the_folder_of_the_project(#[case] name: &str, #[case] expected: &str) {
    let mut tally = new_tally();

    tally.add(name, Passed, "");

    assert_eq!(listing(&tally.into_results()), expected);
}

#[rstest]
#[case::at_the_limit(MAX_NAMES, MAX_NAMES)]
#[case::beyond_it(MAX_NAMES + 1, 0)]
fn too_many_tests_give_totals_only(#[case] tests: usize, #[case] names: usize) {
    let mut tally = new_tally();

    (0..tests).for_each(|number| tally.add(&number.to_string(), Passed, ""));

    let results = tally.into_results();
    assert_eq!(results.tests.len(), names);
    assert_eq!(results.totals, totals(tests, 0, 0));
}

#[test]
fn failures_are_few_short_and_without_colour() {
    let mut tally = new_tally();

    (0..30).for_each(|_| tally.add("a", Failed, &"\x1b[31mé".repeat(5_000)));

    let failures = tally.into_results().failures;
    assert_eq!(failures.len(), 20);
    assert!(
        failures
            .values()
            .all(|text| text.len() <= 2_000 && !text.contains('\x1b'))
    );
}

#[rstest]
#[case::empty(String::new())]
#[case::html("<html><testcase name='a'/></html>".to_owned())]
#[case::cut_short(recording!("pytest.xml").replace("</testsuites>", ""))]
#[case::mismatched("<testsuite><testcase name='a'></testsuite>".to_owned())]
#[case::deep("<testsuite>".repeat(100_000) + &"</testsuite>".repeat(100_000))]
fn nothing_of_a_broken_report_is_used(#[case] xml: String) {
    let mut tally = new_tally();

    assert_eq!(junit::read(&xml, &mut tally), None);
    assert!(!tally.has_spoken());
}
