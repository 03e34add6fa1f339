//! What the events about a job hold.

use serde::{Deserialize, Serialize};

use crate::policy::breaker::Thresholds;
use crate::policy::budget::Spent;
use crate::policy::gate::{Pass, Refusal};
use crate::policy::outcome::Ending;
use crate::policy::plan::Count;
use crate::policy::proof::Findings;
use crate::policy::proof::Held;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct JobStart {
    pub title: String,
    pub worker: String,
    /// The task that this one is a part of.
    pub parent: Option<String>,
    /// Names the folder that the job works in. Format 1 of the journal did not say.
    #[serde(default)]
    pub workspace: Option<String>,
    /// The tree from before the job's work.
    pub base: String,
    /// The checkpoint that holds the files as they are at this start.
    pub checkpoint: Option<u64>,
    pub thresholds: Thresholds,
    /// A digest of the check's commands.
    pub checks: u64,
    /// The check's own files. No decision reads them.
    pub targets: Vec<Target>,
    pub plan: Count,
    /// Whether a task that failed is being tried again, with its counts at zero.
    pub afresh: bool,
    /// How many of its retries the task has used.
    pub refusals: u32,
    /// The finished work that the job goes on from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held: Option<Held>,
}

/// A file that is part of a check.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    pub path: String,
    /// The script of a `package.json` that is run, or `None` for a whole file.
    pub entry: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobEnd {
    pub title: String,
    #[serde(flatten)]
    pub ending: Ending,
    /// What the owner asked for.
    #[serde(default)]
    pub asked: String,
    /// The worker's last message.
    pub result: String,
    pub spent: Spent,
    /// The trees between which the job's own work lies.
    pub work: (String, String),
    pub files_changed: usize,
    pub open_items: Vec<String>,
    /// A digest of the prompt and `specs/`.
    pub request: u64,
    /// A digest of all that a user might change to lift the breaker.
    #[serde(rename = "world")]
    pub fingerprint: u64,
    /// Whether the job is over for good, so that its counts go.
    pub closed: bool,
    /// What the trials of its last finish have shown, if it got that far.
    #[serde(default)]
    pub proof: Option<Box<Findings>>,
}

impl JobEnd {
    /// Makes the end of a job that has done no work.
    pub fn new(title: &str, ending: Ending) -> Self {
        Self {
            title: title.into(),
            ending,
            asked: String::new(),
            result: String::new(),
            spent: Spent::default(),
            work: (String::new(), String::new()),
            files_changed: 0,
            open_items: Vec::new(),
            request: 0,
            fingerprint: 0,
            closed: false,
            proof: None,
        }
    }
}

/// What the core must know of the project's files.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Facts {
    /// The id of the git tree that holds the files as they are.
    pub tree: String,
    pub plan: Count,
    /// Whether the plan is finished, but the prompt or the specs have changed since.
    pub has_new_request: bool,
    /// A digest of all that a user might change. It is taken only while the breaker is open.
    pub fingerprint: Option<u64>,
}

/// The user's commands that are steps of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Hook {
    BeforeLoop,
    AfterLoop,
    OnWait,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refused {
    pub refusal: Refusal,
    /// The refusal in words. No decision reads it, or the details.
    pub reason: String,
    pub details: Vec<String>,
    /// Whether it uses up one of a task's `max_retries`.
    pub counts: bool,
}

/// What a reviewer made of the work.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Review {
    pub passed: bool,
    /// How the code meets each requirement.
    pub explanations: Vec<String>,
    pub gaps: Vec<String>,
}

/// A piece of a larger request, as a model proposed it and Ralph accepted it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Subtask {
    pub id: String,
    pub title: String,
    pub description: String,
    pub depends_on: Vec<String>,
    pub verify: Option<String>,
    pub agent: Option<String>,
}

/// What came of merging the base into a task's branch.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "result", rename_all = "snake_case")]
pub enum Merge {
    /// The branch now holds the commit `base`.
    Clean { base: String },
    /// These files are left with conflicts. With `again`, they are those of an earlier merge,
    /// which the worker has not resolved.
    Conflict { files: Vec<String>, again: bool },
    /// These folders are repositories of their own, whose files git would leave behind.
    Nested { folders: Vec<String> },
}

/// Work that the gate has passed, on its way to where it lands.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finish {
    pub pass: Pass,
    /// The commit of the base that the work lies on, if it is to be merged.
    pub onto: Option<String>,
    /// The commit that holds the work, if it is to be merged.
    pub commit: Option<String>,
}

/// What came of making a commit on one of Ralph's branches.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CommitEnd {
    /// The subject of the new commit. There is none if no file has changed.
    pub subject: Option<String>,
    pub objection: Option<Objection>,
    /// The project's files, as the user's hooks have left them.
    pub tree: String,
    /// The untracked files that those hooks wrote.
    pub artifacts: Vec<String>,
}

/// Why work cannot be committed as it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "cause", rename_all = "snake_case")]
pub enum Objection {
    /// One of the user's git hooks has refused, in these words.
    Hook { output: String },
    /// These folders are repositories of their own, whose files git would leave behind.
    Nested { folders: Vec<String> },
}

/// Why finished work waits on its branch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blockage {
    pub branch: String,
    /// What is in its way, in words.
    pub cause: String,
}
