//! `ralph clean`: removes the worktrees and branches whose work has been merged.

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;

use super::session::Session;
use crate::landing::branches::{Branch, Branches};
use crate::project::Project;
use crate::project::settings::Settings;
use crate::recorder::Listener;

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
    let session = Session::open(project, settings, listener).await?;
    let cleaned = clean_in(&session).await;
    session.close(cleaned).await
}

async fn clean_in(session: &Session) -> Result<Vec<Cleaned>> {
    let is_a_dry_run = session.run.settings.dry_run;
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
    for worktree in session.worktrees.all() {
        let is_listed = found
            .iter()
            .any(|one| one.folder.as_ref() == Some(&worktree.top));
        if worktree.note().branch.is_none() && !is_listed {
            if !is_a_dry_run {
                session.worktrees.remove(&worktree).await?;
            }
            let (folder, fate) = (Some(worktree.top), Fate::Spare);
            found.push(Cleaned {
                branch: None,
                folder,
                fate,
            });
        }
    }
    Ok(found)
}

async fn fate_of(session: &Session, branches: &Branches, branch: Branch) -> Result<Fate> {
    let repo = &session.run.project.repo;
    let name = branch.name.clone();
    // A person may have deleted the branch already.
    let Some((branch, tip)) = branches.current(branch).await? else {
        let has_files = session
            .worktrees
            .of_branch(&name)
            .is_some_and(|one| one.top.exists());
        return Ok(if has_files {
            Fate::BranchIsGone
        } else {
            Fate::Merged(None)
        });
    };
    if repo.branch().await? == Some(name.clone()) {
        return Ok(Fate::CheckedOut);
    }
    let was_merged = branch.is_merged && tip == branch.settled;
    if !was_merged && !repo.is_ancestor(&tip, "HEAD").await? {
        return Ok(Fate::Unmerged);
    }
    let uncommitted = session.uncommitted_on(&name).await?;
    Ok(if uncommitted.is_empty() {
        Fate::Merged(None)
    } else {
        Fate::Uncommitted(uncommitted)
    })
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
