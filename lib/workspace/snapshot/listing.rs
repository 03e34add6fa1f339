//! Which files a snapshot must look at.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;

use super::Workspace;
use crate::globs::glob_forms;
use crate::workspace::git::{Git, as_path, literal_pattern, records};
use crate::workspace::{own_output, submodules};

/// An untracked file above this size is data, and not work. Copying it into git at every change
/// would fill the disk.
pub(crate) const MAX_UNTRACKED_BYTES: u64 = 50 << 20;
/// With more new files than this, they are not looked at one by one.
const MANY_FILES: usize = 200;
/// How many files and folders of one check are remembered.
const MAX_ARTIFACTS: usize = 1000;
/// The names under which a project's dependencies are installed.
const DEPENDENCY_FOLDERS: [&str; 4] = ["node_modules", ".venv", "venv", "target"];

impl Workspace {
    /// Returns the files that may differ from what the private index holds, from the top.
    pub(super) async fn paths_to_index(&self) -> Result<Vec<PathBuf>> {
        let changed = self.git(["diff-files", "--name-only", "-z"]);
        let changed = changed.args(["--ignore-submodules=dirty"]).run();
        let (changed, untracked, protected) =
            tokio::try_join!(changed, self.untracked(&[]), self.ignored_but_protected())?;

        let mut paths: Vec<PathBuf> = records(&changed).map(|path| as_path(path).into()).collect();
        self.leave_out_what_has_grown_huge(&mut paths).await?;
        paths.extend(records(&protected).map(|path| as_path(path).to_owned()));
        let mut new_files = Vec::new();
        for path in records(&untracked) {
            if path.ends_with(b"/") {
                new_files.extend(files_of_nested_repository(self.repo.top(), as_path(path)).await);
            } else {
                new_files.push(as_path(path).to_owned());
            }
        }
        new_files.retain(|path| !self.is_generated(&self.repo.name_of(path)));
        paths.retain(|path| !self.is_generated(&self.repo.name_of(path)));

        // This opens files, of which there may be very many.
        let top = self.repo.top().to_owned();
        let sift = move || sift(&top, paths, new_files);
        let mut paths = tokio::task::spawn_blocking(sift).await?;

        let kept = self.kept.iter().map(|file| self.repo.seen_from_top(file));
        paths.extend(kept.filter(|file| can_hold(self.repo.top(), file)));
        Ok(paths)
    }

    /// An untracked file that has grown past the limit stays as it last was in a snapshot.
    async fn leave_out_what_has_grown_huge(&self, paths: &mut Vec<PathBuf>) -> Result<()> {
        let is_huge = |path: &&PathBuf| {
            let metadata = self.repo.top().join(path).symlink_metadata();
            metadata.is_ok_and(|metadata| metadata.len() > MAX_UNTRACKED_BYTES)
        };
        let mut huge: Vec<PathBuf> = paths.iter().filter(is_huge).cloned().collect();
        if huge.is_empty() {
            return Ok(());
        }
        let list = ["--literal-pathspecs", "ls-files", "-z", "--"];
        let tracked = self.repo.at_top().git(list).args(&huge).run().await?;
        huge.retain(|path| !records(&tracked).any(|tracked| as_path(tracked) == path));
        paths.retain(|path| !huge.contains(path));
        Ok(())
    }

    /// Returns the untracked files that have appeared since the last snapshot. If there are many,
    /// whole folders stand for theirs.
    pub(super) async fn new_files(&self) -> Result<Vec<String>> {
        let mut listing = self.untracked(&[]).await?;
        if records(&listing).count() > MANY_FILES {
            let by_folder = ["--directory", "--no-empty-directory"];
            listing = self.untracked(&by_folder).await?;
        }
        let paths = records(&listing).map(|path| self.repo.name_of(as_path(path)));
        let paths = paths.filter(|path| !path.is_empty() && self.is_work(path));
        Ok(paths.take(MAX_ARTIFACTS).collect())
    }

    /// Lists the files that the private index lacks, other than those that checks wrote.
    async fn untracked(&self, options: &[&str]) -> Result<Vec<u8>> {
        let exclude = |path: &String| {
            let from_top = self.repo.seen_from_top(path);
            format!(
                "--exclude=/{}",
                literal_pattern(&from_top.to_string_lossy())
            )
        };
        let list = self.git(["--literal-pathspecs", "ls-files", "-z", "-o"]);
        let list = list.args(["--exclude-standard"]).args(options);
        let mut list = list.args(self.check_artifacts.iter().map(exclude));
        // Some people keep their dotfiles in a repository at their home. That is no monorepo.
        let is_home = std::env::home_dir().is_some_and(|home| home == self.repo.top());
        if is_home && self.repo.top() != self.repo.root {
            list = list.args(["--"]).args([&self.repo.prefix]);
        }
        list.run().await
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
            let rules = source.strip_prefix(&*self.repo.prefix.to_string_lossy());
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
        let list = self.git(["-C"]).args([&self.repo.root]);
        let list = list.args(["ls-files", "-z", "-o", "-i", "--exclude-standard"]);
        let list = list.args(["--full-name", "--"]);
        list.args(globs.map(at_the_top)).run().await
    }
}

/// Git lists a nested repository as one entry, but its files are work like any other.
async fn files_of_nested_repository(top: &Path, folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut repositories = vec![folder.to_owned()];
    while let Some(folder) = repositories.pop() {
        let list = ["ls-files", "-z", "-c", "-o", "--exclude-standard"];
        // A repository that git cannot read has no files to give.
        let listing = Git::at(&top.join(&folder), list).run().await;
        for path in records(&listing.unwrap_or_default()) {
            let path = folder.join(as_path(path));
            let on_disk = top.join(&path);
            if on_disk.is_symlink() || !on_disk.is_dir() {
                files.push(path);
            } else if submodules::is_checked_out(&on_disk) {
                repositories.push(path);
            }
        }
    }
    files
}

/// Returns whether git would take a file: it refuses a path that leaves the repository, or that
/// goes through a symbolic link.
fn can_hold(top: &Path, path: &Path) -> bool {
    let is_plain = |part| matches!(part, Component::Normal(_));
    let is_link = |folder: &Path| folder != Path::new("") && top.join(folder).is_symlink();
    path.components().all(is_plain)
        && !path.ancestors().skip(1).any(is_link)
        && top.join(path).is_file()
}

/// Adds the `new_files` that a snapshot can take to `paths`, and leaves out the run's own console.
fn sift(top: &Path, mut paths: Vec<PathBuf>, new_files: Vec<PathBuf>) -> Vec<PathBuf> {
    let can_be_taken = |path: &PathBuf| {
        let on_disk = top.join(path);
        is_readable_and_not_huge(&on_disk) && !is_link_to_dependencies(&on_disk)
    };
    paths.extend(new_files.into_iter().filter(can_be_taken));
    if paths.len() <= MANY_FILES {
        paths.retain(|path| !own_output::is_in(&top.join(path)));
    }
    paths
}

/// Git does not take a link for a folder, so the rule `node_modules/` does not ignore one.
pub(crate) fn is_link_to_dependencies(path: &Path) -> bool {
    DEPENDENCY_FOLDERS.iter().any(|name| path.ends_with(name)) && path.is_symlink()
}

fn is_readable_and_not_huge(path: &Path) -> bool {
    if path.is_symlink() {
        return true;
    }
    let metadata = File::open(path).and_then(|file| file.metadata());
    metadata.is_ok_and(|metadata| metadata.len() <= MAX_UNTRACKED_BYTES)
}
