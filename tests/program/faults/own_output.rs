//! Only the file that this very run's console goes to is left out of snapshots.

use rstest::rstest;

use crate::kit::{RALPH, World, assert_has, exit};

#[rstest]
#[case::events(r#"{"seq":1,"at":"2026-03-01T14:02:00Z"}"#)]
#[case::a_console("    Starting shop: one goal\n             caps: none")]
fn a_project_file_that_looks_like_ralph_s_output_is_protected(#[case] content: &str) {
    let world = World::repository(&[
        ("sample.log", &format!("{content}\n")),
        ("ralph.toml", "verify = 'true'\nprotect = ['sample.log']\n"),
    ]);
    world.always("echo more >> sample.log; finished");

    let console = world.run(exit::NEEDS_REVIEW, "ralph --goal 'Add the cart'");

    assert_has(&console, &["the protected file sample.log was changed"]);
}

#[rstest]
#[case::redirected("> run.log 2>&1")]
#[case::as_json("--json > run.log")]
fn the_run_s_own_log_is_no_progress(#[case] redirection: &str) {
    let world = World::project();
    world.always("going");

    world.sh(&format!("{RALPH} --max-loops 8 {redirection} || true"));

    assert_eq!(world.status()["outcome"], "stuck");
    assert_eq!(world.calls(), 3);
}
