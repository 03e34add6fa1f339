//! Finds and replaces the fenced Rust code in an item's doc comments.

use std::ops::Range;

use super::super::layout;
use super::outline::{Item, MODULE_DOCS};
use crate::text::re;

/// A line of a doc comment that is a fence. The groups are the fence and what follows it.
const FENCE: &str = r"^\s*//[/!]\s*(`{3,}|~{3,})(.*)";

/// What may follow the fence of code that `rustdoc` takes for Rust: `rust,no_run`.
const RUST_LABEL: &str = concat!(
    r"\brust\b|^(?:[\s,]|ignore[\w-]*|no_run|should_panic|compile_fail|test_harness",
    r"|standalone_crate|edition[0-9]+|E[0-9]+)*$",
);

/// The doc comment at the start of an item, without its last line break.
const LEADING_DOCS: &str = r"^(?:\s*(?://|#\[)[^\r\n]*)*?(?:\s*//[/!][^\r\n]*)+";

/// An empty line of a doc comment, at the end of a text.
const EMPTY_LAST_LINE: &str = r"(?:^|\r?\n)[ \t]*//[/!][ \t]*\s*$";

/// Returns each doctest in a text as its lines, without indentation.
pub fn doctests_in(text: &str) -> Vec<Vec<&str>> {
    let lines = |range: Range<usize>| text[range].lines().map(str::trim).collect();
    ranges(text).into_iter().map(lines).collect()
}

/// Returns the item's text with these doctests in place of its own.
pub fn with_doctests(item: &Item, doctests: &[Vec<&str>], line_end: &str) -> String {
    let line_break = format!("{line_end}{}", item.indent());
    let mut donated = doctests.iter().map(|lines| lines.join(&line_break));

    let mut text = String::new();
    let mut copied = 0;
    for range in ranges(&item.text) {
        text.push_str(&item.text[copied..range.start]);
        copied = range.end;
        match donated.next() {
            Some(doctest) => text.push_str(&doctest),
            None => {
                let empty_line = re!(EMPTY_LAST_LINE).find(&text);
                text.truncate(empty_line.map_or(text.trim_end().len(), |line| line.start()));
            }
        }
    }
    text.push_str(&item.text[copied..]);

    let mut text = text.trim_start().to_owned();
    let marker = if item.key == MODULE_DOCS {
        MODULE_DOCS
    } else {
        "///"
    };
    for doctest in donated {
        match re!(LEADING_DOCS).find(&text) {
            Some(docs) => text.insert_str(
                docs.end(),
                &format!("{line_break}{marker}{line_break}{doctest}"),
            ),
            None => text.insert_str(0, &format!("{doctest}{line_break}")),
        }
    }
    text
}

/// Returns where the doctests lie, each from its first slash to the end of its closing fence.
fn ranges(text: &str) -> Vec<Range<usize>> {
    /// A fence that is yet to be closed.
    struct Open<'a> {
        start: usize,
        fence: &'a str,
        is_rust: bool,
    }

    let mut ranges = Vec::new();
    let mut open: Option<Open> = None;
    let mut next_start = 0;
    for line in text.split_inclusive('\n') {
        let start = next_start;
        next_start += line.len();
        if !line.trim_start().starts_with("//") {
            open = None;
        }
        let Some(found) = re!(FENCE).captures(line) else {
            continue;
        };
        let (_, [fence, label]) = found.extract();
        match &open {
            None => {
                open = Some(Open {
                    start: start + layout::leading_space(line).len(),
                    fence,
                    is_rust: re!(RUST_LABEL).is_match(label),
                });
            }
            Some(block) if fence.starts_with(block.fence) && label.trim().is_empty() => {
                if block.is_rust {
                    ranges.push(block.start..start + line.trim_end().len());
                }
                open = None;
            }
            Some(_) => {}
        }
    }
    ranges
}
