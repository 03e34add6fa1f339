//! Which files a snapshot must look at.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;

use super::Workspace;
use crate::globs::glob_forms;
use crate::workspace::git::{Git, literal_pattern, paths, records};
use crate::workspace::own_output;

/// An untracked file above this size is data, and not work. Copying it into git at every change
/// would fill the disk.
const MAX_UNTRACKED_BYTES: u64 = 50 << 20;
/// With more new files than this, they are not looked at one by one.
const MANY_FILES: usize = 200;
/// How many files and folders of one check are remembered.
const MAX_ARTIFACTS: usize = 1000;

/// A path from the root, as git prints it. It need not be valid text.
type RawPath = Vec<u8>;

impl Workspace {
    /// Returns the files that may differ from what the private index holds.
    pub(super) async fn paths_to_index(&self) -> Result<Vec<RawPath>> {
        let changed = self.git(["diff-files", "--name-only", "--relative", "-z"]);
        let changed = changed.args(["--ignore-submodules=dirty"]).run();
        let (changed, untracked, protected) =
            tokio::try_join!(changed, self.untracked(&[]), self.ignored_but_protected())?;

        let listed = records(&changed).chain(records(&protected));
        let mut paths: Vec<RawPath> = listed.map(Vec::from).collect();
        let mut new_files = Vec::new();
        for path in records(&untracked) {
            if path.ends_with(b"/") {
                paths.extend(self.files_of_nested_repository(path).await);
            } else {
                new_files.push(path.to_vec());
            }
        }
        new_files.retain(|path| !self.generated.is_match(OsStr::from_bytes(path)));
        paths.retain(|path| !self.generated.is_match(OsStr::from_bytes(path)));

        // This opens files, of which there may be very many.
        let root = self.repo.root.clone();
        let sift = move || sift(&root, paths, new_files);
        let mut paths = tokio::task::spawn_blocking(sift).await?;

        let kept = self.kept.iter().filter(|file| self.can_hold(file));
        paths.extend(kept.map(|file| file.as_bytes().to_vec()));
        Ok(paths)
    }

    /// Returns the untracked files that have appeared since the last snapshot. If there are many,
    /// whole folders stand for theirs.
    pub(super) async fn new_files(&self) -> Result<Vec<String>> {
        let mut listing = self.untracked(&[]).await?;
        if records(&listing).count() > MANY_FILES {
            let by_folder = ["--directory", "--no-empty-directory"];
            listing = self.untracked(&by_folder).await?;
        }
        let mut paths = paths(&listing);
        paths.retain(|path| self.is_work(path));
        paths.truncate(MAX_ARTIFACTS);
        Ok(paths)
    }

    /// Lists the files that the private index lacks, other than those that checks wrote.
    async fn untracked(&self, options: &[&str]) -> Result<Vec<u8>> {
        let prefix = literal_pattern(&self.repo.prefix);
        let exclude = |path: &String| format!("--exclude=/{prefix}{}", literal_pattern(path));
        let list = self.git(["ls-files", "-z", "-o", "--exclude-standard"]);
        let list = list.args(options);
        list.args(self.check_artifacts.iter().map(exclude))
            .run()
            .await
    }

    /// Returns the files that git ignores by a line that the tree `old` does not have. It does not
    /// look into ignored folders.
    pub async fn ignored_only_since(&self, old: &str) -> Result<Vec<String>> {
        let list = [
            "ls-files",
            "-z",
            "-o",
            "-i",
            "--exclude-standard",
            "--directory",
        ];
        let ignored = self.repo.git(list).run().await?;
        if ignored.is_empty() {
            return Ok(Vec::new());
        }
        let explain = self.repo.git(["check-ignore", "-z", "-v", "--stdin"]);
        let answer = explain.input(ignored).answer().await?.unwrap_or_default();
        let fields: Vec<&str> = answer.split('\0').collect();

        let mut old_rules = HashMap::new();
        let mut files = Vec::new();
        for [source, _line, pattern, path] in fields.as_chunks().0 {
            // The source is named from the repository's top, and may also be the user's own list.
            let rules = source.strip_prefix(&self.repo.prefix);
            let Some(rules) = rules.filter(|rules| rules.ends_with(".gitignore")) else {
                continue;
            };
            if !old_rules.contains_key(rules) {
                old_rules.insert(rules, self.text_in(old, rules).await?.unwrap_or_default());
            }
            let is_new = !old_rules[rules].lines().any(|line| line.trim() == *pattern);
            if is_new && Path::new(rules).is_relative() && !path.ends_with('/') {
                files.push((*path).to_owned());
            }
        }
        Ok(files)
    }

    async fn ignored_but_protected(&self) -> Result<Vec<u8>> {
        if self.scope.protect.is_empty() {
            return Ok(Vec::new());
        }
        // A pattern that matches at any depth is taken at the top only. Otherwise all of
        // `node_modules` might come along.
        let at_the_top = |glob: String| format!(":(glob){}", glob.trim_start_matches("**/"));
        let patterns = self.scope.protect.iter();
        let globs = patterns.flat_map(|pattern| glob_forms(pattern));
        let list = self.git(["ls-files", "-z", "-o", "-i", "--exclude-standard", "--"]);
        list.args(globs.map(at_the_top)).run().await
    }

    /// Git lists a nested repository as one entry, but its files are work like any other.
    async fn files_of_nested_repository(&self, folder: &[u8]) -> Vec<RawPath> {
        let list = ["ls-files", "-z", "-c", "-o", "--exclude-standard"];
        let listing = Git::at(&on_disk(&self.repo.root, folder), list).run().await;
        // A repository that git cannot read has no files to give.
        let listing = listing.unwrap_or_default();
        let from_the_root = |file| [folder, file].concat();
        records(&listing).map(from_the_root).collect()
    }

    /// Returns whether git would take a file: it refuses a path that leaves the project, or that
    /// goes through a symbolic link.
    fn can_hold(&self, file: &str) -> bool {
        let root = &self.repo.root;
        let path = Path::new(file);
        let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        let is_link = |folder: &Path| folder != Path::new("") && root.join(folder).is_symlink();
        path.components().all(is_plain)
            && !path.ancestors().skip(1).any(is_link)
            && root.join(path).is_file()
    }
}

fn on_disk(root: &Path, path: &[u8]) -> PathBuf {
    root.join(OsStr::from_bytes(path))
}

/// Adds the `new_files` that a snapshot can take to `paths`, and leaves out the run's own console.
fn sift(root: &Path, mut paths: Vec<RawPath>, new_files: Vec<RawPath>) -> Vec<RawPath> {
    let can_be_taken = |path: &RawPath| is_readable_and_not_huge(&on_disk(root, path));
    paths.extend(new_files.into_iter().filter(can_be_taken));
    if paths.len() <= MANY_FILES {
        paths.retain(|path| !own_output::is_in(&on_disk(root, path)));
    }
    paths
}

fn is_readable_and_not_huge(path: &Path) -> bool {
    if path.is_symlink() {
        return true;
    }
    let metadata = File::open(path).and_then(|file| file.metadata());
    metadata.is_ok_and(|metadata| metadata.len() <= MAX_UNTRACKED_BYTES)
}
