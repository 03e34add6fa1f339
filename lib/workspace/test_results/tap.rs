//! Reads the Test Anything Protocol. Its tests count only if a plan, such as `1..3`, agrees.

use super::lines::Parser;
use super::tally::{MAX_NAMES, Tally, totals_of};
use crate::policy::results::{TestVerdict, Totals};
use crate::text::re;

/// `not ok 2 - adds # TODO later`. An indented line is a subtest, which its parent sums up.
const TEST: &str = r"^(not )?ok(?: +(\d+))?(?: +-)?(?: +(.*))?$";
const DIRECTIVE: &str = r"(?i)(?:^| )# *(?:skip|todo)\b.*";
/// `1..3`
const PLAN: &str = r"^1\.\.(\d{1,9})(?: *#.*)?$";
/// The `# time=12ms` that some producers add to a name.
const DURATION: &str = r" # time=.*";

#[derive(Default)]
pub(super) struct Tap {
    tests: Vec<(String, TestVerdict)>,
    /// The tests that there was no room to name.
    unnamed: Totals,
    seen: usize,
    /// The number of tests in a plan that came before them.
    planned: Option<usize>,
}

impl Parser for Tap {
    fn line(&mut self, line: &str, tally: &mut Tally) {
        if let Some(plan) = re!(PLAN).captures(line) {
            let planned = plan[1].parse().unwrap_or_default();
            if planned != self.seen || self.planned.is_some() {
                std::mem::take(self).end(tally);
            }
            self.planned = Some(planned);
        } else if let Some(test) = re!(TEST).captures(line) {
            let title = test.get(3).map_or("", |title| title.as_str());
            self.add(title, test.get(1).is_some());
        } else {
            return;
        }
        if self.planned == Some(self.seen) {
            tally.runner_ran();
            std::mem::take(self).end(tally);
        }
    }

    /// A plan that came first vouches for the tests after it, even if not all of them came.
    fn end(self, tally: &mut Tally) {
        if self.planned.is_none() || self.seen == 0 {
            return;
        }
        tally.add_unnamed(self.unnamed);
        for (name, verdict) in self.tests {
            tally.add(&name, verdict, "");
        }
    }
}

impl Tap {
    fn add(&mut self, title: &str, has_failed: bool) {
        let verdict = if re!(DIRECTIVE).is_match(title) {
            TestVerdict::Skipped
        } else if has_failed {
            TestVerdict::Failed
        } else {
            TestVerdict::Passed
        };
        let name = re!(DIRECTIVE).replace(title, "");
        let name = re!(DURATION).replace(&name, "");

        self.seen += 1;
        if name.is_empty() || self.tests.len() == MAX_NAMES {
            self.unnamed = self.unnamed + totals_of(verdict);
        } else {
            self.tests.push((name.into_owned(), verdict));
        }
    }
}
