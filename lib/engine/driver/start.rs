//! `Step::Start`: starts a job, or takes it up where an earlier start left it.

use anyhow::Result;

use super::job::Job;
use super::{hidden, observe};
use crate::engine::checks::{self, Command, Owner};
use crate::engine::holdout;
use crate::error::of_one_task;
use crate::policy::check::{Check, Occasion};
use crate::policy::conclusion::{Fault, Scope};
use crate::policy::event::{Event, JobStart, Mode, RUN, Target};
use crate::policy::job::JobState;
use crate::policy::proof::{Ledger, Rigour};
use crate::policy::rules::Work;
use crate::policy::shell;
use crate::policy::suspects::CHECKOUT;
use crate::wording::{Moment, Notice, Phrase};
use crate::{files, text};

pub(super) async fn start(job: &mut Job, afresh: bool) -> Result<()> {
    let earlier = job.run.state().jobs.get(job.id()).cloned();
    let earlier = earlier.unwrap_or_default();
    let artifacts = &mut job.folder.workspace.check_artifacts;
    artifacts.extend(earlier.check_artifacts.iter().cloned());
    set_up_the_place(job).await?;
    show_it_the_subtasks_work(job, &earlier).await?;
    see_what_the_work_has_hidden(job, &earlier).await?;

    let tree = job.folder.workspace.snapshot().await?;
    let old = old_state(job, &earlier, &tree).await?;
    add_the_items_checks(job, old.as_ref().unwrap_or(&tree)).await?;
    holdout::warn_if_in_sight(&job.run, &job.folder)?;
    if old.is_none() {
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
    }))?;
    retake_a_lost_first_check(job)?;
    // The suspects of a call that was cut off are found first, when that call is recovered.
    if job.state().is_cut_off {
        return Ok(());
    }
    observe::record_facts(job, tree).await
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
    if job.folder.root() == job.run.project.layout.root {
        return CHECKOUT.to_owned();
    }
    match job.landing.base_branch() {
        Some(_) => format!("worktree of {}", job.id()),
        None => job.folder.root().display().to_string(),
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

/// A task that was split must see the work of its subtasks, which has landed on the base.
async fn show_it_the_subtasks_work(job: &Job, earlier: &JobState) -> Result<()> {
    let has_subtasks = matches!(job.rules.work, Work::Split(_)) && !earlier.split.work.is_empty();
    if has_subtasks && job.rules.takes_in_base && earlier.call.is_none() {
        // If this leaves conflicts, the gate finds them and refuses the finish.
        let merge = job.landing.take_in_base(job.work(&job.task.title)).await;
        merge.map_err(of_one_task)?;
    }
    Ok(())
}

/// Runs `worktree_setup` once in a place that was made for this job. The files that it writes are
/// no part of the work.
async fn set_up_the_place(job: &mut Job) -> Result<()> {
    let Some(note) = job.place.setup_note.clone() else {
        return Ok(());
    };
    if let Some(artifacts) = files::read(&note)? {
        let known = &mut job.folder.workspace.check_artifacts;
        known.extend(artifacts.lines().map(str::to_owned));
        return Ok(());
    }
    let Some(script) = job.settings().worktree_setup.clone() else {
        return Ok(());
    };
    let commands = [Command::new(&script, Owner::Setup, job.settings())];
    let request = checks::Request::new(Occasion::Setup, &commands);
    job.folder.workspace.snapshot().await?;
    job.record(request.started(&job.run.recorder))?;
    let (setup, _) = checks::run(&job.run, &mut job.folder, &request).await?;
    job.record(Event::CheckEnded(setup.clone()))?;
    if !setup.passed() {
        return Err(setup_failed(job, &setup).into());
    }
    files::replace(&note, setup.artifacts.join("\n"))
}

/// It would fail for every task, so it ends the run.
fn setup_failed(job: &Job, setup: &Check) -> Fault {
    let verdict = job.phrase(Phrase::CheckVerdict(&setup.summary));
    Fault {
        scope: Scope::Run,
        cause: format!("`worktree_setup`: {verdict}"),
        hint: "mend it, and run `ralph work` again".to_owned(),
        details: job.wording().check_evidence(setup),
    }
}
