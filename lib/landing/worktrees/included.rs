//! Copies into a worktree the files that git does not track, and that `.worktreeinclude` lists.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Worktree;
use crate::files;
use crate::workspace::git::{Git, Repo, as_path, records};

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

/// Copies them from the checkout into a worktree, but for those that have been edited there.
pub(super) async fn copy(checkout: &Repo, worktree: &Worktree) -> Result<()> {
    let mut paths = listed_anywhere(checkout).await?;
    // A copy over a file that the worktree's commit has would count as work, and be committed.
    let tracked = tracked_among(&worktree.top, &paths).await?;
    let edited = worktree.edited_copies();
    paths.retain(|path| !tracked.contains(path));
    paths.retain(|path| !edited.iter().any(|other| Path::new(other) == path));

    let mut copied = Vec::new();
    for path in paths {
        if files::copy_if_different(&checkout.top().join(&path), &worktree.top.join(&path))? {
            copied.push(path.to_string_lossy().into_owned());
        }
    }
    let names = copied.iter().map(|path| checkout.name_of(path));
    worktree.change_note(|note| note.provided.extend(names))?;
    worktree.note_as_unedited(copied)
}

async fn tracked_among(top: &Path, paths: &[PathBuf]) -> Result<BTreeSet<PathBuf>> {
    let mut tracked = BTreeSet::new();
    for some in paths.chunks(PATHS_PER_COMMAND) {
        let list = Git::at(top, ["--literal-pathspecs", "ls-files", "-z", "--"]);
        let listing = list.args(some).run().await?;
        tracked.extend(records(&listing).map(|path| as_path(path).to_owned()));
    }
    Ok(tracked)
}

/// Returns the checkout's files that any of its lists matches, from the top.
async fn listed_anywhere(checkout: &Repo) -> Result<Vec<PathBuf>> {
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

    let mut paths = Vec::new();
    for (repo, list) in lists {
        let below = listed(&repo, &list).await?;
        paths.extend(below.iter().map(|path| repo.prefix.join(path)));
    }
    Ok(paths)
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
