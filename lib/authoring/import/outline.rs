//! A document's own lists, as the items of a plan.

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};

use crate::authoring::scaffold::{Item, Priority};
use crate::policy::plan::is_fence;
use crate::text::re;

fn priority(heading: &str) -> Option<Priority> {
    let families = [
        (
            re!(
                r"(?i-u)optional|future|nice[ _-]?to[ _-]?have|out[ _-]?of[ _-]?scope|non[ _-]?goals?|won't|\b(later|open questions|references)\b"
            ),
            Priority::Optional,
        ),
        (re!(r"(?i-u)\b(low|could|P3)\b"), Priority::Low),
        (re!(r"(?i-u)\b(medium|should|P2)\b"), Priority::Medium),
        (re!(r"(?i-u)\b(high|must|critical|P0|P1)\b"), Priority::High),
    ];
    families.into_iter().find_map(|(family, priority)| family.is_match(heading).then_some(priority))
}

/// Every entry of every list outside code, in order, with the priority that its headings give it.
pub fn items(text: &str) -> Vec<Item> {
    let entry = re!(
        r"^(\s*)(?:[-*+•◦▪‣–·\u{f0b7}]\s+|[•◦▪\u{f0b7}]|\(?[0-9]{1,5}(?:\.[0-9]+)*(?:[.)]\s+|[、．）]\s*))(?:\[([ xX]?)\]\s+)?(\S.*)$"
    );
    let (mut items, mut headings) = (Vec::<Item>::new(), Vec::<(usize, Option<Priority>)>::new());
    let (mut fenced, mut open) = (false, false);
    for line in text.lines() {
        fenced ^= is_fence(line);
        let (content, depth) = (line.trim(), line.bytes().take_while(|byte| *byte == b'#').count());
        let is_rule = !content.chars().any(char::is_alphanumeric);
        if fenced || is_rule || is_fence(line) || content.starts_with('|') {
            open = false;
        } else if depth > 0 {
            headings.retain(|(above, _)| *above < depth);
            // The title says what the document is about, not how much its parts matter.
            headings.push((depth, priority(content).filter(|_| depth > 1 || !items.is_empty())));
            open = false;
        } else if let Some(found) = entry.captures(line) {
            let criterion = re!(r"(?i)^\**(?:done[ _]when|acceptance[a-z _]*)\**:\**\s*(.+)")
                .captures(&found[3])
                .filter(|_| !found[1].is_empty());
            if let (Some(criterion), Some(item)) =
                (criterion, items.last_mut().filter(|item| item.done_when.is_empty()))
            {
                item.done_when = criterion[1].into();
                open = false;
                continue;
            }
            let priority = headings.iter().rev().find_map(|(_, priority)| *priority).unwrap_or_default();
            items.push(Item {
                priority,
                done: found.get(2).is_some_and(|mark| mark.as_str().eq_ignore_ascii_case("x")),
                ..Item::new(found[3].trim())
            });
            open = true;
        } else if let Some(item) = items.last_mut().filter(|_| open) {
            item.text.extend([" ", content]);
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
                .map(|(key, value)| format!("{} {key}\n\n{}", "#".repeat(depth.min(6)), value.block(depth + 1)))
                .collect(),
            Self::List(members) => {
                members.iter().map(|member| format!("- {}\n", member.inline().replace('\n', " "))).collect::<String>()
                    + "\n"
            }
            Self::Scalar(_) => self.inline() + "\n\n",
        }
    }

    fn inline(&self) -> String {
        match self {
            Self::Object(fields) => {
                fields.iter().map(|(key, value)| format!("{key}: {}", value.inline())).collect::<Vec<_>>().join("; ")
            }
            Self::List(members) => members.iter().map(Self::inline).collect::<Vec<_>>().join(", "),
            Self::Scalar(value) => value.as_str().map_or_else(|| value.to_string(), Into::into),
        }
    }
}
