//! Reads and writes files so that nothing in them is lost, whenever the program is killed.

pub(crate) mod any_path;
#[cfg(test)]
mod tests;

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use walkdir::WalkDir;

use crate::error::problem;
use crate::text;

/// The size of the largest prompt, plan or settings file that Ralph reads.
const MAX_TEXT_MB: u64 = 16;
/// The size of the largest JSON file, which takes several times the room for the same plan.
pub(crate) const MAX_JSON_MB: u64 = 64;

/// The permissions of a new file, before the umask.
const NEW_FILE_MODE: u32 = 0o644;

/// Whether a write must survive a power cut.
#[derive(Clone, Copy, PartialEq)]
enum Durability {
    Synced,
    Unsynced,
}

/// Returns the text of a file that a person wrote, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    match read_bytes(path)? {
        Some(bytes) => Ok(Some(decode(path, &bytes)?)),
        None => Ok(None),
    }
}

/// Returns the bytes of a file that a person wrote, or `None` if there is no such file.
pub(crate) fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    let cannot_read = || format!("cannot read {}", path.display());
    let metadata = match fs::metadata(path) {
        Err(error) if is_missing(&error) => return Ok(None),
        result => result.with_context(cannot_read)?,
    };
    // Reading a named pipe would wait for a writer, perhaps for ever.
    if !metadata.is_file() && !metadata.is_dir() {
        return Err(problem(
            format!("{} is a pipe or a device, and no file", path.display()),
            "save its text in a plain file",
        ));
    }
    let limit = if is_json(path) {
        MAX_JSON_MB
    } else {
        MAX_TEXT_MB
    };
    if metadata.len() > limit * 1024 * 1024 {
        return Err(problem(
            format!("{} is larger than {limit} MB", path.display()),
            "move the bulk into files of its own, and refer to them by name",
        ));
    }
    let bytes = fs::read(path).with_context(cannot_read)?;
    Ok(Some(bytes))
}

pub(crate) fn is_json(path: &Path) -> bool {
    let extension = path.extension();
    extension.is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Turns the bytes of the file at `path` into text with `\n` line ends. Binary data is refused.
pub(crate) fn decode(path: &Path, bytes: &[u8]) -> Result<String> {
    let text = text::decode(bytes).replace('\r', "\n");
    let zero_bytes = text.matches('\0').count();
    if zero_bytes > text.len() / 4 {
        let name = path.display();
        return Err(problem(
            format!("{name} is not text, or is UTF-16 without a byte order mark"),
            "save it as UTF-8",
        ));
    }
    Ok(text)
}

/// Returns at most `max` bytes from the end of a log. A log that cannot be read is empty.
pub fn tail(path: &Path, max: u64) -> String {
    let bytes = tail_bytes(path, max).unwrap_or_default();
    text::decode(&bytes)
}

fn tail_bytes(path: &Path, max: u64) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let start = file.metadata()?.len().saturating_sub(max);
    file.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    file.take(max).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Replaces a user's file atomically and durably. A symbolic link stays, and its target changes.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    write_atomically(&target, content.as_ref(), Durability::Synced)
        .with_context(|| cannot_write(&target))
}

/// Replaces a view atomically. It can be written again from the journal, so it is not synced.
pub fn publish(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_atomically(path, content.as_ref(), Durability::Unsynced)
        .with_context(|| cannot_write(path))
}

/// Writes a temporary file beside `path`, with the same permissions, and renames it to `path`.
fn write_atomically(path: &Path, content: &[u8], durability: Durability) -> io::Result<()> {
    let permissions = match fs::metadata(path) {
        Ok(metadata) => metadata.permissions(),
        Err(_) => Permissions::from_mode(NEW_FILE_MODE),
    };
    let mut file = tempfile::Builder::new()
        .prefix(".ralph-tmp")
        .permissions(permissions)
        .tempfile_in(create_parent(path)?)?;
    file.write_all(content)?;
    if durability == Durability::Synced {
        file.as_file().sync_all()?;
    }
    file.persist(path)?;
    Ok(())
}

/// Writes a file unless something has its name already. Returns whether it did.
pub fn create(path: &Path, content: impl AsRef<[u8]>) -> Result<bool> {
    if is_taken(path) {
        return Ok(false);
    }
    replace(path, content)?;
    Ok(true)
}

/// Replaces the text that [`read`] gave, and keeps the file's kind of line end.
pub fn rewrite(path: &Path, text: &str) -> Result<()> {
    let original = fs::read(path).unwrap_or_default();
    replace(path, encode_like(path, &original, text)?)
}

/// Has `change` edit the text of a file, with its line ends as they are. All other bytes stay. A
/// missing file stays missing.
pub(crate) fn edit(path: &Path, change: impl FnOnce(&str) -> String) -> Result<()> {
    let Some(original) = read_bytes(path)? else {
        return Ok(());
    };
    let (before, _encoding, _had_errors) = UTF_8.decode(&original);
    let after = change(&before);
    if after == before {
        return Ok(());
    }
    refuse_undecodable(path, &original)?;
    replace(path, in_the_encoding_of(&original, &after))
}

/// Returns the bytes to write for an edited text, with the line ends that `original` has.
pub(crate) fn encode_like(path: &Path, original: &[u8], text: &str) -> Result<Vec<u8>> {
    refuse_undecodable(path, original)?;
    if original.contains(&b'\r') {
        Ok(in_the_encoding_of(original, &text.replace('\n', "\r\n")))
    } else {
        Ok(in_the_encoding_of(original, text))
    }
}

/// Encodes a text with the byte order mark that `original` has. `encoding_rs` writes no UTF-16.
fn in_the_encoding_of(original: &[u8], text: &str) -> Vec<u8> {
    let (encoding, length) = Encoding::for_bom(original).unwrap_or((UTF_8, 0));
    let mut bytes = original[..length].to_vec();
    if encoding == UTF_8 {
        bytes.extend(text.as_bytes());
    } else if encoding == UTF_16LE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    } else {
        bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
    }
    bytes
}

/// Refuses a file that [`rewrite`] would damage, because [`read`] cannot decode all of it. Returns
/// the file's bytes.
pub fn check_lossless(path: &Path) -> Result<Vec<u8>> {
    let bytes = fs::read(path).unwrap_or_default();
    refuse_undecodable(path, &bytes)?;
    Ok(bytes)
}

fn refuse_undecodable(path: &Path, bytes: &[u8]) -> Result<()> {
    let (_text, _encoding, had_errors) = UTF_8.decode(bytes);
    if had_errors {
        let name = path.display();
        return Err(problem(
            format!("{name} is not in UTF-8, so editing it would damage its text"),
            "save it as UTF-8",
        ));
    }
    Ok(())
}

/// Opens a file for appending, and creates it and its folder if they are missing.
pub fn appending(path: &Path) -> Result<File> {
    create_parent(path).with_context(|| cannot_write(path))?;
    let opened = OpenOptions::new().create(true).append(true).open(path);
    opened.with_context(|| cannot_write(path))
}

/// Adds text to the end of a file, and creates it and its folder if they are missing.
pub fn append(path: &Path, text: &str) -> Result<()> {
    let mut file = appending(path)?;
    file.write_all(text.as_bytes())
        .with_context(|| cannot_write(path))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Copies a file with its mode, unless `to` has the same bytes already. Returns false if `from` is
/// no file.
pub(crate) fn copy_if_different(from: &Path, to: &Path) -> Result<bool> {
    if !from.is_file() {
        return Ok(false);
    }
    let cannot_copy = || format!("cannot copy {} to {}", from.display(), to.display());
    let size_of = |path: &Path| path.metadata().map(|metadata| metadata.len()).ok();
    if size_of(from) != size_of(to) || fs::read(from).ok() != fs::read(to).ok() {
        // Writing into a link would change the file that it leads to.
        let _ = fs::remove_file(to);
        create_parent(to).with_context(cannot_copy)?;
        fs::copy(from, to).with_context(cannot_copy)?;
    }
    Ok(true)
}

/// Returns when a file was last written, if it exists.
pub(crate) fn modified(path: &Path) -> Option<SystemTime> {
    path.symlink_metadata().ok()?.modified().ok()
}

/// Moves a file or a folder, and creates the folder that it goes into.
pub fn rename(from: &Path, to: &Path) -> Result<()> {
    let cannot_move = || format!("cannot move {} to {}", from.display(), to.display());
    create_parent(to).with_context(cannot_move)?;
    fs::rename(from, to).with_context(cannot_move)
}

/// Removes a file, and the folders below `root` that this leaves empty.
pub fn remove(root: &Path, path: &Path) -> Result<()> {
    fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
    for folder in path.ancestors().skip(1) {
        if folder == root || fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}

/// Creates the folder that `path` is in, and returns it.
fn create_parent(path: &Path) -> io::Result<&Path> {
    let folder = match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    };
    fs::create_dir_all(folder)?;
    Ok(folder)
}

/// Returns every file under `folder`, sorted. Symbolic links are listed, not followed, and what
/// cannot be read is left out.
pub fn walk(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name();
    entries
        .into_iter()
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .map(|entry| entry.into_path())
        .collect()
}

/// Returns the real path of `path` under `root`, if it exists and no `..` or link leads out.
pub fn inside(root: &Path, path: &str) -> Option<PathBuf> {
    let real_root = root.canonicalize().ok()?;
    let real_path = root.join(path).canonicalize().ok()?;
    if real_path.starts_with(real_root) {
        Some(real_path)
    } else {
        None
    }
}

/// Works out the `~` and `..` of a path that a person wrote in a file in `folder`.
pub fn resolve(folder: &Path, path: &str) -> PathBuf {
    let joined = match path.strip_prefix("~/") {
        Some(below_home) => std::env::home_dir().unwrap_or_default().join(below_home),
        None => folder.join(path),
    };
    let mut resolved = PathBuf::new();
    for component in joined.components() {
        if component == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
        }
    }
    resolved
}

/// Returns `path` if it is free, or else the same with a number before its name: `2-notes.md`.
pub fn unused(path: PathBuf) -> PathBuf {
    let name = path.file_name().unwrap_or_default().display();
    let mut candidate = path.clone();
    let mut number = 1;
    while is_taken(&candidate) {
        number += 1;
        candidate = path.with_file_name(format!("{number}-{name}"));
    }
    candidate
}

/// Whether anything has this name. Unlike `Path::exists`, this counts a link to nowhere.
fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
