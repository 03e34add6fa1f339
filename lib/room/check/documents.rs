//! Checks that an agent's documents exist, and that someone has filled them in.

use super::{Defect, Finding};
use crate::room::setup::DOCUMENTS;
use crate::room::{Agent, Room};
use crate::{files, text};

/// Matches a part of a form that nobody has filled in.
const BLANK: &str = concat!(
    r"<[a-z]+(?:-[a-z]+)*-name>",  // `<agent-name>`
    r"|(?-u:\b)TBD(?-u:\b)",       // `TBD`
    r"|TODO *(?:$|[:|])",          // `TODO` as a value, a label or a table's cell
    r"|^Describe what this agent", // a form's own instruction
    r"|^ *- *$",                   // an empty list entry
    r"|^- [A-Za-z ]+: *$",         // `- Owner:`
    r"|\[\[WRITE:",                // Ralph's own placeholder
);

/// Returns a finding for each of the agent's documents that is missing or has blanks.
pub(super) fn findings(room: &Room, agent: &Agent) -> Vec<Finding> {
    let folder = room.documents_of(&agent.name);
    let mut findings = Vec::new();
    for document in DOCUMENTS {
        let path = folder.join(document.name);
        let content = files::read(&path).unwrap_or_default().unwrap_or_default();
        if content.trim().is_empty() {
            let agent = agent.name.clone();
            findings.push(Finding::at(path, Defect::MissingDocument { agent }));
            continue;
        }
        let unfilled = unfilled_lines(&content);
        if let Some(&first) = unfilled.first() {
            findings.push(Finding {
                path,
                line: Some(first),
                defect: Defect::UnfilledForm {
                    lines: unfilled.len(),
                },
            });
        }
    }
    findings
}

/// Returns the numbers, from 1, of the lines that still have a blank.
fn unfilled_lines(document: &str) -> Vec<usize> {
    let mut numbers = Vec::new();
    let mut lines = document.lines().zip(1..).peekable();
    while let Some((line, number)) = lines.next() {
        let next_is_indented = lines.peek().is_some_and(|(next, _)| next.starts_with(' '));
        let opens_a_list = line.ends_with(':') && next_is_indented;
        if text::re!(BLANK).is_match(line) && !opens_a_list {
            numbers.push(number);
        }
    }
    numbers
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::unfilled_lines;

    #[rstest]
    #[case::a_name_in_brackets("Container: <agent-name>")]
    #[case::tbd("| Owner | TBD |")]
    #[case::todo_as_a_value("Schedule: TODO")]
    #[case::an_empty_entry("- ")]
    #[case::a_label_without_a_value("- Owner:")]
    fn a_blank_is_found(#[case] line: &str) {
        assert_eq!(unfilled_lines(&format!("# Title\n{line}\n")), [2]);
    }

    #[rstest]
    #[case::todo_in_prose("It keeps the TODO list.")]
    #[case::a_label_with_a_value("- Owner: Ana")]
    #[case::a_label_above_its_list("- Owners:\n  - Ana")]
    fn filled_text_is_no_blank(#[case] document: &str) {
        assert!(unfilled_lines(document).is_empty());
    }
}
