//! `ralph doctor`.

use rstest::rstest;

use crate::kit::{World, assert_has, exit};

#[test]
fn the_doctor_describes_a_sound_project_and_makes_no_call() {
    let world = World::project();

    let findings = world.run(exit::OK, "ralph doctor");

    assert_has(&findings, &["2.1.358", "0 of 3 items", "fails today"]);
    assert_eq!(world.calls(), 0);
}

#[test]
fn the_doctor_names_the_remedy_for_each_of_several_faults() {
    let world = World::project();
    world.write("ralph.toml", "modle = 'x'");
    world.sh("rm ../bin/claude");

    let findings = world.run(exit::ERROR, "ralph doctor");

    assert_has(&findings, &["nearest setting is `model`", "npm install -g"]);
}

#[rstest]
#[case::names("verify = 'echo 1..1; echo ok 1 - adds'", &["names:", "(1 test)"])]
#[case::totals("verify = 'echo 3 passed in 0.01s'", &["totals:", "3 tests", "set `test_report`"])]
#[case::no_test("verify = 'echo no tests ran in 0.01s'", &["the check ran no test"])]
#[case::exit_status("verify = 'true'", &["exit status only", "set `test_report`"])]
#[case::a_missing_report(
    "verify = 'true'\ntest_report = ['out/junit.xml']",
    &["no file matches out/junit.xml"],
)]
fn the_doctor_says_which_evidence_the_check_gives(#[case] settings: &str, #[case] said: &[&str]) {
    let world = World::project();
    world.write("ralph.toml", settings);

    let findings = world.run(exit::OK, "ralph doctor");

    assert_has(&findings, said);
}
