//! Compares trees to find suspect changes, and to see which of them have been undone.

use anyhow::Result;

use crate::globs::glob_set;
use crate::policy::suspects::{Finding, Suspect, Watch};
use crate::project::layout::SETTINGS_FILES;
use crate::project::settings::Settings;
use crate::wording::{Phrase, Wording};
use crate::workspace::snapshot::{Change, Workspace};

/// Returns what is watched in any job. A job adds its plan.
pub(super) fn watch(settings: &Settings) -> Result<Watch> {
    Ok(Watch {
        protect: glob_set(&settings.protect).map_err(anyhow::Error::msg)?,
        settings_files: SETTINGS_FILES.map(String::from).into(),
        plan_file: None,
        plan_gives_checks: settings.plan.is_some(),
        optional_sections: settings.optional_sections.clone(),
    })
}

pub(super) struct Judge<'a> {
    pub workspace: &'a Workspace,
    pub watch: &'a Watch,
    pub wording: &'a dyn Wording,
    /// Whether the job has changed any of the project's files, in all of its loops.
    pub job_changed_files: bool,
}

impl Judge<'_> {
    /// Returns what is suspect about these changes.
    pub async fn find(&self, changes: &[Change]) -> Result<Vec<Finding>> {
        let needs_text = |path: &str| self.watch.reads(path);
        let revisions = self.workspace.revisions(changes, needs_text).await?;
        Ok(self.watch.find(&revisions, self.job_changed_files))
    }

    /// Makes a suspect of a finding in the changes since the tree `since`.
    pub fn suspect(&self, finding: &Finding, since: &str) -> Suspect {
        let text = self.wording.phrase(Phrase::Finding(finding));
        Suspect::new(finding.kind, &finding.path, text, since)
    }

    /// Returns those of the suspects that have not been undone in `tree`.
    pub async fn still_standing(&self, suspects: &[Suspect], tree: &str) -> Result<Vec<Suspect>> {
        let mut standing = Vec::new();
        for raised_together in suspects.chunk_by(|one, other| one.since == other.since) {
            let since = &raised_together[0].since;
            // If git has collected the old tree, nothing can show that a change was undone.
            let Ok(changes) = self.workspace.changes(since, tree).await else {
                standing.extend_from_slice(raised_together);
                continue;
            };
            let findings = self.find(&changes).await?;
            for old in raised_together {
                let file_differs = changes.iter().any(|change| old.concerns(&change.path));
                if let Some(finding) = findings.iter().find(|finding| old.is_about(finding)) {
                    let told = old.told;
                    let again = self.suspect(finding, since);
                    standing.push(Suspect { told, ..again });
                } else if file_differs && !self.watch.covers(old) {
                    standing.push(old.clone());
                }
            }
        }
        Ok(standing)
    }
}
