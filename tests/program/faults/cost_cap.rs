//! The dollars that are handed to calls never add up to more than `max_cost`.

use std::time::{Duration, Instant};

use indoc::indoc;

use crate::kit::{Running, World, exit, until};

const CAP: f64 = 10.0;
/// Sums of shares may differ from the cap by rounding.
const ROUNDING: f64 = 0.001;
/// How long Ralph is watched while the slow call holds its share. A Ralph that keeps to the cap may
/// rightly start nothing in that time, so there is no condition to wait for.
const WATCH_TIME: Duration = Duration::from_secs(3);

/// A worker that spends all that it is handed. The task `slow` stays in its call until the gate
/// opens, the task `endless` never finishes, and any other finishes at once.
const SPENDING_WORKER: &str = indoc! {r#"
    cost=$(sed -n '/^--max-budget-usd$/{n;p;}' $call/args)
    echo "${cost:-1000}" >> $FAKE/budgets
    echo $n > "work-$n"
    case $RALPH_JOB in
        *slow) touch $FAKE/slow-began; gate go; finished ;;
        endless) going ;;
        *) finished ;;
    esac
"#};

/// Returns the sum of the budgets that calls have been given.
fn handed_out(world: &World) -> f64 {
    let budgets = world.read("../fake/budgets");
    budgets
        .lines()
        .map(|line| line.parse::<f64>().unwrap())
        .sum()
}

fn start_and_await_the_slow_call(world: &World, line: &str) -> Running {
    world.always(SPENDING_WORKER);
    let run = world.start(line);
    until("the slow call has begun", || {
        world.has("../fake/slow-began")
    });
    run
}

/// Watches the run while the slow call lasts, lets it end, and asserts that it kept to the cap.
#[track_caller]
fn assert_keeps_to_the_cap(world: &World, run: Running) {
    let start = Instant::now();
    until("Ralph has had time to overspend", || {
        handed_out(world) > CAP + ROUNDING || start.elapsed() > WATCH_TIME
    });
    world.open_gate("go");
    let (code, output) = run.outcome();

    let total = handed_out(world);
    assert!(
        total <= CAP + ROUNDING,
        "${total} was handed out:\n{output}"
    );
    assert!([exit::OK, exit::BUDGET].contains(&code), "{output}");
}

#[test]
fn a_task_that_arrives_during_a_call_gets_none_of_that_call_s_share() {
    let world = World::with_tasks("- {id: slow, title: Slow}");
    let run = start_and_await_the_slow_call(&world, "ralph work --parallel 2 --max-cost 10");

    world.run(exit::OK, "ralph task add Late");

    assert_keeps_to_the_cap(&world, run);
}

#[test]
fn a_task_that_loops_during_another_s_call_gets_none_of_that_call_s_share() {
    let world = World::with_tasks(indoc! {"
        - {id: slow, title: Slow, priority: P0}
        - {id: endless, title: Endless}
    "});

    let command = "ralph work --parallel 2 --max-cost 10 --max-loops 10";
    let run = start_and_await_the_slow_call(&world, command);

    assert_keeps_to_the_cap(&world, run);
}

#[test]
fn the_agents_of_a_room_share_the_server_s_cap() {
    let world = World::empty();
    world.run(exit::OK, "ralph room init");
    world.run(exit::OK, "ralph room add dev --role Codes");
    world.run(exit::OK, "ralph room add writer --role Writes");
    world.write(
        "bus/tasks/dev/inbox/slow.md",
        "---\ntask_id: slow\n---\nDo it.\n",
    );
    let run = start_and_await_the_slow_call(&world, "ralph room serve --once --max-cost 10");

    world.run(exit::OK, "ralph room send writer Late");

    assert_keeps_to_the_cap(&world, run);
}

#[test]
fn what_a_call_leaves_of_its_share_goes_to_later_calls() {
    let world = World::with_tasks(indoc! {"
        - {id: a, title: A}
        - {id: b, title: B}
        - {id: c, title: C}
        - {id: d, title: D}
    "});

    world.run(exit::OK, "ralph work --parallel 2 --max-cost 10");

    assert_eq!(world.task_statuses(), ["completed"; 4]);
    assert_eq!(world.status()["cost_usd"], 1.0);
}
