//! Makes the commits that take an earlier one out of a branch.

use anyhow::Result;

use super::session::Session;
use crate::engine::ready;
use crate::error::problem;
use crate::landing::Place;
use crate::landing::committing::as_user;
use crate::landing::committing::history::{self, Commit, Restacked};
use crate::policy::commits::Message;
use crate::policy::event::RUN;
use crate::text;
use crate::workspace::snapshot::{TakenOut, Workspace};

const FILES_NAMED: usize = 5;
const MAX_HOOK_BYTES: usize = 600;

/// A commit that is to be taken out of the branch that ends at `tip`.
pub(super) struct Removal<'a> {
    pub workspace: &'a Workspace,
    pub commit: &'a Commit,
    pub tip: &'a str,
    /// The item's number or the task's id, as the user gave it.
    pub name: &'a str,
}

/// A branch from which a commit has been dropped.
pub(super) struct Dropped {
    pub tip: String,
    pub settled: String,
}

impl Removal<'_> {
    pub async fn can_drop(&self) -> Result<bool> {
        let (repo, parent) = (&self.workspace.repo, &self.commit.parents[0]);
        let commits = history::between(repo, parent, self.tip).await?;
        let has_merges = commits.iter().any(Commit::is_a_merge);
        let pushed = history::last_pushed(repo, parent, self.tip).await?;
        Ok(!has_merges && pushed.is_none())
    }

    /// Makes the later commits anew, without this one. `settled` is the last that is fit for review.
    pub async fn drop(&self, settled: &str) -> Result<Dropped> {
        let (repo, parent) = (&self.workspace.repo, &self.commit.parents[0]);
        let mut later = Vec::new();
        for mut commit in history::between(repo, &self.commit.id, self.tip).await? {
            commit.tree = self.out_of(&commit.tree).await?;
            let is_changed = true;
            later.push(Restacked { commit, is_changed });
        }
        let ids = history::restack(repo, parent, &later).await?;
        let place = later.iter().position(|one| one.commit.id == settled);
        Ok(Dropped {
            tip: ids.last().unwrap_or(parent).clone(),
            settled: place.map_or(parent, |place| &ids[place]).clone(),
        })
    }

    /// Makes the commit that reverts this one, in a slot that has the tip checked out.
    pub async fn revert(&self, session: &Session, slot: &Place) -> Result<String> {
        let repo = &slot.project.repo;
        let tree = self.out_of(&repo.tree_of(self.tip).await?).await?;
        let folder = ready::open(&session.run, RUN, slot).await?;
        let check_out = repo.git(["read-tree", "-u", "--reset", &tree]);
        check_out.run().await?;
        let reverted = Message::parse(&self.commit.message);
        let message = Message {
            subject: format!("Revert \"{}\"", reverted.subject),
            undoes: Some(self.commit.id.clone()),
            ..reverted
        };
        if let Some(said) = as_user::commit(repo, &folder, Some(&message.text())).await? {
            let said = text::line(&said, MAX_HOOK_BYTES);
            let cause = format!("a git hook refuses the revert, so nothing was undone: {said}");
            return Err(problem(cause, "revert the commit by hand"));
        }
        repo.git(["rev-parse", "HEAD"]).text().await
    }

    async fn out_of(&self, tree: &str) -> Result<String> {
        let work = (self.commit.parents[0].as_str(), self.commit.tree.as_str());
        take_out(self.workspace, self.name, work, tree).await
    }
}

/// Returns `tree` without the work between two others, or refuses.
pub(super) async fn take_out(
    workspace: &Workspace,
    name: &str,
    (before, after): (&str, &str),
    tree: &str,
) -> Result<String> {
    match workspace.take_out(before, after, tree).await? {
        TakenOut::Tree(tree) => Ok(tree),
        TakenOut::Entangled(files) => {
            let files = text::some_of(files, FILES_NAMED).join(", ");
            let name = text::excerpt(name);
            Err(problem(
                format!(
                    "later work has changed the lines of `{name}` in {files}; nothing was undone"
                ),
                "undo the later items first, or have the worker take it out: `ralph steer \"…\"`",
            ))
        }
    }
}
