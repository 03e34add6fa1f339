//! Everything that can happen. Events are stored as JSON and printed by `--json`, so a field, once released, keeps
//! its name and meaning; a new one needs `#[serde(default)]`, and a new event a new journal version.

use serde::{Deserialize, Serialize};

use crate::policy::Time;
use crate::policy::admission::Wait;
use crate::policy::breaker::{Breaker, Thresholds};
use crate::policy::budget::{Caps, Spent, Usage};
use crate::policy::effort::Effort;
use crate::policy::errors::Errors;
use crate::policy::failure::Failure;
use crate::policy::gate::{Checked, Proposal, Refusal};
use crate::policy::limiter::Rate;
use crate::policy::outcome::Ending;
use crate::policy::plan::{Count, Edits};
use crate::policy::retry::Remedy;
use crate::policy::session::Session;
use crate::policy::signals::Signals;
use crate::policy::steering::Delivery;
use crate::policy::suspects::{Suspect, Target};
use crate::policy::tasks::{Phase, Status};
use crate::policy::tools::{Denial, Tool};

/// The job that works a project's plan.
pub const MAIN: &str = "main";
/// In place of a job: the event concerns the whole run.
pub const RUN: &str = "";

#[derive(Clone, Debug, Serialize)]
pub struct Record {
    pub seq: i64,
    pub at: Time,
    pub run: i64,
    pub job: String,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    RunStarted(RunStart),
    RunEnded(RunEnd),
    Notice {
        warning: bool,
        text: String,
    },
    JobStarted(JobStart),
    JobEnded(JobEnd),
    /// What the bash tool left: its session, and its calls of this hour.
    Adopted {
        session: Option<Session>,
        calls: u32,
    },

    CheckStarted {
        occasion: Occasion,
        command: String,
    },
    CheckEnded(Check),
    CallStarted(CallStart),
    HooksHeard {
        transcript: Option<String>,
    },
    ToolStarted(Tool),
    ToolEnded {
        id: String,
        outcome: u64,
    },
    /// By a guard rail or the user's hook. Older CLIs leave these out of their result.
    ToolDenied(Denial),
    ToolLoop {
        tool: String,
        repeats: usize,
        ends_call: bool,
    },
    /// `remedy` is absent for a call that was under way when Ralph died.
    CallFailed {
        failure: Failure,
        remedy: Option<Remedy>,
        call: CallEnd,
    },
    /// A read-only call gave its answer.
    Answered {
        phase: Phase,
        call: CallEnd,
    },
    LoopEnded(Loop),
    Refused(Refused),
    LoopJudged {
        errors: Errors,
        output: usize,
        excused: bool,
    },
    BreakerChanged {
        to: Breaker,
        reason: String,
    },
    /// A start may try again, though the breaker was open.
    BreakerLifted {
        reason: String,
    },
    SuspectsChanged {
        suspects: Vec<Suspect>,
    },
    SessionEnded {
        reason: String,
    },
    WaitStarted(Wait),
    WaitEnded,

    /// `live`: a run was there to take it.
    MessageSent {
        text: String,
        mode: Delivery,
        task: Option<String>,
        live: bool,
    },
    MessagesDelivered {
        ids: Vec<i64>,
    },
    EffortSet {
        effort: Effort,
    },
    Paused,
    Resumed,
    StopAsked {
        now: bool,
    },
    Accepted,
    CircuitReset,
    HandoverAsked,

    TaskChanged {
        title: String,
        status: Status,
    },
    /// `findings` is what the phase before it wrote down.
    PhaseStarted {
        phase: Phase,
        findings: Option<String>,
    },
    /// A complex task's next round of subtasks is decided.
    Delegated {
        subtasks: Vec<Subtask>,
    },
    Reviewed {
        passed: bool,
        explanations: Vec<String>,
        gaps: Vec<String>,
    },
    Merged {
        branch: String,
        commit: String,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Plan,
    Goal,
    Queue,
    Bus,
    /// Ralph asks the worker something, as in an import.
    Question,
}

impl Mode {
    pub fn has_tasks(self) -> bool {
        matches!(self, Self::Queue | Self::Bus)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunStart {
    pub pid: u32,
    /// Marks the run's processes, so that the next start can end any that outlive it.
    pub token: String,
    /// It carries on a run that died, under the same number.
    pub continued: bool,
    pub mode: Mode,
    pub project: String,
    pub worker: String,
    pub model: Option<String>,
    pub verify: Vec<String>,
    pub sandbox: bool,
    pub plan: Count,
    pub caps: Caps,
    pub rate: Rate,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunEnd {
    #[serde(flatten)]
    pub ending: Ending,
    pub spent: Spent,
    pub seconds: f64,
    pub files_changed: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct JobStart {
    pub title: String,
    pub worker: String,
    pub parent: Option<String>,
    /// The tree from before the job's work, and the checkpoint that holds the tree of this start.
    pub base: String,
    pub checkpoint: Option<u64>,
    pub thresholds: Thresholds,
    /// A digest of the check's commands, and what they run.
    pub checks: u64,
    pub targets: Vec<Target>,
    pub plan: Count,
    /// A task that failed is being tried again, with its counts at zero.
    pub afresh: bool,
    pub refusals: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobEnd {
    pub title: String,
    #[serde(flatten)]
    pub ending: Ending,
    /// The worker's last message.
    pub result: String,
    pub spent: Spent,
    /// The trees between which the job's own work lies.
    pub work: (String, String),
    pub files_changed: usize,
    pub open_items: Vec<String>,
    /// Digests of the prompt and `specs/`, and of all that a user might change to lift the breaker.
    pub request: u64,
    pub world: u64,
    /// The job is over for good, and its counts go.
    pub closed: bool,
}

impl JobEnd {
    /// For a task that could not even start.
    pub fn unstarted(title: &str, ending: Ending) -> Self {
        let (result, spent, work, open_items) = Default::default();
        Self {
            title: title.into(),
            ending,
            result,
            spent,
            work,
            files_changed: 0,
            open_items,
            request: 0,
            world: 0,
            closed: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    First,
    Proposal(Proposal),
    Feedback,
    /// On the tree that tasks left behind.
    Whole,
    /// `worktree_setup`, which is run as a check is but judges nothing.
    Setup,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    pub occasion: Occasion,
    pub result: Checked,
    /// The command that failed, or all of them.
    pub command: String,
    /// `None`: it ran out of time.
    pub exit_code: Option<i32>,
    pub seconds: f64,
    pub log: String,
    pub output: String,
    pub errors: Errors,
    /// The errors of each of the project's commands that failed.
    pub red: Vec<(String, Errors)>,
    /// The untracked files that it wrote.
    pub litter: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CallStart {
    /// The loop that this call will be, unless it fails or is one of a read-only `phase`.
    pub number: u64,
    pub phase: Option<Phase>,
    pub worker: String,
    pub model: Option<String>,
    pub session: String,
    pub resumed: bool,
    pub handover: bool,
    pub messages: Vec<i64>,
    pub tree: String,
    pub stdout: String,
    pub stderr: String,
}

/// Why Ralph ended a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cut {
    Timeout,
    Idle,
    ToolLoop,
    Budget,
    Interrupt,
    Stop,
}

impl Cut {
    pub fn by_a_person(self) -> bool {
        matches!(self, Self::Interrupt | Self::Stop)
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Timeout => "cut off at `timeout`",
            Self::Idle => "cut off at `idle_timeout`, having gone silent",
            Self::ToolLoop => "cut off for repeating one tool call, with the same result each time",
            Self::Budget => "cut off when time ran out",
            Self::Interrupt => "interrupted by a message",
            Self::Stop => "stopped on request",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CallEnd {
    pub seconds: f64,
    pub usage: Usage,
    /// The job's session from here on.
    pub session: Option<Session>,
    pub observed: Option<Observed>,
}

/// What a call did to the project.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Observed {
    pub trees: (String, String),
    /// Digests of the project's work before and after.
    pub states: (u64, u64),
    pub files_changed: usize,
    /// The first of them.
    pub files: Vec<String>,
    pub plan: Count,
    pub edits: Edits,
    /// All that stand.
    pub suspects: Vec<Suspect>,
    pub checkpoint: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Loop {
    pub number: u64,
    #[serde(flatten)]
    pub call: CallEnd,
    pub summary: String,
    /// The final message, without its status block.
    pub message: String,
    pub signals: Signals,
    pub denials: Vec<Denial>,
    pub cut: Option<Cut>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refused {
    pub refusal: Refusal,
    pub reason: String,
    pub details: Vec<String>,
    /// It uses up one of a task's `max_retries`.
    pub counts: bool,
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
