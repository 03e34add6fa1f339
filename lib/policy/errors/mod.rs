//! The errors in a worker's message or in a check's output.
//!
//! Each error is reduced to a signature, which is the same every time that the error recurs. The
//! breaker compares sets of signatures to notice a job that keeps failing in the same way.

mod lines;
mod not_installed;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use self::not_installed::says_not_installed;
use crate::text;

/// The most signatures that are kept of one text.
const MAX_SIGNATURES: usize = 500;
/// The most lines that are kept to show to a person.
const MAX_EXAMPLES: usize = 8;
/// The most bytes that are kept of such a line.
const MAX_EXAMPLE_BYTES: usize = 200;
/// The most bytes of a line that are searched for an error.
const MAX_LINE_BYTES: usize = 1000;
/// The highest count of failures that can be recognised from its digest.
const MAX_COUNT_COMPARED: u64 = 10_000;

/// A set of errors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Errors {
    /// The digests of the signatures. When there are too many, the smallest are kept, so that the
    /// order of the lines does not matter.
    signatures: BTreeSet<u32>,
    /// The number of error lines, plus the failures that summary lines count. Lower is better.
    pub weight: u64,
    /// The first few errors, as they were printed.
    pub examples: Vec<String>,
}

impl Errors {
    /// Finds the errors in a text.
    pub fn of(text: &str) -> Self {
        let mut errors = Self::default();
        for line in text.lines() {
            errors.scan(line);
        }
        errors
    }

    /// Adds the error on this line, if there is one.
    pub fn scan(&mut self, line: &str) {
        let end = line.floor_char_boundary(MAX_LINE_BYTES);
        let line = text::plain(&line[..end]);
        let Some(error) = lines::error_on(&line) else {
            return;
        };
        let is_new = !self.signatures.contains(&digest(&error.signature));
        if is_new && self.examples.len() < MAX_EXAMPLES {
            self.examples.push(text::line(&line, MAX_EXAMPLE_BYTES));
        }
        self.add(&error.signature, error.weight);
    }

    /// Counts a refused finish as one error. Refusals with the same `key` are the same error.
    ///
    /// A key is not written for people, so it is not added to the examples.
    pub fn add_refusal(&mut self, key: &str) {
        self.add(key, 1);
    }

    fn add(&mut self, signature: &str, weight: u64) {
        self.weight = self.weight.saturating_add(weight);
        self.signatures.insert(digest(signature));
        if self.signatures.len() > MAX_SIGNATURES {
            self.signatures.pop_last();
        }
    }

    /// Returns these errors together with those of `other`.
    pub fn union(mut self, other: &Self) -> Self {
        self.signatures.extend(&other.signatures);
        self.weight = self.weight.saturating_add(other.weight);
        let room = MAX_EXAMPLES.saturating_sub(self.examples.len());
        let more_examples = other.examples.iter().take(room).cloned();
        self.examples.extend(more_examples);
        self
    }

    /// Whether there are no errors.
    pub fn is_empty(&self) -> bool {
        self.signatures.is_empty()
    }

    /// Whether the two sets share at least one error.
    pub fn overlaps(&self, other: &Self) -> bool {
        !self.signatures.is_disjoint(&other.signatures)
    }

    /// Returns a number that is equal for equal sets of errors, or `None` if there are no errors.
    pub fn identity(&self) -> Option<u64> {
        if self.is_empty() {
            return None;
        }
        let bytes: Vec<u8> = self
            .signatures
            .iter()
            .flat_map(|signature| signature.to_le_bytes())
            .collect();
        Some(text::digest(bytes))
    }

    /// Whether all of these errors were in `before` too.
    ///
    /// A changed count of failures is a new error only if it rose.
    pub fn nothing_new_since(&self, before: &Self) -> bool {
        if self.weight > before.weight {
            return false;
        }
        let mut new_signatures = self.signatures.difference(&before.signatures);
        new_signatures.all(|&signature| is_count_below(signature, before.weight))
    }
}

/// Whether `signature` is the digest of a summary line that counts fewer failures than `limit`.
fn is_count_below(signature: u32, limit: u64) -> bool {
    let mut counts = 1..limit.min(MAX_COUNT_COMPARED);
    counts.any(|count| digest(&lines::signature_of_count(count)) == signature)
}

/// Returns the form in which a signature is stored in the journal.
fn digest(signature: &str) -> u32 {
    text::digest(signature) as u32
}
