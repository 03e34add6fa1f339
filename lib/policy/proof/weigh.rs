//! Puts the runs of a finish together: which trial is still missing, or what they all show.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::change::Change;
use super::findings::{BrokenTest, Caveat, Findings, Judge, MAX_LISTED};
use super::items::{Attribution, PlanItem};
use super::ledger::Ledger;
use super::rounds::LastFinish;
use super::runs::Runs;
use super::trial::Trial;
use super::witnesses::Sources;
use super::{Rigour, kept};
use crate::text::{self, digest};

/// How many broken tests keep what the runner said about them, and how much of that.
const MAX_FAILURES: usize = 10;
const MAX_FAILURE_BYTES: usize = 2500;

/// All that is known about a finish whose check has passed.
#[derive(Clone, Debug, Default)]
pub struct Case {
    pub rigour: Rigour,
    /// The name of the goal or the task.
    pub title: String,
    /// Whether that lacks a witness if no file has changed.
    pub is_a_change: bool,
    pub plan: Vec<PlanItem>,
    /// A digest of all that was asked for.
    pub request: u64,
    pub ledger: Ledger,
    pub change: Change,

    /// The check on the old state.
    pub first: Runs,
    /// The check on the work as it is. It is empty if the job has no check.
    pub last: Runs,
    pub kept: Option<Runs>,
    pub noticed: Option<Runs>,
    /// One for each earlier finish that the ledger holds.
    pub held: Vec<HeldCase>,
    /// The one of them that has stood, if that has tests of its own.
    pub finish: Option<LastFinish>,
}

/// How the test side of an earlier finish stands to the others.
#[derive(Clone, Debug)]
pub enum HeldCase {
    /// It was the old one, which Kept runs anyway.
    SameAsOld,
    /// It is the new one, which the last check has run.
    SameAsNew,
    /// It needs a trial of its own, and this is what came of that, if it has been run.
    Different(Option<Runs>),
}

impl HeldCase {
    pub fn has_tests_of_its_own(&self) -> bool {
        !matches!(self, Self::SameAsOld)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Weighing {
    /// This trial must come first.
    Needs(Trial),
    Found(Box<Findings>),
}

pub fn weigh(case: &Case) -> Weighing {
    if let Some(trial) = missing_trial_of_old_tests(case) {
        return Weighing::Needs(trial);
    }
    let mut findings = outline(case);
    let broken = broken_tests(case);
    note_broken_tests(&mut findings, &broken, case);
    if findings.has_unexcused_breakage() {
        return Weighing::Found(Box::new(findings));
    }
    findings.rewritten = rewritten_tests(case, &broken);

    let sources = Sources {
        first: &case.first,
        kept: case.kept.as_ref(),
        noticed: case.noticed.as_ref(),
        last: &case.last,
        edits: &case.change.tests,
        excused: &broken,
        flaky: &case.ledger.flaky,
    };
    note_witnesses(&mut findings, &sources, case);
    if case.noticed.is_none() && needs_noticed(&findings, &sources, case) {
        return Weighing::Needs(Trial::Noticed);
    }
    Weighing::Found(Box::new(findings))
}

/// Returns the findings that need no comparison.
fn outline(case: &Case) -> Findings {
    let Case { change, last, .. } = case;
    let mut findings = Findings {
        tests: last.totals(),
        level: last.level(),
        can_have_witnesses: change.project_has_tests,
        code_files: change.paths(|file| file.changes_code),
        test_files: change.paths(|file| file.changes_tests),
        flaky: case.ledger.flaky.iter().cloned().collect(),
        caveats: caveats(case),
        ..Findings::default()
    };
    findings.code_files.truncate(MAX_LISTED);
    findings.test_files.truncate(MAX_LISTED);
    findings.caveats.truncate(MAX_LISTED);
    findings
}

fn caveats(case: &Case) -> Vec<Caveat> {
    let mut caveats = Vec::new();
    for run in &case.last.0 {
        let reports = run.results.bad_reports.iter().cloned();
        caveats.extend(reports.map(Caveat::BadReport));
    }
    let unparsed = case.change.paths(|file| file.is_unparsed);
    caveats.extend(unparsed.into_iter().map(Caveat::Unparsed));
    for run in case.noticed.iter().flat_map(|runs| &runs.0) {
        if !run.has_ended_by_itself() {
            caveats.push(Caveat::NoEndOnOldCode(run.script.clone()));
        }
    }
    caveats
}

/// Returns the first of the trials of old tests that is needed, and has not been run.
fn missing_trial_of_old_tests(case: &Case) -> Option<Trial> {
    let has_old_tests = case.first.0.iter().any(kept::has_old_tests);
    if case.kept.is_none() && has_old_tests && case.change.changes_tests() {
        return Some(Trial::Kept);
    }
    if let Some(place) = case.ledger.finish_that_has_stood()
        && case
            .finish
            .as_ref()
            .is_some_and(|finish| finish.runs.is_none())
    {
        return Some(Trial::Finish(place));
    }
    let is_missing = |held: &HeldCase| matches!(held, HeldCase::Different(None));
    case.held.iter().position(is_missing).map(Trial::Held)
}

fn broken_tests(case: &Case) -> Vec<BrokenTest> {
    if case.change.files.is_empty() {
        return Vec::new();
    }
    let kept = case.kept.as_ref().unwrap_or(&case.last);
    let mut broken = kept::broken_tests(&case.first, kept, &case.last, &case.change.tests);

    for (held, form) in case.ledger.held.iter().zip(&case.held) {
        let trial = match form {
            HeldCase::SameAsNew => &case.last,
            HeldCase::Different(Some(trial)) => trial,
            HeldCase::SameAsOld | HeldCase::Different(None) => continue,
        };
        let tests = match &case.finish {
            Some(finish) if held.has_stood => {
                finish.broken_tests(trial, &case.last, &case.change.tests)
            }
            _ => kept::broken_held_tests(&held.tests, trial, &case.last),
        };
        for test in tests {
            if !broken.iter().any(|known| known.name == test.name) {
                broken.push(test);
            }
        }
    }
    broken
}

/// Returns the old tests that were removed or rewritten, but are not `broken`.
fn rewritten_tests(case: &Case, broken: &[BrokenTest]) -> Vec<String> {
    let mut rewritten = BTreeSet::new();
    if let Some(kept) = &case.kept {
        rewritten.extend(kept::rewritten_tests(kept, &case.last, &case.change.tests));
    }
    if let (Some(finish), Some(place)) = (&case.finish, case.ledger.finish_that_has_stood())
        && let HeldCase::Different(Some(trial)) = &case.held[place]
    {
        rewritten.extend(finish.rewritten_tests(trial, &case.last));
    }
    rewritten.retain(|test| !broken.iter().any(|known| known.name.starts_with(test)));
    rewritten.into_iter().take(MAX_LISTED).collect()
}

fn note_broken_tests(findings: &mut Findings, broken: &[BrokenTest], case: &Case) {
    if broken.is_empty() {
        return;
    }
    let mut forms = case.request.to_string();
    for (place, test) in broken.iter().take(MAX_LISTED).enumerate() {
        let form = case.change.tests.digest_of(&test.name);
        forms += &format!("\n{} {form}", test.name);
        let failure = if place < MAX_FAILURES {
            text::ends(&test.failure, MAX_FAILURE_BYTES)
        } else {
            String::new()
        };
        findings.broken.push(BrokenTest {
            failure,
            ..test.clone()
        });
    }
    findings.broken_count = broken.len();
    findings.broken_in = files_that_edit_all(&findings.broken, &case.change);
    findings.broken_key = digest(forms);
    findings.excuse = case.ledger.excuse.clone().filter(|excuse| {
        let may_judge = case.rigour != Rigour::Strict || excuse.judge == Judge::Person;
        may_judge && excuse.key == findings.broken_key
    });
}

/// Returns the files in which the `broken` tests were edited, or none if one of them was not.
fn files_that_edit_all(broken: &[BrokenTest], change: &Change) -> Vec<String> {
    let mut paths = BTreeSet::new();
    for test in broken {
        let files: Vec<_> = change.tests.files_that_edit(&test.name).collect();
        if files.is_empty() {
            return Vec::new();
        }
        paths.extend(files.into_iter().map(|file| file.path.clone()));
    }
    paths.into_iter().take(MAX_LISTED).collect()
}

fn note_witnesses(findings: &mut Findings, sources: &Sources, case: &Case) {
    // With no change, a test that has turned green owes that to something else.
    let mut witnesses = Vec::new();
    if !case.change.files.is_empty() {
        witnesses = sources.witnesses();
    }
    let attribution = Attribution {
        title: &case.title,
        is_a_change: case.is_a_change,
        plan: &case.plan,
        ledger: &case.ledger,
        change: &case.change,
    };
    let changed_tests: Vec<&String> = findings.changed_tests().collect();
    findings.items = attribution.items(&witnesses, &changed_tests);
    findings.witness_count = witnesses.len();
    witnesses.truncate(MAX_LISTED);
    findings.witnesses = witnesses;
}

/// Returns whether running the new test side on the old code can show more than is known.
fn needs_noticed(findings: &Findings, sources: &Sources, case: &Case) -> bool {
    // Otherwise that trial would only repeat the last check, or the first.
    let has_old_code = !findings.code_files.is_empty() && !case.last.0.is_empty();
    let differs_from_first = case.change.changes_tests() || sources.has_doubtful_first_check();
    let is_open = findings.witnesses.is_empty()
        || findings.unproven().next().is_some()
        || sources.has_new_tests();
    has_old_code && differs_from_first && is_open
}
