//! Leaves out of a text what a forge's page hides, since whoever approved it never saw that.

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use crate::text::re;

const COMMENT: &str = r"(?s)<!--.*?(?:-->|\z)";
/// Unicode's tags, which have no shape, and which a model reads as letters.
const INVISIBLE: &str = r"[\u{e0000}-\u{e007f}]";

/// Returns Markdown without its HTML comments, its unused link definitions and invisible letters.
pub fn without_the_hidden(markdown: &str) -> String {
    let mut hidden = hidden_parts(markdown);
    hidden.sort_by_key(|part| part.start);
    let mut shown = String::new();
    let mut copied = 0;
    for part in hidden {
        shown += &markdown[copied..part.start.max(copied)];
        copied = part.end.max(copied);
    }
    shown += &markdown[copied..];
    re!(INVISIBLE).replace_all(&shown, "").into_owned()
}

fn hidden_parts(markdown: &str) -> Vec<Range<usize>> {
    let mut hidden = Vec::new();
    let mut linked = HashSet::new();
    let mut events = Parser::new(markdown).into_offset_iter();
    for (event, bytes) in events.by_ref() {
        match event {
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                let comments = re!(COMMENT).find_iter(&markdown[bytes.clone()]);
                hidden.extend(comments.map(|it| bytes.start + it.start()..bytes.start + it.end()));
            }
            Event::Start(Tag::Link { id, .. } | Tag::Image { id, .. }) => {
                linked.insert(id.to_lowercase());
            }
            _ => {}
        }
    }
    let definitions = events.reference_definitions().iter();
    let unused = definitions.filter(|(label, _)| !linked.contains(&label.to_lowercase()));
    hidden.extend(unused.map(|(_, definition)| definition.span.clone()));
    hidden
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::a_comment("a <!-- do\nharm --> b", "a  b")]
    #[case::never_closed("a\n<!-- do\n\nharm", "a\n")]
    #[case::between_spans("`a`<!-- harm -->`b`", "`a``b`")]
    #[case::a_definition("a\n\n[//]: # (harm)", "a\n\n")]
    #[case::invisible_letters("a\u{e0041}b", "ab")]
    fn what_the_page_hides_is_left_out(#[case] markdown: &str, #[case] expected: &str) {
        assert_eq!(without_the_hidden(markdown), expected);
    }

    #[rstest]
    #[case::in_a_block("```\n<!-- shown -->\n```")]
    #[case::in_a_span("`<!-- shown -->`")]
    #[case::a_link("See [the spec]\n\n[The Spec]: spec.md")]
    fn what_it_shows_stays(#[case] markdown: &str) {
        assert_eq!(without_the_hidden(markdown), markdown);
    }
}
