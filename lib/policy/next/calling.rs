//! The steps that lead up to a call.

use std::time::Duration;

use super::Situation;
use crate::policy::admission::{Admission, Purpose, admit};
use crate::policy::conclusion::Conclusion;
use crate::policy::event::{Event, Hook};
use crate::policy::job::JobState;
use crate::policy::rules::Rules;
use crate::policy::session::{Course, SessionEnd};
use crate::policy::step::{CallPlan, Question, Step};
use crate::policy::{Time, between};

/// A loop is judged by the files before and after it. If they were last observed longer ago than
/// this, a person may have edited them since, and the worker would get the blame.
const FACTS_STAY_FRESH: Duration = Duration::from_secs(1);
/// How often a question is asked before Ralph gives up on a usable answer.
const MAX_ANSWERS: usize = 2;

/// Returns the next step towards the next loop.
pub(super) fn call(at: Situation) -> Step {
    let Situation { job, rules, .. } = at;
    once_admitted(at, Purpose::Loop, |allowance| {
        if let Some(Course::End(reason)) = session_course(job, rules, at.now) {
            return Step::record(Event::SessionEnded { reason });
        }
        if rules.hooks.contains(&Hook::BeforeLoop) && job.sitting.before_loop_output.is_none() {
            return Step::Hook(Hook::BeforeLoop);
        }
        if between(job.sitting.observed_at, at.now) > FACTS_STAY_FRESH {
            return Step::Observe;
        }
        Step::Call(plan_call(job, rules, allowance, at.now))
    })
}

/// Returns the next step towards a usable answer.
pub(super) fn ask(at: Situation, question: Question) -> Step {
    if at.job.sitting.rejections.len() >= MAX_ANSWERS {
        return at.end(match question {
            Question::Review => Conclusion::ReviewUnusable,
            _ => Conclusion::AnswerUnusable(question.phase()),
        });
    }
    once_admitted(at, Purpose::Question, |allowance| Step::Ask {
        question,
        allowance,
    })
}

/// Returns how the job's next loop would be called, with this many dollars to spend.
pub fn plan_call(job: &JobState, rules: &Rules, allowance: Option<f64>, now: Time) -> CallPlan {
    let course = session_course(job, rules, now);
    CallPlan {
        resumes: matches!(course, Some(Course::Resume | Course::HandOver)),
        hands_over: course == Some(Course::HandOver),
        allowance,
    }
}

/// Returns what becomes of the job's session in the next loop, if it has one.
fn session_course(job: &JobState, rules: &Rules, now: Time) -> Option<Course> {
    let session = job.session.as_ref()?;
    let Some(expiry) = rules.session_expiry else {
        return Some(Course::End(SessionEnd::NoContinue));
    };
    Some(match session.course(&rules.worker, now, expiry) {
        Course::Resume if job.handover_asked => Course::HandOver,
        course => course,
    })
}

/// Returns the step that `go` makes of the call's allowance, or what must come before any call.
/// The start and the end of a wait are recorded, so that the user can see it.
fn once_admitted(at: Situation, purpose: Purpose, go: impl FnOnce(Option<f64>) -> Step) -> Step {
    let row = at.state.run.row(&at.rules.job);
    let announced = row.and_then(|row| row.waiting);
    match admit(at.state, at.job, at.rules, purpose, at.now) {
        Admission::End(conclusion) => at.end(conclusion),
        Admission::Wait(wait) if announced == Some(wait) => Step::Wait(Some(wait.until)),
        Admission::Wait(wait) => Step::record(Event::WaitStarted(wait)),
        _ if announced.is_some() => Step::record(Event::WaitEnded),
        Admission::Hold(until) => Step::Wait(until),
        Admission::Go { allowance } => go(allowance),
    }
}
