//! A project's git repository. A folder that has none gets a private one.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use directories::ProjectDirs;

use super::{Git, as_path, literal_pattern, paths, records, relative};
use crate::error::problem;
use crate::{files, folders, text};

/// What a private repository ignores, since the folder may have no `.gitignore` to say so.
const USUALLY_IGNORED: &str = "node_modules/\ntarget/\n__pycache__/\n.venv/\n";
/// In `git status --porcelain`, two letters and a space come before each path.
const STATUS_COLUMNS: usize = 3;

#[derive(Clone, Debug)]
pub struct Repo {
    /// The project's folder, which may be below the repository's top.
    pub root: PathBuf,
    pub git_dir: PathBuf,
    /// The git directory that all worktrees share.
    pub common_dir: PathBuf,
    /// The path from the repository's top to the root. It ends in `/` unless it is empty.
    pub prefix: PathBuf,
    /// Whether the folder is no repository, so that Ralph keeps one for it elsewhere.
    pub private: bool,
    /// The folder of the journal, and of Ralph's working files.
    pub store: PathBuf,
}

impl Repo {
    /// Returns a private repository for `root`, which lives in `store`.
    pub(crate) fn private(root: &Path, store: &Path) -> Self {
        Self {
            root: root.to_owned(),
            git_dir: store.join("git"),
            common_dir: store.join("git"),
            prefix: PathBuf::new(),
            private: true,
            store: store.to_owned(),
        }
    }

    /// Finds the repository for a project. It writes nothing, so a look leaves no trace.
    pub(crate) async fn locate(root: &Path) -> Result<Self> {
        let private = state_folder(root).map(|store| Self::private(root, &store));
        if let Some(own) = Self::of_the_user(root).await? {
            // A worker may run `git init` in a folder that was none. Its job goes on where it was.
            let has_private_store = private.as_ref().is_some_and(|repo| repo.store.exists());
            if own.store.exists() || !has_private_store {
                return Ok(own);
            }
        }
        private.ok_or_else(|| {
            problem(
                "this folder is no git repository, and there is no home folder for Ralph's state",
                "run `git init`, or set HOME",
            )
        })
    }

    /// Returns the repository that `root` is in, unless there is none or it ignores that folder.
    async fn of_the_user(root: &Path) -> Result<Option<Self>> {
        let asked = ["--absolute-git-dir", "--git-common-dir", "--show-prefix"];
        let answer = match Git::at(root, ["rev-parse"]).args(asked).run().await {
            Ok(answer) => answer,
            // Git has no exit code of its own for this.
            Err(error) if error.to_string().contains("not a git repository") => return Ok(None),
            Err(error) => return Err(error),
        };
        let mut lines = answer.split(|byte| *byte == b'\n').map(as_path);
        let mut next_path = || lines.next().unwrap_or(Path::new("")).to_owned();
        let git_dir = next_path();
        let common_dir = root.join(next_path()).canonicalize()?;
        let prefix = next_path();

        let mut store = git_dir.join("ralph");
        if !prefix.as_os_str().is_empty() {
            let is_ignored = Git::at(root, ["check-ignore", "-q", "."]);
            if is_ignored.succeeds().await? {
                return Ok(None);
            }
            store.push(text::slug(&prefix.to_string_lossy()));
        }
        Ok(Some(Self {
            root: root.to_owned(),
            git_dir,
            common_dir,
            prefix,
            private: false,
            store,
        }))
    }

    /// Makes the store, and has git ignore `patterns`, which are relative to the root. No tracked
    /// file is touched.
    pub(crate) async fn prepare(&self, patterns: &[String]) -> Result<()> {
        folders::create(&self.store)?;
        let exclude = self.common_dir.join("info/exclude");
        if self.private && !self.git_dir.join("HEAD").exists() {
            let init = ["init", "-q", "--bare", "git"];
            Git::at(&self.store, init).run().await?;
            files::append(&exclude, USUALLY_IGNORED)?;
        }

        let present = files::read(&exclude)?.unwrap_or_default();
        let prefix = literal_pattern(&self.prefix.to_string_lossy());
        let mut missing = String::new();
        for pattern in patterns {
            let line = format!("/{prefix}{pattern}");
            if !present.lines().any(|old| old == line) {
                missing += &format!("{line}\n");
            }
        }
        if !missing.is_empty() {
            files::append(&exclude, &format!("\n# Ralph's own files\n{missing}"))?;
        }
        Ok(())
    }

    pub(crate) fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Git {
        let git = Git::at(&self.root, args);
        if !self.private {
            return git;
        }
        git.env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", &self.root)
    }

    /// Returns the repository's top folder.
    pub fn top(&self) -> &Path {
        let depth = self.prefix.components().count();
        self.root.ancestors().nth(depth).unwrap_or(&self.root)
    }

    /// Returns the same repository, with commands that run at its top.
    pub(crate) fn at_top(&self) -> Self {
        Self {
            root: self.top().to_owned(),
            prefix: PathBuf::new(),
            ..self.clone()
        }
    }

    /// Turns a path from the root into one from the top.
    pub(crate) fn seen_from_top(&self, path: impl AsRef<Path>) -> PathBuf {
        relative::seen_from_top(&self.prefix, path.as_ref())
    }

    /// Turns a path from the top into one from the root, such as `../shared/tax.py`.
    pub(crate) fn seen_from_root(&self, path: impl AsRef<Path>) -> PathBuf {
        relative::seen_from_root(&self.prefix, path.as_ref())
    }

    /// Does as [`seen_from_root`](Self::seen_from_root), and returns text.
    pub(crate) fn name_of(&self, path: impl AsRef<Path>) -> String {
        self.seen_from_root(path).to_string_lossy().into_owned()
    }

    /// Returns the branch that is checked out, or `None` on a detached HEAD.
    pub async fn branch(&self) -> Result<Option<String>> {
        let ask = ["symbolic-ref", "-q", "--short", "HEAD"];
        self.git(ask).answer().await
    }

    /// Returns the commit that a name stands for, if it stands for one.
    pub(crate) async fn commit_of(&self, revision: &str) -> Result<Option<String>> {
        let commit = format!("{revision}^{{commit}}");
        let ask = ["rev-parse", "-q", "--verify", "--end-of-options", &commit];
        self.git(ask).answer().await
    }

    pub(crate) async fn tree_of(&self, commit: &str) -> Result<String> {
        let tree = format!("{commit}^{{tree}}");
        self.git(["rev-parse", &tree]).text().await
    }

    /// Returns whether an object is still there. In time, git collects those that nothing refers
    /// to.
    pub(crate) async fn has(&self, object: &str) -> Result<bool> {
        self.git(["cat-file", "-e", object]).succeeds().await
    }

    /// Returns whether a merge has begun in this working tree, and is not committed yet.
    pub(crate) fn is_merging(&self) -> bool {
        self.git_dir.join("MERGE_HEAD").exists()
    }

    /// Returns the commit that a branch is at, if there is such a branch.
    pub(crate) async fn tip_of(&self, branch: &str) -> Result<Option<String>> {
        self.commit_of(&format!("refs/heads/{branch}")).await
    }

    /// Returns whether `commit` is `descendant`, or is part of its history.
    pub(crate) async fn is_ancestor(&self, commit: &str, descendant: &str) -> Result<bool> {
        let ask = ["merge-base", "--is-ancestor", commit, descendant];
        self.git(ask).succeeds().await
    }

    /// Returns the paths that `git diff` lists with these arguments, relative to the root.
    pub(crate) async fn changed_paths(&self, args: &[&str]) -> Result<Vec<String>> {
        let diff = self.git(["diff", "--name-only", "--no-renames", "--no-relative", "-z"]);
        let from_the_top = paths(&diff.args(args).run().await?);
        Ok(from_the_top.iter().map(|path| self.name_of(path)).collect())
    }

    /// Returns the paths that have uncommitted changes, relative to the root. A folder of which
    /// git tracks nothing stands for its files.
    pub(crate) async fn uncommitted(&self) -> Result<Vec<String>> {
        let status = self.git(["--no-optional-locks", "status"]);
        let listing = status.args(["--porcelain", "--no-renames", "-z"]);
        let listing = listing.run().await?;
        let paths = records(&listing).filter_map(|record| record.get(STATUS_COLUMNS..));
        Ok(paths.map(|path| self.name_of(as_path(path))).collect())
    }
}

/// Returns Ralph's folder in the user's state directory.
pub(crate) fn users_state_folder() -> Option<PathBuf> {
    let folders = ProjectDirs::from("", "", "ralph")?;
    // macOS has no state directory.
    let state = folders.state_dir().unwrap_or(folders.data_local_dir());
    Some(state.to_owned())
}

/// Returns the folder in it for the project at `root`.
pub(crate) fn state_folder(root: &Path) -> Option<PathBuf> {
    let name = format!("{:016x}", text::digest(root.as_os_str().as_bytes()));
    Some(users_state_folder()?.join("projects").join(name))
}
