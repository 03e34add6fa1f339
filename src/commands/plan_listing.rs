//! `ralph plan` without a request.

use anyhow::Result;
use ralph::error::problem;

use super::inspect::{layout_of_the_work, read_state};
use super::project_and_settings;
use crate::args::Flags;
use crate::exit;
use crate::view::console::Format;
use crate::view::plan_listing::Listing;

/// Shows the plan as Ralph reads it. One with a fault is shown as far as it can be read.
pub async fn show(flags: &Flags, format: Format) -> Result<u8> {
    let (project, mut settings) = project_and_settings(flags).await?;
    let state = read_state(&project)?;
    let mut layout = project.layout.clone();
    let has_its_own = layout.root.join(layout.plan()).exists();
    if settings.plan.is_none() && !has_its_own {
        settings.follow_the_plan_of(&state.run.start, &layout.root);
    }
    if settings.plan == state.run.start.plan_file {
        layout = layout_of_the_work(&project, &state);
    }
    if settings.plan.is_none() && !has_its_own {
        let hint = match layout.plans_of_other_tools().first() {
            Some(found) => format!("`ralph plan --plan {found}` shows the one that lies there"),
            None => "`ralph plan \"what to build\"` makes one".to_owned(),
        };
        return Err(problem("this project has no plan", hint));
    }

    let plan = layout.read_plan(&settings)?;
    let listing = Listing::of(&plan, layout.plan_in_use(&settings), &settings.verify);
    match format {
        Format::Json => listing.print_json(),
        _ if plan.items.is_empty() && settings.plan.is_some() => {}
        _ => listing.print(),
    }
    layout.read_sound_plan(&settings)?;
    Ok(exit::SUCCESS)
}
