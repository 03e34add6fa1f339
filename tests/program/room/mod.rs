//! The control room: its agents, and the task bus that they are served from.

mod approval;
mod backup;
mod check;
mod registry;
mod servers;
mod tasks;

use indoc::formatdoc;
use serde_json::Value;

use crate::kit::{World, exit};

/// Makes a room. Each agent is given by its name and any further flags for `ralph room add`.
/// The worker makes the file `made`, and answers "The answer".
fn room(agents: &[&str]) -> World {
    let world = World::empty();
    world.run(exit::OK, "ralph room init");
    for agent in agents {
        world.run(exit::OK, &format!("ralph room add --role Works {agent}"));
    }
    world.always("touch made; finished 'The answer'");
    world
}

/// Returns a task's file. `field` is one more line for its front matter, and may be empty.
fn task_file(id: &str, field: &str) -> String {
    formatdoc! {"
        ---
        task_id: {id}
        {field}
        ---

        # Task

        Do it.
    "}
}

/// Returns the first agent's row of `ralph room list --json`.
#[track_caller]
fn first_agent(world: &World) -> Value {
    world.json("ralph room list --json")[0].clone()
}
