//! Makes the private index from the user's, and trees like a snapshot from commits.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Workspace;
use crate::workspace::git::{Git, as_input, as_path, records};
use crate::workspace::submodules;

/// Each file of a submodule is copied into the project's repository. So of a submodule with more
/// files than this, a snapshot holds only the commit.
const MAX_SUBMODULE_FILES: usize = 20_000;

impl Workspace {
    pub(super) async fn fill_the_index(&mut self) -> Result<()> {
        let (theirs, ours) = (self.repo.git_dir.join("index"), self.index.clone());
        if !tokio::task::spawn_blocking(move || copy_index(&theirs, &ours)).await?? {
            return Ok(());
        }
        self.stop_overlooking_files().await?;
        self.open_the_submodules().await
    }

    /// A user can tell git to overlook the edits to a file, but they must be saved all the same.
    /// A file that a sparse checkout leaves out stays as it is.
    async fn stop_overlooking_files(&self) -> Result<()> {
        let listing = self.git(["ls-files", "-v", "-z"]).run().await?;
        // Each record is a letter, a space and the path. An ordinary file has the letter `H`.
        let marked = records(&listing).filter(|record| !b"HM".contains(&record[0]));
        let mut paths: Vec<&Path> = marked.map(|record| as_path(&record[2..])).collect();
        paths.retain(|path| self.repo.top().join(path).symlink_metadata().is_ok());
        if paths.is_empty() {
            return Ok(());
        }
        for flag in ["--no-skip-worktree", "--no-assume-unchanged"] {
            let unmark = self.git(["update-index", flag, "-z", "--stdin"]);
            unmark.input(as_input(&paths)).run().await?;
        }
        Ok(())
    }

    /// Takes the submodules out of the index. Git then lists each as a nested repository, whose
    /// files a snapshot takes in.
    async fn open_the_submodules(&mut self) -> Result<()> {
        let top = self.repo.top().to_owned();
        for path in submodules::checked_out(&top).await {
            let listing = Git::at(&top.join(&path), ["ls-files", "-z"]).run().await;
            if listing.is_ok_and(|listing| records(&listing).count() <= MAX_SUBMODULE_FILES) {
                self.submodules.push(path);
            }
        }
        if !self.submodules.is_empty() {
            let remove = self.git(["update-index", "--force-remove", "--"]);
            remove.args(&self.submodules).run().await?;
        }
        Ok(())
    }

    /// Returns the tree that a snapshot would have if `commit` were checked out.
    pub async fn tree_of_commit(&self, commit: &str) -> Result<String> {
        if self.submodules.is_empty() {
            return self.repo.tree_of(commit).await;
        }
        self.spare_git(["read-tree", commit]).run().await?;
        let top = self.repo.top();
        // Each entry is the folder of a repository, one of its commits, and a submodule in that.
        let of_the_top = |path: &PathBuf| (PathBuf::new(), commit.to_owned(), path.clone());
        let mut waiting: Vec<_> = self.submodules.iter().map(of_the_top).collect();
        while let Some((outer, commit, path)) = waiting.pop() {
            let recorded = submodules::recorded(&top.join(&outer), &commit, &path).await?;
            let folder = outer.join(path);
            if let Some(recorded) = recorded
                && self.put_files_in_place_of(&folder, &recorded).await?
            {
                let nested = submodules::checked_out(&top.join(&folder)).await;
                let of_this = |path| (folder.clone(), recorded.clone(), path);
                waiting.extend(nested.into_iter().map(of_this));
            }
        }
        self.spare_git(["write-tree"]).text().await
    }

    /// Replaces a submodule of the spare index by the files of its `commit`. Returns false if the
    /// submodule lacks that commit.
    async fn put_files_in_place_of(&self, path: &Path, commit: &str) -> Result<bool> {
        let folder = self.repo.top().join(path);
        let ask = ["rev-parse", "-q", "--verify", &format!("{commit}^{{tree}}")];
        let Some(tree) = Git::at(&folder, ask).answer().await? else {
            return Ok(false);
        };
        if !self.repo.has(&tree).await? {
            let pack = Git::at(&folder, ["pack-objects", "-q", "--revs", "--stdout"]);
            let pack = pack.input(format!("{tree}\n")).run().await?;
            self.git(["unpack-objects", "-q"]).input(pack).run().await?;
        }
        let remove = self.spare_git(["update-index", "--force-remove", "--"]);
        remove.args([path]).run().await?;
        let mut prefix = OsString::from("--prefix=");
        prefix.push(path.join(""));
        let read = self.spare_git(["read-tree"]).args([prefix]);
        read.args([tree]).run().await?;
        Ok(true)
    }
}

/// The user's index knows which files are unchanged, which spares hashing them all. Its time is
/// part of that knowledge, so the copy gets the same. Returns whether there is an index.
fn copy_index(from: &Path, to: &Path) -> std::io::Result<bool> {
    let Ok(metadata) = fs::metadata(from) else {
        return Ok(false);
    };
    fs::copy(from, to)?;
    let copy = File::options().write(true).open(to)?;
    copy.set_modified(metadata.modified()?)?;
    Ok(true)
}
