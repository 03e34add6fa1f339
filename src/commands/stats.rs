//! `ralph-stats`: totals over all runs. Piped, it prints the bash tool's JSON.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use crate::view::status::iso;
use crate::view::words;
use anyhow::Result;
use ralph::journal::Journal;
use ralph::policy::budget::Spent;
use ralph::policy::event::{Event, Loop};
use ralph::text::{count, quantity, seconds};
use serde_json::{Value, json};

use crate::view::console::{self, err, say};

#[derive(Default)]
struct Totals {
    runs: u64,
    /// As in the bash tool, every call that was tried is one of these.
    attempts: u64,
    successful: u64,
    seconds: f64,
    spent: Spent,
}

fn add_journal(totals: &mut Totals, journal: &Journal) -> Result<()> {
    totals.runs = journal.state.run.id as u64;
    journal.visit(&["loop_ended", "answered", "call_failed"], 0, |record| {
        let (Event::LoopEnded(Loop { call, .. })
        | Event::Answered { call, .. }
        | Event::CallFailed { call, .. }) = &record.event
        else {
            return;
        };
        totals.attempts += 1;
        totals.successful += u64::from(!matches!(record.event, Event::CallFailed { .. }));
        totals.seconds += call.seconds;
        totals.spent.add(call.usage);
    })
}

/// What the bash tool recorded, `before` Ralph first ran.
fn from_metrics(folder: &Path, before: Option<String>) -> Result<Totals> {
    let (mut totals, lines) = (
        Totals::default(),
        ralph::files::read(&folder.join("logs/metrics.jsonl"))?.unwrap_or_default(),
    );
    for line in lines
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|line| before.is_none() || line["timestamp"].as_str() < before.as_deref())
    {
        totals.attempts += 1;
        totals.successful += u64::from(line["success"] == true);
        totals.seconds += line["duration"].as_f64().unwrap_or(0.0);
        (0..line["calls"].as_u64().unwrap_or(1).min(1000))
            .for_each(|_| totals.spent.add(Default::default()));
    }
    Ok(totals)
}

pub async fn stats(as_json: bool) -> Result<u8> {
    let (project, named) = (
        super::project().await?,
        std::env::var_os("RALPH_DIR").map(PathBuf::from),
    );
    let (journal, mut first_run) = (
        Journal::existing(&project.repo.store)?.filter(|_| named.is_none()),
        None,
    );
    journal.iter().try_for_each(|journal| {
        journal.visit(&["run_started"], 0, |record| {
            _ = first_run.get_or_insert(iso(record.at))
        })
    })?;
    let mut totals = from_metrics(&named.unwrap_or(project.layout.own("")), first_run)?;
    journal
        .iter()
        .try_for_each(|journal| add_journal(&mut totals, journal))?;
    let Totals {
        runs,
        attempts,
        successful,
        spent,
        ..
    } = totals;
    let (as_json, mean) = (
        as_json || !std::io::stdout().is_terminal(),
        totals.seconds / attempts.max(1) as f64,
    );
    match (attempts, as_json) {
        (0, true) => err(json!({ "error": "no call has been made in this project yet" })),
        (0, false) => console::error(
            "no call has been made in this project yet",
            &[],
            Some("`ralph` starts a run"),
        ),
        (_, true) => console::json(&json!({
            "total_loops": attempts, "successful": successful, "avg_duration": (mean * 100.0).round() / 100.0, "total_calls": spent.calls,
            "runs": runs, "cost_usd": spent.cost_usd, "unpriced_calls": spent.unpriced_calls, "tokens": spent.tokens,
        })),
        _ => {
            say(
                "Calls",
                format!(
                    "{attempts} in {}, {} of them failed",
                    count(runs, "run"),
                    attempts - successful
                ),
            );
            say(
                "Time",
                format!(
                    "{} in calls, {} each on average",
                    seconds(totals.seconds),
                    seconds(mean)
                ),
            );
            say(
                "Spent",
                format!(
                    "{}, {} tokens",
                    words::total_cost(&spent),
                    quantity(spent.tokens)
                ),
            );
        }
    }
    Ok(u8::from(attempts == 0))
}
