//! The check that is kept from the worker. Neither its command nor its output is recorded.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::NamedTempFile;

use super::checks::{self, Command, Owner};
use super::folder::Folder;
use super::run::Run;
use crate::files;
use crate::policy::check::Occasion;
use crate::policy::event::RUN;
use crate::policy::proof::TrialResult;
use crate::policy::shell;
use crate::project::layout::RALPHRC;
use crate::project::settings::{Settings, Source};
use crate::wording::Notice;

/// Runs the hidden tests on the files of a folder.
pub(super) async fn run(run: &Run, folder: &Folder) -> Result<TrialResult> {
    let settings = &folder.settings;
    let command = |script: &String| Command::new(script, Owner::Task, settings);
    let commands = Vec::from_iter(settings.holdout.as_ref().map(command));
    let request = checks::Request::new(Occasion::Trial, &commands);
    let log = NamedTempFile::new()?;
    let (check, runs) = checks::run_commands(run, folder, &request, log.path()).await?;

    let mut result = TrialResult::of(&runs, check.summary.seconds);
    // Hidden tests that did not run show nothing.
    result.passed &= !runs.0.iter().any(|run| run.found_no_test());
    Ok(result)
}

/// Warns if the worker can come upon the command, or its files, just by working in the project.
pub(super) fn warn_if_in_sight(run: &Run, folder: &Folder) -> Result<()> {
    let Some(script) = &folder.settings.holdout else {
        return Ok(());
    };
    let mut places = Vec::from_iter(settings_file_in_the_project(&folder.settings));
    let words = shell::commands(script).into_iter().flatten();
    places.extend(words.filter(|word| is_a_project_file(folder.root(), word)));
    if places.is_empty() {
        return Ok(());
    }
    run.warn_once(RUN, &Notice::HoldoutInSight(places))
}

fn settings_file_in_the_project(settings: &Settings) -> Option<String> {
    let (_, source) = settings.given.get("holdout")?;
    match source {
        Source::ProjectFile(place) => Some(place.clone()),
        Source::File(place) if place.starts_with(RALPHRC) => Some(place.clone()),
        _ => None,
    }
}

fn is_a_project_file(root: &Path, word: &str) -> bool {
    // The project's own tools, such as `.venv/bin/pytest`, give nothing away.
    let is_a_tool = word.contains("bin/");
    let is_the_root = |path: &PathBuf| root.canonicalize().is_ok_and(|root| root == *path);
    !is_a_tool && files::inside(root, word).is_some_and(|path| !is_the_root(&path))
}
