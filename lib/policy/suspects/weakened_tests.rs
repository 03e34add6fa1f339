//! Finds the tests that a change removed or marked as skipped.

use std::collections::{BTreeSet, HashSet};

use super::{Finding, Kind, Revision};
use crate::policy::test_files::{self, Test};

/// Returns a finding for each file that lost tests, then one for each in which tests are skipped.
pub(super) fn find(revisions: &[Revision]) -> Vec<Finding> {
    let sources: Vec<&Revision> = revisions
        .iter()
        .filter(|revision| test_files::is_source(&revision.path))
        .collect();
    let mut before = Vec::new();
    let mut after = Vec::new();
    for source in &sources {
        before.extend(test_files::tests_in(&source.path, &source.old));
        after.extend(test_files::tests_in(&source.path, &source.new));
    }

    let mut files_with_skips = files_with_newly_skipped_tests(&before, &after);
    files_with_skips.extend(files_with_new_group_skips(&sources));

    let removed = test_files::removed(before, after);
    let mut findings: Vec<Finding> = removed
        .chunk_by(|one, other| one.path == other.path)
        .map(removal_from_one_file)
        .collect();
    for path in files_with_skips {
        findings.push(Finding::new(Kind::TestsSkipped, &path));
    }
    findings
}

fn removal_from_one_file(tests: &[Test]) -> Finding {
    Finding {
        kind: Kind::TestsRemoved,
        path: tests[0].path.clone(),
        names: tests.iter().map(|test| test.name.clone()).collect(),
    }
}

/// Returns the files in which a test that ran before has a mark that skips it.
///
/// Tests are matched by name, so a mark that moves to another file with its test is not new.
fn files_with_newly_skipped_tests(before: &[Test], after: &[Test]) -> BTreeSet<String> {
    let mut ran_before: HashSet<&str> = before.iter().map(|test| test.name.as_str()).collect();
    for skipped in before.iter().filter(|test| test.skipped) {
        ran_before.remove(skipped.name.as_str());
    }
    after
        .iter()
        .filter(|test| test.skipped && ran_before.contains(test.name.as_str()))
        .map(|test| test.path.clone())
        .collect()
}

/// Returns the existing files that gained a mark which skips a whole group of tests.
///
/// A mark that only moved from one file to another does not count.
fn files_with_new_group_skips(sources: &[&Revision]) -> Vec<String> {
    let mut total_before = 0;
    let mut total_after = 0;
    let mut files = Vec::new();
    for source in sources {
        let before = test_files::group_skips(&source.path, &source.old);
        let after = test_files::group_skips(&source.path, &source.new);
        total_before += before;
        total_after += after;
        if after > before && !source.old.is_empty() {
            files.push(source.path.clone());
        }
    }
    if total_after > total_before {
        files
    } else {
        Vec::new()
    }
}
