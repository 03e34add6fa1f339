//! Finds the errors in a message or a check's output, in two phases: set aside what only looks like one, then
//! match real ones and reduce each to a signature that is the same every time the error recurs.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::text::{self, digest, re};

const MAX_SIGNATURES: usize = 500;
const MAX_EXAMPLES: usize = 8;
const MAX_LINE: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Errors {
    /// Digests of the signatures. The smallest are kept, so the order of the lines does not matter.
    signatures: BTreeSet<u32>,
    /// Error lines, plus the failures that summary lines count. Lower is better.
    pub weight: u64,
    /// The first few, as they were printed.
    pub examples: Vec<String>,
}

impl Errors {
    pub fn of(text: &str) -> Self {
        let mut errors = Self::default();
        text.lines().for_each(|line| errors.scan(line));
        errors
    }

    pub fn scan(&mut self, line: &str) {
        let line = text::plain(&line[..line.floor_char_boundary(MAX_LINE)]);
        if let Some((signature, weight)) = real_error(&line) {
            self.add(&signature, &line, weight);
        }
    }

    /// Counts one of Ralph's own reasons for a refusal as an error.
    pub fn add_reason(&mut self, reason: &str) {
        self.add(reason, reason, 1);
    }

    fn add(&mut self, signature: &str, line: &str, weight: u64) {
        self.weight = self.weight.saturating_add(weight);
        if self.signatures.insert(digest(signature) as u32) && self.examples.len() < MAX_EXAMPLES {
            self.examples.push(text::line(line, 200));
        }
        if self.signatures.len() > MAX_SIGNATURES {
            self.signatures.pop_last();
        }
    }

    pub fn union(mut self, other: &Self) -> Self {
        self.signatures.extend(&other.signatures);
        self.weight = self.weight.saturating_add(other.weight);
        self.examples.extend(
            other
                .examples
                .iter()
                .take(MAX_EXAMPLES.saturating_sub(self.examples.len()))
                .cloned(),
        );
        self
    }

    /// Equal for the very same set of errors; `None` for no errors.
    pub fn identity(&self) -> Option<u64> {
        let bytes: Vec<u8> = self
            .signatures
            .iter()
            .flat_map(|id| id.to_le_bytes())
            .collect();
        (!bytes.is_empty()).then(|| digest(bytes))
    }

    /// Whether a red check shows nothing that `before` did not. A changed count of failures is new only if it rose.
    pub fn nothing_new_since(&self, before: &Self) -> bool {
        let lower_count =
            |id: &u32| (1..before.weight.min(10_000)).any(|n| digest(counted(n)) as u32 == *id);
        self.weight <= before.weight
            && self
                .signatures
                .difference(&before.signatures)
                .all(lower_count)
    }
}

fn counted(failures: u64) -> String {
    format!("{failures} failed")
}

/// The signature and weight of the error on this line, if there is one.
fn real_error(line: &str) -> Option<(String, u64)> {
    let hint = re!(
        r"(?i-u)err|fail|fatal|exception|panic|not ok|traceback|fault|not found|undefined|assert"
    );
    if !hint.is_match(line) && !line.contains(['✗', '✕', '✖', '●']) {
        return None;
    }
    let line = set_aside(line)?;
    let line = line.trim_start_matches([' ', '>', '*', '`', '-']);
    let opens_with_error = re!(concat!(
        r"^(?:\[[^\]]*\]:? *)*(?:(?i-u:error|fatal(?: error)?|panic|exception|failure|fail(?:ed)?|assertion failed)(?:\[[A-Za-z0-9]+\]| [A-Z]+[0-9]+)?:",
        r"|(?:FAIL|FAILED|ERROR|FATAL|Traceback|Exception in thread|not ok|npm ERR!|npm error|E  )(?: |$)|[✗✕✖] |● .*(?:›|failed)|\[(?:ERROR|FATAL|FAIL)\]",
        r"|(?:Uncaught |Caused by: )?[A-Za-z0-9_.]*(?:Error|Exception)(?: \[[A-Z_]+\])?:|AssertionError$",
        r"|[^ ]+(?::[0-9]+|\)|\]|Link):? (?:- )?(?:fatal )?(?:error|undefined)(?-u:\b)|test .*\.\.\. FAILED|thread .* panicked)"
    ));
    if opens_with_error.is_match(line) {
        return Some((signature(line), 1));
    }
    if re!(r"(?i-u)\b(fix(ed|es)|resolved|handl(e[sd]?|ing)|add(ed|s)|no longer|previously|were|raises?|throws?|returns?|catch(es)?)\b").is_match(line) && !line.contains("still fail") {
        return None;
    }
    let counts = re!(
        r"(?i-u)\b([0-9]{1,9}) (?:of [0-9]+ )?(?:(?:test|spec|check|example)s? )?(?:(?:are|is|still) )*(?:failed|failing|fails?|failures?|errors?)\b|\b(?:failures|errors|failed)[=:] ?([0-9]{1,9})\b|(?: |^)fail ([0-9]{1,9})$"
    );
    let failures: u64 = counts
        .captures_iter(line)
        .filter_map(|found| {
            found
                .iter()
                .skip(1)
                .flatten()
                .next()?
                .as_str()
                .parse::<u64>()
                .ok()
        })
        .sum();
    if failures > 0 {
        return Some((counted(failures), failures));
    }
    if re!(r"(?-u)\b(?:FAILED|FATAL)\b|\.\.\. (?:FAIL|ERROR)|Segmentation fault|: (?:command )?not found$")
        .is_match(line)
    {
        return Some((signature(line), 1));
    }
    // Prose around a quoted error is worded anew in each loop, so the signature starts at the error.
    let quoted = re!(
        r"(?-u:\b)(?:[A-Za-z]*(?:Error|Exception)|error(?:\[[A-Za-z0-9]+\])?|ERROR|Fatal): [^ ]|Error occurred|failed with error"
    );
    quoted
        .find(line)
        .map(|found| (signature(&line[found.start()..]), 1))
}

/// Phase one: the line without its look-alikes, or `None` if all of it is one.
fn set_aside(line: &str) -> Option<String> {
    let whole = re!(concat!(
        r"(?:\.\.\. ok|PASSED.*)$|^ *(?:ok |[✓✔]|--- PASS)",
        r"|^ *(?:(?:pub |async |export )*(?:fn|def|function|class|struct|enum|impl|except|catch|raise|throw|return|let|const|import|use)(?-u:\b)|//)",
        r"|^ *error: [A-Za-z_<>:|\[\] ]*[A-Za-z>\]][,;]$",
        r"|^(?:g?make(?:\[[0-9]+\])?: \*\*\*|error: [Rr]ecipe .* failed|npm (?:ERR!|error) (?:code|path|command|A complete log))",
        r"|(?i-u:^ *(?:error: *)?(?:command |process )?(?:failed with )?exit(?:ed with)? (?:code|status):? [0-9]+\.?$)"
    ));
    let part = re!(
        r#"(?i-u:"[a-z_]*(?:error|fail)[a-z_]*" *:( *[0-9]+)?|\b(?:0|no|zero|without) (?:errors?|failures?|failed|failing)\b|\b(?:errors?|failed|failures): *(?:none|null|false|0)\b|\b[45][0-9]{2} errors?\b)"#
    );
    (!whole.is_match(line)).then(|| part.replace_all(line, "").trim_end().to_owned())
}

/// The line without times, durations, addresses, temporary paths and line numbers.
fn signature(line: &str) -> String {
    let noise = re!(concat!(
        r"(?:/private)?/(?:tmp|var/tmp|var/folders)/[^ :'`)]*|(?-u:[0-9]{4}-[0-9]{2}-[0-9]{2}T?|[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?Z?",
        r"|\b(?:[0-9]+[hm])*[0-9]+(?:\.[0-9]+)? ?(?:ns|us|ms|s|secs?|(?:milli)?seconds?|m|mins?|minutes?)\b|\b[0-9]{1,2}:[0-9]{2}\b|^not ok [0-9]+|\b0x[0-9a-fA-F]+|\b[0-9a-f]{8}[0-9a-f-]{4,}\b",
        r"|\b[0-9]{1,3}(?:\.[0-9]{1,3}){3}\b|:[0-9]+\b|\b(?i:lines?|pid|column|port) [0-9-]+|\([0-9]+, ?[0-9]+\)|' \([0-9]+\)|\b\([0-9]+\)|\[ *[0-9]+%\])"
    ));
    noise
        .replace_all(line, "")
        .trim_end_matches(['`', '.', '*', ' '])
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}
