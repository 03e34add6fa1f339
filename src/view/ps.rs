//! What `ralph ps` prints.

use ralph::policy::Time;
use ralph::policy::plan::Count;
use serde::{Deserialize, Serialize};

use crate::view::console::{self, say};
use crate::view::words;

/// What `ralph ps` takes from a project's status.
#[derive(Serialize, Deserialize)]
pub struct Glance {
    pub timestamp: Time,
    pub running: bool,
    outcome: Option<String>,
    paused: bool,
    waiting_until: Option<Time>,
    plan: Count,
    loop_count: u64,
    cost_usd: f64,
    #[serde(default)]
    question: Option<String>,
    why: Option<String>,
}

/// One project's latest run. The field names are the JSON keys.
#[derive(Serialize)]
pub struct Row {
    project: String,
    path: String,
    state: String,
    needs_person: bool,
    #[serde(flatten)]
    pub glance: Glance,
}

impl Row {
    /// `is_held` says whether a process has the project's lock.
    pub fn new(project: String, path: String, mut glance: Glance, is_held: bool) -> Self {
        glance.running &= is_held;
        let state = match &glance.outcome {
            Some(outcome) => outcome,
            None if !glance.running => "dead",
            None if glance.paused => "paused",
            None if glance.waiting_until.is_some() => "waiting",
            None => "running",
        };
        let is_in_trouble = matches!(state, "dead" | "error" | "stuck" | "needs_review");
        Self {
            project,
            path,
            state: state.to_owned(),
            needs_person: is_in_trouble || glance.question.is_some(),
            glance,
        }
    }

    fn cells(&self) -> [String; 6] {
        let glance = &self.glance;
        let need = match (&glance.question, &glance.why) {
            _ if !self.needs_person => String::new(),
            (Some(question), _) => format!("asks: {question}"),
            (None, Some(why)) => why.clone(),
            (None, None) => "the same command carries it on".to_owned(),
        };
        let done = match glance.plan.total {
            0 => String::new(),
            _ => words::fraction(glance.plan),
        };
        [
            self.path.clone(),
            self.state.clone(),
            done,
            words::dollars(glance.cost_usd),
            words::clock(glance.timestamp),
            words::excerpt(&need),
        ]
    }
}

pub fn print(rows: &[Row]) {
    if rows.is_empty() {
        return say("Runs", "none in the last week");
    }
    let heading = ["Project", "State", "Done", "Cost", "Last seen", "Needs you"];
    console::table(heading, rows.iter().map(Row::cells));
}
