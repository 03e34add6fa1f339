//! Makes the goal and the items of an imported project, with the worker or without it.

use std::collections::HashSet;
use std::fs;
use std::rc::Rc;

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::REQUIREMENTS;
use crate::authoring::MAX_QUESTION_BYTES;
use crate::authoring::scaffold::{Item, Priority};
use crate::engine::question::ask;
use crate::error::problem;
use crate::policy::answers::{self, Complaint};
use crate::project::Project;
use crate::project::layout::Layout;
use crate::project::settings::Settings;
use crate::recorder::Listener;
use crate::workspace::git::Repo;
use crate::{templates, text};

/// How much of each list entry the question repeats beside its number.
const MAX_ENTRY_BYTES: usize = 120;

/// The goal and the plan of a project that is not written yet.
pub(super) struct Draft {
    pub(super) goal: String,
    pub(super) items: Vec<Item>,
    /// An optional item for each of the document's list entries that `items` leave out.
    pub(super) uncovered: Vec<Item>,
}

/// The JSON that the worker answers with.
#[derive(Debug, Deserialize)]
struct Answer {
    goal: String,
    items: Vec<Item>,
}

/// Takes the entries of the document's lists as the plan.
pub(super) fn from_lists(listed: Vec<Item>) -> Result<Draft> {
    if !has_required_item(&listed) {
        return Err(problem(
            "the document has no list of things to do",
            "leave out `--no-model`, so that the worker plans it; or give it a list",
        ));
    }
    Ok(Draft {
        goal: format!(
            "Build what `{REQUIREMENTS}` asks for. The plan holds its lists; its prose counts \
             too, so add to the plan whatever that requires."
        ),
        items: listed,
        uncovered: Vec::new(),
    })
}

/// Has the worker write the plan. It must say which of the `listed` entries each item covers.
pub(super) async fn by_worker(
    document: &str,
    listed: Vec<Item>,
    settings: &Settings,
    listener: Rc<dyn Listener>,
) -> Result<Draft> {
    let question = question(document, &listed)?;

    // The project does not exist yet, so the worker is started in an empty folder.
    let scratch = tempfile::tempdir()?;
    let empty = scratch.path().join("import");
    fs::create_dir(&empty)?;
    let project = Project {
        layout: Layout::at(&empty),
        repo: Repo::private(&empty, scratch.path()),
    };
    let read = |answer: &str| Ok((accept(answer)?, Vec::new()));
    let answer = ask(project, settings.clone(), listener, question, read).await?;

    let goal = answer.goal.trim();
    Ok(Draft {
        goal: format!("{goal}\n\nThe whole of the requirements is in `{REQUIREMENTS}`."),
        uncovered: uncovered(&listed, &answer.items),
        items: answer.items,
    })
}

fn question(document: &str, listed: &[Item]) -> Result<String> {
    if document.len() > MAX_QUESTION_BYTES {
        return Err(problem(
            "the document's text is over 500 kB, which is more than a model reads at once",
            "import it in parts, or with `--no-model`",
        ));
    }
    let entries: Vec<String> = listed
        .iter()
        .map(|entry| text::head(&entry.text, MAX_ENTRY_BYTES))
        .collect();
    let values = json!({ "listed": entries, "document": document });
    templates::render("prompts/import.md", values)
}

/// Reads the worker's final message. The error tells the worker what to mend.
fn accept(message: &str) -> Result<Answer, Complaint> {
    let answer: Answer = answers::parse(message)?;
    if answer.goal.trim().is_empty() || !has_required_item(&answer.items) {
        return Err("it must have a `goal`, and at least one item that is not optional".into());
    }
    for (item, number) in answer.items.iter().zip(1..) {
        if item.text.trim().is_empty() || item.done_when.trim().is_empty() {
            return Err(format!("item {number} lacks its `text` or its `done_when`"));
        }
    }
    Ok(answer)
}

fn has_required_item(items: &[Item]) -> bool {
    items.iter().any(|item| item.priority != Priority::Optional)
}

/// Returns an optional item for each `listed` entry that no `planned` item covers.
fn uncovered(listed: &[Item], planned: &[Item]) -> Vec<Item> {
    let covered: HashSet<&usize> = planned.iter().flat_map(|item| &item.covers).collect();
    let mut items = Vec::new();
    for (entry, number) in listed.iter().zip(1..) {
        if !covered.contains(&number) {
            items.push(Item {
                text: format!("From the document, in no item above: {}", entry.text),
                priority: Priority::Optional,
                ..Item::default()
            });
        }
    }
    items
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::Value;

    use super::*;

    #[rstest]
    #[case::no_goal("", json!({ "text": "a", "done_when": "b" }), "must have a `goal`")]
    #[case::nothing_required("A shop", json!({ "text": "a", "priority": "optional" }), "not optional")]
    #[case::no_criterion("A shop", json!({ "text": "a" }), "item 1 lacks")]
    fn an_incomplete_answer_is_refused(#[case] goal: &str, #[case] item: Value, #[case] why: &str) {
        let message = json!({ "goal": goal, "items": [item] }).to_string();
        let complaint = accept(&message).unwrap_err();
        assert!(complaint.contains(why), "{complaint}");
    }

    #[test]
    fn an_entry_that_no_item_covers_is_kept_as_optional() {
        let listed = ["Cart", "Taxes", "Checkout"].map(Item::new);
        let planned = Item {
            covers: vec![1, 3],
            ..Item::new("Cart and checkout")
        };
        let expected = Item {
            priority: Priority::Optional,
            ..Item::new("From the document, in no item above: Taxes")
        };
        assert_eq!(uncovered(&listed, &[planned]), [expected]);
    }
}
