//! Finds a worker's CLI on this machine, and asks it about itself.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use crate::error::problem;
use crate::exec::process::{self, Program};
use crate::project::settings::Settings;

/// How long a CLI may take to describe itself. `npx` may have to download it first.
const ANSWER_TIMEOUT: Duration = Duration::from_mins(2);

/// Returns the `command` setting, or else the `usual` words, with the program's full path.
/// `install_hint` is shown if the usual program is missing.
pub(super) fn locate(
    settings: &Settings,
    root: &Path,
    usual: &[&str],
    install_hint: &str,
) -> Result<Program> {
    if settings.command.is_empty() {
        let words = usual.iter().map(|word| word.to_string()).collect();
        resolve(words, settings, root, install_hint)
    } else {
        locate_command(settings, root)
    }
}

/// Returns the `command` setting, with the program's full path.
pub(super) fn locate_command(settings: &Settings, root: &Path) -> Result<Program> {
    let hint = "check the `command` setting: its first word must be an executable program";
    resolve(settings.command.clone(), settings, root, hint)
}

/// Makes a program of `words`, with the variables that the settings export.
fn resolve(
    mut words: Vec<String>,
    settings: &Settings,
    root: &Path,
    hint: &str,
) -> Result<Program> {
    let name = words.first().cloned().unwrap_or_default();
    let Some(found) = process::which(&name, root, settings.exported_path()) else {
        let cause = format!("the worker's program `{name}` is not installed");
        return Err(problem(cause, hint));
    };
    words[0] = found.display().to_string();
    Ok(Program {
        words,
        env: settings.exports.clone(),
        stdin: None,
    })
}

/// Returns what a CLI prints for arguments such as `--version`, or nothing if it fails.
pub(super) async fn ask(program: &Program, args: &[&str], root: &Path) -> String {
    match process::capture(&program.with(args), root, ANSWER_TIMEOUT).await {
        Ok(answer) if answer.code == Some(0) => answer.stdout,
        _ => String::new(),
    }
}

/// Returns the folder that an environment variable names, or else `name` in the user's home.
pub(super) fn state_folder(variable: &str, name: &str) -> PathBuf {
    match env::var_os(variable) {
        Some(folder) => folder.into(),
        None => in_home(name),
    }
}

/// Returns the path of `name` in the user's home.
pub(super) fn in_home(name: &str) -> PathBuf {
    env::home_dir().unwrap_or_default().join(name)
}
