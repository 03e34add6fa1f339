//! A list of what an interface offers, which can be stored as text and compared with another.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use super::recorded;

/// Subjects, each with its words: a command with its flags, or an event with its fields.
///
/// In a file, each subject has a line of its own, and its words follow it, one to an indented line.
#[derive(Default)]
pub struct Listing(BTreeMap<String, BTreeSet<String>>);

const INDENT: &str = "  ";

impl Listing {
    pub fn add(&mut self, subject: &str, word: &str) {
        let words = self.0.entry(subject.to_owned()).or_default();
        words.insert(word.to_owned());
    }

    /// Adds the path of each key in a JSON value, such as `plan.done`. Arrays add nothing to a
    /// path.
    pub fn add_keys(&mut self, subject: &str, value: &Value) {
        self.add_keys_under(subject, "", value);
    }

    fn add_keys_under(&mut self, subject: &str, prefix: &str, value: &Value) {
        match value {
            Value::Object(members) => {
                for (key, member) in members {
                    self.add(subject, &format!("{prefix}{key}"));
                    self.add_keys_under(subject, &format!("{prefix}{key}."), member);
                }
            }
            Value::Array(elements) => {
                for element in elements {
                    self.add_keys_under(subject, prefix, element);
                }
            }
            _ => {}
        }
    }

    /// Stores the listing as a recorded file.
    pub fn save(&self, file: &str) {
        let mut text = String::new();
        for (subject, words) in &self.0 {
            text += &format!("{subject}\n");
            for word in words {
                text += &format!("{INDENT}{word}\n");
            }
        }
        fs::write(recorded(file), text).unwrap();
    }

    /// Asserts that the listing has all that a recorded file has. It may have more.
    #[track_caller]
    pub fn assert_includes(&self, file: &str) {
        let text = fs::read_to_string(recorded(file)).unwrap();
        let mut subject = "";
        let mut missing = Vec::new();
        for line in text.lines() {
            match line.strip_prefix(INDENT) {
                None => subject = line,
                Some(word) if self.has(subject, word) => {}
                Some(word) => missing.push(format!("{subject}: {word}")),
            }
        }
        assert!(
            missing.is_empty(),
            "these are gone:\n{}",
            missing.join("\n")
        );
    }

    fn has(&self, subject: &str, word: &str) -> bool {
        self.0
            .get(subject)
            .is_some_and(|words| words.contains(word))
    }
}
