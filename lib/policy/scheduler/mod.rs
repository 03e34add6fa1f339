//! Which task starts next, and how a run ends. Like a job, a run is one pure function.

mod conclusion;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use self::conclusion::{QueueSummary, RunConclusion, Served};
use super::Time;
use super::admission::{self, Purpose};
use super::budget::Cap;
use super::check::Checked;
use super::conclusion::Halt;
use super::gate::{self, Doubt, Holdout, Suspicion, Verdict};
use super::outcome::{Ending, Outcome};
use super::proof::Rigour;
use super::rules::Failures;
use super::run::RunState;
use super::state::State;
use super::suspects::CHECKOUT;
use super::wait::{Wait, WaitKind};

/// All that sets one run apart from another. Its source fills it in.
#[derive(Clone, Copy, Debug)]
pub struct RunRules {
    /// How many tasks may run side by side.
    pub lanes: usize,
    pub max_tasks: Option<u32>,
    /// Whether the project's own check judges the checkout: after a task has failed there, and
    /// when all tasks are completed.
    pub checks_checkout: bool,
    /// What it means if a task cannot even be started.
    pub failures: Failures,
}

/// What a source has to give at this moment.
#[derive(Clone, Debug, Default)]
pub struct Offer {
    /// The ids of the tasks that may start, the most urgent first.
    pub ready: Vec<String>,
    pub outlook: Outlook,
}

/// What follows once no task is ready and none is running.
#[derive(Clone, Debug, Default)]
pub enum Outlook {
    /// More tasks may arrive.
    #[default]
    Open,
    /// The source can look for more tasks.
    CanRefill,
    /// The source has nothing more to give, and the run ends with this ending of one of its jobs.
    Ended(Ending),
    QueueOver(QueueSummary),
    BusOver(Served),
    IssuesOver(Served),
}

/// A step of the whole run.
#[derive(Clone, Debug)]
pub enum RunStep {
    /// Start the job of this task.
    Start(String),
    /// Have the source look for more tasks.
    Refill,
    /// Look at the user's checkout: run the project's check, and see which suspects still stand.
    Inspect,
    /// Begin to wait for the answer to a question.
    AwaitAnswer(Wait),
    /// Do nothing until a job ends, or a moment has passed.
    Wait,
    End(RunConclusion),
}

/// Returns what the run must do now. `running` is the number of jobs that are under way.
pub fn next(state: &State, rules: &RunRules, offer: &Offer, running: usize, now: Time) -> RunStep {
    let run = &state.run;
    let mut ready = offer.ready.clone();
    ready.retain(|id| !run.waiting_to_land.contains_key(id));
    let step = if let Some(ending) = &run.halt {
        halt(Halt::TakenOver(ending.clone()))
    } else if let Outlook::Ended(ending) = &offer.outlook {
        halt(Halt::TakenOver(ending.clone()))
    } else if run.must_stop_now() {
        halt(Halt::Stopped)
    } else if let Some(id) = answered_in_the_checkout(state, &ready) {
        start_a_task(state, rules, &[id], now)
    } else if let Some(step) = look_after_a_failure(run, rules) {
        step
    } else if run.paused && admission::halt(state, Purpose::Loop, now).is_none() {
        RunStep::Wait
    } else if ready.is_empty() {
        run_out_of_tasks(state, rules, &offer.outlook, now)
    } else if running < rules.lanes {
        start_a_task(state, rules, &ready, now)
    } else {
        RunStep::Wait
    };

    // Only a start happens beside running jobs. All else waits until they have come to rest.
    match step {
        RunStep::Start(_) => step,
        _ if running > 0 => RunStep::Wait,
        RunStep::End(conclusion) => end_or_await_an_answer(state, conclusion, now),
        _ => step,
    }
}

/// Puts off an end that an answer could turn into more work, for as long as the owner allows.
fn end_or_await_an_answer(state: &State, conclusion: RunConclusion, now: Time) -> RunStep {
    let run = &state.run;
    let (outcome, _) = conclusion.outcome_and_reason();
    let is_held_up = outcome == Outcome::Stuck;
    let has_a_question = state.questions_of_the_run().next().is_some();
    let timeout = run.start.answer_timeout_secs.map(Duration::from_secs_f64);
    let Some(timeout) = timeout.filter(|_| is_held_up && has_a_question) else {
        return RunStep::End(conclusion);
    };
    match (
        admission::halt(state, Purpose::Loop, now),
        run.awaits_answer,
    ) {
        (Some(Halt::Stopped), _) => halt(Halt::Stopped),
        (None, None) => {
            let until = now + timeout;
            let deadline = run.start.caps.deadline(run.since);
            RunStep::AwaitAnswer(Wait {
                until: deadline.map_or(until, |deadline| deadline.min(until)),
                reason: WaitKind::Answer,
            })
        }
        (None, Some(wait)) if now < wait.until && !run.is_waived(wait.reason, now) => RunStep::Wait,
        _ => RunStep::End(conclusion),
    }
}

fn halt(halt: Halt) -> RunStep {
    RunStep::End(RunConclusion::Halt(halt))
}

/// Returns `step`, unless a stop or a cap means that no further task could start anyway.
fn unless_halted(step: RunStep, state: &State, now: Time) -> RunStep {
    admission::halt(state, Purpose::Loop, now).map_or(step, halt)
}

/// Returns the task that has left its work half done in the checkout, if it has its answer now.
fn answered_in_the_checkout(state: &State, ready: &[String]) -> Option<String> {
    let id = &state.run.failed_in_checkout.as_ref()?.id;
    let is_answered = state.jobs.get(id)?.can_go_on_with_an_answer();
    (is_answered && ready.contains(id)).then(|| id.clone())
}

/// Stops the run if a failed task has left the checkout worse than it found it. Later tasks would
/// take that breakage for their baseline, and be excused for it.
fn look_after_a_failure(run: &RunState, rules: &RunRules) -> Option<RunStep> {
    let failed = run.failed_in_checkout.as_ref()?;
    if !rules.checks_checkout {
        return None;
    }
    if run.inspected.is_none() {
        return Some(RunStep::Inspect);
    }
    let check = run.check.as_ref()?;
    let is_excused = check.summary.result != Checked::Failed;
    let is_broken = !is_excused && failed.baseline.is_worsened_by(&check.red);
    is_broken.then(|| RunStep::End(RunConclusion::CheckoutBroken(failed.clone())))
}

fn start_a_task(state: &State, rules: &RunRules, ready: &[String], now: Time) -> RunStep {
    let run = &state.run;
    let is_under_way = |id: &&String| run.tasks_under_way.contains(*id);
    let cap = match admission::halt(state, Purpose::Loop, now) {
        Some(Halt::CapReached(cap)) => Some(cap),
        Some(other) => return halt(other),
        None => {
            let reached = rules.max_tasks.filter(|most| run.tasks_started >= *most);
            reached.map(Cap::Tasks)
        }
    };
    let Some(cap) = cap else {
        return RunStep::Start(ready[0].clone());
    };
    // A task that is under way may need no further loop, and its job minds the caps itself.
    match ready.iter().find(is_under_way) {
        Some(id) => RunStep::Start(id.clone()),
        None => halt(Halt::CapReached(cap)),
    }
}

fn run_out_of_tasks(state: &State, rules: &RunRules, outlook: &Outlook, now: Time) -> RunStep {
    match outlook {
        Outlook::QueueOver(summary) => end_the_queue(state, rules, *summary),
        Outlook::BusOver(summary) => RunStep::End(RunConclusion::InboxesEmpty(*summary)),
        Outlook::IssuesOver(summary) => RunStep::End(RunConclusion::IssuesDone(*summary)),
        Outlook::CanRefill => unless_halted(RunStep::Refill, state, now),
        Outlook::Open | Outlook::Ended(_) => unless_halted(RunStep::Wait, state, now),
    }
}

/// Takes a queue whose tasks are all completed to the gate, as a whole.
fn end_the_queue(state: &State, rules: &RunRules, summary: QueueSummary) -> RunStep {
    let run = &state.run;
    if summary.total == 0 {
        return RunStep::End(RunConclusion::QueueEmpty);
    }
    if !run.waiting_to_land.is_empty() {
        return RunStep::End(RunConclusion::TasksWaitToLand(summary));
    }
    if summary.completed < summary.total {
        return RunStep::End(RunConclusion::TasksFailed(summary));
    }
    let Some(tree) = &run.inspected else {
        return RunStep::Inspect;
    };
    let check = match &run.check {
        Some(check) => check.summary.result,
        None if rules.checks_checkout => Checked::NotRun,
        None => Checked::NoCheck,
    };
    let suspects = match state.suspects.of(CHECKOUT) {
        [] => Suspicion::None,
        _ => Suspicion::Told,
    };
    let is_witnessed = run.start.proof == Rigour::Off || state.proof.proves(tree);
    let holdout = match &run.holdout {
        // No worker is left to tell.
        Some(result) if !result.passed => Holdout::Fails { told: true },
        _ => Holdout::Settled,
    };
    RunStep::End(
        match gate::judge_whole(check, suspects, is_witnessed, holdout) {
            Verdict::Finish(pass) => RunConclusion::QueueFinished(summary, pass),
            Verdict::NeedsPerson(Doubt::Holdout) => RunConclusion::HoldoutFails,
            // The gate names a failing check first. But that may end a queue as a finish, if it was
            // red all along, and no finish stands while a suspect does.
            _ if suspects != Suspicion::None => RunConclusion::SuspectsStand,
            _ => RunConclusion::CheckFails {
                summary,
                was_green: run.last_finish_was_green,
            },
        },
    )
}
