//! Checks that an agent's documents exist, and that someone has filled them in.

use regex::Regex;

use super::{Defect, Finding};
use crate::room::setup::DOCUMENTS;
use crate::room::{Agent, Room};
use crate::{files, text};

pub(super) fn findings(room: &Room, agent: &Agent) -> Vec<Finding> {
    let folder = room.root.join("agents").join(&agent.name);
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
        if blank().is_match(line) && !opens_a_list {
            numbers.push(number);
        }
    }
    numbers
}

/// Matches a part of a form that nobody has filled in.
fn blank() -> &'static Regex {
    text::re!(concat!(
        r"<[a-z]+(?:-[a-z]+)*-name>",  // `<agent-name>`
        r"|(?-u:\b)TBD(?-u:\b)",       // `TBD`
        r"|TODO *(?:$|[:|])",          // `TODO` as a value, a label or a table's cell
        r"|^Describe what this agent", // a form's own instruction
        r"|^ *- *$",                   // an empty list entry
        r"|^- [A-Za-z ]+: *$",         // `- Owner:`
        r"|\[\[WRITE:",                // Ralph's own placeholder
    ))
}
