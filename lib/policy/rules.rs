//! All that sets one job apart from another, as data.
//!
//! A plan, a goal, a queued task and a task of the bus differ only in these values. Their sources
//! fill them in, and they stay fixed until the job is started again.

use std::time::Duration;

use super::budget::Caps;
use super::claims::Patience;
use super::event::Hook;
use super::proof::Rigour;

#[derive(Clone, Debug)]
pub struct Rules {
    /// The job's id.
    pub job: String,
    /// The name of its worker.
    pub worker: String,
    pub work: Work,

    // What a finish needs.
    pub patience: Patience,
    /// Whether a job that has no plan looks done only once it has changed a file.
    pub must_change_files: bool,
    /// Whether it asks for a change, so that it lacks a witness if it ends without one.
    pub is_a_change: bool,
    pub has_check: bool,
    /// Whether a check that was red before the work may stay red, if it shows no new error.
    pub excuses_old_errors: bool,
    pub proof: Rigour,
    /// The time for the trials that only inform.
    pub proof_time: Duration,
    pub has_holdout: bool,
    pub needs_review: bool,
    /// Whether the work is done on a branch of its own, which must take in the base to land.
    pub takes_in_base: bool,
    /// Whether it also takes in the base at its start, so that the worker meets the conflicts.
    pub starts_with_the_base: bool,
    /// Whether the work is done in a worktree, which may lack something that the checkout has.
    pub is_in_a_worktree: bool,
    /// Whether each item gets a commit when it is ticked.
    pub commits_items: bool,

    // When to give up.
    pub refusals: Refusals,
    /// The most retries, failed reviews, and rounds of refinement.
    pub max_retries: u32,
    /// The job's own caps, besides those of the run.
    pub caps: Caps,
    /// The time that the job may spend in calls and checks.
    pub max_busy_time: Option<Duration>,
    pub cooldown: Duration,
    pub auto_reset_circuit: bool,
    pub failures: Failures,
    /// A subtask that has failed, and so fails this task.
    pub failed_part: Option<String>,

    // How it calls the worker.
    pub call_timeout: Duration,
    /// Whether its calls may count against a subscription's quota.
    pub has_quota: bool,
    /// How long a session lasts. With `None`, each loop has a new one.
    pub session_expiry: Option<Duration>,
    /// How many jobs may run side by side, and so share the run's dollars.
    pub lanes: usize,
    /// Whether the worker may end the job to wait for a person's approval.
    pub may_ask_approval: bool,

    // What it does between loops.
    pub checks_each_loop: bool,
    /// The user's hooks that are set.
    pub hooks: Vec<Hook>,
    /// Whether the source is told of each change of the task's status.
    pub reports_status: bool,
}

/// How a job gets its work done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Work {
    /// The worker does it, loop after loop.
    Loops,
    /// It is split into subtasks, which are jobs of their own.
    Split(Orchestration),
    /// There is only a question for the worker to answer.
    Question,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Orchestration {
    /// Whether the worker studies the project before it splits the work.
    pub researches: bool,
    /// Whether the worker joins the subtasks' results into one answer.
    pub joins_results: bool,
    pub parts: Parts,
}

/// How a task's subtasks stand with its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parts {
    NotMade,
    UnderWay,
    /// No more results will come.
    Over {
        incomplete: usize,
    },
}

/// What a refused finish counts against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusals {
    CountForTheBreaker,
    UseUpRetries,
}

/// What a job's failure means for the rest of the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Failures {
    pub own_errors: OwnErrors,
    /// Whether a failed job is over for good. Otherwise it can be tried again, afresh.
    pub are_final: bool,
}

/// Which errors fail only the job that meets them. Any other ends the whole run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OwnErrors {
    #[default]
    None,
    /// Those of its worker, since no other job uses that worker or that model.
    OfItsWorker,
    All,
}
