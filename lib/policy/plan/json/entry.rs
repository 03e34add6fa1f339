//! One story or task of a JSON plan.

use serde_json::value::RawValue;

use super::object::{Document, Object, as_text, elements};
use crate::policy::plan::item::Tick;
use crate::policy::plan::{Fault, FaultKind, Format, Item, Order};

const TITLE: [&str; 3] = ["title", "name", "description"];
const DEPENDENCIES: [&str; 3] = ["dependencies", "dependson", "blockedby"];

/// The keys that say more about an entry, each with its heading in the item's details.
const DETAILS: [(&str, &str); 6] = [
    ("description", ""),
    ("details", ""),
    ("acceptancecriteria", "Acceptance criteria:\n"),
    ("steps", "Steps:\n"),
    ("teststrategy", "How to test it:\n"),
    ("notes", "Notes:\n"),
];

/// What some lists of stories have in place of `passes`.
const OTHER_FLAGS: [&str; 3] = ["done", "complete", "completed"];

/// The values of `status` that finish a task, and those that set it aside. Any other is open.
const DONE: [&str; 3] = ["done", "completed", "complete"];
const SET_ASIDE: [&str; 3] = ["cancelled", "canceled", "deferred"];

/// The words for a priority, the most urgent first.
const PRIORITIES: [&str; 4] = ["critical", "high", "medium", "low"];
/// What Task Master takes a task without a priority for.
const MEDIUM: i64 = 2;

pub(super) struct Entry<'a> {
    pub item: Item,
    pub format: Format,
    /// Whether it says itself if it is done.
    pub has_a_state: bool,
    /// The ids of the entries that it depends on.
    pub dependencies: Vec<String>,
    /// The list of its subtasks.
    pub parts: Option<&'a RawValue>,
}

impl<'a> Entry<'a> {
    /// `usual` is the format of an entry that has neither `passes` nor `status`.
    pub fn read(document: &Document, value: &'a RawValue, usual: Format) -> Result<Self, Fault> {
        let line = document.line_of(value);
        let no_title = || FaultKind::NoTitle.at(line);
        let object = Object::of(value).ok_or_else(no_title)?;
        let title = TITLE.iter().find_map(|key| object.text(&[key]));
        let title = title.ok_or_else(no_title)?;

        let is_a_flag = |value: &&RawValue| matches!(value.get(), "true" | "false");
        let (format, state) = match (object.find(&["passes"]), object.find(&["status"])) {
            (Some(passes), _) => (Format::Stories, Some(passes)),
            (None, Some(status)) => (Format::Tasks, Some(status)),
            (None, None) => match object.find(&OTHER_FLAGS).filter(is_a_flag) {
                Some(flag) => (Format::Stories, Some(flag)),
                None => (usual, None),
            },
        };
        let word = state.map(as_text).unwrap_or_default().to_lowercase();
        let is_marked_optional = object.text(&["optional"]).is_some_and(|is| is == "true");
        let dependencies = object.get(&DEPENDENCIES);
        let item = Item {
            text: title.lines().next().unwrap_or_default().to_owned(),
            done: word == "true" || DONE.contains(&word.as_str()),
            optional: is_marked_optional || SET_ASIDE.contains(&word.as_str()),
            check: object
                .text(&["verify"])
                .filter(|_| is_a_string(&object, "verify")),
            details: details(&object, &title),
            line,
            label: object.text(&["id"]),
            priority: priority(&object, format),
            order: dependencies.map_or(Order::InTurn, |_| Order::Free),
            tick: tick(document, value, state, format),
            ..Item::default()
        };
        Ok(Self {
            item,
            format,
            has_a_state: state.is_some(),
            dependencies: dependencies.map(ids).unwrap_or_default(),
            parts: object.get(&["subtasks"]),
        })
    }
}

fn is_a_string(object: &Object, key: &str) -> bool {
    let value = object.get(&[key]);
    value.is_some_and(|value| value.get().starts_with('"'))
}

/// Returns the ids in a list, or in a text such as `US-1, US-2`.
fn ids(value: &RawValue) -> Vec<String> {
    if let Some(list) = elements(value) {
        return list.into_iter().map(as_text).collect();
    }
    let text = as_text(value);
    let ids = text.split([',', ' ']).filter(|id| !id.is_empty());
    ids.map(str::to_owned).collect()
}

fn details(object: &Object, title: &str) -> String {
    let mut paragraphs = Vec::new();
    for (key, heading) in DETAILS {
        let Some(value) = object.get(&[key]) else {
            continue;
        };
        let text = match elements(value) {
            Some(list) => {
                let lines = list.into_iter().map(|line| format!("- {}", as_text(line)));
                lines.collect::<Vec<_>>().join("\n")
            }
            None => as_text(value),
        };
        let is_the_title = text == title && !title.contains('\n');
        if !text.is_empty() && !is_the_title {
            paragraphs.push(format!("{heading}{text}"));
        }
    }
    paragraphs.join("\n\n")
}

/// Reads a priority such as `2`, `"P2"` or `"high"`.
fn priority(object: &Object, format: Format) -> Option<i64> {
    let word = object
        .text(&["priority"])
        .unwrap_or_default()
        .to_lowercase();
    let by_name = (0..).zip(PRIORITIES).find(|(_, name)| *name == word);
    let by_number = word.trim_start_matches('p').parse::<f64>().ok();
    let by_number = by_number.map(|number| number as i64);
    let usual = (format == Format::Tasks).then_some(MEDIUM);
    by_name.map(|(rank, _)| rank).or(by_number).or(usual)
}

/// Says how an entry is ticked. One that has no `state` gets it as its first member.
fn tick(document: &Document, entry: &RawValue, state: Option<&RawValue>, format: Format) -> Tick {
    let inside = document.bytes_of(entry).start + 1;
    let (done, open) = match (format, state) {
        (Format::Tasks, Some(_)) => (r#""done""#, r#""pending""#),
        (Format::Tasks, None) => (r#""status": "done", "#, ""),
        (_, Some(_)) => ("true", "false"),
        (_, None) => (r#""passes": true, "#, ""),
    };
    let bytes = state.map_or(inside..inside, |state| document.bytes_of(state));
    Tick { bytes, done, open }
}
