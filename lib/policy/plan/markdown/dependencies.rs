//! Finds the dependencies that a Markdown plan states.
//!
//! | Where | Example |
//! |---|---|
//! | in an item | `T014 Add the service (depends on T012, T013)` |
//! | on a line under an item | `depends on: 1, 2` |
//! | in the prose | `- T008 blocks T009-T011` |
//! | in Kiro's graph of waves | `{"waves": [{"tasks": ["1.1", "1.2"]}, {"tasks": ["2"]}]}` |

use std::collections::HashMap;

use serde::Deserialize;

use crate::policy::plan::{Item, Order};
use crate::text::re;

/// The label that an item starts with: `T012`, `2.1`, `**US-3:**`, `Task 4:`. It is the group.
const LABEL: &str =
    r"(?-u)^[*_\[]*(?:(?i:task|step) )?([A-Za-z]{0,6}-?[0-9]+(?:\.[0-9]+)*[a-z]?)[*_.:)\]]*(?: |$)";

/// A label, or a range of them such as `T004-T007`. The groups are its two ends.
const REFERENCE: &str = concat!(
    r"(?-u:\b)([A-Za-z]{0,6}-?[0-9]+(?:\.[0-9]+)*[a-z]?)",
    r"(?: ?(?:-|–|\.\.|through) ?([A-Za-z]{0,6}-?[0-9]+(?:\.[0-9]+)*[a-z]?))?",
);

/// Dependencies in an item's own line. The group lists them.
const IN_THE_ITEM: &str = r"(?i)[(\[] ?(?:depends(?: on)?|deps|blocked by|after):? ([^)\]]*)";

/// A line of dependencies under an item. The group lists them.
const UNDER_THE_ITEM: &str =
    r"(?im)^[-*+_ \t]*(?:depends(?: on)?|dependencies|deps|blocked by|after)[*_]*:(.*)$";

/// A sentence about two sets of items. The groups are the first, the relation and the second.
const IN_THE_PROSE: &str = r"(?i)^(.*[0-9].*?) (blocks?|before|depends? on) (.*[0-9].*)$";

/// What a list of dependencies may hold besides labels, and still be understood in full.
const FILLERS: [&str; 8] = [
    "and", "task", "tasks", "item", "items", "step", "none", "nothing",
];

pub(super) fn label_of(text: &str) -> Option<String> {
    Some(re!(LABEL).captures(text)?[1].to_owned())
}

/// Gives the items their dependencies. `prose` and `code` are the lines that belong to no item.
pub(super) fn resolve(items: &mut [Item], prose: &[&str], code: &str) {
    let labels = Labels::of(items);
    // Where `[P]` says what may run side by side, a remark in an item only adds to that.
    let has_marks = items.iter().any(|item| item.order != Order::InTurn);
    for (place, item) in items.iter_mut().enumerate() {
        let own_line = re!(UNDER_THE_ITEM).captures(&item.details);
        let is_complete = own_line.is_some() || !has_marks;
        let Some(stated) = own_line.or_else(|| re!(IN_THE_ITEM).captures(&item.text)) else {
            continue;
        };
        let (needs, is_understood) = labels.places_in(&stated[1]);
        // Words that name no item may mean any earlier one, or be no dependency at all.
        item.needs = needs;
        item.needs
            .retain(|need| *need < place || (is_understood && *need != place));
        if !is_understood {
            item.order = Order::InTurn;
        } else if is_complete && item.order == Order::InTurn {
            item.order = Order::Free;
        }
    }
    if has_marks {
        follow_the_prose(items, &labels, prose);
    }
    follow_the_waves(items, &labels, code);
}

/// Takes in sentences such as `T008 blocks T009`. Prose is easily misread, so it can only hold an
/// item back for an earlier one.
fn follow_the_prose(items: &mut [Item], labels: &Labels, prose: &[&str]) {
    let sentences = prose.iter();
    for sentence in sentences.filter_map(|line| re!(IN_THE_PROSE).captures(line)) {
        let (mut earlier, _) = labels.places_in(&sentence[1]);
        let (mut later, _) = labels.places_in(&sentence[3]);
        if sentence[2].to_lowercase().starts_with("depend") {
            (earlier, later) = (later, earlier);
        }
        for place in later {
            let needs = earlier.iter().filter(|need| **need < place);
            items[place].needs.extend(needs);
        }
    }
}

#[derive(Deserialize)]
struct Graph {
    waves: Vec<Wave>,
}

#[derive(Deserialize)]
struct Wave {
    tasks: Vec<String>,
}

/// Has the items of each wave wait for those of the wave before, and for no others.
fn follow_the_waves(items: &mut [Item], labels: &Labels, code: &str) {
    let start = code.find(r#""waves""#).and_then(|at| code[..at].rfind('{'));
    let Some(start) = start else {
        return;
    };
    let mut reader = serde_json::Deserializer::from_str(&code[start..]);
    let waves = Graph::deserialize(&mut reader).map_or(Vec::new(), |graph| graph.waves);
    let mut before: Vec<usize> = Vec::new();
    for wave in waves {
        let places = wave.tasks.iter().filter_map(|label| labels.place_of(label));
        let places: Vec<usize> = places.collect();
        for place in &places {
            items[*place].needs.extend(&before);
            items[*place].order = Order::Free;
        }
        if !places.is_empty() {
            before = places;
        }
    }
}

/// The place of each item, by the name that the plan knows it by.
struct Labels {
    places: HashMap<String, usize>,
    /// How many items there are, if they go by their numbers.
    numbered: usize,
}

impl Labels {
    fn of(items: &[Item]) -> Self {
        let mut places = HashMap::new();
        for (place, item) in items.iter().enumerate() {
            if let Some(label) = &item.label {
                places.entry(label.to_lowercase()).or_insert(place);
            }
        }
        // An item of a plain list may start with a number by chance.
        let has_labels = places.len() * 2 > items.len();
        let numbered = if has_labels { 0 } else { items.len() };
        Self { places, numbered }
    }

    fn place_of(&self, label: &str) -> Option<usize> {
        let number = label.parse::<usize>().ok();
        match number.filter(|number| (1..=self.numbered).contains(number)) {
            Some(number) => Some(number - 1),
            None => self.places.get(&label.to_lowercase()).copied(),
        }
    }

    /// Returns the places of the items that a text names, and whether it says nothing else.
    fn places_in(&self, text: &str) -> (Vec<usize>, bool) {
        let mut places = Vec::new();
        let mut are_all_known = true;
        for reference in re!(REFERENCE).captures_iter(text) {
            let first = &reference[1];
            let last = reference.get(2).map_or(first, |last| last.as_str());
            match (self.place_of(first), self.place_of(last)) {
                (Some(first), Some(last)) => places.extend(first..=last),
                _ => are_all_known = false,
            }
        }
        let rest = re!(REFERENCE).replace_all(text, " ").to_lowercase();
        let mut words = rest.split(|character: char| !character.is_alphabetic());
        let says_no_more = words.all(|word| word.is_empty() || FILLERS.contains(&word));
        (places, are_all_known && says_no_more)
    }
}
