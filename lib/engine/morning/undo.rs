//! `ralph undo` and `ralph redo`: take one item's work out, and open the item again.
//!
//! On a branch of Ralph's, the item's commit is dropped. A commit that others may have, since it is
//! pushed or on the user's branch, is reverted by a new one. Work that was done in place is taken out
//! of the files.

use std::rc::Rc;

use anyhow::Result;

use super::by_hand::take_in_merges;
use super::change::{Change, Moving, Sequel};
use super::finding::{self, Found, Home};
use super::removal::{Removal, take_out};
use super::session::{Session, Verdict};
use crate::engine::folder::Folder;
use crate::error::problem;
use crate::landing::base::Base;
use crate::landing::branches::{Branch, Kind};
use crate::landing::committing::history::{self, Commit};
use crate::policy::commits::{Message, Part};
use crate::policy::event::RUN;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::recorder::Listener;
use crate::text;
use crate::wording::{Moment, Phrase, ToWorker};

const FILES_NAMED: usize = 5;

pub struct Undone {
    /// All that was opened again. Items that were ticked in one loop go together.
    pub parts: Vec<Part>,
    /// The branch that has changed, unless only the checkout's files have.
    pub branch: Option<String>,
    /// The plan of the items, unless that is Ralph's own.
    pub plan: Option<String>,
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
    take_in_merges(project, &mut session.hold.journal).await?;
    let Found { parts, home } =
        finding::find(project, &run.settings, &session.hold.journal, name).await?;
    let message = note.map(|note| {
        let work = Message::of_items(parts.clone()).subject;
        let wording = run.recorder.wording();
        wording.to_worker(ToWorker::Redo { work: &work, note })
    });
    let mut checkout = Folder::of_checkout(&run, RUN).await?;
    let artifacts = &session.hold.journal.state.check_artifacts;
    let workspace = &mut checkout.workspace;
    workspace.inherit_check_artifacts(artifacts).await?;

    let undoing = Undoing {
        session,
        checkout,
        name,
        parts,
        message,
    };
    match home {
        Home::Files(before, after) => undoing.in_the_files(&before, &after).await,
        Home::OwnBranch(commit, branch, tip) => undoing.on_own_branch(&commit, *branch, tip).await,
        Home::UsersBranch(commit) => undoing.on_users_branch(&commit).await,
    }
}

/// An undo that is under way.
struct Undoing<'a> {
    session: &'a mut Session,
    checkout: Folder,
    /// The item's number or the task's id, as the user gave it.
    name: &'a str,
    parts: Vec<Part>,
    /// What the worker is told.
    message: Option<String>,
}

impl Undoing<'_> {
    async fn in_the_files(mut self, before: &str, after: &str) -> Result<Undone> {
        let (run, workspace) = (&self.session.run, &self.checkout.workspace);
        let from = workspace.snapshot().await?;
        let to = take_out(workspace, self.name, (before, after), &from).await?;
        let label = run.recorder.phrase(Phrase::Checkpoint {
            task: None,
            moment: Moment::BeforeUndo(self.name),
        });
        let checkpoints = run.checkpoints(&workspace.repo).await?;
        let exact = workspace.exact(&from).await?;
        let checkpoint = checkpoints.save(&exact, &label).await?;

        self.make(Moving::Files, from, to, None).await?;
        Ok(Undone {
            verdict: check_in_place(self.session, &mut self.checkout).await?,
            parts: self.parts,
            branch: None,
            plan: self.session.run.settings.plan.clone(),
            way_back: WayBack::Checkpoint(checkpoint),
        })
    }

    async fn on_own_branch(
        mut self,
        commit: &Commit,
        mut own: Branch,
        tip: String,
    ) -> Result<Undone> {
        refuse_if_unsettled(self.session, &own).await?;
        let removal = self.removal(commit, &tip);
        let name = own.name.clone();
        if !removal.can_drop().await? {
            return self.revert(commit, name, tip, Some(own)).await;
        }
        let dropped = removal.drop(&own.settled).await?;
        let repo = &self.session.run.project.repo;
        let way_back = WayBack::Kept(history::keep(repo, "undone", &name, &tip).await?);
        let slot = self.session.worktrees.open_for_a_look(&dropped.tip).await?;
        let verdict = self.session.check_in(&slot, &commit.parents[0]).await?;

        own.settled = dropped.settled;
        own.left_at = Some(dropped.tip.clone());
        let what = Moving::Branch(name.clone());
        self.make(what, tip, dropped.tip, Some(own)).await?;
        Ok(self.ended_on(name, way_back, verdict))
    }

    async fn on_users_branch(self, commit: &Commit) -> Result<Undone> {
        let project = &self.session.run.project;
        // The worker would find the item's code on that branch, and tick it with no work.
        if let Some(waiting) = finding::branch_built_on(project, &self.parts).await? {
            return Err(problem(
                format!("{waiting} has more work that builds on this; nothing was undone"),
                "let a run finish that branch, merge it, and undo the item then",
            ));
        }
        let base = Base::open(&project.repo).await?;
        let tip = base.commit().await?;
        self.revert(commit, base.branch, tip, None).await
    }

    /// Adds a commit to `branch` that reverts this one. `own` is that branch, if it is Ralph's.
    async fn revert(
        mut self,
        commit: &Commit,
        branch: String,
        tip: String,
        mut own: Option<Branch>,
    ) -> Result<Undone> {
        let worktrees = &self.session.worktrees;
        let slot = worktrees.open_for_a_look(&tip).await?;
        let removal = self.removal(commit, &tip);
        let to = removal.revert(self.session, &slot).await?;
        if let Some(worktree) = &slot.worktree {
            worktrees.fill(worktree, &to).await?;
        }
        let verdict = self.session.check_in(&slot, &commit.parents[0]).await?;

        if let Some(own) = &mut own {
            own.settled.clone_from(&to);
            own.left_at = Some(to.clone());
        }
        let what = Moving::Branch(branch.clone());
        self.make(what, tip, to.clone(), own).await?;
        Ok(self.ended_on(branch, WayBack::Reverted(to), verdict))
    }

    fn removal<'a>(&'a self, commit: &'a Commit, tip: &'a str) -> Removal<'a> {
        Removal {
            workspace: &self.checkout.workspace,
            commit,
            tip,
            name: self.name,
        }
    }

    async fn make(
        &mut self,
        what: Moving,
        from: String,
        to: String,
        own: Option<Branch>,
    ) -> Result<()> {
        let then = Sequel::Undone {
            own,
            parts: self.parts.clone(),
            plan: self.session.run.settings.plan.clone(),
            message: self.message.take(),
        };
        let change = Change {
            what,
            from,
            to,
            then,
        };
        let Session { run, hold, .. } = self.session;
        change.make(&run.project, &mut hold.journal).await
    }

    fn ended_on(self, branch: String, way_back: WayBack, verdict: Verdict) -> Undone {
        Undone {
            plan: self.session.run.settings.plan.clone(),
            parts: self.parts,
            branch: Some(branch),
            way_back,
            verdict,
        }
    }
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
