//! What `ralph stats` prints.

use ralph::policy::budget::Spent;
use ralph::text::{count, quantity, seconds};
use serde_json::json;

use crate::view::console::{self, Format, err, say};
use crate::view::words;

/// The totals over all of a project's runs.
#[derive(Default)]
pub struct Totals {
    pub runs: u64,
    /// The calls that were tried, failed ones included. The bash tool counts these as loops.
    pub attempts: u64,
    pub successful: u64,
    /// The time spent in calls.
    pub seconds: f64,
    pub spent: Spent,
}

impl Totals {
    fn mean_seconds(&self) -> f64 {
        self.seconds / self.attempts.max(1) as f64
    }
}

/// Prints the totals.
pub fn print(totals: &Totals, format: Format) {
    match format {
        Format::Text => print_text(totals),
        Format::Json => print_json(totals),
    }
}

/// Says on stderr that there is nothing to add up.
pub fn no_calls(format: Format) {
    let cause = "no call has been made in this project yet";
    match format {
        Format::Text => console::error(cause, &[], Some("`ralph` starts a run")),
        Format::Json => err(json!({ "error": cause })),
    }
}

fn print_text(totals: &Totals) {
    let attempts = totals.attempts;
    let runs = count(totals.runs, "run");
    let failed = attempts - totals.successful;
    say(
        "Calls",
        format!("{attempts} in {runs}, {failed} of them failed"),
    );

    let time = seconds(totals.seconds);
    let mean = seconds(totals.mean_seconds());
    say("Time", format!("{time} in calls, {mean} each on average"));

    let cost = words::total_cost(&totals.spent);
    let tokens = quantity(totals.spent.tokens);
    say("Spent", format!("{cost}, {tokens} tokens"));
}

/// Prints the bash tool's four keys, and Ralph's own.
fn print_json(totals: &Totals) {
    let mean_to_two_places = (totals.mean_seconds() * 100.0).round() / 100.0;
    console::json(&json!({
        "total_loops": totals.attempts,
        "successful": totals.successful,
        "avg_duration": mean_to_two_places,
        "total_calls": totals.spent.calls,
        "runs": totals.runs,
        "cost_usd": totals.spent.cost_usd,
        "unpriced_calls": totals.spent.unpriced_calls,
        "tokens": totals.spent.tokens,
    }));
}
