//! One item of a plan, whatever kind of file it came from.

use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Item {
    /// The first line of the text beside its box, or its id and its title.
    pub text: String,
    pub done: bool,
    /// The plan can be finished without this item.
    pub optional: bool,
    /// The item's own check, from a line `` verify: `COMMAND` `` under it.
    pub check: Option<String>,
    /// The rest of what the plan says about it, such as its acceptance criteria.
    pub details: String,
    /// The number of its line in the file, from 1.
    pub line: usize,
    /// The name by which the plan refers to it, such as `T012` or `2.1`.
    pub label: Option<String>,
    /// The lowest goes first. Items without one go last.
    pub priority: Option<i64>,
    pub order: Order,
    /// The places, from 0, of the items that the plan names as its dependencies.
    pub needs: Vec<usize>,
    /// The place of the item that it is a part of, as `2.1` is of `2`.
    pub parent: Option<usize>,
    pub(super) tick: Tick,
}

impl Item {
    /// Whether it is required, and still open.
    pub fn is_to_do(&self) -> bool {
        !self.done && !self.optional
    }
}

/// Which other items must be done before an item, besides those that it names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// All that come before it.
    #[default]
    InTurn,
    /// All that come before its group. Consecutive `[P]` items of one section form a group, which
    /// is known by the place of its first item.
    InGroup(usize),
    /// None, since the plan states all of its dependencies.
    Free,
}

/// The bytes of the file that say whether an item is done, and what to put in their place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Tick {
    pub bytes: Range<usize>,
    pub done: &'static str,
    pub open: &'static str,
}

/// Returns whether a heading, or the name of a list, is one of these `titles`. Only letters and
/// digits count, in any case, so `Nice-to-Have:` is `Nice to Have`.
pub(super) fn is_one_of(title: &str, titles: &[impl AsRef<str>]) -> bool {
    let is_the_same = |other: &str| letters(other).eq(letters(title));
    titles.iter().any(|other| is_the_same(other.as_ref()))
}

fn letters(text: &str) -> impl Iterator<Item = char> {
    let letters = text.chars().filter(|one| one.is_alphanumeric());
    letters.flat_map(char::to_lowercase)
}
