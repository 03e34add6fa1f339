//! `ralph report`: one self-contained page about the latest run, or its short form in Markdown.

mod story;

use std::path::{Path, PathBuf};

use anyhow::Result;
use ralph::error::problem;
use ralph::journal::{Journal, lock};
use ralph::project::Project;
use ralph::workspace::snapshot::patches;
use ralph::{files, templates};
use serde_json::json;

use self::story::Story;
use crate::view::console::out;

/// A page holds this much diff in all, and this much of one loop's.
const DIFFS: usize = 8 << 20;
const DIFF: usize = 200 << 10;

pub async fn write(project: &Project, markdown: bool, output: Option<PathBuf>) -> Result<u8> {
    let journal =
        Journal::existing(&project.repo.store)?.filter(|journal| journal.state.run.id > 0);
    let journal =
        journal.ok_or_else(|| problem("there is no run to report on yet", "`ralph` starts one"))?;
    let mut story = Story::tell(
        &journal,
        project.name(),
        lock::is_running(&project.repo.store),
    )?;
    let page = if markdown {
        templates::render("report/report.md", &story)?
    } else {
        let trees: Vec<(String, String)> =
            story.loops.iter().map(|one| one.trees.clone()).collect();
        let diffs = patches(
            &project.repo,
            &trees,
            (DIFFS / trees.len().max(1)).min(DIFF),
        )
        .await?;
        story
            .loops
            .iter_mut()
            .zip(diffs)
            .for_each(|(one, diff)| one.show(&diff));
        templates::render(
            "report/report.html",
            json!({ "story": story, "style": templates::source("report/style.css")? }),
        )?
    };
    match output
        .or((!markdown).then(|| project.layout.own("ralph-report.html")))
        .filter(|path| path != Path::new("-"))
    {
        Some(path) => files::replace(&path, page).map(|()| out(path.display()))?,
        None => out(page.trim_end()),
    }
    Ok(0)
}
