//! Complex tasks, which are researched, split, worked and reviewed, and `ralph decompose`.

use indoc::indoc;

use crate::kit::{World, assert_has, exit};

/// A worker that splits any request into the subtasks X and Y, and whose review always has a gap.
const WORKER: &str = indoc! {r#"
    if asked '^# Research'; then
        answer 'It is in lib.'
    elif asked '^# Plan'; then
        answer '{"subtasks": [
            {"id": "x", "title": "X", "verify": "touch escaped"},
            {"id": "y", "title": "Y", "depends_on": ["x"]}
        ]}'
    elif asked '^# Review'; then
        answer '{"gaps": ["Still missing"], "requirements": []}'
    else
        echo $n > work
        finished
    fi
"#};

/// Makes a queue whose one task is complex, and may close its gaps once.
fn complex_task() -> World {
    let world = World::with_tasks("- {id: big, title: Big, complexity: complex, max_retries: 1}");
    world.always(WORKER);
    world
}

fn repository_without_a_queue() -> World {
    let world = World::repository(&[]);
    world.always(WORKER);
    world
}

/// Returns the first line of each call's message.
fn headings(world: &World) -> Vec<String> {
    (1..=world.calls())
        .map(|call| world.prompt(call).lines().next().unwrap().to_owned())
        .collect()
}

#[test]
fn gaps_become_subtasks_at_most_max_retries_times() {
    let world = complex_task();

    let console = world.run(exit::STUCK, "ralph work");

    assert_has(&console, &["gaps remain after 1 round"]);
    assert_eq!(
        headings(&world),
        [
            "# Research",
            "# Plan",
            "# Your task: X",
            "# Your task: Y",
            "# Review",
            "# Your task: Close a gap: Still missing",
            "# Review",
        ]
    );
    assert_eq!(
        world.task_statuses(),
        ["verify_failed", "completed", "completed", "completed"]
    );
}

#[test]
fn a_killed_task_resumes_at_its_phase_with_what_research_found() {
    let world = complex_task();
    world.on_call(2, "gate never");
    let run = world.start("ralph work");
    world.await_gate(2);
    run.kill();

    world.run(exit::STUCK, "ralph work");

    assert_eq!(
        headings(&world),
        [
            "# Research",
            "# Plan",
            "# Plan",
            "# Your task: X",
            "# Your task: Y",
            "# Review",
            "# Your task: Close a gap: Still missing",
            "# Review",
        ]
    );
    assert_has(&world.prompt(4), &["It is in lib."]);
}

#[test]
fn a_check_that_the_planner_made_up_is_never_run() {
    let world = complex_task();

    let console = world.run(exit::STUCK, "ralph work");

    assert_has(&console, &[r#"`touch escaped` for "X" is left out"#]);
    assert!(!world.has("escaped"));
}

#[test]
fn each_phase_can_have_its_own_model() {
    let world = complex_task();

    world.run(
        exit::STUCK,
        "ralph work --plan-model planner --execute-model doer",
    );

    assert_has(&world.args(2), &["--model\nplanner"]);
    assert_has(&world.args(3), &["--model\ndoer"]);
}

#[test]
fn a_template_in_the_project_replaces_the_built_in_one() {
    let world = complex_task();
    world.write(
        ".ralph/templates/research.md",
        "# Research, our way\n{{ request }}",
    );

    world.run(exit::STUCK, "ralph work");

    assert_eq!(headings(&world)[0], "# Research, our way");
}

#[test]
fn the_cap_of_a_complex_task_covers_its_subtasks() {
    let world = World::with_tasks("- {id: big, title: Big, agent: orchestrator, max_cost: 1.0}");
    world.always(WORKER);

    let console = world.run(exit::STUCK, "ralph work");

    assert_has(&console, &["task's `max_cost`"]);
    assert_eq!(world.status()["cost_usd"], 1.0);
}

#[test]
fn decompose_queues_the_subtasks_with_their_dependencies_and_the_request() {
    let world = repository_without_a_queue();

    world.run(exit::OK, "ralph decompose 'Build a shop'");

    let tasks = world.json("ralph task list --json");
    assert_eq!(tasks[1]["depends_on"][0], tasks[0]["id"]);
    world.run(exit::OK, "ralph work");
    assert_has(&world.prompt(2), &["# X", "> Build a shop"]);
}

#[test]
fn a_dry_run_of_decompose_shows_the_subtasks_and_writes_nothing() {
    let world = repository_without_a_queue();

    let output = world.run(exit::OK, "ralph decompose 'Build a shop' --dry-run");

    assert_has(&output, &["X", "after 1"]);
    assert!(!world.has("tasks"));
}

#[test]
fn decompose_does_not_take_a_missing_file_for_a_request() {
    let world = repository_without_a_queue();

    let error = world.run(exit::ERROR, "ralph decompose missing.md");

    assert_has(&error, &["cannot import"]);
}
