//! The report's entry for a loop, and its charts of all loops.

use ralph::policy::budget::Usage;
use ralph::policy::event::Loop;
use ralph::policy::plan::Edits;
use ralph::text::{self, count, quantity, seconds};
use serde::Serialize;

use super::diff::{self, Block};
use crate::view::lines::Line;
use crate::view::words;

/// The most bytes that are shown of the worker's final message.
const MAX_MESSAGE: usize = 6000;
/// The most bytes that are shown of a file's path or of a plan's item.
const MAX_NAME: usize = 300;
/// How many lines are shown of what followed a loop.
const MAX_LINES_AFTER: usize = 20;

/// What happened in one loop.
#[derive(Serialize)]
pub(super) struct LoopStory {
    name: String,
    summary: String,
    /// Its files, time, cost and tokens, on one line.
    facts: String,
    /// The worker's final message. It is empty if the summary holds all of it.
    message: String,
    pub(super) files: Vec<String>,
    plan_edits: Vec<PlanEdit>,
    /// What followed the loop, such as a check, a refusal or a change of the breaker.
    after: Vec<Line>,
    checkpoint: Option<u64>,
    diff: Vec<Block>,
    #[serde(skip)]
    pub(super) job: String,
    #[serde(skip)]
    usage: Usage,
    /// The git trees from before and after the loop.
    #[serde(skip)]
    pub(super) trees: (String, String),
}

/// What a loop did to one item of the plan.
#[derive(Serialize)]
struct PlanEdit {
    label: &'static str,
    item: String,
}

impl LoopStory {
    pub(super) fn new(name: String, job: &str, ended: &Loop) -> Self {
        let observed = ended.call.observed.clone().unwrap_or_default();
        let usage = ended.call.usage;
        let facts = [
            count(observed.files_changed, "file"),
            seconds(ended.call.seconds),
            words::call_cost(&usage),
            format!("{} tokens", quantity(usage.tokens)),
        ];
        let mut message = text::plain(&text::ends(&ended.message, MAX_MESSAGE));
        if message == ended.summary {
            message.clear();
        }
        let files = observed.files.iter().map(|file| text::line(file, MAX_NAME));
        Self {
            name,
            summary: ended.summary.clone(),
            facts: facts.join(" · "),
            message,
            files: files.collect(),
            plan_edits: plan_edits(&observed.edits),
            after: Vec::new(),
            checkpoint: observed.checkpoint,
            diff: Vec::new(),
            job: job.to_owned(),
            usage,
            trees: observed.trees,
        }
    }

    /// Adds a line about something that followed the loop, if there is room for it.
    pub(super) fn add_after(&mut self, line: Line) {
        if self.after.len() < MAX_LINES_AFTER {
            self.after.push(line);
        }
    }

    pub(super) fn set_diff(&mut self, diff: &str) {
        self.diff = diff::blocks(diff);
    }
}

fn plan_edits(edits: &Edits) -> Vec<PlanEdit> {
    let groups = [
        ("Ticked", &edits.ticked),
        ("Added", &edits.added),
        ("Removed", &edits.removed),
    ];
    let mut plan_edits = Vec::new();
    for (label, items) in groups {
        for item in items {
            let item = text::line(item, MAX_NAME);
            plan_edits.push(PlanEdit { label, item });
        }
    }
    plan_edits
}

/// A bar chart with one bar for each loop.
#[derive(Serialize)]
pub(super) struct Chart {
    title: &'static str,
    /// The largest value, in words.
    peak: String,
    /// Each bar's height, as a percentage of the highest.
    heights: Vec<f64>,
}

/// Returns the charts of cost and of tokens, leaving out one whose values are all zero.
pub(super) fn charts(loops: &[LoopStory]) -> Vec<Chart> {
    let costs = loops.iter().map(|one| one.usage.cost_usd.unwrap_or(0.0));
    let tokens = loops.iter().map(|one| one.usage.tokens as f64);
    let mut charts = Vec::new();
    charts.extend(chart("Cost", costs.collect(), words::dollars));
    charts.extend(chart("Tokens", tokens.collect(), |peak| {
        quantity(peak as u64)
    }));
    charts
}

fn chart(title: &'static str, values: Vec<f64>, in_words: fn(f64) -> String) -> Option<Chart> {
    let peak = values.iter().copied().fold(0.0, f64::max);
    if peak <= 0.0 {
        return None;
    }
    Some(Chart {
        title,
        peak: in_words(peak),
        heights: values.iter().map(|value| value / peak * 100.0).collect(),
    })
}
