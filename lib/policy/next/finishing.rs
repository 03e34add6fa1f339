//! Takes a proposed finish to the gate, and gathers the evidence that the gate asks for.

use super::{Situation, calling, orchestrating, proving};
use crate::policy::check::{Checked, Occasion};
use crate::policy::claims::{Circumstances, Proposal};
use crate::policy::conclusion::Conclusion;
use crate::policy::event::Merge;
use crate::policy::gate::{self, Base, Doubt, Evidence, Refusal, Review, Suspicion, Verdict};
use crate::policy::job::LoopStage;
use crate::policy::outcome::Reason;
use crate::policy::proof::Rigour;
use crate::policy::rules::{Refusals, Work};
use crate::policy::steering::Stage;
use crate::policy::step::{Question, Step};
use crate::policy::tasks::Status;

/// Returns the next step towards a finish, if one is proposed.
pub(super) fn try_to_finish(at: Situation) -> Option<Step> {
    if !is_at_the_gate(at) {
        return None;
    }
    let proposal = proposal(at)?;
    if at.rules.reports_status && at.job.sitting.status != Some(Status::Verifying) {
        return Some(Step::Mark(Status::Verifying));
    }
    Some(match gate::judge(proposal, &evidence(at)) {
        Verdict::NeedsBase => at.in_turn(Step::TakeInBase),
        Verdict::NeedsCheck if is_split(at) => Step::Check(Occasion::Whole),
        Verdict::NeedsCheck => Step::Check(Occasion::Proposal(proposal)),
        Verdict::NeedsTrial(trial) => Step::Trial(trial),
        Verdict::NeedsWeighing => Step::Weigh,
        Verdict::NeedsExcuse => calling::ask(at, Question::Breakage),
        Verdict::NeedsReviewer => calling::ask(at, Question::Review),
        Verdict::NeedsPerson(Doubt::Suspects) => at.end(Conclusion::SuspectsStand),
        Verdict::NeedsPerson(Doubt::Unproven) => at.end(Conclusion::Unproven),
        Verdict::NeedsPerson(Doubt::Holdout) => at.end(Conclusion::HoldoutFails),
        Verdict::Refuse(refusal) => refuse(at, refusal),
        Verdict::Finish(pass) => orchestrating::join_results(at).unwrap_or(Step::Land(pass)),
    })
}

/// Ends a task that a refusal has left without retries, or marks it as back with its worker.
pub(super) fn follow_up_a_refusal(at: Situation) -> Option<Step> {
    let Situation { job, rules, .. } = at;
    // A crash may have come between the refusal and this.
    let is_unanswered = job.unjudged.is_some() && job.refused.is_some() && job.cut.is_none();
    if job.sitting.stage != LoopStage::Refused && !is_unanswered {
        return None;
    }
    if rules.refusals == Refusals::UseUpRetries && job.refusals > rules.max_retries {
        return Some(at.end(Conclusion::OutOfRetries));
    }
    if job.sitting.status == Some(Status::Verifying) {
        return Some(Step::Mark(Status::VerifyRetry));
    }
    None
}

fn is_split(at: Situation) -> bool {
    matches!(at.rules.work, Work::Split(_))
}

fn is_at_the_gate(at: Situation) -> bool {
    // A restart must not use up a second retry for a finish that was refused already.
    let was_refused = at.rules.refusals == Refusals::UseUpRetries && at.job.refused.is_some();
    at.job.sitting.stage == LoopStage::AtTheGate && !was_refused
}

fn proposal(at: Situation) -> Option<Proposal> {
    let Situation { job, rules, .. } = at;
    // For a task that was split, the end of its subtasks is the claim.
    if is_split(at) && !job.split.has_own_loop {
        return Some(Proposal::ProjectComplete);
    }
    let work = Circumstances {
        plan: at.facts.plan,
        changed: job.changed || !rules.must_change_files,
        has_check: rules.has_check,
    };
    let proposal = job.claims.propose(work, rules.patience)?;
    // The ticks of an earlier finish say nothing about a new request, until it has been answered.
    if proposal == Proposal::PlanComplete && at.facts.has_new_request && !has_answered(at) {
        return None;
    }
    Some(proposal)
}

/// Returns whether the worker has answered the request in this run.
fn has_answered(at: Situation) -> bool {
    let job = at.job;
    let has_had_a_loop = at.state.run.loops_of(&at.rules.job) > 0;
    has_had_a_loop && job.cut.is_none() && job.claims.is_an_answer(&job.message)
}

fn evidence(at: Situation) -> Evidence {
    let job = at.job;
    Evidence {
        plan: at.facts.plan,
        check: check(at),
        trials: proving::trials(at),
        pin: proving::next_pin(at),
        holdout: proving::holdout(at),
        suspects: suspicion(at),
        message_waits: job.inbox.has(Stage::Waiting) || job.is_acting_on_a_message,
        followup_waits: job.inbox.has(Stage::Held),
        review: review(at),
        base: base(at),
        cannot_be_committed: job.sitting.objection.is_some(),
    }
}

fn check(at: Situation) -> Checked {
    if !at.rules.has_check {
        return Checked::NoCheck;
    }
    match at.job.current_check() {
        Some(check) => check.summary.result,
        None => Checked::NotRun,
    }
}

fn suspicion(at: Situation) -> Suspicion {
    let mut suspects = Vec::from_iter(at.state.suspects_of(at.job));
    // With the proof on, the trials say whether the job's own broken tests still stand.
    if at.rules.proof != Rigour::Off {
        suspects.retain(|suspect| !suspect.is_of_trials_of(&at.rules.job));
    }
    if suspects.is_empty() {
        Suspicion::None
    } else if suspects.iter().all(|suspect| suspect.told) {
        Suspicion::Told
    } else {
        Suspicion::Untold
    }
}

fn review(at: Situation) -> Review {
    let job = at.job;
    let is_idle = !is_split(at) && job.spent.loops == 0 && at.facts.tree == job.base;
    let has_no_work = is_idle && at.state.unreviewed_work_of(&at.rules.job).is_none();
    if !at.rules.needs_review || job.overruled.contains(&Reason::Review) || has_no_work {
        return Review::NotNeeded;
    }
    match &job.sitting.review {
        None => Review::Due,
        Some(review) if review.passed => Review::Passed,
        Some(_) => Review::FoundGaps,
    }
}

fn base(at: Situation) -> Base {
    if !at.rules.takes_in_base {
        return Base::TakenIn;
    }
    match at.job.sitting.merge {
        None => Base::NotTakenIn,
        Some(Merge::Clean { .. }) => Base::TakenIn,
        Some(Merge::Conflict { .. } | Merge::Nested { .. }) => Base::Conflicts,
    }
}

fn refuse(at: Situation, refusal: Refusal) -> Step {
    let Situation { job, rules, .. } = at;
    if is_split(at) && matches!(refusal, Refusal::FailedCheck | Refusal::Review) {
        return orchestrating::refine(at);
    }
    if refusal == Refusal::Review && job.failed_reviews > rules.max_retries {
        return at.end(Conclusion::ReviewFindsGaps);
    }
    // A conflict is the doing of other tasks, until the worker has had a loop to resolve it.
    let is_new_conflict = refusal == Refusal::Conflict
        && matches!(
            job.sitting.merge,
            Some(Merge::Conflict { again: false, .. })
        );
    // The worker hears of these once, and the next finish settles the matter either way.
    let is_said_once = matches!(refusal, Refusal::Unproven | Refusal::Holdout);
    Step::Refuse {
        refusal,
        counts: refusal.blames_the_work() && !is_new_conflict && !is_said_once,
    }
}
