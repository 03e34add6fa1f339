//! Reads a plan from Markdown: a plain task list, or one of spec-kit, Kiro, OpenSpec or ralphex.
//!
//! It goes line by line, and not through a Markdown parser. People type boxes that strict Markdown
//! takes for code or for prose, and an open item that went unseen would allow a false finish.

mod boxes;
mod dependencies;
mod lines;
mod lists;
mod sections;

pub(super) use self::boxes::starts_with_a_box;
use self::boxes::{Checkbox, Look, Style};
use self::lines::{Line, Visibility};
use self::lists::Lists;
use self::sections::{Sections, Topic};
use super::{FaultKind, Item, MAX_ITEM_BYTES, Order, Plan, Uncounted, WhyUncounted};
use crate::text::{self, indentation, re};

/// A mark that makes one item optional: `(optional) Dark mode`, `Dark mode *(optional)*`. Kiro
/// may put a star behind the number: `2.2* Property tests`.
const OPTIONAL_MARK: &str = concat!(
    r"(?i-u)^(?:[a-z]*[0-9][0-9.]* (?:\[\w+\] )*)?[*_]*(?:\(optional\)|\[optional\]|optional:)",
    r"|\(optional\)[*_.]*$|^[0-9]+\.[0-9.]*\* ",
);

/// An item's own check, `` verify: `make tax` ``, perhaps as a bullet. The group is its command.
const OWN_CHECK: &str = r"^\s*(?:[-*+]\s+)?\**(?i-u:verify)\**:\**\s*`+([^`]*[^`\s][^`]*)`+\s*$";

/// A line of a list that starts with a command in backticks. The group is that command.
const LISTED_COMMAND: &str = r"^\s*(?:[-*+]|[0-9]+[.)])\s+`([^`]*[^`\s][^`]*)`";

/// The mark `[P]` among the tags that an item starts with: `T012 [P] [US1] Add the model`.
const PARALLEL_MARK: &str = r"(?i-u)^[*_]*(?:[a-z#-]*[0-9][0-9a-z.]*[*_:]* +)?(?:\[[a-z0-9 -]+\] *)*[*_`]*[\[(]P[\])]|\[P\]$";

pub(super) fn read(markdown: &str, optional_sections: &[String]) -> Plan {
    let (lines, fault) = lines::split(markdown);
    let look_at = |line: &Line| {
        let is_shown = line.visibility == Visibility::Shown;
        is_shown.then(|| boxes::look_at(line.text, line.offset))
    };
    let looks: Vec<Option<Look>> = lines.iter().map(look_at).collect();
    let mut reader = Reader {
        lists: Lists::of(&lines, &looks),
        plan: Plan {
            fault,
            ..Plan::default()
        },
        sections: Sections::new(optional_sections),
        current: None,
        prose: Vec::new(),
        code: String::new(),
    };
    for (place, (line, look)) in lines.iter().zip(looks).enumerate() {
        match (look, line.visibility) {
            (Some(look), _) => reader.read_line(line, look, lines.get(place + 1)),
            (None, Visibility::Code) => reader.read_hidden_line(line, WhyUncounted::InCode),
            (None, _) => reader.read_hidden_line(line, WhyUncounted::InAComment),
        }
    }
    let mut plan = reader.plan;
    for item in &mut plan.items {
        item.details.truncate(item.details.trim_end().len());
    }
    dependencies::resolve(&mut plan.items, &reader.prose, &reader.code);
    plan
}

/// Returns the lines between the heading of an item's section and the first of the `items` there.
pub(super) fn introduction(markdown: &str, items: &[Item], item: &Item) -> String {
    let (lines, _) = lines::split(markdown);
    let is_a_heading = |line: &Line| {
        line.visibility == Visibility::Shown && sections::heading(line.text, None).is_some()
    };
    let is_an_item = |line: &Line| {
        items
            .binary_search_by_key(&line.number, |it| it.line)
            .is_ok()
    };
    // Where the items are headings themselves, what stands under one is about that item alone.
    let is_among_headings = lines.get(item.line - 1).is_some_and(is_a_heading);
    let opens_the_section =
        |line: &&Line| is_a_heading(line) && !(is_among_headings && is_an_item(line));

    let heading = lines.iter().take(item.line - 1).rfind(opens_the_section);
    let below = lines.iter().skip(heading.map_or(0, |line| line.number));
    let prose = below.take_while(|line| !is_an_item(line));
    Vec::from_iter(prose.map(|line| line.text.trim_end())).join("\n")
}

struct Reader<'a> {
    plan: Plan,
    sections: Sections<'a>,
    lists: Lists,
    /// The latest item, unless a heading has come since.
    current: Option<Current>,
    /// The lines that belong to no item. They may state dependencies.
    prose: Vec<&'a str>,
    /// The code that belongs to no item. It may state dependencies too.
    code: String,
}

struct Current {
    indentation: usize,
    /// Whether the lines below it are still its details.
    is_continued: bool,
    has_had_a_blank_line: bool,
}

impl<'a> Reader<'a> {
    fn read_line(&mut self, line: &Line<'a>, look: Look, next: Option<&Line>) {
        let heading = sections::heading(line.text, next.map(|next| next.text));
        if let Some(heading) = &heading {
            self.sections.enter(heading);
            self.current = None;
        }
        match look {
            Look::Item(checkbox) => return self.read_box(line, checkbox, next),
            Look::Uncounted(why) => self.leave_uncounted(line, why),
            Look::StrayBox => {
                let fault = FaultKind::StrayBox.at(line.number);
                self.plan.fault.get_or_insert(fault);
            }
            Look::Prose => {}
        }
        if heading.is_none() {
            self.read_prose(line);
        }
    }

    fn read_box(&mut self, line: &Line<'a>, mut checkbox: Checkbox, next: Option<&Line>) {
        if checkbox.text.is_empty()
            && let Some(below) = next.filter(|next| continues_an_empty_box(next))
        {
            checkbox.text = below.text.trim().to_owned();
        }
        let is_a_detail = self.current.as_ref().is_some_and(|current| {
            current.is_continued && indentation(line.text) > current.indentation
        });
        let topic = self.sections.topic;
        let is_a_note = match checkbox.style {
            style if topic.makes_a_note_of(style) => true,
            Style::Picture if is_a_detail => {
                // Under an item, a tick or a cross says what is wanted of it, and what is not.
                let entry = boxes::without_list_marker(line.text.trim()).unwrap_or(line.text);
                checkbox.done || entry.trim_start().starts_with('❌') || self.lists.has_brackets
            }
            Style::Picture => self.lists.is_decoration(line, &checkbox),
            _ => false,
        };
        let would_become_a_note = is_a_detail
            || topic.makes_a_note_of(Style::Picture)
            || self.lists.needs_a_plain_tick(line);
        if checkbox.tick.done == "✅" && would_become_a_note {
            checkbox.tick.done = "☑";
        }
        if checkbox.text.is_empty() {
            self.leave_uncounted(line, WhyUncounted::NoText);
        } else if is_a_note {
            self.leave_uncounted(line, WhyUncounted::Note);
            self.read_prose(line);
        } else {
            self.add_item(line, checkbox);
        }
    }

    fn add_item(&mut self, line: &Line, checkbox: Checkbox) {
        let label = dependencies::label_of(&checkbox.text);
        let parent = label.as_ref().and_then(|label| self.parent_of(label, line));
        let optional = checkbox.is_starred
            || self.sections.is_in_optional()
            || parent.is_some_and(|parent| self.plan.items[parent].optional)
            || re!(OPTIONAL_MARK).is_match(&checkbox.text);
        let item = Item {
            order: self.order_of(&checkbox.text),
            text: checkbox.text,
            done: checkbox.done,
            tick: checkbox.tick,
            line: line.number,
            optional,
            label,
            parent,
            ..Item::default()
        };
        self.plan.items.push(item);
        self.current = Some(Current {
            indentation: indentation(line.text),
            is_continued: true,
            has_had_a_blank_line: false,
        });
    }

    /// Returns the place of the item `2` for the label `2.1`, if only its parts have come since.
    fn parent_of(&self, label: &str, line: &Line) -> Option<usize> {
        let (wanted, _) = label.rsplit_once('.')?;
        let items = &self.plan.items;
        // A heading ends an item's parts, unless it is the next of them.
        if self.current.is_none() && !line.text.starts_with('#') {
            return None;
        }
        let mut place = items.len().checked_sub(1)?;
        while items[place].label.as_deref() != Some(wanted) {
            place = items[place].parent?;
        }
        Some(place)
    }

    fn order_of(&self, text: &str) -> Order {
        if !re!(PARALLEL_MARK).is_match(text) {
            return Order::InTurn;
        }
        let previous = self.plan.items.last().filter(|_| self.current.is_some());
        match previous.map(|previous| previous.order) {
            Some(Order::InGroup(first)) => Order::InGroup(first),
            _ => Order::InGroup(self.plan.items.len()),
        }
    }

    fn read_prose(&mut self, line: &Line<'a>) {
        if self.sections.topic == Topic::Checks
            && let Some(command) = re!(LISTED_COMMAND).captures(line.text)
        {
            self.plan.checks.push(command[1].trim().to_owned());
        }
        if self.current.is_some()
            && let Some(item) = self.plan.items.last_mut()
            && item.check.is_none()
            && let Some(check) = re!(OWN_CHECK).captures(line.text)
        {
            item.check = Some(check[1].trim().to_owned());
        }
        if !self.add_to_the_details(line.text) {
            self.prose.push(line.text);
        }
    }

    fn read_hidden_line(&mut self, line: &Line, why: WhyUncounted) {
        if starts_with_a_box(line.text) {
            self.leave_uncounted(line, why);
        }
        if why == WhyUncounted::InCode && !self.add_to_the_details(line.text) {
            self.code += line.text;
        }
    }

    /// Gives a line to the latest item, if it is indented or directly below. Returns whether it did.
    fn add_to_the_details(&mut self, line: &str) -> bool {
        let (Some(current), Some(item)) = (&mut self.current, self.plan.items.last_mut()) else {
            return false;
        };
        if line.trim().is_empty() {
            current.has_had_a_blank_line = true;
        } else if current.has_had_a_blank_line && indentation(line) <= current.indentation {
            current.is_continued = false;
        }
        if current.is_continued {
            item.details += line.trim_end();
            item.details.push('\n');
        }
        current.is_continued
    }

    fn leave_uncounted(&mut self, line: &Line, why: WhyUncounted) {
        self.plan.uncounted.push(Uncounted {
            line: line.number,
            text: text::head(line.text.trim(), MAX_ITEM_BYTES),
            why,
        });
    }
}

/// Whether a line can be the text of an empty box on the line above it.
fn continues_an_empty_box(line: &Line) -> bool {
    let is_indented_text =
        indentation(line.text) > 0 && line.text.trim_start().starts_with(char::is_alphabetic);
    line.visibility == Visibility::Shown && is_indented_text
}
