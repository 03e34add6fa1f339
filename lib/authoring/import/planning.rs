//! Makes the goal and the items of an imported project, with the planner or without it.

use std::collections::HashSet;
use std::fs;
use std::rc::Rc;

use anyhow::Result;

use super::REQUIREMENTS;
use crate::authoring::planner::{Brief, Caveat, MAX_REQUEST_BYTES, Planner, Proposal, Purpose};
use crate::authoring::scaffold::{Item, Priority, Seed};
use crate::error::problem;
use crate::policy::budget::Spent;
use crate::project::Project;
use crate::project::layout::Layout;
use crate::project::settings::Settings;
use crate::recorder::Listener;
use crate::text;
use crate::workspace::git::Repo;

/// How much of each list entry the question repeats beside its number.
const MAX_ENTRY_BYTES: usize = 120;

/// A project that is not written yet.
#[derive(Default)]
pub(super) struct Planned {
    pub seed: Seed,
    /// An optional item for each of the document's open list entries that the seed leaves out.
    pub uncovered: Vec<Item>,
    pub caveats: Vec<Caveat>,
    pub spent: Spent,
}

/// Takes the entries of the document's lists as the plan.
pub(super) fn from_lists(listed: Vec<Item>) -> Result<Planned> {
    let is_optional = |item: &Item| item.priority == Priority::Optional;
    if listed.iter().all(is_optional) {
        return Err(problem(
            "the document has no list of things to do",
            "leave out `--no-model`, so that the worker plans it; or give it a list",
        ));
    }
    let seed = Seed {
        goal: format!(
            "Build what `{REQUIREMENTS}` asks for. The plan holds its lists; its prose counts \
             too, so add to the plan whatever that requires."
        ),
        items: listed,
        ..Seed::default()
    };
    Ok(Planned {
        seed,
        ..Planned::default()
    })
}

/// Has the planner write the plan. It must say which of the `listed` entries each item covers.
pub(super) async fn by_planner(
    document: &str,
    listed: Vec<Item>,
    settings: &Settings,
    listener: Rc<dyn Listener>,
) -> Result<Planned> {
    if document.len() > MAX_REQUEST_BYTES {
        return Err(problem(
            "the document's text is over 500 kB, which is more than a model reads at once",
            "import it in parts, or with `--no-model`",
        ));
    }
    let brief = Brief {
        purpose: Purpose::Import,
        request: document.into(),
        listed: listed.iter().map(entry_for_the_planner).collect(),
        needs_goal: true,
        ..Brief::default()
    };

    // The project does not exist yet, so the worker is started in an empty folder.
    let scratch = tempfile::tempdir()?;
    let empty = scratch.path().join("import");
    fs::create_dir(&empty)?;
    let project = Project {
        layout: Layout::at(&empty),
        repo: Repo::private(&empty, scratch.path()),
    };
    // The rules of the folder that the import is started in do not hold in the new project.
    let mut settings = settings.clone();
    settings.allowed_tools.clear();
    let mut planner = Planner::new(project, settings, listener);
    let proposal = planner.propose(&brief).await?;

    let (items, uncovered) = reconcile(&listed, &proposal);
    let seed = Seed {
        goal: goal_of(&proposal),
        items,
        checks: proposal.checks,
        tools: proposal.tools,
        ..Seed::default()
    };
    Ok(Planned {
        seed,
        uncovered,
        caveats: proposal.caveats,
        spent: planner.spent,
    })
}

fn entry_for_the_planner(entry: &Item) -> String {
    let text = text::head(&entry.text, MAX_ENTRY_BYTES);
    match entry.priority {
        _ if entry.done => format!("(done already) {text}"),
        Priority::Optional => format!("(optional) {text}"),
        _ => text,
    }
}

fn goal_of(proposal: &Proposal) -> String {
    let mut paragraphs = vec![proposal.goal.clone()];
    let assumptions = proposal.assumptions.iter();
    paragraphs.extend(assumptions.map(|assumption| format!("Assumed: {assumption}")));
    paragraphs.push(format!(
        "The whole of the requirements is in `{REQUIREMENTS}`."
    ));
    paragraphs.join("\n\n")
}

/// Holds the planner's items to the document: what that has ticked stays done, and what it leaves
/// optional stays optional. Returns the plan's items, and one for each entry that is in none.
fn reconcile(listed: &[Item], proposal: &Proposal) -> (Vec<Item>, Vec<Item>) {
    let entry = |number: &usize| listed.get(number.checked_sub(1)?);
    let mut planned = proposal.plan_items();
    for (item, proposed) in planned.iter_mut().zip(&proposal.items) {
        let entries: Vec<&Item> = proposed.covers.iter().filter_map(entry).collect();
        if entries.is_empty() {
            continue;
        }
        item.done = entries.iter().all(|entry| entry.done);
        let is_optional = |entry: &&Item| entry.priority == Priority::Optional;
        if entries.iter().all(is_optional) {
            item.priority = Priority::Optional;
            item.is_parallel = false;
        }
    }

    let proposed = proposal.items.iter();
    let covered: HashSet<&usize> = proposed.flat_map(|item| &item.covers).collect();
    let mut done = Vec::new();
    let mut uncovered = Vec::new();
    for (entry, number) in listed.iter().zip(1..) {
        if covered.contains(&number) {
            continue;
        }
        if entry.done {
            done.push(entry.clone());
        } else {
            uncovered.push(Item {
                priority: Priority::Optional,
                ..Item::new(format!(
                    "From the document, in no item above: {}",
                    entry.text
                ))
            });
        }
    }
    ([done, planned].concat(), uncovered)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::authoring::planner::ProposedItem;

    /// Returns a proposal with an item for each list of covered entries.
    fn covering(entries: &[&[usize]]) -> Proposal {
        let item = |covers: &&[usize]| ProposedItem {
            covers: covers.to_vec(),
            ..ProposedItem::default()
        };
        Proposal {
            items: entries.iter().map(item).collect(),
            ..Proposal::default()
        }
    }

    #[test]
    fn an_entry_that_no_item_covers_is_kept_as_optional() {
        let listed = ["Cart", "Taxes", "Checkout"].map(Item::new);
        let expected = Item {
            priority: Priority::Optional,
            ..Item::new("From the document, in no item above: Taxes")
        };
        let (_, uncovered) = reconcile(&listed, &covering(&[&[1, 3]]));
        assert_eq!(uncovered, [expected]);
    }

    #[test]
    fn a_planner_reopens_no_entry_and_makes_none_required() {
        let mut listed = ["Cart", "Taxes", "Gifts", "Checkout"].map(Item::new);
        listed[0].done = true;
        listed[1].done = true;
        listed[2].priority = Priority::Optional;

        let (items, _) = reconcile(&listed, &covering(&[&[2], &[3], &[3, 4]]));

        let states: Vec<_> = items
            .iter()
            .map(|item| (item.done, item.priority))
            .collect();
        let expected = [
            (true, Priority::High),
            (true, Priority::High),
            (false, Priority::Optional),
            (false, Priority::High),
        ];
        assert_eq!(states, expected);
    }
}
