use rstest::rstest;

use super::rust::CART;
use super::*;

fn renamed(new: &str) -> Vec<Trials> {
    sort_all(
        "cargo test",
        &[
            change("src/cart.rs", CART, ""),
            change("src/basket.rs", "", new),
        ],
    )
}

#[rstest]
#[case::as_it_was(CART.to_owned())]
#[case::with_other_imports(CART.replace("use super::*", "use crate::basket::*"))]
fn renaming_a_file_changes_no_test(#[case] new: String) {
    let trials = renamed(&new);
    assert_eq!((trials[0].changes, trials[1].changes), (CODE, CODE));
    assert_eq!((&*trials[0].kept, &trials[1].kept), ("", &new));
}

#[rstest]
#[case::value("10), 5", "10), 6")]
#[case::doctest("(8), 4", "(8), 5")]
#[case::never_built("#[cfg(test)]\nmod", "#[cfg(any())]\nmod")]
#[case::renamed_test("fn halves", "fn other")]
#[case::shadowing_helper("use super::*;\n", "use super::*;\n\n    fn half() {}\n")]
fn tests_that_changed_on_the_way_have_their_old_form_in_the_new_place(
    #[case] from: &str,
    #[case] to: &str,
) {
    let trials = renamed(&CART.replace(from, to));
    assert_eq!((trials[1].changes, &*trials[1].kept), (BOTH, CART));
}

fn module(tests: &[&str]) -> String {
    let tests: Vec<String> = tests
        .iter()
        .map(|name| format!("    #[test]\n    fn {name}() {{}}\n"))
        .collect();
    format!(
        "fn code() {{}}\n\n#[cfg(test)]\nmod tests {{\n{}}}\n",
        tests.join("\n")
    )
}

#[test]
fn tests_that_are_spread_over_files_stay_and_a_dropped_one_returns() {
    let files = [
        change("src/all.rs", &module(&["a", "b", "dropped"]), ""),
        change("src/a.rs", &module(&["own"]), &module(&["own", "a"])),
        change("src/b.rs", "", &module(&["b"])),
    ];
    let trials = sort_all("cargo test", &files);
    assert_eq!(trials[1].kept, module(&["own", "a", "dropped"]));
    assert_eq!(trials[2].kept, module(&["b"]));
}

#[test]
fn deleting_a_file_with_its_tests_changes_both_sides() {
    assert_eq!(sort("cargo test", "src/cart.rs", CART, "").changes, BOTH);
}

#[rstest]
#[case::unchanged("old", NEITHER)]
#[case::changed("new", TESTS)]
fn a_file_of_tests_moves_with_its_module(#[case] text: &str, #[case] expected: (bool, bool)) {
    let parent = "fn code() {}\n#[cfg(test)]\nmod tests;\n";
    let files = [
        change("src/cart/mod.rs", parent, ""),
        change("src/cart/tests.rs", "old", ""),
        change("src/basket/mod.rs", "", parent),
        change("src/basket/tests.rs", "", text),
    ];
    let trials = sort_all("cargo test", &files);
    assert_eq!((&*trials[2].kept, &*trials[3].kept), (parent, "old"));
    assert_eq!(trials[3].changes, expected);
}
