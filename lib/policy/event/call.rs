//! What the events about a call hold.

use serde::{Deserialize, Serialize};

use crate::policy::budget::Usage;
use crate::policy::plan::{Count, Edits};
use crate::policy::quota::Standing;
use crate::policy::session::Session;
use crate::policy::signals::Signals;
use crate::policy::suspects::Suspect;
use crate::policy::tasks::Phase;
use crate::policy::tools::Denial;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CallStart {
    /// The loop that this call will be, unless it fails or is read-only.
    pub number: u64,
    /// What a read-only call is for. It is `None` for a loop.
    pub phase: Option<Phase>,
    pub worker: String,
    pub model: Option<String>,
    pub session: String,
    pub resumed: bool,
    /// Whether the worker is asked for its hand-over notes.
    pub handover: bool,
    /// The ids of the person's messages that the call carries.
    pub messages: Vec<i64>,
    /// The dollars that the call may spend. No other call gets them until it ends.
    #[serde(default)]
    pub allowance: Option<f64>,
    /// The project's files before the call.
    pub tree: String,
    pub stdout: String,
    pub stderr: String,
}

impl CallStart {
    /// Returns whether the worker may change files in this call.
    pub fn is_loop(&self) -> bool {
        self.phase.is_none()
    }
}

/// Why Ralph ended a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cut {
    Timeout,
    Idle,
    ToolLoop,
    /// The run's time, or the task's, ran out.
    Budget,
    /// The account has gone on to paid overage.
    Overage,
    Interrupt,
    Stop,
}

impl Cut {
    pub(crate) fn is_by_a_person(self) -> bool {
        matches!(self, Self::Interrupt | Self::Stop)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CallEnd {
    pub seconds: f64,
    pub usage: Usage,
    /// The job's session from here on.
    pub session: Option<Session>,
    /// It is `None` for a read-only call.
    pub observed: Option<Observed>,
}

/// What a call did to the project.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Observed {
    /// The project's files before and after the call.
    pub trees: (String, String),
    /// Digests of the job's work before and after the call. Zero means no work at all.
    #[serde(rename = "states")]
    pub fingerprints: (u64, u64),
    pub files_changed: usize,
    /// The first of the changed files.
    pub files: Vec<String>,
    pub plan: Count,
    pub edits: Edits,
    /// All the suspects that stand in the job's workspace.
    pub suspects: Vec<Suspect>,
    pub checkpoint: Option<u64>,
}

/// A call in which the worker could work, and that did not fail.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Loop {
    pub number: u64,
    #[serde(flatten)]
    pub call: CallEnd,
    pub summary: String,
    /// The final message, without its status block.
    pub message: String,
    /// The size of the whole final message.
    #[serde(default)]
    pub message_bytes: usize,
    pub signals: Signals,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<String>,
    pub denials: Vec<Denial>,
    pub cut: Option<Cut>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quota: Option<Box<Standing>>,
}

/// An answer that Ralph cannot use.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rejection {
    /// What is wrong with it, in words for the model that gave it.
    pub complaint: String,
    pub answer: String,
}
