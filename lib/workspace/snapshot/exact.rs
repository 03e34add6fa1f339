//! What a checkpoint needs beyond a snapshot, to bring the files back just as they were.
//!
//! A snapshot has each file as git would commit it. Git may convert its line ends, and of its mode
//! it keeps only whether it may be executed. A snapshot also lacks the files that appeared during a
//! check, though a person may have saved one of those.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::editing::REGULAR_FILE;
use super::{Edit, MAX_UNTRACKED_BYTES, Workspace};
use crate::workspace::git::{as_input, as_path, records};

/// So many paths fit on any system's command line.
const PATHS_PER_COMMAND: usize = 250;
const PERMISSION_BITS: u32 = 0o7777;
const READ_BITS: u32 = 0o444;
const OWNER_MAY_EXECUTE: u32 = 0o100;

/// The project's files, byte for byte.
pub struct Exact {
    pub tree: String,
    /// The files whose mode is not the one that git would give them, from the top. It is `None` if
    /// the tree is a plain snapshot.
    pub modes: Option<BTreeMap<PathBuf, u32>>,
}

/// How the files on disk differ from the latest snapshot. Paths are from the top.
#[derive(Default)]
pub(super) struct Irregularities {
    /// The files that may have changed since this was last brought up to date. With `None`, it
    /// never was.
    to_look_at: Option<BTreeSet<PathBuf>>,
    /// The id of the true content of each file that git converts.
    contents: BTreeMap<PathBuf, Blob>,
    modes: BTreeMap<PathBuf, u32>,
}

impl Irregularities {
    pub fn look_again_at(&mut self, paths: Vec<PathBuf>) {
        if let Some(known) = &mut self.to_look_at {
            known.extend(paths);
        }
    }
}

#[derive(Clone)]
struct Blob {
    mode: &'static str,
    id: String,
}

/// A regular file of a tree, beside what is on disk.
struct Compared {
    path: PathBuf,
    id: String,
    size_in_git: u64,
    size: u64,
    mode: u32,
}

impl Compared {
    /// Every conversion of line ends changes the size.
    fn is_converted(&self) -> bool {
        self.size != self.size_in_git && self.size <= MAX_UNTRACKED_BYTES
    }
}

impl Workspace {
    /// Returns the files as they are on disk. `snapshot` must be the latest.
    pub async fn exact(&self, snapshot: &str) -> Result<Exact> {
        self.find_irregularities(snapshot).await?;
        let mut contents = self.irregularities.borrow().contents.clone();
        contents.extend(self.store_as_they_are(self.artifacts_to_save()).await);

        let from_the_root = |(path, blob)| (self.repo.seen_from_root(path), blob);
        let contents: Vec<(PathBuf, Blob)> = contents.into_iter().map(from_the_root).collect();
        let edits = contents.iter().map(|(path, blob)| Edit {
            path,
            entry: Some((blob.mode, blob.id.clone())),
        });
        let tree = self.edited(snapshot, &edits.collect::<Vec<_>>()).await?;
        let modes = Some(self.irregularities.borrow().modes.clone());
        Ok(Exact { tree, modes })
    }

    async fn find_irregularities(&self, snapshot: &str) -> Result<()> {
        let nothing = BTreeSet::new();
        let changed = self.irregularities.borrow_mut().to_look_at.replace(nothing);
        let files = self.compare(snapshot, changed.as_ref()).await?;
        let converted = self.converted_among(&files).await?;
        let converted = converted.iter().map(|file| file.path.clone()).collect();
        let contents = self.store_as_they_are(converted).await;
        let usual = self.usual_mode()?;

        let mut known = self.irregularities.borrow_mut();
        for path in changed.iter().flatten() {
            known.contents.remove(path);
            known.modes.remove(path);
        }
        known.contents.extend(contents);
        for file in files {
            if file.mode != as_git_would_make_it(file.mode, usual) {
                known.modes.insert(file.path, file.mode);
            }
        }
        Ok(())
    }

    /// Returns the mode that a new file gets.
    fn usual_mode(&self) -> Result<u32> {
        let sample = File::create(self.index.with_extension("mode"))?;
        Ok(sample.metadata()?.permissions().mode() & PERMISSION_BITS)
    }

    /// Compares the regular files of a tree with those on disk: these `paths`, or else all.
    async fn compare(
        &self,
        tree: &str,
        paths: Option<&BTreeSet<PathBuf>>,
    ) -> Result<Vec<Compared>> {
        let mut list = self.git(["--literal-pathspecs", "ls-tree", "-r", "-l", "-z", tree]);
        match paths {
            Some(paths) if paths.is_empty() => return Ok(Vec::new()),
            Some(paths) if paths.len() <= PATHS_PER_COMMAND => list = list.args(["--"]).args(paths),
            _ => {}
        }
        let listing = list.run().await?;
        let top = self.repo.top().to_owned();
        let look = move || Vec::from_iter(records(&listing).filter_map(|one| compare(&top, one)));
        let mut files = tokio::task::spawn_blocking(look).await?;
        files.retain(|file| paths.is_none_or(|paths| paths.contains(&file.path)));
        Ok(files)
    }

    /// Returns the files that git converts, but for those that go through a filter. A filter may
    /// keep a large file out of the repository, or encrypt a secret one.
    async fn converted_among<'a>(&self, files: &'a [Compared]) -> Result<Vec<&'a Compared>> {
        let mut files: Vec<&Compared> = files.iter().filter(|file| file.is_converted()).collect();
        if files.is_empty() {
            return Ok(files);
        }
        let ask = self.git(["check-attr", "-z", "--stdin", "filter"]);
        let paths = as_input(files.iter().map(|file| &file.path));
        let answer = ask.input(paths).run().await?;
        // For each file, git prints its path, the attribute's name and its value.
        let mut filters = answer.split(|byte| *byte == 0).skip(2).step_by(3);
        files.retain(|_| filters.next() == Some(b"unspecified"));
        Ok(files)
    }

    /// Returns the single files that appeared during checks, as far as they fit in the limit.
    fn artifacts_to_save(&self) -> Vec<PathBuf> {
        let mut room = MAX_UNTRACKED_BYTES;
        let mut paths = Vec::new();
        for artifact in &self.check_artifacts {
            if let Ok(metadata) = self.repo.root.join(artifact).symlink_metadata()
                && metadata.is_file()
                && metadata.len() <= room
            {
                room -= metadata.len();
                paths.push(self.repo.seen_from_top(artifact));
            }
        }
        paths
    }

    /// Stores the bytes of these files. If one goes missing meanwhile, the rest are passed over.
    async fn store_as_they_are(&self, mut paths: Vec<PathBuf>) -> Vec<(PathBuf, Blob)> {
        // Git reads a path a line here.
        paths.retain(|path| !path.as_os_str().as_bytes().contains(&b'\n'));
        if paths.is_empty() {
            return Vec::new();
        }
        let mut input = Vec::new();
        for path in &paths {
            input.extend([b"./", path.as_os_str().as_bytes(), b"\n"].concat());
        }
        let store = self.git(["hash-object", "-w", "--no-filters", "--stdin-paths"]);
        let ids = store.input(input).text().await.unwrap_or_default();
        let with_blob = |(path, id): (PathBuf, &str)| {
            let mode = mode_in_git(&self.repo.top().join(&path));
            let id = id.to_owned();
            (path, Blob { mode, id })
        };
        paths.into_iter().zip(ids.lines()).map(with_blob).collect()
    }

    /// Makes the files, which are `present`, what they were at `wanted`. Returns how many differed.
    ///
    /// A file that appeared during a check is brought back if it is gone, and is else left alone.
    pub async fn restore_exactly(&self, present: &Exact, wanted: &Exact) -> Result<usize> {
        let mut changes = self.all_changes(&present.tree, &wanted.tree).await?;
        changes.retain(|change| {
            let is_gone = !self.repo.root.join(&change.raw_path).exists();
            !self.is_generated(&change.path) && (is_gone || !self.is_artifact(&change.path))
        });
        self.restore(&wanted.tree, &changes).await?;
        let Some(modes) = &wanted.modes else {
            return Ok(changes.len());
        };

        let top = self.repo.top();
        let written = changes.iter().map(|change| &change.raw_path);
        let written = written.map(|path| self.repo.seen_from_top(path)).collect();
        let files = self.compare(&wanted.tree, Some(&written)).await?;
        for file in self.converted_among(&files).await? {
            let bytes = self.git(["cat-file", "blob", &file.id]).run().await?;
            fs::write(top.join(&file.path), bytes)?;
        }

        let unusual = modes
            .keys()
            .chain(present.modes.iter().flat_map(BTreeMap::keys));
        let unusual = unusual.cloned().collect();
        let usual = self.usual_mode()?;
        let mut restored: BTreeSet<PathBuf> = written;
        for file in self.compare(&wanted.tree, Some(&unusual)).await? {
            let mode = modes.get(&file.path).copied();
            let mode = mode.unwrap_or(as_git_would_make_it(file.mode, usual));
            if mode != file.mode {
                fs::set_permissions(top.join(&file.path), Permissions::from_mode(mode))?;
                restored.insert(file.path);
            }
        }
        Ok(restored.len())
    }
}

/// Reads one record of `git ls-tree -l`, which is `MODE TYPE ID SIZE`, a tab and the path.
fn compare(top: &Path, record: &[u8]) -> Option<Compared> {
    let mut halves = record.splitn(2, |byte| *byte == b'\t');
    let header = str::from_utf8(halves.next()?).ok()?;
    let path = as_path(halves.next()?);
    let [mode, _, id, size] = header.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let on_disk = top.join(path).symlink_metadata().ok()?;
    if !mode.starts_with(REGULAR_FILE) || !on_disk.is_file() {
        return None;
    }
    Some(Compared {
        path: path.to_owned(),
        id: id.to_owned(),
        size_in_git: size.parse().ok()?,
        size: on_disk.len(),
        mode: on_disk.permissions().mode() & PERMISSION_BITS,
    })
}

/// Git lets whoever may read a program execute it.
fn as_git_would_make_it(mode: u32, usual: u32) -> u32 {
    match mode & OWNER_MAY_EXECUTE {
        0 => usual,
        _ => usual | (usual & READ_BITS) >> 2,
    }
}

fn mode_in_git(path: &Path) -> &'static str {
    let mode = path
        .metadata()
        .map_or(0, |found| found.permissions().mode());
    match mode & OWNER_MAY_EXECUTE {
        0 => "100644",
        _ => "100755",
    }
}
