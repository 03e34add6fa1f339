//! Reads the lines of JSON that Ralph's scripts write from inside the runners of Python and Node.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::lines::Parser;
use super::tally::{MAX_NAMES, Tally, verdict_of_failure};
use crate::policy::results::TestVerdict;

#[derive(Deserialize)]
struct Record {
    /// The runner's process id, since several may write at once.
    process: u32,
    event: Event,
    name: String,
    /// The error that failed the test.
    cause: String,
    /// All that the runner said about the failure.
    text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    /// A runner began.
    Began,
    /// A test started. Only some runners say so.
    Started,
    Passed,
    Skipped,
    Failed,
    Unbuilt,
}

#[derive(Default)]
pub(super) struct Records {
    running: BTreeSet<(String, u32)>,
}

impl Parser for Records {
    fn line(&mut self, line: &str, tally: &mut Tally) {
        let Ok(record) = serde_json::from_str::<Record>(line) else {
            return;
        };
        let verdict = match record.event {
            Event::Began => return tally.runner_ran(),
            Event::Unbuilt => return tally.add_unbuilt(&record.name, &record.text),
            Event::Started => {
                if self.running.len() < MAX_NAMES {
                    self.running.insert((record.name, record.process));
                }
                return;
            }
            Event::Passed => TestVerdict::Passed,
            Event::Skipped => TestVerdict::Skipped,
            Event::Failed => verdict_of_failure(&record.cause),
        };
        tally.add(&record.name, verdict, &record.text);
        self.running.remove(&(record.name, record.process));
    }

    /// A test that never ended has hung, or has ended its runner.
    fn end(self, tally: &mut Tally) {
        for (name, _process) in self.running {
            tally.add(&name, TestVerdict::Failed, "");
        }
    }
}
