//! `ralph-monitor`, on a real terminal.

use indoc::indoc;
use nix::sys::signal::Signal;

use crate::kit::terminal::Terminal;
use crate::kit::{Running, World, assert_has, exit, until};

fn open_monitor(world: &World) -> Terminal {
    Terminal::open(world.ralph("ralph-monitor"), 24, 80)
}

/// Starts a run whose second call waits in a tool at the gate `go`, and whose third never ends.
fn start_a_run_that_waits_in_a_tool(world: &World) -> Running {
    world.on_call(
        2,
        "hook SessionStart; hook PreToolUse 'cargo 写🎉'; gate go; step",
    );
    world.on_call(3, "gate never");
    let run = world.start("ralph");
    world.await_gate(2);
    run
}

/// Makes a queue of two tasks, whose workers each say their id and then wait in a tool.
fn queue_of_talking_workers() -> World {
    let world = World::with_tasks(indoc! {"
        - {id: one, title: First}
        - {id: two, title: Second}
    "});
    world.always(indoc! {r#"
        printf '{"type":"assistant","message":{"content":[{"type":"text","text":"%s"}]}}\n' \
            "I am $RALPH_JOB"
        hook PreToolUse make
        gate never
    "#});
    world
}

#[track_caller]
fn assert_ends_and_restores_the_terminal(mut monitor: Terminal) {
    assert!(monitor.child.wait().unwrap().success());
    until("the terminal is restored", || {
        let screen = monitor.screen();
        !screen.alternate_screen() && !screen.hide_cursor()
    });
}

#[test]
fn a_monitor_that_starts_first_shows_the_run_when_it_comes() {
    let world = World::project();
    let monitor = open_monitor(&world);
    monitor.shows("Not started");

    let _run = start_a_run_that_waits_in_a_tool(&world);

    monitor.shows("Bash cargo 写🎉");
    monitor.shows("[x] write a");
    monitor.shows("CLOSED");
    monitor.shows("$0.25");
    monitor.shows("2 of 100 calls");
    monitor.shows("Cost by loop");
}

#[test]
fn d_shows_the_diff_and_hides_it_again() {
    let world = World::project();
    let _run = start_a_run_that_waits_in_a_tool(&world);
    let mut monitor = open_monitor(&world);
    monitor.shows("Cost by loop");

    monitor.press("d");
    monitor.shows("+- [x] write a");

    monitor.press("d");
    until("the diff is hidden", || {
        !monitor.screen().contents().contains("+- [x]")
    });
}

#[test]
fn s_sends_a_message_and_the_monitor_follows_it_to_its_delivery() {
    let world = World::project();
    let _run = start_a_run_that_waits_in_a_tool(&world);
    let mut monitor = open_monitor(&world);
    monitor.shows("Cost by loop");

    monitor.press("s");
    monitor.press("use tabs\r");
    monitor.shows("waiting: use tabs");

    world.open_gate("go");
    monitor.shows("delivered: use tabs");
}

#[test]
fn p_pauses_after_the_call_and_r_resumes() {
    let world = World::project();
    let _run = start_a_run_that_waits_in_a_tool(&world);
    let mut monitor = open_monitor(&world);
    monitor.shows("Cost by loop");

    monitor.press("p");
    monitor.shows("Pausing");
    world.open_gate("go");
    monitor.shows("Paused");

    monitor.press("r");
    world.await_gate(3);
}

#[test]
fn capital_x_stops_the_run_at_once() {
    let world = queue_of_talking_workers();
    let run = world.start("ralph work --parallel");
    let mut monitor = open_monitor(&world);
    monitor.shows("Bash make");

    monitor.press("X");

    run.ends(exit::STOPPED);
}

#[test]
fn the_monitor_outlives_a_killed_run() {
    let world = World::project();
    let run = start_a_run_that_waits_in_a_tool(&world);
    let monitor = open_monitor(&world);
    monitor.shows("Cost by loop");

    run.kill();

    monitor.shows("Dead");
}

#[test]
fn without_a_terminal_the_monitor_prints_the_state_and_ends() {
    let world = World::project();
    let run = start_a_run_that_waits_in_a_tool(&world);
    world.open_gate("go");
    world.await_gate(3);
    run.kill();

    let output = world.run(exit::OK, "ralph-monitor");

    assert_has(&output, &["Dead", "Loop 2"]);
}

#[test]
fn a_tiny_terminal_still_shows_how_the_run_stands() {
    let world = World::project();
    start_a_run_that_waits_in_a_tool(&world).kill();

    let monitor = Terminal::open(world.ralph("ralph-monitor"), 5, 20);

    monitor.shows("Dead");
}

#[test]
fn q_ends_the_monitor_and_restores_the_terminal() {
    let world = World::project();
    let mut monitor = open_monitor(&world);
    monitor.shows("Not started");

    monitor.press("q");

    assert_ends_and_restores_the_terminal(monitor);
}

#[test]
fn sigterm_ends_the_monitor_and_restores_the_terminal() {
    let world = World::project();
    let monitor = open_monitor(&world);
    monitor.shows("Not started");

    monitor.signal(Signal::SIGTERM);

    assert_ends_and_restores_the_terminal(monitor);
}

#[test]
fn each_task_has_a_row_and_tab_follows_the_output_of_the_next() {
    let world = queue_of_talking_workers();
    let mut monitor = Terminal::open(world.ralph("ralph-monitor --follow two"), 24, 80);

    let _run = world.start("ralph work --parallel --live");
    monitor.shows("I am two");
    monitor.shows("one  in_progress");
    monitor.shows("Bash make");

    monitor.press("\t");
    monitor.shows("I am one");
}
