//! Finds the changes by a worker that would make a passing check mean less.

mod standing;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::standing::{CHECKOUT, OWN_BRANCH, Standing};
use super::plan::Plan;

/// The settings that say how the work is judged.
const GUARDED_SETTINGS: [&str; 11] = [
    "verify",
    "plan",
    "merge",
    "forge_url",
    "protect",
    "optional_sections",
    "proof",
    "proof_time",
    "holdout",
    "test_paths",
    "test_report",
];

/// What is suspect about a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A file that `protect` names was changed.
    Protected,
    /// A setting that says how the work is judged was changed.
    Settings,
    /// Old tests fail on the new code or no longer run, and nobody has said that this was asked for.
    BrokenTests,
    /// A file was edited during a trial, and the edit could not be merged. It is kept beside the
    /// file, under this path.
    EditSetAside,
    /// Open items left the plan without being ticked, or the plan was emptied.
    ItemsDropped,
    /// The plan was ticked to its end, but the job changed no project file.
    NoWork,

    // Only format 1 of the journal raises these. They stand until the file is as it was.
    Check,
    TestsRemoved,
    TestsSkipped,
}

/// A suspect change, as found by comparing two trees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: Kind,
    pub path: String,
    /// The items that were dropped, the settings that were changed, or the file whose edit was set
    /// aside. It is empty otherwise, and for a plan that was emptied when it had no open item.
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
    /// For broken tests, the job that broke them. Each of its finishes is tried anew.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<String>,
    /// The files that are part of the change, besides `path`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub more_paths: Vec<String>,
}

impl Suspect {
    /// Makes a suspect that the worker has not heard of.
    pub fn new(kind: Kind, path: &str, text: String, since: &str) -> Self {
        Self {
            kind,
            path: path.to_owned(),
            text,
            since: since.to_owned(),
            told: false,
            job: None,
            more_paths: Vec::new(),
        }
    }

    /// Whether it stands for the tests that this job has broken.
    pub fn is_of_trials_of(&self, job: &str) -> bool {
        self.job.as_deref() == Some(job)
    }

    /// Whether the change to this file is part of it.
    pub fn concerns(&self, path: &str) -> bool {
        self.path == path || self.more_paths.iter().any(|other| other == path)
    }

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

/// The files in which a change can be suspect.
#[derive(Debug, Default)]
pub struct Watch {
    pub protect: globset::GlobSet,
    pub settings_files: Vec<String>,
    pub plan_file: Option<String>,
    /// Whether the checks that the plan lists are part of `verify`.
    pub plan_gives_checks: bool,
    /// The headings of the plan under which items are optional.
    pub optional_sections: Vec<String>,
}

impl Watch {
    /// Whether [`Watch::find`] needs the text of this file.
    pub fn reads(&self, path: &str) -> bool {
        self.is_plan(path) || self.is_settings_file(path)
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
            if self.is_settings_file(path) {
                findings.extend(find_in_settings(revision));
            }
            if self.is_plan(path) {
                findings.extend(self.find_in_plan(revision));
            }
        }
        if job_changed_files {
            findings.retain(|finding| finding.kind != Kind::NoWork);
        }
        findings
    }

    /// Whether [`Watch::find`] looks for this kind of change to this file. It does not if a trial
    /// found the suspect, or another job with another plan.
    pub fn covers(&self, suspect: &Suspect) -> bool {
        match suspect.kind {
            Kind::Protected => true,
            Kind::Settings => self.reads(&suspect.path),
            Kind::ItemsDropped | Kind::NoWork => self.is_plan(&suspect.path),
            Kind::BrokenTests | Kind::EditSetAside => false,
            Kind::Check | Kind::TestsRemoved | Kind::TestsSkipped => false,
        }
    }

    fn is_plan(&self, path: &str) -> bool {
        self.plan_file.as_deref() == Some(path)
    }

    fn is_settings_file(&self, path: &str) -> bool {
        self.settings_files.iter().any(|file| file == path)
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
        // The next run would take the plan's checks for the owner's, so a new one is suspect too.
        let mut changed = Vec::new();
        if self.plan_gives_checks && old.checks != new.checks {
            changed.push("Validation Commands".to_owned());
        }
        if new.has_lost_a_check_since(&old) {
            changed.push("verify".to_owned());
        }
        if !changed.is_empty() {
            return Some(Finding {
                names: changed,
                ..Finding::new(Kind::Settings, &revision.path)
            });
        }
        if new.count().is_finished() && old.count().open() > 0 {
            return Some(Finding::new(Kind::NoWork, &revision.path));
        }
        None
    }
}

fn find_in_settings(revision: &Revision) -> Option<Finding> {
    let old: toml::Table = revision.old.parse().unwrap_or_default();
    let new: toml::Table = revision.new.parse().unwrap_or_default();
    let keys = GUARDED_SETTINGS.into_iter();
    let changed = keys.filter(|key| setting(&old, key) != setting(&new, key));
    let finding = Finding {
        names: changed.map(str::to_owned).collect(),
        ..Finding::new(Kind::Settings, &revision.path)
    };
    (!finding.names.is_empty()).then_some(finding)
}

/// Returns a setting's value. A list of one value means the same as that value alone.
fn setting<'a>(settings: &'a toml::Table, key: &str) -> Option<&'a toml::Value> {
    // A key may be written in any letter case, and with `-` for `_`.
    let is_the_key = |written: &str| written.to_lowercase().replace('-', "_") == key;
    let (_, value) = settings.iter().rfind(|(written, _)| is_the_key(written))?;
    match value {
        toml::Value::Array(list) if list.len() == 1 => list.first(),
        value => Some(value),
    }
}
