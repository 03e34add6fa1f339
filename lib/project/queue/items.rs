//! Changes one task in the queue's text by parsing only that task's lines.
//!
//! Parsing a long queue costs far more than reading or writing its bytes, and a run changes each
//! task's state several times.

use std::ops::Range;

use super::fields;
use crate::policy::tasks::Task;
use crate::text::{indentation, lines_with_offsets, re};
use crate::yaml::{self, Mapping};

/// What may be a YAML anchor: the `&usual` of `status: &usual pending`, but not the `&&` of a
/// shell command.
const ANCHOR: &str = r"[\s\[{,:]&[^\s&]";

/// The text of a queue file, and the place of each task's list item in it.
pub(super) struct Items {
    text: String,
    /// The lines of each item. A list in brackets has none.
    places: Vec<Range<usize>>,
}

impl Items {
    /// Finds the items of the list that takes up the bytes `list` of `text`.
    pub(super) fn new(text: String, list: Range<usize>) -> Self {
        let mut places: Vec<Range<usize>> = Vec::new();
        let mut first_dash_column = None;
        for (offset, line) in lines_with_offsets(&text[list.clone()]) {
            if line.split_whitespace().next() != Some("-") {
                continue;
            }
            let column = indentation(line);
            if column != *first_dash_column.get_or_insert(column) {
                continue;
            }
            let start = list.start + offset;
            if let Some(previous) = places.last_mut() {
                previous.end = start;
            }
            places.push(start..list.end);
        }
        Self { text, places }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// Returns the lines of the task at `index`, changed from the state `old` to the state `new`.
    ///
    /// Returns `None` if they cannot be understood without the rest of the list.
    pub(super) fn edited_lines(&self, index: usize, old: &Task, new: &Task) -> Option<String> {
        let place = self.places.get(index)?;
        let lines = &self.text[place.clone()];
        // Another task may refer to an anchor, and would change along with this one.
        if re!(ANCHOR).is_match(lines) {
            return None;
        }
        let mapping = parse_as(lines, old)?;
        let edited = yaml::edited(lines, fields::state_edits(&mapping, lines, old, new));
        parse_as(&edited, new)?;
        Some(edited)
    }

    /// Puts `lines` in place of the lines of the task at `index`.
    pub(super) fn replace(&mut self, index: usize, lines: &str) {
        let old = self.places[index].clone();
        self.text.replace_range(old.clone(), lines);

        let moved = |offset: usize| offset - old.len() + lines.len();
        self.places[index].end = moved(old.end);
        for later in &mut self.places[index + 1..] {
            *later = moved(later.start)..moved(later.end);
        }
    }
}

/// Parses the lines of one list item, and returns its fields if they say exactly `expected`.
fn parse_as(lines: &str, expected: &Task) -> Option<Mapping> {
    let list: Vec<Mapping> = yaml::parse(lines).ok()?;
    let [mapping] = <[Mapping; 1]>::try_from(list).ok()?;
    let mut task = fields::read_task(&mapping, lines).ok()?;
    if task.id.is_empty() {
        task.id.clone_from(&expected.id);
    }
    if task == *expected {
        Some(mapping)
    } else {
        None
    }
}
