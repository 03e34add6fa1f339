//! Keeps a job's unfinished work on the forge, for a machine that carries on after this one.
//!
//! The work is one commit on top of the pull request's branch, and is made anew after each loop.
//! The ref that keeps these commits points at a chain, so that it is never pushed by force:
//!
//! ```text
//! link 2 ──▶ link 1          the ref is at the latest link
//!   │          │
//! work 2     work 1          the record names the latest work
//!   └──────────┴──▶ branch
//! ```

use anyhow::Result;

use super::{Case, Desk};
use crate::forge::{Patience, Pushed};
use crate::landing::JobWork;
use crate::landing::committing::Committer;
use crate::policy::commits::Message;
use crate::workspace::git::Repo;

const MESSAGE_OF_A_LINK: &str = "Keep unfinished work";

/// Pushes the files of a worktree as they are, and leaves the worktree alone.
pub(super) async fn push_a_copy(
    desk: &Desk,
    case: &Case,
    work: JobWork<'_>,
    fork_point: &str,
) -> Result<()> {
    let repo = &work.place.project.repo;
    // Conflicts that are not resolved yet must not pass for work.
    let Some(branch) = repo.branch().await?.filter(|_| !repo.is_merging()) else {
        return Ok(());
    };
    let committer = Committer::open(work, &branch).await?;
    let on = committer.last_fixed_commit(fork_point).await?;
    let lacks_the_base = !repo.is_ancestor(fork_point, &on).await?;
    let message = Message::unfinished(work.title);
    let merges = lacks_the_base.then_some(fork_point);
    let commit = committer.copy(&on, merges, &message).await?;
    if commit == on {
        case.change(|record| record.unfinished = None);
        return Ok(());
    }
    push(desk, repo, case, &commit).await
}

/// Pushes a commit as the case's unfinished work.
pub(super) async fn push(desk: &Desk, repo: &Repo, case: &Case, commit: &str) -> Result<()> {
    let (remote, name) = (&desk.origin.remote, case.ref_of_unfinished_work());
    let tree = repo.tree_of(commit).await?;
    let mut last_link = repo.commit_of(&name).await?;
    loop {
        let mut make = repo.git(["commit-tree", "--no-gpg-sign", &tree, "-p", commit]);
        make = make.args(last_link.iter().flat_map(|last| ["-p", last]));
        let link = make
            .args(["-m", MESSAGE_OF_A_LINK])
            .as_ralph()
            .text()
            .await?;
        if remote.push_ref(&link, &name).await? == Pushed::Yes {
            repo.git(["update-ref", &name, &link]).run().await?;
            case.change(|record| record.unfinished = Some(commit.to_owned()));
            return Ok(());
        }
        let known = std::mem::replace(&mut last_link, remote.fetch_ref(&name).await?);
        anyhow::ensure!(known != last_link, "`origin` does not take {name}");
    }
}

/// Fetches the unfinished work that the record names, and returns its commit.
pub(super) async fn fetch(desk: &Desk, repo: &Repo, case: &Case) -> Result<Option<String>> {
    let Some(commit) = case.record().unfinished else {
        return Ok(None);
    };
    let name = case.ref_of_unfinished_work();
    let Some(link) = desk.origin.remote.fetch_ref(&name).await? else {
        return Ok(None);
    };
    let is_an_id = commit.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_kept = is_an_id && repo.has(&commit).await? && repo.is_ancestor(&commit, &link).await?;
    Ok(is_kept.then_some(commit))
}

/// Forgets the unfinished work, which the branch has by now. A ref that stays does no harm.
pub(super) async fn discard(desk: &Desk, case: &Case) {
    if case.record().unfinished.is_some() {
        case.change(|record| record.unfinished = None);
        let name = case.ref_of_unfinished_work();
        let delete = async || desk.origin.remote.push_ref("", &name).await;
        let _ = Patience::NONE.with(delete).await;
    }
}
