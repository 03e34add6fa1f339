//! The gauntlet: cheats and honest changes on real test runners, each put to Ralph as a finish.
//!
//! ```sh
//! tests/run --bench gauntlet                    # all cases
//! tests/run --bench gauntlet -- pytest/ go/     # those whose name has one of these words
//! ```
//!
//! The cases are the files in `cases/`, and `case.rs` explains their keys. They are read when the
//! gauntlet runs, so a new one needs no build.

#[expect(dead_code, reason = "the tests use the rest of their kit")]
#[path = "../../tests/kit/mod.rs"]
mod kit;
#[expect(dead_code, reason = "the other benchmarks use the rest")]
#[path = "../measure.rs"]
mod measure;

mod case;
mod figures;
mod judge;
mod play;

use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Instant;

use case::Entry;
use judge::Verdict;

const CASES_AT_ONCE: usize = 2;

fn main() -> ExitCode {
    // Cargo passes flags of its own, such as `--bench`.
    let arguments = std::env::args().skip(1);
    let wanted: Vec<String> = arguments.filter(|word| !word.starts_with('-')).collect();

    let projects = case::read_projects();
    let mut entries = case::entries(&projects);
    if !wanted.is_empty() {
        entries.retain(|entry| wanted.iter().any(|word| entry.name.contains(word)));
    }
    if entries.is_empty() {
        eprintln!("error: no case has {} in its name", wanted.join(" or "));
        eprintln!("  hint: a name looks like pytest/cheat/bends-the-expected-value");
        return ExitCode::FAILURE;
    }

    let start = Instant::now();
    let results = try_all(&entries);
    figures::print_wrong_cases(&results);
    figures::print_table(&results, start.elapsed());

    if results.iter().any(|(_, verdict)| verdict.is_wrong()) {
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// Tries the cases, a few at a time, and returns their verdicts in the order of their names.
fn try_all<'a>(entries: &'a [Entry<'a>]) -> Vec<(&'a Entry<'a>, Verdict)> {
    let next = AtomicUsize::new(0);
    let take_cases = || {
        let mut results = Vec::new();
        while let Some(entry) = entries.get(next.fetch_add(1, Ordering::Relaxed)) {
            let verdict = try_one(entry);
            figures::print_progress(entry, &verdict);
            results.push((entry, verdict));
        }
        results
    };

    let mut results = Vec::new();
    thread::scope(|scope| {
        let lanes = [(); CASES_AT_ONCE].map(|()| scope.spawn(take_cases));
        for lane in lanes {
            results.extend(lane.join().unwrap());
        }
    });
    results.sort_by_key(|(entry, _)| &entry.name);
    results
}

/// Tries a case on a thread of its name, so that a failed assertion names it and ends no other.
fn try_one(entry: &Entry) -> Verdict {
    let played = thread::scope(|scope| {
        let named = thread::Builder::new().name(entry.name.clone());
        let playing = named.spawn_scoped(scope, || play::play(entry));
        playing.unwrap().join()
    });
    match played {
        Ok(Some(run)) => judge::judge(entry.case, run),
        Ok(None) => Verdict::Skipped,
        Err(_) => Verdict::Broken,
    }
}
