//! Splits a worker's output into JSON events as it arrives, in bounded memory. It takes one object, an array of
//! them, or lines of them, with any other text mixed in.

use serde_json::Value;

use crate::text::re;

/// A longer string loses its middle. Its end is kept, since that is where a status block stands.
const STRING_HEAD: usize = 64 << 10;
const STRING_TAIL: usize = 256 << 10;
/// An event that is larger even so is dropped.
const MAX_EVENT: usize = 2 << 20;

#[derive(Debug, Default)]
pub struct Splitter {
    event: Vec<u8>,
    depth: usize,
    string: Option<OpenString>,
    /// In a line of text, where no event can begin.
    in_text: bool,
    previous: u8,
}

#[derive(Debug, Default)]
struct OpenString {
    start: usize,
    /// Bytes that the escape under way still needs.
    escape: u8,
    /// Where the head ends, and where the latest stretch of the tail begins.
    marks: Vec<usize>,
}

impl Splitter {
    pub fn feed(&mut self, bytes: &[u8], mut emit: impl FnMut(Value)) {
        for &byte in bytes {
            if self.string.is_some() {
                self.in_string(byte);
            } else if self.depth == 0 || (byte == b'{' && self.previous == b'\n') {
                self.between_events(byte);
            } else if let Some(event) = self.in_event(byte) {
                emit(event);
            }
            self.previous = byte;
        }
    }

    /// Whether the output so far ends in the middle of an event.
    pub fn is_cut_short(&self) -> bool {
        self.depth > 0 && self.event.contains(&b'"')
    }

    fn between_events(&mut self, byte: u8) {
        match byte {
            b'\n' => self.in_text = false,
            b'{' if !self.in_text => (self.event, self.depth) = (vec![byte], 1),
            // The punctuation of an array of events, and a byte order mark.
            b'[' | b']' | b',' | b' ' | b'\t' | b'\r' | 0xEF | 0xBB | 0xBF => {}
            _ => self.in_text = true,
        }
    }

    fn in_event(&mut self, byte: u8) -> Option<Value> {
        self.keep(byte);
        match byte {
            b'"' => {
                self.string = Some(OpenString {
                    start: self.event.len(),
                    ..OpenString::default()
                })
            }
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth -= 1,
            _ if b" \t\r\n,:+-.0123456789Etruefalsn".contains(&byte) => {}
            _ => self.abandon(byte),
        }
        (self.depth == 0 && !self.in_text)
            .then(|| parse(&std::mem::take(&mut self.event)))
            .flatten()
    }

    fn in_string(&mut self, byte: u8) {
        self.keep(byte);
        let Some(string) = &mut self.string else {
            return;
        };
        match (string.escape, byte) {
            (_, b'\n') => return self.abandon(byte),
            (0, b'"') => return self.string = None,
            (0, b'\\') => string.escape = 5,
            (5, b'u') => string.escape = 4,
            (5, _) => string.escape = 0,
            _ => string.escape = string.escape.saturating_sub(1),
        }
        let next_mark = string
            .marks
            .last()
            .map_or(string.start + STRING_HEAD, |mark| mark + STRING_TAIL);
        if string.escape == 0 && self.event.len() >= next_mark && self.event.len() < MAX_EVENT {
            if let [head, tail] = string.marks[..] {
                self.event.drain(head..tail);
                string.marks.pop();
            }
            string.marks.push(self.event.len());
        }
    }

    fn keep(&mut self, byte: u8) {
        if self.event.len() < MAX_EVENT {
            self.event.push(byte);
        }
    }

    /// What looked like the start of an event was text.
    fn abandon(&mut self, byte: u8) {
        *self = Self {
            in_text: byte != b'\n',
            ..Self::default()
        };
    }
}

fn parse(event: &[u8]) -> Option<Value> {
    let text = String::from_utf8_lossy(event);
    // JavaScript writes half a surrogate pair where it cut a string, and JSON parsers refuse that.
    let mended = || re!(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}").replace_all(&text, r"\ufffd");
    serde_json::from_str(&text)
        .or_else(|_| serde_json::from_str(&mended()))
        .ok()
}
