//! `ralph decompose`.

use anyhow::Result;
use ralph::authoring::decompose;

use super::project_and_settings;
use crate::args::Flags;
use crate::view::console::Console;
use crate::{exit, view};

/// Has the planner split a request into tasks, and queues them unless this is a dry run.
pub async fn run(source: &str, flags: &Flags) -> Result<u8> {
    let (project, settings) = project_and_settings(flags).await?;
    let is_dry_run = settings.dry_run;
    let console = Console::new(&settings, false);
    let split = decompose::split(&project, source, settings, console).await?;
    view::planning::caveats(&split.caveats);
    view::planning::cost(&split.spent);
    if is_dry_run {
        view::tasks::proposed(&split.subtasks);
    } else {
        let tasks = decompose::queue(&project, &split)?;
        let checks = tasks.iter().filter_map(|task| task.verify_cmd.clone());
        view::planning::grants(&Vec::from_iter(checks), &[]);
        view::tasks::queued(&tasks);
    }
    Ok(exit::SUCCESS)
}
