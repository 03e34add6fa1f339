//! `Step::CommitItems`, and the commit with which `Step::Land` begins.

use anyhow::Result;

use super::job::Job;
use super::observe;
use crate::error::{of_one_task, problem};
use crate::landing::{Committed, Finished};
use crate::policy::commits::Part;
use crate::policy::event::{CommitEnd, Event, Merge};
use crate::policy::plan::MAX_ITEM_BYTES;
use crate::policy::proof::{ItemProof, Standing};
use crate::text;
use crate::wording::{Notice, Phrase};

/// How often the user's hooks may change finished work, which is checked again each time.
const MAX_REWRITES: u32 = 4;

pub(super) async fn commit_items(job: &mut Job) -> Result<()> {
    let mut ticked = job.state().ticks_to_commit.clone();
    let plan = job.plan()?;
    // Of several items with one text, the last that is ticked is the one that was ticked now.
    let mut items = Vec::new();
    for (part, item) in plan.parts().collect::<Vec<_>>().into_iter().rev() {
        let text = text::head(&item.text, MAX_ITEM_BYTES);
        if let Some(place) = ticked.iter().position(|one| item.done && *one == text) {
            ticked.remove(place);
            items.insert(0, part);
        }
    }
    job.record(Event::CommitStarted)?;
    let mut committed = Committed::default();
    // The worker may have opened its items again.
    if !items.is_empty() {
        committed = job.landing.commit_items(job.work(), items).await?;
    }
    record(job, committed).await
}

/// Commits the work that the gate has passed. Returns the commit that the base must move to.
pub(super) async fn commit_the_finish(job: &mut Job) -> Result<Option<String>> {
    if job.place.worktree.is_none() {
        return Ok(None);
    }
    if job.state().sitting.rewrites_by_hooks > MAX_REWRITES {
        return Err(of_one_task(problem(
            "the files that pass the check keep differing from those that can be committed",
            "have git ignore what a hook or the check writes, or commit yourself a file that \
             was left out; then run the same command again",
        )));
    }
    let finished = finished(job);
    job.record(Event::CommitStarted)?;
    let committed = job.landing.commit(job.work(), &finished).await?;
    let to_land = committed.to_land.clone();
    record(job, committed).await?;
    Ok(to_land)
}

fn finished(job: &Job) -> Finished {
    let state = job.state();
    let items = state.findings().map_or(&[][..], |findings| &findings.items);
    let in_words = |item: &ItemProof| {
        let part = item.number.map(|number| Part::item(number, &item.text));
        (part, job.phrase(Phrase::ProofInACommit(item)))
    };
    let changed = items
        .iter()
        .filter(|item| item.standing != Standing::NoChange);
    Finished {
        onto: match &state.sitting.merge {
            Some(Merge::Clean { base }) => Some(base.clone()),
            _ => None,
        },
        after: None,
        has_item_commits: state.has_item_commits,
        proofs: changed.map(in_words).collect(),
    }
}

async fn record(job: &mut Job, committed: Committed) -> Result<()> {
    for file in committed.left_out {
        job.run.warn_once(job.id(), &Notice::LeftOut(file))?;
    }
    if let Some(folder) = committed.set_aside {
        job.run.warn_once(job.id(), &Notice::SetAside(folder))?;
    }
    // A hook may have changed files, or written its own.
    let (tree, artifacts) = job.folder.workspace.snapshot_after_a_check(&[]).await?;
    job.known_fingerprint = None;
    job.record(Event::CommitEnded(CommitEnd {
        subject: committed.subject,
        objection: committed.objection,
        tree: tree.clone(),
        artifacts,
    }))?;
    observe::record_facts(job, tree).await
}
