//! A document's own lists, as the items of a plan.

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};

use crate::authoring::scaffold::{Item, Priority};
use crate::policy::plan::Fences;
use crate::text::re;

/// The priority that a heading gives, if it says nothing else: "Optional chaining" is a feature.
fn priority(heading: &str) -> Option<Priority> {
    let words = heading
        .to_lowercase()
        .replace(['’', '\''], "")
        .replace(|c: char| !c.is_alphanumeric(), " ");
    let filler = re!(
        "^(?:[0-9]+|priority|haves?|features?|requirements?|items?|tasks?|work|enhancements?|ideas?|extras?|goals?|for|now|to)$"
    );
    match words
        .split_whitespace()
        .filter(|word| !filler.is_match(word))
        .collect::<Vec<_>>()
        .join(" ")
        .as_str()
    {
        "optional" | "future" | "nice" | "out of scope" | "non" | "wont" | "later"
        | "open questions" | "references" => Some(Priority::Optional),
        "low" | "could" | "p3" => Some(Priority::Low),
        "medium" | "should" | "p2" => Some(Priority::Medium),
        "high" | "must" | "critical" | "p0" | "p1" => Some(Priority::High),
        _ => None,
    }
}

/// Every entry of every list, and every row of every table, outside code and comments, in order, with the priority
/// that its headings give it.
pub fn items(text: &str) -> Vec<Item> {
    let entry = re!(
        r"^(\s*)(?:[-*+•◦▪‣–·\x7f\u{f0b7}]\s+|[•◦▪\u{f0b7}]|\(?[0-9]{1,5}(?:\.[0-9]+)*(?:[.)]\s+|[、．）]\s*))(?:\[([ xX]?)\]\s+)?(\S.*)$"
    );
    let (mut items, mut headings) = (Vec::<Item>::new(), Vec::<(usize, Option<Priority>)>::new());
    let (mut fences, mut open, mut in_table) = (Fences::default(), false, false);
    for line in re!(r"(?s)<!--.*?(?:-->|\z)").replace_all(text, "").lines() {
        let (content, depth) = (
            line.trim(),
            line.bytes().take_while(|byte| *byte == b'#').count(),
        );
        let (found, was_in_table) = (
            entry.captures(line),
            std::mem::replace(&mut in_table, content.starts_with('|')),
        );
        let inherited = headings
            .iter()
            .rev()
            .find_map(|(_, priority)| *priority)
            .unwrap_or_default();
        let was_open = std::mem::take(&mut open);
        if fences.hides(line) || !content.chars().any(char::is_alphanumeric) {
            continue;
        }
        if in_table {
            // A table's first row names its columns.
            items.extend(was_in_table.then(|| Item {
                priority: inherited,
                ..Item::new(content.trim_matches(['|', ' ']))
            }));
        } else if let Some(found) = found {
            let criterion = re!(r"(?i)^\**(?:done[ _]when|acceptance[a-z _]*)\**:\**\s*(.+)")
                .captures(&found[3])
                .filter(|_| !found[1].is_empty());
            if let (Some(criterion), Some(item)) = (
                criterion,
                items.last_mut().filter(|item| item.done_when.is_empty()),
            ) {
                item.done_when = criterion[1].into();
                continue;
            }
            items.push(Item {
                priority: inherited,
                done: found
                    .get(2)
                    .is_some_and(|mark| mark.as_str().eq_ignore_ascii_case("x")),
                ..Item::new(found[3].trim())
            });
            open = true;
        } else if let Some(item) = items
            .last_mut()
            .filter(|_| was_open && depth == 0 && priority(content).is_none())
        {
            item.text.extend([" ", content]);
            open = true;
        } else {
            // In text with no marks, as a PDF's, a line of its own is a heading until the next such line.
            let depth = if depth == 0 { usize::MAX } else { depth };
            headings.retain(|(above, _)| *above < depth);
            headings.push((depth, priority(content)));
        }
    }
    items
}

/// JSON with its keys in the order in which they were written.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Json {
    List(Vec<Json>),
    Object(#[serde(deserialize_with = "in_order")] Vec<(String, Json)>),
    Scalar(serde_json::Value),
}

fn in_order<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, Json)>, D::Error> {
    struct Fields;
    impl<'de> Visitor<'de> for Fields {
        type Value = Vec<(String, Json)>;

        fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
            out.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    deserializer.deserialize_map(Fields)
}

impl Json {
    /// Keys become headings, and each member of a list becomes one entry.
    pub fn markdown(&self) -> String {
        self.block(2)
    }

    fn block(&self, depth: usize) -> String {
        match self {
            Self::Object(fields) => fields
                .iter()
                .map(|(key, value)| {
                    format!(
                        "{} {key}\n\n{}",
                        "#".repeat(depth.min(6)),
                        value.block(depth + 1)
                    )
                })
                .collect(),
            Self::List(members) => {
                members
                    .iter()
                    .map(|member| format!("- {}\n", member.inline().replace('\n', " ")))
                    .collect::<String>()
                    + "\n"
            }
            Self::Scalar(_) => self.inline() + "\n\n",
        }
    }

    fn inline(&self) -> String {
        match self {
            Self::Object(fields) => fields
                .iter()
                .map(|(key, value)| format!("{key}: {}", value.inline()))
                .collect::<Vec<_>>()
                .join("; "),
            Self::List(members) => members
                .iter()
                .map(Self::inline)
                .collect::<Vec<_>>()
                .join(", "),
            Self::Scalar(value) => value.as_str().map_or_else(|| value.to_string(), Into::into),
        }
    }
}
