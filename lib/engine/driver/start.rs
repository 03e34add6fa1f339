//! `Step::Start`: starts a job, or takes it up where an earlier start left it.

use anyhow::Result;

use super::job::Job;
use super::{hidden, observe};
use crate::engine::{checks, holdout, ready};
use crate::error::of_one_task;
use crate::policy::event::{Event, JobStart, Mode, RUN, Target};
use crate::policy::job::JobState;
use crate::policy::proof::{Held, Ledger, Rigour};
use crate::policy::rules::Work;
use crate::policy::shell;
use crate::policy::suspects::{CHECKOUT, OWN_BRANCH};
use crate::text;
use crate::wording::{Moment, Notice};

pub(super) async fn start(job: &mut Job, afresh: bool) -> Result<()> {
    let earlier = job.run.state().jobs.get(job.id()).cloned();
    let earlier = earlier.unwrap_or_default();
    let artifacts = &mut job.folder.workspace.check_artifacts;
    artifacts.extend(earlier.check_artifacts.iter().cloned());
    ready::make_ready(&job.run, &mut job.folder, &job.place).await?;
    take_in_the_base_first(job, &earlier).await?;
    see_what_the_work_has_hidden(job, &earlier).await?;

    let tree = job.folder.workspace.snapshot().await?;
    let old = old_state(job, &earlier, &tree).await?;
    add_the_items_checks(job, old.as_ref().unwrap_or(&tree)).await?;
    holdout::warn_if_in_sight(&job.run, &job.folder)?;
    let is_new = old.is_none();
    if is_new {
        warn_of_unfinished_work(job)?;
    }

    let checks = text::digest(checks::name(&job.checks, &job.run.recorder));
    job.record(Event::JobStarted(JobStart {
        title: job.task.title.clone(),
        worker: job.worker.name().to_owned(),
        parent: job.task.parent.clone(),
        workspace: Some(workspace_name(job)),
        base: if old.is_some() {
            earlier.base
        } else {
            tree.clone()
        },
        checkpoint: checkpoint(job, &tree).await?,
        thresholds: job.settings().thresholds(),
        checks,
        targets: targets(job),
        plan: job.plan()?.count(),
        afresh,
        refusals: job.task.retry_count,
        held: finished_work(job).await?,
    }))?;
    retake_a_lost_first_check(job)?;
    if is_new {
        observe::suspect_the_earlier_work(job, &tree).await?;
    }
    // The suspects of a call that was cut off are found first, when that call is recovered.
    if job.state().is_cut_off {
        return Ok(());
    }
    observe::record_facts(job, tree).await
}

/// Returns the finished work that the job has taken over, whose tests it may not bend.
async fn finished_work(job: &Job) -> Result<Option<Held>> {
    let Some(commit) = &job.place.last_finish else {
        return Ok(None);
    };
    let (repo, workspace) = (&job.folder.project.repo, &job.folder.workspace);
    let base = job
        .landing
        .fork_point(&job.place)
        .await?
        .unwrap_or(commit.clone());
    let its_base = repo.git(["merge-base", commit, &base]).text().await?;
    Ok(Some(Held {
        tree: workspace.tree_of_commit(commit).await?,
        old: workspace.tree_of_commit(&its_base).await?,
        tests: Vec::new(),
        has_stood: true,
    }))
}

async fn see_what_the_work_has_hidden(job: &mut Job, earlier: &JobState) -> Result<()> {
    let Ledger { old, seen, .. } = &earlier.ledger;
    // Git may have collected these trees, and then the job starts anew.
    let work = job.folder.workspace.changes(old, seen).await;
    hidden::notice_new_rules(job, &work.unwrap_or_default());
    hidden::keep_in_sight(job, old).await.map(drop)
}

/// A job that did not finish may have bent a test, which this job would take for an old one.
fn warn_of_unfinished_work(job: &Job) -> Result<()> {
    let workspace = workspace_name(job);
    let mut others = Vec::new();
    for (id, other) in &job.run.state().jobs {
        let is_left_over = other.ending.is_some() && other.workspace == workspace;
        if id != job.id() && is_left_over && other.changed {
            others.push(id.clone());
        }
    }
    if others.is_empty() || !job.rules.has_check || job.rules.proof == Rigour::Off {
        return Ok(());
    }
    job.run.warn_once(RUN, &Notice::UnfinishedWork(others))
}

/// Returns the old state of a job that is taken up again, with what a person has done since.
/// Returns `None` for a new job, and for one whose trees git has collected.
async fn old_state(job: &Job, earlier: &JobState, tree: &str) -> Result<Option<String>> {
    let ledger = &earlier.ledger;
    // The files of a branch of its own and those of the checkout have nothing to do with each other.
    let is_elsewhere = earlier.workspace != workspace_name(job);
    let is_on_a_branch = job.rules.commits_items || earlier.workspace.starts_with(OWN_BRANCH);
    if is_elsewhere && is_on_a_branch {
        return Ok(None);
    }
    for needed in [&earlier.base, &ledger.old, &ledger.seen] {
        if needed.is_empty() || !job.folder.project.repo.has(needed).await? {
            return Ok(None);
        }
    }
    // What a step that was cut off did to the files is no person's doing.
    let mut moved = None;
    if earlier.call.is_none() && earlier.open_step.is_none() {
        moved = observe::old_state_at(job, ledger, tree).await?;
    }
    Ok(Some(moved.map_or(ledger.old.clone(), |(old, _)| old)))
}

/// Returns the name under which the suspects of the job's folder are kept.
fn workspace_name(job: &Job) -> String {
    if job.is_in_the_checkout() {
        return CHECKOUT.to_owned();
    }
    match (job.landing.base_branch(), job.landing.own_branch()) {
        (Some(_), _) => format!("worktree of {}", job.id()),
        (None, Some(branch)) => format!("{OWN_BRANCH}{branch}"),
        (None, None) => job.folder.root().display().to_string(),
    }
}

/// Saves the files as they are, unless this run must leave no trace.
async fn checkpoint(job: &Job, tree: &str) -> Result<Option<u64>> {
    let run = job.run.state().run.id;
    if job.settings().dry_run || job.run.state().run.start.mode == Mode::Question {
        return Ok(None);
    }
    let number = job.save_checkpoint(tree, Moment::StartOfRun(run)).await?;
    Ok(Some(number))
}

/// Returns the project's files that are part of the job's check.
fn targets(job: &Job) -> Vec<Target> {
    let root = job.folder.root();
    let mut targets = Vec::new();
    for command in &job.checks {
        let files = checks::files_of(root, &command.script);
        let scripts = files.package_scripts.into_iter();
        let entries = scripts.map(|name| ("package.json".to_owned(), Some(name)));
        let whole = files.own.into_iter().map(|path| (path, None));
        let present = entries
            .chain(whole)
            .filter(|(path, _)| root.join(path).is_file());
        targets.extend(present.map(|(path, entry)| Target { path, entry }));
    }
    targets
}

/// Adds the items' own checks, as the plan has them in the `old` state. So the worker cannot
/// change them, or add any.
async fn add_the_items_checks(job: &mut Job, old: &str) -> Result<()> {
    let commands = checks::of_items(&job.plan_in(old).await?, job.settings());
    job.rules.has_check |= !commands.is_empty();
    for command in &commands {
        let tools = &mut job.folder.settings.allowed_tools;
        tools.extend(shell::rules_for(&command.script));
    }
    job.checks.extend(commands);
    Ok(())
}

/// The results of the first check lie beside the journal, where a power cut may have lost them.
/// They are then taken again, just as if the old state had moved.
fn retake_a_lost_first_check(job: &Job) -> Result<()> {
    let runs = job.state().baseline.as_ref().and_then(|first| first.runs);
    if runs.is_none_or(|id| job.runs.load(id).is_ok()) {
        return Ok(());
    }
    let tree = job.state().ledger.old.clone();
    let changes_work = true;
    job.record(Event::OldStateMoved { tree, changes_work })
}

/// A task that was split must see the work of its subtasks, which has landed on the base. And a
/// worker that is to resolve conflicts must have them in its files.
async fn take_in_the_base_first(job: &Job, earlier: &JobState) -> Result<()> {
    let has_subtasks = matches!(job.rules.work, Work::Split(_)) && !earlier.split.work.is_empty();
    let needs_the_base = has_subtasks || job.rules.starts_with_the_base;
    if needs_the_base && job.rules.takes_in_base && earlier.call.is_none() {
        // If this leaves conflicts, the gate finds them and refuses the finish.
        let merge = job.landing.take_in_base(job.work()).await;
        merge.map_err(of_one_task)?;
    }
    Ok(())
}
