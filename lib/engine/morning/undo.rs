//! `ralph undo` and `ralph redo`: take one item's work out, and open the item again.
//!
//! On a branch of Ralph's, the item's commit is dropped. A commit that others may have, since it is
//! pushed or on the user's branch, is reverted by a new one. Work that was done in place is taken out
//! of the files.

use std::rc::Rc;

use anyhow::Result;

use super::change::{Change, Sequel};
use super::finding::{self, Found, Home};
use super::session::{Session, Verdict};
use crate::engine::folder::Folder;
use crate::engine::ready;
use crate::error::problem;
use crate::landing::Place;
use crate::landing::base::Base;
use crate::landing::branches::{Branch, Kind};
use crate::landing::committing::as_user;
use crate::landing::committing::history::{self, Commit};
use crate::policy::commits::{Message, Part};
use crate::policy::event::RUN;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::recorder::Listener;
use crate::text;
use crate::wording::{Moment, Phrase, ToWorker};
use crate::workspace::snapshot::{TakenOut, Workspace};

const FILES_NAMED: usize = 5;
const MAX_HOOK_BYTES: usize = 600;

pub struct Undone {
    /// All that was opened again. Items that were ticked in one loop go together.
    pub parts: Vec<Part>,
    /// The branch that has changed, unless only the checkout's files have.
    pub branch: Option<String>,
    pub way_back: WayBack,
    pub verdict: Verdict,
}

/// Where the work that was taken out can still be had.
pub enum WayBack {
    /// The commit is under this ref.
    Kept(String),
    /// The commit with this id has reverted it.
    Reverted(String),
    Checkpoint(u64),
}

/// Takes out the work for an item or a task. With a `note`, the worker is told why.
pub async fn undo(
    project: Project,
    settings: Settings,
    listener: Rc<dyn Listener>,
    name: &str,
    note: Option<&str>,
) -> Result<Undone> {
    let mut session = Session::open(project, settings, listener).await?;
    let undone = undo_in(&mut session, name, note).await;
    session.close(undone).await
}

async fn undo_in(session: &mut Session, name: &str, note: Option<&str>) -> Result<Undone> {
    let run = session.run.clone();
    let project = &run.project;
    let Found { parts, home } =
        finding::find(project, &run.settings, &session.hold.journal, name).await?;
    let message = note.map(|note| {
        let work = Message::of_items(parts.clone()).subject;
        run.recorder
            .wording()
            .to_worker(ToWorker::Redo { work: &work, note })
    });
    let mut checkout = Folder::of_checkout(&run, RUN).await?;
    let artifacts = &session.hold.journal.state.check_artifacts;
    checkout
        .workspace
        .inherit_check_artifacts(artifacts)
        .await?;

    let (commit, own, base, from) = match home {
        Home::Files(before, after) => {
            let then = Sequel::Undone {
                own: None,
                parts: parts.clone(),
                message,
            };
            let way_back =
                undo_in_place(session, &checkout.workspace, name, (&before, &after)).await?;
            then.carry_out(project, &mut session.hold.journal).await?;
            let verdict = check_in_place(session, &mut checkout).await?;
            return Ok(Undone {
                parts,
                branch: None,
                way_back,
                verdict,
            });
        }
        Home::OwnBranch(commit, branch, tip) => {
            refuse_if_unsettled(session, &branch).await?;
            (commit, Some(*branch.clone()), branch.name, tip)
        }
        Home::UsersBranch(commit) => {
            let base = Base::open(&project.repo).await?;
            let tip = base.commit().await?;
            (commit, None, base.branch, tip)
        }
    };

    let removal = Removal {
        workspace: &checkout.workspace,
        commit: &commit,
        name,
    };
    let slot = session.worktrees.open_for_a_look(&from).await?;
    let (to, own, way_back) = match own {
        Some(own) if removal.can_drop(&from).await? => removal.drop_from(own, &from).await?,
        own => {
            let to = removal.revert(session, &slot, &from).await?;
            (
                to.clone(),
                own.map(|own| Branch {
                    settled: to.clone(),
                    ..own
                }),
                WayBack::Reverted(to),
            )
        }
    };
    if let Some(worktree) = &slot.worktree {
        session.worktrees.fill(worktree, &to).await?;
    }
    let verdict = session.check_in(&slot, &commit.parents[0]).await?;

    let own = own.map(|own| Branch {
        left_at: Some(to.clone()),
        ..own
    });
    let then = Sequel::Undone {
        own,
        parts: parts.clone(),
        message,
    };
    let change = Change {
        branch: base.clone(),
        from,
        to,
        then,
    };
    change.make(project, &mut session.hold.journal).await?;
    Ok(Undone {
        parts,
        branch: Some(base),
        way_back,
        verdict,
    })
}

async fn refuse_if_unsettled(session: &Session, branch: &Branch) -> Result<()> {
    let name = &branch.name;
    if branch.kind == Kind::Task {
        return Err(problem(
            format!("that task has not landed; its work is only on {name}"),
            format!("to have it start anew, delete that branch with `git branch -D {name}`"),
        ));
    }
    let uncommitted = session.uncommitted_on(name).await?;
    let Some(worktree) = session
        .worktrees
        .of_branch(name)
        .filter(|_| !uncommitted.is_empty())
    else {
        return Ok(());
    };
    let files = text::some_of(uncommitted, FILES_NAMED).join(", ");
    Err(problem(
        format!("the worktree of {name} has uncommitted changes ({files}), so nothing was undone"),
        format!(
            "commit or discard them in {}, or let a run carry them on",
            worktree.top.display()
        ),
    ))
}

/// A commit that is to be taken out.
struct Removal<'a> {
    workspace: &'a Workspace,
    commit: &'a Commit,
    /// The item's number or the task's id, as the user gave it.
    name: &'a str,
}

impl Removal<'_> {
    async fn can_drop(&self, tip: &str) -> Result<bool> {
        let (repo, parent) = (&self.workspace.repo, &self.commit.parents[0]);
        let commits = history::between(repo, parent, tip).await?;
        let has_merges = commits.iter().any(|commit| commit.parents.len() > 1);
        Ok(!has_merges && history::last_pushed(repo, parent, tip).await?.is_none())
    }

    /// Makes the later commits of a branch anew, without this one. Returns the new tip too.
    async fn drop_from(
        &self,
        mut branch: Branch,
        tip: &str,
    ) -> Result<(String, Option<Branch>, WayBack)> {
        let (repo, parent) = (&self.workspace.repo, &self.commit.parents[0]);
        let mut later = Vec::new();
        for mut commit in history::between(repo, &self.commit.id, tip).await? {
            commit.tree = self.out_of(&commit.tree).await?;
            later.push((commit, true));
        }
        let ids = history::restack(repo, parent, &later).await?;
        let settled = later
            .iter()
            .position(|(commit, _)| commit.id == branch.settled);
        branch.settled = settled.map_or(parent, |place| &ids[place]).clone();
        let kept = history::keep(repo, "undone", &branch.name, tip).await?;
        Ok((
            ids.last().unwrap_or(parent).clone(),
            Some(branch),
            WayBack::Kept(kept),
        ))
    }

    /// Makes the commit that reverts this one, in a slot that has `tip` checked out.
    async fn revert(&self, session: &Session, slot: &Place, tip: &str) -> Result<String> {
        let repo = &slot.project.repo;
        let tree = self.out_of(&repo.tree_of(tip).await?).await?;
        let folder = ready::open(&session.run, RUN, slot).await?;
        repo.git(["read-tree", "-u", "--reset", &tree])
            .run()
            .await?;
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

async fn take_out(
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

async fn undo_in_place(
    session: &Session,
    workspace: &Workspace,
    name: &str,
    work: (&str, &str),
) -> Result<WayBack> {
    let present = workspace.snapshot().await?;
    let wanted = take_out(workspace, name, work, &present).await?;
    let label = session.run.recorder.phrase(Phrase::Checkpoint {
        task: None,
        moment: Moment::BeforeUndo(name),
    });
    let checkpoints = session.run.checkpoints(&workspace.repo).await?;
    let checkpoint = checkpoints
        .save(&workspace.exact(&present).await?, &label)
        .await?;
    let changes = workspace.changes(&present, &wanted).await?;
    workspace.restore(&wanted, &changes).await?;
    Ok(WayBack::Checkpoint(checkpoint))
}

async fn check_in_place(session: &Session, checkout: &mut Folder) -> Result<Verdict> {
    if session.run.settings.verify.is_empty() {
        return Ok(Verdict::NoCheck);
    }
    let (check, _) = session.check(checkout).await?;
    Ok(match check.passed() {
        true => Verdict::Passes(check),
        false => Verdict::Fails(check),
    })
}
