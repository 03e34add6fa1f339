//! The one kind of task, its states, and which tasks of a list may start.

mod graph;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::str::FromStr;

use serde::{Deserialize, Serialize, Serializer};
use strum::VariantNames;

pub use self::graph::GraphFault;
use super::outcome::{Ending, Outcome, Reason};

/// The priority of a task that does not give one.
pub const USUAL_PRIORITY: u8 = 1;

/// A piece of work that a source gives. A plan or a goal gives one, and the queue and the bus give
/// many. The field names are the keys of `ralph task list --json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Task {
    pub id: String,
    pub title: String,
    pub description: String,
    pub status: Status,
    /// 0 goes first.
    #[serde(serialize_with = "serialize_priority")]
    pub priority: u8,
    /// Whether it is split into subtasks.
    pub complex: bool,
    /// A check of its own, besides the project's.
    pub verify_cmd: Option<String>,
    /// The seconds that its own check may take.
    pub verify_timeout: Option<f64>,
    pub retry_count: u32,
    pub max_retries: Option<u32>,
    pub depends_on: Vec<String>,
    /// The complex task that this one is a part of.
    pub parent: Option<String>,
    /// A file of the project that says more about it.
    pub file: Option<String>,
    pub worker: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub max_cost: Option<f64>,
    /// Why it failed.
    pub error: Option<String>,
    /// Its number in the plan, if it is one of a plan's items.
    #[serde(skip)]
    pub item: Option<usize>,
}

impl Task {
    pub(crate) fn new(id: &str, title: &str) -> Self {
        Self {
            id: id.to_owned(),
            title: title.to_owned(),
            priority: USUAL_PRIORITY,
            ..Self::default()
        }
    }
}

/// What came of a subtask that another agent was given.
#[derive(Clone, Debug, Serialize)]
pub struct PartResult {
    pub id: String,
    pub title: String,
    pub agent: String,
    /// The word that the agent's answer gives for it.
    pub status: String,
    pub text: String,
}

fn serialize_priority<S: Serializer>(priority: &u8, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("P{priority}"))
}

/// Reads a priority such as `P1`, `p1` or `1`. The error says what is expected.
pub fn priority(word: &str) -> Result<u8, String> {
    let number = word.trim().trim_start_matches(['P', 'p']);
    let expected = "P0, P1, P2 and so on, where P0 goes first";
    number.parse().map_err(|_| expected.to_owned())
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    #[default]
    Pending,
    InProgress,
    /// Its finish is at the gate.
    Verifying,
    /// Its finish was refused, and it is back with its worker.
    VerifyRetry,
    Completed,
    Failed,
    /// Its finish was refused too often, or needs a person's review.
    VerifyFailed,
}

impl Status {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_under_way(self) -> bool {
        matches!(self, Self::InProgress | Self::Verifying | Self::VerifyRetry)
    }

    pub fn has_failed(self) -> bool {
        matches!(self, Self::Failed | Self::VerifyFailed)
    }

    pub fn is_over(self) -> bool {
        self == Self::Completed || self.has_failed()
    }

    /// Returns the status in which the ending of its job leaves a task. `Pending` means that the
    /// run has ended and not the task, or that the task waits to land.
    pub fn after(ending: &Ending) -> Self {
        Self::of(ending.outcome, ending.reason)
    }

    pub(super) fn of(outcome: Outcome, reason: Reason) -> Self {
        match (outcome, reason) {
            (Outcome::Verified(_) | Outcome::Unverified, _) => Self::Completed,
            (_, Reason::WaitsToLand) => Self::Pending,
            (Outcome::NeedsReview, _) | (Outcome::Stuck, Reason::MaxRetries) => Self::VerifyFailed,
            (Outcome::Stuck, _) | (_, Reason::TaskLimit | Reason::TaskFault) => Self::Failed,
            _ => Self::Pending,
        }
    }
}

impl FromStr for Status {
    type Err = String;

    /// Reads a status as a person may type it, such as `In progress`.
    fn from_str(word: &str) -> Result<Self, String> {
        let name = word.trim().to_lowercase().replace(['-', ' '], "_");
        serde_json::from_value(name.into())
            .map_err(|_| format!("one of {}", Self::VARIANTS.join(", ")))
    }
}

/// The phases of a task that is split. A read-only call is labelled with one too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Phase {
    Research,
    Plan,
    /// The subtasks are being worked.
    Execute,
    Verify,
    /// The subtasks' results are joined into one.
    Answer,
}

impl Phase {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Returns the tasks that may start, the most urgent first.
///
/// A task that the list shows as under way, but that is not `running`, was cut off. It goes before
/// others of its priority. A complex task waits while any of its subtasks can still be worked.
pub fn ready<'a>(tasks: &'a [Task], running: &[String]) -> Vec<&'a Task> {
    let status = statuses_that_matter(tasks);
    let status_of = |id: &str| status.get(id).copied().unwrap_or_default();
    let can_be_worked = |task: &&Task| {
        let parent = task.parent.as_deref();
        let is_orphan = parent.is_some_and(|parent| status_of(parent).has_failed());
        let mut needs = task.depends_on.iter();
        !task.status.is_over() && !is_orphan && needs.all(|id| status_of(id) == Status::Completed)
    };

    let mut ready: Vec<&Task> = tasks.iter().filter(can_be_worked).collect();
    let parents = ready.iter().filter_map(|task| task.parent.as_deref());
    let waiting_for_parts: HashSet<&str> = parents.collect();
    ready.retain(|task| {
        !running.contains(&task.id) && !waiting_for_parts.contains(task.id.as_str())
    });
    ready.sort_by_key(|task| (task.priority, task.status == Status::Pending));
    ready
}

/// Returns the status of each task that is over. No other status frees or blocks a task.
fn statuses_that_matter(tasks: &[Task]) -> HashMap<&str, Status> {
    let over = tasks.iter().filter(|task| task.status.is_over());
    over.map(|task| (task.id.as_str(), task.status)).collect()
}

/// Returns what is wrong with the ids and the dependencies of a queue, if anything is.
pub(crate) fn queue_fault(tasks: &[Task]) -> Option<GraphFault> {
    let nodes = tasks.iter();
    GraphFault::find(nodes.map(|task| (task.id.as_str(), &task.depends_on[..])))
}
