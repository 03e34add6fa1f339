//! `ralph plan REQUEST` on a terminal: questions, accepting, editing and asking for a change.

use indoc::indoc;
use nix::sys::signal::Signal;
use serde_json::json;

use super::plan::{all_files, planned, proposes};
use crate::kit::terminal::Terminal;
use crate::kit::{World, assert_has, assert_lacks, exit, until};

const TWO_QUESTIONS: &str = indoc! {r#"
    answer '{"findings": "The folder is empty.", "questions": [
        {"question": "Which letters?", "assumption": "a to z"},
        {"question": "How large?", "assumption": "One line each"}
    ]}'
"#};

fn start(world: &World) -> Terminal {
    Terminal::open(world.ralph("ralph plan 'three files'"), 100, 120)
}

/// Starts the command, and waits until it asks about its first proposal.
fn at_the_proposal(world: &World) -> Terminal {
    let terminal = start(world);
    terminal.shows("Accept?");
    terminal
}

#[track_caller]
fn assert_exits(mut terminal: Terminal, code: i32) {
    until("the command ends", || {
        terminal.child.try_wait().unwrap().is_some()
    });
    let screen = terminal.screen().contents();
    let status = terminal.child.wait().unwrap();
    assert_eq!(status.code(), Some(code), "{screen}");
}

#[test]
fn the_answers_reach_the_planner_and_the_plan() {
    let world = planned(World::empty());
    world.on_call(1, TWO_QUESTIONS);
    let mut terminal = start(&world);

    terminal.shows("Which letters?");
    terminal.press("a to c\r");
    terminal.shows("Enter assumes: One line each");
    terminal.press("\r");
    terminal.shows("Accept?");
    terminal.press("y\r");

    assert_exits(terminal, exit::OK);
    assert_has(
        &world.prompt(2),
        &["Which letters? a to c", "The folder is empty."],
    );
    assert_has(
        &world.read("@fix_plan.md"),
        &[
            "Decided: Which letters? a to c",
            "Assumed: How large? One line each",
        ],
    );
}

#[test]
fn enter_accepts_nothing_and_declining_leaves_nothing() {
    let world = planned(World::empty());
    let before = all_files(&world);
    let mut terminal = at_the_proposal(&world);

    terminal.press("\rn\r");

    assert_exits(terminal, exit::OK);
    assert_eq!(all_files(&world), before);
}

#[test]
fn ctrl_c_at_the_proposal_ends_the_command_and_leaves_nothing() {
    let world = planned(World::empty());
    let before = all_files(&world);
    let terminal = at_the_proposal(&world);

    terminal.signal(Signal::SIGINT);

    assert_exits(terminal, exit::STOPPED);
    assert_eq!(all_files(&world), before);
}

#[test]
fn a_wish_gets_a_new_proposal_which_is_shown_before_it_is_written() {
    let world = planned(World::empty());
    let items = json!([{ "text": "make all three", "done_when": "they exist" }]);
    world.on_call(2, &proposes(json!({ "items": items })));
    let mut terminal = at_the_proposal(&world);

    terminal.press("one item is enough\r");
    terminal.shows("($0.50 so far)");
    terminal.shows("make all three");
    assert!(!world.has("@fix_plan.md"));
    terminal.press("y\r");

    assert_exits(terminal, exit::OK);
    assert_has(&world.prompt(2), &["one item is enough", "[P] make b"]);
    assert_lacks(&world.read("@fix_plan.md"), &["make b"]);
}

#[test]
fn max_cost_caps_all_the_calls_together_and_the_last_proposal_stands() {
    let mut world = planned(World::empty());
    world.set("RALPH_MAX_COST", 0.25);
    let mut terminal = at_the_proposal(&world);

    terminal.press("one item is enough\r");
    terminal.shows("used up `max_cost`");
    terminal.press("y\r");

    assert_exits(terminal, exit::OK);
    assert_eq!(world.calls(), 1);
    assert_has(&world.read("@fix_plan.md"), &["make b"]);
}

#[test]
fn what_the_editor_saves_is_what_is_written() {
    let mut world = planned(World::empty());
    world.program("editor", r#"sed "$1" "$2" > "$2.new" && mv "$2.new" "$2""#);
    world.set("EDITOR", "editor 's/make b/make bees/; s/check.sh/all.sh/'");
    let mut terminal = at_the_proposal(&world);

    terminal.press("e\r");
    terminal.shows("`sh all.sh`");
    terminal.press("y\r");

    assert_exits(terminal, exit::OK);
    assert_has(&world.read("@fix_plan.md"), &["- [ ] [P] make bees\n"]);
    assert_has(&world.read("ralph.toml"), &["\nverify = [\"sh all.sh\"]"]);
}

#[test]
fn a_broken_edit_is_kept_for_the_next_one() {
    let mut world = planned(World::empty());
    let editor = indoc! {r#"
        if grep -q verfy "$1"; then
            change='s/^verfy/verify/'
        else
            change='s/^verify/verfy/; s/make b/make bees/'
        fi
        sed "$change" "$1" > "$1.new" && mv "$1.new" "$1"
    "#};
    world.program("editor", editor);
    world.set("VISUAL", "editor");
    let mut terminal = at_the_proposal(&world);

    terminal.press("e\r");
    terminal.shows("line 4 cannot be read");
    terminal.press("e\r");

    terminal.shows("make bees");
}
