//! Guesses from a file's name whether it belongs to the check or to the work.

use super::super::paths;
use crate::text::re;

/// A word in the name of a script or task that checks the work: `unit-tests`, `ci/all.sh`.
const CHECKING: &str = concat!(
    r"(?i)(?:^|[^a-z])(?:(?:run|self)?(?:tests?|checks?)|verify|lint|unit|suites?|specs?",
    r"|smoke|e2e|ci|acceptance)(?:$|[^a-z])",
);

/// A word in the name of a file that a check's script takes its tools or settings from.
const HELPER: &str = r"(?i)(?:^|[^a-z])(?:helpers?|common|asserts?|harness|setup|env)(?:$|[^a-z])";

/// A word in the name of a file that holds what to run or what to expect: `expected.txt`.
const CHECK_DATA: &str = concat!(
    r"(?i)(?:^|[^a-z])(?:expect(?:ed)?|golden|want(?:ed)?|baseline|suites?|cases|tests)",
    r"(?:$|[^a-z])",
);

/// The name of a program that is the work, or builds it: `main.py`, `build.sh`.
const WORK: &str = r"(?i)^(?:main|app|index|cli|server|build|compile|gen(?:erate)?|configure)\b";

/// The ending of a file of source code.
const SOURCE: &str = r"\.(?:py|[cm]?[jt]sx?|rs|go|rb|php|pl|lua|java|c|cc|cpp|h|sh|bash)$";

pub fn is_checking(name: &str) -> bool {
    re!(CHECKING).is_match(name)
}

pub fn is_helper(path: &str) -> bool {
    re!(HELPER).is_match(paths::file_name(path))
}

pub fn is_check_data(path: &str) -> bool {
    re!(CHECK_DATA).is_match(paths::file_name(path)) && !is_source(path)
}

pub fn is_work(path: &str) -> bool {
    re!(WORK).is_match(paths::file_name(path))
}

pub fn is_source(path: &str) -> bool {
    re!(SOURCE).is_match(path)
}

/// Whether a pattern is too narrow to take in the code: `cases/*` and `*.out`, but not `*.sh`.
pub fn is_narrow_pattern(pattern: &str) -> bool {
    let name = paths::file_name(pattern);
    let has_ending = name
        .rsplit_once('.')
        .is_some_and(|(_, ending)| !ending.contains('*'));
    is_checking(pattern) || re!(CHECK_DATA).is_match(pattern) || (has_ending && !is_source(name))
}
