//! Signals that ask a run to stop, and the lock that a run holds until then.

use nix::sys::signal::Signal;
use rstest::rstest;

use crate::kit::{World, assert_has, exit};

#[rstest]
#[case::interrupt(Signal::SIGINT)]
#[case::terminate(Signal::SIGTERM)]
#[case::hang_up(Signal::SIGHUP)]
fn a_signal_stops_the_run_and_all_that_it_started(#[case] signal: Signal) {
    let world = World::project();
    world.always("setsid sleep 600 & gate never");
    let run = world.start("ralph");
    world.await_gate(1);

    run.signal(signal);

    run.ends(exit::STOPPED);
    world.assert_no_process();
    assert_eq!(world.status()["outcome"], "stopped");
}

#[test]
fn a_second_run_is_refused_and_leaves_the_first_running() {
    let world = World::project();
    world.on_call(1, "gate go; step");
    let first = world.start("ralph");
    world.await_gate(1);

    let error = world.run(exit::ERROR, "ralph");

    assert_has(&error, &["another run holds", "ralph stop"]);
    world.open_gate("go");
    first.ends(exit::OK);
}
