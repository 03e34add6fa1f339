//! Makes trees that were never on disk: the old state with a person's edits, or a mix for a diff.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;

use super::{Change, Workspace};
use crate::files;

/// The mode of a file that is neither a link nor a submodule starts with this.
pub(super) const REGULAR_FILE: &str = "100";
/// The mode that removes an entry from an index.
const REMOVED: &str = "0";

/// Sets one file of a tree.
pub struct Edit<'a> {
    pub(super) path: &'a Path,
    /// Its mode and the id of its content, or `None` to remove it.
    pub(super) entry: Option<(&'a str, String)>,
}

impl<'a> Edit<'a> {
    /// Sets a file as it was before a change.
    pub fn undoing(change: &'a Change) -> Self {
        Self {
            path: &change.raw_path,
            entry: change.old.clone().map(|id| (&*change.old_mode, id)),
        }
    }

    /// Sets a file as it is after a change.
    pub fn doing(change: &'a Change) -> Self {
        Self {
            path: &change.raw_path,
            entry: change.new.clone().map(|id| (&*change.new_mode, id)),
        }
    }
}

/// What stays as it was when an edit cannot be carried over.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OnConflict {
    KeepTheFile,
    KeepTheLines,
}

impl Workspace {
    /// Returns the edit that gives a changed file this content.
    pub async fn edit_to<'a>(&self, change: &'a Change, content: &[u8]) -> Result<Edit<'a>> {
        let store = self.repo.git(["hash-object", "-w", "--stdin"]);
        let id = store.input(content).text().await?;
        let mode = match change.new {
            Some(_) => &change.new_mode,
            None => &change.old_mode,
        };
        Ok(Edit {
            path: &change.raw_path,
            entry: Some((mode, id)),
        })
    }

    /// Returns `tree` with some files set.
    pub async fn edited(&self, tree: &str, edits: &[Edit<'_>]) -> Result<String> {
        if edits.is_empty() {
            return Ok(tree.to_owned());
        }
        let mut entries = Vec::new();
        for edit in edits {
            let no_id = (REMOVED, "0".repeat(tree.len()));
            let (mode, id) = edit.entry.as_ref().unwrap_or(&no_id);
            entries.extend(format!("{mode} {id}\t").bytes());
            entries.extend(self.repo.seen_from_top(edit.path).as_os_str().as_bytes());
            entries.push(0);
        }
        self.spare_git(["read-tree", tree]).run().await?;
        let update = self.spare_git(["update-index", "--replace", "-z", "--index-info"]);
        update.input(entries).run().await?;
        self.spare_git(["write-tree"]).text().await
    }

    /// Returns the tree `old` with a person's `edits`, which were made to the tree `edited`.
    ///
    /// Where the worker has changed the same lines, the old ones stay. The person's edit is then
    /// judged as the worker's, which errs on the side of caution.
    pub async fn with_edits(&self, old: &str, edited: &str, edits: &[Change]) -> Result<String> {
        self.carry(old, edited, edits, OnConflict::KeepTheFile)
            .await
    }

    /// Does the same, but where some lines of a file conflict, its other edits are still made.
    pub async fn with_edits_that_fit(
        &self,
        old: &str,
        edited: &str,
        edits: &[Change],
    ) -> Result<String> {
        self.carry(old, edited, edits, OnConflict::KeepTheLines)
            .await
    }

    async fn carry(
        &self,
        old: &str,
        edited: &str,
        edits: &[Change],
        on_conflict: OnConflict,
    ) -> Result<String> {
        let work = self.changes(old, edited).await?;
        let work: HashMap<&Path, &Change> = work.iter().map(|one| (&*one.raw_path, one)).collect();
        let mut carried = Vec::new();
        for edit in edits {
            match work.get(&*edit.raw_path) {
                None => carried.push(Edit::doing(edit)),
                Some(work) => {
                    if let Some(merged) = self.merge(work, edit, on_conflict).await? {
                        carried.push(self.edit_to(edit, &merged).await?);
                    }
                }
            }
        }
        self.edited(old, &carried).await
    }

    /// Returns a file with a person's `edit` and without the `work` before it, if the two are apart.
    async fn merge(
        &self,
        work: &Change,
        edit: &Change,
        on_conflict: OnConflict,
    ) -> Result<Option<Vec<u8>>> {
        let modes = [&work.old_mode, &work.new_mode, &edit.new_mode];
        if !modes.iter().all(|mode| mode.starts_with(REGULAR_FILE)) {
            return Ok(None);
        }
        // `git merge-file` takes our version, the common one, and theirs.
        let mut paths = Vec::new();
        for (name, id) in [("old", &work.old), ("work", &work.new), ("edit", &edit.new)] {
            let read = self.repo.git(["cat-file", "blob"]).args(id);
            let path = self.index.with_extension(name);
            files::publish(&path, read.run().await?)?;
            paths.push(path);
        }
        let ours = (on_conflict == OnConflict::KeepTheLines).then_some("--ours");
        let merge = self.repo.git(["merge-file", "-p"]).args(ours).args(&paths);
        Ok(merge.run().await.ok())
    }
}
