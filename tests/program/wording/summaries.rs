//! The status, the task list and the Markdown report.

use super::{project_with_an_early_finish, queue_with_a_failing_task};
use crate::kit::{World, exit};

#[test]
fn the_status_before_and_after_a_run() {
    let world = World::project();
    world.assert_snapshot("status_not_started", &world.run(exit::OK, "ralph --status"));

    world.run(exit::BUDGET, "ralph --max-loops 2");
    world.assert_snapshot("status_budget", &world.run(exit::OK, "ralph --status"));

    world.run(exit::OK, "ralph");
    world.assert_snapshot("status_verified", &world.run(exit::OK, "ralph --status"));
}

#[test]
fn the_markdown_report_of_a_plan() {
    let world = project_with_an_early_finish();
    world.run(exit::OK, "ralph");

    let report = world.run(exit::OK, "ralph report --markdown");

    world.assert_snapshot("report_plan", &report);
}

#[test]
fn the_task_list_and_the_markdown_report_of_a_queue() {
    let world = queue_with_a_failing_task();
    world.run(exit::STUCK, "ralph work");

    let list = world.run(exit::OK, "ralph task list");
    let report = world.run(exit::OK, "ralph report --markdown");

    world.assert_snapshot("task_list", &list);
    world.assert_snapshot("report_queue", &report);
}
