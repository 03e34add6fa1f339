//! Follows a document's headings, to know what kind of section a line is in.

use super::boxes::{self, Style};
use crate::policy::plan::item::is_one_of;
use crate::text::re;

/// A remark that makes a section optional: `Tests (OPTIONAL - only if tests requested)`, or
/// `Release (Priority: P4 - OPTIONAL)`. It matches neither `Parser (optional arguments)` nor
/// `Make the timeout (optional) configurable`.
const OPTIONAL_REMARK: &str = concat!(
    r"(?i)^\W*[(\[]optional[)\]]",
    r"|(?:[(\[]optional(?:\s+(?:[–—-]|if\b|only\b)[^)\]]*)?|\s[–—-]\s(?-i:OPTIONAL))[)\]]",
    r"(?:[^a-z]*$|:|\s[–—(-])",
);

const DEEPEST_LEVEL: usize = 6;

pub(super) struct Heading<'a> {
    level: usize,
    title: &'a str,
}

/// Returns the heading that a line is: one that starts with `#`, or that `next` underlines.
pub(super) fn heading<'a>(line: &'a str, next: Option<&str>) -> Option<Heading<'a>> {
    let content = line.trim();
    let title = content.trim_start_matches('#');
    let level = content.len() - title.len();
    if (1..=DEEPEST_LEVEL).contains(&level) && title.starts_with(char::is_whitespace) {
        let title = title.trim();
        return Some(Heading { level, title });
    }

    let underline = next?.trim();
    let is_underlined_with = |mark| underline.len() > 1 && underline.chars().all(|one| one == mark);
    let level = if is_underlined_with('=') {
        1
    } else if is_underlined_with('-') {
        2
    } else {
        return None;
    };
    let is_a_paragraph = line.starts_with(|first: char| !first.is_whitespace())
        && boxes::without_list_marker(content).is_none();
    is_a_paragraph.then_some(Heading { level, title })
}

pub(super) struct Sections<'a> {
    optional_titles: &'a [String],
    /// The level of the heading that made the current section optional.
    optional_level: Option<usize>,
    pub topic: Topic,
}

/// What the latest heading says that its section holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Topic {
    Work,
    Notes,
    /// It explains the plan's marks.
    Legend,
    /// It lists the commands that check the whole, as in a ralphex plan.
    Checks,
}

impl Topic {
    /// Returns whether a mark of this style only starts a note in such a section.
    pub fn makes_a_note_of(self, style: Style) -> bool {
        match self {
            Self::Legend => style != Style::Usual,
            Self::Notes => matches!(style, Style::Doubtful | Style::Picture),
            Self::Work | Self::Checks => false,
        }
    }

    pub fn of(heading: &Heading) -> Self {
        let title = heading.title;
        if is_one_of(title, &["Notes", "Note"]) {
            Self::Notes
        } else if is_one_of(title, &["Legend", "Status Legend", "Key", "Status Key"]) {
            Self::Legend
        } else if is_one_of(title, &["Validation Commands"]) {
            Self::Checks
        } else {
            Self::Work
        }
    }
}

impl<'a> Sections<'a> {
    pub fn new(optional_titles: &'a [String]) -> Self {
        Self {
            optional_titles,
            optional_level: None,
            topic: Topic::Work,
        }
    }

    pub fn enter(&mut self, heading: &Heading) {
        let Heading { level, title } = *heading;
        self.topic = Topic::of(heading);
        // A subsection of an optional section is optional too.
        if self.optional_level.is_some_and(|outer| level > outer) {
            return;
        }
        let is_optional =
            is_one_of(title, self.optional_titles) || re!(OPTIONAL_REMARK).is_match(title);
        self.optional_level = is_optional.then_some(level);
    }

    pub fn is_in_optional(&self) -> bool {
        self.optional_level.is_some()
    }
}
