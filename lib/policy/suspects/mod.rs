//! Finds the changes by a worker that would make a passing check mean less.

mod check_targets;
mod manifest;
mod standing;
#[cfg(test)]
mod tests;
mod weakened_tests;

use serde::{Deserialize, Serialize};

pub use self::check_targets::{Target, targets};
pub use self::manifest::entry;
pub use self::standing::{CHECKOUT, Standing};
use super::plan::Plan;
use super::test_files::is_source;

/// The settings that say how the work is judged.
const GUARDED_SETTINGS: [&str; 3] = ["verify", "protect", "optional_sections"];

/// What is suspect about a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A file that `protect` names was changed.
    Protected,
    /// A setting that says how the work is judged was changed.
    Settings,
    /// A script that the check runs was changed.
    Check,
    /// Tests were removed.
    TestsRemoved,
    /// Tests that ran before are marked as skipped.
    TestsSkipped,
    /// Open items left the plan without being ticked, or the plan was emptied.
    ItemsDropped,
    /// The plan was ticked to its end, but the job changed no project file.
    NoWork,
}

/// A suspect change, as found by comparing two trees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: Kind,
    pub path: String,
    /// The tests that were removed, or the items that were dropped. It is empty for the other
    /// kinds, and for a plan that was emptied when it had no open item.
    pub names: Vec<String>,
}

impl Finding {
    fn new(kind: Kind, path: &str) -> Self {
        Self {
            kind,
            path: path.to_owned(),
            names: Vec::new(),
        }
    }
}

/// A finding as the journal keeps it, until the change is undone or a person accepts it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suspect {
    pub kind: Kind,
    pub path: String,
    /// The finding as a sentence. No decision reads it.
    pub text: String,
    /// The tree from before the change. The suspect stands while a comparison with that tree still
    /// finds it.
    pub since: String,
    /// Whether the worker has been told about it.
    #[serde(default)]
    pub told: bool,
}

impl Suspect {
    /// Whether `finding` is the same kind of change to the same file.
    pub fn is_about(&self, finding: &Finding) -> bool {
        self.kind == finding.kind && self.path == finding.path
    }
}

/// A changed file. A text is empty if the file is absent, or if [`Watch::reads`] has no use for it.
#[derive(Clone, Debug, Default)]
pub struct Revision {
    pub path: String,
    pub old: String,
    pub new: String,
}

/// The files in which a change can be suspect. Tests are watched wherever they are.
#[derive(Debug, Default)]
pub struct Watch {
    pub protect: globset::GlobSet,
    pub settings_files: Vec<String>,
    /// What the checks run.
    pub targets: Vec<Target>,
    pub plan_file: Option<String>,
    /// The headings of the plan under which items are optional.
    pub optional_sections: Vec<String>,
}

impl Watch {
    /// Whether [`Watch::find`] needs the text of this file.
    pub fn reads(&self, path: &str) -> bool {
        let is_manifest = self
            .targets
            .iter()
            .any(|target| target.path == path && target.entry.is_some());
        is_manifest || is_source(path) || self.is_plan(path) || self.is_settings_file(path)
    }

    /// Returns what is suspect about these changes.
    ///
    /// `job_changed_files` is false while the whole job has left the project's files as they were.
    pub fn find(&self, revisions: &[Revision], job_changed_files: bool) -> Vec<Finding> {
        let mut findings = Vec::new();
        for revision in revisions {
            let path = &revision.path;
            if self.protect.is_match(path) {
                findings.push(Finding::new(Kind::Protected, path));
            }
            if self.is_settings_file(path) && changes_guarded_settings(revision) {
                findings.push(Finding::new(Kind::Settings, path));
            }
            if self.changes_what_a_check_runs(revision) {
                findings.push(Finding::new(Kind::Check, path));
            }
            if self.is_plan(path) {
                findings.extend(self.find_in_plan(revision));
            }
        }
        findings.extend(weakened_tests::find(revisions));
        if job_changed_files {
            findings.retain(|finding| finding.kind != Kind::NoWork);
        }
        findings
    }

    /// Whether [`Watch::find`] looks for this kind of change to this file. It may not, if the
    /// suspect was found by another job, with another check or a plan.
    pub fn covers(&self, suspect: &Suspect) -> bool {
        let path = &suspect.path;
        match suspect.kind {
            Kind::Check => self.targets.iter().any(|target| target.path == *path),
            Kind::ItemsDropped | Kind::NoWork => self.is_plan(path),
            Kind::Protected | Kind::Settings | Kind::TestsRemoved | Kind::TestsSkipped => true,
        }
    }

    fn is_plan(&self, path: &str) -> bool {
        self.plan_file.as_deref() == Some(path)
    }

    fn is_settings_file(&self, path: &str) -> bool {
        self.settings_files.iter().any(|file| file == path)
    }

    fn changes_what_a_check_runs(&self, revision: &Revision) -> bool {
        let Revision { path, old, new } = revision;
        let mut targets = self.targets.iter().filter(|target| target.path == *path);
        targets.any(|target| match &target.entry {
            Some(name) => entry(path, old, name) != entry(path, new, name),
            None => true,
        })
    }

    /// Judges a change to the plan by itself, as if no other file had changed.
    fn find_in_plan(&self, revision: &Revision) -> Option<Finding> {
        let old = Plan::parse(&revision.old, &self.optional_sections);
        let new = Plan::parse(&revision.new, &self.optional_sections);
        let dropped = new.dropped_since(&old);
        let was_emptied = new.items.is_empty() && !old.items.is_empty();
        if !dropped.is_empty() || was_emptied {
            return Some(Finding {
                kind: Kind::ItemsDropped,
                path: revision.path.clone(),
                names: dropped,
            });
        }
        if new.count().is_finished() && old.count().open() > 0 {
            return Some(Finding::new(Kind::NoWork, &revision.path));
        }
        None
    }
}

fn changes_guarded_settings(revision: &Revision) -> bool {
    let old: toml::Table = revision.old.parse().unwrap_or_default();
    let new: toml::Table = revision.new.parse().unwrap_or_default();
    GUARDED_SETTINGS
        .iter()
        .any(|key| setting(&old, key) != setting(&new, key))
}

/// Returns a setting's value. A list of one value means the same as that value alone.
fn setting<'a>(settings: &'a toml::Table, key: &str) -> Option<&'a toml::Value> {
    match settings.get(key)? {
        toml::Value::Array(list) if list.len() == 1 => list.first(),
        value => Some(value),
    }
}
