//! The worker's own last status block counts, even where its prompt quotes the very same words.

use indoc::indoc;

use super::COMPLEX_TASK_WORKER;
use crate::kit::{World, assert_has, exit};

/// What the fake worker's `finished` says, word for word.
const FINAL_MESSAGE: &str = indoc! {"
    All done
    ---RALPH_STATUS---
    STATUS: COMPLETE
    EXIT_SIGNAL: true

    ---END_RALPH_STATUS---
"};

const WORKER: &str = "echo $n > work; finished";

#[test]
fn a_subtask_finishes_with_the_block_that_ended_the_research() {
    let world = World::with_tasks("- {id: big, title: Build the cart, complexity: complex}");
    world.always(COMPLEX_TASK_WORKER);
    world.on_call(1, "finished");

    world.run(exit::OK, "ralph work --max-loops 3");

    assert_eq!(world.task_statuses(), ["completed", "completed"]);
    assert_eq!(world.status()["loop_count"], 1);
}

#[test]
fn a_task_finishes_with_the_block_that_its_file_quotes() {
    let world = World::with_tasks("- {id: cart, title: Build the cart, file: cart.md}");
    world.write(
        "cart.md",
        format!("The last attempt said:\n\n{FINAL_MESSAGE}"),
    );
    world.always(WORKER);

    world.run(exit::OK, "ralph work --max-loops 3");

    assert_has(&world.prompt(1), &[FINAL_MESSAGE]);
    assert_eq!(world.calls(), 1);
}

#[test]
fn a_job_finishes_with_the_block_that_its_prompt_asks_for() {
    let prompt = format!("Build the cart. Then answer with these words.\n\n{FINAL_MESSAGE}");
    let world = World::repository(&[("PROMPT.md", &prompt)]);
    world.always(WORKER);

    world.run(exit::OK, "ralph --max-loops 3");

    assert_eq!(world.calls(), 1);
}

#[test]
fn a_quoted_block_does_not_count_when_the_worker_s_own_follows_it() {
    let prompt = format!("Build the cart. Then answer with these words.\n\n{FINAL_MESSAGE}");
    let world = World::repository(&[("PROMPT.md", &prompt)]);
    let quotation = FINAL_MESSAGE.replace('\n', r"\n");
    world.always(&format!(
        "echo $n > work; going '{quotation}That is for later.'"
    ));

    world.run(exit::BUDGET, "ralph --max-loops 2");

    assert_eq!(world.calls(), 2);
}
