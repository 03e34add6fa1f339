//! What a job remembers from loop to loop, and from run to run.

mod fold;

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Time;
use super::breaker::{Breaker, Opened, Tally};
use super::budget::Spent;
use super::check::{Baseline, Check};
use super::claims::Claims;
use super::errors::Errors;
use super::event::{
    Blockage, CallStart, Cut, Facts, Finish, Hook, Merge, Objection, Refused, Rejection, Review,
    Subtask,
};
use super::failure::Failure;
use super::outcome::{Ending, Outcome, Reason};
use super::proof::{self, Findings, Inquiry, Ledger, Trial, Weighing};
use super::retry::Streak;
use super::session::{Session, SessionEnd};
use super::steering::Inbox;
use super::tasks::{Phase, Status};
use super::tools::{Activity, Denial};
use super::wait::Wait;

/// A trial on old code may take this many times as long as the last check, since it may have to
/// build what that found built. It always gets the least time.
const TRIAL_SLOWDOWN: f64 = 20.0;
const LEAST_TRIAL_TIME: Duration = Duration::from_mins(2);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct JobState {
    // The job as a whole.
    pub parent: Option<String>,
    /// Names the folder that it works in. Suspects are kept under this name.
    pub workspace: String,
    /// The tree from before its work.
    pub base: String,
    /// Whether a call has changed the project's files, and the change stands.
    pub changed: bool,
    /// Whether the plan had items when it was last seen.
    pub has_items: bool,
    pub spent: Spent,
    /// The time that it has spent in calls and checks.
    pub busy_seconds: f64,
    /// How it last ended, until it is started again.
    pub ending: Option<Ending>,
    /// Whether a question of its own has an answer that no start has taken up yet.
    pub is_answered: bool,

    // The step that has started and not ended.
    pub call: Option<OpenCall>,
    pub open_step: Option<OpenStep>,
    /// Whether that step was open already when the job was started, so that nobody is doing it.
    pub is_cut_off: bool,
    /// What holds only until the job is started again.
    pub sitting: Sitting,

    // The breaker.
    pub tally: Tally,
    pub opened: Option<Opened>,
    pub opens: u32,
    pub last_progress_loop: u64,
    /// The latest loop, until the breaker has counted it.
    pub unjudged: Option<UnjudgedLoop>,

    // The gate.
    pub claims: Claims,
    pub refusals: u32,
    /// Why the latest loop's proposal was refused.
    pub refused: Option<Refused>,
    pub failed_reviews: u32,
    pub ledger: Ledger,
    /// The causes of the endings that a person has overruled.
    pub overruled: Vec<Reason>,
    /// The finish that has landed. All that is left is to end the job.
    pub landed: Option<Finish>,

    // Its commits, if each item gets one.
    /// The items that have been ticked since the last commit.
    pub ticks_to_commit: Vec<String>,
    pub has_item_commits: bool,

    // The check.
    /// A digest of the check's commands.
    pub checks: u64,
    pub baseline: Option<Baseline>,
    pub check: Option<Check>,
    /// Whether the worker has yet to see `check`.
    pub check_is_news: bool,
    /// The untracked files that this job's checks wrote.
    pub check_artifacts: BTreeSet<String>,

    // The worker.
    pub session: Option<Session>,
    /// Why the session must end before the next call, if it must.
    pub session_ends: Option<SessionEnd>,
    /// Whether a person asked for a new session while a run was under way.
    pub handover_asked: bool,
    pub streak: Streak,
    pub backoff: Option<Wait>,
    pub inbox: Inbox,
    /// Whether the worker has read a message in a loop that has not come to its own end.
    pub is_acting_on_a_message: bool,

    // What the latest loops left.
    /// Their summaries, oldest first.
    pub recent: VecDeque<String>,
    /// The start of the final message of each of many more loops, for a reviewer.
    pub story: VecDeque<String>,
    pub message: String,
    pub errors: Errors,
    pub denials: Vec<Denial>,
    pub cut: Option<Cut>,
    /// The tool call that the worker kept repeating.
    pub looped_on: Option<String>,

    pub split: Split,
}

/// What a job knows from one start to the next. Each start begins with none of it, since anything
/// may have happened in between.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sitting {
    /// The project's files, unless something may have changed them since they were observed.
    pub facts: Option<Facts>,
    pub observed_at: Time,
    /// The status that the source was last told.
    pub status: Option<Status>,
    /// The state of the breaker that the user was last told.
    pub announced_breaker: Breaker,
    pub stage: LoopStage,
    /// Whether the latest check ran after the latest loop.
    pub is_checked: bool,
    /// The review of the work as the latest loop left it.
    pub review: Option<Review>,
    /// The trials of the work as the latest loop left it.
    pub inquiry: Inquiry,
    /// What came of taking in the base, for the work as the latest loop left it.
    pub merge: Option<Merge>,
    /// Why the work, as the latest loop left it, cannot be committed.
    pub objection: Option<Objection>,
    /// How often the user's git hooks have changed that work.
    pub rewrites_by_hooks: u32,
    /// Why the finished work cannot land.
    pub blockage: Option<Blockage>,
    /// The check in the user's checkout that has shown the job's worktree to lack something.
    pub unfit_beside: Option<Check>,
    /// The hook that the latest event calls for.
    pub hook_due: Option<Hook>,
    /// What `before_loop` printed for the coming loop, once it has run.
    pub before_loop_output: Option<String>,
    /// Whether a call has started since the job started or last waited.
    pub has_called: bool,
    /// The unusable answers to the question that is being asked.
    pub rejections: Vec<Rejection>,
    /// The accepted answer that is the job's result.
    pub answer: Option<String>,
    /// The failed call after which no other is to be made.
    pub gave_up: Option<(Failure, CallStart)>,
}

/// Where a job stands between two loops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum LoopStage {
    /// The gate has yet to look at the work. A start begins here too, since a finish may stand
    /// already.
    #[default]
    AtTheGate,
    /// The gate has just refused a finish.
    Refused,
    /// The breaker has just counted the loop.
    Judged,
    /// The next loop has begun.
    Calling,
}

/// A step other than a call that has started and not ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum OpenStep {
    Check,
    Trial,
    Hook,
    Merge,
    Commit,
    Landing(Finish),
}

/// A call that has started and not ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenCall {
    pub start: CallStart,
    pub began: Time,
    pub activity: Activity,
    pub denials: Vec<Denial>,
    pub transcript: Option<String>,
    /// When the guard against tool loops asked the CLI to end the call.
    pub looping: Option<Time>,
}

/// What the breaker must know of a loop.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct UnjudgedLoop {
    pub message_bytes: usize,
    pub changed_files: bool,
    pub was_handover: bool,
}

/// How far a task that is split into subtasks has got.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Split {
    pub phase: Option<Phase>,
    /// What the research found.
    pub findings: String,
    /// The next round of subtasks, until the source has them.
    pub planned: Option<Vec<Subtask>>,
    /// The latest round of subtasks that the source was given.
    pub subtasks: Vec<Subtask>,
    /// The trees around the work of each finished subtask.
    pub work: Vec<(String, String)>,
    /// How those subtasks were proven.
    pub tally: proof::Tally,
    /// The rounds that were made to close gaps, since the task was last started afresh.
    pub refinements: u32,
    /// Whether the job has had a loop of its own since the latest round.
    pub has_own_loop: bool,
}

impl JobState {
    /// Returns whether the job has ended for lack of an answer that has come since.
    pub fn can_go_on_with_an_answer(&self) -> bool {
        let is_stuck = |ending: &Ending| ending.outcome == Outcome::Stuck;
        self.is_answered && self.ending.as_ref().is_some_and(is_stuck)
    }

    /// Returns the latest check, if it ran after the latest loop and on the files as they are.
    pub fn current_check(&self) -> Option<&Check> {
        let facts = self.sitting.facts.as_ref()?;
        let check = self.check.as_ref()?;
        let is_current = self.sitting.is_checked && check.tree == facts.tree;
        is_current.then_some(check)
    }

    /// Returns what the trials of the work as it is have shown, once they are weighed.
    pub fn findings(&self) -> Option<&Findings> {
        match &self.sitting.inquiry.weighing {
            Some(Weighing::Found(findings)) => Some(findings),
            _ => None,
        }
    }

    /// Returns the findings, with what the trials after the last weighing have added.
    pub fn whole_findings(&self) -> Option<Findings> {
        Some(Findings {
            pins: self.sitting.inquiry.pins().cloned().collect(),
            flaky: self.ledger.flaky.iter().cloned().collect(),
            ..self.findings()?.clone()
        })
    }

    /// Returns how long a trial may take, if that may be less than a check may.
    ///
    /// Old code may well hang where the new does not, and that must not hold the files for long.
    pub fn time_for(&self, trial: Trial, proof_time: Duration) -> Option<Duration> {
        let seconds = self.check.as_ref().map_or(0.0, |last| last.summary.seconds);
        let ample = Duration::from_secs_f64(seconds * TRIAL_SLOWDOWN).max(LEAST_TRIAL_TIME);
        let spent = Duration::from_secs_f64(self.sitting.inquiry.seconds_spent_on_pins());
        match trial {
            Trial::Noticed => Some(ample),
            Trial::Pinned(_) => Some(ample.min(proof_time.saturating_sub(spent))),
            Trial::Old | Trial::Kept | Trial::Held(_) | Trial::Finish(_) | Trial::Holdout => None,
        }
    }

    /// Returns the call that is under way, if the worker may change files in it.
    pub fn loop_under_way(&self) -> Option<&OpenCall> {
        self.call.as_ref().filter(|call| call.start.is_loop())
    }
}
