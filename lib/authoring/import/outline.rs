//! Reads a document's own lists and tables as the items of a plan.

use std::collections::HashMap;

use regex::Captures;

use super::task_list;
use crate::authoring::scaffold::{Item, Priority};
use crate::policy::plan::{Fences, Plan};
use crate::text::re;

/// Matches an entry of a list, such as `- [x] Cart`, `•Cart` or `(2.1) Cart`.
const LIST_ENTRY: &str = concat!(
    r"^(?<indent>\s*)(?:",
    // A bullet and a space. The last two are what some PDFs have for a bullet.
    r"[-*+•◦▪‣–·\x7f\u{f0b7}]\s+",
    // A bullet that needs no space after it.
    r"|[•◦▪\u{f0b7}]",
    // A number, with Western or Chinese punctuation.
    r"|\(?[0-9]{1,5}(?:\.[0-9]+)*(?:[.)]\s+|[、．）]\s*)",
    r")(?:\[(?<tick>[ xX]?)\]\s+)?(?<text>\S.*)$",
);
/// Matches `Done when: it adds up` and `**Acceptance criteria:** it adds up`.
const CRITERION: &str = r"(?i)^\**(?:done[ _]when|acceptance[a-z _]*)\**:\**\s*(?<criterion>.+)";
/// Matches `<!-- a comment -->`. One that is never closed reaches to the end.
const COMMENT: &str = r"(?s)<!--.*?(?:-->|\z)";
/// Matches a word that adds nothing to a heading's priority, as in `2. Must have features`.
const FILLER_WORD: &str = concat!(
    "^(?:[0-9]+|priority|haves?|features?|requirements?|items?|tasks?|work",
    "|enhancements?|ideas?|extras?|goals?|for|now|to)$",
);
/// Matches a heading whose list explains a plan, and is no work: `## Notes`, `## Status legend`.
const NOTES_HEADING: &str = r"(?i)^#+\s*(?:status )?(?:notes?|legend|key|format)\b";
/// The level of a line of prose. Text without marks, such as a PDF's, has no other headings, so
/// such a line counts as a heading until the next one.
const PROSE_LEVEL: usize = usize::MAX;

/// Returns an item for each entry of a list and each row of a table, in the document's order.
/// Each has the priority that its headings give it. Code and comments are passed over.
///
/// A document that is a plan already gives the items that a run would find in it.
pub fn items(text: &str) -> Vec<Item> {
    let outline = Outline::of(text);
    match task_list::parse(text, outline.has_entries_without_a_box) {
        Some(plan) => task_list::items(&plan, &outline.priorities),
        None => outline.items,
    }
}

/// Returns the plan that a document is, if it is one.
pub(super) fn as_a_plan(text: &str) -> Option<Plan> {
    task_list::parse(text, Outline::of(text).has_entries_without_a_box)
}

/// What a line was, as far as that matters to the next one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LineKind {
    /// A part of a list entry, whose text may go on.
    Entry,
    TableRow,
    Other,
}

struct Heading {
    level: usize,
    priority: Option<Priority>,
    is_of_notes: bool,
}

/// What is known of a document so far.
#[derive(Default)]
struct Outline {
    items: Vec<Item>,
    /// The headings that the present line stands under, the outermost first.
    headings: Vec<Heading>,
    fences: Fences,
    /// The priority of each line that is part of a list entry, by its number.
    priorities: HashMap<usize, Priority>,
    /// Whether a list has an entry at its top level that is neither a box nor a note.
    has_entries_without_a_box: bool,
}

impl Outline {
    fn of(text: &str) -> Self {
        let only_line_breaks = |comment: &Captures| "\n".repeat(comment[0].matches('\n').count());
        let text = re!(COMMENT).replace_all(text, only_line_breaks);
        let mut outline = Self::default();
        let mut previous = LineKind::Other;
        for (line, number) in text.lines().zip(1..) {
            previous = outline.read_line(line, previous);
            if previous == LineKind::Entry
                && let Some(item) = outline.items.last()
            {
                outline.priorities.insert(number, item.priority);
            }
        }
        outline
    }

    fn read_line(&mut self, line: &str, previous: LineKind) -> LineKind {
        let content = line.trim();
        let is_ignored = self.fences.hides(line) || !content.chars().any(char::is_alphanumeric);
        if content.starts_with('|') {
            // A table's first row names its columns.
            if !is_ignored && previous == LineKind::TableRow {
                self.has_entries_without_a_box = true;
                self.items.push(self.item(content.trim_matches(['|', ' '])));
            }
            return LineKind::TableRow;
        }
        if is_ignored {
            return LineKind::Other;
        }
        if let Some(entry) = re!(LIST_ENTRY).captures(line) {
            return self.read_entry(&entry);
        }

        let heading = Heading {
            level: heading_level(line),
            priority: priority_named_by(content),
            is_of_notes: re!(NOTES_HEADING).is_match(content),
        };
        let is_plain_prose = heading.level == PROSE_LEVEL && heading.priority.is_none();
        if is_plain_prose
            && previous == LineKind::Entry
            && let Some(item) = self.items.last_mut()
        {
            item.text.push(' ');
            item.text.push_str(content);
            return LineKind::Entry;
        }
        self.headings.retain(|above| above.level < heading.level);
        self.headings.push(heading);
        LineKind::Other
    }

    /// Reads a list entry. An indented one that says when the item above is done joins that item.
    fn read_entry(&mut self, entry: &Captures) -> LineKind {
        if !entry["indent"].is_empty()
            && let Some(found) = re!(CRITERION).captures(&entry["text"])
            && let Some(item) = self.items.last_mut()
            && item.done_when.is_empty()
        {
            item.done_when = found["criterion"].into();
            return LineKind::Other;
        }
        // A box may hold any mark, as in `[~]`.
        let has_a_box = entry.name("tick").is_some() || entry["text"].starts_with('[');
        let is_a_note = self.headings.iter().any(|heading| heading.is_of_notes);
        self.has_entries_without_a_box |= entry["indent"].is_empty() && !has_a_box && !is_a_note;

        let tick = entry.name("tick").map_or("", |tick| tick.as_str());
        self.items.push(Item {
            done: tick.eq_ignore_ascii_case("x"),
            ..self.item(entry["text"].trim())
        });
        LineKind::Entry
    }

    /// Makes an item with the priority of the nearest heading that names one.
    fn item(&self, text: &str) -> Item {
        let mut nearest_first = self.headings.iter().rev();
        let priority = nearest_first.find_map(|heading| heading.priority);
        Item {
            priority: priority.unwrap_or_default(),
            ..Item::new(text)
        }
    }
}

fn heading_level(line: &str) -> usize {
    match line.bytes().take_while(|byte| *byte == b'#').count() {
        0 => PROSE_LEVEL,
        marks => marks,
    }
}

/// Returns the priority that a heading names, if it says nothing else. So `Optional extras` names
/// one, and `Optional chaining` does not.
fn priority_named_by(heading: &str) -> Option<Priority> {
    let heading = heading.to_lowercase().replace(['’', '\''], "");
    let words: Vec<&str> = heading
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty() && !re!(FILLER_WORD).is_match(word))
        .collect();
    match words.join(" ").as_str() {
        "optional" | "future" | "nice" | "out of scope" | "non" | "wont" | "later"
        | "open questions" | "references" => Some(Priority::Optional),
        "low" | "could" | "p3" => Some(Priority::Low),
        "medium" | "should" | "p2" => Some(Priority::Medium),
        "high" | "must" | "critical" | "p0" | "p1" => Some(Priority::High),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn texts(document: &str) -> Vec<String> {
        items(document).into_iter().map(|item| item.text).collect()
    }

    #[rstest]
    #[case::a_dash("- Cart")]
    #[case::a_box("* [ ] Cart")]
    #[case::a_bullet_without_a_space("•Cart")]
    #[case::a_number("2.1) Cart")]
    #[case::a_chinese_number("1、Cart")]
    fn a_list_entry_is_an_item(#[case] line: &str) {
        assert_eq!(items(line), [Item::new("Cart")]);
    }

    #[test]
    fn a_ticked_entry_is_done() {
        assert!(items("- [X] Cart")[0].done);
    }

    #[test]
    fn an_entry_goes_on_until_a_blank_line() {
        let document = "\
- A cart that
  adds up

Some prose.";
        assert_eq!(texts(document), ["A cart that adds up"]);
    }

    #[test]
    fn the_rows_of_a_table_are_items_but_for_the_first() {
        let document = "\
| Id | Feature |
|----|---------|
| 1  | Cart    |";
        assert_eq!(texts(document), ["1  | Cart"]);
    }

    #[test]
    fn code_and_comments_hold_no_items() {
        let document = "\
```
- code
```
<!--
- comment
-->
- Cart";
        assert_eq!(texts(document), ["Cart"]);
    }

    #[test]
    fn an_indented_criterion_joins_its_item() {
        let document = "\
- Cart
  - **Done when:** it adds up";
        let expected = Item {
            done_when: "it adds up".into(),
            ..Item::new("Cart")
        };
        assert_eq!(items(document), [expected]);
    }

    #[test]
    fn a_priority_lasts_until_a_heading_of_its_level() {
        let document = "\
## Nice to have
### Gifts
- Gift cards
## Checkout
- Taxes";
        let priorities: Vec<Priority> = items(document).iter().map(|item| item.priority).collect();
        assert_eq!(priorities, [Priority::Optional, Priority::High]);
    }

    #[rstest]
    #[case::with_filler("## 2. Should have features", Some(Priority::Medium))]
    #[case::with_an_apostrophe("Won’t have", Some(Priority::Optional))]
    #[case::non_goals("# Non-goals", Some(Priority::Optional))]
    #[case::a_feature("## Optional chaining", None)]
    fn a_heading_may_name_a_priority(#[case] heading: &str, #[case] expected: Option<Priority>) {
        assert_eq!(priority_named_by(heading), expected);
    }
}
