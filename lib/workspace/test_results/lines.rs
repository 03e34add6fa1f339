//! Feeds output of any size to a parser, a clean line at a time.

use std::io::{BufRead, Read};

use super::tally::Tally;
use crate::text;

/// The rest of a longer line is dropped.
const MAX_LINE_BYTES: u64 = 128 << 10;

/// Reads the output of one kind of runner.
pub(super) trait Parser {
    /// Takes a line that has no colour, and no white space at its end.
    fn line(&mut self, line: &str, tally: &mut Tally);

    /// Takes the end of the output.
    fn end(self, tally: &mut Tally);
}

pub(super) fn parse(output: impl BufRead, mut parser: impl Parser, tally: &mut Tally) {
    for line in clean_lines(output) {
        parser.line(&line, tally);
    }
    parser.end(tally);
}

pub(super) fn clean_lines(mut output: impl BufRead) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        let mut bytes = Vec::new();
        let mut limited = output.by_ref().take(MAX_LINE_BYTES);
        if limited.read_until(b'\n', &mut bytes).ok()? == 0 {
            return None;
        }
        if !bytes.ends_with(b"\n") {
            output.skip_until(b'\n').ok()?;
        }
        // Rust's test harness ends a colour with `ESC ( B`, which selects a character set.
        let line = String::from_utf8_lossy(&bytes).replace("\x1b(B", "");
        let line = text::plain(line.trim_start_matches('\u{feff}'));
        Some(line.trim_end().to_owned())
    })
}
