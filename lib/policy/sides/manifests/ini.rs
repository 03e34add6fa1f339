//! Transplants sections and settings between two versions of a `setup.cfg`.

use serde_json::{Map, Value};

use super::{KeyPath, layout};

/// A section's heading or one of its settings, with the comments and further lines below it.
#[derive(Clone, Default)]
struct Entry {
    section: String,
    /// It is empty for a heading.
    key: String,
    text: String,
}

impl Entry {
    fn is_among(&self, entries: &[KeyPath]) -> bool {
        entries.iter().any(|keys| {
            let is_in_section = match keys[0].strip_suffix('*') {
                Some(start) => self.section.starts_with(start),
                None => self.section == keys[0],
            };
            is_in_section && keys.get(1).is_none_or(|key| self.key == *key)
        })
    }
}

pub fn transplant(host: &str, donor: &str, entries: &[KeyPath]) -> String {
    let line_end = layout::line_end(host);
    let mut mix = parse(host);
    mix.retain(|entry| !entry.is_among(entries));

    let mut donated = parse(donor);
    donated.retain(|entry| entry.is_among(entries));
    for run in donated.chunk_by(|one, other| one.section == other.section) {
        let section = &run[0].section;
        let last = mix.iter().rposition(|entry| entry.section == *section);
        if last.is_none() && !run[0].key.is_empty() {
            mix.push(Entry {
                section: section.clone(),
                key: String::new(),
                text: format!("[{section}]"),
            });
        }
        let position = last.map_or(mix.len(), |last| last + 1);
        mix.splice(position..position, run.iter().cloned());
    }

    let mut text = String::new();
    for entry in mix {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push_str(line_end);
        }
        text.push_str(&entry.text);
    }
    text
}

/// Returns the lines of each setting, by its section and key.
pub fn meaning(text: &str) -> Value {
    let mut settings = Map::new();
    for entry in parse(text).iter().filter(|entry| !entry.key.is_empty()) {
        let lines = entry.text.lines().filter(|line| !is_remark(line));
        let name = format!("{}/{}", entry.section, entry.key);
        settings.insert(name, lines.map(str::trim).collect());
    }
    Value::Object(settings)
}

fn parse(text: &str) -> Vec<Entry> {
    let mut entries = Vec::new();
    let mut entry = Entry::default();
    for line in text.split_inclusive('\n') {
        let continues_value = line.starts_with([' ', '\t']) && !entry.key.is_empty();
        if !continues_value && !is_remark(line) {
            let heading = line
                .trim()
                .strip_prefix('[')
                .and_then(|rest| rest.split_once(']'));
            let (section, key) = match heading {
                Some((section, _)) => (section, ""),
                None => (
                    entry.section.as_str(),
                    line.split(['=', ':']).next().unwrap_or(line),
                ),
            };
            let next = Entry {
                section: section.to_owned(),
                key: key.trim().to_owned(),
                text: String::new(),
            };
            entries.push(std::mem::replace(&mut entry, next));
        }
        entry.text.push_str(line);
    }
    entries.push(entry);
    entries
}

/// Whether a line is blank or a comment.
fn is_remark(line: &str) -> bool {
    let line = line.trim();
    line.is_empty() || line.starts_with(['#', ';'])
}
