//! Copies into a worktree the files that git does not track, and that `.worktreeinclude` lists.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::files;
use crate::workspace::git::{Repo, as_path, records};

const LIST: &str = ".worktreeinclude";
const USUAL_PATTERN: &str = ".env*";
/// The folders that are too large to search, unless the list names them.
const LARGE_FOLDERS: [&str; 8] = [
    "node_modules",
    "target",
    "build",
    "dist",
    "vendor",
    "__pycache__",
    ".tox",
    ".next",
];
/// So many paths fit on any system's command line.
const PATHS_PER_COMMAND: usize = 250;

/// Copies them from the checkout into the worktree at `top`. Returns their paths from the root.
pub(super) async fn copy(checkout: &Repo, top: &Path) -> Result<BTreeSet<String>> {
    // A project in a monorepo may have a list of its own, whose patterns start at its root.
    let mut folders = vec![checkout.at_top(), checkout.clone()];
    folders.dedup_by(|one, other| one.root == other.root);
    let mut lists = Vec::new();
    for repo in folders {
        let list = files::read(&repo.root.join(LIST))?;
        lists.extend(list.map(|list| (repo, list)));
    }
    if lists.is_empty() {
        lists.push((checkout.at_top(), USUAL_PATTERN.to_owned()));
    }

    let mut copied = BTreeSet::new();
    for (repo, list) in lists {
        for path in listed(&repo, &list).await? {
            let from_top = repo.prefix.join(&path);
            if files::copy_if_different(&repo.root.join(&path), &top.join(&from_top))? {
                copied.insert(checkout.name_of(from_top));
            }
        }
    }
    Ok(copied)
}

/// Returns the untracked files below a repository's root that a list matches.
async fn listed(repo: &Repo, list: &str) -> Result<Vec<PathBuf>> {
    // A folder of which git tracks nothing is one entry here, so this is quick.
    let untracked = repo.git(["ls-files", "-z", "-o", "--directory"]);
    let untracked = untracked.run().await?;
    let mut places: Vec<&Path> = records(&untracked).map(as_path).collect();
    places.retain(|place| is_worth_searching(&repo.root.join(place), list));

    // Git reads these patterns as those of a `.gitignore` at the repository's top.
    let patterns = tempfile::NamedTempFile::new()?;
    std::fs::write(&patterns, from_the_top(list, &repo.prefix))?;
    let mut paths = Vec::new();
    for some in places.chunks(PATHS_PER_COMMAND) {
        let find = repo.git(["--literal-pathspecs", "ls-files", "-z", "-o", "-i", "-X"]);
        let found = find.args([patterns.path()]).args(["--"]).args(some);
        let found = found.run().await?;
        paths.extend(records(&found).map(|path| as_path(path).to_owned()));
    }
    Ok(paths)
}

fn is_worth_searching(place: &Path, list: &str) -> bool {
    // A virtual environment works only where it was made, and may be called `.env`.
    let is_an_environment = place.join("pyvenv.cfg").exists();
    let is_large = |name: &&str| place.ends_with(name) && !list.contains(name);
    !is_an_environment && !LARGE_FOLDERS.iter().any(is_large)
}

/// Puts `prefix` before each pattern that starts at the list's own folder.
fn from_the_top(list: &str, prefix: &Path) -> String {
    let mut patterns = String::new();
    for line in list
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with('#'))
    {
        let (sign, pattern) = line.split_at(usize::from(line.starts_with('!')));
        if pattern.trim_end_matches('/').contains('/') {
            let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
            patterns += &format!("{sign}/{}{pattern}\n", prefix.display());
        } else {
            patterns += &format!("{line}\n");
        }
    }
    patterns
}
