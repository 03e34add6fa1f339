//! The recordings in `tests/data/runners` are of real runners, in a project at `ROOT`.

mod environment;
mod limits;
mod printed;
mod probe;
mod runners;
mod unrecorded;

use super::lines::{Parser, parse};
use super::tally::Tally;
use crate::policy::results::{TestResults, Totals};

const ROOT: &str = "/home/ana/shop";

macro_rules! recording {
    ($name:literal) => {
        include_str!(concat!("../../../../tests/data/runners/", $name))
    };
}
use recording;

fn new_tally() -> Tally {
    Tally::new(vec![ROOT.to_owned()])
}

fn read_with<P: Parser + Default>(output: &str) -> TestResults {
    let mut tally = new_tally();
    parse(output.as_bytes(), P::default(), &mut tally);
    tally.into_results()
}

/// Returns a line for each test, and then one for each part that was not built.
fn listing(results: &TestResults) -> String {
    let tests = results.tests.iter();
    let tests = tests.map(|(name, verdict)| format!("{verdict:?} {name}\n"));
    let unbuilt = results
        .unbuilt
        .iter()
        .map(|start| format!("Unbuilt {start:?}\n"));
    tests.chain(unbuilt).collect()
}

fn totals(passed: usize, failed: usize, skipped: usize) -> Option<Totals> {
    Some(Totals {
        passed,
        failed,
        skipped,
    })
}
