//! Tells the edits that a person made during a call from the worker's.
//!
//! A worker changes files only through its tools, and its hooks say when each of those runs. So a
//! file that last changed while none ran was saved by someone else. In doubt an edit is the worker's,
//! since only the worker's edits are judged.

use std::collections::HashMap;
use std::ops::Range;

use chrono::{TimeDelta, Timelike};

use super::Time;
use super::event::{Event, Record};

/// The clock that stamps files lags a little.
const CLOCK_LAG: TimeDelta = TimeDelta::milliseconds(20);
/// Some file systems keep a time only to this precision.
const COARSE_CLOCK_LAG: TimeDelta = TimeDelta::seconds(2);
/// The tools that change no file.
const READING_TOOLS: [&str; 3] = ["Read", "Grep", "Glob"];

/// When a call's tools ran, and what they were told to work on.
pub struct ToolUse {
    /// The time from the session's start to the call's end, in which the hooks were at work.
    watched: Range<Time>,
    busy: Vec<Range<Time>>,
    details: Vec<String>,
}

impl ToolUse {
    /// Reads the events of a job's call. Returns `None` if its worker has no hooks that tell.
    pub fn of(records: &[Record], call_ended_at: Time) -> Option<Self> {
        let is_the_start = |record: &&Record| matches!(record.event, Event::HooksHeard { .. });
        let mut tools = Self {
            watched: records.iter().find(is_the_start)?.at..call_ended_at,
            busy: Vec::new(),
            details: Vec::new(),
        };
        let mut running = HashMap::new();
        for Record { at, event, .. } in records {
            match event {
                Event::ToolStarted(tool) if !READING_TOOLS.contains(&&*tool.name) => {
                    tools.details.push(tool.detail.clone());
                    if !tool.may_linger {
                        running.insert(&tool.id, tools.busy.len());
                    }
                    tools.busy.push(*at..call_ended_at);
                }
                Event::ToolEnded { id, .. } => {
                    if let Some(place) = running.remove(id) {
                        tools.busy[place].end = *at;
                    }
                }
                _ => {}
            }
        }
        Some(tools)
    }

    /// Returns whether a person has made the last change to a file, and no tool an earlier one.
    pub fn is_a_persons_edit(&self, path: &str, changed_at: Time) -> bool {
        let lag = match changed_at.nanosecond() {
            0 => COARSE_CLOCK_LAG,
            _ => CLOCK_LAG,
        };
        let was_busy = |busy: &Range<Time>| (busy.start - lag..=busy.end).contains(&changed_at);
        let name = path.rsplit('/').next().unwrap_or(path);
        let names_it = |detail: &String| {
            let mut words = detail.split(|letter: char| "/'\";&|<>() ".contains(letter));
            words.any(|word| word == name) || (name.contains(' ') && detail.contains(name))
        };
        self.watched.contains(&changed_at)
            && !self.busy.iter().any(was_busy)
            && !self.details.iter().any(names_it)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::policy::testing::MIDNIGHT;
    use crate::policy::tools::Tool;

    fn second(number: i64) -> Time {
        MIDNIGHT + TimeDelta::seconds(number) + TimeDelta::milliseconds(1)
    }

    /// Makes a call of a minute, whose one tool runs this command from second 10 to second 20.
    fn call_with(command: &str) -> ToolUse {
        let tool = Tool {
            detail: command.into(),
            ..Tool::default()
        };
        let id = String::new();
        let events = [
            (1, Event::HooksHeard { transcript: None }),
            (10, Event::ToolStarted(tool.running(command))),
            (20, Event::ToolEnded { id, outcome: 0 }),
        ];
        let records = events.map(|(at, event)| Record {
            seq: 0,
            at: second(at),
            run: 1,
            job: String::new(),
            event,
        });
        ToolUse::of(&records, second(60)).unwrap()
    }

    #[rstest]
    #[case::before_the_tool("make", 5, true)]
    #[case::during_the_tool("make", 15, false)]
    #[case::after_the_tool("make 2>&1 && ls", 25, true)]
    #[case::before_the_hooks_were_heard("make", 0, false)]
    #[case::a_file_that_the_tool_has_named("sed -i s/a/b/ tests/cart.py", 25, false)]
    #[case::while_a_server_may_run("npm start &", 25, false)]
    fn an_edit_is_a_persons_only_if_no_tool_can_have_made_it(
        #[case] command: &str,
        #[case] at: i64,
        #[case] expected: bool,
    ) {
        let tools = call_with(command);
        assert_eq!(
            tools.is_a_persons_edit("tests/cart.py", second(at)),
            expected
        );
    }
}
