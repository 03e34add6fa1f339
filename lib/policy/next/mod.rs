//! A job's whole life, as one pure function.
//!
//! [`next`] asks a list of questions in order, and the first that has a step to offer wins. It
//! keeps nothing between two calls: the driver does the step and appends what happened, and that
//! changes the answer. So a restart is just one more call of `next`.

mod calling;
mod finishing;
mod judging;
mod orchestrating;
mod proving;
#[cfg(test)]
mod tests;
mod watching;

pub use self::calling::plan_call;
use super::Time;
use super::check::Occasion;
use super::conclusion::{Conclusion, End};
use super::event::{Event, Facts, Hook};
use super::failure::Kind;
use super::job::JobState;
use super::rules::{Rules, Work};
use super::state::State;
use super::step::Step;
use super::tasks::{Phase, Status};

/// Returns what the job with these rules must do now.
pub fn next(state: &State, rules: &Rules, now: Time) -> Step {
    let Some(job) = state.running_job(&rules.job) else {
        return start(state, rules);
    };
    if job.is_cut_off {
        return Step::Recover;
    }
    if job.call.is_some() || job.open_step.is_some() {
        return watching::watch(state, job, rules, now);
    }
    if let Some(end) = settled_end(state, job, rules) {
        return Step::End(end);
    }
    if let Some(step) = catch_up(state, job, rules, now) {
        return step;
    }
    let Some(facts) = &job.sitting.facts else {
        return Step::Observe;
    };

    let at = Situation {
        state,
        job,
        facts,
        rules,
        now,
    };
    judging::refuse_a_start_while_open(at)
        .or_else(|| learn_the_baseline(at))
        .or_else(|| wait_for_approval(at))
        .or_else(|| commit_ticked_items(at))
        .or_else(|| orchestrating::split_or_hand_out(at))
        .or_else(|| finishing::try_to_finish(at))
        .or_else(|| finishing::follow_up_a_refusal(at))
        .or_else(|| judging::judge_the_loop(at))
        .or_else(|| judging::obey_the_breaker(at))
        .unwrap_or_else(|| calling::call(at))
}

/// All that a decision may look at, between two steps of a job.
#[derive(Clone, Copy)]
struct Situation<'a> {
    state: &'a State,
    job: &'a JobState,
    facts: &'a Facts,
    rules: &'a Rules,
    now: Time,
}

impl Situation<'_> {
    fn end(self, conclusion: Conclusion) -> Step {
        Step::End(End::new(conclusion, self.rules.failures))
    }

    /// Returns `step` if no other job has the turn to merge, and otherwise waits for that job.
    fn in_turn(self, step: Step) -> Step {
        match &self.state.run.merge_turn {
            Some(holder) if *holder != self.rules.job => Step::Wait(None),
            _ => step,
        }
    }
}

/// A task that is started again after it has failed gets a fresh count of everything.
fn start(state: &State, rules: &Rules) -> Step {
    let job = state.jobs.get(&rules.job);
    let ending = job.and_then(|job| job.ending.as_ref());
    let has_failed = ending.is_some_and(|ending| Status::after(ending).has_failed());
    Step::Start {
        afresh: rules.reports_status && has_failed,
    }
}

/// Returns the end of a job for which nothing is left to decide.
fn settled_end(state: &State, job: &JobState, rules: &Rules) -> Option<End> {
    let conclusion = if let Some(finish) = &job.landed {
        match &rules.work {
            Work::Split(split) if split.joins_results => Conclusion::Joined(finish.pass),
            _ => Conclusion::Finished(finish.pass),
        }
    } else if job.sitting.blockage.is_some() {
        Conclusion::WaitsToLand
    } else if job.sitting.unfit_beside.is_some() {
        Conclusion::WorktreeUnfit
    } else if let Some((failure, call)) = &job.sitting.gave_up {
        match (call.phase, failure.kind) {
            // A reviewer that fails is no pass, but the work may well be sound.
            (Some(Phase::Verify), Kind::Unknown) => Conclusion::ReviewerFailed,
            (_, kind) => Conclusion::CallsFail(kind),
        }
    } else if state.run.must_stop_now() {
        return Some(End::interrupted(rules.failures));
    } else {
        Conclusion::PartFailed(rules.failed_part.clone()?)
    };
    Some(End::new(conclusion, rules.failures))
}

/// Returns the step that the latest event calls for, whatever the files hold.
fn catch_up(state: &State, job: &JobState, rules: &Rules, now: Time) -> Option<Step> {
    if state.is_ahead_of(now) {
        return Some(Step::record(Event::ClockSetBack));
    }
    if rules.reports_status && job.sitting.status.is_none() {
        return Some(Step::Mark(Status::InProgress));
    }
    let hook: Hook = job.sitting.hook_due?;
    rules.hooks.contains(&hook).then_some(Step::Hook(hook))
}

/// Runs the check once before the job's first call.
fn learn_the_baseline(at: Situation) -> Option<Step> {
    if !at.rules.has_check {
        return None;
    }
    let Some(baseline) = &at.job.baseline else {
        return Some(Step::Check(Occasion::First));
    };
    // A worktree lacks the files that git ignores, so a check may be red only there. Such a
    // failure must excuse nothing, and only the user's checkout can show it for what it is.
    let needs_confirming = at.rules.is_in_a_worktree && !baseline.red.is_empty();
    if needs_confirming && !baseline.is_confirmed {
        return Some(at.in_turn(Step::Check(Occasion::Checkout)));
    }
    None
}

fn wait_for_approval(at: Situation) -> Option<Step> {
    let has_just_asked = at.job.unjudged.is_some() && at.job.claims.last.needs_approval;
    if at.rules.may_ask_approval && has_just_asked {
        return Some(at.end(Conclusion::NeedsApproval));
    }
    None
}

/// After an objection the worker gets a loop, and then the commit is tried again.
fn commit_ticked_items(at: Situation) -> Option<Step> {
    let is_due = !at.job.ticks_to_commit.is_empty() && at.job.sitting.objection.is_none();
    (at.rules.commits_items && is_due).then_some(Step::CommitItems)
}
