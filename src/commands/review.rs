//! `ralph review`.

use anyhow::Result;
use ralph::engine;
use ralph::policy::outcome::Outcome;

use super::project_and_settings;
use crate::args::Flags;
use crate::exit;
use crate::view::console::{self, Console, Format};
use crate::view::lines;

/// Has a read-only reviewer hold the last finish against its request. Gaps give the exit code of
/// `needs_review`.
pub async fn run(flags: &Flags, format: Format) -> Result<u8> {
    let (project, settings) = project_and_settings(flags).await?;
    let listener = Console::new(&settings, false);
    let review = engine::review_last_finish(project, settings, listener).await?;
    match format {
        Format::Json => console::json(&review),
        Format::Text => console::show(&lines::reviewed(&review).with(&review.explanations)),
    }
    Ok(if review.passed {
        exit::SUCCESS
    } else {
        Outcome::NeedsReview.exit_code()
    })
}
