//! `ralph room backup`: writes an agent's archive.

use std::fs;
use std::io::{Cursor, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::Local;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::redact::{KnownSecrets, Redaction};
use super::{MANIFEST, Summary, backups_folder, data_folder};
use crate::error::problem;
use crate::files;
use crate::room::{Agent, Room};

/// The files and folders, in an agent's data folder, that a backup takes.
const SAVED: [&str; 5] = ["SOUL.md", "config.yaml", "memories", "skills", "cron"];

/// Saves an agent's data as the archive `to`, or else as a new one in the room's `backups/`.
pub fn save(room: &Room, agent: &Agent, to: Option<PathBuf>) -> Result<Summary> {
    let folder = data_folder(agent)?;
    let packed = pack(folder)?;
    if packed.files == 0 {
        let saved = SAVED.join(", ");
        return Err(problem(
            format!("{} holds nothing to back up", folder.display()),
            format!("a backup takes {saved}; check `data_dir` in the registry"),
        ));
    }

    let archive = to.unwrap_or_else(|| new_archive_path(room, agent));
    let is_new = files::create(&archive, packed.bytes)?;
    if !is_new {
        let cause = format!("{} exists already", archive.display());
        return Err(problem(cause, "give another name"));
    }
    Ok(Summary {
        archive,
        files: packed.files,
        secrets: packed.left_out,
    })
}

/// Returns a path such as `backups/dev/dev-20260430-150101.250.zip`. The latest sorts last.
fn new_archive_path(room: &Room, agent: &Agent) -> PathBuf {
    let time = Local::now().format("%Y%m%d-%H%M%S%.3f");
    backups_folder(room, agent).join(format!("{}-{time}.zip", agent.name))
}

/// An archive in memory.
struct Packed {
    bytes: Vec<u8>,
    files: usize,
    /// The lines of its manifest.
    left_out: Vec<String>,
}

fn pack(folder: &Path) -> Result<Packed> {
    let known = known_secrets(folder)?;
    let mut left_out = known.names.clone();
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut files = 0;

    for path in files_to_save(folder) {
        let name = path.strip_prefix(folder)?.to_string_lossy();
        let original =
            fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let content = match known.redact(&name, &original) {
            Redaction::Unchanged => original,
            Redaction::Edited { text, removed } => {
                left_out.push(format!("{name}: {removed}"));
                text.into_bytes()
            }
            Redaction::LeftOut => {
                left_out.push(format!("{name}: the whole file"));
                continue;
            }
        };
        let mode = path.metadata()?.permissions().mode();
        zip.start_file(name, SimpleFileOptions::default().unix_permissions(mode))?;
        zip.write_all(&content)?;
        files += 1;
    }

    zip.start_file(MANIFEST, SimpleFileOptions::default())?;
    zip.write_all(left_out.join("\n").as_bytes())?;
    Ok(Packed {
        bytes: zip.finish()?.into_inner(),
        files,
        left_out,
    })
}

fn known_secrets(folder: &Path) -> Result<KnownSecrets> {
    let mut known = KnownSecrets::default();
    if let Some(env) = files::read(&folder.join(".env"))? {
        known.add_env(&env);
    }
    if let Some(auth) = files::read(&folder.join("auth.json"))? {
        known.add_auth(&auth);
    }
    Ok(known)
}

/// Returns the plain files among [`SAVED`]. No link may lead a backup out of the data folder.
fn files_to_save(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for name in SAVED {
        let path = folder.join(name);
        if path.is_dir() {
            paths.extend(files::walk(&path));
        } else {
            paths.push(path);
        }
    }
    paths.retain(|path| path.is_file() && !path.is_symlink());
    paths.retain(|path| files::inside(folder, &path.to_string_lossy()).is_some());
    paths
}
