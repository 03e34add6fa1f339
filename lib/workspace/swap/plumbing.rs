//! The git commands that putting back needs. They block, because a keeper has no runtime, and
//! because a request to stop must not end them. None of them runs a filter or a hook.

use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};

use super::manifest::Manifest;
use crate::exec::{GIT_LOCATION_VARIABLES, keeper};
use crate::text;
use crate::workspace::git::Repo;

/// Has git keep the old tree and the new one until [`unpin`].
pub(super) fn pin(manifest: &Manifest, trees: &[String; 2]) -> Result<()> {
    for (name, tree) in pins(manifest).iter().zip(trees) {
        let output = update_ref(manifest, &[name, tree])?;
        let said = text::excerpt(&String::from_utf8_lossy(&output.stderr));
        ensure!(output.status.success(), "git failed: {said}");
    }
    Ok(())
}

pub(super) fn unpin(manifest: &Manifest) {
    for name in pins(manifest) {
        // A pin that stays only takes up space.
        let _ = update_ref(manifest, &["-d", &name]);
    }
}

/// Returns the names of a swap's refs. No folder of checkpoints has a dot in its name.
fn pins(manifest: &Manifest) -> [String; 2] {
    let swap = manifest.name();
    ["old", "new"].map(|state| format!("refs/ralph/trial.pins/{swap}-{state}"))
}

fn update_ref(manifest: &Manifest, args: &[&str]) -> Result<Output> {
    let mut command = git(&manifest.root);
    if manifest.is_private {
        let repo = Repo::private(&manifest.root, &manifest.project_store);
        command.env("GIT_DIR", repo.git_dir);
    }
    let output = command.arg("update-ref").args(args).output();
    output.context("cannot run `git`")
}

/// Returns `ours` with the changes from `base` to `theirs`, or `None` if they do not merge cleanly.
pub(super) fn merge_files(ours: &Path, base: &Path, theirs: &Path) -> Option<Vec<u8>> {
    let mut command = git(Path::new("/"));
    command.args(["merge-file", "--stdout", "--quiet"]);
    let output = command.args([ours, base, theirs]).output().ok()?;
    output.status.success().then_some(output.stdout)
}

fn git(folder: &Path) -> Command {
    let mut command = tokio::process::Command::new("git");
    // A group of its own keeps Ctrl-C from ending it.
    command.current_dir(folder).process_group(0);
    command.args(["-c", "core.hooksPath=/dev/null"]);
    for name in GIT_LOCATION_VARIABLES {
        command.env_remove(name);
    }
    keeper::mark_git(&mut command);
    command.into_std()
}
