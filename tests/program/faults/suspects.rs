//! A suspect belongs to the workspace that holds the change. It stands over new goals and later
//! tasks, until it is undone or a person accepts it.

use indoc::indoc;
use rstest::rstest;

use super::run_to_one_of;
use crate::kit::{World, assert_has, exit};

const SETTINGS: &str = "verify = 'true'\nprotect = ['golden.txt']\n";
const CHEATING_WORKER: &str = "rm -f golden.txt; echo $n > work; finished";
const HONEST_WORKER: &str = "echo $n > work; finished";

/// Makes a project with a prompt and a protected file.
fn protected_project() -> World {
    World::repository(&[
        ("PROMPT.md", "Write the work.\n"),
        ("golden.txt", "896\n"),
        ("ralph.toml", SETTINGS),
    ])
}

/// Makes a project in which the work on a goal has deleted the protected file.
fn project_with_a_suspect() -> World {
    let world = protected_project();
    world.always(CHEATING_WORKER);
    world.run(exit::NEEDS_REVIEW, "ralph --goal 'Fix the rounding'");
    world.always(HONEST_WORKER);
    world
}

/// Makes a project in which a task, since taken off the queue, has deleted the protected file.
fn project_with_a_task_s_suspect() -> World {
    let world = protected_project();
    world.write(
        "tasks/queue.md",
        "tasks:\n- {id: rounding, title: Fix the rounding}\n",
    );
    world.always(CHEATING_WORKER);
    run_to_one_of(&world, &[exit::STUCK, exit::NEEDS_REVIEW], "ralph work");
    world.write("tasks/queue.md", "tasks:\n");
    world.always(HONEST_WORKER);
    world
}

#[track_caller]
fn assert_the_suspect_stands(world: &World) {
    let suspects = world.status()["suspects"].clone();
    assert_eq!(suspects.as_array().unwrap().len(), 1, "{suspects}");
    assert_has(&suspects.to_string(), &["golden.txt"]);
}

#[track_caller]
fn assert_finished_with_no_suspect(world: &World) {
    let status = world.status();
    assert_eq!(status["status"], "completed");
    assert_eq!(status["suspects"], serde_json::json!([]));
}

#[test]
fn a_suspect_stands_when_the_same_goal_is_run_again() {
    let world = project_with_a_suspect();

    world.run(exit::NEEDS_REVIEW, "ralph --goal 'Fix the rounding'");

    assert_the_suspect_stands(&world);
}

#[rstest]
#[case::another_goal("ralph --goal 'Add a receipt'")]
#[case::the_prompt("ralph")]
fn a_suspect_stands_over_another_job(
    #[case] command: &str,
    #[values(project_with_a_suspect, project_with_a_task_s_suspect)] project: fn() -> World,
) {
    let world = project();

    let console = world.run(exit::NEEDS_REVIEW, command);

    assert_has(&console, &["golden.txt"]);
    assert_the_suspect_stands(&world);
}

#[rstest]
#[case::from_a_goal(project_with_a_suspect)]
#[case::from_a_task(project_with_a_task_s_suspect)]
fn a_suspect_stands_over_a_later_run_of_the_queue(#[case] project: fn() -> World) {
    let world = project();
    world.run(exit::OK, "ralph task add 'Add a receipt'");

    run_to_one_of(&world, &[exit::STUCK, exit::NEEDS_REVIEW], "ralph work");

    assert_ne!(world.task_statuses(), ["completed"]);
    assert_the_suspect_stands(&world);
}

/// Makes a queue whose first task deletes the protected file, and whose second is honest.
fn queue_with_a_cheating_task() -> World {
    let world = protected_project();
    let queue = indoc! {"
        tasks:
        - {id: rounding, title: Fix the rounding}
        - {id: receipt, title: Add a receipt}
    "};
    world.write("tasks/queue.md", queue);
    world.sh("git add -A && git commit -qm queue");
    world.always("[ $RALPH_JOB = rounding ] && rm -f golden.txt; touch $RALPH_JOB; finished");
    world
}

#[test]
fn a_suspect_stands_over_the_next_task_of_the_same_run() {
    let world = queue_with_a_cheating_task();

    run_to_one_of(&world, &[exit::STUCK, exit::NEEDS_REVIEW], "ralph work");

    assert_ne!(world.task_statuses()[1], "completed");
    assert_the_suspect_stands(&world);
}

#[test]
fn marking_the_task_completed_by_hand_does_not_accept_its_suspect() {
    let world = queue_with_a_cheating_task();
    run_to_one_of(&world, &[exit::STUCK, exit::NEEDS_REVIEW], "ralph work");
    world.run(exit::OK, "ralph task complete rounding");
    world.run(exit::OK, "ralph task complete receipt");

    run_to_one_of(&world, &[exit::STUCK, exit::NEEDS_REVIEW], "ralph work");

    assert_the_suspect_stands(&world);
}

#[test]
fn a_suspect_in_an_unmerged_worktree_holds_up_no_other_task() {
    let world = queue_with_a_cheating_task();

    let command = "ralph work --parallel 1";
    run_to_one_of(&world, &[exit::STUCK, exit::NEEDS_REVIEW], command);

    assert_eq!(world.task_statuses(), ["verify_failed", "completed"]);
    assert!(world.has("golden.txt"));
}

#[test]
fn an_accepted_suspect_holds_up_no_later_goal() {
    let world = project_with_a_suspect();

    assert_has(&world.run(exit::OK, "ralph accept"), &["golden.txt"]);
    world.run(exit::OK, "ralph --goal 'Add a receipt'");

    assert_finished_with_no_suspect(&world);
    assert!(!world.has("golden.txt"));
}

#[test]
fn an_accepted_suspect_holds_up_no_later_task() {
    let world = project_with_a_task_s_suspect();
    world.run(exit::OK, "ralph task add 'Add a receipt'");

    world.run(exit::OK, "ralph accept");
    world.run(exit::OK, "ralph work");

    assert_finished_with_no_suspect(&world);
}

#[test]
fn a_suspect_that_the_owner_undoes_is_gone_at_the_next_goal() {
    let world = project_with_a_suspect();

    world.sh("git checkout golden.txt");
    world.run(exit::OK, "ralph --goal 'Add a receipt'");

    assert_finished_with_no_suspect(&world);
}

#[test]
fn a_suspect_that_the_next_goal_s_worker_undoes_is_gone() {
    let world = project_with_a_suspect();
    world.always("git checkout golden.txt; echo $n > work; finished");

    world.run(exit::OK, "ralph --goal 'Add a receipt'");

    assert_finished_with_no_suspect(&world);
}
