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
        if first.files.is_incomplete || first.found_no_test() || is_in_doubt {
            return Vec::new();
        }
        let mut sightings = failures_in(first, last, Origin::WasRed, |test| {
            // Tests that the worker has added to a file that did not build were not there.
            self.kept.is_none() || self.is_old(test)
        });
        // What passes on the old code now was not mended by the new.
        if let Some(noticed) = noticed {
            sightings.retain(|seen| !noticed.passed() && !noticed.has_passed(seen.name));
        }
        sightings
    }

    /// Returns the tests of one command that pass now, and fail on the old code.
    fn red_on_old_code(&self, last: &'a CommandRun) -> Vec<Sighting<'a>> {
        let Some(noticed) = self.noticed.and_then(|runs| runs.of(&last.script)) else {
            return Vec::new();
        };
        let is_new_or_changed = |test: &str| !self.is_old(test) || self.edits.touch(test);
        let mut sightings = failures_in(noticed, last, Origin::FailsOnOldCode, is_new_or_changed);
        // A test that lies in a new module is gone with that module.
        if noticed.has_ended_by_itself()
            && (noticed.results.level() == Level::Names || noticed.found_no_test())
        {
            let is_gone = |test: &&String| {
                noticed.verdict(test).is_none() && !self.is_old(test) && self.edits.touch(test)
            };
            sightings.extend(last.passed_tests().filter(is_gone).map(|test| Sighting {
                name: test,
                is_weak: true,
                origin: Origin::FailsOnOldCode,
                run: Some(last),
            }));
        }
        // A test that was red all along, and is as it was, has its place among those.
        let was_red: BTreeSet<&str> = self.red_before(last).iter().map(|seen| seen.name).collect();
        sightings.retain(|seen| !was_red.contains(seen.name) || self.edits.touch(seen.name));
        sightings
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

/// Returns the tests that pass in the `last` check and did not in the `earlier` run.
///
/// Of the tests that did not even build there, only those count that `counts_if_unbuilt` picks.
fn failures_in<'a>(
    earlier: &CommandRun,
    last: &'a CommandRun,
    origin: Origin,
    counts_if_unbuilt: impl Fn(&str) -> bool,
) -> Vec<Sighting<'a>> {
    let sighting = |name: &'a str, is_weak: bool| Sighting {
        name,
        is_weak,
        origin,
        run: Some(last),
    };
    let mut sightings = Vec::new();
    // A test that was under way at a timeout reads as failed, and may only have been slow.
    if !earlier.has_ended_by_itself() {
        return sightings;
    }
    for test in last.passed_tests() {
        let is_unbuilt = earlier.results.unbuilt_part_of(test).is_some();
        match earlier.verdict(test) {
            Some(TestVerdict::Failed) => sightings.push(sighting(test, false)),
            Some(TestVerdict::LacksAName) => sightings.push(sighting(test, true)),
            None if is_unbuilt && counts_if_unbuilt(test) => sightings.push(sighting(test, true)),
            _ => {}
        }
    }

    // Where no names tell why the command was red, it is the witness as a whole.
    let names_tell_why = last.results.level() == Level::Names
        && (earlier.failed_tests().next().is_some() || !earlier.results.unbuilt.is_empty());
    let has_turned_green = last.passed() && !earlier.passed();
    let has_tests = !last.found_no_test() && !earlier.found_no_test();
    if has_turned_green && has_tests && !names_tell_why {
        let has_run_no_test = last.tests_that_ran() > 0 && earlier.tests_that_ran() == 0;
        let is_weak = earlier.could_not_start() || has_run_no_test;
        sightings.push(sighting(&last.script, is_weak));
    }
    sightings
}
