//! `ralph --monitor`, which runs in tmux beside the monitor.

use crate::kit::{World, assert_has, exit, until};

const PRINT_EVERY_PANE: &str =
    "for pane in $(tmux list-panes -a -F '#D'); do tmux capture-pane -p -S - -t $pane; done";

/// Makes a project with a tmux server of its own, which is already running.
fn project_with_tmux() -> Option<World> {
    let mut world = World::project();
    world.needs("tmux")?;
    let sockets = world.path("../tmp");
    world.set("TMUX_TMPDIR", sockets.display());
    world.sh("tmux new-session -d -s earlier");
    Some(world)
}

fn await_the_ending_in_both_panes(world: &World) {
    until("both panes show the ending", || {
        let panes = world.sh(PRINT_EVERY_PANE);
        panes.matches("`max_loops` was reached").count() >= 2
    });
}

#[test]
fn the_run_gets_its_flags_and_an_environment_that_the_server_lacks() {
    let Some(mut world) = project_with_tmux() else {
        return;
    };
    world.set("RALPH_MODEL", "from-env");

    world.run(exit::OK, "ralph -m --max-loops 2 --goal 'a; b #{c}'");

    await_the_ending_in_both_panes(&world);
    assert_has(&world.args(1), &["from-env"]);
    assert_has(&world.prompt(1), &["a; b #{c}"]);
}

#[test]
fn the_monitor_ends_when_its_terminal_goes_away() {
    let Some(world) = project_with_tmux() else {
        return;
    };
    world.run(exit::OK, "ralph -m --max-loops 1");
    await_the_ending_in_both_panes(&world);

    world.sh("tmux kill-server");

    world.await_no_process();
}
