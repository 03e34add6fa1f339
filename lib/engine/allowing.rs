//! `ralph allow`: the denials of the latest run, and adding the rules that lift them.

use std::path::PathBuf;

use anyhow::{Context, Result};
use toml_edit::{Array, DocumentMut, Item};

use crate::error::problem;
use crate::files;
use crate::journal::Journal;
use crate::policy::event::Event;
use crate::policy::shell;
use crate::policy::tools::Denial;
use crate::project::Project;
use crate::project::layout::SETTINGS_FILES;
use crate::project::settings::{Raw, Settings, value};

const KEY: &str = "allowed_tools";

/// A rule that the latest run has lacked.
pub struct Lack {
    pub rule: String,
    /// The first tool call that was denied for it.
    pub example: String,
    pub times: usize,
}

#[derive(Default)]
pub struct Denials {
    /// In the order in which the run met them. Those that were added since stay in the list, so
    /// that a number keeps its meaning.
    pub lacks: Vec<Lack>,
    /// The denials that no rule can lift.
    pub others: Vec<Denial>,
}

pub fn denials(project: &Project) -> Result<Denials> {
    let mut found = Denials::default();
    if let Some(journal) = Journal::existing(&project.repo.store)? {
        journal.visit(&["loop_ended"], journal.last_working_run()?, |record| {
            if let Event::LoopEnded(ended) = record.event {
                ended
                    .denials
                    .into_iter()
                    .for_each(|denial| found.add(denial));
            }
        })?;
    }
    Ok(found)
}

impl Denials {
    fn add(&mut self, denial: Denial) {
        let rules = value::tools(&Raw::Text(denial.rule.clone())).unwrap_or_default();
        if rules.is_empty() && !self.others.contains(&denial) {
            return self.others.push(denial);
        }
        for rule in rules {
            match self.lacks.iter_mut().find(|lack| lack.rule == rule) {
                Some(lack) => lack.times += 1,
                None => self.lacks.push(Lack {
                    rule,
                    example: denial.what.clone(),
                    times: 1,
                }),
            }
        }
    }
}

/// Adds rules to the project's settings, and leaves the rest of that file as it is. Returns the file.
pub fn add(project: &Project, rules: &[String]) -> Result<PathBuf> {
    let layout = &project.layout;
    let mut files = SETTINGS_FILES.iter().map(|name| layout.root.join(name));
    let path = files
        .rfind(|path| path.exists())
        .unwrap_or(layout.own("ralph.toml"));
    let text = files::read(&path)?.unwrap_or_default();
    let parsed = text.parse::<DocumentMut>();
    let mut document = parsed.with_context(|| format!("cannot read {}", path.display()))?;

    // A key may be written in any letter case, and with a dash.
    let mut keys = document.iter().map(|(key, _)| key);
    let key = keys.find(|key| key.to_lowercase().replace('-', "_") == KEY);
    let key = key.unwrap_or(KEY).to_owned();
    drop(keys);
    let item = document
        .entry(&key)
        .or_insert(toml_edit::value(Array::new()));
    if let Some(one) = item.as_str() {
        *item = Item::from(Array::from_iter([one]));
    }
    let list = item.as_array_mut().ok_or_else(|| {
        problem(
            format!("`{key}` is no list in {}", path.display()),
            "make it one",
        )
    })?;
    list.extend(rules);
    files::rewrite(&path, &document.to_string())?;
    Ok(path)
}

/// A rule for a guarded command counts only if it has lifted that guard.
pub fn is_in_force(rule: &String, settings: &Settings) -> bool {
    settings.allowed_tools.contains(rule) && !lifts_a_guard(rule, settings)
}

/// Returns whether a rule would let the worker destroy or publish work.
pub fn lifts_a_guard(rule: &str, settings: &Settings) -> bool {
    let mut guarded = settings.guarded.iter();
    guarded.any(|command| shell::names(rule, command))
}
