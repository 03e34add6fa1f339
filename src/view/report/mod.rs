//! The report on the latest run: one self-contained page, or a short form in Markdown.
//!
//! A [`StoryBuilder`] reads the run's events into a [`Story`], whose fields are the values that
//! the templates in `templates/report` show.

mod diff;
mod loops;
mod needs;
mod reading;
mod story;
mod tasks;
mod timeline;

use anyhow::Result;
use ralph::templates;
use serde_json::json;

pub use self::reading::to_read;
pub use self::story::{EVENT_KINDS, Story, StoryBuilder};

/// Renders the page.
pub fn html(story: &Story) -> Result<String> {
    let style = templates::source("report/style.css")?;
    let values = json!({ "story": story, "style": style });
    templates::render("report/report.html", values)
}

/// Renders the short form, which is fit for a pull request.
pub fn markdown(story: &Story) -> Result<String> {
    templates::render("report/report.md", story)
}
