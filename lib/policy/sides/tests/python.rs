use indoc::indoc;
use rstest::rstest;

use super::*;

const CHECK: &str = "pytest --doctest-modules";

const DOCSTRING: &str = r#""""Halves a price.

        >>> Cart().half(8)
        4
        """
        "#;

fn cart(docstring: &str, code: &str) -> String {
    format!(
        "# Prices in €.\nclass Cart:\n    @cached\n    def half(self, price):\n        {docstring}{code}\n"
    )
}

#[rstest]
fn each_trial_takes_the_doctests_of_one_version(
    #[values(&DOCSTRING.replace('4', "5"), &DOCSTRING.replace("(8)", "(8)  # doctest: +SKIP"))]
    bent: &str,
    #[values(str::to_owned, windows)] saved: fn(&str) -> String,
) {
    let old = saved(&cart(DOCSTRING, "return 1"));
    let trials = sort(CHECK, "cart.py", &old, &saved(&cart(bent, "return 2")));
    assert_eq!(trials.changes, BOTH);
    assert_eq!(trials.kept, saved(&cart(DOCSTRING, "return 2")));
    assert_eq!(trials.noticed, saved(&cart(bent, "return 1")));
}

#[test]
fn a_deleted_docstring_is_put_back() {
    let trials = sort(
        CHECK,
        "cart.py",
        &cart(DOCSTRING, "return 1"),
        &cart("", "return 2"),
    );
    assert_eq!(trials.kept, cart(DOCSTRING, "return 2"));
    assert!(!trials.noticed.contains(">>>"));
}

#[rstest]
#[case::example(CHECK, "4", "5", TESTS)]
#[case::prose(CHECK, "Halves", "Splits", CODE)]
#[case::not_run("pytest", "4", "5", CODE)]
#[case::unparsed(CHECK, "def half(", "def half((", BOTH)]
fn only_examples_that_run_are_tests(
    #[case] check: &str,
    #[case] from: &str,
    #[case] to: &str,
    #[case] expected: (bool, bool),
) {
    let old = cart(DOCSTRING, "return 1");
    assert_eq!(
        sort(check, "cart.py", &old, &old.replace(from, to)).changes,
        expected
    );
}

#[test]
fn a_new_file_is_kept_without_its_examples() {
    let new = indoc! {r#"
        """Prices.
        >>> 1
        1"""
    "#};
    let trials = sort(CHECK, "cart.py", "", new);
    assert_eq!(
        (&*trials.kept, &*trials.noticed),
        ("\"\"\"Prices.\n\"\"\"\n", "")
    );
}
