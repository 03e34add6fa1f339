//! Reads mocha's output. Its counts say how many tests there are, and the list above names them.
//!
//! ```text
//!   cart
//!     ✔ adds (52ms)
//!     1) rounds
//!     - ships
//!
//!   1 passing (60ms)
//!   1 pending
//!   1 failing
//! ```

use super::lines::Parser;
use super::summaries::totals_in;
use super::tally::{MAX_NAME_BYTES, MAX_NAMES, Tally};
use crate::policy::results::TestVerdict;
use crate::text::{self, re};

const TEST: &str = r"^  +([✔✓]|-|\d+\)) (.+?)(?: \(\d+ms\))?$";
const COUNT: &str = r"^  (\d{1,9}) (passing|pending|failing)(?: \(\w+\))?$";
/// A hook is listed only while it fails, so its name must not be taken for a test's.
const HOOK: &str = r#"^"(?:before|after) (?:all|each)" hook"#;

/// The titles that have been listed. Another program may have printed the earlier ones.
#[derive(Default)]
pub(super) struct Mocha {
    passed: Vec<String>,
    skipped: Vec<String>,
    failed: Vec<String>,
}

impl Parser for Mocha {
    fn line(&mut self, line: &str, tally: &mut Tally) {
        if let Some(test) = re!(TEST).captures(line) {
            let titles = match &test[1] {
                "✔" | "✓" => &mut self.passed,
                "-" => &mut self.skipped,
                _ => &mut self.failed,
            };
            if titles.len() < MAX_NAMES {
                titles.push(text::head(&test[2], MAX_NAME_BYTES));
            }
        } else if let Some(found) = re!(COUNT).captures(line) {
            let (titles, verdict) = match &found[2] {
                "passing" => (&mut self.passed, TestVerdict::Passed),
                "pending" => (&mut self.skipped, TestVerdict::Skipped),
                _ => (&mut self.failed, TestVerdict::Failed),
            };
            let titles = std::mem::take(titles);
            match last_titles(&titles, found[1].parse().unwrap_or_default()) {
                Some(titles) => titles
                    .iter()
                    .for_each(|title| tally.add(title, verdict, "")),
                None => tally.add_unnamed(totals_in(line)),
            }
        }
    }

    fn end(self, _tally: &mut Tally) {}
}

/// Returns the titles of the `count` tests that were listed last, if they are all known.
fn last_titles(titles: &[String], count: usize) -> Option<&[String]> {
    let last = &titles[titles.len().checked_sub(count)?..];
    let has_hook = last.iter().any(|title| re!(HOOK).is_match(title));
    (titles.len() < MAX_NAMES && !has_hook).then_some(last)
}
