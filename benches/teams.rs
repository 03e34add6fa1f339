//! The queue and the task bus.

use std::time::Instant;

use crate::kit::{World, until};
use crate::{command_time, idle_cpu, ms, peaks_until_end, report, timed};

fn with_tasks(count: usize) -> World {
    let task = |n| {
        format!(
            "  - id: t{n}\n    title: \"Task {n}\"\n    description: \"What the task is about\"\n    status: pending\n    priority: P{}\n",
            n % 4
        )
    };
    let world = World::repository(&[(
        "tasks/queue.md",
        &format!("tasks:\n{}", (0..count).map(task).collect::<String>()),
    )]);
    world.always("sleep 10; touch $RALPH_JOB; finished");
    world
}

pub fn queue() {
    let [one, eight] = ["", "--parallel 8"].map(|flag| {
        command_time(
            &with_tasks(8),
            1,
            &format!("ralph work --verify true {flag}"),
        )
        .as_secs_f64()
    });
    report(
        "Eight tasks of 10 s, at `--parallel 8`",
        format!(
            "{:.1} times as fast ({eight:.1} s against {one:.1} s)",
            one / eight
        ),
    );
    for count in [1000, 10_000] {
        report(
            &format!("`ralph task next`, {count} tasks"),
            ms(command_time(&with_tasks(count), 11, "ralph task next")),
        );
    }
    let world = with_tasks(16);
    report(
        "Memory with 16 workers",
        format!(
            "{:.1} MB",
            peaks_until_end(world.start("ralph work --parallel 16"), 0)
                .pop()
                .unwrap_or_default()
        ),
    );
}

fn room(agents: usize) -> World {
    let world = World::empty();
    world.run(0, "ralph room init");
    (0..agents).for_each(|n| drop(world.run(0, &format!("ralph room add a{n} --role Works"))));
    world.always("finished");
    world
}

fn post(world: &World, agent: usize, task: usize) {
    world.write(
        &format!("bus/tasks/a{agent}/inbox/t{task}.md"),
        format!("---\ntask_id: t{task}\n---\nDo it.\n"),
    );
}

pub fn bus() {
    let world = room(20);
    let mut server = world.start("ralph room serve");
    server.await_output("Starting");
    report("An idle server of 20 agents", idle_cpu(server.child.id()));
    let delay = timed(11, || {
        let task = world.calls();
        post(&world, task, task);
        until("it starts", || world.calls() > task);
    });
    report("From a task's arrival to its worker's start", ms(delay));
    server.kill();
}

pub fn servers() {
    let (world, start) = (room(8), Instant::now());
    (0..1000).for_each(|task| post(&world, task % 8, task));
    let [doomed, rest @ ..] =
        [(); 4].map(|()| world.start("ralph room serve --once --calls 100000"));
    until("a fifth is done", || world.calls() > 200);
    doomed.kill();
    rest.into_iter().for_each(|server| drop(server.ends(0)));
    let results = world
        .json("ralph room results --json")
        .as_array()
        .cloned()
        .unwrap_or_default();
    let answered: std::collections::HashSet<_> = results
        .iter()
        .map(|result| result["task_id"].to_string())
        .collect();
    report(
        "Four servers, 1,000 tasks, one killed",
        format!(
            "{} results for {} tasks, in {:.0} s",
            results.len(),
            answered.len(),
            start.elapsed().as_secs_f64()
        ),
    );
}
