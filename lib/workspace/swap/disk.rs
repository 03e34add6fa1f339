//! The single steps by which a swap changes the disk. A crash may come between any two.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tempfile::TempPath;

/// The part of a mode that `chmod` sets.
const PERMISSION_BITS: u32 = 0o7777;
const PRIVATE_FILE: u32 = 0o600;
const PRIVATE_FOLDER: u32 = 0o700;

/// Who may do what with a file or a folder.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Access {
    pub mode: u32,
    user: u32,
    group: u32,
}

impl Access {
    pub fn of(metadata: &Metadata) -> Self {
        Self {
            mode: metadata.mode() & PERMISSION_BITS,
            user: metadata.uid(),
            group: metadata.gid(),
        }
    }

    pub fn with_mode(self, mode: u32) -> Self {
        Self { mode, ..self }
    }

    /// Does what it can: only root may give a file away, and some file systems have no modes.
    pub fn grant(self, file: &File) {
        let _ = std::os::unix::fs::fchown(file, Some(self.user), Some(self.group));
        let _ = file.set_permissions(Permissions::from_mode(self.mode));
    }
}

/// Carries out one change to `path`. A test can cut the power here.
pub(super) fn step<T>(path: &Path, change: impl FnOnce() -> io::Result<T>) -> Result<T> {
    #[cfg(test)]
    super::tests::interruption::before_step()?;
    change().with_context(|| format!("cannot change {}", path.display()))
}

/// Describes what has this name, if anything has. A link is not followed.
pub(super) fn metadata(path: &Path) -> Result<Option<Metadata>> {
    match path.symlink_metadata() {
        Ok(metadata) => Ok(Some(metadata)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Returns the folders between the root and a path that is given from it, the outermost first.
pub(super) fn folders_above(path: &Path) -> Vec<&Path> {
    let ancestors = path.ancestors().skip(1);
    let mut folders: Vec<&Path> = ancestors.filter(|above| *above != "").collect();
    folders.reverse();
    folders
}

/// Returns the whole path of `path`, if only real folders lead there from `root`. All work on a
/// project's files starts here, so none of it goes through a link.
pub(super) fn reach(root: &Path, path: &Path) -> Result<Option<PathBuf>> {
    for folder in folders_above(path) {
        if !is_folder(&root.join(folder))? {
            return Ok(None);
        }
    }
    Ok(Some(root.join(path)))
}

/// Does as [`reach`], for a path that must itself be a real folder.
pub(super) fn reach_folder(root: &Path, path: &Path) -> Result<Option<PathBuf>> {
    match reach(root, path)? {
        Some(place) if is_folder(&place)? => Ok(Some(place)),
        _ => Ok(None),
    }
}

fn is_folder(path: &Path) -> Result<bool> {
    Ok(metadata(path)?.is_some_and(|found| found.is_dir()))
}

/// Makes a folder that only this user can look into.
pub(super) fn create_private_folder(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    step(path, || builder.mode(PRIVATE_FOLDER).create(path))
}

/// Copies a file's bytes into a new file that only this user can read. The copy is not yet synced.
pub(super) fn copy(from: &Path, to: &Path) -> Result<File> {
    let mut source = File::open(from).with_context(|| format!("cannot read {}", from.display()))?;
    remove(to)?;
    let mut options = OpenOptions::new();
    options.write(true).create_new(true).mode(PRIVATE_FILE);
    let mut copy = step(to, || options.open(to))?;
    step(to, || io::copy(&mut source, &mut copy))?;
    Ok(copy)
}

/// Removes a file or a link, if it is there.
pub(super) fn remove(path: &Path) -> Result<()> {
    if metadata(path)?.is_some() {
        step(path, || fs::remove_file(path))?;
    }
    Ok(())
}

/// Renames `from` unless something has the name `to`. Returns whether it did.
pub(super) fn rename_if_free(from: &Path, to: &Path) -> Result<bool> {
    step(to, || {
        let mut source = TempPath::try_from_path(from)?;
        source.disable_cleanup(true);
        if source.persist_noclobber(to).is_ok() {
            return Ok(true);
        }
        if to.symlink_metadata().is_ok() {
            return Ok(false);
        }
        // Some file systems cannot look and rename in one step.
        fs::rename(from, to).map(|()| true)
    })
}

/// Gives a file the present time. The system's own stamp may lag by some milliseconds, and then
/// be no later than that of a file that was built from the other version.
pub(super) fn freshen(file: &File) {
    // Without the right to set it, the file keeps the time at which it was written.
    let _ = file.set_modified(SystemTime::now());
}

/// Waits until a file's bytes, or a folder's names, would survive a power cut.
pub(super) fn sync(path: &Path) -> Result<()> {
    step(path, || match File::open(path)?.sync_all() {
        // Some file systems cannot sync a folder.
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::InvalidInput | ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        result => result,
    })
}
