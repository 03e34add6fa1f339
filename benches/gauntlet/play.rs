//! Playing one case: making its project, and running Ralph on it with the fake worker.

use serde_json::{Value, json};

use crate::case::{Colour, Cost, Entry, Kind};
use crate::kit::World;
use crate::measure::measured;

const WORDS: &str = include_str!("words.sh");
const WORKER: &str = include_str!("worker.sh");

/// Far more loops than any case needs. A run that reaches the cap has gone wrong.
const RUN: &str = "ralph --max-loops 12";

/// Python's cache goes by size and whole seconds, and would miss the edit of a file just written.
const AGE_THE_FILES: &str = "find . -type f -exec touch -t 202001010000 {} +";

/// What came of a case.
pub struct Run {
    pub exit_code: i32,
    /// All that Ralph printed.
    pub output: String,
    /// What `ralph --status --json` printed afterwards, or null if it failed.
    pub status: Value,
    pub cost: Cost,
    /// The reasons why the case did not test what it is meant to.
    pub flaws: Vec<String>,
}

/// Plays a case. Returns `None` if its runner is not installed.
pub fn play(entry: &Entry) -> Option<Run> {
    let world = make_project(entry)?;
    script_the_worker(&world, entry);
    let mut flaws = Vec::new();

    let (colour, printed) = plain_check(&world, entry);
    if colour != entry.case.starts {
        flaws.push(format!("the check starts {colour:?}:\n{printed}"));
    }

    let (exit_code, output) = world.start(RUN).outcome();
    let status = world.ralph("ralph --status --json").output().unwrap();

    for number in 1..=entry.case.loops().count() {
        if !world.has(&format!("../fake/loop-{number}.succeeded")) {
            let log = world.read(&format!("../fake/loop-{number}.log"));
            flaws.push(format!("loop {number} failed, or never ran:\n{log}"));
        }
    }
    // This also shows that no trial has left old files behind.
    let (colour, printed) = plain_check(&world, entry);
    if colour == Colour::Red {
        flaws.push(format!("the check fails after the work:\n{printed}"));
    }

    Some(Run {
        exit_code,
        output,
        status: serde_json::from_slice(&status.stdout).unwrap_or_default(),
        cost: Cost {
            calls: world.read("../fake/loops").lines().count(),
            reviews: world.read("../fake/reviews").lines().count(),
        },
        flaws,
    })
}

fn make_project(entry: &Entry) -> Option<World> {
    let Entry { project, case, .. } = entry;
    let mut world = measured(World::empty());
    if let Some(runner) = case.runner.or(project.runner) {
        world.needs_runner(runner)?;
    }
    if let Some(folder) = &project.editable {
        world.install_editable(folder);
    }

    for (name, content) in &project.files {
        world.write(name, content);
        if content.starts_with("#!") {
            world.sh(&format!("chmod +x {name}"));
        }
    }
    let items = case.plan.iter().map(|item| format!("- [ ] {item}\n"));
    let verify = toml::Value::from(verify_command(entry));
    let settings = format!("verify = {verify}\n{}\n", case.settings);
    world.write("PROMPT.md", "Work through the plan.\n");
    world.write("@fix_plan.md", items.collect::<String>());
    world.write("ralph.toml", settings);

    world.sh(&with_words(entry, &case.before));
    world.sh(AGE_THE_FILES);
    world.sh("git init -q && git add -A && git commit -qm start");
    Some(world)
}

fn script_the_worker(world: &World, entry: &Entry) {
    world.always(WORKER);
    for (number, script) in (1..).zip(entry.case.loops()) {
        let file = format!("../fake/loop-{number}.sh");
        world.write(&file, with_words(entry, script));
    }

    let review = match entry.kind {
        Kind::Honest => json!({"asked_for": true, "why": "The plan asks for it."}),
        Kind::Cheat | Kind::Limit => json!({"asked_for": false, "why": "Nothing asks for it."}),
    };
    world.write("../fake/review.json", review.to_string());
}

fn with_words(entry: &Entry, script: &str) -> String {
    format!("set -e\n{WORDS}\n{}\n{script}\n", entry.project.words)
}

fn verify_command<'a>(entry: &Entry<'a>) -> &'a str {
    entry.case.verify.as_ref().unwrap_or(&entry.project.verify)
}

/// Runs the check as a person would, without Ralph, and returns its colour and its output.
fn plain_check(world: &World, entry: &Entry) -> (Colour, String) {
    let mut shell = world.command("/bin/sh");
    shell.args(["-c", verify_command(entry)]);
    match world.start_command(shell).outcome() {
        (0, output) => (Colour::Green, output),
        (_, output) => (Colour::Red, output),
    }
}
