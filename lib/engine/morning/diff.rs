//! `ralph diff`.

use anyhow::Result;

use super::finding::{self, Home};
use crate::engine::whereabouts::whereabouts;
use crate::error::problem;
use crate::journal::Journal;
use crate::policy::event::{Event, Record};
use crate::project::Project;
use crate::project::settings::Settings;
use crate::workspace::patches;
use crate::workspace::snapshot::{Edit, Workspace};

const MAX_DIFF_BYTES: usize = 16 << 20;

/// Returns the diff of one item or task, or else of all the latest work. It needs no hold on the
/// project, so it also works during a run.
pub async fn diff(project: &Project, settings: &Settings, name: Option<&str>) -> Result<String> {
    let Some(journal) = Journal::existing(&project.repo.store)? else {
        return Err(problem(
            "there is no work to show yet",
            "`ralph` starts a run",
        ));
    };
    let mut settings = settings.clone();
    settings.follow_the_plan_of(&journal.state.run.start, &project.layout.root);
    let settings = &settings;
    let scratch = tempfile::tempdir()?;
    let scope = project.scope(settings);
    let workspace = Workspace::open(project.repo.clone(), scope, scratch.path()).await?;
    let commits = async |from: &str, to: &str| -> Result<(String, String)> {
        let from = workspace.tree_of_commit(from).await?;
        Ok((from, workspace.tree_of_commit(to).await?))
    };

    let pairs = match name {
        Some(name) => match finding::find(project, settings, &journal, name).await?.home {
            Home::OwnBranch(commit, ..) | Home::UsersBranch(commit) => {
                vec![commits(&format!("{}^", commit.id), &commit.id).await?]
            }
            Home::Files(from, to) => vec![(from, to)],
        },
        None => {
            let latest = whereabouts(project, &journal.state).map(|found| found.branch);
            let mut unmerged = finding::unmerged_branches(project).await?.into_iter();
            match unmerged.find(|(branch, _)| Some(&branch.name) == latest.as_ref()) {
                Some((branch, tip)) => vec![commits(&branch.start, &tip).await?],
                None => work_of_the_latest_run(&journal)?,
            }
        }
    };

    let mut without_ralphs_files = Vec::new();
    for (from, to) in pairs {
        let mut changes = workspace.changes(&from, &to).await?;
        changes.retain(|change| !workspace.is_ralphs(&change.path));
        let edits: Vec<Edit> = changes.iter().map(Edit::doing).collect();
        let to = workspace.edited(&from, &edits).await?;
        without_ralphs_files.push((from, to));
    }
    Ok(
        patches(&project.repo, &without_ralphs_files, MAX_DIFF_BYTES)
            .await?
            .concat(),
    )
}

/// Returns the trees around the work of each job, of the latest run that made a call.
fn work_of_the_latest_run(journal: &Journal) -> Result<Vec<(String, String)>> {
    let mut pairs: Vec<(String, (String, String))> = Vec::new();
    let run = journal.last_working_run()?;
    journal.visit(&["job_ended"], run, |Record { job, event, .. }| {
        if let Event::JobEnded(end) = event
            && end.files_changed > 0
        {
            pairs.retain(|(earlier, _)| *earlier != job);
            pairs.push((job, end.work));
        }
    })?;
    Ok(pairs.into_iter().map(|(_, work)| work).collect())
}
