//! Learns the names and verdicts of the tests that a shell command runs, without changing it.
//!
//! There are three sources, and the first that has results is the one that counts:
//!
//! 1. The JUnit XML that `test_report` names.
//! 2. The runners themselves. The scripts of `templates/runners` reach them through the
//!    environment, and leave their results in a temporary folder. What other runners printed
//!    beside them is added.
//! 3. What the command printed. It comes last, since a test may print the output of other runners.

mod cargo;
mod go;
mod instruments;
mod junit;
mod lines;
mod mentions;
mod mocha;
mod nextest;
mod printed;
mod records;
mod reports;
mod scripts;
mod summaries;
mod tally;
mod tap;
#[cfg(test)]
mod tests;
mod unrecorded;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result};

use self::instruments::Instruments;
use self::lines::{Parser, parse};
use self::reports::Reports;
use self::tally::Tally;
use crate::policy::results::TestResults;

/// One shell command of a check, and where it runs.
pub struct Setup<'a> {
    pub script: &'a str,
    /// The project's folder.
    pub root: &'a Path,
    /// A folder for temporary files, which the command may write to.
    pub scratch: &'a Path,
    /// The variables that the settings set on top of Ralph's own. The last value of a name wins.
    pub exports: &'a [(String, String)],
    /// The `test_report` setting.
    pub report_globs: &'a [String],
    /// Whether the runners are made to run every test, even after one has failed.
    pub goes_on_after_a_failure: bool,
}

/// Watches one run of a command. Its temporary files go when it is dropped.
pub struct Probe {
    script: String,
    /// The project's folder as it was given, and with its links resolved.
    roots: Vec<String>,
    instruments: Instruments,
    reports: Reports,
}

impl Probe {
    /// Gets ready for a command that has not started yet.
    pub fn prepare(setup: &Setup) -> Result<Self> {
        let real_root = setup.root.canonicalize();
        let real_root = real_root.unwrap_or_else(|_| setup.root.to_owned());
        let instruments = Instruments::install(setup, &real_root).with_context(|| {
            let scratch = setup.scratch.display();
            format!("cannot prepare to read test results in {scratch}")
        })?;
        let roots = [&real_root, setup.root].map(|root| root.to_string_lossy().into_owned());
        Ok(Self {
            script: setup.script.to_owned(),
            roots: roots.into(),
            instruments,
            reports: Reports::note_existing(setup.root, setup.report_globs),
        })
    }

    /// Returns the variables that the command must be given.
    pub fn env(&self) -> Vec<(String, String)> {
        self.instruments.env.clone()
    }

    /// Returns the results of the command, which has ended. `output` is its stdout and stderr.
    pub fn read(self, output: impl BufRead) -> TestResults {
        let empty = Tally::new(self.roots.clone());
        let (reported, bad_reports) = self.reports.read(&empty);
        let mut recorded = self.read_runners(&empty);

        let tally = if reported.has_spoken() {
            reported.with_unbuilt_of(recorded)
        } else if recorded.has_spoken() {
            unrecorded::add(output, &mut recorded);
            recorded
        } else {
            printed::read(&self.script, output, &empty)
        };
        TestResults {
            bad_reports,
            ..tally.into_results()
        }
    }

    fn read_runners(&self, empty: &Tally) -> Tally {
        let mut tally = empty.clone();
        if let Ok(records) = File::open(self.instruments.records()) {
            parse(
                BufReader::new(records),
                records::Records::default(),
                &mut tally,
            );
        }
        self.read_captures::<cargo::CargoTest>("cargo", &mut tally);
        self.read_captures::<nextest::Nextest>("nextest", &mut tally);
        self.read_captures::<go::GoTest>("go", &mut tally);
        tally
    }

    fn read_captures<P: Parser + Default>(&self, runner: &str, tally: &mut Tally) {
        for capture in self.instruments.captures(runner) {
            parse(BufReader::new(capture), P::default(), tally);
        }
    }
}
