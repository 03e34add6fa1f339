//! Gathers settings from flags, the environment and files, and merges them by one rule: the stronger source wins.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use toml::de::{DeTable, DeValue};

use super::{KEYS, Raw, Settings, legacy, ralphrc};
use crate::error::problem;
use crate::policy::shell;
use crate::project::layout::SETTINGS_FILES;
use crate::{files, text};

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Flag,
    Environment(String),
    /// A file, or a task or an agent in one, as a place to show: `ralph.toml:7`.
    File(String),
}

impl fmt::Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Flag => out.write_str("flag"),
            Self::Environment(name) => write!(out, "environment variable {name}"),
            Self::File(place) => out.write_str(place),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub raw: Raw,
    pub source: Source,
}

/// The settings of the project at `root`.
pub fn load(root: &Path, flags: &[Entry]) -> Result<Settings> {
    let environment = |name: &str| {
        std::env::var(name)
            .ok()
            .filter(|value| !value.trim().is_empty())
    };
    let mut settings = Settings::default();
    if let Some(folders) = directories::ProjectDirs::from("", "", "ralph") {
        let path = folders.config_dir().join("config.toml");
        settings.apply(&toml_entries(&path, &path.display().to_string())?)?;
    }
    if let Some(source) = files::read(&root.join(".ralphrc"))? {
        let rc = ralphrc::parse(&source, &environment);
        legacy::apply_rc(&mut settings, rc)?;
    }
    settings.apply_project_files(root)?;
    legacy::apply_environment(&mut settings, &environment)?;
    for key in KEYS {
        let name = format!("RALPH_{}", key.name.to_uppercase());
        if let Some(value) = environment(&name) {
            settings.apply(&[Entry {
                key: key.name.into(),
                raw: Raw::Text(value),
                source: Source::Environment(name),
            }])?;
        }
    }
    settings.apply(flags)?;
    Ok(settings)
}

impl Settings {
    pub fn apply_project_files(&mut self, root: &Path) -> Result<()> {
        SETTINGS_FILES
            .iter()
            .try_for_each(|name| self.apply(&toml_entries(&root.join(name), name)?))
    }

    /// Lays `entries` over what stands. `allowed_tools` adds up; every other setting is replaced.
    pub fn apply(&mut self, entries: &[Entry]) -> Result<()> {
        for Entry { key, raw, source } in entries {
            let place = match source {
                Source::Flag => "on the command line".into(),
                Source::Environment(_) => format!("in the {source}"),
                Source::File(_) => format!("at {source}"),
            };
            let spelled = key.to_lowercase().replace('-', "_");
            let Some(name) = KEYS
                .iter()
                .map(|key| key.name)
                .find(|name| *name == spelled)
            else {
                let nearest =
                    text::nearest(key, KEYS.iter().map(|key| key.name)).unwrap_or_default();
                let hint = match key.split_once('.') {
                    Some((table, _)) if table != "hooks" => {
                        format!("settings stand at the top of the file, not under [{table}]")
                    }
                    _ => format!("the nearest setting is `{nearest}`"),
                };
                return Err(problem(
                    format!("unknown setting `{}` {place}", text::line(key, 80)),
                    hint,
                ));
            };
            let earlier_tools = self.allowed_tools.clone();
            self.set(name, raw).map_err(|expected| {
                problem(
                    format!(
                        "`{name}` cannot be `{}` {place}",
                        text::line(&raw.to_string(), 80)
                    ),
                    format!("give {expected}"),
                )
            })?;
            let mut shown = raw.to_string();
            if name == "allowed_tools" {
                if matches!(source, Source::Flag)
                    || matches!(source, Source::File(place) if place.contains("ralph.toml"))
                {
                    let kept = shell::still_guarded(&self.allowed_tools);
                    self.guarded.retain(|command| kept.contains(command));
                }
                self.allowed_tools.splice(..0, earlier_tools);
                shown = self.allowed_tools.join(", ");
            }
            self.given.insert(name, (shown, source.clone()));
        }
        Ok(())
    }
}

fn toml_entries(path: &Path, name: &str) -> Result<Vec<Entry>> {
    let Some(source) = files::read(path)? else {
        return Ok(Vec::new());
    };
    let place = |offset: usize| {
        format!(
            "{name}:{}",
            source
                .bytes()
                .take(offset)
                .filter(|byte| *byte == b'\n')
                .count()
                + 1
        )
    };
    let table = DeTable::parse(&source).map_err(|error| {
        problem(
            format!("{} is not valid TOML: {}", place(error.span().map_or(0, |span| span.start)), error.message()),
            "write each setting as `key = value`, with text in straight double quotes, and comments after #",
        )
    })?;
    let mut entries = Vec::new();
    let mut add = |key: String, offset: usize, value: &toml::Spanned<DeValue>| {
        let scalar = |value: &toml::Spanned<DeValue>| match value.get_ref() {
            DeValue::String(text) => text.to_string(),
            _ => source[value.span()].to_owned(),
        };
        let raw = match value.get_ref() {
            DeValue::Array(items) => Raw::List(items.iter().map(scalar).collect()),
            _ => Raw::Text(scalar(value)),
        };
        entries.push((
            offset,
            Entry {
                key,
                raw,
                source: Source::File(place(offset)),
            },
        ));
    };
    for (key, value) in table.get_ref() {
        let DeValue::Table(inner) = value.get_ref() else {
            add(key.get_ref().to_string(), key.span().start, value);
            continue;
        };
        for (inner_key, value) in inner {
            let name = match (
                key.get_ref().to_lowercase().as_str(),
                inner_key.get_ref().as_ref(),
            ) {
                ("hooks", "timeout") => "hook_timeout".into(),
                ("hooks", name) => name.into(),
                (table, name) => format!("{table}.{name}"),
            };
            add(name, inner_key.span().start, value);
        }
    }
    entries.sort_by_key(|(offset, _)| *offset);
    Ok(entries.into_iter().map(|(_, entry)| entry).collect())
}
