//! Faults that the engine must never have. Each file holds one kind of them.

mod check_logs;
mod clock;
mod cost_cap;
mod merging;
mod own_output;
mod room_agents;
mod slow_steps;
mod status_blocks;
mod steering;
mod suspects;

use indoc::indoc;

use crate::kit::World;

/// The worker's answers in the read-only phases of a complex task. It plans one subtask, and passes
/// the review. In any other call it writes the file `work` and finishes.
const COMPLEX_TASK_WORKER: &str = indoc! {r#"
    if asked '^# Research'; then
        answer 'The cart is in lib.'
    elif asked '^# Plan'; then
        answer '{"subtasks": [{"id": "1", "title": "Write the work"}]}'
    elif asked '^# Review'; then
        [ -e $FAKE/hold-review ] && gate review
        answer '{"requirements": [{"requirement": "A", "explanation": "B", "code": ["work"]}]}'
    else
        echo $n > work
        finished
    fi
"#};

/// Runs a command line that may rightly end with any of these exit codes.
#[track_caller]
fn run_to_one_of(world: &World, codes: &[i32], line: &str) {
    let (code, output) = world.start(line).outcome();
    assert!(codes.contains(&code), "it exited with {code}:\n{output}");
}
