//! The sentences that the library asks for, since they go into events, prompts and checkpoints.

mod bus;
mod finish;
mod forge;
mod job;
mod notice;
mod run;
mod worker;

use ralph::policy::breaker::Lift;
use ralph::policy::budget::Remainder;
use ralph::policy::check::Check;
use ralph::policy::conclusion::{Conclusion, Halt};
use ralph::policy::gate::Refusal;
use ralph::policy::scheduler::RunConclusion;
use ralph::room::letter::Sections;
use ralph::text::{self, quantity, span};
use ralph::wording::{
    BusResult, Explanation, ForTheForge, JobContext, Moment, Notice, Phrase, RunContext, ToWorker,
    Wording,
};

use crate::view::{questions, words};

/// How much of a gap the title of its subtask holds.
const MAX_GAP_IN_TITLE: usize = 100;
const MAX_CHECKPOINT_NAME: usize = 80;

pub struct English;

impl Wording for English {
    fn phrase(&self, phrase: Phrase) -> String {
        match phrase {
            Phrase::Commands(commands) => words::quoted(commands),
            Phrase::CheckVerdict(check) => words::check_verdict(check),
            Phrase::BreakerTrouble(tally) => words::breaker_reason(tally),
            Phrase::BreakerLift(lift) => breaker_lift(lift).into(),
            Phrase::Cut(cut) => words::cut(cut).into(),
            Phrase::Finding(finding) => words::finding(finding),
            Phrase::BrokenTests(findings) => finish::broken_tests(findings),
            Phrase::ProofInACommit(item) => finish::proof_in_a_commit(item),
            Phrase::Remainder(left) => remainder(left),
            Phrase::Cost(spent) => words::total_cost(spent),
            Phrase::RunEnded(ending) => {
                format!("{}: {}", words::outcome_label(ending.outcome), ending.why)
            }
            Phrase::Question(question) => questions::sentence(&question.query),
            Phrase::LongWait(wait) => {
                let (until, reason) = (words::clock(wait.until), words::wait_reason(wait.reason));
                format!("Waiting until {until}: {reason}")
            }
            Phrase::Obstacle(obstacle) => words::obstacle(obstacle),
            Phrase::Standing(record) => forge::standing(record),
            Phrase::Withdrawal(why) => forge::withdrawal(why).into(),
            Phrase::CallCutOff => {
                "a call was under way when Ralph died; its files and its session are kept".into()
            }
            Phrase::CallWentSilent => {
                "it went silent before any tool call, and was ended at `idle_timeout`".into()
            }
            Phrase::Unexplained(requirement) => {
                format!(
                    "the reviewer cannot explain, from the code, how this is met: {requirement}"
                )
            }
            Phrase::CloseGap(gap) => {
                let first_line = gap.lines().next().unwrap_or_default();
                format!("Close a gap: {}", text::line(first_line, MAX_GAP_IN_TITLE))
            }
            Phrase::AgentCannotWork { agent, why } => format!("{agent} cannot work: {why}"),
            Phrase::Checkpoint { task: None, moment } => checkpoint(moment),
            Phrase::Checkpoint {
                task: Some(task),
                moment,
            } => format!("task {task}, {}", checkpoint(moment)),
        }
    }

    fn notice(&self, notice: &Notice) -> String {
        notice::text(notice)
    }

    fn to_worker(&self, text: ToWorker) -> String {
        worker::text(text)
    }

    fn check_evidence(&self, check: &Check) -> Vec<String> {
        words::check_evidence(check)
    }

    fn refusal(&self, refusal: Refusal, job: &JobContext) -> Explanation {
        job::refusal(refusal, job)
    }

    fn halt(&self, halt: &Halt) -> Explanation {
        run::halt(halt)
    }

    fn job_ending(&self, conclusion: &Conclusion, job: &JobContext) -> Explanation {
        job::ending(conclusion, job)
    }

    fn run_ending(&self, conclusion: &RunConclusion, run: &RunContext) -> Explanation {
        let ending = run::with_its_questions(run::ending(conclusion, run), run);
        let ending = run::with_its_branch(ending, conclusion, run);
        run::with_its_pull_request(ending, conclusion, run)
    }

    fn for_the_forge(&self, what: ForTheForge) -> String {
        forge::text(what)
    }

    fn bus_result(&self, result: &BusResult) -> Sections {
        bus::sections(result)
    }
}

/// Makes an explanation without details.
fn explain(why: impl Into<String>, next: impl Into<String>) -> Explanation {
    Explanation {
        why: why.into(),
        details: Vec::new(),
        next: next.into(),
    }
}

fn breaker_lift(lift: Lift) -> &'static str {
    match lift {
        Lift::MessageWaits => "a message is waiting",
        Lift::ProjectChanged => "the project or its settings changed",
        Lift::CooldownPassed => "the cooldown has passed",
    }
}

fn remainder(left: Remainder) -> String {
    match left {
        Remainder::Dollars(amount) => words::dollars(amount),
        Remainder::Tokens(tokens) => format!("{} tokens", quantity(tokens)),
        Remainder::OneLoop => "only this loop".into(),
        Remainder::Time(time) => span(time),
    }
}

fn checkpoint(moment: Moment) -> String {
    match moment {
        Moment::StartOfRun(run) => format!("at the start of run {run}"),
        Moment::AfterLoop(number) => format!("after loop {number}"),
        Moment::BeforeTask(task) => format!("before task {task}"),
        Moment::AfterACheck => "with the files that appeared during a check".to_owned(),
        Moment::BeforeUndo(name) => {
            format!(
                "before the undo of {}",
                text::line(name, MAX_CHECKPOINT_NAME)
            )
        }
        Moment::BeforeRollback(name) => {
            let name = text::line(name, MAX_CHECKPOINT_NAME);
            format!("before the rollback to {name}")
        }
    }
}
