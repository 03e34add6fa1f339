//! `--pr`: hands in the work of a run's own branch as a pull request.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Context, Result};

use super::morning::base_of;
use super::run::Run;
use crate::error::problem;
use crate::forge::{Origin, Patience, Pushed};
use crate::landing::branches::{Branch, Branches, Submission};
use crate::landing::committing::history;
use crate::landing::own_branch::instructions;
use crate::landing::pull_request::{Case, Description, Desk, Section, StoredRecord};
use crate::policy::budget::Spent;
use crate::policy::commits::Message;
use crate::policy::event::{Event, JobEnd, RUN};
use crate::policy::forge::record::{Awaits, Delivered, PullLink, Stage, Subject};
use crate::policy::forge::{Pull, PullState};
use crate::policy::outcome::{Ending, Outcome};
use crate::wording::{Notice, PullContent};

const MAX_ASSUMPTIONS: usize = 30;

/// Returns the desk for a branch's pull request. That is for the branch which is checked out if
/// `origin` has it, and otherwise for the repository's default one.
pub(super) async fn desk_for(
    run: &Run,
    origin: Origin,
    begun: Option<&Branch>,
) -> Result<Rc<Desk>> {
    let repo = &run.project.repo;
    let usual = origin.repository.default_branch.clone();
    let earlier = begun.and_then(|branch| Some(branch.submission.as_ref()?.base.clone()));
    let wanted = earlier.or(repo.branch().await?).unwrap_or(usual.clone());
    let own = begun
        .map(|branch| branch.name.clone())
        .or(run.settings.branch.clone());
    let names = [
        &wanted,
        &usual,
        own.as_deref().unwrap_or("ralph/"),
        "ralph/",
    ];
    Patience::BRIEF
        .with(async || origin.remote.fetch(&names).await)
        .await?;
    if let Some(name) = run.settings.branch.as_ref().filter(|_| begun.is_none())
        && origin.remote.tip_of(name).await?.is_some()
    {
        let cause = format!("`origin` has a branch `{name}` already");
        return Err(problem(cause, "give `--branch` a new name"));
    }
    let base = match origin.remote.tip_of(&wanted).await? {
        Some(_) => wanted,
        None => usual,
    };
    let recorder = run.recorder.clone();
    Ok(Rc::new(Desk {
        origin,
        recorder,
        base,
    }))
}

/// Returns how many commits up to `start` the base on `origin` lacks.
pub(super) async fn unpushed(run: &Run, desk: &Desk, start: &str) -> Result<usize> {
    let Some(base) = desk.origin.remote.tip_of(&desk.base).await? else {
        return Ok(0);
    };
    Ok(history::between(&run.project.repo, &base, start)
        .await?
        .len())
}

/// Moves a branch on to the commits that rounds and people have added to its pull request.
pub(super) async fn catch_up(run: &Run, desk: &Desk, branch: &Branch) -> Result<()> {
    let repo = &run.project.repo;
    let theirs = desk.origin.remote.tip_of(&branch.name).await?;
    if let (Some(ours), Some(theirs)) = (repo.tip_of(&branch.name).await?, theirs)
        && ours != theirs
        && repo.is_ancestor(&ours, &theirs).await?
    {
        // If something is in the way, the push is refused later, and says what to do.
        base_of(&run.project, &branch.name)
            .await?
            .advance(&ours, &theirs)
            .await?;
    }
    Ok(())
}

/// Hands in what a run has left on its branch. A run that a person has stopped hands in nothing.
pub(super) async fn hand_in(run: &Run, desk: &Rc<Desk>, name: &str, ending: &Ending) -> Result<()> {
    let (repo, branches) = (&run.project.repo, Branches::of(&run.project.repo));
    let mut branch = branches
        .named(name)
        .context("Ralph has lost its record of the branch")?;
    let commit = repo.tip_of(name).await?.unwrap_or(branch.start.clone());
    let earlier = branch.submission.take();
    let has_nothing_new = earlier
        .as_ref()
        .is_some_and(|earlier| earlier.commit == commit);
    if ending.outcome == Outcome::Stopped || (ending.outcome == Outcome::Error && has_nothing_new) {
        return Ok(());
    }
    if earlier.is_none() && branches.holds_no_change(&branch).await? {
        return run.recorder.notice(RUN, &Notice::NothingToHandIn);
    }
    // With this, the next start hands it in if this one cannot.
    branch.submission = Some(Submission {
        ending: ending.clone(),
        commit,
        base: desk.base.clone(),
        pull: earlier.and_then(|earlier| earlier.pull),
        is_handed_in: false,
    });
    branches.save(&branch)?;
    submit(run, desk, branch).await.map(drop)
}

/// Pushes a branch's submission, and opens or updates its pull request. Returns that one's number.
pub(super) async fn submit(run: &Run, desk: &Rc<Desk>, mut branch: Branch) -> Result<u64> {
    let (repo, remote) = (&run.project.repo, &desk.origin.remote);
    let mut submission = branch
        .submission
        .clone()
        .context("there is nothing to hand in")?;
    let name = &branch.name.clone();
    let push = async || remote.push(&submission.commit, name).await;
    if desk.patiently(push).await? == Pushed::TooLate {
        return Err(problem(
            format!(
                "`origin` has commits on {name} that Ralph's branch lacks, so nothing was pushed"
            ),
            format!("merge origin/{name} into {name}, and run the same command again"),
        ));
    }

    let work = WorkOnABranch::read(run, name)?;
    let title = title(run, &branch, &submission.commit).await?;
    let description = Description {
        title: &title,
        section: Section::Work,
        content: PullContent {
            foreign_commits: unpushed(run, desk, &branch.start).await?,
            ..work.content(&submission.ending)
        },
        closes: None,
    };
    let pull = desk
        .publish(RUN, name, submission.pull, &description)
        .await?;
    if pull.state != PullState::Open {
        return Err(problem(
            format!(
                "{} is no longer open, so the new work is only on the branch {name}",
                pull.url
            ),
            "reopen it and run the same command again, or open another for that branch",
        ));
    }
    keep_a_record(desk, name, &pull, &submission, work.spent).await?;
    (submission.pull, submission.is_handed_in) = (Some(pull.number), true);
    branch.submission = Some(submission);
    Branches::of(repo).save(&branch)?;
    Ok(pull.number)
}

/// Names a pull request after its first commit.
async fn title(run: &Run, branch: &Branch, tip: &str) -> Result<String> {
    let commits = history::between(&run.project.repo, &branch.start, tip).await?;
    let first = commits
        .first()
        .map(|commit| Message::parse(&commit.message));
    let first = first.map_or(branch.name.clone(), |message| message.title().to_owned());
    Ok(match commits.len() {
        0 | 1 => first,
        all => format!("{first}, and {} more", all - 1),
    })
}

/// Writes the comment from which a later run sees the pull request through.
async fn keep_a_record(
    desk: &Rc<Desk>,
    branch: &str,
    pull: &Pull,
    submission: &Submission,
    spent: Spent,
) -> Result<()> {
    let subject = Subject::Pull(pull.number);
    let stored = desk.patiently(async || StoredRecord::of(&desk.origin, subject).await);
    let case = Case::new(desk, subject, branch.to_owned(), None, stored.await?);
    let ending = &submission.ending;
    case.change(|record| {
        let (number, url) = (pull.number, pull.url.clone());
        record.pull = Some(PullLink { number, url });
        record.delivered = Some(Delivered::of(&submission.commit, ending.outcome));
        record.why = vec![desk.origin.masked(&ending.why)];
        record.stage = match ending.outcome.is_finish() {
            true => Stage::InReview(Awaits::Review),
            false => Stage::Paused,
        };
        if record.round == 0 {
            record.spent = spent;
            record.renew_the_caps();
        }
    });
    case.save().await
}

/// Ticks the owner's plan if the forge has merged a branch's pull request.
pub(super) async fn notice_a_merge(run: &Run, desk: &Desk, name: &str, number: u64) -> Result<()> {
    let read = async || Ok(desk.origin.forge.pull(number).await?);
    let branches = Branches::of(&run.project.repo);
    // The next run finds out, if this one cannot.
    if let (Ok(pull), Some(branch)) = (Patience::NONE.with(read).await, branches.named(name))
        && pull.state == PullState::Merged
        && let Some((branch, tip)) = branches.current(branch).await?
    {
        let items = instructions::items_on(&run.project, &branch).await?;
        instructions::take_back(&run.project, &branch, &items)?;
        branches.save(&branch.after_a_merge(&tip, false))?;
    }
    Ok(())
}

/// What the journal has of all the runs that have worked on one branch.
#[derive(Default)]
pub(super) struct WorkOnABranch {
    /// The jobs that have finished with a change.
    finished: Vec<JobEnd>,
    /// The latest ending of each job that has not.
    unfinished: BTreeMap<String, JobEnd>,
    has_tasks: bool,
    assumptions: Vec<String>,
    spent: Spent,
}

impl WorkOnABranch {
    pub fn read(run: &Run, branch: &str) -> Result<Self> {
        let mut work = Self::default();
        let mut is_on_it = false;
        let kinds = [
            "run_started",
            "job_ended",
            "loop_ended",
            "call_failed",
            "answered",
        ];
        run.recorder.journal().visit(&kinds, 0, |record| {
            if let Event::RunStarted(start) = &record.event {
                is_on_it = start.branch.as_deref() == Some(branch);
                work.has_tasks |= is_on_it && start.mode.has_tasks();
            } else if is_on_it {
                work.add(record.job, record.event);
            }
        })?;
        Ok(work)
    }

    fn add(&mut self, job: String, event: Event) {
        if let Some(call) = event.call_end() {
            self.spent.add(call.usage);
        }
        match event {
            Event::LoopEnded(ended) => {
                self.spent.loops += 1;
                for assumption in ended.assumptions {
                    let has_room = self.assumptions.len() < MAX_ASSUMPTIONS;
                    if has_room && !self.assumptions.contains(&assumption) {
                        self.assumptions.push(assumption);
                    }
                }
            }
            Event::JobEnded(end) if end.ending.outcome.is_finish() => {
                self.unfinished.remove(&job);
                self.finished.extend((end.files_changed > 0).then_some(end));
            }
            Event::JobEnded(end) => _ = self.unfinished.insert(job, end),
            _ => {}
        }
    }

    fn latest(&self) -> Option<&JobEnd> {
        self.unfinished.values().next().or(self.finished.last())
    }

    /// Returns what was asked for: the goal, or each of the tasks.
    pub fn asked(&self) -> String {
        let mut asked: Vec<&str> = self.finished.iter().map(|end| end.asked.as_str()).collect();
        asked.dedup();
        asked.join("\n\n")
    }

    fn content<'a>(&'a self, ending: &'a Ending) -> PullContent<'a> {
        // The work of a task that has failed is not on this branch.
        let unfinished = self.unfinished.values().filter(|_| !self.has_tasks);
        let ends = self.finished.iter().chain(unfinished);
        let latest = self.latest().filter(|_| !self.has_tasks);
        PullContent {
            asked: latest.map_or("", |end| &end.asked),
            ending,
            findings: ends.filter_map(|end| end.proof.as_deref()).collect(),
            open_items: latest.map_or(&[], |end| &end.open_items),
            assumptions: &self.assumptions,
            spent: self.spent,
            round: 0,
            foreign_commits: 0,
        }
    }
}
