//! What differs between two snapshots.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::Result;
use tokio::io::{self, AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use super::Workspace;
use crate::policy::suspects::Revision;
use crate::text::{decode, digest};
use crate::workspace::git::records;

/// How much of a file's text is read.
const MAX_TEXT_BYTES: u64 = 1 << 20;

/// A file that differs between two trees.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: String,
    /// The path as it is on disk, where it need not be valid text.
    pub(super) raw_path: PathBuf,
    /// The id of its old content, or `None` if it is new.
    pub old: Option<String>,
    /// The id of its new content, or `None` if it is gone.
    pub new: Option<String>,
    /// A digest of its path, its new mode and its new content.
    digest: u64,
}

impl Change {
    /// Reads one entry of `git diff-tree`, whose header is `:MODE MODE OLD NEW STATUS`.
    fn parse(header: &[u8], raw_path: &[u8]) -> Option<Self> {
        let header = String::from_utf8_lossy(header);
        let fields: Vec<&str> = header.split(' ').collect();
        let [_, new_mode, old, new, _] = fields[..] else {
            return None;
        };
        // An id of zeros stands for a file that is absent.
        let content = |id: &str| id.contains(|digit| digit != '0').then(|| id.to_owned());
        let path = String::from_utf8_lossy(raw_path).into_owned();
        Some(Self {
            digest: digest(format!("{path}\0{new_mode}{new}")),
            path,
            raw_path: OsStr::from_bytes(raw_path).into(),
            old: content(old),
            new: content(new),
        })
    }
}

impl Workspace {
    /// Returns the files that differ between two trees, other than Ralph's own and the checks'.
    pub async fn changes(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        if from == to {
            return Ok(Vec::new());
        }
        let diff = ["diff-tree", "-r", "-z", "--no-renames", "--relative"];
        let listing = self.repo.git(diff).args([from, to]).run().await?;
        let records: Vec<&[u8]> = records(&listing).collect();
        let entries = records.chunks_exact(2);
        let changes = entries.filter_map(|entry| Change::parse(entry[0], entry[1]));
        Ok(changes
            .filter(|change| !self.is_noise(&change.path))
            .collect())
    }

    /// Returns the paths of those changes that are work on the project.
    pub fn work_in(&self, changes: &[Change]) -> Vec<String> {
        let paths = changes.iter().map(|change| &change.path);
        paths.filter(|path| self.is_work(path)).cloned().collect()
    }

    /// Returns a digest of the work that lies between two trees, or 0 if there is none.
    pub async fn fingerprint(&self, from: &str, to: &str) -> Result<u64> {
        let mut fingerprint: u64 = 0;
        for change in self.changes(from, to).await? {
            if self.is_work(&change.path) {
                fingerprint = fingerprint.rotate_left(5) ^ change.digest;
            }
        }
        Ok(fingerprint)
    }

    /// Returns the files whose content has changed, with both texts of each that is `wanted`.
    pub async fn revisions(
        &self,
        changes: &[Change],
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Revision>> {
        // A new mode alone leaves the content as it was.
        let changes = changes.iter().filter(|change| change.old != change.new);
        let mut ids = Vec::new();
        for change in changes.clone().filter(|change| wanted(&change.path)) {
            ids.extend(change.old.as_deref());
            ids.extend(change.new.as_deref());
        }

        // The texts come in the order in which their ids were listed above.
        let mut texts = self.read_texts(&ids).await?.into_iter();
        let mut revisions = Vec::new();
        for change in changes {
            let mut text_of = |id: &Option<String>| match id {
                Some(_) if wanted(&change.path) => texts.next().unwrap_or_default(),
                _ => String::new(),
            };
            revisions.push(Revision {
                path: change.path.clone(),
                old: text_of(&change.old),
                new: text_of(&change.new),
            });
        }
        Ok(revisions)
    }

    /// Reads the start of each of these objects, with one run of git.
    async fn read_texts(&self, ids: &[&str]) -> Result<Vec<String>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let batch = self.repo.git(["cat-file", "--batch"]);
        let (mut git, mut output) = batch.input(ids.join("\n") + "\n").stream()?;
        let mut texts = Vec::new();
        for _ in ids {
            texts.push(read_object(&mut output).await?);
        }
        git.wait().await?;
        Ok(texts)
    }
}

/// Reads one answer of `git cat-file --batch`: the line `ID TYPE SIZE`, the content, and a line
/// break. For an object that is missing, such as a submodule's commit, there is only a line.
async fn read_object(output: &mut (impl AsyncBufRead + Unpin)) -> Result<String> {
    let mut header = String::new();
    output.read_line(&mut header).await?;
    let Some(Ok(size)) = header.split_whitespace().nth(2).map(str::parse::<u64>) else {
        return Ok(String::new());
    };
    let kept = size.min(MAX_TEXT_BYTES);
    let mut start = Vec::new();
    output.take(kept).read_to_end(&mut start).await?;
    let mut rest = output.take(size - kept + 1);
    io::copy(&mut rest, &mut io::sink()).await?;
    Ok(decode(&start))
}
