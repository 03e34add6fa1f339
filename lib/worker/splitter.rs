//! Splits a worker's output into JSON events as it arrives, in bounded memory.
//!
//! It takes one object, an array of them, or lines of them, with any other text mixed in. It only
//! finds where each event starts and ends, and leaves the parsing to `serde_json`.

use std::mem;

use serde_json::Value;

use crate::text::re;

/// How much is kept of the start of a long string, which loses its middle.
const STRING_HEAD_BYTES: usize = 64 * 1024;
/// The least that is kept of a long string's end, since that is where a status block stands.
const STRING_TAIL_BYTES: usize = 256 * 1024;
/// An event that is larger than this, even with its strings shortened, is dropped.
const MAX_EVENT_BYTES: usize = 2 * 1024 * 1024;

/// What may stand between events: the punctuation of an array, spaces, and a byte order mark.
const BETWEEN_EVENTS: &[u8] = b"[], \t\r\xEF\xBB\xBF";
/// What JSON has besides strings and brackets: spaces, separators, numbers and its three keywords.
const OTHER_JSON_BYTES: &[u8] = b" \t\r\n,:+-.0123456789Etruefalsn";

/// The number of digits in an escape such as `\u00e9`.
const UNICODE_ESCAPE_DIGITS: u8 = 4;
/// The escape for one half of a surrogate pair, such as `\ud83d`.
const SURROGATE: &str = r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}";

/// Finds the events in a stream of bytes, however that is cut into pieces.
#[derive(Debug, Default)]
pub struct Splitter {
    /// The bytes of the event under way.
    event: Vec<u8>,
    /// The number of brackets that are open. It is zero between events.
    depth: usize,
    /// The string that the next byte belongs to, if it is in one.
    string: Option<OpenString>,
    /// Whether this is a line of text, where no event can begin.
    in_text: bool,
    previous_byte: u8,
}

impl Splitter {
    /// Takes the next piece of output, and calls `emit` with each event that it completes.
    pub fn feed(&mut self, bytes: &[u8], mut emit: impl FnMut(Value)) {
        for &byte in bytes {
            // A brace at the start of a line begins a new event, even if the last was left open.
            let starts_afresh = byte == b'{' && self.previous_byte == b'\n';
            if self.string.is_some() {
                self.read_in_string(byte);
            } else if self.depth == 0 || starts_afresh {
                self.read_between_events(byte);
            } else if let Some(event) = self.read_in_event(byte) {
                emit(event);
            }
            self.previous_byte = byte;
        }
    }

    /// Whether the output so far ends in the middle of an event.
    pub(super) fn is_cut_short(&self) -> bool {
        self.depth > 0 && self.event.contains(&b'"')
    }

    fn read_between_events(&mut self, byte: u8) {
        match byte {
            b'\n' => self.in_text = false,
            b'{' if !self.in_text => {
                self.event = vec![byte];
                self.depth = 1;
            }
            _ if BETWEEN_EVENTS.contains(&byte) => {}
            _ => self.in_text = true,
        }
    }

    /// Reads a byte of an event that is outside its strings. Returns the event if that ends it.
    fn read_in_event(&mut self, byte: u8) -> Option<Value> {
        self.keep(byte);
        match byte {
            b'"' => self.string = Some(OpenString::new(self.event.len())),
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => {
                self.depth -= 1;
                if self.depth == 0 {
                    return parse(&mem::take(&mut self.event));
                }
            }
            _ if OTHER_JSON_BYTES.contains(&byte) => {}
            _ => self.abandon(byte),
        }
        None
    }

    fn read_in_string(&mut self, byte: u8) {
        self.keep(byte);
        let Some(string) = &mut self.string else {
            return;
        };
        match byte {
            // A JSON string cannot hold a line break.
            b'\n' => self.abandon(byte),
            b'"' if string.escape == Escape::Outside => self.string = None,
            _ => {
                string.escape = string.escape.after(byte);
                string.shorten(&mut self.event);
            }
        }
    }

    /// Adds a byte to the event, unless that is full. An event that loses its end will not parse.
    fn keep(&mut self, byte: u8) {
        if self.event.len() < MAX_EVENT_BYTES {
            self.event.push(byte);
        }
    }

    /// Drops what looked like the start of an event, since `byte` shows that it was text.
    fn abandon(&mut self, byte: u8) {
        *self = Self {
            in_text: byte != b'\n',
            ..Self::default()
        };
    }
}

/// A string whose closing quote has not come yet. Its positions are offsets in the event.
#[derive(Debug)]
struct OpenString {
    start: usize,
    escape: Escape,
    /// Where the head ends, once the string is that long.
    head_end: Option<usize>,
    /// Where the newest stretch of the tail starts, once a full stretch lies before it.
    stretch_start: Option<usize>,
}

impl OpenString {
    fn new(start: usize) -> Self {
        Self {
            start,
            escape: Escape::Outside,
            head_end: None,
            stretch_start: None,
        }
    }

    /// Drops the middle of a long string. What follows the head is taken in stretches of
    /// `STRING_TAIL_BYTES`, and each stretch that fills up replaces the one before it.
    fn shorten(&mut self, event: &mut Vec<u8>) {
        // A cut inside an escape would spoil the JSON, and a full event is lost anyway.
        if self.escape != Escape::Outside || event.len() >= MAX_EVENT_BYTES {
            return;
        }
        let Some(head_end) = self.head_end else {
            if event.len() >= self.start + STRING_HEAD_BYTES {
                self.head_end = Some(event.len());
            }
            return;
        };
        let stretch_start = self.stretch_start.unwrap_or(head_end);
        if event.len() >= stretch_start + STRING_TAIL_BYTES {
            event.drain(head_end..stretch_start);
            self.stretch_start = Some(event.len());
        }
    }
}

/// How far a string is into an escape, such as `\n` or `\u00e9`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Escape {
    Outside,
    AfterBackslash,
    DigitsLeft(u8),
}

impl Escape {
    /// Returns the state once `byte` has been read.
    fn after(self, byte: u8) -> Self {
        match self {
            Self::Outside if byte == b'\\' => Self::AfterBackslash,
            Self::AfterBackslash if byte == b'u' => Self::DigitsLeft(UNICODE_ESCAPE_DIGITS),
            Self::DigitsLeft(digits) if digits > 1 => Self::DigitsLeft(digits - 1),
            _ => Self::Outside,
        }
    }
}

fn parse(event: &[u8]) -> Option<Value> {
    let text = String::from_utf8_lossy(event);
    if let Ok(event) = serde_json::from_str(&text) {
        return Some(event);
    }
    // JavaScript writes half a surrogate pair where it cut a string, and JSON parsers refuse that.
    let mended = re!(SURROGATE).replace_all(&text, r"\ufffd");
    serde_json::from_str(&mended).ok()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    fn split(output: &str) -> Vec<Value> {
        let mut events = Vec::new();
        Splitter::default().feed(output.as_bytes(), |event| events.push(event));
        events
    }

    #[rstest]
    #[case::an_array(r#"[{"a":1},{"a":2}]"#, json!([{ "a": 1 }, { "a": 2 }]))]
    #[case::inside_a_sentence(r#"it said {"a":1}"#, json!([]))]
    #[case::after_an_open_event("{\"a\":\n{\"a\":2}", json!([{ "a": 2 }]))]
    #[case::an_escaped_quote(r#"{"a":"\"}"}"#, json!([{ "a": "\"}" }]))]
    #[case::half_a_surrogate_pair(r#"{"a":"\ud83d"}"#, json!([{ "a": "\u{fffd}" }]))]
    fn whole_events_are_found(#[case] output: &str, #[case] expected: Value) {
        assert_eq!(Value::from(split(output)), expected);
    }

    #[test]
    fn a_long_string_keeps_its_start_and_its_end() {
        let middle = "é\n".repeat(MAX_EVENT_BYTES / 2);
        let events = split(&json!({ "a": format!("start{middle}end") }).to_string());

        let kept = events[0]["a"].as_str().unwrap();
        assert!(kept.starts_with("start"));
        assert!(kept.ends_with("end"));
        assert!(kept.len() < middle.len());
    }
}
