//! How each fixture was made: what the release was asked to do, and where it was cut off.

use std::path::Path;

use indoc::indoc;

use crate::kit::{World, exit};

/// Takes a folder of binaries, and returns a world as they left it.
type Scene = fn(&Path) -> World;

pub const ALL: [(&str, Scene); 9] = [
    ("mid-plan", mid_plan),
    ("killed-in-a-call", killed_in_a_call),
    ("half-open-breaker", half_open_breaker),
    ("standing-suspect", standing_suspect),
    ("waiting-messages", waiting_messages),
    ("queue", queue),
    ("parallel-queue", parallel_queue),
    ("complex-task", complex_task),
    ("bus-task", bus_task),
];

/// A worker for a complex task. It plans two subtasks, and passes the review.
pub const COMPLEX_TASK_WORKER: &str = indoc! {r#"
    if asked '^# Research'; then
        answer 'The cart is in lib.'
    elif asked '^# Plan'; then
        answer '{"subtasks": [{"title": "Add the model"}, {"title": "Add the page"}]}'
    elif asked '^# Review'; then
        answer '{"requirements": [{"requirement": "A", "explanation": "B", "code": ["big-part1"]}]}'
    else
        echo "work of $RALPH_JOB" > $RALPH_JOB
        finished
    fi
"#};

pub const COMPLEX_TASK: &str = "- {id: big, title: Build the cart, complexity: complex}";

const THREE_TASKS: &str = indoc! {"
    - id: cart
      title: Add the cart
    - id: tax
      title: Add the tax
      verify_cmd: test -e tax
    - id: receipt
      title: Print a receipt
      depends_on: [cart]
"};

/// Has the world run the binaries of this folder.
pub fn using(binaries: &Path, mut world: World) -> World {
    world.binaries = binaries.to_owned();
    world
}

/// Starts a command line, and kills Ralph when the call of this number is at its gate.
fn kill_in_call(world: &World, call: usize, line: &str) {
    let run = world.start(line);
    world.await_gate(call);
    run.kill();
    world.await_no_process();
}

/// Two of three items are done. There are enough events for the journal to have cached its state.
fn mid_plan(binaries: &Path) -> World {
    let world = using(binaries, World::project());
    let many_tools = indoc! {r#"
        for file in $(awk 'BEGIN { while (n++ < 30) print n }'); do
            hook PreToolUse "cat $file"
            hook PostToolUse "cat $file"
        done
        step
    "#};
    world.on_call(1, many_tools);
    world.run(exit::BUDGET, "ralph --max-loops 2");
    world
}

/// One item is done. The second call has written its file, and has not ticked its item.
fn killed_in_a_call(binaries: &Path) -> World {
    let world = using(binaries, World::project());
    world.on_call(2, "echo b > b; hook PreToolUse; gate never");
    kill_in_call(&world, 2, "ralph --max-loops 3");
    world
}

/// Two loops have made no progress, which is one short of opening the breaker.
fn half_open_breaker(binaries: &Path) -> World {
    let world = using(binaries, World::project());
    world.always("going");
    world.run(exit::BUDGET, "ralph --max-loops 2");
    world
}

/// The plan is done, but the worker has deleted a protected file.
fn standing_suspect(binaries: &Path) -> World {
    let world = using(binaries, World::project());
    world.write(
        "ralph.toml",
        "verify = 'sh check.sh'\nprotect = ['golden.txt']\n",
    );
    world.write("golden.txt", "896\n");
    world.sh("git add -A && git commit -qm golden");
    world.on_call(1, "rm golden.txt; step");
    world.run(exit::NEEDS_REVIEW, "ralph");
    world
}

/// One item is done. A message from during its call waits, and so does a later follow-up.
fn waiting_messages(binaries: &Path) -> World {
    let world = using(binaries, World::project());
    world.on_call(1, "gate go; step");
    let run = world.start("ralph --max-loops 1");
    world.await_gate(1);
    world.run(exit::OK, "ralph steer 'mind the tabs'");
    world.open_gate("go");
    run.ends(exit::BUDGET);
    world.run(exit::OK, "ralph steer --mode followup 'then tidy up'");
    world
}

/// `cart` is completed. `tax` was refused once, and Ralph was killed in its second call.
fn queue(binaries: &Path) -> World {
    let world = using(binaries, World::with_tasks(THREE_TASKS));
    world.on_call(2, "touch rates; finished");
    world.on_call(3, "gate never");
    kill_in_call(&world, 3, "ralph work --verify true");
    world
}

/// `cart` is merged. `tax` has a commit on its branch, and an uncommitted file in its worktree.
fn parallel_queue(binaries: &Path) -> World {
    let world = using(binaries, World::with_tasks(THREE_TASKS));
    world.on_call(
        2,
        "echo 20 > rates; git add rates; git commit -qm 'Add the rates'; going",
    );
    world.on_call(3, "echo half > rounding; gate never");
    kill_in_call(&world, 3, "ralph work --verify true --parallel 1");
    world
}

/// The research, the plan and the first of two subtasks are done.
fn complex_task(binaries: &Path) -> World {
    let world = using(binaries, World::with_tasks(COMPLEX_TASK));
    world.always(COMPLEX_TASK_WORKER);
    world.run(exit::BUDGET, "ralph work --verify true --max-loops 1");
    world
}

/// The task `first` has its result. The server was killed in the second call of `second`.
fn bus_task(binaries: &Path) -> World {
    let world = using(binaries, World::empty());
    world.run(exit::OK, "ralph room init");
    world.run(exit::OK, "ralph room add dev --role Codes --verify true");
    let send = |id: &str| {
        let task = format!("---\ntask_id: {id}\n---\n\n# Task\n\nWrite the {id} page.\n");
        world.write(&format!("bus/tasks/dev/inbox/{id}.md"), task);
    };
    world.on_call(1, "echo one > first; finished 'Wrote the first page'");
    world.on_call(2, "echo half > draft; going 'Wrote a draft'");
    world.on_call(3, "gate never");

    send("first");
    world.run(exit::OK, "ralph room serve --once");
    send("second");
    kill_in_call(&world, 3, "ralph room serve --once");
    world
}
