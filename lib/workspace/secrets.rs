//! Finds the secret values that a project's worker and checks may come upon.

use walkdir::{DirEntry, WalkDir};

use super::git::Repo;
use crate::exec::withheld;
use crate::policy::masking::{Mask, holds_secrets};
use crate::{files, folders};

/// This reaches `apps/web/.env`.
const MAX_DEPTH: usize = 3;
/// A huge project must not slow every start, so the search ends after so many entries.
const MAX_ENTRIES: usize = 5000;
const FOLDERS_OF_TOOLS: [&str; 3] = ["node_modules", "target", "vendor"];

/// Returns the mask for the secrets of Ralph's environment, and of the project's `.env` files.
pub(crate) fn of_project(repo: &Repo) -> Mask {
    let mut mask = Mask::default();
    for (name, value) in std::env::vars_os() {
        mask.learn(&name.to_string_lossy(), &value.to_string_lossy());
    }
    for value in withheld::values() {
        mask.learn_a_value(&value);
    }
    let mut paths = folders::children(&repo.root);
    if repo.top() != repo.root {
        paths.extend(folders::children(repo.top()));
    }
    let walk = WalkDir::new(&repo.root).max_depth(MAX_DEPTH).into_iter();
    let entries = walk.filter_entry(is_the_projects_own).take(MAX_ENTRIES);
    let below = entries.flatten().filter(|entry| entry.depth() > 1);
    paths.extend(below.map(DirEntry::into_path));

    for path in paths {
        if holds_secrets(&folders::name_of(&path))
            && path.is_file()
            && let Ok(Some(text)) = files::read(&path)
        {
            mask.learn_from_a_file(&text);
        }
    }
    mask
}

fn is_the_projects_own(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_a_tools = name.starts_with('.') || FOLDERS_OF_TOOLS.contains(&&*name);
    entry.depth() == 0 || !entry.file_type().is_dir() || !is_a_tools
}
