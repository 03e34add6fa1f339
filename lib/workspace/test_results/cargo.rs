//! Reads the output of `cargo test`.
//!
//! A unit test is named after its crate (`shop::tests::adds`), any other test after its file
//! (`tests/api.rs::lists`), and a doctest after its file and item (`src/lib.rs::add[doctest]`).
//!
//! Each test program prints one *run*, from `running 2 tests` to `test result:`. A run may begin
//! before the last one has ended, for two reasons that look alike at first:
//!
//! ```text
//! running 2 tests                  A begins            running 2 tests              A begins
//! running 1 test                   B begins            running 1 test               B begins
//! test inner ... ok                                    test lists ... ok
//! test result: ok. 1 passed        B ends              test result: ok. 1 passed    B ends
//! test adds ... ok
//! test starts_cargo ... ok
//! test result: ok. 2 passed        A ends
//! ```
//!
//! On the left, a test of A started B, which does not count. On the right, A's process died and
//! cargo went on to B, which counts. So B waits in A's `ended_inside` until it is known whether A
//! ends.

use std::collections::{BTreeMap, HashMap};

use super::lines::Parser;
use super::summaries::totals_in;
use super::tally::{MAX_FAILURES, MAX_NAMES, Tally, extend_failure, verdict_of_failure};
use crate::policy::results::{TestVerdict, Totals};
use crate::text::re;

/// `Running unittests src/lib.rs (target/debug/deps/shop-507999230d6984fa)`
const UNIT_TARGET: &str = r"^ +Running (?:unittests .*|`.*)/([\w-]+)-[0-9a-f]{16}\b";
/// `Running tests/api.rs (target/debug/deps/api-459359209229642c)`
const FILE_TARGET: &str = r"^ +Running ([^`].*\.rs) \(.*\)$";
/// `test tests::panics - should panic ... ok`. What a test prints may stand before and after it.
const TEST: &str =
    r"test (\S+|\S.*? - .*?\(line \d+\))(?: - should panic| - compile(?: fail)?)? \.\.\.(.*)";
/// `src/lib.rs - Cart::add (line 12)`
const DOCTEST: &str = r"^(.+?) - (.*?) ?\(line (\d+)\)$";
const BUILD_FAILED: &str =
    r"^error: (?:could not compile|failed to (?:run custom build|parse manifest|load manifest))";

/// How many runs may be open at once. Each that was cut short stays open.
const MAX_OPEN_RUNS: usize = 1_000;

#[derive(Default)]
pub(super) struct CargoTest {
    /// The start of the names of the target that cargo announced last.
    target: String,
    /// The runs that have begun and not ended, oldest first: A, and for a while B, in the samples.
    open: Vec<Run>,
    names_held: usize,
    build: Build,
}

/// One run of one test program.
#[derive(Default)]
struct Run {
    target: String,
    announced: usize,
    /// A verdict is `None` if the test's own output hides it, or if the test never ended.
    tests: BTreeMap<String, Option<TestVerdict>>,
    section: Section,
    failures: HashMap<String, String>,
    /// Its last line's counts, if it got that far.
    totals: Option<Totals>,
    /// The runs that ended while this one was open. They count only if this one never ends.
    ended_inside: Vec<Run>,
}

#[derive(Default)]
enum Section {
    #[default]
    Verdicts,
    /// What this failed test printed.
    OutputOf(String),
    /// The names of the failed tests.
    FailedNames,
}

/// Watches cargo's output for a build that failed.
#[derive(Default)]
pub(super) struct Build {
    errors: String,
    has_failed: bool,
}

impl Build {
    pub fn line(&mut self, line: &str) {
        if line.starts_with("error") || !self.errors.is_empty() {
            extend_failure(&mut self.errors, line);
        }
        self.has_failed |= line.starts_with("error") && re!(BUILD_FAILED).is_match(line);
    }

    pub fn end(self, tally: &mut Tally) {
        if self.has_failed {
            tally.add_unbuilt("", &self.errors);
        }
    }
}

impl Parser for CargoTest {
    fn line(&mut self, line: &str, tally: &mut Tally) {
        if let Some(target) = target_in(line) {
            self.target = target;
        } else if let Some(found) = re!(r"^running (\d{1,9}) tests?$").captures(line) {
            self.begin_run(found[1].parse().unwrap_or_default());
        } else if let Some(counts) = line.strip_prefix("test result: ") {
            self.end_run(counts, tally);
        } else if let Some(run) = self.open.last_mut() {
            if self.names_held <= MAX_NAMES {
                let before = run.tests.len();
                run.line(line);
                self.names_held += run.tests.len() - before;
            }
        } else {
            self.build.line(line);
        }
    }

    fn end(self, tally: &mut Tally) {
        for run in self.open {
            run.add_to(tally);
        }
        self.build.end(tally);
    }
}

impl CargoTest {
    fn begin_run(&mut self, announced: usize) {
        if self.open.len() < MAX_OPEN_RUNS {
            self.open.push(Run {
                target: self.target.clone(),
                announced,
                ..Run::default()
            });
        }
    }

    fn end_run(&mut self, counts: &str, tally: &mut Tally) {
        let totals = totals_in(counts);
        let is_its_end = |run: &Run| run.announced == totals.ran() + totals.skipped;
        let Some(index) = self.open.iter().rposition(is_its_end) else {
            return;
        };
        // All that began after this run did was started by its tests.
        self.open.truncate(index + 1);
        let mut run = self.open.remove(index);
        run.ended_inside.clear();
        run.totals = Some(totals);

        match self.open.last_mut() {
            Some(outer) if outer.ended_inside.len() < MAX_OPEN_RUNS => outer.ended_inside.push(run),
            Some(_) => {}
            None => run.add_to(tally),
        }
    }
}

impl Run {
    fn line(&mut self, line: &str) {
        if line == "failures:" {
            self.section = Section::FailedNames;
        } else if let Some(found) = re!(r"^---- (.+) stdout ----$").captures(line) {
            self.section = Section::OutputOf(found[1].to_owned());
        } else {
            self.line_of_section(line);
        }
    }

    fn line_of_section(&mut self, line: &str) {
        match &self.section {
            Section::Verdicts => {
                // Tests that run side by side may share a line.
                let mut rest = line;
                while let Some(found) = re!(TEST).captures(rest) {
                    rest = found.get(2).map_or("", |after| after.as_str());
                    self.tests.insert(found[1].to_owned(), verdict_in(rest));
                }
            }
            Section::OutputOf(test) => {
                if self.failures.len() < MAX_FAILURES || self.failures.contains_key(test) {
                    extend_failure(self.failures.entry(test.clone()).or_default(), line);
                }
            }
            Section::FailedNames => {
                if let Some(verdict) = self.tests.get_mut(line.trim_start()) {
                    *verdict = Some(TestVerdict::Failed);
                }
            }
        }
    }

    fn add_to(self, tally: &mut Tally) {
        tally.runner_ran();
        match self.totals {
            Some(totals) if self.tests.is_empty() || self.announced > MAX_NAMES => {
                tally.add_unnamed(totals);
            }
            _ => self.add_tests_to(tally),
        }
        for run in self.ended_inside {
            run.add_to(tally);
        }
    }

    fn add_tests_to(&self, tally: &mut Tally) {
        // A run that ends lists its failed tests, so any other has passed.
        let unless_told = match self.totals {
            Some(_) => TestVerdict::Passed,
            None => TestVerdict::Failed,
        };
        let mut tests: Vec<_> = self.tests.iter().collect();
        tests.sort_by_cached_key(|(test, _)| self.name_and_line(test));

        for (test, verdict) in tests {
            let failure = self.failures.get(test).map_or("", String::as_str);
            let verdict = match verdict.unwrap_or(unless_told) {
                TestVerdict::Failed => verdict_of_failure(failure),
                verdict => verdict,
            };
            tally.add(&self.name_and_line(test).0, verdict, failure);
        }
    }

    /// Returns a test's full name, and the line that orders the doctests of one item.
    fn name_and_line(&self, test: &str) -> (String, usize) {
        let Some(doctest) = re!(DOCTEST).captures(test) else {
            return (format!("{}{test}", self.target), 0);
        };
        let name = match (&doctest[1], &doctest[2]) {
            (file, "") => format!("{file}[doctest]"),
            (file, item) => format!("{file}::{item}[doctest]"),
        };
        (name, doctest[3].parse().unwrap_or_default())
    }
}

fn target_in(line: &str) -> Option<String> {
    let unit = re!(UNIT_TARGET).captures(line);
    let found = unit.or_else(|| re!(FILE_TARGET).captures(line))?;
    Some(format!("{}::", &found[1]))
}

fn verdict_in(after_name: &str) -> Option<TestVerdict> {
    match after_name.trim_start() {
        "ok" => Some(TestVerdict::Passed),
        "FAILED" => Some(TestVerdict::Failed),
        word if word.starts_with("ignored") => Some(TestVerdict::Skipped),
        _ => None,
    }
}
