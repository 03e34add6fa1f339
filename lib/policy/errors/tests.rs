use rstest::rstest;

use super::{Errors, MAX_EXAMPLES, MAX_SIGNATURES};

#[rstest]
#[case::json_fields(r#"{"is_error": false, "error_count": 0}"#)]
#[case::count_of_zero("Finished with 0 errors")]
#[case::labelled_zero("Failed: 0")]
#[case::prose("I added error handling")]
#[case::error_that_was_fixed("Fixed the TypeError: bad operand")]
#[case::source_code("fn parse_error() {")]
#[case::name_of_a_type("- ParseError")]
#[case::passing_test("test errors::exception ... ok")]
#[case::exit_code("exit status 1")]
#[case::bullet("● Wrote the parser")]
#[case::http_status("Wrote a page for 404 errors")]
#[case::http_status_text("A page for 404 not found")]
fn what_only_looks_like_an_error_is_none(#[case] line: &str) {
    assert!(Errors::of(line).is_empty());
}

#[rstest]
#[case::rustc("error[E0308]: mismatched types")]
#[case::cargo_test("test discount::half ... FAILED")]
#[case::pytest("FAILED tests/test_a.py::test_b")]
#[case::go_test("--- FAIL: TestSum (0.00s)")]
#[case::tap("not ok 3 - sums")]
#[case::jest_summary("Tests: 2 failed, 8 passed")]
#[case::gcc("src/a.c:3:1: error: expected ;")]
#[case::python_exception("ValueError: bad")]
fn a_real_error_is_found(#[case] line: &str) {
    assert_eq!(Errors::of(line).examples, [line]);
}

#[rstest]
#[case::times_addresses_and_paths(
    "12:00:01 FATAL at 0x7ffd in /tmp/ab12/x.rs:10 after 3.2s",
    "13:14:15 FATAL at 0x1234 in /tmp/zz99/x.rs:99 after 41ms"
)]
#[case::order_of_lines("FAIL a\nFAIL b", "FAIL b\nFAIL a")]
#[case::count_of_passes(
    "test result: FAILED. 3 passed; 1 failed",
    "test result: FAILED. 4 passed; 1 failed"
)]
#[case::number_of_the_test("not ok 3 - sums, 1m12s", "not ok 4 - sums, 2m01s")]
#[case::prose_around_it("It gives TypeError: bad", "I still see TypeError: bad")]
fn noise_does_not_change_an_error(#[case] one: &str, #[case] other: &str) {
    assert!(!Errors::of(one).is_empty());
    assert_eq!(Errors::of(one).identity(), Errors::of(other).identity());
}

#[rstest]
#[case::name_of_the_test("test a ... FAILED", "test b ... FAILED")]
#[case::count_of_failures("3 failed", "2 failed")]
#[case::count_in_brackets("Error: tests failing (7)", "Error: tests failing (6)")]
fn names_and_counts_change_an_error(#[case] one: &str, #[case] other: &str) {
    assert_ne!(Errors::of(one).identity(), Errors::of(other).identity());
}

#[rstest]
#[case::two_counts("2 failed, 1 error", 3)]
#[case::labelled_count("Ran 9 tests, failures=4", 4)]
#[case::node_summary("# fail 2", 2)]
fn a_summary_weighs_as_much_as_the_failures_that_it_counts(
    #[case] line: &str,
    #[case] weight: u64,
) {
    assert_eq!(Errors::of(line).weight, weight);
}

#[rstest]
#[case::the_same("FAIL a\nFAIL b\n2 failed", true)]
#[case::fewer("FAIL a\n1 failed", true)]
#[case::another_test("FAIL c\n1 failed", false)]
#[case::higher_count("FAIL a\nFAIL b\n3 failed", false)]
fn only_another_error_or_a_higher_count_is_new(#[case] after: &str, #[case] nothing_new: bool) {
    let before = Errors::of("FAIL a\nFAIL b\n2 failed");
    assert_eq!(Errors::of(after).nothing_new_since(&before), nothing_new);
}

#[rstest]
#[case::one_shared("FAIL b\nFAIL c", true)]
#[case::none_shared("FAIL c", false)]
#[case::no_errors("", false)]
fn two_sets_overlap_if_they_share_an_error(#[case] other: &str, #[case] overlaps: bool) {
    let errors = Errors::of("FAIL a\nFAIL b");
    assert_eq!(errors.overlaps(&Errors::of(other)), overlaps);
}

fn refusal(key: &str) -> Errors {
    let mut errors = Errors::default();
    errors.add_refusal(key);
    errors
}

#[test]
fn refusals_are_told_apart_by_their_keys() {
    assert!(refusal("open_items").overlaps(&refusal("open_items")));
    assert!(!refusal("open_items").overlaps(&refusal("suspects")));
}

#[test]
fn the_key_of_a_refusal_is_not_shown_as_an_example() {
    assert!(refusal("open_items").examples.is_empty());
}

#[test]
fn a_flood_of_errors_is_counted_but_not_kept() {
    let lines: Vec<String> = (0..600).map(|test| format!("FAIL t{test}")).collect();
    let errors = Errors::of(&lines.join("\n"));
    assert_eq!(errors.weight, 600);
    assert_eq!(errors.signatures.len(), MAX_SIGNATURES);
    assert_eq!(errors.examples.len(), MAX_EXAMPLES);
}
