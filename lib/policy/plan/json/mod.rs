//! Reads a plan from JSON: a `prd.json`, or Task Master's `tasks.json`.
//!
//! | Shape | Written by |
//! |---|---|
//! | `{"userStories": [{"id", "title", "passes", …}]}`, or the bare list | the tools around `prd.json` |
//! | `{"tasks": [{"id", "title", "status", "subtasks", …}]}` | Task Master, without tags |
//! | `{"master": {"tasks": […]}, "other": {"tasks": […]}}` | Task Master, with tags |

mod entry;
mod object;

use std::collections::HashMap;

use serde_json::value::RawValue;

use self::entry::Entry;
use self::object::{Document, Object, elements};
use super::item::is_one_of;
use super::{Fault, FaultKind, Format, Item, Order, Plan};
use crate::text;

/// The keys under which a document lists its work, as [`Object::get`] spells them.
const LISTS: [&str; 5] = ["userstories", "stories", "features", "items", "tasks"];

/// How deep subtasks may lie.
const MAX_DEPTH: usize = 8;

/// A Markdown file may start with `[` too, as in a link, but not with a list of objects.
pub(super) fn is_json(text: &str) -> bool {
    let text = text.trim_start();
    let in_a_list = text.strip_prefix('[').map(str::trim_start);
    let Some(members) = in_a_list.unwrap_or(text).strip_prefix('{') else {
        return false;
    };
    // `{{ title }}` and `{% … %}` start a template.
    !members.starts_with(['{', '%', '#'])
}

pub(super) fn read(json: &str, optional_lists: &[String]) -> Plan {
    let mut reader = Reader {
        document: Document::new(json),
        plan: Plan {
            format: Format::Stories,
            ..Plan::default()
        },
        stated: Vec::new(),
    };
    reader.plan.fault = reader.read_document(optional_lists).err();
    reader.plan
}

struct Reader<'a> {
    document: Document<'a>,
    plan: Plan,
    /// The ids that each item of the current list names as its dependencies.
    stated: Vec<Vec<String>>,
}

impl<'a> Reader<'a> {
    fn read_document(&mut self, optional_lists: &[String]) -> Result<(), Fault> {
        let whole = self.document.parse()?;
        let Some(top) = Object::of(whole) else {
            return self.read_list("", whole, false);
        };
        let mut has_a_list = self.read_lists_of(&top, false)?;
        for (name, value) in top.members() {
            if let Some(tagged) = Object::of(value)
                && self.read_lists_of(&tagged, is_one_of(name, optional_lists))?
            {
                self.plan.lists.push(name.to_owned());
                has_a_list = true;
            }
        }
        has_a_list.then_some(()).ok_or(FaultKind::NoList.at(1))
    }

    /// Reads the lists of work that an object has. Returns whether it has any.
    fn read_lists_of(&mut self, object: &Object<'a>, is_optional: bool) -> Result<bool, Fault> {
        let mut has_a_list = false;
        for key in LISTS {
            if let Some(list) = object.get(&[key]) {
                self.read_list(key, list, is_optional)?;
                has_a_list = true;
            }
        }
        Ok(has_a_list)
    }

    fn read_list(&mut self, key: &str, list: &'a RawValue, is_optional: bool) -> Result<(), Fault> {
        if key == "tasks" {
            self.plan.format = Format::Tasks;
        }
        let first = self.plan.items.len();
        self.read_entries(key, list, None)?;
        for item in &mut self.plan.items[first..] {
            item.optional |= is_optional;
        }
        self.resolve_dependencies(first)
    }

    fn read_entries(
        &mut self,
        key: &str,
        list: &'a RawValue,
        parent: Option<usize>,
    ) -> Result<(), Fault> {
        let ancestors = std::iter::successors(parent, |place| self.plan.items[*place].parent);
        if ancestors.count() > MAX_DEPTH {
            return Err(FaultKind::TooDeep.at(self.document.line_of(list)));
        }
        let not_a_list = || FaultKind::NotAList(key.to_owned()).at(self.document.line_of(list));
        for value in elements(list).ok_or_else(not_a_list)? {
            let entry = Entry::read(&self.document, value, self.plan.format)?;
            self.plan.format = entry.format;
            let mut item = entry.item;
            if let Some(parent) = parent {
                let parent = &self.plan.items[parent];
                // A task that is set to done must not hide a subtask that says it is not.
                item.done |= parent.done && !entry.has_a_state;
                item = as_part_of(item, parent);
            }
            if let Some(label) = &item.label {
                item.text = format!("{label}: {}", item.text);
            }
            let place = self.plan.items.len();
            self.plan.items.push(Item { parent, ..item });
            self.stated.push(entry.dependencies);
            if let Some(parts) = entry.parts {
                self.read_entries("subtasks", parts, Some(place))?;
            }
        }
        Ok(())
    }

    /// Turns the ids that the items from `first` on have stated into places. Each list has ids of
    /// its own.
    fn resolve_dependencies(&mut self, first: usize) -> Result<(), Fault> {
        let items = &mut self.plan.items;
        let mut places = HashMap::new();
        for (place, item) in items.iter().enumerate().skip(first) {
            if let Some(label) = &item.label {
                places.entry(label.to_lowercase()).or_insert(place);
            }
        }
        for (place, ids) in (first..).zip(self.stated.drain(..)) {
            let parent = items[place].parent.map(|parent| &items[parent]);
            let mut needs = Vec::new();
            for id in ids {
                // A subtask names another subtask of its task by the last part of its id.
                let label_of_parent = parent.and_then(|parent| parent.label.as_ref());
                let sibling = label_of_parent.map(|label| format!("{label}.{id}"));
                let mut names = sibling.iter().chain([&id]);
                match names.find_map(|name| places.get(&name.to_lowercase())) {
                    Some(need) => needs.push(*need),
                    None if items[place].is_to_do() => {
                        let unknown = FaultKind::UnknownDependency(text::excerpt(&id));
                        return Err(unknown.at(items[place].line));
                    }
                    None => {}
                }
            }
            items[place].needs = needs;
        }
        Ok(())
    }
}

/// Returns a subtask with what it takes from its task.
fn as_part_of(mut item: Item, parent: &Item) -> Item {
    if let (Some(own), Some(outer)) = (&item.label, &parent.label)
        && !own.starts_with(&format!("{outer}."))
    {
        item.label = Some(format!("{outer}.{own}"));
    }
    item.optional |= parent.optional;
    item.priority = parent.priority;
    if parent.order == Order::InTurn {
        item.order = Order::InTurn;
    }
    item
}
