//! The one orchestrator, for a task that is split into subtasks.
//!
//! Such a task is researched, split and handed out. Its subtasks are jobs like any other, and its
//! own job rests meanwhile. When they are over it goes to the gate, as every job does. What the
//! check or the reviewer then finds becomes a further round of subtasks.

use super::{Situation, calling};
use crate::policy::conclusion::Conclusion;
use crate::policy::event::Event;
use crate::policy::rules::{Parts, Work};
use crate::policy::step::{Question, Step};
use crate::policy::tasks::Phase;

/// Returns the next step of a job whose work is not yet ready for the gate, or for a loop.
pub(super) fn split_or_hand_out(at: Situation) -> Option<Step> {
    let orchestration = match &at.rules.work {
        Work::Loops => return None,
        Work::Question => return Some(get_the_answer(at)),
        Work::Split(orchestration) => orchestration,
    };
    let split = &at.job.split;
    if split.planned.is_some() {
        return Some(Step::HandOut);
    }
    let has_findings = !matches!(split.phase, None | Some(Phase::Research));
    match orchestration.parts {
        Parts::NotMade if orchestration.researches && !has_findings => {
            Some(ask_in_its_phase(at, Question::Research))
        }
        Parts::NotMade => Some(ask_in_its_phase(at, Question::Split)),
        Parts::UnderWay => Some(Step::HandOut),
        Parts::Over { .. } if orchestration.joins_results => enter(at, Phase::Answer),
        Parts::Over { .. } => enter(at, Phase::Verify),
    }
}

/// Returns what is left to do before a task that joins its subtasks' results can land.
pub(super) fn join_results(at: Situation) -> Option<Step> {
    let Work::Split(orchestration) = &at.rules.work else {
        return None;
    };
    if !orchestration.joins_results {
        return None;
    }
    if at.job.sitting.answer.is_none() {
        return Some(calling::ask(at, Question::Join));
    }
    match orchestration.parts {
        Parts::Over { incomplete } if incomplete > 0 => {
            Some(at.end(Conclusion::PartsIncomplete(incomplete)))
        }
        _ => None,
    }
}

/// Starts a further round of subtasks, unless the task has had all of its rounds.
pub(super) fn refine(at: Situation) -> Step {
    if at.job.split.refinements >= at.rules.max_retries {
        return at.end(Conclusion::GapsRemain);
    }
    Step::Refine
}

fn get_the_answer(at: Situation) -> Step {
    match at.job.sitting.answer {
        Some(_) => at.end(Conclusion::Answered),
        None => calling::ask(at, Question::Request),
    }
}

fn ask_in_its_phase(at: Situation, question: Question) -> Step {
    enter(at, question.phase()).unwrap_or_else(|| calling::ask(at, question))
}

/// Records the start of a phase, unless the task is in it already.
fn enter(at: Situation, phase: Phase) -> Option<Step> {
    if at.job.split.phase == Some(phase) {
        return None;
    }
    let findings = None;
    Some(Step::record(Event::PhaseStarted { phase, findings }))
}
