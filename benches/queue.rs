//! The queue: working it in parallel, and what its length costs.

use indoc::formatdoc;

use crate::kit::{World, exit};
use crate::measure::{command_time, measured, milliseconds, report};
use crate::process::{memory_until_end, processor_time_at_end};

const PRIORITIES: usize = 4;
const TEN_SECOND_WORKER: &str = "sleep 10; touch $RALPH_JOB; finished";
/// How many tasks of a long queue are worked.
const TASKS_WORKED: u32 = 50;

/// Makes a queue whose worker finishes each task at once.
fn queue_of(count: usize) -> World {
    let mut tasks = String::new();
    for number in 0..count {
        let priority = number % PRIORITIES;
        tasks += &formatdoc! {r#"
            - id: t{number}
              title: "Task {number}"
              description: "What the task is about"
              status: pending
              priority: P{priority}
        "#};
    }
    measured(World::with_tasks(&tasks))
}

/// Measures how much faster eight slow tasks are done in parallel, their merges included.
pub fn parallel_speed_up() {
    let seconds_for = |line: &str| {
        let world = queue_of(8);
        world.always(TEN_SECOND_WORKER);
        command_time(&world, 1, line).as_secs_f64()
    };

    let serial = seconds_for("ralph work --verify true");
    let parallel = seconds_for("ralph work --verify true --parallel 8");

    let speed_up = serial / parallel;
    report(
        "Eight tasks of 10 s, at `--parallel 8`",
        format!("{speed_up:.1} times as fast ({parallel:.1} s against {serial:.1} s)"),
    );
}

/// Measures reading a long queue and picking its next task.
pub fn next_task() {
    for count in [1000, 10_000] {
        let time = command_time(&queue_of(count), 11, "ralph task next");
        report(
            &format!("`ralph task next`, {count} tasks"),
            milliseconds(time),
        );
    }
}

/// Measures Ralph's own memory while it runs many workers.
pub fn memory_with_many_workers() {
    let world = queue_of(16);
    world.always(TEN_SECOND_WORKER);

    let samples = memory_until_end(world.start("ralph work --parallel 16"), exit::OK);

    let peak = samples.last().unwrap();
    report("Memory with 16 workers", format!("{peak:.1} MB"));
}

/// Measures the processor time of a task in a short queue and in a long one. The start of the run
/// is included, shared among the tasks.
pub fn processor_time_by_length() {
    for count in [100, 5000] {
        let world = queue_of(count);

        let run = world.start(&format!(
            "ralph work --verify true --max-tasks {TASKS_WORKED}"
        ));
        let time = processor_time_at_end(run, exit::BUDGET);

        assert_eq!(world.calls(), TASKS_WORKED as usize);
        let own = milliseconds(time.own / TASKS_WORKED);
        let children = milliseconds(time.children / TASKS_WORKED);
        report(
            &format!("Processor time a task, in a queue of {count}"),
            format!("{own} in Ralph, and {children} in the programs that it starts"),
        );
    }
}
