//! `ralph stats`: totals over all runs, those of the bash tool included.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::Result;
use ralph::files;
use ralph::journal::Journal;
use ralph::policy::Time;
use ralph::policy::budget::Usage;
use ralph::policy::event::{CallEnd, Event};
use ralph::project::Project;
use serde_json::Value;

use super::project;
use crate::exit;
use crate::view::console::Format;
use crate::view::files::METRICS;
use crate::view::stats::{self, Totals};
use crate::view::words::iso;

/// The bash tool's variable for the folder whose metrics are to be read.
const METRICS_FOLDER_VARIABLE: &str = "RALPH_DIR";
/// A line of the metrics counts for at most this many calls, since it may be damaged.
const MAX_CALLS_PER_LINE: u64 = 1000;

/// Prints the totals. Into a pipe it prints JSON, as the bash tool does.
pub async fn run(mut format: Format) -> Result<u8> {
    if !std::io::stdout().is_terminal() {
        format = Format::Json;
    }
    let totals = read_totals(&project().await?)?;
    if totals.attempts == 0 {
        stats::no_calls(format);
        return Ok(exit::FAILURE);
    }
    stats::print(&totals, format);
    Ok(exit::SUCCESS)
}

fn read_totals(project: &Project) -> Result<Totals> {
    if let Some(folder) = std::env::var_os(METRICS_FOLDER_VARIABLE) {
        return read_metrics(Path::new(&folder), None);
    }
    let folder = project.layout.own("");
    let Some(journal) = Journal::existing(&project.repo.store)? else {
        return read_metrics(&folder, None);
    };
    // Ralph appends to the metrics too, so only the lines from before its first run are counted.
    let mut totals = read_metrics(&folder, first_run_at(&journal)?)?;
    add_journal(&mut totals, &journal)?;
    Ok(totals)
}

fn first_run_at(journal: &Journal) -> Result<Option<Time>> {
    let mut first = None;
    journal.visit(&["run_started"], 0, |record| {
        first.get_or_insert(record.at);
    })?;
    Ok(first)
}

/// Adds up the lines of a folder's metrics, or only those from `before` a time.
fn read_metrics(folder: &Path, before: Option<Time>) -> Result<Totals> {
    let content = files::read(&folder.join(METRICS))?.unwrap_or_default();
    let cutoff = before.map(iso);
    let mut totals = Totals::default();
    for line in content.lines() {
        let Ok(metric) = serde_json::from_str::<Value>(line) else {
            continue;
        };
        let timestamp = metric["timestamp"].as_str().unwrap_or_default();
        if cutoff.as_deref().is_none_or(|cutoff| timestamp < cutoff) {
            add_metric(&mut totals, &metric);
        }
    }
    Ok(totals)
}

fn add_metric(totals: &mut Totals, metric: &Value) {
    totals.attempts += 1;
    if metric["success"] == true {
        totals.successful += 1;
    }
    totals.seconds += metric["duration"].as_f64().unwrap_or(0.0);
    // The bash tool records no cost, so each of its calls counts as one without a price.
    let calls = metric["calls"].as_u64().unwrap_or(1);
    for _ in 0..calls.min(MAX_CALLS_PER_LINE) {
        totals.spent.add(Usage::default());
    }
}

fn add_journal(totals: &mut Totals, journal: &Journal) -> Result<()> {
    totals.runs = journal.state.run.id as u64;
    let kinds = ["loop_ended", "answered", "call_failed"];
    journal.visit(&kinds, 0, |record| match &record.event {
        Event::LoopEnded(ended) => add_successful_call(totals, &ended.call),
        Event::Answered { call, .. } => add_successful_call(totals, call),
        Event::CallFailed { call, .. } => add_call(totals, call),
        _ => {}
    })
}

fn add_successful_call(totals: &mut Totals, call: &CallEnd) {
    totals.successful += 1;
    add_call(totals, call);
}

fn add_call(totals: &mut Totals, call: &CallEnd) {
    totals.attempts += 1;
    totals.seconds += call.seconds;
    totals.spent.add(call.usage);
}
