//! Assertions on text and JSON, and waiting for a condition.

use std::time::{Duration, Instant};

use predicates::Predicate;
use predicates::str::contains;
use serde_json::Value;

/// How long a test waits for a condition. It is generous, for the sake of loaded machines.
pub(super) const WAIT_LIMIT: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Waits until the condition holds. `what` describes it, for the failure at the deadline.
#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < WAIT_LIMIT, "gave up waiting until {what}");
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Asserts that the text contains every one of the parts.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(contains(*part).eval(text), "`{part}` is not in:\n{text}");
    }
}

/// Asserts that the text contains none of the parts.
#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!contains(*part).eval(text), "`{part}` is in:\n{text}");
    }
}

/// Asserts that a JSON object has the fields of `expected`. It may have others too.
#[track_caller]
pub fn assert_fields(object: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&object[key], value, "`{key}` differs in:\n{object:#}");
    }
}

/// Returns one field of each object in a JSON array.
#[track_caller]
pub fn column(array: &Value, key: &str) -> Vec<Value> {
    let rows = array.as_array().unwrap();
    rows.iter().map(|row| row[key].clone()).collect()
}

/// Parses text that has one JSON value on each line.
pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
