//! `ralph room restore`: puts the files of an archive back into an agent's data folder.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use zip::ZipArchive;

use super::{MANIFEST, Summary, backups_folder, data_folder};
use crate::error::problem;
use crate::room::{Agent, Room};
use crate::{files, text};

const MAX_UNPACKED_BYTES: u64 = 1 << 30;
const MAX_CONFLICTS_NAMED: usize = 5;
/// The mode of a file for which the archive has none.
const DEFAULT_MODE: u32 = 0o644;
/// The part of a mode that is restored. It leaves out set-user-id and the like.
const PERMISSION_BITS: u32 = 0o777;

/// What a restore does if a file in the data folder differs from the one in the archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnConflict {
    /// It fails, and writes nothing.
    Refuse,
    /// It replaces the file, and keeps the old one as `NAME.before-restore`.
    Replace,
}

/// Restores an agent's data from the archive `from`, or else from its latest in `backups/`.
pub fn restore(
    room: &Room,
    agent: &Agent,
    from: Option<PathBuf>,
    on_conflict: OnConflict,
) -> Result<Summary> {
    let folder = data_folder(agent)?;
    let archive = match from {
        Some(archive) => archive,
        None => latest_archive(room, agent)?,
    };
    let unpacked = unpack(&archive).map_err(|error| {
        problem(
            format!("cannot read the backup {}: {error}", archive.display()),
            "give an archive that `ralph room backup` made",
        )
    })?;

    if on_conflict == OnConflict::Refuse {
        check_no_conflicts(&unpacked.files, folder)?;
    }
    for file in &unpacked.files {
        file.write_into(folder)?;
    }
    Ok(Summary {
        archive,
        files: unpacked.files.len(),
        secrets: unpacked.secrets,
    })
}

fn latest_archive(room: &Room, agent: &Agent) -> Result<PathBuf> {
    let mut oldest_first = files::walk(&backups_folder(room, agent));
    oldest_first.pop().ok_or_else(|| {
        let cause = format!("{} has no backup in backups/", agent.name);
        problem(cause, "give one with `--from FILE`")
    })
}

/// All that an archive holds.
#[derive(Default)]
struct Unpacked {
    files: Vec<SavedFile>,
    /// The lines of its manifest.
    secrets: Vec<String>,
}

struct SavedFile {
    /// Its path from the data folder.
    name: PathBuf,
    mode: u32,
    content: Vec<u8>,
}

impl SavedFile {
    /// Returns whether `folder` has a file of this name with other content.
    fn conflicts_in(&self, folder: &Path) -> bool {
        fs::read(folder.join(&self.name)).is_ok_and(|present| present != self.content)
    }

    fn write_into(&self, folder: &Path) -> Result<()> {
        let path = folder.join(&self.name);
        if self.conflicts_in(folder) {
            let kept = files::unused(path.with_added_extension("before-restore"));
            files::rename(&path, &kept)?;
        }
        let is_new = files::create(&path, &self.content)?;
        if is_new {
            fs::set_permissions(path, Permissions::from_mode(self.mode))?;
        }
        Ok(())
    }
}

/// Reads a whole archive into memory, so that a damaged one is found before anything is written.
fn unpack(archive: &Path) -> Result<Unpacked> {
    let mut zip = ZipArchive::new(File::open(archive)?)?;
    let mut unpacked = Unpacked::default();
    let mut bytes_left = MAX_UNPACKED_BYTES;
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index)?;
        let name = entry
            .enclosed_name()
            .context("it names a path outside the data folder")?;

        let mut content = Vec::new();
        let size = entry
            .by_ref()
            .take(bytes_left + 1)
            .read_to_end(&mut content)?;
        bytes_left = bytes_left
            .checked_sub(size as u64)
            .context("it unpacks to more than 1 GB")?;

        if name == Path::new(MANIFEST) {
            unpacked.secrets = text::decode(&content).lines().map(String::from).collect();
        } else if entry.is_file() {
            let mode = entry.unix_mode().unwrap_or(DEFAULT_MODE) & PERMISSION_BITS;
            unpacked.files.push(SavedFile {
                name,
                mode,
                content,
            });
        }
    }
    Ok(unpacked)
}

fn check_no_conflicts(saved: &[SavedFile], folder: &Path) -> Result<()> {
    let conflicts: Vec<String> = saved
        .iter()
        .filter(|file| file.conflicts_in(folder))
        .map(|file| file.name.display().to_string())
        .collect();
    if conflicts.is_empty() {
        return Ok(());
    }
    let names = text::some_of(conflicts, MAX_CONFLICTS_NAMED).join(", ");
    Err(problem(
        format!("the restore would overwrite {names}; nothing was written"),
        "`--force` replaces them, and keeps each as NAME.before-restore",
    ))
}
