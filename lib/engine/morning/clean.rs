//! `ralph clean`: removes the worktrees and branches whose work has been merged.

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;

use super::by_hand::take_in_merges;
use super::session::Session;
use crate::landing::branches::{Branch, Branches};
use crate::landing::committing::history;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::recorder::Listener;
use crate::workspace::git::{Git, Repo};

/// A worktree, a branch, or a branch with its worktree.
pub struct Cleaned {
    pub branch: Option<String>,
    pub folder: Option<PathBuf>,
    pub fate: Fate,
}

pub enum Fate {
    /// Its work has been merged. Any files that no commit holds have been moved to this folder.
    Merged(Option<PathBuf>),
    /// It held only dependencies and build caches.
    Spare,
    /// It is kept, for its commits.
    Unmerged,
    /// It is kept, for these uncommitted files.
    Uncommitted(Vec<String>),
    /// It is kept, since its branch is gone and nothing shows what of it was merged.
    BranchIsGone,
    CheckedOut,
}

/// Removes what is finished, unless the settings ask for a dry run. Returns all that it has found.
pub async fn clean(
    project: Project,
    settings: Settings,
    listener: Rc<dyn Listener>,
) -> Result<Vec<Cleaned>> {
    let mut session = Session::open(project, settings, listener).await?;
    let cleaned = clean_in(&mut session).await;
    session.close(cleaned).await
}

async fn clean_in(session: &mut Session) -> Result<Vec<Cleaned>> {
    let is_a_dry_run = session.run.settings.dry_run;
    if !is_a_dry_run {
        take_in_merges(&session.run.project, &mut session.hold.journal).await?;
    }
    // These go first, since one that was being removed when Ralph died still holds its branch.
    let spares = remove_spares(session).await?;
    let branches = Branches::of(&session.run.project.repo);
    let mut found = Vec::new();
    for branch in branches.all() {
        let name = branch.name.clone();
        let worktree = session.worktrees.of_branch(&name);
        let mut fate = fate_of(session, &branches, branch).await?;
        if matches!(fate, Fate::Merged(_)) && !is_a_dry_run {
            fate = Fate::Merged(remove(session, &branches, &name).await?);
        }
        let (branch, folder) = (Some(name), worktree.map(|worktree| worktree.top));
        found.push(Cleaned {
            branch,
            folder,
            fate,
        });
    }
    found.extend(spares);
    Ok(found)
}

/// Removes the worktrees that hold no work.
async fn remove_spares(session: &Session) -> Result<Vec<Cleaned>> {
    let mut spares = Vec::new();
    for worktree in session.worktrees.all() {
        if worktree.note().branch.is_some() {
            continue;
        }
        if !session.run.settings.dry_run {
            session.worktrees.remove(&worktree).await?;
        }
        spares.push(Cleaned {
            branch: None,
            folder: Some(worktree.top),
            fate: Fate::Spare,
        });
    }
    Ok(spares)
}

async fn fate_of(session: &Session, branches: &Branches, branch: Branch) -> Result<Fate> {
    let repo = &session.run.project.repo;
    let name = branch.name.clone();
    // A person may have deleted the branch already.
    let Some((branch, tip)) = branches.current(branch).await? else {
        return Ok(if session.worktree_with_files(&name).is_some() {
            Fate::BranchIsGone
        } else {
            Fate::Merged(None)
        });
    };
    if repo.branch().await? == Some(name.clone()) {
        return Ok(Fate::CheckedOut);
    }
    if !has_landed(repo, &branch, &tip).await? || has_other_commits(session, &name, &tip).await? {
        return Ok(Fate::Unmerged);
    }
    let uncommitted = session.uncommitted_on(&name).await?;
    Ok(if uncommitted.is_empty() {
        Fate::Merged(None)
    } else {
        Fate::Uncommitted(uncommitted)
    })
}

/// Returns whether all of a branch's work is on another one. The one that it was merged into may
/// have been deleted or reset since.
async fn has_landed(repo: &Repo, branch: &Branch, tip: &str) -> Result<bool> {
    if let Some(commit) = branch.merged_as.as_ref().filter(|_| tip == branch.settled)
        && history::is_on_a_branch(repo, commit, &branch.name).await?
    {
        return Ok(true);
    }
    match repo.git(["merge-base", "HEAD", tip]).answer().await? {
        Some(fork_point) => history::is_in_head(repo, &fork_point, tip).await,
        None => Ok(false),
    }
}

/// Returns whether a person has left the branch in its worktree, and has made commits there.
async fn has_other_commits(session: &Session, name: &str, tip: &str) -> Result<bool> {
    let Some(worktree) = session.worktree_with_files(name) else {
        return Ok(false);
    };
    let others = ["rev-list", "-1", "HEAD", "--not", tip, "--branches"];
    Ok(!Git::at(&worktree.top, others).text().await?.is_empty())
}

async fn remove(session: &Session, branches: &Branches, name: &str) -> Result<Option<PathBuf>> {
    let mut kept_in = None;
    if let Some(worktree) = session.worktrees.of_branch(name) {
        if worktree.top.exists() {
            let aside = session.worktrees.folder_for_left_out_files(name);
            let look = session.look_into(&worktree).await?;
            kept_in = look.staging().set_aside(&aside).await?.then_some(aside);
        }
        session.worktrees.remove(&worktree).await?;
    }
    branches.delete(name).await?;
    Ok(kept_in)
}
