//! Ralph's instructions in a worktree: the prompt, the plan, the settings and the specs.
//!
//! They need not be committed, so they are copied from the checkout. The worker ticks the worktree's
//! plan, and the owner's stays as it is until the branch is merged. A further copy of each file, as it
//! was last given, shows who has changed what since.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::files;
use crate::landing::Place;
use crate::landing::branches::Branch;
use crate::landing::committing::history;
use crate::landing::worktrees::Worktrees;
use crate::policy::commits::{Message, Part};
use crate::policy::plan::{Plan, ticking};
use crate::project::Project;
use crate::project::layout::{Layout, NESTED};
use crate::project::settings::Settings;
use crate::workspace::git::paths;

/// Gives a worktree each instruction that the owner has changed since the last start.
pub(super) async fn give(
    checkout: &Project,
    place: &Place,
    settings: &Settings,
    branch: &Branch,
) -> Result<()> {
    let Some(worktree) = &place.worktree else {
        return Ok(());
    };
    let names = names(checkout, settings).await?;
    worktree.change_note(|note| note.provided.extend(names.iter().cloned()))?;
    for name in names {
        let owners = checkout.layout.root.join(&name);
        let given = worktree.given().join(&name);
        let worked = place.project.layout.root.join(&name);
        let was_given = given.exists() && worked.exists();
        if was_given && fs::read(&owners).ok() == fs::read(&given).ok() {
            continue;
        }
        if name != checkout.layout.plan() {
            files::copy_if_different(&owners, &worked)?;
        } else if was_given {
            let plan = ticking::carry_over(&read(&owners)?, &read(&given)?, &read(&worked)?);
            files::replace(&worked, plan)?;
        } else {
            files::copy_if_different(&owners, &worked)?;
            // The branch may have lost an earlier worktree.
            set_items(
                &place.project.layout,
                &items_on(checkout, branch).await?,
                Mark::Done,
            )?;
        }
        files::copy_if_different(&owners, &given)?;
    }
    Ok(())
}

/// Returns the instructions that the checkout has, from its root.
async fn names(checkout: &Project, settings: &Settings) -> Result<BTreeSet<String>> {
    let layout = &checkout.layout;
    let mut names = BTreeSet::from_iter(checkout.scope(settings).control);
    for folder in ["specs", "templates"] {
        let below = files::walk(&layout.root.join(NESTED).join(folder));
        names.extend(below.iter().map(|path| layout.relative(path)));
    }
    // Specs that git tracks are the project's own files.
    let untracked = checkout.repo.git(["ls-files", "-z", "-o", "--", "specs"]);
    names.extend(paths(&untracked.run().await?));
    names.retain(|name| !name.starts_with("../"));
    names.retain(|name| Path::new(name).is_relative() && layout.root.join(name).is_file());
    Ok(names)
}

/// Returns the items that a branch has commits for.
pub async fn items_on(checkout: &Project, branch: &Branch) -> Result<Vec<Part>> {
    let mut items: Vec<Part> = Vec::new();
    for commit in history::between(&checkout.repo, &branch.start, &branch.settled).await? {
        let message = Message::parse(&commit.message);
        match message.undoes {
            Some(_) => items.retain(|item| !message.parts.contains(item)),
            None => items.extend(message.parts),
        }
    }
    Ok(items)
}

/// Returns whether the owner's plan is still the one that a branch was made for.
pub(super) fn is_the_same_work(checkout: &Project, branch: &Branch) -> Result<bool> {
    let Some(worktree) = Worktrees::of(checkout)?.of_branch(&branch.name) else {
        return Ok(true);
    };
    let name = checkout.layout.plan();
    let owners = read(&checkout.layout.root.join(&name))?;
    let given = read(&worktree.given().join(name))?;
    Ok(ticking::is_the_same_work(&owners, &given))
}

/// Brings the owner's plan up to date with a branch that has been merged. `items` are those of its
/// commits. If the work is finished, the rest of what the worker did to its plan comes along.
pub fn take_back(checkout: &Project, branch: &Branch, items: &[Part]) -> Result<()> {
    let worktrees = Worktrees::of(checkout)?;
    if let Some(worktree) = worktrees
        .of_branch(&branch.name)
        .filter(|_| branch.is_finished)
    {
        let name = checkout.layout.plan();
        let owners = checkout.layout.root.join(&name);
        let worked = worktrees.layout_in(&worktree).root.join(&name);
        if owners.exists() && worked.exists() {
            let given = read(&worktree.given().join(&name))?;
            let plan = ticking::carry_over(&read(&owners)?, &given, &read(&worked)?);
            files::rewrite(&owners, &plan)?;
        }
    }
    set_items(&checkout.layout, items, Mark::Done)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Done,
    Open,
}

/// Ticks or reopens items in a plan. Those that it lacks are passed over.
pub fn set_items(layout: &Layout, items: &[Part], mark: Mark) -> Result<()> {
    let path = layout.root.join(layout.plan());
    let before = read(&path)?;
    let mut markdown = before.clone();
    let plan = Plan::parse(&before, &[]);
    for wanted in items {
        let done = mark == Mark::Done;
        if let Some((Part::Item { number, .. }, item)) = plan.find(wanted)
            && item.done != done
        {
            let above = plan.items[..number - 1].iter();
            let earlier = above.filter(|other| other.text == item.text).count();
            markdown = ticking::mark(&markdown, &item.text, earlier, done);
        }
    }
    if markdown == before {
        return Ok(());
    }
    files::rewrite(&path, &markdown)
}

fn read(path: &Path) -> Result<String> {
    Ok(files::read(path)?.unwrap_or_default())
}
