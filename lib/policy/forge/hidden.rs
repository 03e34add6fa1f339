//! Leaves out of a text what a forge's page hides, since whoever approved it never saw that.

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use crate::text::re;

/// A comment, or a tag. What stands in a tag's quotes starts no comment.
const COMMENT_OR_TAG: &str =
    r#"(?s)<!--(?:-?>|.*?(?:-->|\z))|<[A-Za-z](?:"[^"]*"|'[^']*'|[^<>"'])*>"#;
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
    let mut in_use = Vec::new();
    let mut linked = HashSet::new();
    let mut events = Parser::new(markdown).into_offset_iter();
    for (event, bytes) in events.by_ref() {
        match event {
            // These may hold definitions, and all else in them has an event of its own.
            Event::Start(Tag::List(_) | Tag::Item | Tag::BlockQuote(_)) | Event::End(_) => continue,
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                hidden.extend(comments(markdown, bytes.clone()));
            }
            Event::Start(Tag::Link { id, .. } | Tag::Image { id, .. }) => {
                linked.insert(id.to_lowercase());
            }
            _ => {}
        }
        in_use.push(bytes);
    }
    let definitions = events.reference_definitions().iter();
    let used = definitions.filter(|(label, _)| linked.contains(&label.to_lowercase()));
    in_use.extend(used.map(|(_, definition)| definition.span.clone()));
    hidden.extend(definitions_between(markdown, in_use));
    hidden
}

/// Returns the comments in some HTML. One that is not closed there hides the rest of the page.
fn comments(markdown: &str, html: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let start = html.start;
    let parts = re!(COMMENT_OR_TAG).find_iter(&markdown[html]);
    let comments = parts.filter(|part| part.as_str().starts_with("<!--"));
    comments.map(move |comment| {
        let is_closed = comment.as_str().ends_with("-->");
        let end = if is_closed {
            start + comment.end()
        } else {
            markdown.len()
        };
        start + comment.start()..end
    })
}

/// Returns the link definitions outside the parts that are in use. The parser lists only the first
/// of each label, so they are found as what it has passed over.
fn definitions_between(markdown: &str, mut in_use: Vec<Range<usize>>) -> Vec<Range<usize>> {
    in_use.sort_by_key(|part| part.start);
    in_use.push(markdown.len()..markdown.len());
    let mut definitions = Vec::new();
    let mut start = 0;
    for part in in_use {
        let mut gap = &markdown[start..part.start.max(start)];
        if part.start < markdown.len() {
            // What stands on the line of the next part is its bullet, or the like.
            gap = gap.rsplit_once(['\n', '\r']).map_or("", |(lines, _)| lines);
        }
        let first = gap.find('[');
        definitions.extend(first.map(|first| start + first..start + gap.trim_end().len()));
        start = part.end.max(start);
    }
    definitions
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
    #[case::a_repeated_definition("[//]: # (a)\n[//]: # (harm)\n\n- b", "\n\n- b")]
    #[case::a_second_definition_of_a_link("[a]\n\n[a]: b\n[a]: # (harm)", "[a]\n\n[a]: b\n")]
    #[case::a_definition_in_a_list("- [//]: # (harm)\n- b", "- \n- b")]
    #[case::over_several_blocks("<div>\n<!-- a\n\nharm\n\n-->\n</div>", "<div>\n")]
    #[case::an_empty_comment("<!-->\n\nb", "\n\nb")]
    #[case::invisible_letters("a\u{e0041}b", "ab")]
    fn what_the_page_hides_is_left_out(#[case] markdown: &str, #[case] expected: &str) {
        assert_eq!(without_the_hidden(markdown), expected);
    }

    #[rstest]
    #[case::in_a_block("```\n<!-- shown -->\n```")]
    #[case::in_a_span("`<!-- shown -->`")]
    #[case::in_a_tag("<img alt=\"<!--\">\n\nshown")]
    #[case::brackets("- [ ] a\n  - \\[b\\]\n\n> [c]\n\n# [d]\n\n| [e] |\n")]
    #[case::a_link("See [the spec]\n\n[The Spec]: spec.md")]
    fn what_it_shows_stays(#[case] markdown: &str) {
        assert_eq!(without_the_hidden(markdown), markdown);
    }
}
