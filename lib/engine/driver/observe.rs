//! `Step::Observe`, and the same look at the files after a call.

use std::iter::zip;

use anyhow::Result;

use super::call::CallResult;
use super::job::Job;
use super::{hidden, owners_edits};
use crate::engine::suspects::Judge;
use crate::policy::breaker::Breaker;
use crate::policy::event::{Event, Facts, Observed};
use crate::policy::plan::{Edits, MAX_ITEM_BYTES, Plan};
use crate::policy::proof::Ledger;
use crate::policy::suspects::{Revision, Suspect};
use crate::source::Request;
use crate::text::{self, digest};
use crate::wording::{Moment, Notice};
use crate::workspace::snapshot::Change;

/// How many of a call's files, and of its edits to the plan, the journal names.
const MAX_NAMED: usize = 200;

pub(super) async fn observe(job: &Job) -> Result<()> {
    let tree = job.folder.workspace.snapshot().await?;
    record_facts(job, tree).await
}

/// Records what the core must know of a tree that has just been taken. A step that has one anyway
/// calls this, which spares the next step a snapshot.
pub(super) async fn record_facts(job: &Job, tree: String) -> Result<()> {
    let plan = job.plan()?;
    // A person may have undone a suspect change.
    let standing = standing_suspects(job);
    let job_changed_files = job.state().changed;
    let judge = judge(job, job_changed_files);
    let mut suspects = judge.still_standing(&standing, &tree).await?;
    if job.state().has_items && plan.items.is_empty() {
        suspect_the_lost_plan(job, &tree, &mut suspects).await?;
    }
    let mut events = Vec::new();
    let ledger = job.state().ledger.clone();
    if let Some((tree, changes_work)) = old_state_at(job, &ledger, &tree).await? {
        events.push(Event::OldStateMoved { tree, changes_work });
    }
    if suspects != standing {
        events.push(Event::SuspectsChanged { suspects });
    }
    events.push(Event::FactsObserved(facts(job, tree, &plan)));
    job.run.recorder.decide(job.id(), |_| events)
}

/// Returns the old state with a person's edits, if `tree` shows any, and whether they concern more
/// than Ralph's instructions. Nobody edits a task's own worktree, whose old state is its base.
pub(super) async fn old_state_at(
    job: &Job,
    ledger: &Ledger,
    tree: &str,
) -> Result<Option<(String, bool)>> {
    if job.rules.takes_in_base {
        return Ok(None);
    }
    let workspace = &job.folder.workspace;
    let edits = workspace.changes(&ledger.seen, tree).await?;
    if edits.is_empty() {
        return Ok(None);
    }
    let old = workspace
        .with_edits(&ledger.old, &ledger.seen, &edits)
        .await?;
    Ok(Some((old, !workspace.work_in(&edits).is_empty())))
}

/// Saves the files that have appeared during a check, since a person may have saved one of them.
pub(super) async fn save_artifacts(job: &Job, tree: &str, artifacts: &[String]) -> Result<()> {
    if !job.rules.takes_in_base && artifacts.iter().any(|path| !path.ends_with('/')) {
        job.save_checkpoint(tree, Moment::AfterACheck).await?;
    }
    Ok(())
}

/// Returns the facts of a tree, whose plan this is.
pub(super) fn facts(job: &Job, tree: String, plan: &Plan) -> Facts {
    let is_open = job.state().tally.breaker() == Breaker::Open;
    Facts {
        fingerprint: is_open.then(|| fingerprint_of_all(job, &tree)),
        tree,
        plan: plan.count(),
        has_new_request: plan.count().is_finished() && has_new_request(job),
    }
}

/// Returns whether the prompt or the specs have changed since the plan was last finished.
fn has_new_request(job: &Job) -> bool {
    // A chosen plan is the whole request, and the last finish may have been another plan's.
    let finished = job.run.state().finished_request;
    let finished = finished.filter(|_| job.settings().plan.is_none());
    finished.is_some_and(|finished| finished != request_digest(job))
}

pub(super) fn request_digest(job: &Job) -> u64 {
    match &job.request {
        Request::Prompt => job.folder.project.layout.request_digest(job.settings()),
        Request::Text(text) => digest(text),
        Request::Question(question) => digest(&question.text),
    }
}

/// Returns a digest of all that a user might change to give a stuck job another chance.
pub(super) fn fingerprint_of_all(job: &Job, tree: &str) -> u64 {
    let request = request_digest(job);
    let settings = job.settings().digest();
    digest(format!("{tree} {request} {settings}"))
}

fn standing_suspects(job: &Job) -> Vec<Suspect> {
    job.run.state().suspects_of(&job.state()).to_vec()
}

fn judge(job: &Job, job_changed_files: bool) -> Judge<'_> {
    Judge {
        workspace: &job.folder.workspace,
        watch: &job.watch,
        wording: job.wording(),
        job_changed_files,
    }
}

/// The plan of an unfinished job is gone. Whoever did that, a lack of evidence is not a pass.
async fn suspect_the_lost_plan(job: &Job, tree: &str, suspects: &mut Vec<Suspect>) -> Result<()> {
    let base = job.state().base.clone();
    let mut changes = job.folder.workspace.changes(&base, tree).await?;
    changes.retain(|change| {
        let is_known = suspects.iter().any(|suspect| suspect.path == change.path);
        job.watch.plan_file.as_ref() == Some(&change.path) && !is_known
    });
    let judge = judge(job, true);
    for finding in judge.find(&changes).await? {
        suspects.push(judge.suspect(&finding, &base));
    }
    Ok(())
}

/// Raises the suspects in work that the job has taken over, and that no gate has passed. Another
/// machine may have found them, and its journal is not here.
pub(super) async fn suspect_the_earlier_work(job: &Job, tree: &str) -> Result<()> {
    let Some(since) = &job.place.unjudged_since else {
        return Ok(());
    };
    let fork_point = job.landing.fork_point(&job.place).await?;
    let fork_point = fork_point.unwrap_or(since.clone());
    let workspace = &job.folder.workspace;
    let since = workspace.tree_of_commit(since).await?;
    let base = workspace.tree_of_commit(&fork_point).await?;
    // What has come in from the base is no work of the worker's.
    let own = workspace.changes(&base, tree).await?;
    let mut changes = workspace.changes(&since, tree).await?;
    changes.retain(|change| own.iter().any(|other| other.path == change.path));

    let judge = judge(job, true);
    let mut suspects = standing_suspects(job);
    let known = suspects.len();
    for finding in judge.find(&changes).await? {
        if !suspects.iter().any(|old| old.is_about(&finding)) {
            suspects.push(judge.suspect(&finding, &since));
        }
    }
    if suspects.len() == known {
        return Ok(());
    }
    job.record(Event::SuspectsChanged { suspects })
}

/// Whether the worker has read the message of a call, and so has heard of the standing suspects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Heard {
    Yes,
    PerhapsNot,
}

/// Returns what a call did to the files.
pub(super) async fn after_call(job: &mut Job, call: &CallResult, heard: Heard) -> Result<Observed> {
    let workspace = &job.folder.workspace;
    let mut after = workspace.snapshot().await?;
    let before = &owners_edits::set_apart(job, call, &after).await?;
    let (mut changes, mut fingerprints, checkpoint) = tokio::try_join!(
        workspace.changes(before, &after),
        fingerprints(job, before, &after),
        checkpoint(job, &call.start.tree, &after),
    )?;
    let has_restored = restore_instructions(job, before, &after, &changes).await?;
    let old = job.state().ledger.old.clone();
    hidden::notice_new_rules(job, &changes);
    let sees_more = hidden::keep_in_sight(job, &old).await?;
    let workspace = &job.folder.workspace;
    if has_restored || sees_more {
        after = workspace.snapshot().await?;
        changes = workspace.changes(before, &after).await?;
        fingerprints = self::fingerprints(job, before, &after).await?;
    }

    let (work_before, work_after) = fingerprints;
    let job_changed_files = work_after != 0 && (job.state().changed || work_before != work_after);
    let judge = judge(job, job_changed_files);
    let standing = standing_suspects(job);
    let mut suspects = judge.still_standing(&standing, &after).await?;
    for suspect in &mut suspects {
        suspect.told |= heard == Heard::Yes;
    }
    let needs_text = |path: &str| job.watch.reads(path);
    let revisions = workspace.revisions(&changes, needs_text).await?;
    for finding in job.watch.find(&revisions, job_changed_files) {
        // Undoing a suspect change is a change to the same file, but no new suspect.
        if !standing.iter().any(|old| old.is_about(&finding)) {
            suspects.push(judge.suspect(&finding, before));
        }
    }

    let plan = job.plan()?;
    let mut files = workspace.work_in(&changes);
    let files_changed = files.len();
    files.truncate(MAX_NAMED);
    job.known_fingerprint = Some((after.clone(), work_after));
    Ok(Observed {
        trees: (before.to_owned(), after),
        fingerprints,
        files_changed,
        files,
        plan: plan.count(),
        edits: edits(job, &plan, &revisions),
        suspects,
        checkpoint,
    })
}

async fn checkpoint(job: &Job, before: &str, after: &str) -> Result<Option<u64>> {
    if before == after {
        return Ok(None);
    }
    let moment = Moment::AfterLoop(job.loop_number());
    job.save_checkpoint(after, moment).await.map(Some)
}

/// Returns the fingerprints of the job's work in two trees.
async fn fingerprints(job: &Job, before: &str, after: &str) -> Result<(u64, u64)> {
    let base = job.state().base.clone();
    let fingerprint = async |tree: &str| match &job.known_fingerprint {
        Some((known, fingerprint)) if known == tree => Ok(*fingerprint),
        _ => job.folder.workspace.fingerprint(&base, tree).await,
    };
    tokio::try_join!(fingerprint(before), fingerprint(after))
}

/// Returns how a call has changed the plan.
fn edits(job: &Job, plan: &Plan, revisions: &[Revision]) -> Edits {
    let is_the_plan = |revision: &&Revision| job.watch.plan_file.as_ref() == Some(&revision.path);
    let Some(revision) = revisions.iter().find(is_the_plan) else {
        return Edits::default();
    };
    let edits = plan.edits_since(&Plan::parse(&revision.old, &job.watch.optional_sections));
    let shorten = |items: Vec<String>| {
        let first = items.iter().take(MAX_NAMED);
        first.map(|item| text::head(item, MAX_ITEM_BYTES)).collect()
    };
    let (old_texts, new_texts) = edits.reworded.into_iter().unzip();
    Edits {
        ticked: shorten(edits.ticked),
        added: shorten(edits.added),
        removed: shorten(edits.removed),
        reworded: zip(shorten(old_texts), shorten(new_texts)).collect(),
    }
}

/// A worker that tidies up may take the prompt with it. Then all the instructions that it deleted
/// are put back. Returns whether any were.
async fn restore_instructions(
    job: &Job,
    before: &str,
    after: &str,
    changes: &[Change],
) -> Result<bool> {
    let layout = &job.folder.project.layout;
    let prompt = layout.prompt_in_use(job.settings());
    let deletes_prompt = |change: &Change| change.path == prompt && change.new.is_none();
    if !matches!(job.request, Request::Prompt) || !changes.iter().any(deletes_prompt) {
        return Ok(false);
    }
    let workspace = &job.folder.workspace;
    let mut way_back = workspace.changes(after, before).await?;
    way_back.retain(|change| {
        let is_in_ralphs_folder = !layout.base.is_empty() && change.path.starts_with(layout.base);
        let is_instruction = is_in_ralphs_folder || !workspace.is_work(&change.path);
        is_instruction && change.old.is_none()
    });
    workspace.restore(before, &way_back).await?;
    let restored = way_back.into_iter().map(|change| change.path);
    job.notice(&Notice::InstructionsRestored(restored.collect()))?;
    Ok(true)
}
