//! The words for a proof, which the console, the status, the monitor and the report share.

use std::collections::BTreeSet;

use ralph::policy::proof::{
    Breakage, Caveat, Findings, ItemProof, Judge, Standing, Trial, Witness,
};
use ralph::policy::results::{BadReport, Totals};
use ralph::policy::signals::WorkType;
use ralph::text::{self, count};

use crate::view::words;

/// How many tests or files are named in one sentence.
const NAMES_SHOWN: usize = 5;
/// How many witnesses are named beside an item.
const WITNESSES_SHOWN: usize = 3;
/// The most bytes of an item's text that stand before its proof.
const MAX_ITEM_BYTES: usize = 100;

pub const OUT_OF_DATE: &str = "the files have changed since, so this proof is out of date";

/// Counts witnesses, whose plural `count` does not know.
pub fn witnesses(number: usize) -> String {
    match number {
        1 => "1 witness".to_owned(),
        _ => format!("{number} witnesses"),
    }
}

/// Joins a number of tests to a verb: `1 test fails`, `2 tests fail`.
pub fn tests_that(number: usize, kind: &str, [one, many]: [&str; 2]) -> String {
    let verb = if number == 1 { one } else { many };
    format!("{} {verb}", count(number, kind))
}

/// Says how many tests passed, failed and were skipped: `212 tests pass, 2 skipped`.
pub fn totals(totals: Totals) -> String {
    let Totals {
        passed,
        failed,
        skipped,
    } = totals;
    let mut text = match (passed, failed) {
        (0, 0) => "no test ran".to_owned(),
        (_, 0) => tests_that(passed, "test", ["passes", "pass"]),
        _ => format!(
            "{}, {passed} passing",
            tests_that(failed, "test", ["fails", "fail"])
        ),
    };
    if skipped > 0 {
        text += &format!(", {skipped} skipped");
    }
    text
}

/// Says what a trial runs.
pub fn trial(trial: Trial) -> &'static str {
    match trial {
        Trial::Old => "the check on the files as they were without the work",
        Trial::Kept => "the old tests on the new code",
        Trial::Held(_) => "the tests of an earlier finish, as they were then, on the new code",
        Trial::Finish(_) => "the check on the files of the earlier finish",
        Trial::Noticed => "the new tests on the old code",
        Trial::Pinned(_) => "the tests with one changed file undone at a time",
        Trial::Holdout => "the hidden tests",
    }
}

/// Lists the first few of some names.
pub fn list<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let names = names.into_iter().map(|name| words::excerpt(name));
    text::some_of(names, NAMES_SHOWN).join(", ")
}

/// Names a witness, with its cases and its weakness: `test_total (3 cases, weak)`.
pub fn witness(witness: &Witness) -> String {
    let mut remarks = Vec::new();
    if witness.cases > 1 {
        remarks.push(count(witness.cases, "case"));
    }
    if witness.is_weak {
        remarks.push("weak".to_owned());
    }
    let name = words::excerpt(&witness.name);
    match remarks[..] {
        [] => name,
        _ => format!("{name} ({})", remarks.join(", ")),
    }
}

pub fn work_type(work_type: WorkType) -> &'static str {
    match work_type {
        WorkType::Implementation => "implementation",
        WorkType::Testing => "work on tests",
        WorkType::Documentation => "documentation",
        WorkType::Refactoring => "refactoring",
    }
}

/// Names an item as the worker may refer to it: `2. Round half up`.
pub fn item_name(item: &ItemProof, max_bytes: usize) -> String {
    let text = text::line(&item.text, max_bytes);
    match item.number {
        Some(number) => format!("{number}. {text}"),
        None => text,
    }
}

/// Says what proves an item, or why nothing does.
pub fn evidence(item: &ItemProof) -> String {
    match (item.standing, item.work_type) {
        (Standing::Witnessed, _) => {
            let shown = item.witnesses.iter().take(WITNESSES_SHOWN);
            let mut names: Vec<String> = shown.map(witness).collect();
            if item.witness_count > names.len() {
                names.push(format!("and {} more", item.witness_count - names.len()));
            }
            let remark = if item.is_assigned {
                ", by the worker's word"
            } else {
                ""
            };
            names.join(", ") + remark
        }
        (Standing::Exempt, Some(kind)) => {
            format!(
                "{} by the worker's word, which needs no witness",
                work_type(kind)
            )
        }
        (Standing::Unproven, _) if item.file_count > 0 => "no test notices it".to_owned(),
        _ => "no file changed for it".to_owned(),
    }
}

/// Says in one line what proves an item.
pub fn item_row(item: &ItemProof) -> String {
    format!("{}: {}", item_name(item, MAX_ITEM_BYTES), evidence(item))
}

/// Says, once for each loop that ticked several items, that the proof cannot tell those apart.
pub fn ticked_together(findings: &Findings) -> Vec<String> {
    let mut told = BTreeSet::new();
    let mut lines = Vec::new();
    for item in findings
        .items
        .iter()
        .filter(|item| !item.ticked_with.is_empty())
    {
        let together = item.number.iter().chain(&item.ticked_with);
        let numbers: BTreeSet<usize> = together.copied().collect();
        if numbers.is_disjoint(&told) {
            let names: Vec<String> = numbers.iter().map(usize::to_string).collect();
            lines.push(format!(
                "items {}: one loop ticked them, and the same work speaks for each",
                list(&names)
            ));
        }
        told.extend(numbers);
    }
    lines
}

/// Says which old tests are broken, and how.
pub fn broken_tests(findings: &Findings) -> String {
    let mut parts = Vec::new();
    for breakage in [
        Breakage::Fails,
        Breakage::DoesNotBuild,
        Breakage::NoLongerRuns,
    ] {
        let broken = findings.broken.iter();
        let broken = broken.filter(|test| test.breakage == breakage);
        let names: Vec<&String> = broken.map(|test| &test.name).collect();
        let what = match breakage {
            Breakage::Fails => "old tests fail on the new code",
            Breakage::DoesNotBuild => "old tests do not build with the new code",
            Breakage::NoLongerRuns => "old tests no longer run",
        };
        if !names.is_empty() {
            parts.push(format!("{what}: {}", list(names)));
        }
    }
    parts.join("; ")
}

/// Says whether breaking the old tests was asked for, and who says so.
pub fn excuse(findings: &Findings) -> String {
    let Some(excuse) = &findings.excuse else {
        return "with `proof = \"strict\"`, only a person can allow that".to_owned();
    };
    let why = &excuse.why;
    match excuse.judge {
        Judge::Reviewer if excuse.asked_for => {
            format!("the reviewer finds that this was asked for: {why}")
        }
        Judge::Reviewer => format!("the reviewer finds that this was not asked for: {why}"),
        Judge::NoAnswer => format!("the reviewer gave no usable answer: {why}"),
        Judge::Person => "you have accepted that".to_owned(),
    }
}

pub fn bad_report(report: &BadReport) -> String {
    let problem = match report {
        BadReport::Missing { pattern } => format!("no file matches {pattern}"),
        BadReport::Stale { path } => format!("{path} is stale, as the check did not write it"),
        BadReport::Unreadable { path } => format!("{path} is cut short, or is no JUnit XML"),
        BadReport::TooLarge { path } => format!("{path} is too large to read"),
    };
    format!("`test_report` gives no results: {problem}")
}

pub fn caveat(caveat: &Caveat) -> String {
    match caveat {
        Caveat::BadReport(report) => bad_report(report),
        Caveat::Unparsed(path) => {
            format!("{path} does not parse, so its tests could not be told from its code")
        }
        Caveat::NoEndOnOldCode(command) => {
            let command = words::quoted(&[command]);
            format!("on the old code {command} timed out or was killed, which witnesses nothing")
        }
    }
}

pub fn unpinned(path: &str) -> String {
    format!("{path}: no test notices its change")
}

pub fn flaky<'a>(tests: impl IntoIterator<Item = &'a String>) -> String {
    format!("flaky, passing only when run again: {}", list(tests))
}
