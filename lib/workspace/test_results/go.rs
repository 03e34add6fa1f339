//! Reads the output of `go test -v` and `go test -json`.
//!
//! A test is named after its package, and a subtest is a case of it: `shop/cart::TestAdd[empty]`.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;

use super::lines::Parser;
use super::tally::{MAX_FAILURES, MAX_NAMES, Tally, extend_failure, totals_of};
use crate::policy::results::{TestVerdict, Totals};
use crate::text::{self, re};

/// `--- PASS: TestAdd/empty (0.00s)`. What the test printed may stand before it.
const VERDICT: &str = r"--- (PASS|FAIL|SKIP): (\S+) \(-?[\d.]+s\)$";
/// `=== RUN   TestAdd/empty`
const PROGRESS: &str = r"=== (RUN|PAUSE|CONT|NAME) +(\S+)$";
/// `ok  shop/cart 0.002s` or `FAIL shop/cart [build failed]`, whose tabs have become spaces.
const PACKAGE_END: &str = r"^(ok  |FAIL|\?   ) {4}(\S+) +([\d.]+s.*|\(cached\).*|\[.*\])$";
/// `# shop/cart [shop/cart.test]`, which stands above the compiler's errors.
const ERRORS_OF: &str = r"^# (\S+)(?: \[.*\])?$";

#[derive(Default)]
pub(super) struct GoTest {
    /// The packages that are running. Only JSON says which a line is of; else the key is empty.
    running: HashMap<String, Package>,
    unbuilt: Vec<String>,
    compiler_errors: String,
    /// Whether a package ran tests without naming those that passed.
    pub is_terse: bool,
}

#[derive(Default)]
struct Package {
    /// A test that is running counts as failed until it ends.
    tests: BTreeMap<String, TestVerdict>,
    /// The tests that there was no room to name.
    unnamed: Totals,
    /// With `-count`, a test that has failed may go on to pass.
    have_failed: HashSet<String>,
    logs: HashMap<String, String>,
    /// The test whose log is being shown.
    current: String,
    is_verbose: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct JsonEvent {
    #[serde(default)]
    package: String,
    #[serde(default)]
    output: String,
    #[serde(rename = "Action")]
    _action: String,
}

impl Parser for GoTest {
    fn line(&mut self, line: &str, tally: &mut Tally) {
        if line.starts_with('{')
            && let Ok(event) = serde_json::from_str::<JsonEvent>(line)
        {
            let output = text::plain(&event.output);
            return self.line_of(event.package, output.trim_end(), tally);
        }
        self.line_of(String::new(), line, tally);
    }

    /// Tests whose package never ended are left out, since only its last line has its name.
    fn end(self, tally: &mut Tally) {
        for package in &self.unbuilt {
            tally.add_unbuilt(&format!("{package}::"), &self.compiler_errors);
        }
    }
}

impl GoTest {
    fn line_of(&mut self, key: String, line: &str, tally: &mut Tally) {
        if let Some(found) = re!(PACKAGE_END).captures(line) {
            let package = self.running.remove(&key).unwrap_or_default();
            let has_failed = &found[1] == "FAIL";
            let remark = &found[3];
            let is_unbuilt = remark.ends_with(" failed]");
            self.is_terse |= !package.is_verbose && !is_unbuilt && !remark.contains("[no test");
            // A package may also fail before its first test, in `init` or `TestMain`.
            if has_failed && package.tests.is_empty() && self.unbuilt.len() < MAX_NAMES {
                self.unbuilt.push(found[2].to_owned());
            }
            package.add_to(&found[2], tally);
            return;
        }
        if !self.compiler_errors.is_empty() || re!(ERRORS_OF).is_match(line) {
            let is_of_a_test = line.starts_with(['=', '-', ' ']) || matches!(line, "PASS" | "FAIL");
            if !is_of_a_test {
                extend_failure(&mut self.compiler_errors, line);
            }
        }
        if self.running.len() < MAX_NAMES {
            self.running.entry(key).or_default().line(line);
        }
    }
}

impl Package {
    fn line(&mut self, line: &str) {
        if let Some(found) = re!(PROGRESS).captures(line) {
            self.is_verbose = true;
            self.current = found[2].to_owned();
            // A test that is paused has not run yet.
            if &found[1] == "PAUSE" {
                self.tests.remove(&found[2]);
            } else if &found[1] != "NAME" && self.tests.len() < MAX_NAMES {
                self.tests.insert(found[2].to_owned(), TestVerdict::Failed);
            }
        } else if let Some(found) = re!(VERDICT).captures(line) {
            let verdict = match &found[1] {
                "PASS" => TestVerdict::Passed,
                "SKIP" => TestVerdict::Skipped,
                _ => TestVerdict::Failed,
            };
            self.end_test(&found[2], verdict);
        } else if self.tests.get(&self.current) == Some(&TestVerdict::Failed)
            && !matches!(line, "FAIL" | "PASS")
            && (self.logs.len() < MAX_FAILURES || self.logs.contains_key(&self.current))
        {
            extend_failure(self.logs.entry(self.current.clone()).or_default(), line);
        }
    }

    fn end_test(&mut self, test: &str, mut verdict: TestVerdict) {
        if self.have_failed.contains(test) {
            verdict = TestVerdict::Failed;
        } else if !verdict.has_failed() {
            self.logs.remove(test);
        } else if self.tests.contains_key(test) {
            self.have_failed.insert(test.to_owned());
        }
        if let Some(known) = self.tests.get_mut(test) {
            *known = verdict;
        } else if self.tests.len() == MAX_NAMES {
            self.unnamed = self.unnamed + totals_of(verdict);
        }
    }

    fn add_to(self, package: &str, tally: &mut Tally) {
        tally.add_unnamed(self.unnamed);
        let mut parents = HashSet::new();
        let mut parents_of_failures = HashSet::new();
        for (test, verdict) in &self.tests {
            for (slash, _) in test.match_indices('/') {
                parents.insert(&test[..slash]);
                if verdict.has_failed() {
                    parents_of_failures.insert(&test[..slash]);
                }
            }
        }

        for (test, verdict) in &self.tests {
            let fails_by_itself = verdict.has_failed() && !parents_of_failures.contains(&**test);
            if parents.contains(&**test) && !fails_by_itself {
                continue;
            }
            let name = match test.split_once('/') {
                Some((parent, case)) => format!("{package}::{parent}[{case}]"),
                None => format!("{package}::{test}"),
            };
            tally.add(
                &name,
                *verdict,
                self.logs.get(test).map_or("", String::as_str),
            );
        }
    }
}
