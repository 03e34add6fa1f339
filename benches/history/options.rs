//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::kit::{Runner, find_tool};

/// Replays a repository's first-parent commits as a worker's work, and counts the nights that Ralph
/// stops. The PATH and the environment are built from nothing, plus what the flags add.
#[derive(Parser)]
#[command(name = "history")]
pub struct Options {
    /// A git repository on this machine, which is only read
    #[arg(value_parser = existing_path)]
    pub repository: PathBuf,
    /// The check
    #[arg(long, value_name = "COMMAND")]
    pub verify: String,
    /// Prepares the clone, before a night and again after its last commit
    #[arg(long, value_name = "COMMAND", default_value = "true")]
    pub setup: String,
    /// The most nights to replay, from the newest back
    #[arg(long, default_value = "10")]
    pub nights: usize,
    /// The commits in a night
    #[arg(long, default_value = "10")]
    pub commits: NonZeroUsize,
    /// The last commit of the newest night
    #[arg(long, value_name = "REVISION", default_value = "HEAD")]
    pub until: String,
    /// Puts a test runner of the test kit on the PATH
    #[arg(long = "runner", value_name = "NAME")]
    pub runners: Vec<Runner>,
    /// Puts one of this machine's programs on the PATH
    #[arg(long = "tool", value_name = "NAME", value_parser = tool)]
    pub tools: Vec<(String, PathBuf)>,
    /// Adds a folder to the end of the PATH
    #[arg(long = "path", value_name = "DIR", value_parser = existing_path)]
    pub paths: Vec<PathBuf>,
    /// Sets an environment variable
    #[arg(long = "env", value_name = "NAME=VALUE", value_parser = variable)]
    pub variables: Vec<(String, String)>,
    /// Adds a line to ralph.toml, such as 'proof_time = "30s"'
    #[arg(long = "setting", value_name = "LINE")]
    pub settings: Vec<String>,
    /// Cargo passes this to every benchmark.
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

fn existing_path(text: &str) -> std::io::Result<PathBuf> {
    std::fs::canonicalize(text)
}

fn tool(name: &str) -> Result<(String, PathBuf)> {
    ensure!(name != "claude", "that would replace the fake worker");
    ensure!(!name.contains('/'), "give a name, or use --path");
    let path = find_tool(name).context("it is not on the PATH")?;
    Ok((name.into(), path))
}

fn variable(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').context("it has no `=`")?;
    ensure!(
        name != "PATH",
        "use --path, which keeps the fake worker first"
    );
    Ok((name.into(), value.into()))
}
