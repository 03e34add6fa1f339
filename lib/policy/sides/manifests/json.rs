//! Transplants entries between two versions of a JSON file, and keeps all its other bytes.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::{KeyPath, layout};

/// A key of an object with its value, as they are written.
#[derive(Clone)]
struct Member {
    key: String,
    /// The text from the comma or brace before the key up to the value.
    label: String,
    value: String,
}

/// An object as it is written.
struct Object {
    /// The text up to and with the opening brace.
    opening: String,
    members: Vec<Member>,
    /// The text after the last value.
    closing: String,
}

pub fn transplant(host: &str, donor: &str, entries: &[KeyPath]) -> Option<String> {
    let mut mix = Object::parse(host)?;
    let donor = Object::parse(donor)?;
    for keys in entries {
        mix.transplant(&donor, keys)?;
    }
    Some(mix.text())
}

impl Object {
    /// Returns `None` if the text is no object, or has a key twice.
    fn parse(text: &str) -> Option<Self> {
        let values: BTreeMap<String, &RawValue> = serde_json::from_str(text).ok()?;
        // Each raw value is a slice of the text, so its address gives its place.
        let start_of = |value: &RawValue| value.get().as_ptr().addr() - text.as_ptr().addr();
        let mut values: Vec<_> = values.into_iter().collect();
        values.sort_by_key(|(_, value)| start_of(value));

        let mut position = text.find('{')? + 1;
        let opening = text[..position].to_owned();
        let mut members = Vec::new();
        for (key, value) in values {
            let before = &text[position..start_of(value)];
            let label = before.trim_start().strip_prefix(',').unwrap_or(before);
            // A key that a later one overrides would be left in this label.
            serde_json::from_str::<String>(label.trim_end().strip_suffix(':')?).ok()?;
            position = start_of(value) + value.get().len();
            members.push(Member {
                key,
                label: label.to_owned(),
                value: value.get().to_owned(),
            });
        }
        Some(Self {
            opening,
            members,
            closing: text[position..].to_owned(),
        })
    }

    fn text(&self) -> String {
        let members: Vec<String> = self
            .members
            .iter()
            .map(|member| format!("{}{}", member.label, member.value))
            .collect();
        format!("{}{}{}", self.opening, members.join(","), self.closing)
    }

    fn member(&self, key: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.key == key)
    }

    /// Returns the object at `key`, which is empty if there is no such key.
    fn object_at(&self, key: &str) -> Option<Self> {
        Self::parse(self.member(key).map_or("{}", |member| &member.value))
    }

    fn transplant(&mut self, donor: &Self, keys: &[&str]) -> Option<()> {
        let (key, inner_keys) = keys.split_first()?;
        let value = if inner_keys.is_empty() {
            donor.member(key).map(|member| member.value.clone())
        } else {
            let mut inner = self.object_at(key)?;
            inner.transplant(&donor.object_at(key)?, inner_keys)?;
            let is_needed = self.member(key).is_some() || !inner.members.is_empty();
            is_needed.then(|| inner.text())
        };

        let position = self.members.iter().position(|member| member.key == *key);
        match (position, value) {
            (Some(position), Some(value)) => self.members[position].value = value,
            (Some(position), None) => _ = self.members.remove(position),
            (None, Some(value)) => {
                if self.members.is_empty() {
                    let space = layout::leading_space(&donor.closing);
                    self.closing = format!("{space}{}", self.closing.trim_start());
                }
                let donated = donor.member(key)?.clone();
                self.members.push(Member { value, ..donated });
            }
            (None, None) => {}
        }
        Some(())
    }
}
