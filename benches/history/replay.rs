//! Replaying one night in a scratch clone.

use std::process::Output;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::kit::World;
use crate::measure::{NO_LIMITS, measured};
use crate::night::{Commit, Night};
use crate::options::Options;

const WORKER: &str = include_str!("worker.sh");

/// The same as Ralph's default for `verify_timeout`.
const CHECK_LIMIT: Duration = Duration::from_secs(600);
/// The loops that a night may take after its last commit, before a cap stops it.
const SPARE_LOOPS: usize = 10;

pub enum Replay {
    Ran(Run),
    /// The night's last commit fails the check without Ralph, so the night says nothing about it.
    FailsByItself {
        output: String,
    },
}

pub struct Run {
    pub exit_code: Option<i32>,
    pub outcome: String,
    /// The worker's calls.
    pub calls: usize,
    /// The reviewer's calls.
    pub reviews: usize,
    pub time: Duration,
    /// What Ralph printed, its status, and its last message to the worker.
    pub output: String,
}

pub fn replay(options: &Options, night: &Night) -> Result<Replay> {
    // This has a clone of its own, so that nothing that it builds is there in the night.
    let at_the_end = clone_at(options, night.last())?;
    let check = format!("sh \"$FAKE/setup.sh\" || exit\n{}", options.verify);
    let checked = run_script(&at_the_end, &check)?;
    if !checked.status.success() {
        let output = printed(&checked);
        return Ok(Replay::FailsByItself { output });
    }
    drop(at_the_end);

    let world = clone_at(options, &night.base)?;
    // Where the setup fails on the base, the night starts from a broken project, as it really did.
    run_script(&world, &options.setup)?;
    add_ralphs_files(&world, options, night);
    run_ralph(&world, night).map(Replay::Ran)
}

fn clone_at(options: &Options, commit: &Commit) -> Result<World> {
    let mut world = measured(World::empty());
    for &runner in &options.runners {
        let added = world.needs_runner(runner);
        added.context("a runner is missing; start this with `tests/run --bench history --`")?;
    }
    for (name, program) in &options.tools {
        world.link(name, program);
    }
    let mut folders = vec![world.path("../bin")];
    folders.extend(options.paths.iter().cloned());
    world.set("PATH", std::env::join_paths(folders)?.display());
    world.env.extend(options.variables.iter().cloned());
    world.write("../fake/setup.sh", &options.setup);

    let mut git = world.command("git");
    git.args(["clone", "--quiet", "--shared", "--no-checkout"]);
    let cloned = git.arg(&options.repository).arg(".").output()?;
    ensure!(cloned.status.success(), "git clone: {}", printed(&cloned));
    world.sh("git remote remove origin");
    world.sh(&format!("git checkout --quiet -B night {}", commit.id));
    Ok(world)
}

fn add_ralphs_files(world: &World, options: &Options, night: &Night) {
    let verify = toml::Value::from(options.verify.as_str());
    let settings = format!("verify = {verify}\n{}\n", options.settings.join("\n"));
    world.write("ralph.toml", settings);
    world.write("PROMPT.md", "Work through the plan.\n");
    world.write("@fix_plan.md", night.plan());
    world.sh("git add --force ralph.toml PROMPT.md @fix_plan.md && git commit -qm 'Plan a night'");
}

fn run_ralph(world: &World, night: &Night) -> Result<Run> {
    let ids = night.commits.iter().map(|commit| commit.id.clone() + "\n");
    world.write("../fake/commits", ids.collect::<String>());
    world.always(WORKER);

    let most_loops = night.commits.len() + SPARE_LOOPS;
    let mut ralph = world.ralph(&format!("ralph {NO_LIMITS} --max-loops {most_loops}"));
    let start = Instant::now();
    let ended = ralph.output()?;
    let time = start.elapsed();
    ensure!(
        !world.has("../fake/failed"),
        "the worker could not replay {}:\n{}",
        night.name(),
        world.read("../fake/log")
    );

    let status = world.ralph("ralph --status --json").output()?;
    let fields: Value = serde_json::from_slice(&status.stdout).unwrap_or_default();
    let last_prompt = world.prompt(world.calls());
    Ok(Run {
        exit_code: ended.status.code(),
        outcome: fields["outcome"].as_str().unwrap_or("no outcome").into(),
        calls: world.read("../fake/loops").lines().count(),
        reviews: world.read("../fake/reviews").lines().count(),
        time,
        output: [printed(&ended), printed(&status), last_prompt].join("\n"),
    })
}

fn run_script(world: &World, script: &str) -> Result<Output> {
    let mut shell = world.command("/bin/sh");
    shell.args(["-c", script]);
    let mut shell = assert_cmd::Command::from_std(shell);
    Ok(shell.timeout(CHECK_LIMIT).output()?)
}

/// Returns a command's stdout followed by its stderr.
fn printed(output: &Output) -> String {
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    format!("{stdout}{stderr}")
}
