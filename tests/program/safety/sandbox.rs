//! `--sandbox`, which runs the worker and the check under bubblewrap.

use rstest::rstest;

use crate::kit::{World, assert_has, exit};

#[rstest]
#[case::bubblewrap_is_missing("--sandbox", "bubblewrap")]
#[case::another_kind("--sandbox docker", "no `docker` sandbox")]
#[case::a_flag_of_the_bash_tool("--sandbox-image x", "Docker and E2B")]
fn a_sandbox_that_cannot_be_given_never_runs_the_worker(#[case] flags: &str, #[case] cause: &str) {
    let world = World::project();

    let error = world.run(exit::ERROR, &format!("ralph {flags}"));

    assert_has(&error, &[cause]);
    assert_eq!(world.calls(), 0);
}

#[test]
fn a_sandbox_that_ralphrc_asks_for_is_not_passed_over() {
    let world = World::project();
    world.write(".ralphrc", "SANDBOX_PROVIDER=e2b");

    world.run(exit::ERROR, "ralph");

    assert_eq!(world.calls(), 0);
}

#[test]
fn the_sandbox_confines_the_worker_and_the_check() {
    let world = World::project();
    let Some(()) = world.needs("bwrap") else {
        return;
    };
    world.always("touch ~/by-worker ~/open/by-worker; step");

    world.run(
        exit::OK,
        "ralph --sandbox --sandbox-writable '~/open' --verify 'touch ~/by-check; sh check.sh'",
    );

    assert!(!world.has("../home/by-worker"));
    assert!(!world.has("../home/by-check"));
    assert!(world.has("../home/open/by-worker"));
}
