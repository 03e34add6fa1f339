//! `ralph ps`.

use serde_json::json;

use crate::kit::{World, assert_fields, column, exit};

#[test]
fn the_runs_of_all_projects_are_listed_from_anywhere() {
    let finished = World::project();
    finished.run(exit::OK, "ralph");
    let [mut running, mut elsewhere] = [World::project(), World::empty()];
    for world in [&mut running, &mut elsewhere] {
        world.set("HOME", finished.path("../home").display());
    }
    running.on_call(2, "gate never");
    let _run = running.start("ralph");
    running.await_gate(2);

    let rows = elsewhere.json("ralph ps --json");

    assert_eq!(column(&rows, "state"), ["running", "verified"]);
    let progress =
        json!({ "plan": { "done": 1, "total": 3 }, "cost_usd": 0.25, "needs_person": false });
    assert_fields(&rows[0], progress);
}

#[test]
fn a_run_that_has_died_needs_a_person() {
    let world = World::project();
    world.always("gate never");
    let run = world.start("ralph");
    world.await_gate(1);
    run.kill();
    world.sh("rm status.json");

    let rows = world.json("ralph ps --json");

    assert_fields(&rows[0], json!({ "state": "dead", "needs_person": true }));
}
