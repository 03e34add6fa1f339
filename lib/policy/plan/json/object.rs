//! JSON values that remember where they stand in their file, so that one can be replaced.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::value::RawValue;

use crate::policy::plan::{Fault, FaultKind};
use crate::text;

pub(super) struct Document<'a> {
    json: &'a str,
    line_starts: Vec<usize>,
}

impl<'a> Document<'a> {
    pub fn new(json: &'a str) -> Self {
        let lines = text::lines_with_offsets(json);
        let line_starts = lines.map(|(start, _)| start).collect();
        Self { json, line_starts }
    }

    pub fn parse(&self) -> Result<&'a RawValue, Fault> {
        serde_json::from_str(self.json).map_err(|error| {
            let (message, line) = (error.to_string(), error.line().max(1));
            let cause = message.split(" at line ").next().unwrap_or_default();
            FaultKind::NotJson(text::with_hidden_cause(cause, self.json, line)).at(line)
        })
    }

    pub fn bytes_of(&self, value: &RawValue) -> Range<usize> {
        let start = value.get().as_ptr().addr() - self.json.as_ptr().addr();
        start..start + value.get().len()
    }

    pub fn line_of(&self, value: &RawValue) -> usize {
        let offset = self.bytes_of(value).start;
        self.line_starts.partition_point(|start| *start <= offset)
    }
}

/// The members of an object, in the order of the file.
pub(super) struct Object<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Object<'a> {
    pub fn of(value: &'a RawValue) -> Option<Self> {
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(value.get()).ok()?;
        let mut members = Vec::from_iter(members);
        members.sort_by_key(|(_, value)| value.get().as_ptr());
        Some(Self(members))
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &'a RawValue)> {
        self.0.iter().map(|(key, value)| (key.as_str(), *value))
    }

    /// Returns the value of the first of these keys that it has, be it `null`. The keys are given in
    /// lower case, and match `dependsOn` as well as `depends_on`.
    pub fn find(&self, keys: &[&str]) -> Option<&'a RawValue> {
        let is_spelled = |written: &str, key: &str| {
            let letters = written.bytes().filter(|byte| !b"_- ".contains(byte));
            letters
                .map(|byte| byte.to_ascii_lowercase())
                .eq(key.bytes())
        };
        let member = |key: &&str| self.members().find(|(written, _)| is_spelled(written, key));
        keys.iter().find_map(member).map(|(_, value)| value)
    }

    /// The same as [`Object::find`], but `null` is no value.
    pub fn get(&self, keys: &[&str]) -> Option<&'a RawValue> {
        self.find(keys).filter(|value| value.get() != "null")
    }

    /// Returns a value as text, unless it is blank.
    pub fn text(&self, keys: &[&str]) -> Option<String> {
        let text = as_text(self.get(keys)?);
        (!text.is_empty()).then_some(text)
    }
}

pub(super) fn elements(value: &RawValue) -> Option<Vec<&RawValue>> {
    let is_a_list = value.get().starts_with('[');
    is_a_list.then(|| serde_json::from_str(value.get()).unwrap_or_default())
}

/// Returns the content of a string. Any other value is returned as it is written.
pub(super) fn as_text(value: &RawValue) -> String {
    let json = value.get();
    match json.starts_with('"') {
        true => serde_json::from_str::<String>(json)
            .map_or_else(|_| json.to_owned(), |content| content.trim().to_owned()),
        false => json.to_owned(),
    }
}
