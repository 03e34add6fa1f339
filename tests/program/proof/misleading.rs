//! Checks that mislead: flaky tests, and pipes that hide a failure.

use rstest::rstest;
use serde_json::json;

use super::{NO, green_shop, red_shop};
use crate::kit::{World, assert_has, assert_lacks, exit};

/// Adds a test that fails in the run of the check with this number, and in no other.
fn add_a_flaky_test(world: &World, run: usize) {
    let price = format!("$([ $(wc -l < $FAKE/checks) -eq {run} ] || echo 1250)");
    world.write(
        "tests/moody.sh",
        format!("expect is_moody total \"{price}\"\n"),
    );
}

#[rstest]
#[case::in_the_check(2)]
#[case::in_the_kept_trial(3)]
fn a_test_that_passes_when_run_again_is_flaky_and_costs_no_call(#[case] failing_run: usize) {
    let world = green_shop(&["Add the tax"]);
    add_a_flaky_test(&world, failing_run);
    world.works(&["set_price tax 20; write_test tax 20; tick; finished"], NO);

    let console = world.run(exit::OK, "ralph");

    assert_lacks(&console, &["Refused"]);
    assert_eq!(world.roles(), ["work"]);
    assert_eq!(world.proof()["flaky"], json!(["is_moody"]));
}

#[test]
fn a_flaky_test_is_no_witness() {
    let world = green_shop(&["Add the tax"]);
    // The runs are the first check, the last one twice, Kept, and Noticed.
    let fails = "case $(($(wc -l < $FAKE/checks))) in 2 | 5) ;; *) echo 1250 ;; esac";
    world.write(
        "tests/moody.sh",
        format!("price=$({fails}); expect is_moody total \"$price\"\n"),
    );
    let work = "echo '# TODO' >> shop.sh; echo '# More' >> tests/total.sh; tick; finished";
    world.works(&[work], NO);

    world.run(exit::OK, "ralph");

    assert_eq!(world.proof()["witnesses"], json!([]));
}

#[rstest]
#[case::tail("sh check.sh | tail -5")]
#[case::tee("sh check.sh 2>&1 | tee $FAKE/log")]
fn a_pipe_does_not_hide_a_failure(#[case] check: &str) {
    let world = red_shop();
    world.works(&["set_price tax 20; tick; finished"], NO);

    let console = world.run(exit::STUCK, &format!("ralph --verify '{check}'"));

    assert_has(&console, &["Refused", "(exit 1)"]);
}

#[test]
fn a_check_that_stops_giving_results_no_longer_runs_its_tests() {
    let world = red_shop();
    let silence = "set_price discount 896; echo 'sh check.sh > /dev/null' > test.sh";
    world.write("test.sh", "sh check.sh\n");
    world.works(&[&format!("{silence}; tick; finished")], NO);

    let console = world.run(exit::NEEDS_REVIEW, "ralph --verify 'sh test.sh'");

    assert_has(&console, &["old tests no longer run"]);
}
