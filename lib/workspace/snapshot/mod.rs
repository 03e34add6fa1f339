//! Snapshots of the project's files as git trees.
//!
//! A private index does the work, so the user's index, branch and hooks are never touched.
//!
//! A snapshot holds the whole repository: the rest of a monorepo, and the files of submodules in
//! place of their commits. Git's commands run at the repository's top. The paths that callers give
//! and get are from the project's root, so some of them start with `../`.

mod changes;
mod editing;
mod exact;
mod listing;
mod opening;
mod taking_out;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use globset::GlobSet;

pub(crate) use self::changes::Change;
pub(crate) use self::editing::Edit;
pub(crate) use self::exact::Exact;
use self::exact::Irregularities;
pub(crate) use self::listing::MAX_UNTRACKED_BYTES;
pub(crate) use self::listing::is_link_to_dependencies;
pub(crate) use self::taking_out::TakenOut;
use super::git::{Git, Repo, as_input, paths};
use crate::globs::glob_set;
use crate::text::re;
use crate::{files, folders};

/// Matches what Ralph keeps for another project of the repository, which may have a run too.
const OF_ANOTHER_PROJECT: &str =
    r"^\.\./(?:.*/)?(?:\.ralph/.*|tasks/queue\.md|CONTEXT\.md|PROGRESS\.md|@fix_plan\.md)$";

/// What a snapshot takes in or leaves out, apart from what git would. Paths are from the root.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The globs of Ralph's own files, which are in no snapshot.
    pub generated: Vec<String>,
    /// The prompt, the plan and the like. They are in every snapshot, but are not the work.
    pub control: Vec<String>,
    /// The `protect` globs. Their files are in a snapshot even if git ignores them.
    pub protect: Vec<String>,
}

pub struct Workspace {
    pub repo: Repo,
    /// The files that checks wrote, and the folders, which end in `/`. They are not the work.
    pub check_artifacts: BTreeSet<String>,
    /// The files that are in a snapshot even if git ignores them.
    pub kept: Vec<String>,
    scope: Scope,
    generated: GlobSet,
    index: PathBuf,
    /// The submodules whose files a snapshot holds, from the top.
    submodules: Vec<PathBuf>,
    irregularities: RefCell<Irregularities>,
}

impl Workspace {
    /// Opens a workspace whose private index goes in the folder `scratch`.
    pub async fn open(repo: Repo, scope: Scope, scratch: &Path) -> Result<Self> {
        let from_the_root = |pattern: &String| format!("/{pattern}");
        let generated: Vec<String> = scope.generated.iter().map(from_the_root).collect();
        let generated = glob_set(&generated).map_err(anyhow::Error::msg)?;

        let mut workspace = Self {
            repo,
            check_artifacts: BTreeSet::new(),
            kept: scope.control.clone(),
            scope,
            generated,
            index: scratch.join("index"),
            submodules: Vec::new(),
            irregularities: RefCell::default(),
        };
        workspace.fill_the_index().await?;
        Ok(workspace)
    }

    /// Takes over what the checks of earlier jobs wrote. What git has come to track is left out,
    /// since that is the project's now.
    pub async fn inherit_check_artifacts(&mut self, artifacts: &BTreeSet<String>) -> Result<()> {
        if artifacts.is_empty() {
            return Ok(());
        }
        let tracked = self.repo.git(["ls-files", "-z", ":/"]).run().await?;
        let mut untracked = artifacts.clone();
        for path in paths(&tracked) {
            for part in with_its_folders(&path) {
                untracked.remove(part);
            }
        }
        self.check_artifacts.append(&mut untracked);
        Ok(())
    }

    /// Returns whether a file is one that Ralph writes, or one that a check wrote.
    pub fn is_noise(&self, path: &str) -> bool {
        self.is_generated(path) || self.is_artifact(path)
    }

    fn is_generated(&self, path: &str) -> bool {
        let is_outside = path.starts_with("../");
        self.generated.is_match(path) || (is_outside && re!(OF_ANOTHER_PROJECT).is_match(path))
    }

    fn is_artifact(&self, path: &str) -> bool {
        with_its_folders(path).any(|part| self.check_artifacts.contains(part))
    }

    /// Returns whether a file is one that Ralph writes, or holds instructions for it.
    pub fn is_ralphs(&self, path: &str) -> bool {
        let is_control = self.scope.control.iter().any(|file| file == path);
        is_control || self.is_generated(path) || path.starts_with(".ralph/")
    }

    /// Returns whether a change to a file counts as work on the project.
    pub fn is_work(&self, path: &str) -> bool {
        !self.is_noise(path) && !self.scope.control.iter().any(|file| file == path)
    }

    /// Returns the tree of the project's files as they are now, committed or not.
    pub async fn snapshot(&self) -> Result<String> {
        if let Ok(tree) = self.write_tree().await {
            return Ok(tree);
        }
        // Some changes, such as a folder that became a link, can only be indexed from nothing.
        let _ = fs::remove_file(&self.index);
        let tree = self.write_tree().await;
        tree.context("cannot take a snapshot of the project's files")
    }

    /// Takes a snapshot in which the files that have appeared since the last one are no part of the
    /// work, but for the `exceptions`. Returns the tree, and those files.
    pub async fn snapshot_after_a_check(
        &mut self,
        exceptions: &[&str],
    ) -> Result<(String, Vec<String>)> {
        let mut artifacts = self.new_files().await?;
        artifacts.retain(|path| !exceptions.contains(&path.as_str()));
        self.check_artifacts.extend(artifacts.clone());
        Ok((self.snapshot().await?, artifacts))
    }

    async fn write_tree(&self) -> Result<String> {
        let paths = self.paths_to_index().await?;
        if !paths.is_empty() {
            let update = self.git(["update-index", "--add", "--remove", "--replace"]);
            let update = update.args(["-z", "--stdin"]);
            update.input(as_input(&paths)).run().await?;
            self.irregularities.borrow_mut().look_again_at(paths);
        }
        self.git(["write-tree"]).text().await
    }

    /// Writes the files of the latest snapshot into another folder. Returns the root of that copy.
    pub async fn copy_to(&self, folder: &Path) -> Result<PathBuf> {
        let write = self.git(["checkout-index", "-a", "--prefix"]);
        // The empty part adds the closing slash.
        write.args([folder.join("")]).run().await?;
        let root = folder.join(&self.repo.prefix);
        folders::create(&root)?;
        Ok(root)
    }

    /// Makes the files on disk match `tree`, given the `changes` from the latest snapshot to it.
    pub async fn restore(&self, tree: &str, changes: &[Change]) -> Result<()> {
        let top = self.repo.top();
        let mut to_write = Vec::new();
        for change in changes {
            let path = self.repo.seen_from_top(&change.raw_path);
            match change.new {
                Some(_) => to_write.push(path),
                None => files::remove(&self.repo.root, &top.join(path))?,
            }
        }
        self.spare_git(["read-tree", tree]).run().await?;
        let write = self.spare_git(["checkout-index", "-f", "-z", "--stdin"]);
        write.input(as_input(to_write)).run().await?;
        Ok(())
    }

    /// Prepares a git command that uses the private index, at the repository's top.
    fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Git {
        let whole_index = ["-c", "core.splitIndex=false", "-c", "index.sparse=false"];
        let git = self.repo.at_top().git(whole_index);
        let git = git.args(["-c", "index.skipHash=true"]).args(args);
        git.env("GIT_INDEX_FILE", &self.index)
    }

    /// Prepares one that uses a spare index, so that the private one keeps what it knows.
    fn spare_git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Git {
        let spare = self.index.with_extension("spare");
        self.git(args).env("GIT_INDEX_FILE", spare)
    }
}

/// Returns the folders above a path, each ending in `/`, and then the path itself.
fn with_its_folders(path: &str) -> impl Iterator<Item = &str> {
    let folders = path.match_indices('/').map(|(end, _)| &path[..=end]);
    folders.chain([path])
}
