//! Decides whether one line reports an error, in two phases. The first sets aside what only looks
//! like an error. The second matches real errors in what is left.

use crate::text::re;

/// A word that every error line has, unless it has a failure mark. Most lines have none, and are
/// spared the slower patterns.
const ERROR_WORD: &str =
    r"(?i-u)err|fail|fatal|exception|panic|not ok|traceback|fault|not found|undefined|assert";

/// The symbols that test runners put before a failed test.
const FAILURE_MARKS: [char; 4] = ['✗', '✕', '✖', '●'];

/// A line that is no error, whatever words it has.
const HARMLESS_LINE: &str = concat!(
    // A test that passed: `test errors::exception ... ok`, `✓ reports an error`
    r"(?:\.\.\. ok|PASSED.*)$|^ *(?:ok |[✓✔]|--- PASS)",
    // Source code: `fn parse_error() {`
    r"|^ *(?:(?:pub |async |export )*",
    r"(?:fn|def|function|class|struct|enum|impl|except|catch|raise|throw|return|let|const|import|use)",
    r"(?-u:\b)|//)",
    // A field's declaration: `error: Option<String>,`
    r"|^ *error: [A-Za-z_<>:|\[\] ]*[A-Za-z>\]][,;]$",
    // A build tool that passes a failure on: `make: *** [test] Error 1`
    r"|^(?:g?make(?:\[[0-9]+\])?: \*\*\*|error: [Rr]ecipe .* failed",
    r"|npm (?:ERR!|error) (?:code|path|command|A complete log))",
    // An exit code alone: `Command failed with exit code 1.`
    r"|(?i-u:^ *(?:error: *)?(?:command |process )?(?:failed with )?",
    r"exit(?:ed with)? (?:code|status):? [0-9]+\.?$)",
);

/// A part of a line that is no error, though the rest of the line may be.
const HARMLESS_PART: &str = concat!(
    r"(?i-u)",
    // The name of a JSON field: `"is_error":`
    r#""[a-z_]*(?:error|fail)[a-z_]*" *:( *[0-9]+)?"#,
    // `0 errors`, `without failures`
    r"|\b(?:0|no|zero|without) (?:errors?|failures?|failed|failing)\b",
    // `Failed: 0`, `errors: none`
    r"|\b(?:errors?|failed|failures): *(?:none|null|false|0)\b",
    // An HTTP status, which is no count: `404 errors`
    r"|\b[45][0-9]{2} errors?\b",
);

/// A line that starts as the error lines of compilers and test runners do.
const ERROR_OPENING: &str = concat!(
    // Any tags that a logger puts first: `[12:00:01] [main]`
    r"^(?:\[[^\]]*\]:? *)*(?:",
    // `error[E0308]:`, `Error TS2304:`, `fatal:`
    r"(?i-u:error|fatal(?: error)?|panic|exception|failure|fail(?:ed)?|assertion failed)",
    r"(?:\[[A-Za-z0-9]+\]| [A-Z]+[0-9]+)?:",
    // `FAILED tests/test_a.py::test_b`, `not ok 3 - sums`
    r"|(?:FAIL|FAILED|ERROR|FATAL|Traceback|Exception in thread|not ok|npm ERR!|npm error|E  )(?: |$)",
    // `✗ sums`, `● cart › sums`, `[ERROR]`
    r"|[✗✕✖] |● .*(?:›|failed)|\[(?:ERROR|FATAL|FAIL)\]",
    // `ValueError:`, `Caused by: java.io.IOException:`
    r"|(?:Uncaught |Caused by: )?[A-Za-z0-9_.]*(?:Error|Exception)(?: \[[A-Z_]+\])?:|AssertionError$",
    // `src/a.c:3:1: error`
    r"|[^ ]+(?::[0-9]+|\)|\]|Link):? (?:- )?(?:fatal )?(?:error|undefined)(?-u:\b)",
    // `test sums ... FAILED`, `thread 'main' panicked`
    r"|test .*\.\.\. FAILED|thread .* panicked)",
);

/// A word of prose that talks about an error which is not happening: `Fixed the TypeError`.
const TALK_ABOUT_ERRORS: &str = concat!(
    r"(?i-u)\b(fix(ed|es)|resolved|handl(e[sd]?|ing)|add(ed|s)|no longer|previously|were",
    r"|raises?|throws?|returns?|catch(es)?)\b",
);

/// A count of failures. Each form has one group, which holds the number.
const FAILURE_COUNT: &str = concat!(
    r"(?i-u)",
    // `2 failed`, `3 of 10 tests are still failing`
    r"\b([0-9]{1,9}) (?:of [0-9]+ )?(?:(?:test|spec|check|example)s? )?(?:(?:are|is|still) )*",
    r"(?:failed|failing|fails?|failures?|errors?)\b",
    // `failures=2`
    r"|\b(?:failures|errors|failed)[=:] ?([0-9]{1,9})\b",
    // `# fail 2`
    r"|(?: |^)fail ([0-9]{1,9})$",
);

/// Words that make an error of a line wherever they stand: `sh: 1: jest: not found`.
const ERROR_ANYWHERE: &str = concat!(
    r"(?-u)\b(?:FAILED|FATAL)\b|\.\.\. (?:FAIL|ERROR)",
    r"|Segmentation fault|: (?:command )?not found$",
);

/// The start of an error that prose quotes: `It stops with TypeError: bad operand`.
const QUOTED_ERROR: &str = concat!(
    r"(?-u:\b)(?:[A-Za-z]*(?:Error|Exception)|error(?:\[[A-Za-z0-9]+\])?|ERROR|Fatal): [^ ]",
    r"|Error occurred|failed with error",
);

/// The parts of an error line that differ from one run to the next.
const NOISE: &str = concat!(
    // A temporary path: `/tmp/ab12/x.rs`
    r"(?:/private)?/(?:tmp|var/tmp|var/folders)/[^ :'`)]*",
    // A date or a time: `2026-01-29T`, `12:00:01.5Z`
    r"|(?-u:[0-9]{4}-[0-9]{2}-[0-9]{2}T?|[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?Z?",
    // A duration: `3.2s`, `1m12s`, `01:12`
    r"|\b(?:[0-9]+[hm])*[0-9]+(?:\.[0-9]+)? ?(?:ns|us|ms|s|secs?|(?:milli)?seconds?|m|mins?|minutes?)\b",
    r"|\b[0-9]{1,2}:[0-9]{2}\b",
    // A test's place in the run: `not ok 3`
    r"|^not ok [0-9]+",
    // An address or an id: `0x7ffd`, `9f86d081-884c`, `127.0.0.1`
    r"|\b0x[0-9a-fA-F]+|\b[0-9a-f]{8}[0-9a-f-]{4,}\b|\b[0-9]{1,3}(?:\.[0-9]{1,3}){3}\b",
    // A line, port or process number: `:10`, `line 10`, `(10, 4)`, `'main' (4821)`, `a.cs(10)`
    r"|:[0-9]+\b|\b(?i:lines?|pid|column|port) [0-9-]+|\([0-9]+, ?[0-9]+\)|' \([0-9]+\)|\b\([0-9]+\)",
    // Progress: `[ 50%]`
    r"|\[ *[0-9]+%\])",
);

/// The error that one line reports.
pub(super) struct LineError {
    /// The text that stays the same when the error recurs.
    pub signature: String,
    /// How many failures the line stands for.
    pub weight: u64,
}

impl LineError {
    fn single(text: &str) -> Self {
        Self {
            signature: without_noise(text),
            weight: 1,
        }
    }

    fn counted(failures: u64) -> Self {
        Self {
            signature: signature_of_count(failures),
            weight: failures,
        }
    }
}

/// Returns the error that this line reports, if any.
pub(super) fn error_on(line: &str) -> Option<LineError> {
    if !re!(ERROR_WORD).is_match(line) && !line.contains(FAILURE_MARKS) {
        return None;
    }
    if re!(HARMLESS_LINE).is_match(line) {
        return None;
    }
    let rest = re!(HARMLESS_PART).replace_all(line, "");
    let without_markdown = rest
        .trim_end()
        .trim_start_matches([' ', '>', '*', '`', '-']);
    real_error(without_markdown)
}

/// Matches a line from which everything harmless has been removed.
fn real_error(line: &str) -> Option<LineError> {
    if re!(ERROR_OPENING).is_match(line) {
        return Some(LineError::single(line));
    }
    if re!(TALK_ABOUT_ERRORS).is_match(line) && !line.contains("still fail") {
        return None;
    }
    let failures = counted_failures(line);
    if failures > 0 {
        return Some(LineError::counted(failures));
    }
    if re!(ERROR_ANYWHERE).is_match(line) {
        return Some(LineError::single(line));
    }
    // The prose around a quoted error is worded anew in each loop, so the signature starts at the
    // error itself.
    let quoted = re!(QUOTED_ERROR).find(line)?;
    Some(LineError::single(&line[quoted.start()..]))
}

/// Adds up the failures that a summary line counts: 3 for `2 failed, 1 error`.
fn counted_failures(line: &str) -> u64 {
    let mut total = 0;
    for found in re!(FAILURE_COUNT).captures_iter(line) {
        let (_, [number]) = found.extract();
        total += number.parse::<u64>().unwrap_or(0);
    }
    total
}

/// Returns the signature of every summary line that counts this many failures.
pub(super) fn signature_of_count(failures: u64) -> String {
    format!("{failures} failed")
}

/// Removes times, durations, addresses, temporary paths and line numbers.
fn without_noise(line: &str) -> String {
    let line = re!(NOISE).replace_all(line, "");
    let line = line.trim_end_matches(['`', '.', '*', ' ']);
    let words: Vec<&str> = line.split_whitespace().collect();
    words.join(" ")
}
