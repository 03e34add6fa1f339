//! Snapshots of the project's files as git trees.
//!
//! A private index does the work, so the user's index, branch and hooks are never touched.

mod changes;
mod editing;
mod listing;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use globset::GlobSet;

pub(crate) use self::changes::Change;
pub(crate) use self::editing::Edit;
use super::git::{Git, Repo, paths};
use crate::globs::glob_set;
use crate::{files, folders};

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
}

impl Workspace {
    /// Opens a workspace whose private index goes in the folder `scratch`.
    pub async fn open(repo: Repo, scope: Scope, scratch: &Path) -> Result<Self> {
        let from_the_root = |pattern: &String| format!("/{pattern}");
        let generated: Vec<String> = scope.generated.iter().map(from_the_root).collect();
        let generated = glob_set(&generated).map_err(anyhow::Error::msg)?;

        let index = scratch.join("index");
        let (theirs, ours) = (repo.git_dir.join("index"), index.clone());
        tokio::task::spawn_blocking(move || copy_index(&theirs, &ours)).await??;
        Ok(Self {
            repo,
            check_artifacts: BTreeSet::new(),
            kept: scope.control.clone(),
            scope,
            generated,
            index,
        })
    }

    /// Takes over what the checks of earlier jobs wrote. What git has come to track is left out,
    /// since that is the project's now.
    pub async fn inherit_check_artifacts(&mut self, artifacts: &BTreeSet<String>) -> Result<()> {
        if artifacts.is_empty() {
            return Ok(());
        }
        let tracked = self.repo.git(["ls-files", "-z"]).run().await?;
        let mut untracked = artifacts.clone();
        for path in paths(&tracked) {
            for part in with_its_folders(&path) {
                untracked.remove(part);
            }
        }
        self.check_artifacts.append(&mut untracked);
        Ok(())
    }

    /// Returns whether a file is Ralph's own, or one that a check wrote.
    pub fn is_noise(&self, path: &str) -> bool {
        let is_artifact = |part| self.check_artifacts.contains(part);
        self.generated.is_match(path) || with_its_folders(path).any(is_artifact)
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
            update.input(paths.join(&0)).run().await?;
        }
        self.git(["write-tree"]).text().await
    }

    /// Writes the files of the latest snapshot into another folder. Returns the root of that copy.
    pub async fn copy_to(&self, folder: &Path) -> Result<PathBuf> {
        let prefix = format!("--prefix={}/", folder.display());
        self.git(["checkout-index", "-a", &prefix]).run().await?;
        let root = folder.join(&self.repo.prefix);
        folders::create(&root)?;
        Ok(root)
    }

    /// Makes the files on disk match `tree`, given the `changes` from the latest snapshot to it.
    pub async fn restore(&self, tree: &str, changes: &[Change]) -> Result<()> {
        let root = &self.repo.root;
        let mut to_write = Vec::new();
        for change in changes {
            match change.new {
                Some(_) => to_write.push(change.raw_path.as_os_str().as_bytes()),
                None => files::remove(root, &root.join(&change.raw_path))?,
            }
        }
        self.git(["read-tree", tree]).run().await?;
        let write = self.git(["checkout-index", "-f", "-z", "--stdin"]);
        write.input(to_write.join(&0)).run().await?;
        Ok(())
    }

    /// Prepares a git command that uses the private index.
    fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Git {
        let settings = ["-c", "core.splitIndex=false", "-c", "index.skipHash=true"];
        let git = self.repo.git(settings).args(args);
        git.env("GIT_INDEX_FILE", &self.index)
    }
}

/// The user's index knows which files are unchanged, which spares hashing them all. Its time is
/// part of that knowledge, so the copy gets the same.
fn copy_index(from: &Path, to: &Path) -> std::io::Result<()> {
    let Ok(metadata) = fs::metadata(from) else {
        return Ok(());
    };
    fs::copy(from, to)?;
    let copy = File::options().write(true).open(to)?;
    copy.set_modified(metadata.modified()?)
}

/// Returns the folders above a path, each ending in `/`, and then the path itself.
fn with_its_folders(path: &str) -> impl Iterator<Item = &str> {
    let folders = path.match_indices('/').map(|(end, _)| &path[..=end]);
    folders.chain([path])
}
