//! What a night that needs no tending costs: the permission hook, `ralph ps`, an answer and a wait.

use std::fs::File;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::kit::{World, exit};
use crate::measure::{command_time, measured, median, median_time, milliseconds, report};
use crate::process::idle_load;
use crate::views::hook_command;

const PROJECTS: usize = 100;
const ANSWERS: usize = 5;
const COMMAND: &str = r#"cd . && for f in *.md; do A=1 git log -1 "$f" | head -3; done > /tmp/log"#;

pub fn unattended() {
    report(
        "The permission hook answers",
        milliseconds(permission_time()),
    );
    report("`ralph ps`, 100 projects", milliseconds(ps_time()));
    let times = (0..ANSWERS).map(|_| answer_time()).collect();
    report(
        "From `ralph answer` to the worker's start",
        milliseconds(median(times)),
    );

    let world = measured(World::project());
    world.always("quota 0.9 3600; step");
    let mut run = world.start("ralph --max-quota 0.8");
    run.await_output("Waiting");
    report("A run that waits for its quota", idle_load(run.child.id()));
}

fn permission_time() -> Duration {
    let world = measured(World::project());
    world.always("gate never");
    let _run = world.start("ralph");
    world.await_gate(1);
    let words = hook_command(&world);
    let request = json!({
        "hook_event_name": "PermissionRequest",
        "tool_name": "Bash",
        "tool_input": { "command": COMMAND },
    });
    world.write("../tmp/event", request.to_string());
    median_time(51, || {
        let stdin = File::open(world.path("../tmp/event")).unwrap();
        let mut hook = world.command(&words[0]);
        let answer = hook.args(&words[1..]).stdin(stdin).output().unwrap();
        assert!(String::from_utf8_lossy(&answer.stdout).contains(r#""allow""#));
    })
}

fn ps_time() -> Duration {
    let home = measured(World::empty());
    let mut projects = Vec::new();
    for _ in 0..PROJECTS {
        let mut world = measured(World::project());
        world.set("HOME", home.path("../home").display());
        world.run(exit::BUDGET, "ralph --max-loops 1");
        projects.push(world);
    }
    assert_eq!(
        home.json("ralph ps --json").as_array().unwrap().len(),
        PROJECTS
    );
    command_time(&home, 21, "ralph ps")
}

fn answer_time() -> Duration {
    let world = measured(World::project());
    world.on_call(1, "asks 'Which database?'");
    world.on_call(2, "gate never");
    let mut run = world.start("ralph --goal store --answer-timeout 1h");
    run.await_output("needs an answer");
    std::thread::sleep(Duration::from_millis(fastrand::u64(1000..2000)));

    let start = Instant::now();
    world.run(exit::OK, "ralph answer SQLite");
    world.await_gate(2);
    start.elapsed()
}
