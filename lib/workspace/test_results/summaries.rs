//! Reads the totals that runners print at their end.

use super::lines::Parser;
use super::nextest;
use super::tally::Tally;
use crate::policy::results::Totals;
use crate::text::re;

/// A line whose counts each stand before their word, and how a runner spells it.
const COUNTS_FIRST: &str = r"(?x)
    ^=*\ ?\d+\ [a-z\ ]+(?:,\ \d+\ [a-z\ ]+)*\ in\ [\d.]+s\b[\ ():\d=]*$  # 1 failed, 2 passed in 0.1s
  | ^Tests:\ +.*\d+\ total$                           # Tests:  1 failed, 2 passed, 3 total
  | ^\ +Tests\ +\d.*\(\d+\)$                          # Tests  1 failed | 2 passed (3)
  | ^\ \ \d+\ (?:passing\ \(\w+\)|failing|pending)$   # 2 passing (5ms)
";
const COUNT_AND_WORD: &str = r"\b(\d{1,9}) ([a-z]+)";
/// Node's `# pass 2`, and Maven's `[INFO] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0`.
const NODE_COUNT: &str = r"^[#ℹ] (pass|fail|cancelled|skipped|todo) (\d{1,9})$";
const MAVEN: &str =
    r"^(?:\[\w+\] )?Tests run: (\d{1,9}), (Failures: \d+, Errors: \d+, Skipped: \d+)$";
/// unittest's `FAILED (failures=1, skipped=2)`, which follows its `Ran 4 tests in 0.001s`.
const UNITTEST_RAN: &str = r"^Ran (\d{1,9}) tests? in [\d.]+s$";
const UNITTEST_END: &str = r"^(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$";
const WORDS_AND_COUNT: &str = r"([A-Za-z][a-z ]*)(?:=|: )(\d{1,9})";
const NO_TESTS: &str = r"(?x)
    ^=*\ ?no\ tests\ ran\ in\ [\d.]+s
  | ^No\ (?:tests|test\ files)\ found,\ exiting
  | ^Error:\ no\ test\ specified$
";

#[derive(Default)]
pub(super) struct Summaries {
    /// The count of unittest's line before its last.
    unittest_ran: Option<usize>,
}

impl Parser for Summaries {
    fn line(&mut self, line: &str, tally: &mut Tally) {
        if let Some(totals) = self.totals_of(line) {
            tally.add_unnamed(totals);
        }
    }

    fn end(self, _tally: &mut Tally) {}
}

impl Summaries {
    fn totals_of(&mut self, line: &str) -> Option<Totals> {
        if re!(COUNTS_FIRST).is_match(line) {
            // Other tools write `3 files in 0.1s`.
            let totals = totals_in(line);
            return (totals != Totals::default() || line.contains("deselected")).then_some(totals);
        }
        if let Some(found) = re!(nextest::SUMMARY).captures(line) {
            return Some(totals_in(&found[1]));
        }
        if let Some(found) = re!(NODE_COUNT).captures(line) {
            return Some(counted(&found[1], &found[2]));
        }
        if let Some(totals) = maven_totals(line) {
            return Some(totals);
        }
        if let Some(found) = re!(UNITTEST_RAN).captures(line) {
            self.unittest_ran = found[1].parse().ok();
        } else if let Some(found) = re!(UNITTEST_END).captures(line) {
            let exceptions = found.get(1).map_or("", |list| list.as_str());
            return Some(all_but(self.unittest_ran.take()?, exceptions));
        }
        re!(NO_TESTS).is_match(line).then(Totals::default)
    }
}

/// Returns the totals of a line, if it is Maven's summary.
pub(super) fn maven_totals(line: &str) -> Option<Totals> {
    let found = re!(MAVEN).captures(line)?;
    Some(all_but(found[1].parse().ok()?, &found[2]))
}

/// Adds up a list such as `3 passed; 1 failed; 1 ignored`.
pub(super) fn totals_in(list: &str) -> Totals {
    let counts = re!(COUNT_AND_WORD).captures_iter(list);
    counts.fold(Totals::default(), |sum, found| {
        sum + counted(&found[2], &found[1])
    })
}

/// Returns the totals of `all` tests, which passed but for a list such as `failures=1, skipped=2`.
fn all_but(all: usize, list: &str) -> Totals {
    let mut totals = Totals::default();
    for found in re!(WORDS_AND_COUNT).captures_iter(list) {
        totals = totals + counted(&found[1].to_lowercase(), &found[2]);
    }
    totals.passed = all.saturating_sub(totals.failed + totals.skipped);
    totals
}

fn counted(word: &str, number: &str) -> Totals {
    let number = number.parse().unwrap_or_default();
    let mut totals = Totals::default();
    match word {
        "pass" | "passed" | "passing" => totals.passed = number,
        "fail"
        | "failed"
        | "failing"
        | "failures"
        | "error"
        | "errors"
        | "cancelled"
        | "timed"
        | "unexpected successes" => totals.failed = number,
        "skipped" | "ignored" | "pending" | "todo" | "xfailed" | "xpassed"
        | "expected failures" => totals.skipped = number,
        _ => {}
    }
    totals
}
