//! Approves a command line that the worker's CLI would deny, if each of its parts is allowed.
//!
//! The CLI matches rules against whole commands, so it denies a loop, a `cd` or a variable around
//! commands that it would allow alone. This looks inside. What it cannot work out, it refuses.
//!
//! - `script` follows the syntax, and `words` works out what a word stands for.
//! - `programs` judges one simple command, with the help of `git` and `utilities`.
//! - `places` says where a command may read and write.

mod git;
mod places;
mod programs;
mod script;
#[cfg(test)]
mod tests;
mod utilities;
mod words;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub use self::places::{Disk, Places};

/// What a worker may do.
pub struct Permissions<'a> {
    /// The rules that allow programs, such as `Bash(cargo *)`.
    pub rules: &'a [String],
    /// The user's rules for the CLI that deny something, or want a person asked.
    pub forbidding_rules: &'a [String],
    /// The commands that destroy or publish work, and that no rule names.
    pub guarded: &'a [String],
    pub places: Places<'a>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// These rules would allow it.
    NeedsRules(Vec<String>),
    NoRuleHelps(Obstacle),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It does not parse, or has a construct that Ralph does not follow.
    Syntax,
    /// A program's name, or a path that it writes, is known only once it runs.
    Computed,
    /// It uses this path outside the project.
    Outside(String),
    /// It writes or removes this path, which a person must change.
    Protected(String),
    /// It sets this variable, which changes what other programs run.
    Variable(String),
    /// It has this command, which may discard work and so is not approved as a part of another.
    OnlyAlone(String),
    /// This rule of the user's settings for the CLI forbids it.
    UsersRule(String),
}

type Judged<T = ()> = Result<T, Obstacle>;

/// What is known at one point of a script.
#[derive(Clone)]
struct Shell<'a> {
    may: &'a Permissions<'a>,
    /// The folders that it may be in.
    folders: Vec<PathBuf>,
    /// The folders that it is in if an earlier command of a chain has failed.
    folders_after_a_failure: Vec<PathBuf>,
    /// The variables whose value is certain.
    variables: HashMap<String, String>,
    /// The folder of programs of the virtual environment that it has activated.
    environment: Option<PathBuf>,
    missing_rules: Vec<String>,
    /// How many more pieces of syntax are looked at, and how much deeper.
    steps_left: usize,
    depth_left: usize,
}

const MAX_STEPS: usize = 20_000;
const MAX_DEPTH: usize = 100;

/// Judges a command line that is to run in `folder`.
pub fn approve(line: &str, folder: &Path, may: &Permissions) -> Result<(), Refusal> {
    let mut shell = Shell {
        may,
        folders: vec![may.places.disk.real(folder)],
        folders_after_a_failure: Vec::new(),
        variables: may.places.variables(),
        environment: None,
        missing_rules: Vec::new(),
        steps_left: MAX_STEPS,
        depth_left: MAX_DEPTH,
    };
    shell.script(line).map_err(Refusal::NoRuleHelps)?;
    if shell.missing_rules.is_empty() {
        return Ok(());
    }
    Err(Refusal::NeedsRules(shell.missing_rules))
}
