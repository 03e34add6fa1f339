//! Tells a picture that marks an item from one that decorates a note, by the list that it is in.
//!
//! `- ✅ It builds` is an item in a plan that is written with pictures, and in a list of boxes.
//! In a list of its own, in a plan that has `[ ]` or `[x]`, it is a note.

use super::boxes::{self, Checkbox, Look, Style};
use super::lines::Line;

pub(super) struct Lists {
    lists: Vec<List>,
    /// The place of each line's list. A heading or a paragraph is a list of its own.
    list_of_line: Vec<usize>,
    /// Whether the plan has `[ ]` or `[x]` anywhere.
    pub has_usual_boxes: bool,
}

#[derive(Default)]
struct List {
    has_a_box: bool,
    has_a_bare_entry: bool,
}

impl Lists {
    /// `looks` has the look of each line that is shown.
    pub fn of(lines: &[Line], looks: &[Option<Look>]) -> Self {
        let mut all = Self {
            lists: Vec::new(),
            list_of_line: Vec::with_capacity(lines.len()),
            has_usual_boxes: false,
        };
        let mut list = List::default();
        for (line, look) in lines.iter().zip(looks) {
            let is_an_entry = boxes::without_list_marker(line.text).is_some();
            let is_at_the_margin = line.text.starts_with(|first: char| !first.is_whitespace());
            let stands_alone = match look {
                Some(Look::Item(_)) => line.text.starts_with('#'),
                _ => is_at_the_margin && !is_an_entry,
            };
            all.lists
                .extend(stands_alone.then(|| std::mem::take(&mut list)));
            all.list_of_line.push(all.lists.len());
            match look {
                Some(Look::Item(checkbox)) => {
                    list.has_a_box |= matches!(checkbox.style, Style::Usual | Style::Unusual);
                    all.has_usual_boxes |= checkbox.style == Style::Usual;
                }
                _ => list.has_a_bare_entry |= is_an_entry,
            }
            all.lists
                .extend(stands_alone.then(|| std::mem::take(&mut list)));
        }
        all.lists.push(list);
        all
    }

    /// Returns whether the picture on a line only decorates it.
    pub fn is_decoration(&self, line: &Line, picture: &Checkbox) -> bool {
        let list = &self.lists[self.list_of_line[line.number - 1]];
        // A tick among bare entries must not make a finished plan of them.
        let would_hide_work = picture.done && list.has_a_bare_entry;
        !list.has_a_box && (self.has_usual_boxes || would_hide_work)
    }
}
