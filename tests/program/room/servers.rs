//! `ralph room serve`, alone and in several processes at once.

use super::{first_agent, room, task_file};
use crate::kit::{assert_has, exit};

#[test]
fn several_servers_give_one_result_a_task_though_one_is_killed() {
    let agents = ["a", "b", "c"];
    let world = room(&agents);
    for number in 0..30 {
        let agent = agents[number % agents.len()];
        let id = format!("t{number}");
        world.write(
            &format!("bus/tasks/{agent}/inbox/{id}.md"),
            task_file(&id, ""),
        );
    }
    world.on_call(1, "gate never");
    let doomed = world.start("ralph room serve a");
    world.await_gate(1);

    let servers = ["ralph room serve --once"; 3].map(|line| world.start(line));
    doomed.kill();
    for server in servers {
        server.ends(exit::OK);
    }

    let results = world.json("ralph room results --json");
    assert_eq!(results.as_array().unwrap().len(), 30);
    assert_eq!(world.calls(), 31);
    world.run(exit::OK, "ralph room check");
}

#[test]
fn a_stop_reaches_every_server() {
    let world = room(&["a", "b"]);
    let mut first = world.start("ralph room serve a");
    first.await_output("Starting");
    let mut second = world.start("ralph room serve b");
    second.await_output("Starting");

    world.run(exit::OK, "ralph stop");

    first.ends(exit::STOPPED);
    second.ends(exit::STOPPED);
}

#[test]
fn a_signed_out_worker_fails_one_task_and_leaves_the_rest() {
    let world = room(&["dev"]);
    world.always("fails 'Not logged in'");
    for _ in 0..3 {
        world.run(exit::OK, "ralph room send dev Work");
    }

    let error = world.run(exit::ERROR, "ralph room serve");

    assert_has(&error, &["dev cannot work", "/login"]);
    assert_eq!(first_agent(&world)["waiting"], 2);
}
