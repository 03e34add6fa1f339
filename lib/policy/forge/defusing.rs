//! Keeps text that Ralph passes on from giving orders to a forge, or to its CI.
//!
//! A space of no width is put where it breaks the order. People read the text as it was.

use crate::text::re;

const BREAK: char = '\u{200b}';

/// Each pattern has two groups, and the break goes between them.
const ORDERS: [&str; 8] = [
    // A mention: `@ana`. An address such as `ana@example.com` is none.
    r"((?:^|[^A-Za-z0-9])@)([A-Za-z0-9])",
    // A reference, which a word such as `fixes` would close: `#12`, `GH-12`, and Gitea's `!12`.
    r"(?i)([#!]|\bGH-)([0-9])",
    // Such a word before a link.
    r"(?i)\b(cl|f|res|reo)((?:ose[sd]?|ix(?:e[sd])?|olve[sd]?|pen(?:s|ed)?)\W+https?:)",
    // An entity that stands for one of those signs.
    r"(?i)(&)(#|commat;|num;|excl;)",
    // A hidden comment, in which Ralph keeps its own marks.
    r"(<)(!--)",
    // A command for a bot, such as `/merge`. A path such as `/usr/bin` is none.
    r"(?mR)(^[ \t]*/)([A-Za-z][\w-]*(?:\s|$))",
    // A request to skip CI.
    r"(?i)(\[)((?:skip|no) (?:ci|actions)\]|(?:ci|actions) skip\])",
    r"(?i)(skip)(-checks:)",
];

/// Returns text that mentions nobody, closes no issue and skips no check.
pub fn defuse(text: &str) -> String {
    static PATTERNS: std::sync::LazyLock<[regex::Regex; ORDERS.len()]> =
        std::sync::LazyLock::new(|| {
            ORDERS.map(|order| regex::Regex::new(order).expect("a literal pattern"))
        });
    let with_a_break = format!("${{1}}{BREAK}${{2}}");
    let mut text = text.to_owned();
    for pattern in &*PATTERNS {
        text = pattern.replace_all(&text, &with_a_break).into_owned();
    }
    text
}

/// Returns a text as it was before [`defuse`].
pub fn without_breaks(text: &str) -> String {
    text.replace(BREAK, "")
}

/// Returns output in which the runner of a workflow finds no command, such as `::add-mask::`.
pub fn defuse_workflow_commands(output: &str) -> String {
    let with_a_break = format!("${{1}}{BREAK}${{2}}");
    let output = re!(r"(?mR)^(\s*:)(:)").replace_all(output, &with_a_break);
    re!(r"(##)(\[)")
        .replace_all(&output, &with_a_break)
        .into_owned()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn shown(text: &str) -> String {
        text.replace(BREAK, "|")
    }

    #[rstest]
    #[case::mentions("@ana and (@org/team)", "@|ana and (@|org/team)")]
    #[case::an_address("ana@example.com", "ana@example.com")]
    #[case::a_keyword("Closes #12, fixes o/r#3", "Closes #|12, fixes o/r#|3")]
    #[case::other_references("gh-7 !8", "gh-|7 !|8")]
    #[case::a_link("Fixes: https://h/o/r/issues/1", "F|ixes: https://h/o/r/issues/1")]
    #[case::an_entity("&commat;ana", "&|commat;ana")]
    #[case::a_mark("<!-- ralph:record", "<|!-- ralph:record")]
    #[case::a_bots_commands("/lgtm\n /merge now\n/usr/bin", "/|lgtm\n /|merge now\n/usr/bin")]
    #[case::skipping("[Skip CI]", "[|Skip CI]")]
    fn an_order_to_the_forge_is_broken(#[case] text: &str, #[case] expected: &str) {
        let defused = defuse(text);
        assert_eq!(shown(&defused), expected);
        assert_eq!(defuse(&defused), defused);
        assert_eq!(without_breaks(&defused), text);
    }

    #[rstest]
    #[case::indented("a\n   ::error::b", "a\n   :|:error::b")]
    #[case::the_older_form("a ##[add-path]b", "a ##|[add-path]b")]
    #[case::a_path_in_rust("cart::tests", "cart::tests")]
    fn a_workflow_command_is_broken(#[case] output: &str, #[case] expected: &str) {
        assert_eq!(shown(&defuse_workflow_commands(output)), expected);
    }
}
