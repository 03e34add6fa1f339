//! Follows the tests of a deleted Rust file to the files that they moved to.
//!
//! They cannot run where they were, since nothing declares that module any more. So they count as
//! old tests of their new file, in their old form.

use std::collections::{BTreeSet, HashMap};

use super::outline::{Body, COMMENT, Item};

/// The tests and test helpers of a deleted file, but for those inside its code.
pub struct Origin<'a> {
    body: &'a Body,
    items: Vec<&'a Item>,
    by_key: HashMap<&'a str, &'a Item>,
}

impl<'a> Origin<'a> {
    pub fn new(body: &'a Body) -> Self {
        let mut items = Vec::new();
        for item in body.items.iter().filter(|item| item.is_test) {
            match &item.body {
                Some(module) if is_module(item) => items.extend(&module.items),
                _ => items.push(item),
            }
        }
        items.retain(|item| !item.is_import() && item.key != COMMENT);
        let by_key = items
            .iter()
            .map(|item| (item.key.as_str(), *item))
            .collect();
        Self {
            body,
            items,
            by_key,
        }
    }

    /// Whether `new` has most of this file's code, by the names of the items.
    pub fn is_renamed_to(&self, new: &Body) -> bool {
        let names = |body: &Body| -> BTreeSet<String> {
            let items = body.items_by_path().into_iter();
            items
                .filter(|(_, item)| !item.is_test && !item.is_import() && !item.tokens.is_empty())
                .map(|(path, _)| path)
                .collect()
        };
        let own = names(self.body);
        own.intersection(&names(new)).count() * 2 > own.len()
    }

    /// Whether `new` has a test of this file that is not among those `handed` to other files.
    pub fn has_unclaimed_test_in(&self, new: &Body, handed: &BTreeSet<String>) -> bool {
        let outer = new.items.iter().filter(|item| item.is_test);
        outer
            .flat_map(|item| item.children().iter().chain([item]))
            .filter_map(|item| self.by_key.get(item.key.as_str()))
            .any(|original| original.holds_test_cases() && !handed.contains(&original.key))
    }

    /// Adds to `old` this file's tests that `new` gained, with their helpers. Returns their keys.
    pub fn hand_over(&self, old: &mut Body, new: &Body, line_end: &str) -> BTreeSet<String> {
        let mut handed = BTreeSet::new();
        let mut loose_tests = Body::default();
        for item in new.items.iter().filter(|item| item.is_test) {
            match &item.body {
                Some(module) if is_module(item) => {
                    let existing = old.find(&item.key).and_then(|own| own.body.as_ref());
                    if self.has_arrived(module, existing) {
                        handed.extend(self.fill(
                            module,
                            self.module_in(old, item, line_end),
                            line_end,
                        ));
                    }
                }
                _ => loose_tests.items.push(item.clone()),
            }
        }
        if !handed.is_empty() || self.has_arrived(&loose_tests, Some(old)) {
            handed.extend(self.fill(&loose_tests, old, line_end));
        }
        handed
    }

    /// Adds this file's tests and helpers that went nowhere to the test module that has others.
    pub fn add_the_rest(&self, old: &mut Body, handed: &BTreeSet<String>, line_end: &str) {
        let has_some = |item: &Item| {
            item.children()
                .iter()
                .any(|child| handed.contains(&child.key))
        };
        let module = old
            .items
            .iter()
            .position(|item| item.is_test && has_some(item));
        let is_top_level = module.is_none();
        let home = match module {
            Some(place) => old.items[place].body.get_or_insert_default(),
            None => old,
        };
        let indent = home.items.first().map_or("", Item::indent).to_owned();
        for item in self.items.iter().filter(|item| !handed.contains(&item.key)) {
            let mut item = item.fitted(&indent, line_end);
            item.is_test |= is_top_level;
            home.items.push(item);
        }
    }

    /// Adds this file's code to `old`, for the sake of the tests and doctests inside it.
    pub fn add_code(&self, old: &mut Body) {
        let code = self.body.items.iter().filter(|item| !item.is_test);
        old.items.splice(0..0, code.cloned());
    }

    /// Whether `new` has one of this file's tests that `old` lacks.
    fn has_arrived(&self, new: &Body, old: Option<&Body>) -> bool {
        new.items.iter().any(|item| {
            let original = self.by_key.get(item.key.as_str());
            original.is_some_and(|original| original.holds_test_cases())
                && old.is_none_or(|old| old.find(&item.key).is_none())
        })
    }

    /// Returns the items of the test module of `old` that is named as `module`. Adds it if need be.
    fn module_in<'b>(&self, old: &'b mut Body, module: &Item, line_end: &str) -> &'b mut Body {
        let existing = old.items.iter().position(|item| item.key == module.key);
        let place = existing.unwrap_or_else(|| {
            let mut empty = module.clone();
            empty.body.get_or_insert_default().items.clear();
            // Its attributes may have changed on the way, too.
            if let Some(original) = self
                .body
                .find(&module.key)
                .filter(|item| item.body.is_some())
            {
                empty.text = original.fitted(module.indent(), line_end).text;
                empty.tokens = original.tokens.clone();
            }
            old.items.push(empty);
            old.items.len() - 1
        });
        old.items[place].body.get_or_insert_default()
    }

    /// Adds to `old` the old form of each item of `new` that came from this file. Imports are
    /// taken as they are now, since a move changes paths.
    fn fill(&self, new: &Body, old: &mut Body, line_end: &str) -> Vec<String> {
        let present: BTreeSet<String> = old.items.iter().map(|item| item.key.clone()).collect();
        let mut handed = Vec::new();
        for item in &new.items {
            let original = self.by_key.get(item.key.as_str());
            if original.is_some() {
                handed.push(item.key.clone());
            }
            if present.contains(&item.key) {
                continue;
            }
            match original {
                Some(original) if original.all_tokens() != item.all_tokens() => {
                    old.items.push(Item {
                        gap: item.gap.clone(),
                        is_test: item.is_test,
                        ..original.fitted(item.indent(), line_end)
                    });
                }
                None if !item.is_import() => {}
                _ => old.items.push(item.clone()),
            }
        }
        handed
    }
}

fn is_module(item: &Item) -> bool {
    item.key.starts_with("mod ")
}
