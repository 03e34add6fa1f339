//! The monitor's feed: the latest events, in words.

use std::collections::VecDeque;

use ralph::policy::Time;
use ralph::policy::event::{Event, Record};
use ralph::policy::state::State;

use crate::view::lines::{self, Line, Tone};

/// The lines of the latest events, oldest first.
#[derive(Default)]
pub struct Feed {
    entries: VecDeque<Entry>,
}

/// One line of the feed.
pub(super) struct Entry {
    pub(super) at: Time,
    pub(super) line: Line,
}

impl Feed {
    /// How many lines the feed keeps.
    pub const CAPACITY: usize = 500;

    /// Adds an event's line. Of the lines that need `--verbose`, only tool calls are shown.
    pub fn add(&mut self, record: &Record, state: &State) {
        let Some(line) = lines::in_run(record, state) else {
            return;
        };
        if line.tone == Tone::Detail && !matches!(record.event, Event::ToolStarted(_)) {
            return;
        }
        if self.entries.len() == Self::CAPACITY {
            self.entries.pop_front();
        }
        let at = record.at;
        self.entries.push_back(Entry { at, line });
    }

    /// Returns at most `count` entries from the end, oldest first.
    pub(super) fn last(&self, count: usize) -> impl Iterator<Item = &Entry> {
        let older = self.entries.len().saturating_sub(count);
        self.entries.iter().skip(older)
    }
}
