//! `ralph merge`: lands a branch of Ralph's on the one that the user has checked out.

use std::rc::Rc;

use anyhow::Result;

use super::change::{Change, Moving, Sequel};
use super::finding::unmerged_branches;
use super::session::{Session, Verdict};
use crate::error::problem;
use crate::landing::Place;
use crate::landing::base::Base;
use crate::landing::branches::{Branch, Kind};
use crate::landing::committing::as_user;
use crate::landing::committing::history::{self, Commit};
use crate::policy::event::{ITEMS, QUEUE};
use crate::policy::state::State;
use crate::policy::suspects::OWN_BRANCH;
use crate::project::Project;
use crate::project::dependencies;
use crate::project::settings::Settings;
use crate::recorder::Listener;
use crate::text;
use crate::workspace::submodules;

const FILES_NAMED: usize = 5;

pub struct Merged {
    pub branch: String,
    pub into: String,
    /// The subjects of the commits that were to land. None has if the check fails.
    pub subjects: Vec<String>,
    pub verdict: Verdict,
    /// Whether the gate has passed all that was to land.
    pub was_judged: bool,
    /// Whether the branch has more work, which is not finished and stays there.
    pub has_more: bool,
    /// The submodules that the work has moved. Their new commits may be on no remote.
    pub submodules: Vec<String>,
    /// The lock files that it has changed, so that the checkout's dependencies are out of date.
    pub lock_files: Vec<String>,
}

/// Merges the branch with this name, or that of the task with this id, or else the latest.
pub async fn merge(
    project: Project,
    settings: Settings,
    listener: Rc<dyn Listener>,
    name: Option<&str>,
) -> Result<Merged> {
    let mut session = Session::open(project, settings, listener).await?;
    let merged = merge_in(&mut session, name).await;
    session.close(merged).await
}

async fn merge_in(session: &mut Session, name: Option<&str>) -> Result<Merged> {
    let project = &session.run.project.clone();
    let (branch, tip) = choose(project, name).await?;
    refuse_if_suspect(&branch, &session.hold.journal.state)?;
    let base = Base::open(&project.repo).await?;
    if base.branch == branch.name {
        let cause = format!("{} is the branch that is checked out", branch.name);
        return Err(problem(cause, "switch to the branch that it is to land on"));
    }
    let from = base.commit().await?;
    let mut commits = Vec::new();
    if !history::is_in_head(&project.repo, &branch.start, &branch.settled).await? {
        commits = history::not_in_head(&project.repo, &branch.start, &branch.settled).await?;
    }
    let has_more = tip != branch.settled || !session.uncommitted_on(&branch.name).await?.is_empty();

    let slot = session.worktrees.open_for_a_look(&from).await?;
    let to = combine(session, &slot, &branch, &commits, &base).await?;
    // If a person has merged the branch already, then only its start lacks the work.
    let without = if to == from { &branch.start } else { &from };
    let changed = project.repo.changed_paths(&[without, &to]).await?;
    let listed = submodules::listed(project.repo.top()).await;
    let is_a_submodule = |path: &&String| listed.contains(&project.repo.seen_from_top(path));
    let is_a_lock_file = |path: &&String| dependencies::is_a_lock_file(path);
    let merged = Merged {
        branch: branch.name.clone(),
        into: base.branch.clone(),
        subjects: commits.iter().map(Commit::subject).collect(),
        verdict: session.check_in(&slot, without).await?,
        was_judged: branch.is_finished || [QUEUE, ITEMS].contains(&&*branch.job),
        has_more,
        submodules: changed.iter().filter(is_a_submodule).cloned().collect(),
        lock_files: changed.iter().filter(is_a_lock_file).cloned().collect(),
    };
    if merged.verdict.is_bad() {
        return Ok(merged);
    }

    let change = Change {
        what: Moving::Branch(base.branch),
        then: Sequel::of_a_merge(project, branch, &to, has_more).await?,
        from,
        to,
    };
    change.make(project, &mut session.hold.journal).await?;
    Ok(merged)
}

async fn choose(project: &Project, name: Option<&str>) -> Result<(Branch, String)> {
    let mut branches = unmerged_branches(project).await?;
    if let Some(name) = name {
        let is_named = |branch: &Branch| {
            let short_name = branch.name.strip_prefix("ralph/");
            branch.name == name || branch.job == name || short_name == Some(name)
        };
        let names: Vec<String> = branches.iter().map(|(one, _)| one.name.clone()).collect();
        branches.retain(|(branch, _)| is_named(branch));
        if branches.is_empty() && !names.is_empty() {
            let cause = format!("Ralph has no branch `{}` to merge", text::excerpt(name));
            let names = text::some_of(names, FILES_NAMED).join(", ");
            return Err(problem(cause, format!("its branches are {names}")));
        }
    }
    let is_ready = |branch: &Branch| {
        branch.settled != branch.start && (branch.kind == Kind::Own || branch.is_finished)
    };
    if let Some(place) = branches.iter().position(|(branch, _)| is_ready(branch)) {
        return Ok(branches.swap_remove(place));
    }
    Err(match branches.first() {
        Some((branch, _)) => problem(
            format!("{} has no finished work to merge", branch.name),
            "run Ralph again to carry it on",
        ),
        None => problem(
            "there is no branch of Ralph's to merge",
            "`ralph --worktree` works on one",
        ),
    })
}

fn refuse_if_suspect(branch: &Branch, state: &State) -> Result<()> {
    let suspects = state.suspects.of(&format!("{OWN_BRANCH}{}", branch.name));
    match suspects.first() {
        Some(suspect) => Err(problem(
            format!("{} has a suspect change: {}", branch.name, suspect.text),
            "look at it with `ralph diff`; then let it stand with `ralph accept`, \
             or have it undone by running again",
        )),
        None => Ok(()),
    }
}

/// Puts a branch's `commits` on the base, which the slot has checked out. Returns the last.
async fn combine(
    session: &Session,
    slot: &Place,
    branch: &Branch,
    commits: &[Commit],
    base: &Base,
) -> Result<String> {
    let repo = &slot.project.repo;
    let (name, settled) = (&branch.name, &branch.settled);
    let from = base.commit().await?;
    let Some(first) = commits.first() else {
        return Ok(from);
    };
    // It may have started from another branch of the user's, whose commits must not come along.
    let starts_on_the_base = base.holds(&first.parents[0]).await?;
    let mut to = settled.clone();
    if !starts_on_the_base || !repo.is_ancestor(&from, settled).await? {
        let is_pushed = history::last_pushed(repo, &branch.start, settled)
            .await?
            .is_some();
        let subject = format!("Merge branch '{name}'");
        let mut command = vec!["cherry-pick", "--keep-redundant-commits"];
        if starts_on_the_base && (is_pushed || commits.iter().any(Commit::is_a_merge)) {
            command = vec!["merge", "-q", "--no-ff", "-m", &subject, settled];
        } else {
            let plain = commits.iter().filter(|commit| !commit.is_a_merge());
            command.extend(plain.map(|commit| commit.id.as_str()));
        }
        if let Some(said) = as_user::combine(repo.top(), &command).await? {
            let files = repo.changed_paths(&["--diff-filter=U"]).await?;
            return Err(conflict(name, &base.branch, files, &said));
        }
        to = repo.git(["rev-parse", "HEAD"]).text().await?;
    }
    if let Some(worktree) = &slot.worktree {
        session.worktrees.fill(worktree, &to).await?;
    }
    Ok(to)
}

fn conflict(branch: &str, base: &str, files: Vec<String>, git_said: &str) -> anyhow::Error {
    if files.is_empty() {
        return anyhow::anyhow!("cannot merge {branch}: {git_said}");
    }
    let files = text::some_of(files, FILES_NAMED).join(", ");
    problem(
        format!("{branch} conflicts with {base} in {files}; nothing was changed"),
        format!(
            "resolve it with `git merge {branch}`; then `ralph merge` checks it, and ticks the plan"
        ),
    )
}
