//! The worker's questions to the owner, in words and as JSON.

use ralph::policy::questions::{OpenQuestion, Query};
use ralph::policy::state::State;
use serde::Serialize;

use crate::view::console::{say, show};
use crate::view::lines::{self, Line};
use crate::view::status::RunLock;

pub const LABEL: &str = "Question";
pub const HOW_TO_ANSWER: &str = "answer with `ralph answer \"…\"`";

/// An entry of `questions` in the status.
#[derive(Debug, Serialize)]
pub struct QuestionStatus {
    job: String,
    question: String,
    choices: Vec<String>,
}

impl QuestionStatus {
    pub fn of(open: &OpenQuestion) -> Self {
        Self {
            job: open.job.clone(),
            question: open.query.text.clone(),
            choices: open.query.choices.clone(),
        }
    }
}

pub fn with_choices(query: &Query) -> String {
    if query.choices.is_empty() {
        return query.text.clone();
    }
    format!("{} ({})", query.text, query.choices.join(" | "))
}

pub fn sentence(query: &Query) -> String {
    format!("The worker asks: {}", with_choices(query))
}

/// Returns a line for each open question. Several are numbered, for `ralph answer --to`.
pub fn lines(state: &State) -> Vec<Line> {
    let open: Vec<&OpenQuestion> = state.questions_of_the_run().collect();
    let line = |question: &&OpenQuestion| {
        let label = match (open.len(), question.number) {
            (1, 1) => LABEL.to_owned(),
            (_, number) => format!("{LABEL} {number}"),
        };
        let task = lines::task_prefix(&question.job, state).unwrap_or_default();
        Line::caution(label, task + &with_choices(&question.query))
    };
    open.iter().map(line).collect()
}

pub fn list(state: &State) {
    let lines = lines(state);
    if lines.is_empty() {
        say("Questions", "none is open");
    }
    lines.iter().for_each(show);
}

pub fn answered(question: &OpenQuestion, answer: &str, lock: RunLock) {
    let when = match lock {
        RunLock::Held => "the run goes on with it",
        RunLock::Free => "the next run goes on with it",
    };
    show(&Line::good("Answered", when).with([&question.query.text, answer]));
}
