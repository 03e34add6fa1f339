//! What a call did to the project: its changes, the plan's, and which of them are suspect.

use std::collections::BTreeSet;

use anyhow::Result;

use super::job::Job;
use crate::policy::event::{Event, Observed};
use crate::policy::plan::{Edits, Plan};
use crate::policy::suspects::{Finding, Kind, Revision, Suspect};
use crate::text;
use crate::workspace::snapshot::Change;

/// Of a call's files and edits to the plan, the journal names this many.
const NAMED: usize = 200;

fn suspect(finding: &Finding, since: &str) -> Suspect {
    let Finding { kind, path, names } = finding;
    let sentence = match kind {
        Kind::Protected => format!("the protected file {path} was changed"),
        Kind::Settings => {
            format!("the `verify`, `protect` or `optional_sections` setting in {path} was changed")
        }
        Kind::Check => format!("what the check runs was changed, in {path}"),
        Kind::TestsRemoved => {
            let tests = text::count(names.len(), "test");
            format!("{tests} removed from {path}: {}", names.join(", "))
        }
        Kind::TestsSkipped => format!("tests were newly marked as skipped in {path}"),
        Kind::ItemsDropped if names.is_empty() => format!("the plan {path} was emptied or deleted"),
        Kind::ItemsDropped => format!("open items left {path} unticked: {}", names.join("; ")),
        Kind::NoWork => format!("{path} was ticked to its end, but no project file changed"),
    };
    Suspect {
        kind: *kind,
        path: path.clone(),
        text: text::line(&sentence, 400),
        since: since.into(),
        told: false,
    }
}

impl Job {
    /// Compares the files with the tree `before` the call. `told`: the worker has now heard of the standing suspects.
    pub(super) async fn observe(&mut self, before: &str, told: bool) -> Result<Observed> {
        let mut after = self.site.tree().await?;
        let label = format!(
            "{}after loop {}",
            self.checkpoint_prefix(),
            self.loop_number()
        );
        let checkpoint = async {
            if after == before {
                Ok(None)
            } else {
                self.checkpoints.save(&after, &label).await.map(Some)
            }
        };
        let (mut changes, mut states, checkpoint) = tokio::try_join!(
            self.site.workspace.changes(before, &after),
            self.states(before, &after),
            checkpoint
        )?;
        if self.restore_instructions(before, &changes).await? {
            after = self.site.tree().await?;
            (changes, states) = (
                self.site.workspace.changes(before, &after).await?,
                self.states(before, &after).await?,
            );
        }
        self.known_state = Some((after.clone(), states.1));

        let workspace = &self.site.workspace;
        let revisions = workspace
            .revisions(&changes, |path| self.watch.reads(path))
            .await?;
        let changed_files = states.1 != 0 && (self.state().changed || states.0 != states.1);
        let standing = self.state().suspects.clone();
        let mut suspects = self.still_suspect(&standing, &after, changed_files).await?;
        suspects.iter_mut().for_each(|suspect| suspect.told |= told);
        // Undoing a suspect change is a change to the same file, and no new suspect.
        let found = self.watch.find(&revisions, changed_files);
        suspects.extend(
            found
                .into_iter()
                .filter(|new| !standing.iter().any(|old| old.is_about(new)))
                .map(|new| suspect(&new, before)),
        );

        let plan = self.plan()?;
        let work = changes
            .iter()
            .filter(|change| workspace.is_work(&change.path));
        Ok(Observed {
            trees: (before.into(), after),
            states,
            files_changed: work.clone().count(),
            files: work.take(NAMED).map(|change| change.path.clone()).collect(),
            plan: plan.count(),
            edits: self.edits(&plan, &revisions),
            suspects,
            checkpoint,
        })
    }

    /// Digests of the project's work in two trees.
    async fn states(&self, before: &str, after: &str) -> Result<(u64, u64)> {
        let (workspace, base) = (&self.site.workspace, self.state().base.clone());
        let state_of = async |tree: &str| match &self.known_state {
            Some((known, state)) if known == tree => Ok(*state),
            _ => workspace
                .changes(&base, tree)
                .await
                .map(|changes| workspace.fingerprint(&changes)),
        };
        tokio::try_join!(state_of(before), state_of(after))
    }

    fn edits(&self, plan: &Plan, revisions: &[Revision]) -> Edits {
        let revision = revisions
            .iter()
            .find(|revision| Some(&revision.path) == self.watch.plan_file.as_ref());
        let edits = revision
            .map(|revision| {
                plan.edits_since(&Plan::parse(&revision.old, &self.watch.optional_sections))
            })
            .unwrap_or_default();
        let [ticked, added, removed] = [edits.ticked, edits.added, edits.removed].map(|items| {
            items
                .iter()
                .take(NAMED)
                .map(|item| text::head(item, 300))
                .collect()
        });
        Edits {
            ticked,
            added,
            removed,
        }
    }

    /// Those of `suspects` that have not been undone in `tree`.
    pub(super) async fn still_suspect(
        &self,
        suspects: &[Suspect],
        tree: &str,
        changed_files: bool,
    ) -> Result<Vec<Suspect>> {
        let (workspace, mut standing) = (&self.site.workspace, Vec::new());
        for since in suspects
            .iter()
            .map(|suspect| suspect.since.as_str())
            .collect::<BTreeSet<_>>()
        {
            let raised = suspects.iter().filter(|suspect| suspect.since == since);
            // If git has collected the old tree, nothing can show that the change was undone.
            let Ok(changes) = workspace.changes(since, tree).await else {
                standing.extend(raised.cloned());
                continue;
            };
            let found = self.watch.find(
                &workspace
                    .revisions(&changes, |path| self.watch.reads(path))
                    .await?,
                changed_files,
            );
            standing.extend(raised.filter_map(|old| {
                Some(Suspect {
                    told: old.told,
                    ..suspect(found.iter().find(|new| old.is_about(new))?, since)
                })
            }));
        }
        Ok(standing)
    }

    /// The plan of an unfinished job is gone. Whoever did that, no evidence is not a pass.
    pub(super) async fn suspect_lost_plan(&mut self) -> Result<()> {
        let (tree, base, mut suspects) = (
            self.site.tree().await?,
            self.state().base.clone(),
            self.state().suspects.clone(),
        );
        let mut changes = self.site.workspace.changes(&base, &tree).await?;
        changes.retain(|change| {
            Some(&change.path) == self.watch.plan_file.as_ref()
                && !suspects.iter().any(|suspect| suspect.path == change.path)
        });
        suspects.extend(
            self.watch
                .find(
                    &self.site.workspace.revisions(&changes, |_| true).await?,
                    true,
                )
                .iter()
                .map(|found| suspect(found, &base)),
        );
        self.site.record(Event::SuspectsChanged { suspects })
    }

    /// A worker that tidies up may take the prompt with it. Then all the instructions that it deleted come back.
    async fn restore_instructions(&mut self, before: &str, changes: &[Change]) -> Result<bool> {
        let prompt = self.site.project.layout.prompt_in_use(&self.site.settings);
        if self.watch.plan_file.is_none()
            || !changes
                .iter()
                .any(|change| change.path == prompt && change.new.is_none())
        {
            return Ok(false);
        }
        let (now, base) = (self.site.tree().await?, self.site.project.layout.base);
        let workspace = &self.site.workspace;
        let mut lost = workspace.changes(&now, before).await?;
        lost.retain(|change| {
            change.old.is_none()
                && (!workspace.is_work(&change.path)
                    || (!base.is_empty() && change.path.starts_with(base)))
        });
        workspace.restore(before, &lost).await?;
        self.site.touch();
        let names = text::some_of(lost.iter().map(|change| change.path.clone()), 5).join(", ");
        self.site.record(Event::Notice {
            warning: true,
            text: format!("the worker deleted {names}; Ralph has put that back"),
        })?;
        Ok(true)
    }
}
