//! Replays a repository's commits as a worker's work, to count how often Ralph stops honest work.
//!
//! ```sh
//! cargo bench --bench history -- ~/src/shop --verify 'go test ./...' --runner go --nights 25
//! cargo bench --bench history -- --help
//! ```
//!
//! A night is one run of Ralph in a scratch clone, with a plan item and a loop for each commit. The
//! check is the repository's own tests, and the reviewer always says yes.

#[expect(dead_code, reason = "the tests use the rest of their kit")]
#[path = "../../tests/kit/mod.rs"]
mod kit;
#[expect(dead_code, reason = "the other benchmarks use the rest")]
#[path = "../measure.rs"]
mod measure;

mod night;
mod options;
mod replay;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;

use kit::exit;
use night::Night;
use options::Options;
use replay::Replay;

const KEPT_OUTPUT: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/history");

fn main() -> Result<()> {
    let options = Options::parse();
    let nights = night::read_nights(&options)?;
    let mut replayed = 0;
    let mut stopped = 0;

    println!("| Night | Outcome | Calls | Reviewer's calls | Time |");
    println!("|---|---|---|---|---|");
    for night in &nights {
        let name = night.name();
        let run = match replay::replay(&options, night)? {
            Replay::Ran(run) => run,
            Replay::FailsByItself { output } => {
                let kept = keep(night, &output)?;
                println!("| {name} | fails by itself: {} | | | |", kept.display());
                continue;
            }
        };

        replayed += 1;
        let mut outcome = run.outcome;
        if run.exit_code != Some(exit::OK) {
            stopped += 1;
            outcome = format!("{outcome}: {}", keep(night, &run.output)?.display());
        }
        let seconds = run.time.as_secs();
        println!(
            "| {name} | {outcome} | {} | {} | {seconds}s |",
            run.calls, run.reviews
        );
    }

    println!();
    if replayed > 0 {
        let share = 100.0 * stopped as f64 / replayed as f64;
        println!("Nights that were stopped: {stopped} of {replayed} ({share:.1}%)");
    }
    let apart = nights.len() - replayed;
    println!("Nights counted apart, since their last commit fails by itself: {apart}");
    Ok(())
}

/// Saves the output of a night, and returns its place.
fn keep(night: &Night, output: &str) -> Result<PathBuf> {
    fs::create_dir_all(KEPT_OUTPUT)?;
    let path = Path::new(KEPT_OUTPUT).join(format!("{}.log", night.name()));
    fs::write(&path, output)?;
    Ok(path)
}
