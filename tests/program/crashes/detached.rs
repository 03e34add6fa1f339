//! `--detach`: a run that outlives the command that started it.

use crate::kit::{World, assert_has, exit};

#[test]
fn a_detached_run_goes_on_by_itself_and_leaves_no_process() {
    let world = World::project();
    world.on_call(1, "gate go; step");

    let output = world.run(exit::OK, "ralph --detach");
    world.open_gate("go");
    world.await_no_process();

    assert_has(&output, &["Detached"]);
    assert_has(&world.read("logs/ralph-console.log"), &["Verified"]);
}

#[test]
fn a_second_detached_run_is_refused() {
    let world = World::project();
    world.always("gate never");
    world.run(exit::OK, "ralph --detach");

    let error = world.run(exit::ERROR, "ralph --detach");

    assert_has(&error, &["another run holds"]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_machine_is_kept_awake_until_the_run_ends() {
    let world = World::project();
    world.on_call(1, "gate go; step");
    world.program("systemd-inhibit", "touch $FAKE/awake; exec sleep 600");

    world.run(exit::OK, "ralph --detach");

    crate::kit::until("the machine is kept awake", || world.has("../fake/awake"));
    world.open_gate("go");
    world.await_no_process();
}
