//! Finds the secret values that a project's worker and checks may come upon.

use super::git::Repo;
use crate::policy::masking::{Mask, holds_secrets};
use crate::{files, folders};

/// Returns the mask for the secrets of Ralph's environment, and of the project's `.env` files.
pub(crate) fn of_project(repo: &Repo) -> Mask {
    let mut mask = Mask::default();
    for (name, value) in std::env::vars_os() {
        mask.learn(&name.to_string_lossy(), &value.to_string_lossy());
    }
    let mut paths = folders::children(&repo.root);
    if repo.top() != repo.root {
        paths.extend(folders::children(repo.top()));
    }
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
