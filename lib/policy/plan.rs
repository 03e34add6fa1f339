//! A plan's items, read as Markdown.

use std::collections::HashMap;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};

use crate::text::re;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub text: String,
    pub done: bool,
    pub optional: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    pub items: Vec<Item>,
}

/// A plan in numbers. Open optional items are left out, so a finished plan has `done == total`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Count {
    pub done: usize,
    pub total: usize,
}

impl Count {
    pub fn open(self) -> usize {
        self.total - self.done
    }

    pub fn is_finished(self) -> bool {
        self.done > 0 && self.open() == 0
    }
}

/// How a plan changed, by the text of its items.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edits {
    pub ticked: Vec<String>,
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

impl Plan {
    pub fn parse(markdown: &str, optional_sections: &[String]) -> Self {
        let markdown = loosen(markdown);
        let mut items = Vec::new();
        let (mut heading, mut optional_level) = (None::<String>, None);
        for (event, range) in
            Parser::new_ext(&markdown, Options::ENABLE_TASKLISTS).into_offset_iter()
        {
            match event {
                Event::Start(Tag::Heading { .. }) => heading = Some(String::new()),
                Event::Text(text) | Event::Code(text) => {
                    heading.iter_mut().for_each(|title| title.push_str(&text))
                }
                Event::End(TagEnd::Heading(level)) => {
                    let title = heading.take().unwrap_or_default();
                    optional_level = optional_level.filter(|opened| level > *opened);
                    if optional_level.is_none()
                        && optional_sections
                            .iter()
                            .any(|name| same_title(name, &title))
                    {
                        optional_level = Some(level);
                    }
                }
                Event::TaskListMarker(done) => {
                    let text = markdown[range.end..]
                        .lines()
                        .next()
                        .unwrap_or_default()
                        .trim();
                    if !text.is_empty() {
                        let optional = optional_level.is_some() || is_marked_optional(text);
                        items.push(Item {
                            text: text.into(),
                            done,
                            optional,
                        });
                    }
                }
                _ => {}
            }
        }
        Self { items }
    }

    pub fn count(&self) -> Count {
        let done = self.items.iter().filter(|item| item.done).count();
        Count {
            done,
            total: done + self.open().count(),
        }
    }

    /// The required items that are still open.
    pub fn open(&self) -> impl Iterator<Item = &Item> {
        self.items
            .iter()
            .filter(|item| !item.done && !item.optional)
    }

    pub fn edits_since(&self, before: &Self) -> Edits {
        let texts = |items: Vec<&Item>| items.into_iter().map(|item| item.text.clone()).collect();
        Edits {
            ticked: texts(self.beyond(before, |item| item.done)),
            added: texts(self.beyond(before, |_| true)),
            removed: texts(before.beyond(self, |_| true)),
        }
    }

    /// The open required items of `before` that went away, if more went than were ticked.
    pub fn dropped_since(&self, before: &Self) -> Vec<String> {
        let was_optional = |text: &str| {
            before
                .items
                .iter()
                .any(|item| item.optional && item.text == text)
        };
        let ticked = self.beyond(before, |item| item.done);
        let ticked = ticked
            .iter()
            .filter(|item| !item.optional || !was_optional(&item.text))
            .count();
        if before.open().count() <= self.open().count() + ticked {
            return Vec::new();
        }
        let gone = before.beyond(self, |item| item.done || !item.optional);
        gone.into_iter()
            .filter(|item| !item.done)
            .map(|item| item.text.clone())
            .collect()
    }

    /// This plan's chosen items that `other` has no chosen twin for. Equal texts pair off one to one.
    fn beyond(&self, other: &Self, chosen: impl Fn(&Item) -> bool) -> Vec<&Item> {
        let mut twins = HashMap::<&str, usize>::new();
        for item in other.items.iter().filter(|item| chosen(item)) {
            *twins.entry(&item.text).or_default() += 1;
        }
        let mut pair_off = |text: &str| {
            twins
                .get_mut(text)
                .filter(|left| **left > 0)
                .map(|left| *left -= 1)
                .is_some()
        };
        self.items
            .iter()
            .filter(|item| chosen(item) && !pair_off(&item.text))
            .collect()
    }
}

/// Whether a line opens or closes a fenced code block.
pub fn is_fence(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("~~~")
        || (line.starts_with("```") && !line.trim_start_matches('`').contains('`'))
}

/// Follows a document's fenced code blocks, a line at a time.
#[derive(Default)]
pub struct Fences {
    /// The open block's indentation and its mark.
    open: Option<(usize, String)>,
}

impl Fences {
    /// Whether this line is code, or a fence.
    pub fn hides(&mut self, line: &str) -> bool {
        let content = line.trim_start();
        let indent = line.len() - content.len();
        // A block inside a list's item ends with that item.
        self.open.take_if(|(depth, _)| {
            indent < *depth && content.starts_with(['-', '*', '+']) && split_box(content).is_some()
        });
        match &self.open {
            Some((_, mark))
                if content.starts_with(mark)
                    && content.trim_end().trim_matches(['`', '~']).is_empty() =>
            {
                self.open = None
            }
            Some(_) => {}
            None if is_fence(line) => {
                self.open = Some((
                    indent,
                    content.chars().take_while(|c| "`~".contains(*c)).collect(),
                ))
            }
            None => return false,
        }
        true
    }
}

/// Rewrites the boxes that people type but strict Markdown would hide: indented far enough to be code, numbered
/// from 2 after a paragraph, directly under an HTML tag, or with a space missing. An unseen open item would be
/// a false finish.
fn loosen(markdown: &str) -> String {
    let mut out = String::with_capacity(markdown.len() + 16);
    let (mut fences, mut lines) = (Fences::default(), markdown.lines().peekable());
    while let Some(line) = lines.next() {
        let trimmed = line.trim_start();
        match split_box(trimmed) {
            _ if fences.hides(line) => out.push('\n'),
            Some((mark, "")) => {
                let text = lines.next_if(|next| {
                    next.starts_with(' ') && next.trim_start().starts_with(char::is_alphabetic)
                });
                out.extend(["- [", mark, "] ", text.unwrap_or_default().trim(), "\n"]);
            }
            Some((mark, text)) => out.extend(["- [", mark, "] ", text, "\n"]),
            None if trimmed.starts_with('<') => out.extend([trimmed, "\n\n"]),
            None => out.extend([line, "\n"]),
        }
    }
    out
}

fn split_box(line: &str) -> Option<(&str, &str)> {
    let number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if number.len() < line.len() {
        number.strip_prefix(['.', ')'])
    } else {
        line.strip_prefix(['-', '*', '+'])
    };
    let (mark, text) = rest?.trim_start().strip_prefix('[')?.split_once(']')?;
    let mark = match mark.trim() {
        "" => " ",
        "x" | "X" => "x",
        _ => return None,
    };
    (!text.starts_with(['(', '['])).then_some((mark, text.trim()))
}

fn same_title(name: &str, title: &str) -> bool {
    let words = |text: &str| {
        text.to_lowercase()
            .replace(|c: char| !c.is_alphanumeric(), "")
    };
    words(name) == words(title)
}

fn is_marked_optional(text: &str) -> bool {
    re!(r"(?i-u)^[*_]*(\(optional\)|\[optional\]|optional:)|\(optional\)[*_.]*$").is_match(text)
}
