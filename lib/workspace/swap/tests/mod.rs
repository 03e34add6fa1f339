//! Swaps on real files, with real git. A keeper cannot start from here, so there is none.

mod changes;
mod cuts;
pub(super) mod interruption;
mod swapping;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::{Content, Move, Plan, Swap};
use crate::workspace::git::Repo;

const JOB: &str = "plan";

/// An old state and a new one that differ in every way that a path can.
const OLD: &str = "
    echo old > edited.py; echo same > same.py; echo old > tool.sh; chmod 755 tool.sh
    mkdir -p gone/deep; echo old > gone/deep/a.py
    echo old > to_folder; mkdir to_file; echo old > to_file/a; ln -s same.py to_real
    mkdir to_link; echo old > to_link/kept";
const NEW: &str = "
    echo new > edited.py; chmod 600 edited.py; chmod 640 tool.sh; rm -r gone to_*
    mkdir -p added/deep; echo new > added/deep/b.py; chmod 750 added; chmod 711 added/deep
    mkdir to_folder; echo new > to_folder/a; echo new > to_file; echo new > to_real
    ln -s ../outside to_link";

/// A project whose files were changed from an old state to a new one.
struct Scene {
    _home: TempDir,
    repo: Repo,
    old: String,
    new: String,
}

impl Scene {
    /// Makes the two states with shell scripts.
    fn new(old: &str, new: &str) -> Self {
        Self::below("", old, new)
    }

    /// Does the same in a project that lies at `prefix` in its repository.
    fn below(prefix: &str, old: &str, new: &str) -> Self {
        let home = tempfile::tempdir().unwrap();
        let top = home.path().canonicalize().unwrap().join("top");
        let root = top.join(prefix);
        fs::create_dir_all(&root).unwrap();
        let start = "git init -q; mkdir .git/ralph ../outside; echo safe > ../outside/kept";
        shell(&top, start);
        let tree_after = |script| shell(&root, &format!("{script}\ngit add -A; git write-tree"));
        let old = tree_after(old);
        let new = tree_after(new);
        let repo = Repo {
            root,
            git_dir: top.join(".git"),
            common_dir: top.join(".git"),
            prefix: prefix.into(),
            private: false,
            store: top.join(".git/ralph"),
        };
        Self {
            _home: home,
            repo,
            old,
            new,
        }
    }

    fn shell(&self, script: &str) -> String {
        shell(&self.repo.root, script)
    }

    /// Returns a plan that takes every changed path back to the old state.
    fn plan(&self) -> Plan<'_> {
        let diff = "git diff --name-only --no-renames --relative";
        let paths = self.shell(&format!("{diff} {} {}", self.old, self.new));
        self.plan_of(paths.lines().map(|path| self.to_old(path)).collect())
    }

    fn plan_of(&self, moves: Vec<Move>) -> Plan<'_> {
        Plan {
            repo: &self.repo,
            store: &self.repo.store,
            job: JOB,
            trees: [&self.old, &self.new],
            moves,
            lock: None,
        }
    }

    fn to_old(&self, path: impl Into<PathBuf>) -> Move {
        Move {
            path: path.into(),
            content: Content::OfTree(self.old.clone()),
        }
    }

    /// Describes all that is in the project and beside it, but for the repository.
    fn listing(&self) -> BTreeMap<PathBuf, String> {
        let home = self.repo.git_dir.ancestors().nth(2).unwrap();
        let walk = WalkDir::new(home).min_depth(1).into_iter();
        let mut listing = BTreeMap::new();
        for entry in walk.filter_entry(|entry| entry.file_name() != ".git") {
            let path = entry.unwrap().into_path();
            let mode = path.symlink_metadata().unwrap().permissions().mode();
            let content = match fs::read_link(&path) {
                Ok(target) => target.display().to_string(),
                Err(_) => fs::read_to_string(&path).unwrap_or_default(),
            };
            let name = path.strip_prefix(home).unwrap().to_owned();
            listing.insert(name, format!("{mode:o} {content}"));
        }
        listing
    }

    /// Returns the refs and the folders of swaps that are there.
    fn traces(&self) -> String {
        self.shell("git for-each-ref; ls \"$(git rev-parse --git-dir)/ralph/swaps\"")
    }
}

async fn begin(plan: Plan<'_>) -> Result<Swap> {
    Swap::begin_with(plan, |_| Ok(None)).await
}

/// Leaves a swap as the death of Ralph and of its keeper would.
fn abandon(mut swap: Swap) -> PathBuf {
    swap.guard = None;
    swap.folder.clone()
}

fn shell(folder: &Path, script: &str) -> String {
    let mut command = Command::new("/bin/sh");
    command.args(["-ec", script]).current_dir(folder);
    command.env_clear();
    command.env("PATH", "/usr/local/bin:/usr/bin:/bin");
    let output = command.output().unwrap();
    assert!(output.status.success(), "{script}: {output:?}");
    let printed = String::from_utf8_lossy(&output.stdout);
    printed.trim_end().to_owned()
}
