//! The part of a merge or an undo that changes what the user has. Each of its steps can be done again.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::engine::hold::Hold;
use crate::error::problem;
use crate::files;
use crate::journal::Journal;
use crate::landing::base::{Base, Moved};
use crate::landing::branches::{Branch, Branches};
use crate::landing::own_branch::instructions;
use crate::landing::worktrees::Worktrees;
use crate::policy::commits::Part;
use crate::policy::event::{Event, JobEnd, RUN};
use crate::policy::outcome::{Ending, Outcome, Reason};
use crate::policy::plan::ticking::Mark;
use crate::policy::steering::Delivery;
use crate::policy::tasks::Status;
use crate::project::Project;
use crate::project::queue::{self, Queue};
use crate::project::settings::Settings;
use crate::workspace::snapshot::Workspace;

#[derive(Serialize, Deserialize)]
pub(super) struct Change {
    pub what: Moving,
    pub from: String,
    pub to: String,
    pub then: Sequel,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Moving {
    /// This branch moves from one commit to another.
    Branch(String),
    /// The checkout's files move from one snapshot to another.
    Files,
}

/// What must follow once the move is made.
#[derive(Serialize, Deserialize)]
pub(super) enum Sequel {
    /// The work of `source` has landed. `rest` is what is known of that branch from now on.
    Merged {
        source: Branch,
        rest: Box<Branch>,
        parts: Vec<Part>,
    },
    Undone {
        /// Ralph's own branch as it is from now on, if that is the one that has moved.
        own: Option<Branch>,
        parts: Vec<Part>,
        /// The plan that has those parts, unless it is Ralph's own.
        #[serde(default)]
        plan: Option<String>,
        /// What the worker is told.
        message: Option<String>,
    },
}

/// Takes hold of a project, and completes whatever a Ralph that was killed has left half done.
pub(super) async fn take_hold(project: &Project) -> Result<Hold> {
    let mut hold = Hold::take(project).await?;
    Base::complete_an_interrupted_move(&project.repo).await?;
    if let Ok(json) = fs::read(file_of(project)) {
        let change: Change = serde_json::from_slice(&json)?;
        if change.complete(project).await? {
            change.then.carry_out(project, &mut hold.journal).await?;
        }
        fs::remove_file(file_of(project))?;
    }
    Ok(hold)
}

impl Change {
    /// Makes the move, and does what must follow. If the move is refused, nothing has changed.
    pub async fn make(&self, project: &Project, journal: &mut Journal) -> Result<()> {
        files::replace(&file_of(project), serde_json::to_vec(self)?)?;
        let refusal = match &self.what {
            Moving::Branch(branch) => self.move_branch(project, branch).await?,
            Moving::Files => self.move_files(project).await.map(|()| None)?,
        };
        if refusal.is_none() {
            self.then.carry_out(project, journal).await?;
        }
        fs::remove_file(file_of(project))?;
        refusal.map_or(Ok(()), Err)
    }

    /// Completes a move that was cut off. Returns false if it had not begun, so that nothing has
    /// changed and the user can ask again.
    async fn complete(&self, project: &Project) -> Result<bool> {
        let Moving::Branch(branch) = &self.what else {
            return self.move_files(project).await.map(|()| true);
        };
        let base = base_of(project, branch).await?;
        Base::complete_an_interrupted_move(&base.repo).await?;
        if !base.holds(&self.to).await? {
            return Ok(false);
        }
        // An undo of the last commit goes back to one that the branch has had all along.
        let goes_forward = base.repo.is_ancestor(&self.from, &self.to).await?;
        Ok(goes_forward || !base.holds(&self.from).await?)
    }

    /// Returns the refusal, if there is one.
    async fn move_branch(&self, project: &Project, branch: &str) -> Result<Option<anyhow::Error>> {
        let base = base_of(project, branch).await?;
        Ok(match base.advance(&self.from, &self.to).await? {
            Moved::Yes => None,
            Moved::TooLate => Some(problem(
                format!("{branch} has moved during the check, so nothing was changed"),
                "run the same command again",
            )),
            Moved::Blocked(cause) => Some(problem(
                format!("{branch} is left as it is: {cause}"),
                "commit or stash what is in the way, and run the same command again",
            )),
        })
    }

    async fn move_files(&self, project: &Project) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let scope = project.scope(&Settings::default());
        let workspace = Workspace::open(project.repo.clone(), scope, scratch.path()).await?;
        workspace.move_files(&self.from, &self.to).await
    }
}

/// Returns a branch, with the folder in which it may be checked out.
pub(in crate::engine) async fn base_of(project: &Project, branch: &str) -> Result<Base> {
    let worktrees = Worktrees::of(project)?;
    let repo = match worktrees.of_branch(branch) {
        Some(worktree) if worktree.top.exists() => {
            Project::of(worktrees.layout_in(&worktree)).await?.repo
        }
        _ => project.repo.clone(),
    };
    Ok(Base::named(&repo, branch))
}

impl Sequel {
    /// Returns what follows when the settled work of a branch has landed as `commit`.
    pub async fn of_a_merge(
        project: &Project,
        source: Branch,
        commit: &str,
        has_more: bool,
    ) -> Result<Self> {
        Ok(Self::Merged {
            parts: instructions::items_on(project, &source).await?,
            rest: Box::new(source.after_a_merge(commit, has_more)),
            source,
        })
    }

    pub async fn carry_out(&self, project: &Project, journal: &mut Journal) -> Result<()> {
        let branches = Branches::of(&project.repo);
        match self {
            Self::Merged {
                source,
                rest,
                parts,
            } => {
                instructions::take_back(project, source, parts)?;
                for id in tasks_among(parts) {
                    complete_task(project, journal, id)?;
                }
                branches.save(rest)
            }
            Self::Undone {
                own,
                parts,
                plan,
                message,
            } => {
                let plan = project.layout.plan_or_own(plan.as_deref());
                if let Some(own) = own {
                    branches.save(own)?;
                    let worktrees = Worktrees::of(project)?;
                    if let Some(worktree) = worktrees.of_branch(&own.name) {
                        let layout = worktrees.layout_in(&worktree);
                        layout.mark_items(&plan, parts, Mark::Open)?;
                    }
                }
                project.layout.mark_items(&plan, parts, Mark::Open)?;
                for id in tasks_among(parts) {
                    Queue::of(project).edit(|tasks| {
                        queue::retry(tasks, id);
                        Ok(())
                    })?;
                }
                match message {
                    Some(text) => tell_the_worker(journal, text, tasks_among(parts).next()),
                    None => Ok(()),
                }
            }
        }
    }
}

fn tasks_among(parts: &[Part]) -> impl Iterator<Item = &str> {
    parts.iter().filter_map(|part| match part {
        Part::Task { id } => Some(id.as_str()),
        Part::Item { .. } => None,
    })
}

/// Completes a task that has been waiting to land. Any other is completed already.
fn complete_task(project: &Project, journal: &mut Journal, id: &str) -> Result<()> {
    let ending = journal
        .state
        .jobs
        .get(id)
        .and_then(|job| job.ending.clone());
    let Some(ending) = ending.filter(|ending| ending.reason == Reason::WaitsToLand) else {
        return Ok(());
    };
    let title = Queue::of(project).edit(|tasks| {
        let task = tasks.iter_mut().find(|task| task.id == id);
        Ok(task.map(|task| {
            task.status = Status::Completed;
            task.title.clone()
        }))
    })?;
    let title = title.unwrap_or_default();
    let ending = Ending {
        outcome: Outcome::Unverified,
        reason: Reason::ProjectComplete,
        why: "it was merged with `ralph merge`".to_owned(),
        next: String::new(),
        ..ending
    };
    let mut end = JobEnd::new(&title, ending);
    end.closed = true;
    let status = Status::Completed;
    let events = vec![Event::JobEnded(end), Event::TaskChanged { title, status }];
    journal.decide(id, &mut |_, _| {}, |_| events)
}

fn tell_the_worker(journal: &mut Journal, text: &str, task: Option<&str>) -> Result<()> {
    if journal
        .state
        .undelivered()
        .iter()
        .any(|waiting| waiting.text == text)
    {
        return Ok(());
    }
    let message = Event::MessageSent {
        text: text.to_owned(),
        mode: Delivery::Collect,
        task: task.map(str::to_owned),
        live: false,
    };
    journal.append(RUN, message, &mut |_, _| {})
}

fn file_of(project: &Project) -> PathBuf {
    project.repo.store.join("change.json")
}
