//! Gathers the results of tests in bounded memory, under names that are the same in every run.

use std::collections::HashMap;

use crate::policy::results::{TestResults, TestVerdict, Totals};
use crate::text::{self, re};

/// With more tests than this, only their totals are kept.
pub(super) const MAX_NAMES: usize = 200_000;
pub(super) const MAX_NAME_BYTES: usize = 500;
pub(super) const MAX_FAILURES: usize = 20;
const MAX_FAILURE_BYTES: usize = 2_000;
/// The room that is left for the mark where a text is cut.
const CUT_MARK_BYTES: usize = 10;

/// The start of an error that says no more than that a name does not exist.
const MISSING_NAME: &str = r"(?x)^(?:
    (?:NameError|ImportError|ModuleNotFoundError|ReferenceError)\b
  | AttributeError:\ .*(?:has\ no|does\ not\ have\ the)\ attribute
  | [\w$]+\ is\ not\ defined$
  | TypeError:\ .*\ is\ not\ a\ (?:function|constructor)
  | Error(?:\ \[ERR_MODULE_NOT_FOUND\])?:\ Cannot\ find\ (?:module|package)
  | error\[E0(?:412|425|432|433|599)\]
)";
/// Python's words for a wrong value, such as `None`, which look like those for a missing method.
const WRONG_VALUE: &str =
    r"^AttributeError: '(?:NoneType|bool|int|float|str|bytes|list|tuple|set|dict)' object";

#[derive(Clone, Default)]
pub(super) struct Tally {
    results: TestResults,
    /// The ways to spell the project's folder, which no name may hold.
    roots: Vec<String>,
    /// How many tests have had each name that is not unique.
    repeats: HashMap<String, usize>,
    /// Whether a test is counted that has no name here.
    lacks_names: bool,
}

impl Tally {
    pub fn new(mut roots: Vec<String>) -> Self {
        // One may be the end of another, as `/var` is of `/private/var`.
        roots.sort_by_key(|root| std::cmp::Reverse(root.len()));
        roots.retain(|root| root.len() > 1);
        Self {
            roots,
            ..Self::default()
        }
    }

    /// Returns whether any runner has said anything, if only that it ran no test.
    pub fn has_spoken(&self) -> bool {
        self.results.totals.is_some()
    }

    /// Returns the names of the tests, and of the parts that were not built.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.results.tests.keys().chain(&self.results.unbuilt)
    }

    /// Notes that a runner ran, though it may have run no test.
    pub fn runner_ran(&mut self) {
        self.results.totals.get_or_insert_default();
    }

    /// Adds a test. `failure` is what the runner said about it, if it failed.
    pub fn add(&mut self, name: &str, verdict: TestVerdict, failure: &str) {
        self.count(totals_of(verdict));
        self.lacks_names |= self.results.tests.len() == MAX_NAMES;
        let name = self.unique(self.stable(name));
        if verdict.has_failed() {
            self.note_failure(&name, failure);
        }
        if !self.lacks_names {
            self.results.tests.insert(name, verdict);
        }
    }

    /// Adds tests whose names are not known.
    pub fn add_unnamed(&mut self, totals: Totals) {
        self.count(totals);
        self.lacks_names |= totals != Totals::default();
    }

    /// Adds a file or package that could not be built or imported.
    pub fn add_unbuilt(&mut self, start_of_names: &str, failure: &str) {
        self.runner_ran();
        if self.results.unbuilt.len() < MAX_NAMES {
            let start = self.stable(start_of_names);
            self.note_failure(&start, failure);
            self.results.unbuilt.insert(start);
        }
    }

    /// Takes over what a runner could not build, of which its report may say nothing.
    pub fn with_unbuilt_of(mut self, runners: Self) -> Self {
        // If the report spells names in its own way, the runner's are not the start of any.
        let mut names = runners.results.tests.keys();
        let spells_alike = names.any(|name| self.results.tests.contains_key(name));
        for start in &runners.results.unbuilt {
            let failure = runners.results.failures.get(start);
            let start = if spells_alike { start } else { "" };
            self.add_unbuilt(start, failure.map_or("", String::as_str));
        }
        self
    }

    pub fn into_results(mut self) -> TestResults {
        if self.lacks_names {
            self.results.tests.clear();
        }
        self.results
    }

    fn count(&mut self, more: Totals) {
        self.results.totals = Some(self.results.totals.unwrap_or_default() + more);
    }

    fn stable(&self, name: &str) -> String {
        let mut name = text::plain(name).replace('\n', " ");
        for root in &self.roots {
            name = without_root(&name, root);
        }
        if name.len() <= MAX_NAME_BYTES {
            return name;
        }
        let end = if name.ends_with(']') { "]" } else { "" };
        text::head(&name, MAX_NAME_BYTES) + end
    }

    /// Labels the second test of a name `[2]`, and so on.
    fn unique(&mut self, name: String) -> String {
        let mut candidate = name.clone();
        while !self.lacks_names && self.results.tests.contains_key(&candidate) {
            let number = self.repeats.entry(name.clone()).or_insert(1);
            *number += 1;
            candidate = format!("{name}[{number}]");
        }
        candidate
    }

    fn note_failure(&mut self, name: &str, failure: &str) {
        let failures = &mut self.results.failures;
        if failures.len() < MAX_FAILURES && !failure.trim().is_empty() {
            let failure = text::plain(failure);
            let failure = text::ends(failure.trim(), MAX_FAILURE_BYTES - CUT_MARK_BYTES);
            failures.entry(name.to_owned()).or_insert(failure);
        }
    }
}

/// Makes the paths in a name relative. A root such as `/app` is left alone in `src/app/a.js`.
fn without_root(name: &str, root: &str) -> String {
    let mut result = String::new();
    let folder = format!("{root}/");
    let mut rest = name;
    while let Some((before, after)) = rest.split_once(&folder) {
        result += before;
        if result.ends_with(|last: char| last.is_alphanumeric() || last == '.') {
            result += &folder;
        }
        rest = after;
    }
    result + rest
}

pub(super) fn totals_of(verdict: TestVerdict) -> Totals {
    Totals {
        passed: usize::from(verdict == TestVerdict::Passed),
        failed: usize::from(verdict.has_failed()),
        skipped: usize::from(verdict == TestVerdict::Skipped),
    }
}

/// Judges a failed test by its error, such as `NameError: name 'total' is not defined`.
pub(super) fn verdict_of_failure(error: &str) -> TestVerdict {
    let error = text::plain(error.trim_start());
    if re!(MISSING_NAME).is_match(&error) && !re!(WRONG_VALUE).is_match(&error) {
        TestVerdict::LacksAName
    } else {
        TestVerdict::Failed
    }
}

/// Adds a line to the text of a failure, unless that is long enough already.
pub(super) fn extend_failure(failure: &mut String, line: &str) {
    if failure.len() < MAX_FAILURE_BYTES {
        *failure += &text::head(line, MAX_FAILURE_BYTES);
        failure.push('\n');
    }
}
