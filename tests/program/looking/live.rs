//! What the console shows while a call runs.

use indoc::formatdoc;

use super::HOSTILE_TEXT;
use crate::kit::terminal::Terminal;
use crate::kit::{World, assert_has, assert_lacks, exit};

/// Makes a project whose worker streams a text, a thought and a tool call in each call.
fn project_that_streams() -> World {
    let world = World::project();
    let event = formatdoc! {r#"
        {{"type": "assistant", "message": {{"content": [
            {{"type": "text", "text": "{HOSTILE_TEXT}"}},
            {{"type": "thinking", "thinking": "hmm"}},
            {{"type": "tool_use", "name": "Bash", "input": {{"command": "make"}}}}
        ]}}}}
    "#};
    world.write("../fake/event", event.replace('\n', "") + "\n");
    world.always("cat $FAKE/event; step");
    world
}

#[test]
fn the_progress_line_names_the_tool() {
    let world = World::project();
    world.always("hook PreToolUse make; gate never");

    let console = Terminal::open(world.ralph("ralph"), 24, 80);

    console.shows("Bash make");
}

#[test]
fn live_streams_text_and_the_names_of_tools_without_thoughts_or_escapes() {
    let world = project_that_streams();

    let console = world.run(exit::BUDGET, "ralph --live --max-loops 1");

    assert_has(&world.args(1), &["stream-json"]);
    assert_has(&console, &["写🎉", "[Bash]\n"]);
    assert_lacks(&console, &["hmm", "\x1b"]);
}

#[test]
fn thoughts_and_the_arguments_of_tools_are_shown_on_request() {
    let world = project_that_streams();

    let console = world.run(exit::OK, "ralph --live --verbose --show-tool-args");

    assert_has(&console, &["hmm", "[Bash] make"]);
    assert_has(&world.read("live.log"), &["[Bash] make"]);
}
