//! `ralph diff`, `merge`, `undo`, `redo` and `clean`.

use anyhow::Result;
use ralph::engine::morning::{self, Verdict};
use ralph::error::problem;
use ralph::policy::outcome::Outcome;
use ralph::project::Project;
use ralph::project::settings::Settings;

use super::project_and_settings;
use crate::args::Flags;
use crate::view::console::Console;
use crate::{exit, view};

const MAX_NOTE_BYTES: usize = 100_000;

pub async fn diff(item: Option<&str>, flags: &Flags) -> Result<u8> {
    let (project, settings) = project_and_settings(flags).await?;
    view::morning::diff(&morning::diff(&project, &settings, item).await?);
    Ok(exit::SUCCESS)
}

pub async fn merge(name: Option<&str>, flags: &Flags) -> Result<u8> {
    let (project, settings) = for_a_change(flags).await?;
    let console = Console::new(&settings, false);
    let merged = morning::merge(project, settings, console, name).await?;
    view::morning::merged(&merged);
    Ok(exit_code(&merged.verdict))
}

/// With a `note`, this is `ralph redo`.
pub async fn undo(item: &str, note: Option<&str>, flags: &Flags) -> Result<u8> {
    let note = note.map(str::trim);
    if note.is_some_and(|note| note.is_empty() || note.len() > MAX_NOTE_BYTES) {
        let cause = "a note must hold some text, and at most 100 kB";
        return Err(problem(cause, "`ralph undo` needs none"));
    }
    let (project, settings) = for_a_change(flags).await?;
    let console = Console::new(&settings, false);
    let undone = morning::undo(project, settings, console, item, note).await?;
    view::morning::undone(&undone, note.is_some());
    Ok(exit_code(&undone.verdict))
}

pub async fn clean(flags: &Flags) -> Result<u8> {
    let (project, settings) = project_and_settings(flags).await?;
    let is_a_dry_run = settings.dry_run;
    let console = Console::new(&settings, false);
    let found = morning::clean(project, settings, console).await?;
    view::morning::cleaned(&found, is_a_dry_run);
    Ok(exit::SUCCESS)
}

/// Loads the settings of a verb that has no dry run. Without `verify`, it uses the last run's check,
/// which may have been a flag.
async fn for_a_change(flags: &Flags) -> Result<(Project, Settings)> {
    let (project, mut settings) = project_and_settings(flags).await?;
    if settings.dry_run {
        let cause = "this command has no dry run";
        return Err(problem(cause, "`ralph diff` shows the work"));
    }
    if settings.verify.is_empty() {
        settings.verify = super::inspect::read_state(&project)?.run.start.verify;
    }
    Ok((project, settings))
}

fn exit_code(verdict: &Verdict) -> u8 {
    if verdict.is_bad() {
        Outcome::Stuck.exit_code()
    } else {
        exit::SUCCESS
    }
}
