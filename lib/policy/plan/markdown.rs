//! Reads a plan's items from Markdown.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::{Fences, Item};
use crate::text::re;

/// A mark that makes one item optional: `(optional) Dark mode`, `Dark mode *(optional)*`.
const OPTIONAL_MARK: &str =
    r"(?i-u)^[*_]*(\(optional\)|\[optional\]|optional:)|\(optional\)[*_.]*$";

/// An item's own check, `` verify: `make tax` ``, perhaps as a bullet. The group is its command.
const OWN_CHECK: &str = r"^\s*(?:[-*+]\s+)?\**(?i-u:verify)\**:\**\s*`+([^`]*[^`\s][^`]*)`+\s*$";

/// Returns the items of a document. A box in code or in a comment is no item.
pub(super) fn items(markdown: &str, optional_sections: &[String]) -> Vec<Item> {
    // Markdown also ends a line at a lone carriage return, which `str::lines` does not.
    let markdown = markdown.replace("\r\n", "\n").replace('\r', "\n");
    let markdown = with_strict_boxes(&markdown);
    let mut items = Vec::new();
    let mut sections = Sections::new(optional_sections);
    let parser = Parser::new_ext(&markdown, Options::ENABLE_TASKLISTS);
    for (event, range) in parser.into_offset_iter() {
        let Event::TaskListMarker(done) = event else {
            sections.follow(&event);
            continue;
        };
        let mut lines = markdown[range.end..].lines();
        let text = lines.next().unwrap_or_default().trim();
        if text.is_empty() {
            continue;
        }
        items.push(Item {
            text: text.to_owned(),
            done,
            optional: sections.is_in_optional() || re!(OPTIONAL_MARK).is_match(text),
            check: own_check(lines),
        });
    }
    items
}

/// Returns an item's own check, given the lines below its box.
fn own_check<'a>(below: impl Iterator<Item = &'a str>) -> Option<String> {
    let starts_another_part = |line: &str| line.starts_with("- [") || line.starts_with('#');
    let mut own_lines = below.take_while(|line| !starts_another_part(line));
    let found = own_lines.find_map(|line| re!(OWN_CHECK).captures(line))?;
    Some(found[1].trim().to_owned())
}

/// Follows a document's headings, to know whether the current section is optional.
struct Sections {
    optional_titles: Vec<String>,
    /// The title of the heading that is being read.
    title: Option<String>,
    /// The level of the heading that made the current section optional.
    optional_level: Option<HeadingLevel>,
}

impl Sections {
    fn new(optional_titles: &[String]) -> Self {
        Self {
            optional_titles: optional_titles
                .iter()
                .map(|title| comparable(title))
                .collect(),
            title: None,
            optional_level: None,
        }
    }

    fn is_in_optional(&self) -> bool {
        self.optional_level.is_some()
    }

    fn follow(&mut self, event: &Event) {
        match event {
            Event::Start(Tag::Heading { .. }) => self.title = Some(String::new()),
            Event::Text(text) | Event::Code(text) => {
                if let Some(title) = &mut self.title {
                    title.push_str(text);
                }
            }
            Event::End(TagEnd::Heading(level)) => self.start_section(*level),
            _ => {}
        }
    }

    fn start_section(&mut self, level: HeadingLevel) {
        let title = self.title.take().unwrap_or_default();
        // A subsection of an optional section is optional too.
        if self.optional_level.is_some_and(|outer| level > outer) {
            return;
        }
        self.optional_level = if self.optional_titles.contains(&comparable(&title)) {
            Some(level)
        } else {
            None
        };
    }
}

/// Returns the letters and digits of a title in lower case: `nicetohave` for `Nice-to-Have:`.
fn comparable(title: &str) -> String {
    let title = title.to_lowercase();
    title.replace(|c: char| !c.is_alphanumeric(), "")
}

/// Rewrites the boxes that people type but strict Markdown would hide, and blanks out fenced code.
///
/// Such a box is indented far enough to be code, numbered from 2 after a paragraph, directly under
/// an HTML tag, or missing a space. An open item that went unseen would allow a false finish.
fn with_strict_boxes(markdown: &str) -> String {
    let mut strict = String::with_capacity(markdown.len());
    let mut fences = Fences::default();
    let mut lines = markdown.lines().peekable();
    while let Some(line) = lines.next() {
        let content = line.trim_start();
        if fences.hides(line) {
            // Only the line break is kept.
        } else if let Some(checkbox) = Checkbox::on(content) {
            strict.push_str(if checkbox.done { "- [x] " } else { "- [ ] " });
            strict.push_str(checkbox.text);
            if checkbox.text.is_empty()
                && let Some(text) = lines.next_if(|next| continues_item(next))
            {
                strict.push_str(text.trim());
            }
        } else if content.starts_with('<') {
            // A blank line ends the HTML block, which would otherwise take in the boxes below it.
            strict.push_str(content);
            strict.push('\n');
        } else {
            strict.push_str(line);
        }
        strict.push('\n');
    }
    strict
}

/// Whether a line can be the text of an empty box on the line above it.
fn continues_item(line: &str) -> bool {
    line.starts_with(' ') && line.trim_start().starts_with(char::is_alphabetic)
}

/// A list item with a box, such as `- [x] Cart` or `2) [] Taxes`.
pub(super) struct Checkbox<'a> {
    done: bool,
    text: &'a str,
}

impl<'a> Checkbox<'a> {
    /// Reads a line without its indentation.
    pub fn on(line: &'a str) -> Option<Self> {
        let item = without_list_marker(line)?.trim_start();
        let (mark, text) = item.strip_prefix('[')?.split_once(']')?;
        let is_link = text.starts_with(['(', '[']);
        if is_link {
            return None;
        }
        let done = match mark.trim() {
            "" => false,
            "x" | "X" => true,
            _ => return None,
        };
        let text = text.trim();
        Some(Self { done, text })
    }
}

/// Returns what follows a bullet, or a number such as `2.`, if the line starts with one.
fn without_list_marker(line: &str) -> Option<&str> {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_number.len() < line.len() {
        after_number.strip_prefix(['.', ')'])
    } else {
        line.strip_prefix(['-', '*', '+'])
    }
}
