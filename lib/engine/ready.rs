//! Makes a worktree ready for its check: its dependencies, and the variables of its programs.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::checks::{self, Command, Owner};
use super::folder::{Folder, SLOT_VARIABLE};
use super::run::Run;
use crate::exec::process::Program;
use crate::landing::Place;
use crate::landing::worktrees::{Setup, Worktree};
use crate::policy::check::{Check, Occasion};
use crate::policy::conclusion::{Fault, Scope};
use crate::policy::event::Event;
use crate::project::dependencies::{self, Copies};
use crate::text;
use crate::wording::Phrase;

/// Opens the folder of a place that no job works in, and makes it ready.
pub(super) async fn open(run: &Run, job: &str, place: &Place) -> Result<Folder> {
    let mut folder = Folder::open(run, job, &place.project, &run.settings, Vec::new()).await?;
    make_ready(run, &mut folder, place).await?;
    Ok(folder)
}

/// Installs what the lock files call for, unless that has been done for these very files. What the
/// setup writes is no part of the work.
pub(super) async fn make_ready(run: &Run, folder: &mut Folder, place: &Place) -> Result<()> {
    let Some(worktree) = &place.worktree else {
        return Ok(());
    };
    for notice in &place.notices {
        run.warn_once(&folder.job, notice)?;
    }
    let copies = Copies {
        checkout: &run.project.repo,
        worktree: &place.project.repo,
    };
    let folders = dependencies::folders(copies).await?;
    let own_setup = folder.settings.worktree_setup.clone();
    let note = worktree.note();
    if note.setup == Setup::NotRun && own_setup.is_none() {
        copy_environments(copies, &folders).await?;
    }
    set_variables(folder, copies, &folders, note.slot);
    // Ralph's instructions are in snapshots, since the plan tells how far the work is.
    let provided = note.provided.iter();
    let provided = provided.filter(|path| !folder.workspace.kept.contains(path));
    let provided: Vec<String> = provided.cloned().collect();
    folder.workspace.check_artifacts.extend(provided);

    let wanted = digest(copies, &folders, own_setup.as_deref());
    if note.setup == Setup::Done(wanted) || folder.tried_setup == Some(wanted) {
        return Ok(());
    }
    let installs = dependencies::installs(copies, &folders).into_iter();
    let scripts = match &own_setup {
        Some(script) => vec![script.clone()],
        None => installs.map(|install| install.script).collect(),
    };
    let mut has_passed = true;
    if !scripts.is_empty() {
        let setup = set_up(run, folder, worktree, &scripts).await?;
        has_passed = setup.passed();
        // Any other failure may do no harm, and the check will show whether it does. One that a
        // conflict has caused is the worker's to mend.
        let is_first = own_setup.is_some() && note.setup == Setup::NotRun;
        if !has_passed && is_first && !place.project.repo.is_merging() {
            return Err(setup_failed(run, &setup).into());
        }
    }
    set_variables(folder, copies, &folders, note.slot);
    // The setup may have written a lock file itself.
    let done = digest(copies, &folders, own_setup.as_deref());
    folder.tried_setup = Some(done);
    let setup = if has_passed {
        Setup::Done(done)
    } else {
        Setup::Failed
    };
    worktree.change_note(|note| note.setup = setup)
}

async fn copy_environments(copies: Copies<'_>, folders: &BTreeSet<PathBuf>) -> Result<()> {
    let (checkout, worktree) = (copies.checkout.clone(), copies.worktree.clone());
    let folders = folders.clone();
    let copy = move || dependencies::copy_environments(checkout.top(), worktree.top(), &folders);
    tokio::task::spawn_blocking(copy).await?
}

fn set_variables(folder: &mut Folder, copies: Copies, folders: &BTreeSet<PathBuf>, slot: u32) {
    let as_the_user_has_it = Program {
        env: folder.settings.exports.clone(),
        ..Program::default()
    };
    let value_of = |name: &str| as_the_user_has_it.variable(name)?.into_string().ok();
    let checkout = copies.checkout.root.display().to_string();
    folder.variables = dependencies::variables(copies, folders, value_of);
    folder.variables.extend([
        (SLOT_VARIABLE.to_owned(), slot.to_string()),
        ("RALPH_CHECKOUT".to_owned(), checkout),
    ]);
}

/// Returns a digest of all that calls for a new setup when it changes.
fn digest(copies: Copies, folders: &BTreeSet<PathBuf>, own_setup: Option<&str>) -> u64 {
    let installs = dependencies::installs(copies, folders).into_iter();
    let lock_files = installs.flat_map(|install| install.lock_files);
    let contents = lock_files.map(|path| text::digest(std::fs::read(path).unwrap_or_default()));
    text::digest(format!("{own_setup:?} {:?}", contents.collect::<Vec<_>>()))
}

async fn set_up(
    run: &Run,
    folder: &mut Folder,
    worktree: &Worktree,
    scripts: &[String],
) -> Result<Check> {
    let command = |script: &String| Command::new(script, Owner::Setup, &folder.settings);
    let commands: Vec<Command> = scripts.iter().map(command).collect();
    let request = checks::Request::new(Occasion::Setup, &commands);
    folder.workspace.snapshot().await?;
    let job = folder.job.clone();
    run.recorder.record(&job, request.started(&run.recorder))?;
    let edited_before = worktree.edited_copies();
    let (setup, _) = checks::run(run, folder, &request).await?;
    let mut edited_by_it = worktree.edited_copies();
    edited_by_it.retain(|path| !edited_before.contains(path));
    worktree.note_as_unedited(edited_by_it)?;
    run.recorder
        .record(&job, Event::CheckEnded(setup.clone()))?;
    worktree.change_note(|note| note.provided.extend(setup.artifacts.iter().cloned()))?;
    Ok(setup)
}

/// It would fail for every task, so it ends the run.
fn setup_failed(run: &Run, setup: &Check) -> Fault {
    let verdict = run.recorder.phrase(Phrase::CheckVerdict(&setup.summary));
    Fault {
        scope: Scope::Run,
        cause: format!("`worktree_setup`: {verdict}"),
        hint: "mend it, and run the same command again".to_owned(),
        details: run.recorder.wording().check_evidence(setup),
    }
}
