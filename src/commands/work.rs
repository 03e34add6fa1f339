//! `ralph` and `ralph work`, and their dry runs.

use std::rc::Rc;

use crate::view::lines::{Line, Tone};
use anyhow::Result;
use ralph::engine::{plan, queue};
use ralph::policy::tasks;
use ralph::project::Project;
use ralph::project::settings::{KEYS, Settings};
use ralph::text;

use super::project_with;
use crate::args::RunArgs;
use crate::launch;
use crate::view::console::{self, Console, Silent, out};

/// Starts the run elsewhere, if the flags ask for that.
pub async fn launched(args: &RunArgs, project: &Project) -> Result<Option<u8>> {
    match (args.launched, args.monitor, args.detach) {
        (false, true, _) => launch::in_tmux().map(Some),
        (false, _, true) => launch::detach(project).await.map(Some),
        _ => Ok(None),
    }
}

pub async fn plan(args: RunArgs) -> Result<u8> {
    let (project, settings) = project_with(&args.flags).await?;
    if settings.dry_run {
        show_settings(&settings);
        let (words, message) = plan::preview(project, settings, Rc::new(Silent)).await?;
        out(text::plain(&format!(
            "\nCommand line\n\n{}\n\nPrompt\n\n{message}\nThis was a dry run: no call was made.",
            text::shell_words(&words)
        )));
        return Ok(0);
    }
    plan::survey(&project, &settings)?;
    if let Some(code) = launched(&args, &project).await? {
        return Ok(code);
    }
    let console = Console::new(&settings, args.json);
    Ok(plan::work(project, settings, console)
        .await?
        .outcome
        .exit_code())
}

pub async fn queue(args: RunArgs) -> Result<u8> {
    let (project, settings) = project_with(&args.flags).await?;
    let tasks = queue::survey(&project, &settings)?;
    if settings.dry_run {
        show_settings(&settings);
        out("\nReady to start\n");
        super::task::table(tasks::ready(&tasks, &[]));
        out("\nThis was a dry run: no call was made.");
        return Ok(0);
    }
    if let Some(code) = launched(&args, &project).await? {
        return Ok(code);
    }
    let console = Console::new(&settings, args.json);
    Ok(queue::work(project, settings, console)
        .await?
        .outcome
        .exit_code())
}

fn show_settings(settings: &Settings) {
    settings
        .warnings
        .iter()
        .for_each(|warning| console::remark(&Line::new(Tone::Caution, "Warning", warning)));
    let rows = KEYS
        .iter()
        .filter_map(|key| match settings.given.get(key.name) {
            Some((value, source)) => Some([key.name.into(), value.clone(), source.to_string()]),
            None => Some([key.name.into(), key.default()?.into(), "default".into()]),
        });
    console::table(["Setting", "Value", "Source"], rows);
}
