//! The task bus of a control room.

use std::collections::HashSet;
use std::time::Instant;

use crate::kit::{World, column, exit, until};
use crate::measure::{measured, median_time, milliseconds, report};
use crate::process::idle_load;

/// Makes a room whose agents are named `a0`, `a1` and so on, and finish each task at once.
fn room_of(agents: usize) -> World {
    let world = measured(World::empty());
    world.run(exit::OK, "ralph room init");
    for number in 0..agents {
        world.run(exit::OK, &format!("ralph room add a{number} --role Works"));
    }
    world.always("finished");
    world
}

/// Puts a task in an agent's inbox, as any other program would.
fn post(world: &World, agent: usize, task: usize) {
    let file = format!("bus/tasks/a{agent}/inbox/t{task}.md");
    world.write(&file, format!("---\ntask_id: t{task}\n---\nDo it.\n"));
}

/// Measures the load of a server that has nothing to do, and how soon it takes up a task.
pub fn idle_server_and_pickup() {
    let world = room_of(20);
    let mut server = world.start("ralph room serve");
    server.await_output("Starting");

    report("An idle server of 20 agents", idle_load(server.child.id()));

    // Each task goes to an agent of its own, so none waits for the one before it.
    let pickup = median_time(11, || {
        let number = world.calls();
        post(&world, number, number);
        until("the task's call starts", || world.calls() > number);
    });
    report(
        "From a task's arrival to its worker's start",
        milliseconds(pickup),
    );
    server.kill();
}

/// Counts the results that four servers give, when one is killed after a fifth of the tasks.
pub fn several_servers() {
    const AGENTS: usize = 8;
    const TASKS: usize = 1000;

    let world = room_of(AGENTS);
    let start = Instant::now();
    for task in 0..TASKS {
        post(&world, task % AGENTS, task);
    }

    let serve = || world.start("ralph room serve --once --calls 100000");
    let victim = serve();
    let survivors = [serve(), serve(), serve()];
    until("a fifth is done", || world.calls() > TASKS / 5);
    victim.kill();
    for server in survivors {
        server.ends(exit::OK);
    }

    let ids = column(&world.json("ralph room results --json"), "task_id");
    let results = ids.len();
    let tasks = ids.iter().collect::<HashSet<_>>().len();
    let seconds = start.elapsed().as_secs_f64();
    report(
        "Four servers, 1,000 tasks, one killed",
        format!("{results} results for {tasks} tasks, in {seconds:.0} s"),
    );
}
