//! Finds the work that a person means by an item's number or a task's id.

use std::collections::HashSet;

use anyhow::Result;

use crate::engine::whereabouts::whereabouts;
use crate::error::problem;
use crate::journal::Journal;
use crate::landing::branches::{Branch, Branches, Kind};
use crate::landing::committing::history::{self, Commit};
use crate::policy::commits::{Message, Part};
use crate::policy::event::{Event, Record};
use crate::policy::plan::{Item, Plan};
use crate::policy::state::State;
use crate::policy::suspects::CHECKOUT;
use crate::policy::tasks::Task;
use crate::project::Project;
use crate::project::queue::Queue;
use crate::project::settings::Settings;
use crate::text;
use crate::workspace::git::Repo;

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
    let tasks = Queue::of(project).read()?;
    let search = Search {
        repo: &project.repo,
        wanted: part_named(&plan, &tasks, &journal.state, name)?,
        plan: &plan,
    };

    for (branch, tip) in unmerged_branches(project).await? {
        if let Some(commit) = search.on_ralphs_branch(&branch, &tip).await? {
            let parts = parts_done_by(&commit).ok_or_else(|| no_work(name))?;
            let home = Home::OwnBranch(commit, Box::new(branch), tip);
            return Ok(Found { parts, home });
        }
    }
    // Whatever bears the name of an open item is the work of an earlier plan, or has been undone.
    let item = plan.find(&search.wanted);
    if item.is_some_and(|(_, item)| !item.done) {
        return Err(no_work(name));
    }
    if let Some(commit) = search.in_the_history_of("HEAD").await?
        && let Some(parts) = parts_done_by(&commit)
    {
        let home = Home::UsersBranch(commit);
        return Ok(Found { parts, home });
    }
    in_place(journal, &plan, &search.wanted)?.ok_or_else(|| no_work(name))
}

/// Returns what a commit is the work for, unless it takes that work out.
fn parts_done_by(commit: &Commit) -> Option<Vec<Part>> {
    let message = Message::parse(&commit.message);
    message.undoes.is_none().then_some(message.parts)
}

/// A search for the latest commit that names an item or a task.
struct Search<'a> {
    repo: &'a Repo,
    plan: &'a Plan,
    wanted: Part,
}

impl Search<'_> {
    async fn on_ralphs_branch(&self, branch: &Branch, tip: &str) -> Result<Option<Commit>> {
        // A task's branch may have taken in the commits of the tasks that landed before it.
        if branch.kind == Kind::Task && Part::task(&branch.job) != self.wanted {
            return Ok(None);
        }
        let is_checked_out = self.repo.branch().await?.as_ref() == Some(&branch.name);
        let commits = if is_checked_out || self.repo.commit_of("HEAD").await?.is_none() {
            history::between(self.repo, &branch.start, tip).await?
        } else {
            history::not_in_head(self.repo, &branch.start, tip).await?
        };
        Ok(commits.into_iter().rfind(|commit| self.is_named_by(commit)))
    }

    async fn in_the_history_of(&self, revision: &str) -> Result<Option<Commit>> {
        if self.repo.commit_of(revision).await?.is_none() {
            return Ok(None);
        }
        let commits = ralphs_commits(self.repo, revision).await?;
        Ok(commits.into_iter().find(|commit| self.is_named_by(commit)))
    }

    fn is_named_by(&self, commit: &Commit) -> bool {
        let message = Message::parse(&commit.message);
        // Of several items with one text, each has its own commit.
        let is_wanted = |part: &Part| match self.plan.find(part) {
            Some((as_it_is_now, _)) => as_it_is_now == self.wanted,
            None => *part == self.wanted,
        };
        message.project == history::name_of_the_project(self.repo)
            && message.parts.iter().any(is_wanted)
    }
}

/// Returns Ralph's commits in the history of a revision, the latest first.
async fn ralphs_commits(repo: &Repo, revision: &str) -> Result<Vec<Commit>> {
    let search = [MAX_SEARCHED, "--basic-regexp", "--grep=^Ralph-", revision];
    history::log(repo, &search).await
}

/// Returns a branch of Ralph's that waits with more work, and has built on these `parts`.
pub(super) async fn branch_built_on(project: &Project, parts: &[Part]) -> Result<Option<String>> {
    for (branch, tip) in unmerged_branches(project).await? {
        let commits = ralphs_commits(&project.repo, &tip).await?;
        let has_them = |commit: &Commit| parts_done_by(commit).is_some_and(|done| done == parts);
        if branch.kind == Kind::Own && commits.iter().any(has_them) {
            return Ok(Some(branch.name));
        }
    }
    Ok(None)
}

/// Returns the branches with work that has not been merged, each with its tip. The one that was used
/// last comes first.
pub(super) async fn unmerged_branches(project: &Project) -> Result<Vec<(Branch, String)>> {
    let branches = Branches::of(&project.repo);
    let mut unmerged = Vec::new();
    for branch in branches.all() {
        unmerged.extend(branches.current(branch).await?);
    }
    unmerged.retain(|(branch, _)| !branch.is_merged());
    Ok(unmerged)
}

fn plan_of_the_work(project: &Project, settings: &Settings, state: &State) -> Result<Plan> {
    let layout = whereabouts(project, state).and_then(|found| found.layout);
    layout.unwrap_or(project.layout.clone()).read_plan(settings)
}

fn part_named(plan: &Plan, tasks: &[Task], state: &State, name: &str) -> Result<Part> {
    let task = tasks.iter().find(|task| task.id == name);
    let task = task.map(|task| Part::task(&task.id));
    let number = name
        .parse::<usize>()
        .ok()
        .and_then(|one| one.checked_sub(1));
    let has_the_label = |item: &Item| {
        item.label
            .as_ref()
            .is_some_and(|own| own.eq_ignore_ascii_case(name))
    };
    let place = number.or_else(|| plan.items.iter().position(has_the_label));
    let item = place.and_then(|place| plan.parts().nth(place));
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
    let mut jobs_in_place = HashSet::new();
    // The snapshot from before the loops that have ticked nothing so far.
    let mut since = None;
    let kinds = ["job_started", "loop_ended", "job_ended"];
    journal.visit(&kinds, 0, |Record { job, event, .. }| match event {
        Event::JobStarted(start) if start.workspace.as_ref().is_none_or(|one| one == CHECKOUT) => {
            jobs_in_place.insert(job);
        }
        Event::JobStarted(_) => {
            jobs_in_place.remove(&job);
        }
        _ if !jobs_in_place.contains(&job) => {}
        Event::LoopEnded(ended) => {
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
