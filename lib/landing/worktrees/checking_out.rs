//! Makes a folder a worktree with the files of a commit, whatever state it is in.
//!
//! A submodule becomes a worktree of the user's own copy of that submodule. So it needs no network,
//! and a commit that is made in it outlasts the folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tokio::sync::Mutex;

use super::worktree::{clear_stale_locks, git_dir_of};
use crate::folders;
use crate::landing::base::UNFINISHED_MARKS;
use crate::wording::Notice;
use crate::workspace::git::{Git, as_path, literal_pattern};
use crate::workspace::submodules;

/// Returns whether git knows a folder as a worktree.
pub(super) async fn is_attached(folder: &Path) -> Result<bool> {
    Ok(folder.join(".git").exists() && Git::at(folder, ["rev-parse", "HEAD"]).succeeds().await?)
}

/// Checks out `commit` of the repository at `source` in `folder`, with its submodules. The files
/// that git ignores stay, and so do those `to_keep`. Returns what could not be done.
pub(super) async fn check_out(
    source: &Path,
    folder: &Path,
    commit: &str,
    to_keep: &[PathBuf],
    git_admin: &Mutex<()>,
) -> Result<Vec<Notice>> {
    if is_attached(folder).await? && !has_unfinished_operation(folder).await? {
        clear_stale_locks(folder).await;
    } else {
        let _admin = git_admin.lock().await;
        attach(source, folder, commit).await?;
    }
    let git = |args: &[&str]| Git::at(folder, args);
    git(&["update-ref", "--no-deref", "HEAD", commit])
        .run()
        .await?;
    // This learns which files are right already. They keep their times, which build caches go by.
    git(&["reset", "-q", "--mixed"]).run().await?;
    git(&["reset", "-q", "--hard"]).run().await?;
    let keep = |path: &PathBuf| format!("--exclude=/{}", literal_pattern(&path.to_string_lossy()));
    let clean = git(&["clean", "-q", "-ffd"]).args(to_keep.iter().map(keep));
    clean.run().await?;

    let mut notices = Vec::new();
    for path in submodules::listed(folder).await {
        let (theirs, ours) = (source.join(&path), folder.join(&path));
        // A sparse checkout may leave it out.
        let recorded = submodules::recorded(folder, commit, &path).await?;
        let Some(commit) = recorded.filter(|_| ours.is_dir()) else {
            continue;
        };
        let has_it = Git::at(&theirs, ["cat-file", "-e", &commit]);
        if submodules::is_checked_out(&theirs) && has_it.succeeds().await? {
            notices.extend(Box::pin(check_out(&theirs, &ours, &commit, &[], git_admin)).await?);
        } else {
            let _admin = git_admin.lock().await;
            notices.extend(clone_submodule(source, folder, &path).await);
        }
    }
    Ok(notices)
}

async fn has_unfinished_operation(folder: &Path) -> Result<bool> {
    let git_dir = git_dir_of(folder).await?;
    let mut marks = UNFINISHED_MARKS.iter().chain(&["sequencer", "BISECT_LOG"]);
    Ok(marks.any(|mark| git_dir.join(mark).exists()))
}

/// Has git know `folder` as a worktree. Git adds only empty folders, so another stands in for it.
async fn attach(source: &Path, folder: &Path, commit: &str) -> Result<()> {
    detach(source, folder).await?;
    folders::create(folder)?;
    let stand_in = folder.join(".ralph-tmp").join(folders::name_of(folder));
    let _ = fs::remove_dir_all(&stand_in);
    let git = || {
        Git::at(
            source,
            ["-c", "worktree.useRelativePaths=false", "worktree"],
        )
    };
    let add = git().args(["add", "-q", "--detach", "--no-checkout"]);
    add.args([&stand_in]).args([commit]).run().await?;
    fs::rename(stand_in.join(".git"), folder.join(".git"))?;
    fs::remove_dir_all(folder.join(".ralph-tmp"))?;
    git().args(["repair"]).args([folder]).run().await?;
    Ok(())
}

/// Has the repository at `source`, and its submodules, forget the worktrees in `folder`. The files
/// stay. `git worktree prune` would also forget those of the user's that are out of reach.
pub(super) async fn detach(source: &Path, folder: &Path) -> Result<()> {
    for path in submodules::listed(folder).await {
        let (theirs, ours) = (source.join(&path), folder.join(&path));
        if submodules::is_checked_out(&theirs) {
            Box::pin(detach(&theirs, &ours)).await?;
        } else if ours.is_dir() {
            // It was cloned, and its repository goes with the worktree's git directory.
            fs::remove_dir_all(&ours)?;
        }
    }
    let common = Git::at(source, ["rev-parse", "--git-common-dir"]).run();
    let common = source.join(as_path(common.await?.trim_ascii_end()));
    let real_folder = match (folder.parent().map(Path::canonicalize), folder.file_name()) {
        (Some(Ok(parent)), Some(name)) => parent.join(name),
        _ => folder.to_owned(),
    };
    // A folder that has been parked has no such file.
    let _ = fs::remove_file(folder.join(".git"));
    for record in folders::children(&common.join("worktrees")) {
        let place = fs::read(record.join("gitdir")).unwrap_or_default();
        if as_path(place.trim_ascii_end()).starts_with(&real_folder) {
            fs::remove_dir_all(record)?;
        }
    }
    Ok(())
}

/// Gets a submodule from its remote, since the user's checkout lacks it.
async fn clone_submodule(source: &Path, folder: &Path, path: &Path) -> Option<Notice> {
    // A relative address starts from the checkout. If this fails, the next command says why.
    let register = Git::at(source, ["submodule", "init", "-q", "--"]);
    let _ = register.args([path]).run().await;
    let update = ["submodule", "update", "-q", "--init", "--recursive", "-f"];
    let update = Git::at(folder, update).args(["--"]).args([path]);
    let error = update.run().await.err()?;
    Some(Notice::SubmoduleMissing {
        path: path.display().to_string(),
        cause: error.to_string(),
    })
}

/// Moves each submodule to the commit that the index has for it, if it is still at the one that
/// `before` had. One that git cannot move without loss stays, and `git status` shows that.
pub async fn follow_submodules(top: &Path, before: &str) -> Result<()> {
    for path in submodules::checked_out(top).await {
        let folder = top.join(&path);
        let git = |args: &[&str]| Git::at(&folder, args);
        let entry = format!(":0:{}", path.display());
        let wanted = Git::at(top, ["rev-parse", "-q", "--verify", &entry]);
        let wanted = wanted.answer().await?;
        let head = git(&["rev-parse", "HEAD"]).answer().await?;
        let was_in_step = head == submodules::recorded(top, before, &path).await?;
        if let (Some(head), Some(wanted)) = (head, wanted)
            && was_in_step
            && head != wanted
        {
            let is_ahead = git(&["merge-base", "--is-ancestor", &head, &wanted]);
            let go = match is_ahead.succeeds().await? {
                true => git(&["merge", "--ff-only", "--no-autostash"]),
                false => git(&["checkout", "--detach"]),
            };
            go.args(["-q", "--no-overwrite-ignore", &wanted])
                .succeeds()
                .await?;
            Box::pin(follow_submodules(&folder, &head)).await?;
        }
    }
    Ok(())
}
