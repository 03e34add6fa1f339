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
use crate::landing::branches::{Branch, Branches};
use crate::landing::committing::history;
use crate::landing::worktrees::Worktrees;
use crate::policy::commits::{Message, Part};
use crate::policy::plan::ticking::{self, Mark};
use crate::project::Project;
use crate::project::layout::NESTED;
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
        if name != checkout.layout.plan_in_use(settings) {
            files::copy_if_different(&owners, &worked)?;
        } else if was_given {
            let plan = ticking::carry_over(&read(&owners)?, &read(&given)?, &read(&worked)?);
            files::replace(&worked, plan)?;
        } else {
            files::copy_if_different(&owners, &worked)?;
            // The branch may have lost an earlier worktree.
            let items = items_on(checkout, branch).await?;
            place.project.layout.mark_items(&name, &items, Mark::Done)?;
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
    let untracked = checkout
        .repo
        .git(["--literal-pathspecs", "ls-files", "-z", "-o"]);
    let untracked = untracked.args(["--", "specs"]);
    let untracked = untracked.args(layout.specs_of_the_plan(settings));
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

/// The same, with the commits that the branch has gained since Ralph last noted where it stands.
pub async fn items_so_far(checkout: &Project, branch: &Branch) -> Result<Vec<Part>> {
    let current = Branches::of(&checkout.repo).current(branch.clone()).await?;
    items_on(checkout, current.as_ref().map_or(branch, |(now, _)| now)).await
}

/// Returns whether the owner's plan is still the one that a branch was made for.
pub(super) fn is_the_same_work(checkout: &Project, branch: &Branch) -> Result<bool> {
    let Some(worktree) = Worktrees::of(checkout)?.of_branch(&branch.name) else {
        return Ok(true);
    };
    let name = checkout.layout.plan_or_own(branch.plan.as_deref());
    let owners = read(&checkout.layout.root.join(&name))?;
    let given = read(&worktree.given().join(name))?;
    Ok(ticking::is_the_same_work(&owners, &given))
}

/// Brings the owner's plan up to date with a branch that has been merged. `items` are those of its
/// commits. If the work is finished, the rest of what the worker did to its plan comes along.
pub fn take_back(checkout: &Project, branch: &Branch, items: &[Part]) -> Result<()> {
    let name = checkout.layout.plan_or_own(branch.plan.as_deref());
    let owners = checkout.layout.root.join(&name);
    let plan = plan_with_the_work(checkout, branch)?;
    if plan != read(&owners)? {
        files::rewrite(&owners, &plan)?;
    }
    checkout.layout.mark_items(&name, items, Mark::Done)
}

/// Returns the owner's plan with what the worker has done to its own copy, if its work is finished.
pub fn plan_with_the_work(checkout: &Project, branch: &Branch) -> Result<String> {
    let name = checkout.layout.plan_or_own(branch.plan.as_deref());
    let owners = checkout.layout.root.join(&name);
    let worktrees = Worktrees::of(checkout)?;
    if let Some(worktree) = worktrees
        .of_branch(&branch.name)
        .filter(|_| branch.is_finished)
    {
        let worked = worktrees.layout_in(&worktree).root.join(&name);
        if owners.exists() && worked.exists() {
            let given = read(&worktree.given().join(&name))?;
            return Ok(ticking::carry_over(
                &read(&owners)?,
                &given,
                &read(&worked)?,
            ));
        }
    }
    read(&owners)
}

fn read(path: &Path) -> Result<String> {
    Ok(files::read(path)?.unwrap_or_default())
}
