//! What each runner's own results, and its JUnit XML, are read as.

use indoc::indoc;
use rstest::rstest;

use super::super::{cargo::CargoTest, go::GoTest, junit, nextest::Nextest, records::Records};
use super::{listing, new_tally, read_with, recording};
use crate::policy::results::TestResults;

type Reader = fn(&str) -> TestResults;

const PYTEST: &str = indoc! {r#"
    Passed tests/test_cart.py::TestCart::test_case[1]
    Passed tests/test_cart.py::TestCart::test_case[2]
    Passed tests/test_cart.py::test_adds
    Failed tests/test_cart.py::test_fails
    LacksAName tests/test_cart.py::test_lacks
    Skipped tests/test_cart.py::test_later
    Passed tests/test_cart.py::test_nests
    Skipped tests/test_cart.py::test_skips
    Unbuilt "tests/test_broken.py"
"#};

const PYTEST_CUT_SHORT: &str = indoc! {"
    Passed exits.py::test_a
    Failed exits.py::test_b
"};

/// `tests/aexit.rs` exits with status 0 before any verdict, and `outer` runs `tests/api.rs` again.
const CARGO: &str = indoc! {"
    Passed shop::tests::adds
    Failed shop::tests::fails
    Passed shop::tests::panics
    Skipped shop::tests::skips
    Passed src/lib.rs::add[doctest]
    Passed src/lib.rs::add[doctest][2]
    Passed src/lib.rs::add[doctest][3]
    Passed tests/api.rs::whole
    Passed tests/nest.rs::outer
"};

const CARGO_NOCAPTURE: &str = indoc! {"
    Passed shop::tests::adds
    Failed shop::tests::fails
    Passed shop::tests::panics
    Skipped shop::tests::skips
"};

/// `b` ends its process with status 0.
const NEXTEST: &str = indoc! {"
    Passed shop::aexit::a
    Failed shop::aexit::b
    Failed shop::aexit::c
    Passed shop::api::whole
    Passed shop::nest::outer
    Passed shop::tests::adds
    Failed shop::tests::fails
    Passed shop::tests::panics
    Skipped shop::tests::skips
"};

const GO: &str = indoc! {r#"
    Passed example.com/shop/cart::Example
    Passed example.com/shop/cart::TestAdds
    Failed example.com/shop/cart::TestFails
    Passed example.com/shop/cart::TestPrints
    Skipped example.com/shop/cart::TestSkips
    Passed example.com/shop/cart::TestTable[big#01]
    Passed example.com/shop/cart::TestTable[big]
    Failed example.com/shop/cart::TestTable[small_one]
    Failed example.com/shop/exit::TestExit
    Passed example.com/shop/exit::TestOne
    Passed example.com/shop/user::TestU
    Unbuilt "example.com/shop/broken::"
"#};

fn read_junit(xml: &str) -> TestResults {
    let mut tally = new_tally();
    junit::read(xml, &mut tally).unwrap();
    tally.into_results()
}

#[rstest]
#[case::pytest(read_with::<Records>, recording!("pytest.jsonl"), PYTEST)]
#[case::pytest_cut_short(read_with::<Records>, recording!("pytest-exit.jsonl"), PYTEST_CUT_SHORT)]
#[case::pytest_junit(read_junit, recording!("pytest.xml"), PYTEST)]
#[case::cargo(read_with::<CargoTest>, recording!("cargo.txt"), CARGO)]
#[case::nocapture(read_with::<CargoTest>, recording!("cargo-nocapture.txt"), CARGO_NOCAPTURE)]
#[case::cargo_unbuilt(read_with::<CargoTest>, recording!("cargo-unbuilt.txt"), "Unbuilt \"\"\n")]
#[case::nextest_unbuilt(read_with::<Nextest>, recording!("cargo-unbuilt.txt"), "Unbuilt \"\"\n")]
#[case::nextest(read_with::<Nextest>, recording!("nextest.txt"), NEXTEST)]
#[case::go(read_with::<GoTest>, recording!("go.txt"), GO)]
fn a_run_gives_its_names_and_verdicts(
    #[case] read: Reader,
    #[case] output: &str,
    #[case] expected: &str,
) {
    assert_eq!(listing(&read(output)), expected);
}

#[rstest]
#[case::unittest(read_with::<Records>, recording!("unittest.jsonl"), "LacksAName tests/test_cart.py::Cart::test_lacks")]
#[case::node(read_with::<Records>, recording!("node.jsonl"), "Passed test/a.test.js::cart::inner::deep")]
#[case::equal_names(read_with::<Records>, recording!("jest.jsonl"), "Passed cart.test.js::adds[2]")]
#[case::vitest(read_with::<Records>, recording!("vitest.jsonl"), "LacksAName cart.test.js::lacks")]
#[case::go_json(read_with::<GoTest>, recording!("go-json.txt"), "Failed example.com/shop/cart::TestTable[small_one]")]
#[case::jest_junit(read_junit, recording!("jest.xml"), "Passed cart is empty")]
#[case::vitest_junit(read_junit, recording!("vitest.xml"), "Passed cart.test.js::cart::is empty")]
#[case::vitest_junit_unbuilt(read_junit, recording!("vitest.xml"), "Unbuilt \"broken.test.js\"")]
#[case::node_junit(read_junit, recording!("node.xml"), "Passed cart::inner::deep")]
#[case::node_junit_todo(read_junit, recording!("node.xml"), "Skipped later")]
#[case::node_junit_unbuilt(read_junit, recording!("node.xml"), "Unbuilt \"test/broken.test.js\"")]
#[case::nextest_junit(read_junit, recording!("nextest.xml"), "Failed shop::tests::fails")]
#[case::surefire(read_junit, recording!("surefire.xml"), "Skipped shop.CartTest::skips")]
fn a_test_is_named_from_the_outside_in(
    #[case] read: Reader,
    #[case] output: &str,
    #[case] expected: &str,
) {
    let listing = listing(&read(output));

    assert!(listing.lines().any(|line| line == expected), "{listing}");
}

#[rstest]
#[case::pytest(read_with::<Records>, recording!("pytest.jsonl"), "tests/test_cart.py::test_fails", "assert 2 == 3")]
#[case::cargo(read_with::<CargoTest>, recording!("cargo.txt"), "shop::tests::fails", "right: 2")]
#[case::cargo_build(read_with::<CargoTest>, recording!("cargo-unbuilt.txt"), "", "cannot find function")]
#[case::nextest(read_with::<Nextest>, recording!("nextest.txt"), "shop::tests::fails", "right: 2")]
#[case::go(read_with::<GoTest>, recording!("go.txt"), "example.com/shop/cart::TestFails", "got 1, want 2")]
#[case::go_build(read_with::<GoTest>, recording!("go.txt"), "example.com/shop/broken::", "undefined: Nope")]
#[case::junit(read_junit, recording!("surefire.xml"), "shop.CartTest::fails", "expected:<1> but was:<2>")]
fn a_failure_keeps_what_the_runner_said(
    #[case] read: Reader,
    #[case] output: &str,
    #[case] name: &str,
    #[case] said: &str,
) {
    assert!(read(output).failures[name].contains(said));
}

#[rstest]
#[case::cargo(read_with::<CargoTest>, recording!("cargo.txt"))]
#[case::nextest(read_with::<Nextest>, recording!("nextest.txt"))]
#[case::go(read_with::<GoTest>, recording!("go.txt"))]
fn colour_and_crlf_change_nothing(#[case] read: Reader, #[case] output: &str) {
    let coloured = output.replace("ok", "\x1b[32mok\x1b(B\x1b[m");
    let awkward = format!("\u{feff}{}", coloured.replace('\n', "\r\n"));

    assert_eq!(read(&awkward), read(output));
}

#[test]
fn a_go_test_that_fails_in_one_of_several_rounds_has_failed() {
    let output = indoc! {"
        === RUN   TestAdd
        --- FAIL: TestAdd (0.00s)
        === RUN   TestAdd
        --- PASS: TestAdd (0.00s)
        FAIL\tshop\t0.002s
    "};

    assert_eq!(
        listing(&read_with::<GoTest>(output)),
        "Failed shop::TestAdd\n"
    );
}
