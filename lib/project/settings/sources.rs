//! Gathers settings from their sources, and merges them by one rule: the stronger source wins.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use directories::ProjectDirs;

use super::{Environment, KEYS, Raw, Settings, legacy, toml_file};
use crate::error::problem;
use crate::policy::masking::MASKED;
use crate::policy::shell;
use crate::project::layout::SETTINGS_FILES;
use crate::text;

/// Where the value of a setting came from.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Flag,
    /// The environment variable of this name.
    Environment(String),
    /// A line of the project's own settings file, such as `ralph.toml:7`.
    ProjectFile(String),
    /// Any other place in a file, such as `.ralphrc:3` or `task cart`.
    File(String),
}

impl Source {
    /// Returns the words that place a value in a sentence, such as `at ralph.toml:7`.
    fn place(&self) -> String {
        match self {
            Self::Flag => "on the command line".to_owned(),
            Self::Environment(_) => format!("in the {self}"),
            Self::ProjectFile(_) | Self::File(_) => format!("at {self}"),
        }
    }

    /// Whether allowing a command such as `git push` here also lifts Ralph's guard on it. That
    /// takes a choice made for this project: lists from elsewhere are often generated or shared.
    fn may_lift_guards(&self) -> bool {
        matches!(self, Self::Flag | Self::ProjectFile(_))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Flag => out.write_str("flag"),
            Self::Environment(name) => write!(out, "environment variable {name}"),
            Self::ProjectFile(place) | Self::File(place) => out.write_str(place),
        }
    }
}

/// One value for one setting, as a source gave it. Neither the key nor the value is checked yet.
#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub raw: Raw,
    pub source: Source,
}

/// Returns the settings of the project at `root`.
///
/// The sources are, from the weakest: the defaults, the user's `config.toml`, `.ralphrc`,
/// `ralph.toml`, the environment, and `flags`.
pub fn load(root: &Path, flags: &[Entry]) -> Result<Settings> {
    let mut settings = Settings::default();
    if let Some(folders) = ProjectDirs::from("", "", "ralph") {
        let path = folders.config_dir().join("config.toml");
        let name = path.display().to_string();
        settings.apply(&toml_file::read(&path, &name, Source::File)?)?;
    }
    settings.apply_project(root, &process_variable, flags)?;
    settings.settle_the_plan(root)?;
    Ok(settings)
}

/// Returns a variable of the process's environment. A blank one counts as unset.
fn process_variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok();
    value.filter(|value| !value.trim().is_empty())
}

impl Settings {
    /// Applies every source that is stronger than the user's `config.toml`.
    pub(super) fn apply_project(
        &mut self,
        root: &Path,
        environment: Environment,
        flags: &[Entry],
    ) -> Result<()> {
        legacy::apply_ralphrc(self, root, environment)?;
        self.apply_project_files(root)?;
        legacy::apply_environment(self, environment)?;
        self.apply(&environment_entries(environment))?;
        self.apply(flags)
    }

    /// Applies the `ralph.toml` files of the project at `root`.
    pub fn apply_project_files(&mut self, root: &Path) -> Result<()> {
        for name in SETTINGS_FILES {
            let entries = toml_file::read(&root.join(name), name, Source::ProjectFile)?;
            self.apply(&entries)?;
        }
        Ok(())
    }

    /// Applies entries in order. `allowed_tools` adds up, and every other setting is replaced.
    pub fn apply(&mut self, entries: &[Entry]) -> Result<()> {
        for entry in entries {
            self.apply_entry(entry)?;
        }
        Ok(())
    }

    pub(super) fn apply_entry(&mut self, entry: &Entry) -> Result<()> {
        let name = setting_name(entry)?;
        let shown = if name == "allowed_tools" {
            self.add_tools(entry)?;
            self.allowed_tools.join(", ")
        } else {
            self.parse_into(name, entry)?;
            match name {
                "ntfy_token" => MASKED.to_owned(),
                _ => entry.raw.to_string(),
            }
        };
        self.given.insert(name, (shown, entry.source.clone()));
        Ok(())
    }

    fn add_tools(&mut self, entry: &Entry) -> Result<()> {
        let earlier = self.allowed_tools.clone();
        self.parse_into("allowed_tools", entry)?;
        let added = std::mem::replace(&mut self.allowed_tools, earlier);
        if entry.source.may_lift_guards() {
            let still_guarded = shell::still_guarded(&added);
            self.guarded
                .retain(|command| still_guarded.contains(command));
        }
        self.allowed_tools.extend(added);
        Ok(())
    }

    fn parse_into(&mut self, name: &str, entry: &Entry) -> Result<()> {
        self.set(name, &entry.raw).map_err(|expected| {
            let given = text::excerpt(&entry.raw.to_string());
            problem(
                format!("`{name}` cannot be `{given}` {}", entry.source.place()),
                format!("give {expected}"),
            )
        })
    }
}

/// Returns the values of the variables that are named after settings, such as `RALPH_MAX_COST`.
fn environment_entries(environment: Environment) -> Vec<Entry> {
    let mut entries = Vec::new();
    for key in KEYS {
        let variable = format!("RALPH_{}", key.name.to_uppercase());
        if let Some(value) = environment(&variable) {
            entries.push(Entry {
                key: key.name.to_owned(),
                raw: Raw::Text(value),
                source: Source::Environment(variable),
            });
        }
    }
    entries
}

/// Returns the setting that an entry's key names, in any letter case and with `-` for `_`.
fn setting_name(entry: &Entry) -> Result<&'static str> {
    let spelled = entry.key.to_lowercase().replace('-', "_");
    match KEYS.iter().find(|key| key.name == spelled) {
        Some(key) => Ok(key.name),
        None => Err(unknown_setting(entry)),
    }
}

fn unknown_setting(entry: &Entry) -> anyhow::Error {
    let hint = match entry.key.split_once('.') {
        Some((table, _)) if table != toml_file::HOOKS_TABLE => {
            format!("settings stand at the top of the file, not under [{table}]")
        }
        _ => {
            let names = KEYS.iter().map(|key| key.name);
            let nearest = text::nearest(&entry.key, names).unwrap_or_default();
            format!("the nearest setting is `{nearest}`")
        }
    };
    let key = text::excerpt(&entry.key);
    let place = entry.source.place();
    problem(format!("unknown setting `{key}` {place}"), hint)
}
