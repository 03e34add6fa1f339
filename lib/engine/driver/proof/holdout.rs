//! The check that is kept from the worker. Neither its command nor its output enters the project.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::engine::checks::{self, Command, Owner};
use crate::engine::driver::job::Job;
use crate::policy::check::Occasion;
use crate::policy::event::RUN;
use crate::policy::proof::TrialResult;
use crate::policy::shell;
use crate::project::layout::RALPHRC;
use crate::project::settings::{Settings, Source};
use crate::wording::Notice;
use crate::workspace::git::state_folder;
use crate::{files, text};

pub(super) async fn run(job: &Job) -> Result<TrialResult> {
    let script = job.settings().holdout.as_deref();
    let script = script.context("there is no `holdout` to run")?;
    let commands = [Command::new(script, Owner::Task, job.settings())];
    let request = checks::Request::new(Occasion::Trial, &commands);
    let log = log_path(job);
    let (check, runs) = checks::run_commands(&job.run, &job.folder, &request, &log).await?;

    let mut result = TrialResult::of(&runs, check.summary.seconds);
    // Hidden tests that did not run show nothing.
    result.passed &= !runs.0.iter().any(|run| run.found_no_test());
    result.log = Some(log.display().to_string());
    Ok(result)
}

/// Returns the log's place in the user's state directory, or else among the temporary files.
fn log_path(job: &Job) -> PathBuf {
    let folder = state_folder(&job.run.project.repo.root);
    let folder = match folder {
        // A folder of this name is where a project without a repository keeps its journal.
        Some(folder) => folder.with_extension("holdout"),
        None => job.folder.scratch().to_owned(),
    };
    folder.join(format!("{}.log", text::slug(job.id())))
}

/// Warns if the worker can come upon the command, or its files, just by working in the project.
pub(in crate::engine::driver) fn warn_if_in_sight(job: &Job) -> Result<()> {
    let Some(script) = &job.settings().holdout else {
        return Ok(());
    };
    let root = &job.run.project.layout.root;
    let mut places = Vec::from_iter(settings_file_in_the_project(job.settings()));
    for words in shell::commands(script) {
        places.extend(
            words
                .into_iter()
                .filter(|word| is_a_project_file(root, word)),
        );
    }
    if places.is_empty() {
        return Ok(());
    }
    job.run.warn_once(RUN, &Notice::HoldoutInSight(places))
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
