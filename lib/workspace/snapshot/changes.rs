//! What differs between two snapshots.

use std::path::PathBuf;

use anyhow::Result;
use tokio::io::{self, AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use super::Workspace;
use crate::files::MAX_JSON_MB;
use crate::policy::suspects::Revision;
use crate::text::{decode, digest};
use crate::workspace::git::{Repo, as_path, paths, records};
use crate::workspace::submodules;

/// The size from which a file is not parsed.
const MAX_TEXT_BYTES: u64 = 1 << 20;
/// How much of a plan or a settings file is compared, which is all of any that Ralph reads.
const MAX_REVISION_BYTES: u64 = MAX_JSON_MB << 20;

/// The old and the new version of something, each of which may be absent.
type Pair<T> = (Option<T>, Option<T>);

/// A file that differs between two trees.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: String,
    /// The path as it is on disk, where it need not be valid text.
    pub raw_path: PathBuf,
    /// The id of its old content, or `None` if it is new.
    pub old: Option<String>,
    /// The id of its new content, or `None` if it is gone.
    pub new: Option<String>,
    pub(super) old_mode: String,
    pub(super) new_mode: String,
    /// A digest of its path, its new mode and its new content.
    digest: u64,
}

impl Change {
    pub fn is_to_ignore_rules(&self) -> bool {
        self.raw_path.ends_with(".gitignore")
    }

    /// Returns whether one tree has a submodule's commit here, and the other has none.
    fn is_a_lone_submodule(&self) -> bool {
        let has_submodule = self.old_mode == submodules::MODE || self.new_mode == submodules::MODE;
        has_submodule && (self.old.is_none() || self.new.is_none())
    }

    /// Reads one entry of `git diff-tree`, whose header is `:MODE MODE OLD NEW STATUS`.
    fn parse(header: &[u8], from_top: &[u8], repo: &Repo) -> Option<Self> {
        let header = String::from_utf8_lossy(header);
        let fields: Vec<&str> = header.split(' ').collect();
        let [old_mode, new_mode, old, new, _] = fields[..] else {
            return None;
        };
        // An id of zeros stands for a file that is absent.
        let content = |id: &str| id.contains(|digit| digit != '0').then(|| id.to_owned());
        let raw_path = repo.seen_from_root(as_path(from_top));
        let path = raw_path.to_string_lossy().into_owned();
        Some(Self {
            digest: digest(format!("{path}\0{new_mode}{new}")),
            path,
            raw_path,
            old: content(old),
            new: content(new),
            old_mode: old_mode.trim_start_matches(':').to_owned(),
            new_mode: new_mode.to_owned(),
        })
    }
}

impl Workspace {
    /// Returns the files that differ between two trees, other than Ralph's own and the checks'.
    pub async fn changes(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        let mut changes = self.all_changes(from, to).await?;
        changes.retain(|change| !self.is_noise(&change.path));
        Ok(changes)
    }

    /// Returns all the files that differ between two trees.
    pub(super) async fn all_changes(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        if from == to {
            return Ok(Vec::new());
        }
        let diff = ["diff-tree", "-r", "-z", "--no-renames", from, to];
        let listing = self.repo.at_top().git(diff).run().await?;
        let records: Vec<&[u8]> = records(&listing).collect();
        let entries = records.chunks_exact(2);
        let changes = entries.filter_map(|entry| Change::parse(entry[0], entry[1], &self.repo));

        // A submodule's commit in one tree cannot be compared with its files in the other.
        let (lone, mut changes): (Vec<Change>, Vec<Change>) =
            changes.partition(Change::is_a_lone_submodule);
        for submodule in lone {
            changes.retain(|change| !change.raw_path.starts_with(&submodule.raw_path));
        }
        Ok(changes)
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
        let changes: Vec<Change> = changes.cloned().collect();
        let contents = self.contents(&changes, wanted, MAX_REVISION_BYTES).await?;
        let text = |content: Option<Vec<u8>>| decode(&content.unwrap_or_default());
        let revision = |(change, (old, new)): (Change, Pair<Vec<u8>>)| Revision {
            path: change.path,
            old: text(old),
            new: text(new),
        };
        Ok(changes.into_iter().zip(contents).map(revision).collect())
    }

    /// Returns both texts of each change that is `wanted`, byte for byte. A file that is too large,
    /// or is not UTF-8, has none.
    pub async fn exact_texts(
        &self,
        changes: &[Change],
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Pair<String>>> {
        let text = |content: Option<Vec<u8>>| {
            let whole = content.filter(|bytes| (bytes.len() as u64) < MAX_TEXT_BYTES)?;
            String::from_utf8(whole).ok()
        };
        let contents = self.contents(changes, wanted, MAX_TEXT_BYTES).await?;
        Ok(contents
            .into_iter()
            .map(|(old, new)| (text(old), text(new)))
            .collect())
    }

    /// Returns the start of the old and the new content of each change that is `wanted`.
    async fn contents(
        &self,
        changes: &[Change],
        wanted: impl Fn(&str) -> bool,
        most_bytes: u64,
    ) -> Result<Vec<Pair<Vec<u8>>>> {
        let mut ids = Vec::new();
        for change in changes.iter().filter(|change| wanted(&change.path)) {
            ids.extend(change.old.as_deref());
            ids.extend(change.new.as_deref());
        }

        // The contents come in the order in which their ids were listed above.
        let mut objects = self.read_objects(&ids, most_bytes).await?.into_iter();
        let mut contents = Vec::new();
        for change in changes {
            let mut content_of = |id: &Option<String>| match id {
                Some(_) if wanted(&change.path) => objects.next(),
                _ => None,
            };
            contents.push((content_of(&change.old), content_of(&change.new)));
        }
        Ok(contents)
    }

    /// Returns the text that a file has in a tree, if it is there.
    pub async fn text_in(&self, tree: &str, path: &str) -> Result<Option<String>> {
        let read = self
            .repo
            .git(["cat-file", "blob", &format!("{tree}:./{path}")]);
        Ok(read.run().await.ok().map(|bytes| decode(&bytes)))
    }

    /// Returns the paths of the project's files in a tree.
    pub async fn files_in(&self, tree: &str) -> Result<Vec<String>> {
        let list = self.git(["ls-tree", "-r", "-z", "--name-only", tree]);
        let from_the_top = paths(&list.run().await?).into_iter();
        Ok(from_the_top.map(|path| self.repo.name_of(path)).collect())
    }

    /// Reads the start of each of these objects, with one run of git.
    async fn read_objects(&self, ids: &[&str], most_bytes: u64) -> Result<Vec<Vec<u8>>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let batch = self.repo.git(["cat-file", "--batch"]);
        let (mut git, mut output) = batch.input(ids.join("\n") + "\n").stream()?;
        let mut objects = Vec::new();
        for _ in ids {
            objects.push(read_object(&mut output, most_bytes).await?);
        }
        git.wait().await?;
        Ok(objects)
    }
}

/// Reads one answer of `git cat-file --batch`: the line `ID TYPE SIZE`, the content, and a line
/// break. For an object that is missing, such as a submodule's commit, there is only a line.
async fn read_object(output: &mut (impl AsyncBufRead + Unpin), most_bytes: u64) -> Result<Vec<u8>> {
    let mut header = String::new();
    output.read_line(&mut header).await?;
    let Some(Ok(size)) = header.split_whitespace().nth(2).map(str::parse::<u64>) else {
        return Ok(Vec::new());
    };
    let kept = size.min(most_bytes);
    let mut start = Vec::new();
    output.take(kept).read_to_end(&mut start).await?;
    let mut rest = output.take(size - kept + 1);
    io::copy(&mut rest, &mut io::sink()).await?;
    Ok(start)
}
