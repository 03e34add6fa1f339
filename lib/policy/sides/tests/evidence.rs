//! Files whose side is told by the names of tests, or by other sources.

use rstest::rstest;

use super::super::search_terms;
use super::*;

fn sides_after(command: &str, test: &str) -> Sides {
    Sides::new([&check_in(command, &[])], [test], TestPaths::default())
}

#[rstest]
#[case::python("checks/shop.py::test_d[1]", "checks/shop.py", TESTS)]
#[case::from_a_folder("checks/shop.js::adds", "web/checks/shop.js", TESTS)]
#[case::rust_target("checks/it.rs::adds", "checks/it.rs", TESTS)]
#[case::text("guide.rst::guide.rst", "guide.rst", TESTS)]
#[case::a_namesake("shop.py::test_d", "src/shop.py", CODE)]
#[case::a_linter("shop.py::mypy", "shop.py", CODE)]
#[case::python_doctest("shop.py::shop.total", "shop.py", CODE)]
#[case::doctest_of_a_module("shop.py::shop", "shop.py", CODE)]
#[case::rust_doctest("shop.rs::total[doctest]", "shop.rs", CODE)]
fn a_file_that_starts_the_name_of_a_test_is_on_the_test_side(
    #[case] test: &str,
    #[case] path: &str,
    #[case] expected: (bool, bool),
) {
    let file = change(path, "const A: u8 = 1;", "const A: u8 = 2;");
    let sides = sides_after("pytest --doctest-modules", test);
    assert_eq!(sort_with(&sides, &[file])[0].changes, expected);
}

const SCRIPT: &str =
    "const a = 1;\nif (import.meta.vitest) {\n  test(() => {\n    is(5);\n  });\n}\n";

fn sort_script(old: &str, new: &str) -> Trials {
    let sides = sides_after("vitest", "shop.ts::adds");
    sort_with(&sides, &[change("shop.ts", old, new)]).remove(0)
}

#[rstest]
#[case::code(SCRIPT.replace('1', "2"), CODE)]
#[case::code_below(format!("{SCRIPT}const b = 2;\n"), CODE)]
#[case::tests(SCRIPT.replace('5', "6"), TESTS)]
#[case::tests_on_windows(windows(&SCRIPT.replace('5', "6")), TESTS)]
fn tests_in_a_script_are_told_from_its_code(#[case] new: String, #[case] expected: (bool, bool)) {
    assert_eq!(sort_script(SCRIPT, &new).changes, expected);
}

#[test]
fn a_script_is_mixed_for_each_trial() {
    let trials = sort_script(SCRIPT, &SCRIPT.replace('1', "2").replace('5', "6"));
    assert_eq!(trials.kept, SCRIPT.replace('1', "2"));
    assert_eq!(trials.noticed, SCRIPT.replace('5', "6"));
}

#[rstest]
#[case::an_odd_brace("is(5)", "is('{')")]
#[case::a_marker_in_the_code("= 1", "= import.meta.vitest ? 1 : 2")]
fn a_script_whose_tests_have_no_clear_bounds_is_unparsed(#[case] from: &str, #[case] to: &str) {
    assert!(sort_script(SCRIPT, &SCRIPT.replace(from, to)).is_unparsed);
}

#[rstest]
#[case::module("src/lib.rs", "#[cfg(test)]\nmod kit;", "src/kit.rs", true)]
#[case::submodule("src/lib.rs", "#[cfg(test)]\nmod kit;", "src/kit/a.rs", true)]
#[case::by_path(
    "src/a.rs",
    "#[cfg(test)]\n#[path = \"k.rs\"]\nmod t;",
    "src/k.rs",
    true
)]
#[case::module_of_code("src/lib.rs", "mod kit;", "src/kit.rs", false)]
#[case::golden("test_a.py", "open('examples/out.md')", "examples/out.md", true)]
#[case::golden_of_rust("src/a.rs", "#[test]\nfn a() { read(\"a.out\"); }", "a.out", true)]
#[case::named_by_code("shop.py", "open('examples/out.md')", "examples/out.md", false)]
#[case::a_document("test_a.py", "open('README.md')", "examples/README.md", false)]
#[case::a_template("test_a.py", "open('result.md')", "templates/result.md", false)]
fn an_unchanged_source_tells_the_side_of_a_file(
    #[case] source: &str,
    #[case] text: &str,
    #[case] path: &str,
    #[case] expected: bool,
) {
    assert!(search_terms(path).iter().any(|term| text.contains(term)));
    let mut sides = sides("true");
    sides.read_old_source(source, &windows(text));
    assert_eq!(sides.is_test_side(path), expected);
}

#[rstest]
#[case::an_example("896", "895", TESTS)]
#[case::an_example_ignored("```\nis", "```ignore\nis", TESTS)]
#[case::prose("Prices", "Costs", NEITHER)]
#[case::another_language("cargo add", "cargo install", NEITHER)]
fn the_examples_in_included_documentation_are_tests(
    #[case] from: &str,
    #[case] to: &str,
    #[case] expected: (bool, bool),
) {
    let old = "Prices\n\n```sh\ncargo add\n```\n\n```\nis(896);\n```\n";
    let mut sides = sides("cargo test");
    sides.read_old_source("src/lib.rs", "#![doc = include_str!(\"../README.md\")]");
    let file = change("README.md", old, &old.replace(from, to));
    assert_eq!(sort_with(&sides, &[file])[0].changes, expected);
}
