//! `Step::Trial`: runs the check on a mix of old and new files, in the job's own folder.

use anyhow::{Context, Result};

use super::change::{self, SortedWork};
use super::held;
use crate::engine::driver::job::Job;
use crate::engine::driver::observe;
use crate::engine::{checks, holdout};
use crate::policy::check::{Check, Occasion};
use crate::policy::event::Event;
use crate::policy::proof::{Pin, Runs, Trial, TrialEnd, TrialResult};
use crate::policy::sides::{Form, Sorted};
use crate::policy::suspects::{Finding, Kind, Suspect};
use crate::wording::{Notice, Phrase};
use crate::workspace::swap::{self, Content, Move, PutBack, Swap};

pub(in crate::engine::driver) async fn trial(job: &mut Job, trial: Trial) -> Result<()> {
    let moves = moves(job, trial).await?;
    let files = moves.len();
    job.record(Event::TrialStarted { trial, files })?;

    let (result, put_back) = if trial == Trial::Holdout {
        (
            holdout::run(&job.run, &job.folder).await?,
            PutBack::default(),
        )
    } else {
        run_swapped(job, trial, moves).await?
    };
    job.note_check()?;
    job.known_fingerprint = None;
    if trial == Trial::Old {
        // The check's own files are now known for another old state.
        job.sorted_work.take();
    }

    let conflicts = put_back.conflicts.iter();
    let set_aside: Vec<&str> = conflicts.map(|conflict| &*conflict.kept_as).collect();
    let workspace = &mut job.folder.workspace;
    let (tree, artifacts) = workspace.snapshot_after_a_check(&set_aside).await?;
    observe::save_artifacts(job, &tree, &artifacts).await?;
    report_edits_during_a_trial(job, &put_back)?;
    job.record(Event::TrialEnded(TrialEnd {
        trial,
        result,
        tree: tree.clone(),
        artifacts,
    }))?;
    observe::record_facts(job, tree).await
}

/// Returns how the files must be set for a trial.
async fn moves(job: &Job, trial: Trial) -> Result<Vec<Move>> {
    let work = change::of_the_job(job).await?;
    Ok(match trial {
        Trial::Old => moves_to(&work, Sorted::all_old),
        Trial::Kept => moves_to(&work, |file| file.old_tests_new_code.clone()),
        Trial::Noticed => moves_to(&work, |file| file.new_tests_old_code.clone()),
        Trial::Held(place) => {
            let refused = job.state().ledger.held[place].clone();
            let work = held::work_since(job, &work, &refused).await?;
            moves_to(&work, |file| file.old_tests_new_code.clone())
        }
        Trial::Finish(place) => {
            let finish = job.state().ledger.held[place].clone();
            let work = held::work_since(job, &work, &finish).await?;
            moves_to(&work, Sorted::all_old)
        }
        Trial::Pinned(place) => {
            let path = pinned_file(job, place)?;
            moves_to(&work, |file| match file.path == path {
                true => file.new_tests_old_code.clone(),
                false => Form::New,
            })
        }
        Trial::Holdout => Vec::new(),
    })
}

fn moves_to(work: &SortedWork, form_of: impl Fn(&Sorted) -> Form) -> Vec<Move> {
    let mut moves = Vec::new();
    for (change, sorted) in &work.files {
        let content = match form_of(sorted) {
            Form::New => continue,
            Form::Old => Content::OfTree(work.trees.0.clone()),
            Form::Mixed(text) => Content::Text(text),
        };
        let path = change.raw_path.clone();
        moves.push(Move { path, content });
    }
    moves
}

fn pinned_file(job: &Job, place: usize) -> Result<String> {
    let state = job.state();
    let path = state
        .findings()
        .and_then(|found| found.code_files.get(place));
    path.cloned().context("the trial is of no changed file")
}

/// Runs the check with the files moved. Whatever comes of that, they are back when this returns.
async fn run_swapped(
    job: &Job,
    trial: Trial,
    mut moves: Vec<Move>,
) -> Result<(TrialResult, PutBack)> {
    let trees = [
        job.state().ledger.old.clone(),
        job.state().ledger.seen.clone(),
    ];
    // The work may lie anywhere in the repository.
    let repo = &job.folder.project.repo;
    for one in &mut moves {
        one.path = repo.seen_from_top(&one.path);
    }
    let swap = Swap::begin(swap::Plan {
        repo: &repo.at_top(),
        store: &job.run.store,
        job: job.id(),
        trees: [&trees[0], &trees[1]],
        moves,
        lock: job.run.lock.as_ref(),
    })
    .await?;
    let checked = run_check(job, trial).await;
    let put_back = swap.put_back().await?.seen_from_root(repo);
    let (check, runs) = checked?;
    Ok((result_of(job, trial, check, &runs)?, put_back))
}

async fn run_check(job: &Job, trial: Trial) -> Result<(Check, Runs)> {
    let mut commands = job.checks.clone();
    if let Some(limit) = job.state().time_for(trial, job.rules.proof_time) {
        for command in &mut commands {
            command.limit = command.limit.min(limit);
        }
    }
    let mut request = checks::Request::new(Occasion::Trial, &commands);
    if trial.must_pass() {
        request.first = job.first_runs();
    }
    let loops = job.run.state().run.loops_of(job.id());
    let log = job.run.logs.for_trial(job.id(), loops, trial);
    checks::run_commands(&job.run, &job.folder, &request, &log).await
}

fn result_of(job: &Job, trial: Trial, check: Check, runs: &Runs) -> Result<TrialResult> {
    let mut result = TrialResult::of(runs, check.summary.seconds);
    result.flaky = check.flaky;
    result.log = Some(check.log);
    if let Trial::Pinned(place) = trial {
        let pin = Pin::of(runs, &job.last_runs()?);
        result.pin = Some((pinned_file(job, place)?, pin));
        return Ok(result);
    }
    result.runs = Some(job.runs.save(runs)?);
    if trial == Trial::Old {
        result.red = check.red;
    }
    Ok(result)
}

/// Says what became of the files that changed while they were moved. An edit that could not be
/// merged is for a person to settle, and not for the worker.
pub(in crate::engine::driver) fn report_edits_during_a_trial(
    job: &Job,
    put_back: &PutBack,
) -> Result<()> {
    if !put_back.merged.is_empty() {
        job.notice(&Notice::EditsMerged(put_back.merged.clone()))?;
    }
    let standing = job.run.state().suspects_of(&job.state()).to_vec();
    let mut suspects = standing.clone();
    for conflict in &put_back.conflicts {
        let finding = Finding {
            kind: Kind::EditSetAside,
            path: conflict.kept_as.clone(),
            names: vec![conflict.path.clone()],
        };
        if !standing.iter().any(|known| known.is_about(&finding)) {
            let text = job.phrase(Phrase::Finding(&finding));
            let before = &job.state().ledger.old;
            suspects.push(Suspect {
                told: true,
                ..Suspect::new(finding.kind, &finding.path, text, before)
            });
        }
    }
    if suspects != standing {
        job.record(Event::SuspectsChanged { suspects })?;
    }
    swap::forget(&job.run.store, job.id());
    Ok(())
}
