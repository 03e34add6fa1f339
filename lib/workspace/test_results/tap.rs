//! Reads the Test Anything Protocol. Its tests count only if a plan, such as `1..3`, agrees.

use std::collections::HashSet;

use super::lines::Parser;
use super::tally::{MAX_NAMES, Tally, totals_of};
use crate::policy::results::{SEPARATOR, TestVerdict, Totals};
use crate::text::re;

/// `not ok 2 - adds # TODO later`. An indented line is a subtest, which its parent sums up.
const TEST: &str = r"^(not )?ok(?: +(\d+))?(?: +-)?(?: +(.*))?$";
const DIRECTIVE: &str = r"(?i)(?:^| )# *(?:skip|todo)\b.*";
/// `1..3`
const PLAN: &str = r"^1\.\.(\d{1,9})(?: *#.*)?$";
/// The `# time=12ms` that some producers add to a name.
const DURATION: &str = r" # time=.*";
/// Only Node's runner writes this below a test.
const NODE_DURATION: &str = "  duration_ms: ";
/// The first part of a title such as `cart.test.js > adds`, or `test_cart.py::test_adds`.
const FIRST_PART: &str = r"^(.*?)(?: > |::| # |$)";

#[derive(Default)]
pub(super) struct Tap {
    /// The first parts of the names that are recorded already. Their runners may print TAP too.
    recorded: HashSet<String>,
    stream: Stream,
}

/// The tests of one plan.
#[derive(Default)]
struct Stream {
    tests: Vec<(String, TestVerdict)>,
    /// The tests that there was no room to name.
    unnamed: Totals,
    seen: usize,
    /// The number of tests in a plan that came before them.
    planned: Option<usize>,
    /// Whether its tests are recorded already.
    is_a_repeat: bool,
}

impl Tap {
    /// Returns a parser that leaves out the runs whose tests are in `recorded`.
    pub fn beside(recorded: &Tally) -> Self {
        let first_parts = recorded
            .names()
            .filter_map(|name| name.split(SEPARATOR).next());
        Self {
            recorded: first_parts.map(str::to_owned).collect(),
            stream: Stream::default(),
        }
    }

    fn is_recorded(&self, title: &str) -> bool {
        let found = re!(FIRST_PART).captures(title);
        found.is_some_and(|found| self.recorded.contains(&found[1]))
    }
}

impl Parser for Tap {
    fn line(&mut self, line: &str, tally: &mut Tally) {
        if let Some(plan) = re!(PLAN).captures(line) {
            let planned = plan[1].parse().unwrap_or_default();
            if planned != self.stream.seen || self.stream.planned.is_some() {
                std::mem::take(&mut self.stream).end(tally);
            }
            self.stream.planned = Some(planned);
        } else if let Some(test) = re!(TEST).captures(line) {
            let title = test.get(3).map_or("", |title| title.as_str());
            self.stream.is_a_repeat |= self.is_recorded(title);
            self.stream.add(title, test.get(1).is_some());
        } else {
            let is_nodes = line.starts_with(NODE_DURATION) && self.stream.seen > 0;
            self.stream.is_a_repeat |= is_nodes && !self.recorded.is_empty();
            return;
        }
        if self.stream.planned == Some(self.stream.seen) {
            tally.runner_ran();
            std::mem::take(&mut self.stream).end(tally);
        }
    }

    fn end(self, tally: &mut Tally) {
        self.stream.end(tally);
    }
}

impl Stream {
    /// A plan that came first vouches for the tests after it, even if not all of them came.
    fn end(self, tally: &mut Tally) {
        if self.planned.is_none() || self.seen == 0 || self.is_a_repeat {
            return;
        }
        tally.add_unnamed(self.unnamed);
        for (name, verdict) in self.tests {
            tally.add(&name, verdict, "");
        }
    }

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
