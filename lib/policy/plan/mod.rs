//! A plan: its items, read from Markdown or from JSON, and how they change.
//!
//! - `markdown` and `json` read the two kinds of file into the same [`Item`]s.
//! - `agenda` puts the items in the order in which they are worked.
//! - `board` makes a task of each, for a run that works them side by side.
//! - `ticking` ticks them, and changes no other byte.

pub mod agenda;
pub mod board;
mod fences;
mod item;
mod json;
mod markdown;
mod remarks;
#[cfg(test)]
mod tests;
pub mod ticking;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

pub use self::fences::{Fences, is_fence};
pub use self::item::{Item, Order};
pub use self::remarks::{Fault, FaultKind, Uncounted, WhyUncounted};
use super::commits::Part;
use crate::text;

/// How much of an item's text an event or a message holds.
pub const MAX_ITEM_BYTES: usize = 300;
/// How much of its details a message holds.
pub const MAX_DETAILS_BYTES: usize = 12_000;

/// How a plan's file says that an item is done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// By a ticked box.
    #[default]
    Markdown,
    /// By `"passes": true`, as in a `prd.json`.
    Stories,
    /// By `"status": "done"`, as in Task Master's `tasks.json`.
    Tasks,
}

/// A plan's items, in the order of its file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    pub format: Format,
    pub items: Vec<Item>,
    /// The commands that the plan gives for checking the whole, as a ralphex plan does.
    pub checks: Vec<String>,
    /// The names of its separate lists, which Task Master calls tags.
    pub lists: Vec<String>,
    pub uncounted: Vec<Uncounted>,
    /// The first thing that keeps it from being read in full.
    pub fault: Option<Fault>,
}

/// A plan in numbers. Open optional items are left out, so a finished plan has `done == total`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Count {
    pub done: usize,
    pub total: usize,
}

impl Count {
    /// Returns the number of required items that are still open.
    pub fn open(self) -> usize {
        self.total - self.done
    }

    /// Whether at least one item is ticked, and no required one is open.
    pub fn is_finished(self) -> bool {
        self.done > 0 && self.open() == 0
    }
}

/// How a plan changed, by the text of its items. A reworded item is both removed and added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edits {
    pub ticked: Vec<String>,
    pub added: Vec<String>,
    pub removed: Vec<String>,
    /// The items that were ticked already, each with its old text and its new one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reworded: Vec<(String, String)>,
}

impl Plan {
    /// Reads a plan. The items under a heading that `optional_sections` names are optional.
    pub fn parse(text: &str, optional_sections: &[String]) -> Self {
        let mut plan = match json::is_json(text) {
            true => json::read(text, optional_sections),
            false => markdown::read(text, optional_sections),
        };
        if plan.fault.is_none() {
            plan.fault = agenda::find_a_cycle(&plan.items);
        }
        plan
    }

    /// Counts the ticked items and the open required ones. A fault may hide items, so it counts as
    /// an open one, and no finish stands until it is mended.
    pub fn count(&self) -> Count {
        let done = self.ticked().count();
        let total = done + self.open().count() + usize::from(self.fault.is_some());
        Count { done, total }
    }

    /// Returns the required items that are still open.
    pub fn open(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.is_to_do())
    }

    /// Returns each item as a commit names it.
    pub fn parts(&self) -> impl Iterator<Item = (Part, &Item)> {
        let numbered = (1..).zip(&self.items);
        numbered.map(|(number, item)| (Part::item(number, &item.text), item))
    }

    /// Returns the item that a commit names. Of several with its text, the one in its place wins.
    pub fn find(&self, wanted: &Part) -> Option<(Part, &Item)> {
        let Part::Item { number, .. } = *wanted else {
            return None;
        };
        let in_its_place = self.items.get(number.wrapping_sub(1));
        let same = in_its_place.filter(|item| Part::item(number, &item.text) == *wanted);
        let has_its_text = |(_, item): &(Part, &Item)| Part::item(number, &item.text) == *wanted;
        same.map(|item| (wanted.clone(), item))
            .or_else(|| self.parts().find(has_its_text))
            .or_else(|| self.parts().find(|(part, _)| part.is(wanted)))
    }

    /// Returns the place, from 0, of the item that [`Plan::find`] finds.
    pub fn place_of(&self, wanted: &Part) -> Option<usize> {
        match self.find(wanted)? {
            (Part::Item { number, .. }, _) => Some(number - 1),
            _ => None,
        }
    }

    /// Returns the prose between an item's heading and the first item below that, such as what the
    /// owner has decided. `source` is the text that this plan was read from.
    pub fn introduction_to(&self, item: &Item, source: &str) -> String {
        if self.format != Format::Markdown {
            return String::new();
        }
        let introduction = markdown::introduction(source, &self.items, item);
        text::head(introduction.trim(), MAX_DETAILS_BYTES)
    }

    fn ticked(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.done)
    }

    /// Returns the items that [`Plan::count`] counts.
    fn counted(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.done || !item.optional)
    }

    /// Returns how this plan differs from `before`.
    pub fn edits_since(&self, before: &Self) -> Edits {
        Edits {
            ticked: texts(difference(self.ticked(), before.ticked())),
            added: texts(difference(&self.items, &before.items)),
            removed: texts(difference(&before.items, &self.items)),
            reworded: self.rewordings_since(before),
        }
    }

    /// Pairs each ticked item that has left the plan with a new ticked one in its place.
    fn rewordings_since(&self, before: &Self) -> Vec<(String, String)> {
        let old_texts: HashSet<&String> = before.items.iter().map(|item| &item.text).collect();
        let new_texts: HashSet<&String> = self.items.iter().map(|item| &item.text).collect();
        let mut rewordings = Vec::new();
        for (old, new) in before.items.iter().zip(&self.items) {
            let is_replaced = !new_texts.contains(&old.text) && !old_texts.contains(&new.text);
            if old.done && new.done && is_replaced {
                rewordings.push((old.text.clone(), new.text.clone()));
            }
        }
        rewordings
    }

    /// Returns the open required items of `before` that were deleted or made optional.
    ///
    /// None are returned unless the number of open items fell by more than were ticked. So items
    /// may be reworded and split.
    pub fn dropped_since(&self, before: &Self) -> Vec<String> {
        let accounted_for = self.open().count() + self.required_ticks_since(before);
        if before.open().count() <= accounted_for {
            return Vec::new();
        }
        let mut gone = difference(before.counted(), self.counted());
        gone.retain(|item| !item.done);
        texts(gone)
    }

    /// Returns whether a required item that was open `before` has lost its own check.
    pub fn has_lost_a_check_since(&self, before: &Self) -> bool {
        let checks: HashSet<&String> = self.items.iter().flat_map(|item| &item.check).collect();
        let mut earlier = before.open().flat_map(|item| &item.check);
        earlier.any(|check| !checks.contains(check))
    }

    /// Counts the newly ticked items, other than those that were optional all along.
    fn required_ticks_since(&self, before: &Self) -> usize {
        let optional_before: HashSet<&String> = before
            .items
            .iter()
            .filter(|item| item.optional)
            .map(|item| &item.text)
            .collect();
        let mut ticked = difference(self.ticked(), before.ticked());
        ticked.retain(|item| !item.optional || !optional_before.contains(&item.text));
        ticked.len()
    }
}

/// Returns the `items` that are left when each of `others` cancels one with the same text.
fn difference<'a>(
    items: impl IntoIterator<Item = &'a Item>,
    others: impl IntoIterator<Item = &'a Item>,
) -> Vec<&'a Item> {
    let mut unmatched = HashMap::<&str, usize>::new();
    for other in others {
        *unmatched.entry(&other.text).or_default() += 1;
    }
    let mut left = Vec::new();
    for item in items {
        match unmatched.get_mut(item.text.as_str()) {
            Some(count) if *count > 0 => *count -= 1,
            _ => left.push(item),
        }
    }
    left
}

fn texts(items: Vec<&Item>) -> Vec<String> {
    items.into_iter().map(|item| item.text.clone()).collect()
}
