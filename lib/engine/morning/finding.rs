//! Finds the work that a person means by an item's number or a task's id.

use anyhow::Result;

use crate::engine::whereabouts::whereabouts;
use crate::error::problem;
use crate::journal::Journal;
use crate::landing::branches::{Branch, Branches};
use crate::landing::committing::history::{self, Commit};
use crate::policy::commits::{Message, Part};
use crate::policy::event::{Event, Record};
use crate::policy::plan::Plan;
use crate::policy::state::State;
use crate::project::Project;
use crate::project::queue::Queue;
use crate::project::settings::Settings;
use crate::text;

/// How many of Ralph's commits on the user's branch are searched.
const MAX_SEARCHED: &str = "--max-count=5000";

/// The work for an item or a task.
pub(super) struct Found {
    /// All that it is the work for. Items that were ticked in one loop share theirs.
    pub parts: Vec<Part>,
    pub home: Home,
}

pub(super) enum Home {
    /// A commit on a branch of Ralph's, which is at this tip.
    OwnBranch(Commit, Box<Branch>, String),
    /// A commit on the branch that the user has checked out.
    UsersBranch(Commit),
    /// Work that was done in place, between two snapshots.
    Files(String, String),
}

pub(super) async fn find(
    project: &Project,
    settings: &Settings,
    journal: &Journal,
    name: &str,
) -> Result<Found> {
    let plan = plan_of_the_work(project, settings, &journal.state)?;
    let wanted = part_named(project, &plan, &journal.state, name)?;
    let own_project = history::name_of_the_project(&project.repo);
    // This takes the newest commit first.
    let search = |commits: Vec<Commit>| {
        let holds_it = |commit: &Commit| {
            let message = Message::parse(&commit.message);
            // Of several items with one text, each has its own commit.
            let is_named =
                |part: &Part| plan.find(part).map_or(part.clone(), |(now, _)| now) == wanted;
            message.project == own_project && message.parts.iter().any(is_named)
        };
        commits.into_iter().find(holds_it)
    };
    let found_in = |commit: Commit, home: &dyn Fn(Commit) -> Home| {
        let message = Message::parse(&commit.message);
        match message.undoes {
            Some(_) => Err(no_work(name)),
            None => Ok(Found {
                parts: message.parts,
                home: home(commit),
            }),
        }
    };

    for (branch, tip) in unmerged_branches(project).await? {
        let mut commits = history::between(&project.repo, &branch.start, &tip).await?;
        commits.reverse();
        if let Some(commit) = search(commits) {
            let home = |commit| Home::OwnBranch(commit, Box::new(branch.clone()), tip.clone());
            return found_in(commit, &home);
        }
    }
    if project.repo.commit_of("HEAD").await?.is_some() {
        let ralphs = [MAX_SEARCHED, "--basic-regexp", "--grep=^Ralph-", "HEAD"];
        if let Some(commit) = search(history::log(&project.repo, &ralphs).await?)
            && let Ok(found) = found_in(commit, &Home::UsersBranch)
        {
            return Ok(found);
        }
    }
    in_place(journal, &plan, &wanted)?.ok_or_else(|| no_work(name))
}

/// Returns the branches with work that has not been merged, each with its tip. The one that was used
/// last comes first.
pub(super) async fn unmerged_branches(project: &Project) -> Result<Vec<(Branch, String)>> {
    let branches = Branches::of(&project.repo);
    let mut unmerged = Vec::new();
    for branch in branches.all() {
        unmerged.extend(branches.current(branch).await?);
    }
    unmerged.retain(|(branch, _)| !branch.is_merged);
    Ok(unmerged)
}

fn plan_of_the_work(project: &Project, settings: &Settings, state: &State) -> Result<Plan> {
    let layout = whereabouts(project, state).and_then(|found| found.layout);
    layout.unwrap_or(project.layout.clone()).read_plan(settings)
}

fn part_named(project: &Project, plan: &Plan, state: &State, name: &str) -> Result<Part> {
    let tasks = Queue::of(project).read()?;
    let task = tasks.iter().find(|task| task.id == name);
    let task = task.map(|task| Part::task(&task.id));
    let number = name
        .parse::<usize>()
        .ok()
        .and_then(|one| one.checked_sub(1));
    let item = number.and_then(|place| plan.parts().nth(place));
    let item = item.map(|(part, _)| part);
    // A task's id may be a number too.
    let found = if state.run.start.mode.has_tasks() {
        task.or(item)
    } else {
        item.or(task)
    };
    found.ok_or_else(|| {
        let hint = match plan.items.len() {
            0 => "give a task's id; `ralph task list` shows them".to_owned(),
            items => {
                format!("give an item's number in the plan, from 1 to {items}, or a task's id")
            }
        };
        problem(
            format!("there is no item or task `{}`", text::excerpt(name)),
            hint,
        )
    })
}

/// Finds the latest work that was done in the checkout, by the snapshots of its loops.
fn in_place(journal: &Journal, plan: &Plan, wanted: &Part) -> Result<Option<Found>> {
    let mut found = None;
    let mut is_in_place = false;
    // The snapshot from before the loops that have ticked nothing so far.
    let mut since = None;
    let kinds = ["run_started", "loop_ended", "job_ended"];
    journal.visit(&kinds, 0, |Record { job, event, .. }| match event {
        Event::RunStarted(start) => is_in_place = start.branch.is_none(),
        Event::LoopEnded(ended) if is_in_place => {
            let Some(observed) = ended.call.observed else {
                return;
            };
            let (before, after) = observed.trees;
            // Between two loops that do not join up, a person has edited the files.
            let start = since.take().filter(|(_, end)| *end == before);
            let start = start.map_or(before, |(start, _)| start);
            let is_ticked = |part: &Part| {
                let mut ticked = observed.edits.ticked.iter();
                ticked.any(|text| part.is(&Part::item(0, text)))
            };
            let parts: Vec<Part> = plan
                .parts()
                .map(|(part, _)| part)
                .filter(is_ticked)
                .collect();
            if parts.contains(wanted) {
                let home = Home::Files(start, after);
                found = Some(Found { parts, home });
            } else if observed.edits.ticked.is_empty() {
                since = Some((start, after));
            }
        }
        Event::JobEnded(end) if end.files_changed > 0 && Part::task(&job) == *wanted => {
            let (parts, home) = (vec![wanted.clone()], Home::Files(end.work.0, end.work.1));
            found = Some(Found { parts, home });
        }
        _ => {}
    })?;
    Ok(found)
}

fn no_work(name: &str) -> anyhow::Error {
    problem(
        format!("there is no work for `{}` here", text::excerpt(name)),
        "it is still open, it changed no file, or it has been undone; `ralph diff` shows all the work",
    )
}
