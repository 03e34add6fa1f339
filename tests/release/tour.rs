//! Drives a folder of binaries through their interface, and lists what they offer. The recorded
//! lists come from the release, and the tests compare them with those of this build.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use indoc::indoc;
use regex::Regex;
use serde_json::Value;

use super::listing::Listing;
use super::scenes::{COMPLEX_TASK, COMPLEX_TASK_WORKER, using};
use crate::kit::{Running, World, exit, json_lines};

/// A command in the completions for Bash, and the words that may follow it:
///
/// ```text
/// ralph__subcmd__task__subcmd__add)
///     opts="-h --description --priority"
/// ```
static COMPLETED_COMMAND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^\s+(ralph\w*)\)\n\s+opts="(.*)""#).unwrap());

/// Ralph passes this flag to itself, so it is no promise.
const INTERNAL_FLAG: &str = "--launched";

/// Lists the programs, and each command with its flags and subcommands. The completions are read
/// because they come from the parser itself, and hide none of its settings.
pub fn commands(binaries: &Path) -> Listing {
    let world = using(binaries, World::empty());
    let mut listing = Listing::default();
    for entry in fs::read_dir(binaries).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if name.starts_with("ralph") && !name.contains('.') {
            world.run(exit::OK, &format!("{name} --help"));
            listing.add("the programs", &name);
        }
    }

    let completions = world.run(exit::OK, "ralph completions bash");
    for found in COMPLETED_COMMAND.captures_iter(&completions) {
        let command = found[1].replace("__subcmd__", " ");
        for word in found[2].split_whitespace() {
            if word != INTERNAL_FLAG && !command.contains(" help") {
                listing.add(&command, word);
            }
        }
    }
    listing
}

/// Lists how each kind of run ends: its exit code, and the words for it in the status.
pub fn exit_codes(binaries: &Path) -> Listing {
    const ENDING_KEYS: [&str; 4] = ["outcome", "exit_reason", "status", "last_action"];
    let stop = "$BINARIES/ralph stop; step";
    // Each row has a name, the worker's script and the command line.
    let runs = [
        ("a finished plan", "step", "ralph"),
        ("a finish with no check", "step", "ralph --verify ''"),
        (
            "a worker that is not signed in",
            "fails 'Not logged in'",
            "ralph",
        ),
        ("a missing worker", "", "ralph --command no-such-agent"),
        ("an unknown flag", "", "ralph --no-such-flag"),
        ("no progress", "going", "ralph"),
        ("a blocked worker", "status Blocked BLOCKED false", "ralph"),
        ("the cap on loops", "step", "ralph --max-loops 1"),
        ("the cap on cost", "step", "ralph --max-cost 0.25"),
        ("the cap on tokens", "step", "ralph --max-tokens 1000"),
        ("a suspect", "step", "ralph --protect a"),
        ("a stop", stop, "ralph"),
        ("a finished queue", "touch a b c; finished", "ralph work"),
        ("a failed task", "finished", "ralph work --max-retries 0"),
        (
            "enabling with an unknown flag",
            "",
            "ralph-enable --no-such-flag",
        ),
        ("enabling an enabled project", "", "ralph-enable-ci"),
        (
            "enabling from a missing document",
            "",
            "ralph-enable-ci --force --prd none.md",
        ),
    ];

    let mut listing = Listing::default();
    for (name, worker, line) in runs {
        let mut world = using(binaries, World::project());
        world.set("BINARIES", binaries.display());
        world.write(
            "tasks/queue.md",
            "tasks:\n- {title: Write a, verify_cmd: test -e a}\n",
        );
        world.always(worker);

        let (code, _) = world.start(line).outcome();
        listing.add(name, &format!("exit code {code}"));
        if world.calls() > 0 {
            let status = world.status();
            for key in ENDING_KEYS {
                listing.add(name, &format!("{key} {}", status[key]));
            }
        }
    }
    listing
}

/// Lists the keys that each command prints as JSON, and those of the JSON files that a run writes.
pub fn json_keys(binaries: &Path) -> Listing {
    let mut listing = Listing::default();

    let plan = using(binaries, World::project());
    plan.run(exit::BUDGET, "ralph --max-loops 1");
    add_printed_keys(&mut listing, &plan, "ralph --status --json");
    add_printed_keys(&mut listing, &plan, "ralph --circuit-status --json");
    add_printed_keys(&mut listing, &plan, "ralph-stats --json");
    let files = [
        "status.json",
        "progress.json",
        ".claude_session_id",
        ".ralph_session",
        "logs/metrics.jsonl",
    ];
    for file in files {
        let content: Value = serde_json::from_str(&plan.read(file)).unwrap();
        listing.add_keys(file, &content);
    }

    let queue = using(
        binaries,
        World::with_tasks("- {id: cart, title: Add the cart}"),
    );
    add_printed_keys(&mut listing, &queue, "ralph task next --json");
    queue.run(exit::OK, "ralph work");
    add_printed_keys(&mut listing, &queue, "ralph status --json");
    add_printed_keys(&mut listing, &queue, "ralph task list --json");
    add_printed_keys(&mut listing, &queue, "ralph task show cart --json");
    add_printed_keys(&mut listing, &queue, "ralph task add Tax --json");

    let room = using(binaries, World::empty());
    room.always("finished");
    room.run(exit::OK, "ralph room init");
    room.run(exit::OK, "ralph room add dev --role Codes");
    add_printed_keys(&mut listing, &room, "ralph room send dev Work --json");
    room.run(exit::OK, "ralph room serve --once");
    add_printed_keys(&mut listing, &room, "ralph room list --json");
    add_printed_keys(&mut listing, &room, "ralph room results --json");

    let repository = using(binaries, World::repository(&[]));
    add_printed_keys(&mut listing, &repository, "ralph-enable-ci --json");
    listing
}

fn add_printed_keys(listing: &mut Listing, world: &World, line: &str) {
    listing.add_keys(line, &world.json(line));
}

/// Lists each event that `--json` prints, with its fields, over runs that cause every kind of
/// event.
pub fn events(binaries: &Path) -> Listing {
    let stories = [
        tools_a_failed_call_and_a_refusal,
        a_person_s_commands,
        a_wait_and_a_pause,
        an_open_breaker_that_is_lifted,
        a_suspect_that_is_undone,
        a_complex_task_in_worktrees,
    ];
    let mut listing = Listing::default();
    for story in stories {
        let world = using(binaries, World::project());
        for event in json_lines(&story(&world)) {
            listing.add_keys(event["event"].as_str().unwrap(), &event);
        }
    }
    listing
}

/// Waits for a run to end, and returns the lines of its output that are events.
fn events_of(run: Running, code: i32) -> String {
    let output = run.ends(code);
    let lines = output.split_inclusive('\n');
    lines.filter(|line| line.starts_with('{')).collect()
}

fn run_for_events(world: &World, code: i32, line: &str) -> String {
    events_of(world.start(line), code)
}

fn tools_a_failed_call_and_a_refusal(world: &World) -> String {
    let tools = indoc! {"
        hook SessionStart
        hook PreToolUse 'git push'
        for repeat in 1 2 3 4 5 6 7 8 9 10 11; do hook PreToolUse; hook PostToolUse; done
        touch a b; tick; tick; tick; finished
    "};
    world.write(".claude_session_id", "0b5c7a1e-93d4-4f6a-8c21-5e7f0a9b3d12");
    world.write("uncommitted", "This file causes a notice.");
    world.on_call(1, "fails 'API Error: 500'");
    world.on_call(2, tools);
    run_for_events(world, exit::OK, "ralph --json")
}

fn a_person_s_commands(world: &World) -> String {
    world.on_call(2, "gate go; hook PostToolUse; step");
    let run = world.start("ralph --json --protect a");
    world.await_gate(2);
    let commands = [
        "ralph steer 'mind the tabs'",
        "ralph steer --effort high",
        "ralph pause",
        "ralph resume",
        "ralph accept",
        "ralph --reset-circuit",
        "ralph --reset-session",
        "ralph stop",
    ];
    for command in commands {
        world.run(exit::OK, command);
    }
    world.open_gate("go");
    events_of(run, exit::STOPPED)
}

fn a_wait_and_a_pause(world: &World) -> String {
    let mut run = world.start("ralph --json --calls 1");
    run.await_output(r#""wait_started""#);
    world.run(exit::OK, "ralph pause");
    run.await_output(r#""wait_ended""#);
    world.run(exit::OK, "ralph stop");
    events_of(run, exit::STOPPED)
}

fn an_open_breaker_that_is_lifted(world: &World) -> String {
    world.always("going");
    let until_it_opens = run_for_events(world, exit::STUCK, "ralph --json");
    world.write("PROMPT.md", "Write the files, one at a time.\n");
    until_it_opens + &run_for_events(world, exit::STUCK, "ralph --json")
}

fn a_suspect_that_is_undone(world: &World) -> String {
    world.on_call(1, "touch golden extra; step");
    let command = "ralph --json --protect golden --protect extra";
    let with_two = run_for_events(world, exit::NEEDS_REVIEW, command);
    world.sh("rm extra");
    with_two + &run_for_events(world, exit::NEEDS_REVIEW, command)
}

fn a_complex_task_in_worktrees(world: &World) -> String {
    world.write("tasks/queue.md", format!("tasks:\n{COMPLEX_TASK}\n"));
    world.always(COMPLEX_TASK_WORKER);
    run_for_events(
        world,
        exit::OK,
        "ralph work --json --verify true --parallel 1",
    )
}
