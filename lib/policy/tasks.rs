//! A queue's tasks: their states, which may start, and what is wrong with a list of them.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::outcome::{Ending, Outcome};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Pending,
    InProgress,
    Verifying,
    VerifyRetry,
    Completed,
    Failed,
    VerifyFailed,
}

impl Status {
    pub const NAMES: [&str; 7] = [
        "pending",
        "in_progress",
        "verifying",
        "verify_retry",
        "completed",
        "failed",
        "verify_failed",
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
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

    /// The state in which an ending of its job leaves a task. `Pending` means that the run, not the task, has ended.
    pub fn after(ending: &Ending) -> Self {
        match (ending.outcome, ending.reason.as_str()) {
            (Outcome::Verified | Outcome::Unverified, _) => Self::Completed,
            (Outcome::NeedsReview, _) | (Outcome::Stuck, OUT_OF_RETRIES) => Self::VerifyFailed,
            (Outcome::Stuck, _) | (_, TASK_LIMIT | TASK_FAULT) => Self::Failed,
            _ => Self::Pending,
        }
    }
}

impl std::str::FromStr for Status {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let word = word.trim().to_lowercase().replace(['-', ' '], "_");
        serde_json::from_value(word.into())
            .map_err(|_| format!("one of {}", Self::NAMES.join(", ")))
    }
}

pub const USUAL_PRIORITY: u8 = 1;

/// `P1`, `p1` or `1`.
pub fn priority(word: &str) -> Result<u8, String> {
    word.trim()
        .trim_start_matches(['P', 'p'])
        .parse()
        .map_err(|_| "P0, P1, P2 and so on, where P0 goes first".into())
}

/// The `reason` of an ending that is one task's own.
pub const OUT_OF_RETRIES: &str = "max_retries";
pub const TASK_LIMIT: &str = "task_limit";
pub const TASK_FAULT: &str = "task_fault";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Research,
    Plan,
    Execute,
    Verify,
    /// An orchestrator of a control room joins its agents' results.
    Answer,
}

impl Phase {
    pub fn name(self) -> &'static str {
        ["research", "plan", "execute", "verify", "answer"][self as usize]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Task {
    pub id: String,
    pub title: String,
    pub description: String,
    pub status: Status,
    /// 0 goes first.
    #[serde(serialize_with = "with_letter")]
    pub priority: u8,
    pub complex: bool,
    pub verify_cmd: Option<String>,
    pub verify_timeout: Option<f64>,
    pub retry_count: u32,
    pub max_retries: Option<u32>,
    pub depends_on: Vec<String>,
    /// The complex task that this one is a part of.
    pub parent: Option<String>,
    pub file: Option<String>,
    pub worker: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub max_cost: Option<f64>,
    /// Why it failed.
    pub error: Option<String>,
}

fn with_letter<S: serde::Serializer>(priority: &u8, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("P{priority}"))
}

/// The tasks that may start, the most urgent first. One that the file shows as under way, but that is not `running`,
/// was cut off and goes before its equals. A complex task waits for its subtasks, or for one of them to fail.
pub fn ready<'a>(tasks: &'a [Task], running: &[String]) -> Vec<&'a Task> {
    let status: HashMap<&str, Status> = tasks
        .iter()
        .map(|task| (task.id.as_str(), task.status))
        .collect();
    let is_orphan = |task: &Task| {
        task.parent
            .as_deref()
            .and_then(|id| status.get(id))
            .is_some_and(|parent| parent.has_failed())
    };
    let is_free = |task: &Task| {
        !is_orphan(task)
            && task
                .depends_on
                .iter()
                .all(|id| status.get(id.as_str()) == Some(&Status::Completed))
    };
    let parts_to_come = tasks
        .iter()
        .filter(|task| !task.status.is_over() && is_free(task));
    let waiting: HashSet<&str> = parts_to_come
        .filter_map(|task| task.parent.as_deref())
        .collect();
    let may_start = |task: &&Task| {
        !task.status.is_over()
            && !running.contains(&task.id)
            && is_free(task)
            && !waiting.contains(task.id.as_str())
    };
    let mut ready: Vec<&Task> = tasks.iter().filter(may_start).collect();
    ready.sort_by_key(|task| (task.priority, task.status == Status::Pending));
    ready
}

/// What is wrong with a queue as a whole, if anything.
pub fn queue_fault(tasks: &[Task]) -> Option<String> {
    fault(
        tasks
            .iter()
            .map(|task| (task.id.as_str(), &task.depends_on[..])),
    )
}

/// A duplicate id, an unknown dependency or a cycle among `(id, dependencies)`, if there is one.
pub fn fault<'a>(graph: impl IntoIterator<Item = (&'a str, &'a [String])>) -> Option<String> {
    let graph: Vec<(&str, &[String])> = graph.into_iter().collect();
    let mut places = HashMap::new();
    for (place, (id, _)) in graph.iter().enumerate() {
        if places.insert(*id, place).is_some() {
            return Some(format!("the id `{id}` is used twice"));
        }
    }
    // Depth first, without recursion: a chain may be as long as the queue.
    let (mut finished, mut on_path) = (vec![false; graph.len()], vec![false; graph.len()]);
    for start in 0..graph.len() {
        let mut path = vec![(start, graph[start].1.iter())];
        while let Some((place, needs)) = path.last_mut() {
            on_path[*place] = true;
            let Some(need) = needs.next().filter(|_| !finished[*place]) else {
                (finished[*place], on_path[*place]) = (true, false);
                path.pop();
                continue;
            };
            match places.get(need.as_str()) {
                None => {
                    return Some(format!(
                        "`{}` depends on `{need}`, and there is no such task",
                        graph[*place].0
                    ));
                }
                Some(next) if on_path[*next] => {
                    let cycle = path
                        .iter()
                        .map(|(place, _)| graph[*place].0)
                        .skip_while(|id| id != need);
                    return Some(format!(
                        "the dependencies form a cycle: {} → {need}",
                        cycle.collect::<Vec<_>>().join(" → ")
                    ));
                }
                Some(next) => path.push((*next, graph[*next].1.iter())),
            }
        }
    }
    None
}
