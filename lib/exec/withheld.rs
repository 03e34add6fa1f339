//! Secrets of Ralph's own, such as a forge's token, that no program it starts may inherit.

use std::ffi::{OsStr, OsString};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::process::Command;

static WITHHELD: Mutex<Withheld> = Mutex::new(Withheld {
    names: Vec::new(),
    values: Vec::new(),
});

struct Withheld {
    names: Vec<&'static str>,
    values: Vec<String>,
}

fn lock() -> MutexGuard<'static, Withheld> {
    WITHHELD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Withholds the variables of these names from now on, and any other that holds one of the values.
pub(crate) fn add(names: &[&'static str], values: &[String]) {
    let mut withheld = lock();
    withheld.names.extend(names);
    withheld.values.extend_from_slice(values);
}

pub(crate) fn values() -> Vec<String> {
    lock().values.clone()
}

/// Takes the withheld variables out of a program's environment.
pub(super) fn keep_from(command: &mut Command) {
    for name in names() {
        command.env_remove(&name);
        // Git does not run at all if one of its numbered settings is missing.
        if let Some(number) = number_of_a_git_setting(&name) {
            command.env(format!("GIT_CONFIG_KEY_{number}"), "ralph.withheld");
            command.env(format!("GIT_CONFIG_VALUE_{number}"), "");
        }
    }
}

fn number_of_a_git_setting(name: &OsStr) -> Option<&str> {
    let rest = name.to_str()?.strip_prefix("GIT_CONFIG_")?;
    rest.strip_prefix("KEY_").or(rest.strip_prefix("VALUE_"))
}

fn names() -> Vec<OsString> {
    // A shorter value is a placeholder, which PATH may hold by chance.
    const SHORTEST_SECRET: usize = 8;

    let withheld = lock();
    let mut names: Vec<OsString> = withheld.names.iter().map(OsString::from).collect();
    // This runs for each git command, and most runs withhold nothing.
    if withheld.values.is_empty() {
        return names;
    }
    for (name, value) in std::env::vars_os() {
        let value = value.to_string_lossy();
        let is_in_it = |secret: &String| secret.len() >= SHORTEST_SECRET && value.contains(secret);
        if withheld.values.iter().any(is_in_it) {
            names.push(name);
        }
    }
    names
}
