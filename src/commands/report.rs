//! `ralph report`.

use std::path::Path;

use anyhow::Result;
use ralph::error::problem;
use ralph::files;
use ralph::journal::Journal;
use ralph::project::Project;
use ralph::workspace::patches;

use super::inspect::{is_proof_out_of_date, read_project_files, run_lock};
use super::project;
use crate::args::ReportArgs;
use crate::exit;
use crate::view::console::out;
use crate::view::report::{self, EVENT_KINDS, Story, StoryBuilder};
use crate::view::state::has_started;

/// The page's name, unless `--output` gives another.
const DEFAULT_PAGE: &str = "ralph-report.html";
/// The value of `--output` that means stdout.
const STDOUT: &str = "-";
/// The most bytes of diff that a page holds in all.
const MAX_TOTAL_DIFF: usize = 8 << 20;
/// The most bytes of diff that a page holds for one loop.
const MAX_LOOP_DIFF: usize = 200 << 10;

/// Writes the report on the latest run.
pub async fn run(args: ReportArgs) -> Result<u8> {
    let project = project().await?;
    let mut story = read_story(&project).await?;
    if args.markdown {
        let output = args.output.unwrap_or(STDOUT.into());
        write(&report::markdown(&story)?, &output)?;
    } else {
        add_diffs(&mut story, &project).await?;
        let output = args.output.unwrap_or(project.layout.own(DEFAULT_PAGE));
        write(&report::html(&story)?, &output)?;
    }
    Ok(exit::SUCCESS)
}

/// Reads the latest run that made a call, and any runs after it.
async fn read_story(project: &Project) -> Result<Story> {
    let journal = match Journal::existing(&project.repo.store)? {
        Some(journal) if has_started(&journal.state) => journal,
        _ => {
            return Err(problem(
                "there is no run to report on yet",
                "`ralph` starts one",
            ));
        }
    };
    let lock = run_lock(project);
    let first_run = journal.last_working_run()?;
    let mut builder = StoryBuilder::default();
    journal.visit(&EVENT_KINDS, first_run, |record| builder.add(&record))?;
    let mut story = builder.finish(&project.name(), &journal.state, lock);
    if is_proof_out_of_date(
        project,
        &read_project_files(project, &journal.state),
        &journal.state,
    )
    .await
    {
        story.mark_out_of_date();
    }
    Ok(story)
}

async fn add_diffs(story: &mut Story, project: &Project) -> Result<()> {
    let trees = story.loop_trees();
    let equal_share = MAX_TOTAL_DIFF / trees.len().max(1);
    let diffs = patches(&project.repo, &trees, equal_share.min(MAX_LOOP_DIFF)).await?;
    story.set_diffs(&diffs);
    Ok(())
}

/// Prints the report, or writes it to a file and prints that file's path.
fn write(report: &str, output: &Path) -> Result<()> {
    if output == Path::new(STDOUT) {
        out(report.trim_end());
    } else {
        files::replace(output, report)?;
        out(output.display());
    }
    Ok(())
}
