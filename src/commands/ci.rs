//! `ralph ci`.

use anyhow::Result;
use ralph::authoring::workflow;
use ralph::source::issues::{self, Listing, Scope};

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
            let usual = Scope::Labelled(workflow::USUAL_LABEL.to_owned());
            let scope = Scope::of(&settings).unwrap_or(usual);
            let Listing { due, errors } = issues::due(&project, &settings, &scope).await?;
            for error in &errors {
                exit::report(error);
            }
            let numbers: Vec<u64> = due.iter().take(MAX_JOBS).map(|one| one.number).collect();
            out(serde_json::json!(numbers));
        }
    }
    Ok(exit::SUCCESS)
}
