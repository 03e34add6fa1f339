//! Noticed: which tests tell the new code from the old?

use std::collections::{BTreeMap, BTreeSet};

use super::change::TestEdits;
use super::findings::{Breakage, BrokenTest, Origin, Witness};
use super::runs::{CommandRun, Runs};
use crate::policy::results::{Level, TestVerdict, without_case};

/// The runs of the check that can show a witness.
pub(super) struct Sources<'a> {
    pub first: &'a Runs,
    /// The old test side on the new code, if that has been run.
    pub kept: Option<&'a Runs>,
    /// The new test side on the old code, if that has been run.
    pub noticed: Option<&'a Runs>,
    pub last: &'a Runs,
    pub edits: &'a TestEdits,
    /// The broken tests whose breaking was asked for.
    pub excused: &'a [BrokenTest],
    pub flaky: &'a BTreeSet<String>,
}

/// A single case of a test, or a command, that is a witness.
struct Sighting<'a> {
    name: &'a str,
    is_weak: bool,
    origin: Origin,
    /// The command that ran it.
    run: Option<&'a CommandRun>,
}

impl<'a> Sources<'a> {
    /// Returns the witnesses, with the cases of a parametrised test as one.
    pub fn witnesses(&self) -> Vec<Witness> {
        let mut sightings = Vec::new();
        for last in &self.last.0 {
            sightings.extend(self.red_before(last));
            sightings.extend(self.red_on_old_code(last));
        }
        for test in self.excused.iter().filter(|test| !test.is_held) {
            sightings.push(Sighting {
                name: &test.name,
                is_weak: test.breakage != Breakage::Fails,
                origin: Origin::Excused,
                run: None,
            });
        }
        sightings.retain(|sighting| !self.flaky.contains(sighting.name));
        self.gather(&sightings)
    }

    /// Returns whether the last check has tests that the old test side does not.
    pub fn has_new_tests(&self) -> bool {
        let is_new = |run: &CommandRun| run.passed_tests().any(|test| !self.is_old(test));
        self.last.0.iter().any(is_new)
    }

    /// Returns whether a command was red at first for a cause that may lie outside the code, such
    /// as a dependency that was not installed yet.
    pub fn has_doubtful_first_check(&self) -> bool {
        self.first.0.iter().any(CommandRun::could_not_start)
    }

    /// Returns the tests of one command that pass now, and failed in the first check.
    fn red_before(&self, last: &'a CommandRun) -> Vec<Sighting<'a>> {
        let Some(first) = self.first.of(&last.script) else {
            return Vec::new();
        };
        let noticed = self.noticed.and_then(|runs| runs.of(&last.script));
        let is_in_doubt = first.could_not_start() && noticed.is_none();
        let has_run_to_its_end = first.has_ended_by_itself() && !first.files.is_incomplete;
        if !has_run_to_its_end || is_in_doubt {
            return Vec::new();
        }

        let mut failures = Vec::from_iter(self.as_a_whole(first, last));
        for test in last.passed_tests() {
            // A test that the worker has added to a file that did not build was not there.
            let was_there = self.kept.is_none() || self.is_old(test);
            match fate(test, first) {
                Fate::Failed => failures.push((&**test, Strength::Full)),
                Fate::LackedAName => failures.push((test, Strength::Weak)),
                Fate::DidNotBuild if was_there => failures.push((test, Strength::Weak)),
                _ => {}
            }
        }
        // What passes on the old code now was not mended by the new.
        if let Some(noticed) = noticed {
            failures.retain(|(test, _)| !noticed.passed() && !noticed.has_passed(test));
        }
        sightings(failures, Origin::WasRed, last)
    }

    /// Returns the new or changed tests of one command that pass now, and not on the old code.
    fn red_on_old_code(&self, last: &'a CommandRun) -> Vec<Sighting<'a>> {
        // A test that was under way at a timeout reads as failed, and may only have been slow.
        let noticed = self.noticed.and_then(|runs| runs.of(&last.script));
        let Some(noticed) = noticed.filter(|run| run.has_ended_by_itself()) else {
            return Vec::new();
        };
        // A fixture or a golden file changes a test whose own text stays as it was.
        let may_all_be_changed = self.edits.include_more_than_tests(self.last);

        let mut failures = Vec::from_iter(self.as_a_whole(noticed, last));
        for test in last.passed_tests() {
            let is_written = || !self.is_old(test) || self.edits.touch(test);
            let is_changed = || may_all_be_changed || is_written();
            // A test that lies in a new module is gone with that module.
            let is_in_new_code = || !self.is_old(test) && self.edits.touch(test);
            match fate(test, noticed) {
                Fate::Failed if is_changed() => failures.push((&**test, Strength::Full)),
                Fate::LackedAName if is_changed() => failures.push((test, Strength::Weak)),
                Fate::DidNotBuild if is_written() => failures.push((test, Strength::Weak)),
                Fate::WasAbsent if is_in_new_code() => failures.push((test, Strength::Weak)),
                _ => {}
            }
        }
        // A test that was red all along, and is as it was, has its place among those.
        let was_red: BTreeSet<&str> = self.red_before(last).iter().map(|seen| seen.name).collect();
        failures.retain(|(test, _)| !was_red.contains(test) || self.edits.touch(test));
        sightings(failures, Origin::FailsOnOldCode, last)
    }

    /// Returns a command that has turned green since an `earlier` run, if no names tell why.
    fn as_a_whole(
        &self,
        earlier: &CommandRun,
        last: &'a CommandRun,
    ) -> Option<(&'a str, Strength)> {
        let has_turned_green = last.passed() && !earlier.passed();
        let has_tests = !last.found_no_test() && !earlier.found_no_test();
        if !has_turned_green || !has_tests {
            return None;
        }
        let has_run_no_test = last.tests_that_ran() > 0 && earlier.tests_that_ran() == 0;
        let is_the_witness = if last.results.level() == Level::Names {
            // It may have failed before its tests, as when C does not compile, or after them.
            let has_named_a_failure = earlier.failed_tests().next().is_some();
            let names_tell_why = has_named_a_failure || !earlier.results.unbuilt.is_empty();
            !names_tell_why && last.files.linters.is_empty()
        } else {
            // Beside a runner that gives names, a command of the project's is a build or a linter.
            self.last.level() < Level::Names || last.is_own || last.tests_that_ran() > 0
        };
        let strength = match earlier.could_not_start() || has_run_no_test {
            true => Strength::Weak,
            false => Strength::Full,
        };
        is_the_witness.then_some((&last.script, strength))
    }

    fn is_old(&self, test: &str) -> bool {
        let old_runs = [Some(self.first), self.kept].into_iter().flatten();
        let mut commands = old_runs.flat_map(|runs| &runs.0);
        commands.any(|run| run.verdict(test).is_some()) || self.edits.only_move(test)
    }

    fn gather(&self, sightings: &[Sighting]) -> Vec<Witness> {
        let mut by_test: BTreeMap<(&str, Option<&String>), Vec<&Sighting>> = BTreeMap::new();
        for seen in sightings {
            let is_a_command = self.last.of(seen.name).is_some();
            let name = if is_a_command {
                seen.name
            } else {
                without_case(seen.name)
            };
            let owner = seen.run.and_then(|run| run.item.as_ref());
            by_test.entry((name, owner)).or_default().push(seen);
        }

        let mut witnesses = Vec::new();
        for ((name, owner), seen) in by_test {
            let cases: BTreeSet<&str> = seen.iter().map(|seen| seen.name).collect();
            let origins = seen.iter().map(|seen| seen.origin);
            witnesses.push(Witness {
                name: name.to_owned(),
                cases: cases.len(),
                is_weak: seen.iter().all(|seen| seen.is_weak),
                origin: origins.clone().min().unwrap_or(Origin::WasRed),
                was_red: origins.clone().any(|origin| origin == Origin::WasRed),
                owner: owner.cloned(),
            });
        }
        witnesses.sort_by_key(|witness| (witness.origin, witness.is_weak));
        witnesses
    }
}

/// What became of a test in a run.
enum Fate {
    Failed,
    LackedAName,
    DidNotBuild,
    /// The runner named its tests, and this was not among them.
    WasAbsent,
    /// It passed or was skipped, or the run does not tell.
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Strength {
    Full,
    Weak,
}

fn fate(test: &str, run: &CommandRun) -> Fate {
    let names_its_tests = run.results.level() == Level::Names || run.found_no_test();
    match run.verdict(test) {
        Some(TestVerdict::Failed) => Fate::Failed,
        Some(TestVerdict::LacksAName) => Fate::LackedAName,
        None if run.results.unbuilt_part_of(test).is_some() => Fate::DidNotBuild,
        None if names_its_tests => Fate::WasAbsent,
        _ => Fate::Other,
    }
}

fn sightings<'a>(
    failures: Vec<(&'a str, Strength)>,
    origin: Origin,
    run: &'a CommandRun,
) -> Vec<Sighting<'a>> {
    let sighting = |(name, strength)| Sighting {
        name,
        is_weak: strength == Strength::Weak,
        origin,
        run: Some(run),
    };
    failures.into_iter().map(sighting).collect()
}
