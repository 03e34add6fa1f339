//! Bad input lowers the evidence, says so, and never passes as proof.

use rstest::rstest;
use serde_json::json;

use super::{NO, green_shop};
use crate::kit::{Runner, World, assert_has, exit};

const REPORT: &str = r#"<testsuite name="shop"><testcase name="adds"/></testsuite>"#;

#[rstest]
#[case::missing("true", "no file matches")]
#[case::stale("true; : stale", "is stale")]
#[case::cut_short("echo '<testsuite><testcase name=' > out/junit.xml", "cut short")]
fn a_bad_report_gives_no_results_and_says_so(#[case] check: &str, #[case] complaint: &str) {
    let world = World::repository(&[(".gitignore", "out/\n"), ("test.sh", check)]);
    let stale = if check.contains("stale") {
        "out/junit.xml"
    } else {
        "out/other"
    };
    world.write(stale, REPORT);
    world.always("echo $n > cart; finished");

    let flags = "--verify 'sh test.sh' --test-report 'out/*.xml'";
    let console = world.run(exit::OK, &format!("ralph --goal Cart {flags}"));

    assert_has(&console, &["Unverified", complaint]);
    assert_eq!(world.proof()["tests"], json!(null));
}

#[test]
fn a_test_that_hangs_on_the_old_code_is_no_witness() {
    let world = green_shop(&["Add the tax"]);
    let waits = "echo 'until [ -e prices/tax ]; do sleep 1; done' > tests/tax.sh";
    world.works(&[&format!("set_price tax 20; {waits}; tick; finished")], NO);

    let console = world.run(exit::OK, "ralph --verify-timeout 2s");

    assert_has(&console, &["Unverified", "timed out or was killed"]);
    assert_eq!(world.read("prices/tax"), "20\n");
}

#[test]
fn a_mixed_file_that_does_not_parse_is_named() {
    let world = green_shop(&["Add the tax"]);
    world.works(&["echo 'fn broken( {' > tax.rs; tick; finished"], NO);

    let console = world.run(exit::OK, "ralph");

    assert_has(&console, &["Unverified", "tax.rs does not parse"]);
}

#[test]
fn a_runner_that_finds_no_test_is_no_witness() {
    let mut world = World::repository(&[("package.json", "{}")]);
    let Some(()) = world.needs_runner(Runner::Node) else {
        return;
    };
    let package = r#"{"scripts": {"test": "node --test"}}"#;
    world.always(&format!(
        "echo '{package}' > package.json; touch cart.js; finished"
    ));

    let console = world.run(exit::OK, "ralph --goal Cart --verify 'npm test'");

    assert_has(&console, &["Unverified", "it runs no test"]);
}
