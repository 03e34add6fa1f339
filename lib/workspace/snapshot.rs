//! Snapshots of the project's files as git trees, and what differs between two. A private index does the work, so
//! the user's index, branch and hooks are never touched.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};
use globset::GlobSet;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use super::git::{Git, Repo, literal_pattern, records};
use crate::globs::{glob_forms, glob_set};
use crate::policy::suspects::Revision;
use crate::text::{decode, digest};

/// An untracked file above this size is data, not work: copying it into git at every change would fill the disk.
const MAX_UNTRACKED: u64 = 50 << 20;
const MAX_SOURCE: u64 = 1 << 20;
/// A check that leaves more files than this is remembered by their folders.
const MAX_LITTER: usize = 200;

#[derive(Clone, Debug)]
pub struct Change {
    pub path: String,
    raw_path: PathBuf,
    /// Blob ids; `None` where the file is absent.
    pub old: Option<String>,
    pub new: Option<String>,
    fingerprint: u64,
}

/// What a snapshot takes in or leaves out, apart from what git would. Paths are relative to the root.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Globs of Ralph's own files.
    pub generated: Vec<String>,
    /// The prompt, the plan and the like: always in a snapshot, even if ignored, but not the project's work.
    pub control: Vec<String>,
    /// The `protect` globs: in a snapshot even if ignored.
    pub protect: Vec<String>,
}

pub struct Workspace {
    pub repo: Repo,
    /// Files, and folders (ending in `/`), that checks wrote.
    pub check_artifacts: BTreeSet<String>,
    /// Files that are in a snapshot even if git ignores them.
    pub kept: Vec<String>,
    scope: Scope,
    generated: GlobSet,
    index: PathBuf,
}

impl Workspace {
    /// `scratch` is a folder for the private index.
    pub async fn open(repo: Repo, scope: Scope, scratch: &Path) -> Result<Self> {
        let anchored: Vec<String> = scope
            .generated
            .iter()
            .map(|pattern| format!("/{pattern}"))
            .collect();
        let generated = glob_set(&anchored).map_err(anyhow::Error::msg)?;
        let index = scratch.join("index");
        // The user's index knows which files are unchanged, which spares hashing them all. Its age is part of that.
        let theirs = repo.git_dir.join("index");
        if let Ok(modified) = fs::metadata(&theirs).and_then(|meta| meta.modified()) {
            fs::copy(theirs, &index).and_then(|_| {
                File::options()
                    .write(true)
                    .open(&index)?
                    .set_modified(modified)
            })?;
        }
        Ok(Self {
            repo,
            check_artifacts: BTreeSet::new(),
            kept: scope.control.clone(),
            scope,
            generated,
            index,
        })
    }

    /// Takes over what the checks of earlier jobs wrote, less what git has come to track: that is the project's now.
    pub async fn inherit_check_artifacts(&mut self, litter: &BTreeSet<String>) -> Result<()> {
        if litter.is_empty() {
            return Ok(());
        }
        let listing = self.repo.git(["ls-files", "-z"]).run().await?;
        let mut untracked = litter.clone();
        for path in records(&listing).map(String::from_utf8_lossy) {
            with_folders(&path).for_each(|part| _ = untracked.remove(part));
        }
        self.check_artifacts.append(&mut untracked);
        Ok(())
    }

    fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Git {
        let settings = ["-c", "core.splitIndex=false", "-c", "index.skipHash=true"]
            .map(|word| OsStr::new(word).to_owned());
        let args = settings
            .into_iter()
            .chain(args.into_iter().map(|word| word.as_ref().to_owned()));
        self.repo.git(args).env("GIT_INDEX_FILE", &self.index)
    }

    pub fn is_noise(&self, path: &str) -> bool {
        self.generated.is_match(path)
            || with_folders(path).any(|part| self.check_artifacts.contains(part))
    }

    pub fn is_work(&self, path: &str) -> bool {
        !self.is_noise(path) && !self.scope.control.iter().any(|file| file == path)
    }

    /// The tree of the project's files as they are now, committed or not.
    pub async fn snapshot(&self) -> Result<String> {
        if let Ok(tree) = self.refresh().await {
            return Ok(tree);
        }
        // Some changes, such as a folder that became a link, can only be indexed from nothing.
        let _ = fs::remove_file(&self.index);
        self.refresh()
            .await
            .context("cannot take a snapshot of the project's files")
    }

    async fn refresh(&self) -> Result<String> {
        let changed = self
            .git([
                "diff-files",
                "--name-only",
                "--relative",
                "--ignore-submodules=dirty",
                "-z",
            ])
            .run();
        let (changed, untracked, protected) =
            tokio::try_join!(changed, self.untracked(&[]), self.ignored_but_protected())?;
        let mut paths: Vec<Vec<u8>> = records(&changed)
            .chain(records(&protected))
            .map(Into::into)
            .collect();
        for path in records(&untracked) {
            let on_disk = self.repo.root.join(OsStr::from_bytes(path));
            if path.ends_with(b"/") {
                // Git lists a nested repository as one entry, but its files are work like any other.
                let inner = Git::at(
                    &on_disk,
                    ["ls-files", "-z", "-c", "-o", "--exclude-standard"],
                )
                .run()
                .await;
                paths.extend(records(&inner.unwrap_or_default()).map(|file| [path, file].concat()));
            } else if on_disk.is_symlink()
                || File::open(on_disk)
                    .and_then(|file| file.metadata())
                    .is_ok_and(|meta| meta.len() <= MAX_UNTRACKED)
            {
                paths.push(path.into());
            }
        }
        paths.retain(|path| !self.generated.is_match(OsStr::from_bytes(path)));
        if paths.len() <= MAX_LITTER {
            paths.retain(|path| !is_console_log(&self.repo.root.join(OsStr::from_bytes(path))));
        }
        paths.extend(
            self.kept
                .iter()
                .filter(|file| self.can_hold(file))
                .map(|file| file.as_bytes().into()),
        );
        if !paths.is_empty() {
            self.git([
                "update-index",
                "--add",
                "--remove",
                "--replace",
                "-z",
                "--stdin",
            ])
            .input(paths.join(&0))
            .run()
            .await?;
        }
        self.git(["write-tree"]).text().await
    }

    /// Git refuses a path that leaves the project, or goes through a symbolic link.
    fn can_hold(&self, file: &str) -> bool {
        let path = Path::new(file);
        let mut folders = path
            .ancestors()
            .skip(1)
            .filter(|folder| !folder.as_os_str().is_empty());
        path.components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
            && !folders.any(|folder| self.repo.root.join(folder).is_symlink())
            && self.repo.root.join(path).is_file()
    }

    async fn untracked(&self, options: &[&str]) -> Result<Vec<u8>> {
        let prefix = literal_pattern(&self.repo.prefix);
        let litter = self
            .check_artifacts
            .iter()
            .map(|path| format!("--exclude=/{prefix}{}", literal_pattern(path)));
        let listing = ["ls-files", "-z", "-o", "--exclude-standard"]
            .iter()
            .chain(options)
            .map(|word| (*word).to_owned());
        self.git(listing.chain(litter)).run().await
    }

    async fn ignored_but_protected(&self) -> Result<Vec<u8>> {
        if self.scope.protect.is_empty() {
            return Ok(Vec::new());
        }
        // A pattern that matches at any depth is taken at the top only, or all of node_modules would come along.
        let globs = self
            .scope
            .protect
            .iter()
            .flat_map(|pattern| glob_forms(pattern));
        let globs = globs.map(|glob| format!(":(glob){}", glob.trim_start_matches("**/")));
        self.git(
            ["ls-files", "-z", "-o", "-i", "--exclude-standard", "--"]
                .map(String::from)
                .into_iter()
                .chain(globs),
        )
        .run()
        .await
    }

    /// The untracked files that appeared since the last snapshot.
    pub async fn new_files(&self) -> Result<Vec<String>> {
        let mut listing = self.untracked(&[]).await?;
        if records(&listing).count() > MAX_LITTER {
            listing = self
                .untracked(&["--directory", "--no-empty-directory"])
                .await?;
        }
        let paths = records(&listing).map(|path| String::from_utf8_lossy(path).into_owned());
        Ok(paths
            .filter(|path| self.is_work(path))
            .take(MAX_LITTER * 5)
            .collect())
    }

    /// The files that differ between two trees, Ralph's own and checks' litter aside.
    pub async fn changes(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        if from == to {
            return Ok(Vec::new());
        }
        let listing = self
            .repo
            .git([
                "diff-tree",
                "-r",
                "-z",
                "--no-renames",
                "--relative",
                from,
                to,
            ])
            .run()
            .await?;
        let records: Vec<&[u8]> = records(&listing).collect();
        let changes = records.chunks_exact(2).filter_map(|record| {
            let header = String::from_utf8_lossy(record[0]);
            let [_, mode, old, new, _] = header.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let blob = |id: &str| id.bytes().any(|digit| digit != b'0').then(|| id.to_owned());
            let path = String::from_utf8_lossy(record[1]).into_owned();
            let fingerprint = digest(format!("{path}\0{mode}{new}"));
            Some(Change {
                path,
                raw_path: OsStr::from_bytes(record[1]).into(),
                old: blob(old),
                new: blob(new),
                fingerprint,
            })
        });
        Ok(changes
            .filter(|change| !self.is_noise(&change.path))
            .collect())
    }

    /// A digest of the project's work, given its `changes` since the job began: 0 if there is none.
    pub fn fingerprint(&self, changes: &[Change]) -> u64 {
        digest_of(changes.iter().filter(|change| self.is_work(&change.path)))
    }

    /// The `changes`, with both texts of each file that is `wanted` and not huge.
    pub async fn revisions(
        &self,
        changes: &[Change],
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Revision>> {
        // A new mode leaves the text as it was.
        let changes: Vec<&Change> = changes
            .iter()
            .filter(|change| change.old != change.new)
            .collect();
        let mut revisions: Vec<Revision> = changes
            .iter()
            .map(|change| Revision {
                path: change.path.clone(),
                ..Revision::default()
            })
            .collect();
        let sides = changes
            .iter()
            .zip(&mut revisions)
            .filter(|(change, _)| wanted(&change.path));
        let blobs = sides.flat_map(|(change, revision)| {
            [
                (&change.old, &mut revision.old),
                (&change.new, &mut revision.new),
            ]
        });
        let blobs: Vec<(&String, &mut String)> = blobs
            .filter_map(|(id, text)| Some((id.as_ref()?, text)))
            .collect();
        if blobs.is_empty() {
            return Ok(revisions);
        }
        let ids: String = blobs.iter().map(|(id, _)| format!("{id}\n")).collect();
        let mut git = self
            .repo
            .git(["cat-file", "--batch"])
            .input(ids)
            .stream(Stdio::null())?;
        let mut output = BufReader::new(git.stdout.take().context("git has no output")?);
        for (_, text) in blobs {
            let (mut header, mut bytes) = (String::new(), Vec::new());
            output.read_line(&mut header).await?;
            let Some(size) = header
                .split(' ')
                .nth(2)
                .and_then(|size| size.trim().parse::<u64>().ok())
            else {
                continue;
            };
            (&mut output)
                .take(size.min(MAX_SOURCE))
                .read_to_end(&mut bytes)
                .await?;
            tokio::io::copy(
                &mut (&mut output).take(size.saturating_sub(MAX_SOURCE) + 1),
                &mut tokio::io::sink(),
            )
            .await?;
            *text = decode(&bytes);
        }
        git.wait().await?;
        Ok(revisions)
    }

    /// Writes the files of the latest snapshot into another folder, and returns where the project's root is in it.
    pub async fn copy_to(&self, folder: &Path) -> Result<PathBuf> {
        self.git([
            "checkout-index",
            "-a",
            &format!("--prefix={}/", folder.display()),
        ])
        .run()
        .await?;
        let root = folder.join(&self.repo.prefix);
        Ok(fs::create_dir_all(&root).map(|()| root)?)
    }

    /// Makes the files on disk match `tree`, given the `changes` from the latest snapshot to it.
    pub async fn restore(&self, tree: &str, changes: &[Change]) -> Result<()> {
        for change in changes.iter().filter(|change| change.new.is_none()) {
            crate::files::remove(&self.repo.root, &self.repo.root.join(&change.raw_path))?;
        }
        let kept: Vec<&[u8]> = changes
            .iter()
            .filter(|change| change.new.is_some())
            .map(|change| change.raw_path.as_os_str().as_bytes())
            .collect();
        self.git(["read-tree", tree]).run().await?;
        self.git(["checkout-index", "-f", "-z", "--stdin"])
            .input(kept.join(&0))
            .run()
            .await
            .map(drop)
    }
}

/// The folders above a path, each ending in `/`, and then the path.
fn with_folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/')
        .map(|(at, _)| &path[..=at])
        .chain([path])
}

/// Whether a file is Ralph's own output, from `ralph > run.log` or `| tee`. Its growth is nobody's work.
fn is_console_log(path: &Path) -> bool {
    let mut head = Vec::new();
    let _ = path.is_file().then(|| {
        File::open(path).and_then(|file| {
            std::io::Read::read_to_end(&mut std::io::Read::take(file, 2000), &mut head)
        })
    });
    crate::text::re!(r#"\A(?:nohup: .*\n)?(?:    Starting .*\n {13}caps: |\{"seq":[0-9]+,"at":)"#)
        .is_match(&String::from_utf8_lossy(&head))
}

pub fn digest_of<'a>(changes: impl IntoIterator<Item = &'a Change>) -> u64 {
    changes
        .into_iter()
        .fold(0, |sum, change| sum.rotate_left(5) ^ change.fingerprint)
}

/// The patch between each pair of trees, cut at `max` bytes, from one run of git. It is empty where git has since
/// collected a tree.
pub async fn patches(repo: &Repo, pairs: &[(String, String)], max: usize) -> Result<Vec<String>> {
    let mut patches = vec![String::new(); pairs.len()];
    // Git echoes a line that names no object, which marks where each patch begins.
    let input: String = pairs
        .iter()
        .map(|(from, to)| format!("#next\n{from} {to}\n"))
        .collect();
    let options = [
        "diff-tree",
        "--stdin",
        "-p",
        "-M",
        "--relative",
        "--no-color",
        "--no-ext-diff",
    ];
    let mut git = repo.git(options).input(input).stream(Stdio::null())?;
    let mut output = BufReader::new(git.stdout.take().context("git has no output")?);
    let (mut slots, mut current) = (patches.iter_mut(), None);
    let (mut piece, mut at_line_start) = (Vec::new(), true);
    while (&mut output)
        .take(4096)
        .read_until(b'\n', &mut piece)
        .await?
        > 0
    {
        match &mut current {
            _ if at_line_start && piece == b"#next\n" => current = slots.next(),
            Some(patch)
                if at_line_start
                    && patch.len() < max
                    && (!patch.is_empty() || piece.starts_with(b"diff ")) =>
            {
                patch.push_str(&String::from_utf8_lossy(&piece));
                patch.push_str(if piece.ends_with(b"\n") { "" } else { "…\n" });
                patch.push_str(if patch.len() < max {
                    ""
                } else {
                    "… the rest of this diff is left out\n"
                });
            }
            _ => {}
        }
        at_line_start = piece.ends_with(b"\n");
        piece.clear();
    }
    git.wait().await?;
    Ok(patches)
}
