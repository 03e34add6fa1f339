//! What the events about a whole run hold.

use serde::{Deserialize, Serialize};

use crate::policy::budget::{Caps, Spent};
use crate::policy::limiter::Rate;
use crate::policy::outcome::Ending;
use crate::policy::plan::Count;
use crate::policy::proof::Rigour;
use crate::policy::quota::QuotaRules;

/// What a run works on. Views show it; the loop never asks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Plan,
    /// The items of a plan, each as a task.
    Items,
    Goal,
    Queue,
    Bus,
    /// The issues of a forge, or a pull request that is seen through.
    Issues,
    /// Ralph asks the worker something, as in an import.
    Question,
}

impl Mode {
    pub fn has_tasks(self) -> bool {
        matches!(self, Self::Items | Self::Queue | Self::Bus | Self::Issues)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunStart {
    pub pid: u32,
    /// Marks the run's processes, so that the next start can end any that outlive it.
    pub token: String,
    /// Whether this start carries on a run that died, under the same number.
    pub continued: bool,
    pub mode: Mode,
    pub project: String,
    pub worker: String,
    pub model: Option<String>,
    pub verify: Vec<String>,
    #[serde(default)]
    pub proof: Rigour,
    pub sandbox: bool,
    /// The branch on which the work waits for `ralph merge`, if the run has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The plan that it works, unless that is Ralph's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan_file: Option<String>,
    pub plan: Count,
    pub caps: Caps,
    pub rate: Rate,
    #[serde(default)]
    pub quota: QuotaRules,
    /// How long it waits for an answer, when no other work can go on.
    #[serde(default)]
    pub answer_timeout_secs: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunEnd {
    #[serde(flatten)]
    pub ending: Ending,
    pub spent: Spent,
    pub seconds: f64,
    pub files_changed: usize,
}
