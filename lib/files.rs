//! Reading and writing files without losing any.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use crate::error::problem;
use crate::text::decode;

/// The largest prompt, plan or settings file that Ralph reads.
const MAX_TEXT: u64 = 16 << 20;

/// The text of a file that a person wrote, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    let unreadable = || format!("cannot read {}", path.display());
    match fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error).with_context(unreadable),
        Ok(meta) if meta.len() > MAX_TEXT => Err(problem(
            format!("{} is larger than 16 MB", path.display()),
            "move the bulk into files of its own, and refer to them by name",
        )),
        Ok(_) => match decode(&fs::read(path).with_context(unreadable)?).replace('\r', "\n") {
            text if text.matches('\0').count() * 4 > text.len() => Err(problem(
                format!(
                    "{} is not text, or is UTF-16 without a byte order mark",
                    path.display()
                ),
                "save it as UTF-8",
            )),
            text => Ok(Some(text)),
        },
    }
}

/// At most `max` bytes from the end of a log. A missing log is empty.
pub fn tail(path: &Path, max: u64) -> String {
    let mut bytes = Vec::new();
    let _ = File::open(path).and_then(|mut file| {
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(max)))?;
        file.take(max).read_to_end(&mut bytes)
    });
    decode(&bytes)
}

/// Replaces a user's file atomically and durably, through a symbolic link if it is one.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    swap_in(
        &path.canonicalize().unwrap_or_else(|_| path.to_owned()),
        content.as_ref(),
        true,
    )
}

/// Replaces a view atomically. It can be written again from the journal, so it is not worth an `fsync`.
pub fn publish(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    swap_in(path, content.as_ref(), false)
}

fn swap_in(path: &Path, content: &[u8], durable: bool) -> Result<()> {
    let write = || -> Result<()> {
        let mode =
            fs::metadata(path).map_or(Permissions::from_mode(0o644), |meta| meta.permissions());
        let mut file = tempfile::Builder::new()
            .prefix(".ralph-tmp")
            .permissions(mode)
            .tempfile_in(folder_of(path)?)?;
        file.write_all(content)?;
        if durable {
            file.as_file().sync_all()?;
        }
        file.persist(path).map_err(|error| error.error)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Writes a file unless one is there. Returns whether it did.
pub fn create(path: &Path, content: impl AsRef<[u8]>) -> Result<bool> {
    let absent = path.symlink_metadata().is_err();
    if absent {
        replace(path, content)?;
    }
    Ok(absent)
}

/// Opens a file for appending, creating it and its folder.
pub fn appending(path: &Path) -> Result<File> {
    folder_of(path)
        .and_then(|_| OpenOptions::new().create(true).append(true).open(path))
        .with_context(|| format!("cannot write {}", path.display()))
}

pub fn append(path: &Path, text: &str) -> Result<()> {
    appending(path)?
        .write_all(text.as_bytes())
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Moves a file or folder, creating the folder it goes into.
pub fn rename(from: &Path, to: &Path) -> Result<()> {
    folder_of(to)
        .and_then(|_| fs::rename(from, to))
        .with_context(|| format!("cannot move {} to {}", from.display(), to.display()))
}

/// Every file under `folder`, sorted. Symbolic links are listed, not followed.
pub fn walk(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => found.extend(walk(&entry.path())),
            _ => found.push(entry.path()),
        }
    }
    found.sort();
    found
}

fn folder_of(path: &Path) -> std::io::Result<&Path> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    Ok(folder)
}

/// Refuses a file whose text [`read`] cannot give whole. Returns its bytes.
pub fn check_lossless(path: &Path) -> Result<Vec<u8>> {
    let bytes = fs::read(path).unwrap_or_default();
    match encoding_rs::UTF_8.decode(&bytes).2 {
        true => Err(problem(
            format!(
                "{} is not in UTF-8, so editing it would damage its text",
                path.display()
            ),
            "save it as UTF-8",
        )),
        false => Ok(bytes),
    }
}

/// Replaces the text that [`read`] gave, with the line ends that the file had.
pub fn rewrite(path: &Path, text: &str) -> Result<()> {
    replace(
        path,
        if check_lossless(path)?.contains(&b'\r') {
            text.replace('\n', "\r\n")
        } else {
            text.into()
        },
    )
}

/// A path that a file's text gave, if it stays inside `root`.
pub fn inside(root: &Path, path: &str) -> Option<PathBuf> {
    root.join(path)
        .canonicalize()
        .ok()
        .filter(|path| root.canonicalize().is_ok_and(|root| path.starts_with(root)))
}

/// A path as a person wrote it in a file in `folder`, with `~` and `..` worked out.
pub fn resolve(folder: &Path, path: &str) -> PathBuf {
    let path = path.strip_prefix("~/").map_or_else(
        || folder.join(path),
        |rest| std::env::home_dir().unwrap_or_default().join(rest),
    );
    path.components().fold(PathBuf::new(), |mut whole, part| {
        match part {
            Component::ParentDir => _ = whole.pop(),
            _ => whole.push(part),
        }
        whole
    })
}

/// Removes a file, and the folders below `root` that this leaves empty.
pub fn remove(root: &Path, path: &Path) -> Result<()> {
    fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
    let _ = path
        .ancestors()
        .skip(1)
        .take_while(|folder| *folder != root)
        .try_for_each(fs::remove_dir);
    Ok(())
}

/// `path`, or if that is taken, the same with a number in front of its name.
pub fn unused(path: PathBuf) -> PathBuf {
    let numbered = (2_u32..).map(|n| {
        path.with_file_name(format!(
            "{n}-{}",
            path.file_name().unwrap_or_default().display()
        ))
    });
    [path.clone()]
        .into_iter()
        .chain(numbered)
        .find(|path| path.symlink_metadata().is_err())
        .unwrap_or_default()
}
