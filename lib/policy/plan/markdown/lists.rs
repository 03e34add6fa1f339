//! Tells a picture that marks an item from one that decorates a note, by the list that it is in.
//!
//! `- ✅ It builds` is an item in a plan that is written with pictures, and in a list of boxes.
//! In a list of its own, in a plan whose boxes are brackets, it is a note.

use super::boxes::{self, Checkbox, Look, Style};
use super::lines::Line;
use super::sections::{self, Topic};

pub(super) struct Lists {
    lists: Vec<List>,
    /// The place of each line's list. A heading or a paragraph is a list of its own.
    list_of_line: Vec<usize>,
    /// Whether any item has a box such as `[ ]`, `[~]` or `[x]`. No tick changes that.
    pub has_brackets: bool,
}

#[derive(Default)]
struct List {
    has_a_box: bool,
    /// Whether an entry at the margin has no box.
    has_a_bare_entry: bool,
}

impl Lists {
    /// `looks` has the look of each line that is shown.
    pub fn of(lines: &[Line], looks: &[Option<Look>]) -> Self {
        let mut all = Self {
            lists: Vec::new(),
            list_of_line: Vec::with_capacity(lines.len()),
            has_brackets: false,
        };
        let mut list = List::default();
        let mut topic = Topic::Work;
        for (line, look) in lines.iter().zip(looks) {
            let next = lines.get(line.number).map(|next| next.text);
            if let Some(heading) = sections::heading(line.text, next).filter(|_| look.is_some()) {
                topic = Topic::of(&heading);
            }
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
                    let is_an_item = !topic.makes_a_note_of(checkbox.style);
                    list.has_a_box |= is_an_item && checkbox.style != Style::Picture;
                    all.has_brackets |= is_an_item && checkbox.tick.done == "x";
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
        // A tick among bare entries must not make a finished plan of them.
        let would_hide_work = picture.done && self.list_of(line).has_a_bare_entry;
        !self.list_of(line).has_a_box && (self.has_brackets || would_hide_work)
    }

    /// Returns whether `✅` would turn the item on a line into a note, once its list is all ticked.
    pub fn needs_a_plain_tick(&self, line: &Line) -> bool {
        self.has_brackets || self.list_of(line).has_a_bare_entry
    }

    fn list_of(&self, line: &Line) -> &List {
        &self.lists[self.list_of_line[line.number - 1]]
    }
}
