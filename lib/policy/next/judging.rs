//! Counts each loop for the breaker, and does what the breaker then says.

use super::Situation;
use crate::policy::Time;
use crate::policy::breaker::{Breaker, Judgement, Lift, Opened};
use crate::policy::check::Occasion;
use crate::policy::conclusion::{Conclusion, Stuck};
use crate::policy::errors::Errors;
use crate::policy::event::{Cut, Event, Refused};
use crate::policy::gate::Refusal;
use crate::policy::job::{JobState, LoopStage};
use crate::policy::rules::Refusals;
use crate::policy::steering::Stage;
use crate::policy::step::Step;

/// A start while the breaker is open makes no call, unless something has changed.
pub(super) fn refuse_a_start_while_open(at: Situation) -> Option<Step> {
    let Situation { job, rules, .. } = at;
    if job.tally.breaker() != Breaker::Open || job.sitting.stage == LoopStage::Judged {
        return None;
    }
    if rules.auto_reset_circuit {
        return Some(Step::record(Event::CircuitReset));
    }
    if job.inbox.has(Stage::Waiting) {
        return Some(Step::LiftBreaker(Lift::MessageWaits));
    }
    let fingerprint = at.facts.fingerprint.unwrap_or_default();
    // If Ralph died just as the breaker opened, that moment was not recorded.
    let opened = job.opened.unwrap_or(Opened {
        at: at.now,
        fingerprint,
    });
    Some(match opened.lift(at.now, rules.cooldown, fingerprint) {
        Some(lift) => Step::LiftBreaker(lift),
        None => stuck(at, Some(opened.at + rules.cooldown)),
    })
}

/// Has the breaker count the latest loop, after the check that `verify_each_loop` asks for.
pub(super) fn judge_the_loop(at: Situation) -> Option<Step> {
    let Situation { job, rules, .. } = at;
    let ended = job.unjudged?;
    let was_broken_off = job.cut.is_some_and(Cut::is_by_a_person);
    let wants_feedback = rules.checks_each_loop && rules.has_check && ended.changed_files;
    if wants_feedback && !was_broken_off && job.current_check().is_none() {
        return Some(Step::Check(Occasion::Feedback));
    }

    // A loop that was cut off has no final message, so `message` is an earlier loop's.
    let mut errors = match job.cut {
        None => Errors::of(&job.message),
        Some(_) => Errors::default(),
    };
    let was_cut_by_a_cap = matches!(job.cut, Some(Cut::Budget | Cut::Overage));
    let has_asked = job.claims.last.asked.is_some();
    let mut excused = ended.was_handover || was_broken_off || was_cut_by_a_cap || has_asked;
    if let Some(refused) = &job.refused
        && job.cut.is_none()
    {
        errors = errors.union(&errors_of_refusal(refused, job));
        excused |= rules.refusals == Refusals::UseUpRetries;
    }
    Some(Step::record(Event::LoopJudged(Judgement {
        errors,
        output: ended.message_bytes,
        excused,
    })))
}

fn errors_of_refusal(refused: &Refused, job: &JobState) -> Errors {
    let mut errors = Errors::default();
    match (refused.refusal, &job.check) {
        (Refusal::FailedCheck, Some(check)) => errors = check.errors.clone(),
        (Refusal::OpenItems, _) => errors.add_refusal("open_items"),
        (Refusal::Suspects, _) => errors.add_refusal("suspects"),
        (Refusal::Review, _) => errors.add_refusal("review"),
        (Refusal::Commit, _) => errors.add_refusal("commit"),
        (Refusal::Holdout, _) => errors.add_refusal("holdout"),
        _ => {}
    }
    errors
}

/// Ends a job that the latest loop has shown to be stuck.
pub(super) fn obey_the_breaker(at: Situation) -> Option<Step> {
    let job = at.job;
    let has_just_been_judged = job.sitting.stage == LoopStage::Judged;
    let breaker = job.tally.breaker();
    // A message that waits may be just what a blocked worker needs.
    let is_blocked = job.claims.is_blocked() && !job.inbox.has(Stage::Waiting);

    if has_just_been_judged && needs_an_answer(at) {
        return Some(at.end(Conclusion::NeedsAnswer));
    }
    if has_just_been_judged && is_blocked && breaker != Breaker::Open {
        return Some(stuck(at, None));
    }
    if breaker != job.sitting.announced_breaker {
        return Some(Step::AnnounceBreaker);
    }
    if let Some(reason) = job.session_ends {
        return Some(Step::record(Event::SessionEnded { reason }));
    }
    (breaker == Breaker::Open).then(|| stuck(at, None))
}

/// Returns whether the job has no work left but what its open questions hold up.
fn needs_an_answer(at: Situation) -> bool {
    let job = at.job;
    let questions = at.state.questions.of(&at.rules.job).count();
    // Each question is taken to hold up one item, until the worker shows that it holds up more.
    let has_other_work = at.facts.plan.open() > questions && !job.claims.is_blocked();
    questions > 0 && job.claims.says_blocked() && !has_other_work && !job.inbox.has(Stage::Waiting)
}

fn stuck(at: Situation, refused_until: Option<Time>) -> Step {
    at.end(Conclusion::Stuck(Stuck {
        is_blocked: at.job.claims.is_blocked(),
        was_denied: !at.job.denials.is_empty(),
        refused_until,
    }))
}
