//! Finds and reads the old sources that mention a changed file, since they may tell its side.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::engine::driver::job::Job;
use crate::policy::sides::{MENTIONING_ENDINGS, Sides, search_terms};

/// The most texts that are searched for, and the most sources that are read.
const MAX_TERMS: usize = 1_000;
const MAX_SOURCES: usize = 300;

/// Returns `sides`, having shown it what the old tree says about the files that differ in the new.
pub(super) async fn read_into(
    mut sides: Sides,
    job: &Job,
    (old, new): &(String, String),
) -> Result<Sides> {
    let workspace = &job.folder.workspace;
    let changed = workspace.work_in(&workspace.changes(old, new).await?);
    let undecided = changed.iter().filter(|path| !sides.is_test_side(path));
    let terms: BTreeSet<String> = undecided.flat_map(|path| search_terms(path)).collect();
    if terms.is_empty() {
        return Ok(sides);
    }

    let mut paths = sources_with(job, old, &terms).await?;
    paths.retain(|path| sides.may_mention_tests(path));
    paths.truncate(MAX_SOURCES);
    let mut sources = Vec::new();
    for path in paths {
        if let Some(text) = workspace.text_in(old, &path).await? {
            sources.push((path, text));
        }
    }
    // Parsing many files takes a while, and other jobs must not wait for it.
    let read_all = move || {
        for (path, text) in &sources {
            sides.read_old_source(path, text);
        }
        sides
    };
    Ok(tokio::task::spawn_blocking(read_all).await?)
}

/// Returns the sources in a tree that hold any of these texts.
async fn sources_with(job: &Job, tree: &str, terms: &BTreeSet<String>) -> Result<Vec<String>> {
    let grep = ["grep", "-l", "-z", "-F", "--no-color", "--no-full-name"];
    let terms = terms.iter().take(MAX_TERMS).flat_map(|term| ["-e", term]);
    let sources = MENTIONING_ENDINGS.map(|ending| format!("*.{ending}"));
    let git = job.folder.project.repo.git(grep).args(terms);
    // Git fails if nothing matches. It lists each file as `TREE:PATH`.
    let listing = git.args([tree, "--"]).args(sources).answer().await?;
    let listing = listing.unwrap_or_default();
    let entries = listing
        .split('\0')
        .filter_map(|entry| entry.split_once(':'));
    Ok(entries.map(|(_, path)| path.to_owned()).collect())
}
