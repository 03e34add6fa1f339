//! `ralph ci`.

use anyhow::Result;
use ralph::authoring::workflow;
use ralph::error::problem;
use ralph::forge::Origin;
use ralph::source::issues::{self, Scope};

use super::project_and_settings;
use crate::args::Flags;
use crate::args::ci::CiCommand;
use crate::view::console::out;
use crate::{exit, view};

/// GitHub allows a matrix no more jobs than this. The rest wait for the workflow's next run.
const MAX_JOBS: usize = 256;

pub async fn run(command: CiCommand, leading: &Flags) -> Result<u8> {
    match command {
        CiCommand::Init {
            label,
            install,
            flags,
        } => {
            let (project, mut settings) = project_and_settings(&leading.followed_by(flags)).await?;
            settings.issues = label.or(settings.issues);
            view::forge::workflow(&workflow::write(&project, &settings, install).await?);
        }
        CiCommand::Issues(flags) => {
            let (project, settings) = project_and_settings(&leading.followed_by(flags)).await?;
            let Some(scope) = Scope::of(&settings) else {
                return Err(problem(
                    "no label is named",
                    "give it with `--issues LABEL`",
                ));
            };
            let origin = Origin::connect(&project, &settings).await?;
            let due = issues::due(&origin, &settings, &scope).await?;
            let numbers: Vec<u64> = due.iter().take(MAX_JOBS).map(|one| one.number).collect();
            out(serde_json::json!(numbers));
        }
    }
    Ok(exit::SUCCESS)
}
