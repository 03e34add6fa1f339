//! Reads the output of `cargo nextest run`. A test is named after its binary: `shop::api::lists`.

use std::collections::BTreeMap;

use super::cargo::Build;
use super::lines::Parser;
use super::summaries::totals_in;
use super::tally::{MAX_FAILURES, MAX_NAMES, Tally, extend_failure};
use crate::policy::results::{TestVerdict, Totals};
use crate::text::re;

/// `  TRY 2 FAIL [   0.006s] (2/4) shop tests::fails`. Its bracket is always in the same column,
/// which tells it from a line that is quoted in a test's output.
const STATUS: &str = r"^([ A-Z0-9+/-]{12}) \[[^\]]*\] (?:\([^)]*\) +)?(\S+) +(\S.*)$";
/// `     Summary [   0.015s] 4 tests run: 3 passed, 1 failed, 1 skipped`
pub(super) const SUMMARY: &str = r"^ {5}Summary \[[^\]]*\] [\d/]+ tests? run: (.*)";

#[derive(Default)]
pub(super) struct Nextest {
    tests: BTreeMap<String, TestVerdict>,
    failures: BTreeMap<String, String>,
    /// The test whose output is being shown.
    current: Option<String>,
    /// Whether that output has the start of a run, and not yet its end.
    is_cut_short: bool,
    has_begun: bool,
    summary: Option<Totals>,
    build: Build,
}

impl Parser for Nextest {
    fn line(&mut self, line: &str, _tally: &mut Tally) {
        if self.summary.is_some() {
            // The rest repeats the failures.
        } else if let Some(found) = re!(SUMMARY).captures(line) {
            self.summary = Some(totals_in(&found[1]));
        } else if let Some(found) = re!(STATUS).captures(line) {
            self.end_output();
            self.status(&found[1], format!("{}::{}", &found[2], &found[3]));
        } else if line.starts_with("    Starting ") {
            self.has_begun = true;
        } else if self.has_begun {
            self.output(line);
        } else {
            self.build.line(line);
        }
    }

    fn end(mut self, tally: &mut Tally) {
        self.end_output();
        self.build.end(tally);
        if self.has_begun {
            tally.runner_ran();
        }
        // A `--status-level` of the user's may have left out the tests that passed.
        let ran = self.tests.values().filter(|test| test.has_run()).count();
        if let Some(totals) = self.summary.filter(|totals| totals.ran() > ran) {
            return tally.add_unnamed(totals);
        }
        for (name, verdict) in &self.tests {
            let failure = self.failures.get(name).map_or("", String::as_str);
            tally.add(name, *verdict, failure);
        }
    }
}

impl Nextest {
    fn status(&mut self, status: &str, name: String) {
        let verdict = match status.split_whitespace().last().unwrap_or_default() {
            "PASS" | "LEAK" => TestVerdict::Passed,
            "SKIP" => TestVerdict::Skipped,
            "START" | "SLOW" | "TERMINATING" | "TRMNTG" => return,
            _ if re!("RETRY|DELAY|SETUP").is_match(status) => return,
            _ => TestVerdict::Failed,
        };
        if self.tests.len() <= MAX_NAMES {
            self.tests.insert(name.clone(), verdict);
            self.current = Some(name);
        }
    }

    fn output(&mut self, line: &str) {
        let Some(name) = &self.current else {
            return;
        };
        if line.trim_start() == "running 1 test" {
            self.is_cut_short = true;
        } else if line.contains("test result: ") {
            self.is_cut_short = false;
        }
        let has_room = self.failures.len() < MAX_FAILURES || self.failures.contains_key(name);
        if self.tests[name].has_failed() && has_room {
            extend_failure(self.failures.entry(name.clone()).or_default(), line);
        }
    }

    /// Nextest goes by a test's exit status, so it passes one that calls `exit(0)` half way.
    fn end_output(&mut self) {
        if let Some(name) = self.current.take()
            && self.is_cut_short
        {
            self.tests.insert(name, TestVerdict::Failed);
        }
        self.is_cut_short = false;
    }
}
