//! What the worker says about its work, read from its final message alone.

mod blocks;
mod quotation;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::blocks::{Block, Parts};
use crate::policy::plan::Fences;
use crate::policy::questions::Query;
use crate::text::{self, re};

/// The most bytes of a summary.
const MAX_SUMMARY_BYTES: usize = 200;

/// How many `WITNESS` lines of one block are read, and how much of each.
const MAX_WITNESS_LINES: usize = 100;
const MAX_WITNESS_BYTES: usize = 1000;

const MAX_ASSUMPTIONS: usize = 10;
const MAX_ASSUMPTION_BYTES: usize = 500;

/// Prose that names an assumption: `I assumed that prices are in cents`, `Assumption: …`.
const ASSUMPTION: &str =
    r"(?i-u)\b(I(?:'ve| have)? assumed?|assum(?:ed|ing) that|assumptions?[*_]*:[*_ ]*\w)";

/// An `ASSUMED` line that names none: `nothing`, `n/a`, or the template's own words.
const NO_ASSUMPTION: &str = r"(?i)^\W*(?:none|nothing|n/a)?\W*$|^<";

/// A JSON string of this many bytes or more is prose, and not the value of a signal.
const PROSE_BYTES: usize = 40;

/// A code fence that held nothing but a status block.
const EMPTY_FENCE: &str = r"(?m)^```\w*\s*\n```\s*$";

/// Words that speak of being finished: `All done`, `nothing left to do`.
const COMPLETION: &str =
    r"(?i-u)\b(done|completed?|finished|ready for review|nothing (left |more )?to do)\b";

/// Words that take such wording back: `not done yet`, `once it is finished`.
const NEGATION: &str = r"(?i-u)\b(not|yet|until|when|once|almost|nearly|partly)\b|n't";

/// Words that ask a person for an answer.
const QUESTION: &str = concat!(
    r"(?i-u)",
    // `Should I use Postgres?`
    r"\b((should|shall) I|(would|could|do|can) you|which (approach|option|one)|(how|what) should",
    r"|what do you think)\b(?u:.)*\?",
    // `Please confirm the schema.`
    r"|\b(please (confirm|clarify)|need clarification|your preference|(awaiting|waiting for) your)\b",
);

/// The `STATUS` of a status block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    InProgress,
    Complete,
    Blocked,
}

/// The `WORK_TYPE` of a status block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkType {
    Implementation,
    Testing,
    Documentation,
    Refactoring,
}

impl WorkType {
    fn named(word: &str) -> Self {
        match word {
            "testing" | "test_only" | "tests" => Self::Testing,
            "documentation" | "docs" => Self::Documentation,
            "refactoring" | "refactor" => Self::Refactoring,
            _ => Self::Implementation,
        }
    }

    /// Whether such work changes no behaviour, so that no test can fail without it.
    pub fn needs_no_witness(self) -> bool {
        self != Self::Implementation
    }
}

/// What a final message says about the work.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Signals {
    pub status: Option<Status>,
    pub exit_signal: Option<bool>,
    /// The prose speaks of being finished. On its own, that never counts as saying so.
    pub completion_wording: bool,
    pub tests_passing: bool,
    /// The worker gave its type of work as testing.
    pub only_tested: bool,
    /// The worker asks a person something, and does not say that it is done.
    pub question: bool,
    /// The worker stopped before an action that a person must approve.
    pub needs_approval: bool,
    pub work_type: Option<WorkType>,
    /// The values of its `WITNESS` lines, each `ITEM = TEST`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub witnesses: Vec<String>,
    /// The decision that it needs from the owner, if it is blocked for lack of one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asked: Option<Query>,
}

impl Signals {
    /// Whether the worker says that all of the work is done.
    pub fn says_done(&self) -> bool {
        self.status == Some(Status::Complete) || self.exit_signal == Some(true)
    }

    /// Takes in one field of a status block or a JSON object. An unknown field is ignored.
    fn set(&mut self, key: &str, value: &str) {
        if key.eq_ignore_ascii_case("witness") {
            if self.witnesses.len() < MAX_WITNESS_LINES {
                self.witnesses.push(text::line(value, MAX_WITNESS_BYTES));
            }
            return;
        }
        // A value that lists its choices is the template, and no answer.
        if value.contains('|') {
            return;
        }
        let key = key.to_ascii_lowercase();
        let word = first_word(value);
        match (key.as_str(), word.as_str()) {
            ("status" | "completion_status", "complete" | "completed") => {
                self.status = Some(Status::Complete);
            }
            ("status" | "completion_status", "in_progress") => {
                self.status = Some(Status::InProgress);
            }
            ("status", "blocked") => self.status = Some(Status::Blocked),
            ("exit_signal", "true") => self.exit_signal = Some(true),
            ("exit_signal", "false") => self.exit_signal = Some(false),
            ("tests_status", word) => self.tests_passing = word == "passing",
            ("work_type", word) => {
                self.work_type = Some(WorkType::named(word));
                self.only_tested = self.work_type == Some(WorkType::Testing);
            }
            ("needs_approval" | "needs_user_approval", word) => {
                self.needs_approval = word == "true";
            }
            _ => {}
        }
    }

    /// Takes in the fields of a JSON object, which outrank those of its `metadata`.
    fn set_from_json(&mut self, object: &Value) {
        let metadata = object["metadata"].as_object().into_iter().flatten();
        let fields = object.as_object().into_iter().flatten();
        for (key, value) in metadata.chain(fields) {
            match value {
                Value::String(word) if word.len() < PROSE_BYTES => self.set(key, word),
                Value::Bool(flag) => self.set(key, &flag.to_string()),
                _ => {}
            }
        }
    }
}

/// A final message, taken apart.
#[derive(Debug, Default)]
pub struct Reading {
    pub signals: Signals,
    /// The message without its status blocks.
    pub prose: String,
    /// One line that says what the worker did.
    pub summary: String,
    /// What the worker has assumed, where nobody was there to ask.
    pub assumptions: Vec<String>,
}

/// Reads a worker's final `message`.
///
/// `fields` is the JSON object that carried the message, if any. `sent` holds the texts that the
/// worker was given, because an echo of those is no signal.
pub fn read(message: &str, fields: &Value, sent: &[&str]) -> Reading {
    let mut signals = Signals::default();
    signals.set_from_json(fields);

    let mut message = quotation::without_echoes(message, sent);
    if let Ok(object @ Value::Object(_)) = serde_json::from_str(&message) {
        signals.set_from_json(&object);
        if let Some(summary) = object["summary"].as_str() {
            message = summary.to_owned();
        }
    }

    let parts = Parts::of(&message);
    let mut recommendation = "";
    let mut assumptions = Vec::new();
    if let Some(block) = quotation::last_own_block(&parts.blocks, sent) {
        for (key, value) in &block.fields {
            signals.set(key, value);
            if key.eq_ignore_ascii_case("assumed") && !re!(NO_ASSUMPTION).is_match(value) {
                assumptions.push(*value);
            }
        }
        recommendation = value_in(&block.fields, "recommendation");
        if signals.status == Some(Status::Blocked) {
            signals.asked = query_of(block, &parts.prose);
        }
    }

    let prose = join_prose(&parts.prose);
    signals.completion_wording =
        speaks_of_completion(&prose) || speaks_of_completion(recommendation);
    signals.question = !signals.says_done() && re!(QUESTION).is_match(&prose);
    let summary = match (first_line(&prose), recommendation) {
        (Some(line), _) => line.to_owned(),
        (None, "") => String::new(),
        // Without its key, what comes next would read as if it were done.
        (None, next) => format!("RECOMMENDATION: {next}"),
    };
    if assumptions.is_empty() {
        assumptions.extend(prose.lines().filter(|line| re!(ASSUMPTION).is_match(line)));
    }
    let assumptions = assumptions.iter().take(MAX_ASSUMPTIONS);
    Reading {
        signals,
        assumptions: assumptions
            .map(|line| text::line(line, MAX_ASSUMPTION_BYTES))
            .collect(),
        summary: text::line(&summary, MAX_SUMMARY_BYTES),
        prose,
    }
}

/// Returns a value's first word in lower case: `in_progress` for `**In progress** (2 of 4)`.
fn first_word(value: &str) -> String {
    let value = value
        .to_ascii_lowercase()
        .replace("in progress", "in_progress");
    let mut words = value.split(|c: char| !c.is_ascii_alphabetic() && c != '_');
    let first = words.find(|word| !word.is_empty());
    first.unwrap_or_default().to_owned()
}

/// Returns the last value of a key, or an empty text.
fn value_in<'a>(fields: &[(&str, &'a str)], key: &str) -> &'a str {
    let field = fields
        .iter()
        .rfind(|(name, _)| name.eq_ignore_ascii_case(key));
    field.map_or("", |(_, value)| value)
}

/// Reads the `QUESTION` and `CHOICES` lines, which a model may put outside its block.
fn query_of(block: &Block, prose: &[&str]) -> Option<Query> {
    let mut fields: Vec<_> = prose.iter().copied().filter_map(blocks::field).collect();
    fields.extend(&block.fields);
    Query::read(value_in(&fields, "question"), value_in(&fields, "choices"))
}

/// Returns whether a message has a status block, and so is meant as the last of its loop.
pub fn has_block(message: &str) -> bool {
    !Parts::of(message).blocks.is_empty()
}

fn join_prose(lines: &[&str]) -> String {
    let prose = lines.join("\n");
    re!(EMPTY_FENCE).replace_all(&prose, "").trim().to_owned()
}

/// Returns the first line that has words, and is neither a heading nor fenced code.
fn first_line(prose: &str) -> Option<&str> {
    let mut fences = Fences::default();
    let mut lines = prose.lines().filter(|line| !fences.hides(line));
    lines.find(|line| !line.starts_with('#') && line.contains(char::is_alphanumeric))
}

fn speaks_of_completion(prose: &str) -> bool {
    let mut sentences = prose.split(['.', '\n', ';']);
    sentences
        .any(|sentence| re!(COMPLETION).is_match(sentence) && !re!(NEGATION).is_match(sentence))
}
