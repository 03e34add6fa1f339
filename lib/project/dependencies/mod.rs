//! What a worktree needs installed, so that its check tests its own code.

mod python;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub use self::python::{copy_environments, variables};
use crate::text;
use crate::workspace::git::{Repo, as_path, records};

/// Each lock file of a Node project, with the command that installs what it says.
const NODE: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
    ("yarn.lock", "yarn install --frozen-lockfile"),
    ("bun.lock", "bun install --frozen-lockfile"),
    ("bun.lockb", "bun install --frozen-lockfile"),
    ("package-lock.json", "npm ci --no-audit --no-fund"),
    ("npm-shrinkwrap.json", "npm ci --no-audit --no-fund"),
];
const NEWER_YARN: &str = "yarn install --immutable";
const NODE_WITHOUT_LOCK_FILE: &str = "npm install --no-package-lock --no-audit --no-fund";
/// The files by which the folders of other packages of the repository are found.
const MANIFESTS: [&str; 3] = ["package.json", "pyproject.toml", "requirements.txt"];

/// A user's checkout, and a worktree of it.
#[derive(Clone, Copy)]
pub struct Copies<'a> {
    pub checkout: &'a Repo,
    pub worktree: &'a Repo,
}

/// One command that installs dependencies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Install {
    /// A shell command, to be run in the project's root.
    pub script: String,
    /// The files that say what it installs.
    pub lock_files: Vec<PathBuf>,
}

/// Returns the folders that may have dependencies, from the top: the project's own, those above it,
/// and any other in which the user has installed some.
pub async fn folders(copies: Copies<'_>) -> Result<BTreeSet<PathBuf>> {
    let mut folders = BTreeSet::from_iter(copies.worktree.prefix.ancestors().map(PathBuf::from));
    let list = copies.worktree.at_top().git(["ls-files", "-z", "--"]);
    let listing = list.args(MANIFESTS.map(|name| format!("*/{name}"))).run();
    for manifest in records(&listing.await?) {
        let folder = as_path(manifest).with_file_name("");
        let theirs = copies.checkout.top().join(&folder);
        let has_own_lock_file = NODE.iter().any(|(name, _)| theirs.join(name).exists());
        let has_node_modules = has_own_lock_file && theirs.join("node_modules").exists();
        if has_node_modules || python::environment_in(&theirs).is_some() {
            folders.insert(folder);
        }
    }
    Ok(folders)
}

/// Returns whether a file, by its path, is one that pins a project's dependencies.
pub fn is_a_lock_file(path: &str) -> bool {
    path.ends_with(".lock") || path.contains("-lock.")
}

/// Returns what must be installed in these folders of the worktree.
pub fn installs(copies: Copies<'_>, folders: &BTreeSet<PathBuf>) -> Vec<Install> {
    let mut installs = Vec::new();
    let mut node_roots: Vec<&PathBuf> = Vec::new();
    for folder in folders {
        let ours = copies.worktree.top().join(folder);
        let theirs = copies.checkout.top().join(folder);
        // The packages of a workspace are installed from its root.
        let is_in_a_workspace = node_roots.iter().any(|root| folder.starts_with(root));
        let has_node_modules = theirs.join("node_modules").exists();
        let node = node(&ours, has_node_modules && !is_in_a_workspace);
        node_roots.extend(node.is_some().then_some(folder));

        for mut install in node.into_iter().chain(python::install(&ours)) {
            let way = copies.worktree.name_of(folder);
            if !way.is_empty() && way != "/" {
                install.script = format!("cd {} && {}", text::shell_words(&[&way]), install.script);
            }
            installs.push(install);
        }
    }
    installs
}

/// With `needs_no_lock_file`, a `package.json` is enough.
fn node(folder: &Path, needs_no_lock_file: bool) -> Option<Install> {
    let has = |name: &str| folder.join(name).is_file();
    let (file, script) = match NODE.into_iter().find(|(name, _)| has(name)) {
        _ if !has("package.json") => return None,
        Some(("yarn.lock", _)) if has(".yarnrc.yml") => ("yarn.lock", NEWER_YARN),
        Some(found) => found,
        None if needs_no_lock_file => ("package.json", NODE_WITHOUT_LOCK_FILE),
        None => return None,
    };
    Some(Install {
        script: script.to_owned(),
        lock_files: vec![folder.join(file)],
    })
}
