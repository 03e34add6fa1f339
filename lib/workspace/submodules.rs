//! A repository's submodules. Each function takes the top folder of a repository.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::git::{Git, as_path, records};

/// The mode that a submodule has in a tree.
pub(crate) const MODE: &str = "160000";

/// Returns the paths of the submodules that `.gitmodules` lists.
pub(crate) async fn listed(top: &Path) -> Vec<PathBuf> {
    if !top.join(".gitmodules").is_file() {
        return Vec::new();
    }
    let read = Git::at(top, ["config", "-z", "-f", ".gitmodules"]);
    let read = read.args(["--get-regexp", r"^submodule\..*\.path$"]);
    // Git fails if the file lists none. Each record is a key, a line break and the path.
    let listing = read.run().await.unwrap_or_default();
    let paths = records(&listing).filter_map(|record| record.splitn(2, |b| *b == b'\n').nth(1));
    let mut paths: Vec<PathBuf> = paths.map(|path| as_path(path).to_owned()).collect();
    paths.retain(|path| path.is_relative() && !path.iter().any(|part| part == ".."));
    paths
}

/// Returns the paths of those that are checked out.
pub(crate) async fn checked_out(top: &Path) -> Vec<PathBuf> {
    let mut paths = listed(top).await;
    paths.retain(|path| is_checked_out(&top.join(path)));
    paths
}

pub(crate) fn is_checked_out(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// Returns the commit that a commit or a tree records for the submodule at `path`.
pub(crate) async fn recorded(top: &Path, revision: &str, path: &Path) -> Result<Option<String>> {
    let list = Git::at(top, ["--literal-pathspecs", "ls-tree", revision, "--"]);
    let entry = list.args([path]).text().await?;
    Ok(match entry.split_whitespace().collect::<Vec<_>>()[..] {
        [MODE, _, commit, ..] => Some(commit.to_owned()),
        _ => None,
    })
}
