//! Kept: do the tests as they were still pass on the new code?

use std::collections::BTreeSet;

use super::change::TestEdits;
use super::findings::{Breakage, BrokenTest};
use super::runs::{CommandRun, Runs};
use crate::policy::results::{Level, own_name, without_case};

/// Returns whether the old test side has anything to say. It has not where the worker was asked
/// to write the check itself, or the first tests.
pub(super) fn has_old_tests(first: &CommandRun) -> bool {
    first.tests_that_ran() > 0 || (!first.files.is_incomplete && !first.found_no_test())
}

/// Returns the old tests that fail on the new code, or no longer run.
///
/// `kept` ran the old test side on the new code. If the test side has not changed, that is the
/// `last` check itself.
pub(super) fn broken_tests(
    first: &Runs,
    kept: &Runs,
    last: &Runs,
    edits: &TestEdits,
) -> Vec<BrokenTest> {
    let changes_only_tests = !edits.include_more_than_tests(last);
    let mut broken = Vec::new();
    for first in first.0.iter().filter(|first| has_old_tests(first)) {
        if let (Some(kept), Some(last)) = (kept.of(&first.script), last.of(&first.script)) {
            broken.extend(broken_in_command(first, kept, last, changes_only_tests));
        }
    }
    broken
}

fn broken_in_command(
    first: &CommandRun,
    kept: &CommandRun,
    last: &CommandRun,
    changes_only_tests: bool,
) -> Vec<BrokenTest> {
    let mut broken = Vec::new();
    let allowed = allowed_failures(first, last);
    for test in kept.failed_tests().filter(|test| !allowed.has_failed(test)) {
        broken.push(broken_test(test, Breakage::Fails, kept));
    }
    for part in kept.results.unbuilt.difference(&allowed.results.unbuilt) {
        broken.push(broken_test(part, Breakage::DoesNotBuild, kept));
    }
    // A command may be red although all of its tests pass. That is no fault if it lacks a script
    // that the worker was to write, or if it only misses the new tests, as a gate on coverage does.
    let has_named_its_tests = kept.results.level() == Level::Names && kept.has_ended_by_itself();
    let may_be_red = first.files.is_incomplete || (has_named_its_tests && changes_only_tests);
    let has_turned_red = last.passed() && !kept.passed() && !may_be_red;
    let is_redder = has_turned_red || kept.failures() > allowed.failures();
    if broken.is_empty() && is_redder {
        return vec![broken_test(&kept.script, Breakage::Fails, kept)];
    }

    for test in lost_tests(first, kept) {
        broken.push(broken_test(test, Breakage::NoLongerRuns, kept));
    }
    // A check that has stopped giving results no longer runs its tests, whatever they would say.
    let has_gone_silent = first.tests_that_ran() > 0 && last.results.totals.is_none();
    if broken.is_empty() && has_gone_silent {
        broken.push(broken_test(&last.script, Breakage::NoLongerRuns, last));
    }
    broken
}

/// Returns a run whose failures are no fault of the work.
fn allowed_failures(first: &CommandRun, last: &CommandRun) -> CommandRun {
    if !last.passed() {
        // The baseline has excused these, or the check would have failed.
        last.clone()
    } else if first.passed() {
        // A command such as `pytest || true` may go on hiding what it hid before.
        first.clone()
    } else {
        CommandRun::default()
    }
}

/// Returns the tests that ran in the `first` check and do not run `later`, although they build.
pub(super) fn lost_tests<'a>(first: &'a CommandRun, later: &'a CommandRun) -> Vec<&'a str> {
    let can_compare_names = first.results.level() == Level::Names
        && (later.results.level() == Level::Names || later.found_no_test());
    if !can_compare_names {
        let runs_fewer = later.tests_that_ran() < first.tests_that_ran();
        let is_lost = runs_fewer && later.results.unbuilt.is_empty();
        return Vec::from_iter(is_lost.then_some(&*later.script));
    }

    let cases_before = first.cases_that_ran();
    let cases = later.cases_that_ran();
    let mut newcomers: Vec<&str> = cases.keys().copied().collect();
    newcomers.retain(|test| !cases_before.contains_key(test));

    let mut lost = Vec::new();
    for (test, count) in cases_before {
        if cases.get(test) >= Some(&count) || later.results.unbuilt_part_of(test).is_some() {
            continue;
        }
        match newcomers.iter().position(|other| is_the_same(test, other)) {
            Some(place) => _ = newcomers.swap_remove(place),
            None => lost.push(test),
        }
    }
    lost
}

/// Returns whether a test that has come may be one that has gone. One that has moved with its
/// module keeps its own name. One whose title holds a date or a random number keeps all but its
/// digits.
fn is_the_same(gone: &str, come: &str) -> bool {
    let without_digits = |name: &str| name.replace(|letter: char| letter.is_ascii_digit(), "");
    own_name(gone) == own_name(come) || without_digits(gone) == without_digits(come)
}

/// Returns those of the `held` tests that do not pass in `trial`, which ran them in the form in
/// which they failed at a refused finish.
pub(super) fn broken_held_tests(held: &[String], trial: &Runs, last: &Runs) -> Vec<BrokenTest> {
    let mut broken = Vec::new();
    for test in held {
        let is_red_as_before = last
            .0
            .iter()
            .any(|run| !run.passed() && run.has_failed(test));
        if let Some((breakage, run)) = fate_of_held(test, trial, last)
            && !is_red_as_before
        {
            broken.push(BrokenTest {
                is_held: true,
                ..broken_test(test, breakage, run)
            });
        }
    }
    broken
}

/// Returns how a held test is broken, and in which command, if it is.
fn fate_of_held<'a>(
    test: &str,
    trial: &'a Runs,
    last: &Runs,
) -> Option<(Breakage, &'a CommandRun)> {
    if let Some(command) = trial.of(test) {
        // Beside a runner that gives names, a command that gives none is a build or a linter.
        let is_the_test = last.level() < Level::Names && last.of(test)?.passed();
        return (is_the_test && !command.passed()).then_some((Breakage::Fails, command));
    }
    if let Some(run) = trial.0.iter().find(|run| run.has_failed(test)) {
        return Some((Breakage::Fails, run));
    }
    let mut passed = trial.0.iter().flat_map(CommandRun::passed_tests);
    if passed.any(|other| is_the_same(test, other)) {
        return None;
    }
    let is_unbuilt = |run: &&CommandRun| run.results.unbuilt_part_of(test).is_some();
    match trial.0.iter().find(is_unbuilt) {
        Some(run) => Some((Breakage::DoesNotBuild, run)),
        None => Some((Breakage::NoLongerRuns, trial.0.first()?)),
    }
}

/// `name` is that of a test, the start of the names that did not build, or the command itself.
pub(super) fn broken_test(name: &str, breakage: Breakage, run: &CommandRun) -> BrokenTest {
    // The empty name stands for all of a command's tests.
    let shown = if name.is_empty() { &run.script } else { name };
    let failure = match run.results.failures.get(name) {
        Some(said) => said.clone(),
        None if shown == run.script => run.output.clone(),
        None => String::new(),
    };
    BrokenTest {
        name: shown.trim_end_matches(':').to_owned(),
        breakage,
        failure,
        is_held: false,
    }
}

/// Returns the old tests that were removed or rewritten, although their old form passes.
pub(super) fn rewritten_tests(kept: &Runs, last: &Runs, edits: &TestEdits) -> Vec<String> {
    if last.level() < Level::Names && kept.level() < Level::Names {
        let existed = edits.files.iter().filter(|file| !file.old.is_empty());
        return existed.map(|file| file.path.clone()).collect();
    }
    let mut rewritten = BTreeSet::new();
    for kept in &kept.0 {
        let Some(last) = last.of(&kept.script) else {
            continue;
        };
        let passed: BTreeSet<&str> = kept.passed_tests().map(|test| without_case(test)).collect();
        let removed = lost_tests(kept, last).into_iter();
        rewritten.extend(removed.filter(|test| passed.contains(test)));
        rewritten.extend(passed.into_iter().filter(|test| edits.touch(test)));
    }
    rewritten.into_iter().map(str::to_owned).collect()
}
