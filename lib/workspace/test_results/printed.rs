//! Finds results in what a command printed, where none of Ralph's scripts reached its runner.

use std::io::BufRead;

use super::cargo::CargoTest;
use super::go::GoTest;
use super::lines::{Parser, clean_lines};
use super::summaries::Summaries;
use super::tally::Tally;
use super::tap::Tap;
use crate::text::re;

/// A pipe into a program that drops lines, as in `| tail -20`.
const FILTER: &str = r"\|\s*(?:tail|head|grep)\b";
const RUNS_CARGO_TESTS: &str = r"cargo\b.* (?:test|nextest)\b";

/// Returns the results of the one kind of output that tells the most. `empty` is a new tally.
pub(super) fn read(script: &str, output: impl BufRead, empty: &Tally) -> Tally {
    let mut cargo = Reading::<CargoTest>::new(empty);
    let mut go = Reading::<GoTest>::new(empty);
    let mut tap = Reading::<Tap>::new(empty);
    let mut summaries = Reading::<Summaries>::new(empty);
    for line in clean_lines(output) {
        cargo.line(&line);
        go.line(&line);
        tap.line(&line);
        summaries.line(&line);
    }

    // Cargo and go print no sum, so the part of their output that a filter leaves would mislead.
    let is_whole = !re!(FILTER).is_match(script);
    // A linter says "could not compile" too.
    let has_cargo_tests = cargo.tally.has_spoken() || re!(RUNS_CARGO_TESTS).is_match(script);
    let candidates = [
        (is_whole && has_cargo_tests).then(|| cargo.end()),
        (is_whole && !go.parser.is_terse).then(|| go.end()),
        Some(tap.end()),
    ];
    let mut candidates = candidates.into_iter().flatten();
    candidates
        .find(Tally::has_spoken)
        .unwrap_or_else(|| summaries.end())
}

/// A parser with a tally of its own.
struct Reading<P> {
    parser: P,
    tally: Tally,
}

impl<P: Parser + Default> Reading<P> {
    fn new(empty: &Tally) -> Self {
        Self {
            parser: P::default(),
            tally: empty.clone(),
        }
    }

    fn line(&mut self, line: &str) {
        self.parser.line(line, &mut self.tally);
    }

    fn end(mut self) -> Tally {
        self.parser.end(&mut self.tally);
        self.tally
    }
}
