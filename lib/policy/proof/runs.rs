//! One run of a check, command by command, and how two runs compare.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::policy::results::{Level, TestResults, TestVerdict, Totals, without_case};
use crate::policy::sides::CheckFiles;

/// From this exit code up, a shell reports that a command could not start.
const FIRST_EXIT_CODE_OF_NO_START: i32 = 126;
/// Above this exit code, a shell reports that a signal ended a command.
const LAST_EXIT_CODE_WITHOUT_SIGNAL: i32 = 128;

/// Names a [`Runs`] that is stored beside the journal. It may list too many tests for an event.
pub type RunsId = u64;

/// What came of one command of a check.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CommandRun {
    pub script: String,
    /// Whether it is the own check of a task or an item, as opposed to the project's.
    pub is_own: bool,
    /// The item of the plan whose own check this is.
    pub item: Option<String>,
    /// What the command consisted of when it ran.
    pub files: CheckFiles,
    /// `None` if it ran out of time.
    pub exit_code: Option<i32>,
    /// Whether its output says that a program or a dependency is missing.
    pub lacks_something: bool,
    pub results: TestResults,
    /// Both ends of its output, if it failed.
    pub output: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Runs(pub Vec<CommandRun>);

impl CommandRun {
    pub fn passed(&self) -> bool {
        self.exit_code == Some(0)
    }

    /// Returns whether it came to its own end, and was neither killed nor out of time.
    pub fn has_ended_by_itself(&self) -> bool {
        self.exit_code
            .is_some_and(|code| code <= LAST_EXIT_CODE_WITHOUT_SIGNAL)
    }

    /// Returns whether it lacked a program or a module, and so may not have reached any test.
    pub fn could_not_start(&self) -> bool {
        let no_start = FIRST_EXIT_CODE_OF_NO_START..LAST_EXIT_CODE_WITHOUT_SIGNAL;
        self.lacks_something || self.exit_code.is_some_and(|code| no_start.contains(&code))
    }

    /// Returns whether its runner says that there was no test to run.
    pub fn found_no_test(&self) -> bool {
        let ran_none = self.results.totals.is_some_and(|totals| totals.ran() == 0);
        ran_none && self.results.unbuilt.is_empty()
    }

    pub fn tests_that_ran(&self) -> usize {
        self.results.totals.unwrap_or_default().ran()
    }

    /// Returns how many of its tests failed.
    pub fn failures(&self) -> usize {
        self.results.totals.unwrap_or_default().failed
    }

    pub fn verdict(&self, test: &str) -> Option<TestVerdict> {
        self.results.tests.get(test).copied()
    }

    pub fn has_passed(&self, test: &str) -> bool {
        self.verdict(test) == Some(TestVerdict::Passed)
    }

    pub fn has_failed(&self, test: &str) -> bool {
        self.verdict(test).is_some_and(TestVerdict::has_failed)
    }

    pub fn passed_tests(&self) -> impl Iterator<Item = &String> {
        let names = self.results.tests.keys();
        names.filter(|name| self.has_passed(name))
    }

    pub fn failed_tests(&self) -> impl Iterator<Item = &String> {
        let names = self.results.tests.keys();
        names.filter(|name| self.has_failed(name))
    }

    /// Returns how many cases of each test ran. The labels of cases may differ from run to run.
    pub(super) fn cases_that_ran(&self) -> BTreeMap<&str, usize> {
        let mut cases = BTreeMap::new();
        for (name, verdict) in &self.results.tests {
            if verdict.has_run() {
                *cases.entry(without_case(name)).or_default() += 1;
            }
        }
        cases
    }

    /// Returns what fails here although it, or the whole command, passed `before`. Without names,
    /// that is the command itself.
    pub fn regressions_since(&self, before: &Self) -> Vec<String> {
        if self.passed() {
            return Vec::new();
        }
        let is_a_regression = |test: &&String| before.passed() || before.has_passed(test);
        let tests: Vec<String> = self
            .failed_tests()
            .filter(is_a_regression)
            .cloned()
            .collect();
        if before.passed() && tests.is_empty() {
            return vec![self.script.clone()];
        }
        tests
    }

    /// Holds a red run against one from `before` that was red too.
    pub fn compared_with(&self, before: &Self) -> Comparison {
        let Some(earlier) = before.results.totals else {
            return Comparison::Unknown;
        };
        let totals = self.results.totals.unwrap_or_default();
        let builds_as_much = self.results.unbuilt.is_subset(&before.results.unbuilt);
        if totals.ran() == 0 || !builds_as_much || totals.failed > earlier.failed {
            return Comparison::Worse;
        }
        if self.results.level() < Level::Names || before.results.level() < Level::Names {
            return match totals.passed < earlier.passed {
                true => Comparison::Worse,
                false => Comparison::Unknown,
            };
        }

        let cases = self.cases_that_ran();
        let runs_them_all = |(test, count): (&str, usize)| cases.get(test) >= Some(&count);
        if !self.failed_tests().all(|test| before.has_failed(test)) {
            Comparison::Worse
        } else if totals.failed == 0 && self.results.unbuilt.is_empty() {
            Comparison::Unknown
        } else if before.cases_that_ran().into_iter().all(runs_them_all) {
            Comparison::NoWorse
        } else {
            Comparison::LacksTests
        }
    }
}

/// How a red run stands to an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// All that ran still runs, and nothing fails anew.
    NoWorse,
    /// Nothing fails anew, but some tests are gone.
    LacksTests,
    Worse,
    /// Test results do not tell why it is red, as for a linter.
    Unknown,
}

impl Runs {
    /// Makes the runs of commands of which it is only known that they passed.
    pub fn passing(scripts: &[String]) -> Self {
        let run = |script: &String| CommandRun {
            script: script.clone(),
            exit_code: Some(0),
            ..CommandRun::default()
        };
        Self(scripts.iter().map(run).collect())
    }

    /// Returns the run of the command with this script.
    pub fn of(&self, script: &str) -> Option<&CommandRun> {
        self.0.iter().find(|run| run.script == script)
    }

    /// Adds up the tests of all commands, if any gave results.
    pub fn totals(&self) -> Option<Totals> {
        let totals = self.0.iter().filter_map(|run| run.results.totals);
        totals.reduce(|sum, more| sum + more)
    }

    pub fn level(&self) -> Level {
        let levels = self.0.iter().map(|run| run.results.level());
        levels.max().unwrap_or_default()
    }

    /// Returns the tests that failed. A command that gives no names stands for its tests.
    pub fn failures(&self) -> Vec<String> {
        let mut names = Vec::new();
        for run in self.0.iter().filter(|run| !run.passed()) {
            names.extend(run.failed_tests().cloned());
            let has_reached_its_tests = run.has_ended_by_itself()
                && !run.could_not_start()
                && run.results.unbuilt.is_empty();
            if run.results.level() < Level::Names && has_reached_its_tests {
                names.push(run.script.clone());
            }
        }
        names
    }
}
