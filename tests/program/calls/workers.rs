//! Finding the worker's program, giving it the message, and reading its output.

use indoc::indoc;
use rstest::rstest;

use crate::kit::{World, assert_has, exit};

#[rstest]
#[case::on_stdin("agent")]
#[case::as_an_argument("agent {prompt}")]
#[case::in_a_file("agent {prompt_file}")]
fn any_program_can_be_the_worker_and_gets_the_message_unexpanded(#[case] command: &str) {
    let world = World::repository(&[]);
    world.program(
        "agent",
        indoc! {r#"
            { cat; echo "$1"; cat "$1"; } 2>/dev/null | grep -o 'Say $(hi)' > heard
            echo '{"exit_signal": true, "status": "COMPLETE"}'
        "#},
    );

    let job = "--goal 'Say $(hi)' --verify 'test -s heard'";
    world.run(
        exit::OK,
        &format!("ralph {job} --worker command --command '{command}'"),
    );
}

#[test]
fn a_missing_worker_is_an_error_that_says_how_to_install_it() {
    let world = World::project();
    world.sh("rm ../bin/claude");

    let error = world.run(exit::ERROR, "ralph");

    assert_has(&error, &["npm install -g @anthropic-ai/claude-code"]);
}

#[test]
fn npx_stands_in_for_a_missing_claude() {
    let world = World::project();
    world.sh("mv ../bin/claude ../bin/fake");
    world.program(
        "npx",
        r#"[ "$1" = @anthropic-ai/claude-code ] && shift && exec fake "$@""#,
    );

    let console = world.run(exit::OK, "ralph");

    assert_has(&console, &["uses `npx @anthropic-ai/claude-code`"]);
}

#[test]
fn a_long_prompt_is_sent_whole_and_a_flood_of_output_is_read_to_its_end() {
    let world = World::project();
    world.write("PROMPT.md", format!("--help\n{}", "long ".repeat(50_000)));
    // The flood on stderr ends in the middle of a character. The one on stdout is a single event.
    world.on_call(
        1,
        indoc! {r#"
            yes 警告 | head -c 3000001 >&2
            printf '{"type":"user","text":"'
            yes | tr -d '\n' | head -c 5000000
            echo '"}'
            step
        "#},
    );

    let console = world.run(exit::OK, "ralph");

    assert!(world.prompt(1).len() > 250_000);
    assert_has(&console, &["3 loops", "$0.75"]);
}
