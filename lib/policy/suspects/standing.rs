//! The suspects that stand, by the workspace that holds the change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Suspect;

/// The name of the workspace that is the user's own checkout.
pub const CHECKOUT: &str = "checkout";
/// Starts the name of the workspace of a run with `--worktree`. The name of its branch follows.
pub const OWN_BRANCH: &str = "branch ";

// Format 1 of the journal kept suspects by job, and did not say where a job worked. While such
// events are folded, each job has a workspace to itself, whose name starts with one of these.
/// A plan or a goal. It was worked in the checkout.
const FORMAT_1_CHECKOUT: &str = "checkout of job:";
/// A task. Its next start tells where it is worked.
const FORMAT_1_TASK: &str = "workspace of task:";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Standing(BTreeMap<String, Vec<Suspect>>);

impl Standing {
    pub fn of(&self, workspace: &str) -> &[Suspect] {
        self.0.get(workspace).map_or(&[], Vec::as_slice)
    }

    pub fn all(&self) -> impl Iterator<Item = &Suspect> {
        self.0.values().flatten()
    }

    pub(in crate::policy) fn set(&mut self, workspace: &str, suspects: &[Suspect]) {
        if suspects.is_empty() {
            self.0.remove(workspace);
        } else {
            self.0.insert(workspace.to_owned(), suspects.to_vec());
        }
    }

    /// Notes that a new job has come to the workspace, whose worker has heard of nothing.
    pub(in crate::policy) fn forget_told(&mut self, workspace: &str) {
        for suspect in self.0.get_mut(workspace).into_iter().flatten() {
            suspect.told = false;
        }
    }

    pub(in crate::policy) fn task_workspace_in_format_1(job: &str) -> String {
        format!("{FORMAT_1_TASK}{job}")
    }

    pub(in crate::policy) fn checkout_in_format_1(job: &str) -> String {
        format!("{FORMAT_1_CHECKOUT}{job}")
    }

    pub(in crate::policy) fn is_from_format_1(workspace: &str) -> bool {
        workspace.starts_with(FORMAT_1_CHECKOUT) || workspace.starts_with(FORMAT_1_TASK)
    }

    /// Moves the suspects of all plans and goals to the checkout.
    pub(in crate::policy) fn gather_checkout_from_format_1(&mut self) {
        let names: Vec<String> = self.0.keys().cloned().collect();
        for name in names {
            if name.starts_with(FORMAT_1_CHECKOUT) {
                self.move_all(&name, CHECKOUT);
            }
        }
    }

    /// Moves a task's suspects to the workspace in which it has now been started.
    pub(in crate::policy) fn take_over_from_format_1(&mut self, job: &str, workspace: &str) {
        self.move_all(&Self::task_workspace_in_format_1(job), workspace);
    }

    /// Drops the suspects of a task that is over for good, as format 1 did.
    pub(in crate::policy) fn forget_from_format_1(&mut self, job: &str) {
        self.0.remove(&Self::task_workspace_in_format_1(job));
    }

    fn move_all(&mut self, from: &str, to: &str) {
        if let Some(suspects) = self.0.remove(from) {
            self.0.entry(to.to_owned()).or_default().extend(suspects);
        }
    }
}
