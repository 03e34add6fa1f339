//! When the clock is set back, the hourly limits still wait for an hour at most.
//!
//! A test cannot set the clock, so it moves the times in the journal the other way.

use chrono::{DateTime, TimeDelta, Utc};
use rstest::rstest;
use rusqlite::Connection;

use crate::kit::{World, exit, until};

/// An hour, and a little for rounding.
const LONGEST_WAIT: TimeDelta = TimeDelta::minutes(61);

/// Moves the time of every event, as if the clock had jumped by as much the other way.
fn move_events(world: &World, by: TimeDelta) {
    let journal = Connection::open(world.path(".git/ralph/journal.db")).unwrap();
    let microseconds = by.num_microseconds().unwrap();
    let moved = journal.execute("UPDATE events SET at = at + ?", [microseconds]);
    assert_ne!(moved.unwrap(), 0);
}

/// Makes a project whose one call has used up the hour's limit, and sets the clock back a day.
fn project_with_a_call_from_tomorrow(command: &str) -> World {
    let world = World::project();
    world.run(exit::BUDGET, command);
    move_events(&world, TimeDelta::days(1));
    world
}

/// Runs the command until it makes a call or begins to wait. Returns the end of the wait, if any.
fn run_until_call_or_wait(world: &World, command: &str) -> Option<DateTime<Utc>> {
    let earlier_calls = world.calls();
    let run = world.start(command);
    let mut waiting_until = None;
    until("the run calls or waits", || {
        let status = world.status();
        if status["running"] == true {
            waiting_until = status["waiting_until"].as_str().map(str::to_owned);
        }
        waiting_until.is_some() || world.calls() > earlier_calls
    });

    let Some(time) = waiting_until else {
        run.ends(exit::BUDGET);
        return None;
    };
    world.run(exit::OK, "ralph stop");
    run.ends(exit::STOPPED);
    Some(time.parse().unwrap())
}

#[rstest]
#[case::calls("ralph --max-loops 1 --calls-per-hour 1")]
#[case::tokens("ralph --max-loops 1 --tokens-per-hour 500")]
fn an_hourly_limit_announces_a_wait_of_an_hour_at_most(#[case] command: &str) {
    let world = project_with_a_call_from_tomorrow(command);

    let waiting_until = run_until_call_or_wait(&world, command);

    let wait = waiting_until.map_or(TimeDelta::zero(), |time| time - Utc::now());
    assert!(wait <= LONGEST_WAIT, "it waits {} hours", wait.num_hours());
}

#[test]
fn the_hourly_limit_is_over_an_hour_after_the_clock_was_set_back() {
    let command = "ralph --max-loops 1 --calls-per-hour 1";
    let world = project_with_a_call_from_tomorrow(command);
    run_until_call_or_wait(&world, command);

    move_events(&world, -LONGEST_WAIT);

    assert_eq!(run_until_call_or_wait(&world, command), None);
}
