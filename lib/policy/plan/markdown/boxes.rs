//! Finds the box on a line, in all the ways in which people write one.

use std::ops::Range;

use crate::policy::plan::WhyUncounted;
use crate::policy::plan::item::Tick;
use crate::text::re;

/// What stands in a ticked box. Any other mark leaves its item open.
const TICKS: [&str; 10] = ["x", "✅", "✓", "✔", "☑", "☒", "√", "🗹", "done", "complete"];

/// The words that are marks, and not tags such as `[UI]`.
const OPEN_WORDS: &str = concat!(
    r"^(?:to ?do|wip|doing|(?:in[ _-])?(?:progress|review)|started|ongoing|pending|waiting|next",
    r"|blocked|(?:on )?hold|open|partial|failed|skip(?:ped)?|deferred|later|[0-9]{1,2} ?%)$",
);

/// The pictures that stand for an open box, and for a ticked one.
const OPEN_BOXES: [char; 8] = ['⬜', '☐', '🔲', '🔳', '◻', '□', '▢', '❏'];
const TICKED_BOXES: [char; 5] = ['✅', '☑', '☒', '✔', '✓'];
/// The pictures that say that work is not finished.
const UNDER_WAY: [char; 9] = ['⏳', '⌛', '🚧', '🔄', '❌', '🔴', '🟡', '⭕', '⚪'];
/// Asks for the character before it to be shown as a picture.
const AS_EMOJI: char = '\u{fe0f}';

const EMPHASIS: [char; 3] = ['*', '_', '~'];

/// A label in front of a box: `T001 [ ] Cart`, `Backend: [x] Taxes`, `a. [ ] Fees`.
const LABEL_BEFORE_A_BOX: &str =
    r"^[*_]*(?:(?:\w+ )?(?:[\w.-]*[0-9][\w.:)]*|\w+[*_]*:)|[a-z][.)])[*_]*\s+\[[ xX]\] ";

/// An open box at the end of a line, or in HTML.
const STRAY_BOX: &str =
    r#"\s(?:\[ \]|⬜|☐)$|(?i-u:<input type=["']?checkbox["']? *(?:disabled *)?/?>)"#;

/// What follows `[P]` on a line that explains that mark: `[P] tasks = different files`.
const EXPLANATION: &str = r"(?i)^(?:tasks?\b|\w+ = |[:=–-])";

/// The start of a line of a list that may be meant as an item: `[High] Cart`, `TODO: Cart`.
const ITEM_WITHOUT_A_BOX: &str = r"^[*_]*(?:\[[^\]]*\](?:[^(\[]|$)|(?:TODO|FIXME)\b|T[0-9]{3}\b)";

/// What a line looks like.
pub(super) enum Look {
    Item(Checkbox),
    Uncounted(WhyUncounted),
    StrayBox,
    Prose,
}

pub(super) struct Checkbox {
    pub text: String,
    pub done: bool,
    /// Whether a star follows the box, which is how Kiro marks an optional task.
    pub is_starred: bool,
    pub style: Style,
    pub tick: Tick,
}

/// How sure it is that a box is meant as an item.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// It is `[ ]` or `[x]`.
    Usual,
    /// It is a mark such as `[~]` or `⬜`, which a legend may explain.
    Unusual,
    /// It is `[P]`, with which people also start notes.
    Doubtful,
    /// It is a picture that is no box, such as `✅` or `🚧`. People start notes with those too.
    Picture,
}

/// A box, as it stands at the start of some text.
struct Found {
    /// What says whether it is ticked.
    mark: Range<usize>,
    /// Where the text after it starts.
    end: usize,
    done: bool,
    /// Whether it is an empty box or a plain tick, and so a box even outside a list.
    is_plain: bool,
    /// What to put in place of `mark`, to tick it and to open it.
    marks: (&'static str, &'static str),
}

pub(in crate::policy::plan) fn starts_with_a_box(line: &str) -> bool {
    matches!(look_at(line, 0), Look::Item(_))
}

/// Looks at a line, which starts at `offset` in its document.
pub(super) fn look_at(line: &str, offset: usize) -> Look {
    let line = line.trim_end();
    let (content, is_listed) = without_markers(line);
    if content.starts_with('|') {
        return look_at_a_row(line, offset);
    }
    let content_start = line.len() - content.len();
    let mut start = line.len() - content.trim_start_matches(EMPHASIS).len();
    if is_listed && let Some(label) = re!(LABEL_BEFORE_A_BOX).find(content) {
        start = content_start + label.end() - "[ ] ".len();
    }
    let Some(found) = box_at(&line[start..]).filter(|found| is_listed || found.is_plain) else {
        return look_without_a_box(content, is_listed);
    };

    let mut after = &line[start + found.end..];
    let without_star = after.strip_prefix("* ").or(after.strip_prefix("\\* "));
    after = without_star.unwrap_or(after);
    let mut before = &line[content_start..start];
    // The box alone may be bold: `**[ ]** Cart`.
    if let Some(rest) = after.strip_prefix(before) {
        (before, after) = ("", rest);
    }
    let explains_the_mark = after.starts_with(" = ")
        || (line[start..].starts_with("[P]") && re!(EXPLANATION).is_match(after.trim_start()));
    if explains_the_mark {
        return Look::Uncounted(WhyUncounted::Note);
    }
    let text = format!("{before}{}", after.trim_start());
    Look::Item(Checkbox {
        is_starred: without_star.is_some(),
        ..found.checkbox(text, &line[start..], offset + start)
    })
}

fn look_without_a_box(content: &str, is_listed: bool) -> Look {
    let may_have_an_item = is_listed || content.starts_with('<');
    if may_have_an_item && re!(STRAY_BOX).is_match(content) {
        Look::StrayBox
    } else if is_listed && re!(ITEM_WITHOUT_A_BOX).is_match(content) {
        Look::Uncounted(WhyUncounted::NoBox)
    } else {
        Look::Prose
    }
}

/// A row of a table is an item if one of its cells is a box. The other cells are its text.
fn look_at_a_row(line: &str, offset: usize) -> Look {
    let mut boxes = Vec::new();
    let mut words = Vec::new();
    for cell in line.split('|').map(str::trim) {
        match box_at(cell).filter(|found| found.is_plain || found.end == cell.len()) {
            Some(found) => {
                words.push(cell[found.end..].trim_start());
                boxes.push((found, cell));
            }
            None => words.push(cell),
        }
    }
    words.retain(|word| !word.is_empty());
    match &boxes[..] {
        [(found, cell)] => {
            let start = offset + cell.as_ptr().addr() - line.as_ptr().addr();
            Look::Item(found.checkbox(words.join(" "), cell, start))
        }
        several if several.iter().any(|(one, _)| one.is_plain && !one.done) => Look::StrayBox,
        _ => Look::Prose,
    }
}

impl Found {
    /// `from_the_box` is the text that starts with this box, at `offset` in its document.
    fn checkbox(&self, text: String, from_the_box: &str, offset: usize) -> Checkbox {
        let is_a_picture = !from_the_box.starts_with('[');
        let is_the_parallel_mark = from_the_box[self.mark.clone()].eq_ignore_ascii_case("p");
        let style = if is_the_parallel_mark {
            Style::Doubtful
        } else if is_a_picture && !self.is_plain {
            Style::Picture
        } else if is_a_picture || !self.is_plain {
            Style::Unusual
        } else {
            Style::Usual
        };
        Checkbox {
            text,
            done: self.done,
            is_starred: false,
            style,
            tick: Tick {
                bytes: offset + self.mark.start..offset + self.mark.end,
                done: self.marks.0,
                open: self.marks.1,
            },
        }
    }
}

fn box_at(text: &str) -> Option<Found> {
    brackets_at(text).or_else(|| picture_at(text))
}

fn brackets_at(text: &str) -> Option<Found> {
    let (inside, after) = text.strip_prefix('[')?.split_once(']')?;
    let mark = inside.trim().replace(AS_EMOJI, "").to_lowercase();
    // `[ ][P] Cart` is an item, and `[x](url)` and `[x][ref]` are links.
    let is_a_link = after.starts_with(['(', '[', ':']) && !mark.is_empty() && !after.contains(' ');
    let is_a_link = is_a_link || (after.starts_with('(') && mark != "x" && !mark.is_empty());
    let done = TICKS.contains(&mark.as_str());
    let is_a_sign = match mark.chars().count() {
        0 => true,
        // A digit is the number of a footnote.
        1 => !mark.contains(char::is_numeric),
        2 | 3 => !mark.contains(char::is_alphanumeric),
        _ => false,
    };
    let is_a_box = done || is_a_sign || re!(OPEN_WORDS).is_match(&mark);
    (is_a_box && !is_a_link).then(|| Found {
        mark: 1..1 + inside.len(),
        end: text.len() - after.len(),
        done,
        is_plain: mark == "x" || (mark.is_empty() && !inside.is_empty()),
        marks: ("x", " "),
    })
}

fn picture_at(text: &str) -> Option<Found> {
    let picture = text.chars().next()?;
    let done = TICKED_BOXES.contains(&picture);
    let is_an_open_box = OPEN_BOXES.contains(&picture);
    if !done && !is_an_open_box && !UNDER_WAY.contains(&picture) {
        return None;
    }
    let after = text[picture.len_utf8()..].trim_start_matches(AS_EMOJI);
    let end = text.len() - after.len();
    let is_an_emoji = !matches!(picture, '☐' | '☑' | '☒' | '□' | '▢' | '❏');
    Some(Found {
        mark: 0..end,
        end,
        done,
        is_plain: is_an_open_box || !is_an_emoji,
        marks: if is_an_emoji {
            ("✅", "⬜")
        } else {
            ("☑", "☐")
        },
    })
}

/// Returns a line without its indentation and the marks of quotes, headings and lists. Also returns
/// whether it is a heading or a line of a list.
fn without_markers(line: &str) -> (&str, bool) {
    let mut content = line.trim_start_matches(|one: char| one.is_whitespace() || one == '>');
    let mut is_listed = false;
    if content.starts_with('#') {
        content = content.trim_start_matches('#').trim_start();
        is_listed = true;
    }
    while let Some(rest) = without_list_marker(content) {
        content = rest.trim_start();
        is_listed = true;
    }
    (content, is_listed)
}

/// Returns what follows a bullet, or a number such as `2.`, if the line starts with one.
pub(super) fn without_list_marker(line: &str) -> Option<&str> {
    let after_number = line.trim_start_matches(|one: char| one.is_ascii_digit());
    let rest = if after_number.len() < line.len() {
        after_number.strip_prefix(['.', ')'])?
    } else {
        line.strip_prefix(['-', '*', '+', '•', '–', '—'])?
    };
    let is_set_off = rest.starts_with(|next: char| next.is_whitespace() || next == '[');
    is_set_off.then_some(rest)
}
