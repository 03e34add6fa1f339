//! Looking at a run whose journal is long.

use std::fs::File;
use std::time::Duration;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::kit::terminal::Terminal;
use crate::kit::{World, until};
use crate::measure::{command_time, measured, median_time, milliseconds, report};
use crate::process::idle_load;

const EVENTS: u32 = 100_000;

/// Copies the journal's first tool call under another name and input.
const COPY_TOOL_CALL: &str = "
    INSERT INTO events (at, run, job, kind, data)
    SELECT at, run, job, kind, json_set(data, '$.name', ?1, '$.input', ?2)
    FROM events
    WHERE seq = ?3";

/// Adds tool calls to a run's journal, far faster than the worker's hook could.
struct ToolCalls {
    journal: Connection,
    /// The row of the tool call that the worker made.
    original: i64,
    added: u32,
}

impl ToolCalls {
    fn open(world: &World) -> Self {
        let journal = Connection::open(world.path(".git/ralph/journal.db")).unwrap();
        journal
            .pragma_update(None, "synchronous", "NORMAL")
            .unwrap();
        let query = "SELECT seq FROM events WHERE kind = 'tool_started'";
        let original = journal.query_row(query, [], |row| row.get(0)).unwrap();
        Self {
            journal,
            original,
            added: 0,
        }
    }

    /// Adds one tool call, and returns its name.
    fn add(&mut self) -> String {
        self.added += 1;
        let name = format!("tool{}", self.added);
        let mut copy = self.journal.prepare_cached(COPY_TOOL_CALL).unwrap();
        copy.execute((&name, self.added, self.original)).unwrap();
        name
    }
}

/// Measures the status, the tool hook and the monitor, during a call that has used many tools.
pub fn views_of_a_long_history() {
    let world = measured(World::project());
    world.always("hook PreToolUse; gate never");
    let run = world.start("ralph");
    world.await_gate(1);

    let mut tool_calls = ToolCalls::open(&world);
    let mut latest = String::new();
    for _ in 0..EVENTS {
        latest = tool_calls.add();
    }
    until("the run has caught up", || {
        world.sh("tail -1 logs/ralph.log").contains(&latest)
    });

    // The hook goes first: as the journal's next writer, it brings the cached state up to date.
    report(
        "The hook at each tool call",
        milliseconds(hook_time(&world)),
    );
    let status_time = command_time(&world, 21, "ralph --status");
    report(
        "`ralph --status`, 100,000 events",
        milliseconds(status_time),
    );
    measure_monitor(&world, &mut tool_calls);
    run.kill();
}

/// Returns the command that Ralph has told the worker's CLI to run at each tool call, as words.
pub fn hook_command(world: &World) -> Vec<String> {
    let arguments = world.args(1);
    let (_, after_the_flag) = arguments.split_once("--settings\n").unwrap();
    let settings: Value = serde_json::from_str(after_the_flag.lines().next().unwrap()).unwrap();
    let command = &settings["hooks"]["PostToolUse"][0]["hooks"][0]["command"];
    shlex::split(command.as_str().unwrap()).unwrap()
}

fn hook_time(world: &World) -> Duration {
    let words = hook_command(world);
    median_time(51, || {
        // A result that differs each time keeps the guard against tool loops out of it.
        let event = json!({
            "hook_event_name": "PostToolUse",
            "tool_name": "Bash",
            "tool_response": fastrand::u64(..),
        });
        world.write("../tmp/event", event.to_string());
        let stdin = File::open(world.path("../tmp/event")).unwrap();
        let mut hook = world.command(&words[0]);
        let status = hook.args(&words[1..]).stdin(stdin).status().unwrap();
        assert!(status.success());
    })
}

fn measure_monitor(world: &World, tool_calls: &mut ToolCalls) {
    let mut monitors = Vec::new();
    let opening = median_time(5, || {
        let monitor = Terminal::open(world.ralph("ralph-monitor"), 24, 80);
        monitor.shows("Breaker");
        monitors.push(monitor);
    });
    report("The monitor opens, 100,000 events", milliseconds(opening));

    let monitor = monitors.pop().unwrap();
    for other in &mut monitors {
        other.press("q");
    }
    // Each event comes just after the monitor has drawn the one before, which is the worst moment.
    let delay = median_time(21, || monitor.shows(&tool_calls.add()));
    report(
        "An event is on the monitor, at worst timing",
        milliseconds(delay),
    );
    report("An idle monitor", idle_load(monitor.child.id()));
}
