//! Calls that Ralph ends, because they take too long or fall silent.

use indoc::indoc;

use crate::kit::{World, assert_has, exit};

#[test]
fn a_call_that_is_cut_off_is_a_loop_and_leaves_no_process() {
    let world = World::project();
    world.on_call(
        1,
        indoc! {r#"
            setsid sh -c 'trap "" TERM INT; sleep 600' &
            touch a
            tick
            sleep 600
        "#},
    );

    let console = world.run(exit::OK, "ralph --timeout 3s");

    assert_has(
        &console,
        &["cut off at `timeout`", "3 loops", "1 call of unknown cost"],
    );
    world.assert_no_process();
}

#[test]
fn a_call_that_ends_by_itself_leaves_no_process() {
    let world = World::project();
    world.on_call(2, "setsid sleep 600 & step");

    world.run(exit::OK, "ralph");

    world.assert_no_process();
}

#[test]
fn silence_ends_a_call_but_not_while_a_tool_runs() {
    let world = World::project();
    world.on_call(
        1,
        indoc! {"
            hook SessionStart
            hook PreToolUse make
            sleep 3
            hook PostToolUse make
            touch a
            tick
            sleep 600
        "},
    );

    let console = world.run(exit::OK, "ralph --idle-timeout 1500ms");

    assert_has(&console, &["1/3 items", "cut off at `idle_timeout`"]);
}
