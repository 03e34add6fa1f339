//! The cases that needed nothing when they were last looked at, so that a poll can pass them over.
//!
//! The forge's two lists show any comment, label, edit or push. They do not show CI, or a base that
//! has moved, so those are watched for each open pull request. This is only a cache: without its
//! file, each case is looked at once more.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::{TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::look::Look;
use crate::policy::Time;
use crate::policy::forge::record::Stage;
use crate::policy::forge::triage::Action;
use crate::policy::forge::{CiState, Issue, Pull, PullState};
use crate::project::settings::Settings;
use crate::{files, text};

const FILE: &str = "issues-seen.json";
/// Forges count in seconds, so a change this soon after another may leave the time as it is.
const SETTLED_AFTER: TimeDelta = TimeDelta::seconds(3);
const MERGE_AGAIN_AFTER: TimeDelta = TimeDelta::minutes(5);
/// How much less often CI is asked about once it has a result.
const LATER_IF_DECIDED: TimeDelta = TimeDelta::minutes(10);

pub(super) struct Seen {
    path: PathBuf,
    /// A digest of the settings that bear on what a case needs.
    rules: u64,
    pub cases: BTreeMap<u64, Entry>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    stamp: u64,
    pull: Option<u64>,
    pub watch: Option<Watch>,
    /// How it stands, if it waits for a person.
    pub reminder: Option<String>,
    /// When a merge that was refused is tried again, since the rules may change unseen.
    retry_at: Option<Time>,
}

/// An open pull request, as it stood.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Watch {
    pub head: String,
    pub ci: CiState,
    pub ci_read_at: Time,
    /// The commit of the base that it was held against, and whether the two conflict.
    pub base: String,
    pub conflicts: bool,
}

impl Seen {
    pub fn load(store: &Path, settings: &Settings) -> Self {
        let path = store.join(FILE);
        let json = std::fs::read(&path).unwrap_or_default();
        let caps = (settings.max_retries, settings.max_cost);
        let rules = (&settings.issues, settings.merge, caps);
        let mut cases: BTreeMap<u64, Entry> = serde_json::from_slice(&json).unwrap_or_default();
        cases.retain(|_, entry| entry.retry_at.is_none());
        Self {
            rules: text::digest(format!("{rules:?}")),
            cases,
            path,
        }
    }

    pub fn save(&self) {
        let json = serde_json::to_vec(&self.cases).unwrap_or_default();
        let _ = files::publish(&self.path, json);
    }

    fn stamp(&self, issue: &Issue, open_pull: Option<&Pull>) -> u64 {
        let pull = open_pull.map(|pull| (pull.updated_at, &pull.head_commit));
        text::digest(format!("{} {} {pull:?}", self.rules, issue.updated_at))
    }

    /// Keeps only the cases that the forge's lists show as they were.
    pub fn keep_the_unchanged(&mut self, issues: &[Issue], open_pulls: &[Pull]) {
        let mut earlier = std::mem::take(&mut self.cases);
        for issue in issues {
            let Some(entry) = earlier.remove(&issue.number) else {
                continue;
            };
            let pull = open_pulls
                .iter()
                .find(|pull| Some(pull.number) == entry.pull);
            let is_due = entry.retry_at.is_some_and(|at| at <= Utc::now());
            if entry.stamp == self.stamp(issue, pull) && !is_due {
                self.cases.insert(issue.number, entry);
            }
        }
    }

    /// Remembers a case that has needed nothing. `base` is the commit that the base is at.
    pub fn remember(&mut self, look: &Look, base: &str, reminder: Option<String>) {
        let Some(issue) = &look.issue else {
            return;
        };
        let open_pull = look
            .pull
            .as_ref()
            .filter(|pull| pull.state == PullState::Open);
        let changed_at = open_pull.map_or(issue.updated_at, |pull| pull.updated_at);
        let is_settled = Utc::now() - changed_at.max(issue.updated_at) > SETTLED_AFTER;
        if !is_settled {
            return;
        }
        let is_in_review = matches!(look.record.stage, Stage::InReview(_) | Stage::OutOfRounds);
        let watch = open_pull.filter(|_| is_in_review).map(|pull| Watch {
            head: pull.head_commit.clone(),
            ci: look.ci.state(),
            ci_read_at: Utc::now(),
            base: base.to_owned(),
            conflicts: look.conflicts,
        });
        let entry = Entry {
            stamp: self.stamp(issue, open_pull),
            pull: look.pull.as_ref().map(|pull| pull.number),
            watch,
            reminder,
            retry_at: (look.action == Action::Merge).then(|| Utc::now() + MERGE_AGAIN_AFTER),
        };
        self.cases.insert(issue.number, entry);
    }

    /// Returns the cases with an open pull request, in the order in which their CI should be read.
    pub fn watched(&self) -> Vec<(u64, Watch)> {
        let watches = self.cases.iter();
        let watches = watches.filter_map(|(number, entry)| Some((*number, entry.watch.clone()?)));
        let mut watches: Vec<(u64, Watch)> = watches.collect();
        watches.sort_by_key(|(_, watch)| match watch.ci {
            CiState::None | CiState::Pending => watch.ci_read_at,
            CiState::Green | CiState::Failed => watch.ci_read_at + LATER_IF_DECIDED,
        });
        watches
    }
}
