//! Builds the sandbox that a project's worker and checks run in.

use std::path::PathBuf;

use anyhow::Result;

use crate::exec::sandbox::{Sandbox, SandboxPaths};
use crate::files;
use crate::project::settings::Settings;
use crate::workspace::git::Repo;

/// Opens a sandbox, and proves that it starts.
///
/// A program in it can write to the project, its git directories, Ralph's store, the paths of the
/// `sandbox_writable` setting, and `writable`, which is usually where the worker keeps its state.
pub async fn sandbox_for(
    settings: &Settings,
    repo: &Repo,
    mut writable: Vec<PathBuf>,
) -> Result<Sandbox> {
    // The sandbox would create a missing store, and `ralph doctor` must leave no trace.
    if repo.store.exists() {
        writable.insert(0, repo.store.clone());
    }
    for path in &settings.sandbox_writable {
        writable.push(files::resolve(&repo.root, path));
    }
    let paths = SandboxPaths {
        root: repo.top(),
        git_dir: &repo.git_dir,
        common_dir: &repo.common_dir,
        writable,
    };
    Sandbox::open(&paths).await
}
