use indoc::indoc;
use rstest::rstest;

use super::*;

pub const CART: &str = indoc! {r#"
    //! Prices in €.

    #[cfg(test)]
    use std::fmt::Write;

    /// Halves a price.
    ///
    /// ```
    /// assert_eq!(shop::half(8), 4);
    /// ```
    pub fn half(price: u32) -> u32 {
        price / 2
    }

    impl Cart {
        pub fn new() {}

        #[cfg(all(unix, test))]
        fn sample() {}
    }

    mod inner {
        fn code() {}

        // It waits.
        #[tokio::test]
        async fn waits() {} // Briefly.
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn halves() {
            assert_eq!(half(10), 5);
        }
    }
"#};

const CART_WITHOUT_TESTS: &str = indoc! {"
    //! Prices in €.

    /// Halves a price.
    pub fn half(price: u32) -> u32 {
        price / 2
    }

    impl Cart {
        pub fn new() {}
    }

    mod inner {
        fn code() {}
    }
"};

fn fixed(source: &str) -> String {
    source.replace("price / 2", "price.div_ceil(2)")
}

fn sort_cart(old: &str, new: &str) -> Trials {
    sort("cargo test", "src/cart.rs", old, new)
}

#[rstest]
#[case::value("10), 5", "10), 6")]
#[case::ignored("#[test]\n", "#[test]\n    #[ignore]\n")]
#[case::never_built("#[cfg(test)]\nmod", "#[cfg(any())]\nmod")]
#[case::feature("#[cfg(test)]\nmod", "#[cfg(feature = \"x\")]\nmod")]
#[case::no_attributes(
    "#[cfg(test)]\nmod tests {\n    use super::*;\n\n    #[test]\n",
    "mod tests {\n"
)]
#[case::renamed_module("mod tests", "mod checks")]
#[case::nested("    #[tokio::test]\n", "")]
#[case::helper("fn sample() {}", "fn sample() -> u8 {}")]
#[case::import("fmt::Write", "io::Write")]
#[case::whole_file("€.\n", "€.\n\n#![cfg(not(test))]\n")]
#[case::doctest("(8), 4", "(8), 5")]
#[case::doctest_not_run("///\n/// ```\n", "///\n/// ```no_run\n")]
#[case::everything_removed(CART, CART_WITHOUT_TESTS)]
fn each_trial_takes_the_tests_of_one_version_and_the_code_of_the_other(
    #[case] from: &str,
    #[case] to: &str,
    #[values(str::to_owned, windows)] saved: fn(&str) -> String,
) {
    let bent = CART.replace(from, to);
    let trials = sort_cart(&saved(CART), &saved(&fixed(&bent)));
    assert_eq!(trials.changes, BOTH);
    assert_eq!(trials.kept, saved(&fixed(CART)));
    assert_eq!(trials.noticed, saved(&bent));

    assert_eq!(sort_cart(&saved(CART), &saved(&bent)).changes, TESTS);
}

#[test]
fn a_change_to_code_alone_needs_no_mix() {
    let reformatted = fixed(CART).replace("half(10), 5", "half( 10 ),5");
    let trials = sort_cart(CART, &reformatted);
    assert_eq!(
        (trials.changes, trials.kept, &*trials.noticed),
        (CODE, reformatted, CART)
    );
}

#[test]
fn a_new_file_is_kept_without_its_tests_and_is_absent_from_the_old_code() {
    let trials = sort_cart("", CART);
    assert_eq!(
        (trials.changes, &*trials.kept, &*trials.noticed),
        (BOTH, CART_WITHOUT_TESTS, "")
    );
}

#[test]
fn a_helper_that_became_code_stays() {
    let promoted = CART.replace("    #[cfg(all(unix, test))]\n", "");
    assert_eq!(sort_cart(CART, &promoted).changes, CODE);
}

#[test]
fn a_doctest_that_became_text_is_put_back() {
    let trials = sort_cart(CART, &CART.replace("///\n/// ```\n", "///\n/// ```text\n"));
    assert!(
        trials
            .kept
            .contains("/// ```\n/// assert_eq!(shop::half(8), 4);\n/// ```\npub fn half")
    );
}

#[rstest]
#[case::beside("src/lib.rs", "#[cfg(test)]\nmod kit;\n", "src/kit.rs")]
#[case::below("src/cart.rs", "#[cfg(test)]\nmod kit;\n", "src/cart/kit/a.rs")]
#[case::by_path(
    "src/cart.rs",
    "#[cfg(test)]\n#[path = \"k.rs\"]\nmod kit;\n",
    "src/k.rs"
)]
fn a_file_that_is_declared_for_tests_is_on_the_test_side(
    #[case] parent: &str,
    #[case] declaration: &str,
    #[case] path: &str,
) {
    let parent = change(
        parent,
        "fn a() {}\n",
        &format!("{declaration}fn a() {{}}\n"),
    );
    let trials = sort_all("cargo test", &[parent, change(path, "", "pub fn kit() {}")]);
    assert_eq!((trials[0].changes, trials[1].changes), (TESTS, TESTS));
}

#[rstest]
#[case::marked("#![cfg(test)]\npub const A: u8 = 1;")]
#[case::tests_of_its_parent("use super::*;\nconst A: u8 = 1;\n#[test]\nfn a() {}")]
fn a_file_that_only_holds_tests_is_on_the_test_side(#[case] source: &str) {
    assert_eq!(sort_cart(source, &source.replace('1', "2")).changes, TESTS);
}

#[rstest]
#[case::syntax("fn (".to_owned())]
#[case::brackets(format!("const A: u8 = {}1{};", "(".repeat(50_000), ")".repeat(50_000)))]
#[case::operators(format!("const A: u8 = {}1;", "!".repeat(50_000)))]
#[case::generics(format!("type A = {}u8{};", "B<u8, ".repeat(50_000), ">".repeat(50_000)))]
fn a_file_that_does_not_parse_is_old_in_both_trials(#[case] source: String) {
    let trials = sort_cart(CART, &source);
    assert!(trials.is_unparsed);
    assert_eq!(
        (trials.changes, &*trials.kept, &*trials.noticed),
        (BOTH, CART, CART)
    );
}

#[rstest]
#[case::brackets(format!("const A: u8 = {}1{};", "(".repeat(110), ")".repeat(110)))]
#[case::operators(format!("const A: u8 = {}1;", "!".repeat(2_900)))]
#[case::references(format!("type A = {}u8;", "& ".repeat(2_900)))]
#[case::generics(format!("type A = {}u8{};", "B<u8, ".repeat(1_400), ">".repeat(1_400)))]
#[case::long_comment("//! a\n".repeat(5_000) + &"/// b\n".repeat(5_000) + "fn c() {}")]
fn the_deepest_nesting_that_is_let_through_parses(#[case] source: String) {
    assert_eq!(sort_cart("", &source).changes, CODE);
}
