//! What one run of a command says about its tests.
//!
//! A test's name is made of parts that are joined by `::`, from the outside in. The first is its
//! file or package, if the runner tells that. The last is the test as its source spells it. One
//! case of a parametrised test has its label in brackets at the end:
//!
//! ```text
//! tests/test_cart.py::TestCart::test_discount[995-896]
//! ```

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// Stands between the parts of a test's name.
pub const SEPARATOR: &str = "::";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestVerdict {
    Passed,
    /// It did not run, or its failure was expected.
    Skipped,
    Failed,
    /// It failed only because something that it names does not exist.
    LacksAName,
}

impl TestVerdict {
    pub fn has_failed(self) -> bool {
        matches!(self, Self::Failed | Self::LacksAName)
    }

    pub fn has_run(self) -> bool {
        self != Self::Skipped
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

impl Totals {
    /// Returns the number of tests that ran.
    pub fn ran(self) -> usize {
        self.passed + self.failed
    }
}

impl std::ops::Add for Totals {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            passed: self.passed + other.passed,
            failed: self.failed + other.failed,
            skipped: self.skipped + other.skipped,
        }
    }
}

/// How much a check tells about its tests, from the least to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    #[default]
    ExitStatus,
    Totals,
    Names,
}

/// Why a report of `test_report` gave no results.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "problem", rename_all = "snake_case")]
pub enum BadReport {
    /// No file matches the pattern.
    Missing {
        pattern: String,
    },
    /// This run of the check did not write it.
    Stale {
        path: String,
    },
    /// It is cut short, or is no JUnit XML.
    Unreadable {
        path: String,
    },
    TooLarge {
        path: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestResults {
    /// The tests whose names are known. If there are any, they are all that `totals` counts.
    pub tests: BTreeMap<String, TestVerdict>,
    /// It is `None` if no runner gave results, and all zeros if one said that it ran no test.
    pub totals: Option<Totals>,
    /// The files or packages that could not be built or imported, so that their tests did not run.
    /// Each is the start of those tests' names. The empty text stands for all tests.
    pub unbuilt: BTreeSet<String>,
    /// What the runner said about the first few failed tests, and about what is `unbuilt`.
    pub failures: BTreeMap<String, String>,
    pub bad_reports: Vec<BadReport>,
}

impl TestResults {
    pub fn level(&self) -> Level {
        if !self.tests.is_empty() {
            Level::Names
        } else if self.totals.is_some() {
            Level::Totals
        } else {
            Level::ExitStatus
        }
    }

    /// Returns the entry of `unbuilt` that kept this test from running, if any did.
    pub fn unbuilt_part_of(&self, test: &str) -> Option<&String> {
        if self.tests.contains_key(test) {
            return None;
        }
        self.unbuilt.iter().find(|start| test.starts_with(*start))
    }
}

/// Returns a test's name without the label of its case: `a::b` for `a::b[1-2]`.
pub fn without_case(test: &str) -> &str {
    match test.split_once('[') {
        Some((name, _)) if test.ends_with(']') && !name.ends_with(['/', ' ', ':']) => name,
        _ => test,
    }
}

/// Returns a test as its source spells it: `b` for `a::b[1-2]`.
pub fn own_name(test: &str) -> &str {
    let name = without_case(test);
    name.rsplit(SEPARATOR).next().unwrap_or(name)
}
