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

#[test]
fn the_user_adds_to_the_test_side() {
    let glob = globset::Glob::new("docs/examples/**").unwrap();
    let sides = Sides::new([], GlobSet::new([glob]).unwrap());
    assert!(sides.is_test_side("docs/examples/a.md"));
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
