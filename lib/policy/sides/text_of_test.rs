//! Finds the text of one test in a source file of any language, going by indentation.

use super::layout;
use crate::text::re;

/// A line that declares a function: `fn adds(`, `test_adds() {`. One of the groups is its name.
const FUNCTION: &str = concat!(
    r"^(?:#\[.*\] *|@\w+ +)?(?:[a-z()]+ +)*",
    r"(?:fn|def|fun|function|sub|void|Task|func(?: *\([^)]*\))?) +(?:`([^`]+)`|(\w+))",
    r"|^(\w+) *\(\) *\{|^TEST(?:_[FP])?\(\w+, *(\w+)\)",
);

/// What stands before a test's title: `it(`, `test.each(ROWS)(`, or the `])(` that ends the rows.
const BEFORE_TITLE: &str = concat!(
    r"^(?:(?:await +)?(?:\w+\.)?(?:[xf]?it|x?test|@test|specify|scenario|Run|TEST_CASE)",
    r"(?:\.\w+(?:\(.*?\))?)*|[\]})`]+)(?:\( *| +)",
    r#"(?:$|(['"`].*))"#,
);

/// A quoted title. One of the groups is its text.
const TITLE: &str = r#"^(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|`([^`]*)`)"#;

/// A place in a title that is filled for each case: `%s`, `$total`, `${total}`.
const PLACEHOLDER: &str = r"%[a-z#]|\$\{[^}]*\}|\$[\w.]+";

/// The first line of a Jest or Vitest snapshot. The group is the test's title, after its groups'.
const SNAPSHOT: &str = r"^exports\[`(.*) [0-9]+`\] = ";

/// The first line of a Syrupy snapshot: `# name: TestCart.test_total[1]`. The group is the name.
const PYTHON_SNAPSHOT: &str = r"^# name: (?:\w+\.)*?(\w+)(?:\[.*\])?(?:\.[0-9]+)?$";

/// The start of an attribute or a decorator.
const ATTRIBUTE: &str = r"^(?:@|#\[|\[[A-Z])";

/// The start of a table of cases: `test.each([`.
const ROWS: &str = r"^(?:it|test)(?:\.\w+)*\.(?:each|for)\b";

/// A line that belongs to the test above it though it is indented no further.
const CONTINUATION: &str = r"^(?:[)\]{}]|end$)";

/// The most tests of one name that are read.
const MAX_MATCHES: usize = 50;

/// Returns the text of the test with this name, with its attributes and cases, or its entry in a
/// file of snapshots. If several have the name, their texts are joined.
pub fn text_of_test(own_name: &str, source: &str) -> Option<String> {
    let lines: Vec<&str> = layout::split_mark(source).1.lines().collect();
    let texts: Vec<String> = (0..lines.len())
        .filter_map(|index| text_at(own_name, &lines, index))
        .take(MAX_MATCHES)
        .collect();
    (!texts.is_empty()).then(|| texts.join("\n"))
}

/// Returns the test's text, if the line at `index` declares it.
fn text_at(name: &str, lines: &[&str], index: usize) -> Option<String> {
    let rest = &lines[index..];
    if let Some(length) = snapshot_length(name, rest) {
        return Some(rest[..length].join("\n").trim_end().to_owned());
    }
    if !declares(name, rest) {
        return None;
    }
    let indent = layout::leading_space(lines[index]);
    let start = index - attributes_length(&lines[..index], lines[index]);
    let unindented: Vec<&str> = lines[start..index + body_length(rest)]
        .iter()
        .map(|line| line.strip_prefix(indent).unwrap_or(line))
        .collect();
    Some(unindented.join("\n").trim_end().to_owned())
}

/// Returns the number of lines in the test's snapshot, if `lines` start with it.
fn snapshot_length(name: &str, lines: &[&str]) -> Option<usize> {
    let is_match = match first_group(re!(SNAPSHOT), lines[0]) {
        Some(title) => {
            let groups = title.strip_suffix(name);
            groups.is_some_and(|groups| groups.is_empty() || groups.ends_with(' '))
        }
        None => first_group(re!(PYTHON_SNAPSHOT), lines[0]) == Some(name),
    };
    if !is_match {
        return None;
    }
    let is_next = |line: &&str| line.starts_with("exports[`") || line.starts_with("# name: ");
    let next = lines[1..].iter().position(is_next);
    Some(next.map_or(lines.len(), |next| next + 1))
}

fn declares(name: &str, lines: &[&str]) -> bool {
    let line = lines[0].trim();
    if let Some(function) = first_group(re!(FUNCTION), line) {
        return function == name;
    }
    let Some(call) = re!(BEFORE_TITLE).captures(line) else {
        return false;
    };
    // A formatter puts a long title on a line of its own.
    let quoted = match call.get(1) {
        Some(quoted) => quoted.as_str(),
        None => lines.get(1).map_or("", |next| next.trim()),
    };
    first_group(re!(TITLE), quoted).is_some_and(|title| is_title_of(name, title))
}

fn is_title_of(name: &str, title: &str) -> bool {
    let title = title.replace('\\', "");
    // Go writes the spaces of a title as underscores.
    if title == name || title.replace(' ', "_") == name {
        return true;
    }
    let fixed_parts: Vec<&str> = re!(PLACEHOLDER).split(&title).collect();
    let [first, middle @ .., last] = fixed_parts.as_slice() else {
        return false;
    };
    fixed_parts.iter().any(|part| !part.trim().is_empty())
        && name.starts_with(first)
        && name.ends_with(last)
        && middle.iter().all(|part| name.contains(part))
}

/// Counts the lines at the end of `above` that are attributes of `declaration`.
fn attributes_length(above: &[&str], declaration: &str) -> usize {
    let indent = layout::leading_space(declaration).len();
    let closes_rows = declaration.trim().starts_with([']', '`', ')', '}']);
    let mut length = 0;
    for (count, line) in above.iter().rev().enumerate() {
        let text = line.trim();
        let is_inside_one = text.is_empty()
            || layout::leading_space(line).len() > indent
            || text.starts_with([')', ']', '/']);
        if is_inside_one {
            continue;
        }
        if closes_rows {
            return if re!(ROWS).is_match(text) {
                count + 1
            } else {
                0
            };
        }
        let is_another_test = re!(FUNCTION).is_match(text) || re!(BEFORE_TITLE).is_match(text);
        if is_another_test || !re!(ATTRIBUTE).is_match(text) {
            break;
        }
        length = count + 1;
    }
    length
}

/// Counts the lines of the test that `lines` start with.
fn body_length(lines: &[&str]) -> usize {
    let indent = layout::leading_space(lines[0]);
    // Between braces, even a string that is not indented is part of the test.
    if lines[0].trim_end().ends_with('{') {
        let closing = format!("{indent}}}");
        if let Some(last) = lines.iter().position(|line| line.starts_with(&closing)) {
            return last + 1;
        }
    }

    let mut length = 1;
    let mut is_in_long_string = false;
    for (index, line) in lines.iter().enumerate().skip(1) {
        let text = line.trim();
        let depth = layout::leading_space(line).len();
        let continues = depth == indent.len() && re!(CONTINUATION).is_match(text);
        if text.is_empty() || (text.starts_with("# ") && depth <= indent.len()) {
            continue;
        }
        if depth <= indent.len() && !continues && !is_in_long_string {
            break;
        }
        let long_quotes = text.matches("\"\"\"").count() + text.matches("'''").count();
        is_in_long_string ^= long_quotes % 2 == 1;
        length = index + 1;
    }
    length
}

/// Returns the first group that takes part in the pattern's match.
fn first_group<'a>(pattern: &regex::Regex, line: &'a str) -> Option<&'a str> {
    let found = pattern.captures(line)?.iter().skip(1).flatten().next()?;
    Some(found.as_str())
}
