//! Adds the printed results of runners that Ralph has no script for, as in `pytest && mocha`.

use std::io::BufRead;

use super::lines::{Parser, clean_lines};
use super::mocha::Mocha;
use super::summaries::maven_totals;
use super::tally::Tally;
use super::tap::Tap;
use crate::text::re;

/// The lines between which pytest and cargo quote what their tests printed.
const QUOTE_START: &str = r"^(?:=+ (?:FAILURES|ERRORS|PASSES) =+|---- .+ stdout ----)$";
const QUOTE_END: &str = r"^(?:test result: |=+ short test summary|=* ?\d+ [a-z].* in [\d.]+s\b)";

/// Adds to `recorded`, which holds the results of the runners that Ralph's scripts reached.
pub(super) fn add(output: impl BufRead, recorded: &mut Tally) {
    let mut mocha = Mocha::default();
    let mut tap = Tap::beside(recorded);
    let mut is_in_quote = false;
    for line in clean_lines(output) {
        if is_in_quote {
            is_in_quote = !re!(QUOTE_END).is_match(&line);
        } else if re!(QUOTE_START).is_match(&line) {
            is_in_quote = true;
        } else if let Some(totals) = maven_totals(&line) {
            recorded.add_unnamed(totals);
        } else {
            mocha.line(&line, recorded);
            tap.line(&line, recorded);
        }
    }
    mocha.end(recorded);
    tap.end(recorded);
}
