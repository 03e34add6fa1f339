use rstest::rstest;

use super::*;

#[rstest]
fn tests_and_what_steers_them_are_on_the_test_side(
    #[values(
        "tests/notes.md",
        "app/Test/a.txt",
        "a/__snapshots__/a.js.snap",
        "pkg/cart_test.go",
        "src/cart.test.tsx",
        "src/CartTest.java",
        "src/cart/tests.rs",
        "test.sh",
        "a/conftest.py",
        "total.golden",
        "expected/discount.txt",
        "expected_total.csv",
        "snapshots/cart.txt",
        "shop/testing/kit.py",
        "src/mocks/server.ts",
        "src/testUtils.js",
        "src/cart.TestHelpers.ts",
        "src/cart.fixtures.ts",
        ".pytest.ini",
        "web/jest.config.mjs",
        ".cargo/config.toml",
        ".npmrc",
        "pytest.py",
        "unittest/__main__.py",
        "sitecustomize.py",
        "tests/fixtures/package.json"
    )]
    path: &str,
) {
    let trials = sort("true", path, "old", "new");
    assert_eq!(
        (trials.changes, &*trials.kept, &*trials.noticed),
        (TESTS, "old", "new")
    );
}

#[rstest]
fn documents_and_dependencies_stay_new(
    #[values(
        "README",
        "a/notes.md",
        "docs/conf.py",
        "docs/src/guide.md",
        "src/README.md",
        "LICENSE-MIT",
        "test-plan.md",
        "Cargo.lock",
        "go.mod",
        "tests/requirements.txt",
        "requirements/dev.txt",
        "web/package-lock.json"
    )]
    path: &str,
) {
    let trials = sort("true", path, "old", "new");
    assert_eq!(
        (trials.changes, &*trials.kept, &*trials.noticed),
        (NEITHER, "new", "new")
    );
}

#[rstest]
fn all_else_is_code(
    #[values(
        "latest.py",
        "Contest.java",
        "license.py",
        "app/docs/page.tsx",
        "Makefile",
        "out.txt",
        "templates/mail.md",
        "shop/prompts/review.md",
        "src/snapshots/store.py",
        "expected_value.py",
        "latestUtils.js",
        "ruff.toml",
        "api-spec.json"
    )]
    path: &str,
) {
    let trials = sort("true", path, "old", "new");
    assert_eq!(
        (trials.changes, &*trials.kept, &*trials.noticed),
        (CODE, "new", "old")
    );
}

#[rstest]
#[case::added(&["docs/examples/**"], "docs/examples/a.md", true)]
#[case::taken_off(&["!ab_test.py"], "shop/ab_test.py", false)]
#[case::another_file(&["!ab_test.py"], "shop/cart_test.py", true)]
#[case::the_last_decides(&["!spec/", "spec/*.rb"], "spec/cart.rb", true)]
fn the_user_has_the_last_word_on_the_test_side(
    #[case] patterns: &[&str],
    #[case] path: &str,
    #[case] expected: bool,
) {
    let patterns: Vec<String> = patterns.iter().map(ToString::to_string).collect();
    let sides = Sides::new([], [], TestPaths::new(&patterns).unwrap());
    assert_eq!(sides.is_test_side(path), expected);
}

#[rstest]
#[case::rust("true", "src/test_names.rs", true)]
#[case::manifest("true", "web/package.json", true)]
#[case::python("pytest", "cart.py", false)]
#[case::doctests("pytest --doctest-modules", "cart.py", true)]
fn only_a_file_that_may_be_mixed_is_read(
    #[case] command: &str,
    #[case] path: &str,
    #[case] expected: bool,
) {
    assert_eq!(sides(command).needs_text(path), expected);
}
