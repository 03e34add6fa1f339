use indoc::indoc;
use rstest::rstest;

use super::*;

const PROJECT: &[(&str, &str)] = &[
    (
        "check.sh",
        indoc! {r#"
        . "$(dirname "$0")/tools.sh"
        . ./prices.sh
        [ "$(sh cart.sh total 1)" = 5 ] || fail
        sh cart.sh list > out.txt
        diff listing.txt out.txt
        for name in $(cat names.txt); do sh "suites/$name.sh"; done
        while read -r line; do sh cart.sh $line; done < rows.csv
        for f in data/*.in; do python3 app.py < "$f" | cmp - "${f%.in}.out"; done
    "#},
    ),
    ("tools.sh", "fail() { echo FAIL; exit 1; }"),
    ("prices.sh", "price() { echo 5; }"),
    ("cart.sh", "echo 5"),
    ("all.sh", "sh check.sh"),
    ("app.py", "print(5)"),
    ("check.py", "open('expected.txt')"),
    ("judge.py", "assert 1"),
    ("expected.txt", "5"),
    ("out.txt", "5"),
    ("tests/test_a.py", "pass"),
    ("shop/cart.py", "pass"),
    (
        "pytest.ini",
        "[pytest]\naddopts = -p quiet --doctest-glob='*.rst'",
    ),
    ("quiet.py", "pass"),
    (
        "tox.ini",
        "[testenv]\ncommands =\n  python judge.py {posargs}",
    ),
    (
        "justfile",
        "test: lint\n  sh check.sh\nlint:\n  ruff check .",
    ),
    (
        "Makefile",
        indoc! {"
        include rules.mk
        RUN = sh check.sh
        test: app
        \t@$(RUN)
        \t$(MAKE) -C lib
        app: a.c
        \tpython3 app.py
    "},
    ),
    ("rules.mk", "golden-%:\n\t./app | diff - expected.txt"),
    ("lib/Makefile", "all:\n\t./verify"),
    ("lib/verify", "#!/bin/sh\nmake -C .. test"),
    (
        "package.json",
        r#"{"scripts": {"test": "npm run unit", "unit": "jest", "pretest": "node build.js"}}"#,
    ),
    ("build.js", "1"),
    (
        "jest.config.js",
        "module.exports = { setupFiles: ['<rootDir>/boot'] }",
    ),
    ("boot.js", "1"),
];

fn is_test_side(command: &str, path: &str) -> bool {
    Sides::new([&check_in(command, PROJECT)], [], TestPaths::default()).is_test_side(path)
}

#[rstest]
#[case::shell_options("bash -eo pipefail check.sh", "check.sh")]
#[case::inline_script("bash -c 'CI=1 sh check.sh'", "check.sh")]
#[case::wrapper("timeout 60 ./check.sh 2>&1 | grep -q ok", "check.sh")]
#[case::any_name("./all.sh | tail", "all.sh")]
#[case::nested_script("./all.sh", "check.sh")]
#[case::helper("sh check.sh", "tools.sh")]
#[case::compared_file("sh check.sh", "listing.txt")]
#[case::list_of_suites("sh check.sh", "names.txt")]
#[case::suite("sh check.sh", "suites/cart.sh")]
#[case::rows("sh check.sh", "rows.csv")]
#[case::input("sh check.sh", "data/a.in")]
#[case::output_for_each_input("sh check.sh", "data/a.out")]
#[case::expected_output("python3 app.py | diff - expected.txt", "expected.txt")]
#[case::expected_text(r#"test "$(./app)" = "$(cat expected.txt)""#, "expected.txt")]
#[case::expected_folder("diff -r expected site", "expected/a.html")]
#[case::python_module("uv run python3 -m check", "expected.txt")]
#[case::script_that_asserts("python3 judge.py", "judge.py")]
#[case::first_rule("make -j 2", "check.sh")]
#[case::include("make test", "rules.mk")]
#[case::pattern_rule("make golden-a", "expected.txt")]
#[case::makefile_that_would_hide_it("make test", "GNUmakefile")]
#[case::recursive_make("make test", "lib/verify")]
#[case::another_folder("cd lib && make", "lib/Makefile")]
#[case::just("just test", "check.sh")]
#[case::linter("just test", ".ruff.toml")]
#[case::tox("tox", "judge.py")]
#[case::plugin("python -m pytest", "quiet.py")]
#[case::doctest_glob("pytest", "docs/guide.rst")]
#[case::named_test_file("pytest -q judge.py::test_a", "judge.py")]
#[case::setup_file("npm test", "boot.js")]
fn what_a_check_consists_of_is_on_the_test_side(#[case] command: &str, #[case] path: &str) {
    assert!(is_test_side(command, path));
}

#[rstest]
#[case::run_by_the_script("sh check.sh", "cart.sh")]
#[case::sourced_library("sh check.sh", "prices.sh")]
#[case::written_by_the_check("sh check.sh", "out.txt")]
#[case::piped("python3 app.py | diff - expected.txt", "app.py")]
#[case::substituted("test $(sh cart.sh) = 5", "cart.sh")]
#[case::redirected("sh cart.sh > a && grep 5 a", "cart.sh")]
#[case::given_input("sh cart.sh total 1", "cart.sh")]
#[case::tried_out("python3 check.py a@b | grep valid", "check.py")]
#[case::only_started("python3 app.py", "app.py")]
#[case::searched("grep -q hello out.txt && test -f out.txt", "out.txt")]
#[case::read("test $(cat out.txt) = 5 && wc -l < out.txt", "out.txt")]
#[case::compared("diff out.txt expected.txt", "out.txt")]
#[case::build_rule("make test", "app.py")]
#[case::build_script("npm test", "build.js")]
#[case::package("pytest shop", "shop/cart.py")]
#[case::module_with_doctests("pytest --doctest-modules shop/cart.py", "shop/cart.py")]
#[case::every_script("for f in *.sh; do sh $f; done", "cart.sh")]
fn the_work_under_test_is_not(#[case] command: &str, #[case] path: &str) {
    assert!(!is_test_side(command, path));
}

#[rstest]
#[case::script("./verify.sh", true)]
#[case::package_script("npm run e2e", true)]
#[case::target("make check", true)]
#[case::makefile("make -C shop", true)]
#[case::test_file("pytest -q tests/test_b.py", true)]
#[case::all_there("sh check.sh && npm test && make test golden-a && pytest tests", false)]
#[case::option_value("pytest -k test_b --ignore tests/test_b.py", false)]
#[case::filter("npx jest cart.test.js", false)]
#[case::the_work("python3 new.py | diff - expected.txt", false)]
#[case::built_program("cargo build && ./target/debug/shop-test", false)]
#[case::generated_makefile("cmake -B build && make -C build test", false)]
#[case::other_packages("npm run e2e --workspaces", false)]
fn a_check_is_incomplete_if_it_names_what_is_missing(
    #[case] command: &str,
    #[case] expected: bool,
) {
    assert_eq!(check_in(command, PROJECT).is_incomplete, expected);
}

#[test]
fn what_a_nested_script_lacks_leaves_a_check_complete() {
    assert!(!check_in("sh check.sh", &[("check.sh", "sh tests/a.sh")]).is_incomplete);
}

#[rstest]
#[case::module("python -m doctest -v cart.py", "", true)]
#[case::configured("pytest", "addopts = ['--doctest-modules']", true)]
#[case::commented_out("pytest", "# addopts = ['--doctest-modules']", false)]
fn doctests_count_when_the_check_runs_them(
    #[case] command: &str,
    #[case] settings: &str,
    #[case] expected: bool,
) {
    assert_eq!(
        check_in(command, &[("pyproject.toml", settings)]).runs_doctests,
        expected
    );
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let texts: Vec<String> = PROJECT.iter().map(|(_, text)| windows(text)).collect();
    let files: Vec<(&str, &str)> = PROJECT
        .iter()
        .zip(&texts)
        .map(|((path, _), text)| (*path, text.as_str()))
        .collect();
    let command = "make test && npm test";
    assert_eq!(check_in(command, &files), check_in(command, PROJECT));
}

#[rstest]
#[case::nested("(".repeat(20_000) + "a" + &")".repeat(20_000))]
#[case::nested_words(format!("a {}b{}", "\"$(".repeat(900), ")\"".repeat(900)))]
#[case::doubling("a=b\n".to_owned() + &"a=$a$a\n".repeat(100))]
#[case::loops("for a in 1 2 3 4 5 6 7 8; do ".repeat(30) + "b" + &"; done".repeat(30))]
fn a_monstrous_script_is_still_the_checks_own(#[case] script: String) {
    assert!(
        check_in("sh check.sh", &[("check.sh", &script)])
            .own
            .contains("check.sh")
    );
}
