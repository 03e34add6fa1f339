//! Chooses what of a worktree goes into a commit.
//!
//! Left out are Ralph's own files, what a check or the setup wrote, and new files that no repository
//! should get: those that hold secrets, huge ones, and links to dependencies.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::as_user;
use crate::files::modified;
use crate::landing::JobWork;
use crate::landing::worktrees::Worktree;
use crate::policy::commits::Message;
use crate::policy::masking::holds_secrets;
use crate::project::dependencies::is_a_lock_file;
use crate::wording::{LeftOut, WhyLeftOut};
use crate::workspace::git::{Git, Repo, as_input, as_path, records};
use crate::workspace::snapshot::{MAX_UNTRACKED_BYTES, Workspace, is_link_to_dependencies};
use crate::workspace::submodules;
use crate::{files, text};

/// The file in the worktree's git directory that is written whenever a check has ended there.
const CHECK_NOTE: &str = "ralph-checked";

/// Notes that a check has just ended, to tell the files that it wrote from later work.
pub fn note_check(repo: &Repo) -> Result<()> {
    Ok(std::fs::write(repo.git_dir.join(CHECK_NOTE), "")?)
}

/// Paths are from the top of the worktree. `below` is a submodule's folder, or empty for the top.
pub struct Staging<'a> {
    repo: &'a Repo,
    workspace: &'a Workspace,
    title: &'a str,
    worktree: Option<&'a Worktree>,
    provided: BTreeSet<String>,
}

enum Verdict {
    In,
    /// It stays out, and nobody would expect otherwise.
    Out,
    LeftOut(WhyLeftOut),
}

impl<'a> Staging<'a> {
    pub fn of(work: JobWork<'a>) -> Self {
        let note = work.place.worktree.as_ref().map(|one| one.note());
        Self {
            repo: &work.place.project.repo,
            workspace: work.folder.workspace(),
            title: work.title,
            worktree: work.place.worktree.as_ref(),
            provided: note.unwrap_or_default().provided,
        }
    }

    /// Stages the work, for a commit that is compared with `parent`.
    pub async fn stage_for(&self, parent: &str) -> Result<Vec<LeftOut>> {
        let mut left_out = self.stage().await?;
        left_out.extend(self.unstage_what_stays_out(parent).await?);
        for path in self.worktree.iter().flat_map(|one| one.edited_copies()) {
            let (path, why) = (self.repo.name_of(path), WhyLeftOut::Untracked);
            left_out.push(LeftOut { path, why });
        }
        Ok(left_out)
    }

    /// Stages all that the worker has left uncommitted. What it has left in a submodule gets a
    /// commit there.
    pub async fn stage(&self) -> Result<Vec<LeftOut>> {
        self.stage_in(Path::new("")).await
    }

    async fn stage_in(&self, below: &Path) -> Result<Vec<LeftOut>> {
        let mut left_out = Vec::new();
        for path in submodules::checked_out(&self.repo.top().join(below)).await {
            left_out.extend(Box::pin(self.stage_in(&below.join(&path))).await?);
            self.commit_in_submodule(below, &path).await?;
        }
        self.git(below, &["add", "-u"]).run().await?;
        let mut work = Vec::new();
        for path in self.untracked(below).await? {
            let name = self.repo.name_of(below.join(&path));
            match self.judge_new_file(&name) {
                Verdict::In if self.workspace.is_noise(&name) && !self.is_taken_over(&name) => {}
                Verdict::In => work.push(path),
                Verdict::Out => {}
                Verdict::LeftOut(why) => left_out.push(LeftOut { path: name, why }),
            }
        }
        self.on_paths(below, &["add"], &work).await?;
        Ok(left_out)
    }

    /// Takes out of the index what the worker has staged or committed, and must stay out.
    pub async fn unstage_what_stays_out(&self, parent: &str) -> Result<Vec<LeftOut>> {
        let top = Path::new("");
        let diff = ["diff-index", "--cached", "--name-status", "-z", parent];
        let listing = self.git(top, &diff).run().await?;
        let listing: Vec<&[u8]> = records(&listing).collect();
        let mut paths = Vec::new();
        let mut left_out = Vec::new();
        for [status, path] in listing.as_chunks().0 {
            let name = self.repo.name_of(as_path(path));
            let verdict = match *status {
                b"A" => self.judge_new_file(&name),
                _ => self.judge_any_file(&name),
            };
            match verdict {
                Verdict::In => continue,
                Verdict::Out => {}
                Verdict::LeftOut(why) => left_out.push(LeftOut { path: name, why }),
            }
            paths.push(as_path(path).to_owned());
        }
        self.on_paths(top, &["reset", "-q", parent], &paths).await?;
        Ok(left_out)
    }

    fn judge_any_file(&self, name: &str) -> Verdict {
        if !self.workspace.is_ralphs(name) {
            Verdict::In
        } else if self.workspace.is_noise(name) || self.provided.contains(name) {
            Verdict::Out
        } else {
            Verdict::LeftOut(WhyLeftOut::Instructions)
        }
    }

    fn judge_new_file(&self, name: &str) -> Verdict {
        let on_disk = self.repo.root.join(name);
        let size = on_disk.symlink_metadata().map_or(0, |found| found.len());
        let holds_it = |provided: &String| Path::new(name).starts_with(provided);
        // A lock file that the setup wrote may become work, as one that a check wrote may.
        let is_provided = self.provided.iter().any(holds_it) && !is_a_lock_file(name);
        if is_provided || is_link_to_dependencies(&on_disk) {
            Verdict::Out
        } else if holds_secrets(name) {
            Verdict::LeftOut(WhyLeftOut::Secrets)
        } else if size > MAX_UNTRACKED_BYTES {
            Verdict::LeftOut(WhyLeftOut::Huge)
        } else {
            self.judge_any_file(name)
        }
    }

    /// Returns whether the worker has changed a file that a check made, such as a lock file. It is
    /// then part of the work.
    fn is_taken_over(&self, name: &str) -> bool {
        let Some(checked_at) = modified(&self.repo.git_dir.join(CHECK_NOTE)) else {
            return false;
        };
        let changed_at = modified(&self.repo.root.join(name));
        self.workspace.check_artifacts.contains(name) && changed_at > Some(checked_at)
    }

    /// Stages the files that a check made and the worker has changed since. After one more check,
    /// nothing would show any longer that the worker did.
    pub async fn stage_artifacts_taken_over(&self) -> Result<()> {
        let artifacts = self.workspace.check_artifacts.iter();
        let taken_over = artifacts.filter(|name| !name.ends_with('/') && self.is_taken_over(name));
        let work = taken_over.filter(|name| matches!(self.judge_new_file(name), Verdict::In));
        let mut paths: Vec<PathBuf> = work.map(|name| self.repo.seen_from_top(name)).collect();
        if !paths.is_empty() {
            let untracked = self.untracked(Path::new("")).await?;
            paths.retain(|path| untracked.contains(path));
        }
        self.on_paths(Path::new(""), &["add"], &paths).await
    }

    /// Returns the uncommitted changes that are work, as a person may have left them.
    pub async fn uncommitted_work(&self) -> Result<Vec<String>> {
        let mut names = self.repo.changed_paths(&["HEAD"]).await?;
        names.retain(|name| !self.workspace.is_ralphs(name));
        for path in self.untracked(Path::new("")).await? {
            let name = self.repo.name_of(path);
            if !self.workspace.is_noise(&name) && matches!(self.judge_new_file(&name), Verdict::In)
            {
                names.push(name);
            }
        }
        Ok(names)
    }

    /// Moves the files that are left out of commits into `folder`. Returns whether there were any.
    pub async fn set_aside(&self, folder: &Path) -> Result<bool> {
        self.move_away(&self.stage_for("HEAD").await?, folder)
    }

    /// Moves these files into `folder`, which must be new. Returns whether there were any.
    pub fn move_away(&self, left_out: &[LeftOut], folder: &Path) -> Result<bool> {
        for file in left_out {
            let path = self.repo.seen_from_top(&file.path);
            let on_disk = self.repo.top().join(&path);
            if on_disk.symlink_metadata().is_ok() {
                files::rename(&on_disk, &folder.join(path))?;
            }
        }
        Ok(folder.exists())
    }

    /// Returns the repositories that the index has gained since `parent`, other than submodules.
    pub async fn nested_repositories(&self, parent: &str) -> Result<Vec<String>> {
        let listed = submodules::listed(self.repo.top()).await;
        let is_added = ["--cached", "--diff-filter=A", parent];
        let mut added = self.repo.changed_paths(&is_added).await?;
        added.retain(|path| {
            let metadata = self.repo.root.join(path).symlink_metadata();
            let is_folder = metadata.is_ok_and(|metadata| metadata.is_dir());
            is_folder && !listed.contains(&self.repo.seen_from_top(path))
        });
        Ok(added)
    }

    /// Commits what is staged in a submodule, and keeps its commits within reach.
    async fn commit_in_submodule(&self, below: &Path, path: &Path) -> Result<()> {
        let inside = below.join(path);
        let folder = self.repo.top().join(&inside);
        let git = |args: &[&str]| self.git(&inside, args);
        let mut head = git(&["rev-parse", "HEAD"]).text().await?;
        let tree = git(&["write-tree"]).text().await?;
        if tree != git(&["rev-parse", "HEAD^{tree}"]).text().await? {
            let message = Message::titled(self.title).text();
            head = as_user::keep(&folder, &tree, &[&head], &message).await?;
            git(&["update-ref", "--no-deref", "HEAD", &head])
                .run()
                .await?;
        }
        let is_kept = git(&[
            "for-each-ref",
            "--count=1",
            "--contains",
            &head,
            "refs/ralph/",
        ]);
        let outer = self.repo.top().join(below);
        let recorded = submodules::recorded(&outer, "HEAD", path).await?;
        let name = format!("refs/ralph/work/{}", text::short_id(&head));
        let has_new_commits = git(&["rev-list", "-1", &head, "--not", "--remotes", "--branches"]);
        if recorded.as_ref() == Some(&head) && has_new_commits.text().await?.is_empty() {
            return Ok(());
        }
        if is_kept.text().await?.is_empty() {
            git(&["update-ref", &name, &head]).run().await?;
        }
        // A submodule that was cloned for this worktree goes with it.
        let store = git(&["rev-parse", "--path-format=absolute", "--git-common-dir"]);
        if as_path(&store.run().await?).starts_with(&self.repo.git_dir) {
            let name = format!("HEAD:refs/ralph/submodules/{}", text::short_id(&head));
            let fetch = self
                .repo
                .git(["fetch", "-q", "--no-tags", "--no-write-fetch-head"]);
            fetch.args([&folder]).args([name]).run().await?;
        }
        Ok(())
    }

    async fn untracked(&self, below: &Path) -> Result<Vec<PathBuf>> {
        let list = self.git(below, &["ls-files", "-z", "-o", "--exclude-standard"]);
        let listing = list.run().await?;
        Ok(records(&listing).map(|path| as_path(path).into()).collect())
    }

    async fn on_paths(&self, below: &Path, args: &[&str], paths: &[PathBuf]) -> Result<()> {
        if !paths.is_empty() {
            let git = self.git(below, &["--literal-pathspecs"]).args(args);
            let git = git.args(["--pathspec-from-file=-", "--pathspec-file-nul"]);
            git.input(as_input(paths)).run().await?;
        }
        Ok(())
    }

    /// In a sparse checkout, git would refuse a new file in a folder that is left out.
    fn git(&self, below: &Path, args: &[&str]) -> Git {
        let folder = self.repo.top().join(below);
        Git::at(&folder, ["-c", "core.sparseCheckout=false"]).args(args)
    }
}
