//! The sole right to run in a project, and the journal that comes with it.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use chrono::Local;

use crate::error::problem;
use crate::exec::keeper;
use crate::journal::Journal;
use crate::journal::lock::Lock;
use crate::project::Project;
use crate::room::servers::stores;
use crate::workspace::swap;

pub(super) struct Hold {
    /// It is `None` for a journal that no other process knows of.
    pub lock: Option<Lock>,
    /// The folder of the journal.
    pub store: PathBuf,
    /// The folder of the logs, and of files such as `status.json`.
    pub output_folder: PathBuf,
    pub journal: Journal,
    /// Where the earlier journal was put, if it was damaged.
    pub damaged: Option<PathBuf>,
}

impl Hold {
    /// Takes hold of a project. It is an error if another run has it.
    pub async fn take(project: &Project) -> Result<Self> {
        // A room's server may have died in the middle of a trial in this project.
        swap::recover_store(&project.repo.store)?;
        let Some(hold) = Self::try_take(&project.repo.store, project.layout.own(""))? else {
            return Err(held_by_another(project));
        };
        project.prepare().await?;
        Ok(hold)
    }

    /// Takes the first of a room's stores that no other server has.
    pub async fn of_a_server(room: &Project) -> Result<Self> {
        swap::recover_store(&room.repo.store)?;
        room.prepare().await?;
        for store in stores(&room.repo.store) {
            // Only the first server writes beside the room's own files.
            let output_folder = if store == room.repo.store {
                room.layout.own("")
            } else {
                store.clone()
            };
            if let Some(hold) = Self::try_take(&store, output_folder)? {
                return Ok(hold);
            }
        }
        bail!("the room has too many servers")
    }

    /// Holds a journal in a folder that is thrown away afterwards.
    pub fn of_scratch(scratch: &Path) -> Result<Self> {
        let (journal, damaged) = Journal::open_for_a_run(scratch)?;
        Ok(Self {
            lock: None,
            store: scratch.to_owned(),
            output_folder: scratch.to_owned(),
            journal,
            damaged,
        })
    }

    /// Holds a copy of a project's journal, in a folder that is thrown away afterwards.
    pub fn of_copy(project: &Project, scratch: &Path) -> Result<Self> {
        Journal::copy(&project.repo.store, scratch)?;
        Self::of_scratch(scratch)
    }

    fn try_take(store: &Path, output_folder: PathBuf) -> Result<Option<Self>> {
        let Some(lock) = swap::take_run_lock(store)? else {
            return Ok(None);
        };
        let (journal, damaged) = Journal::open_for_a_run(store)?;
        // The lock was free, so a run that has no outcome has died.
        let last_run = &journal.state.run;
        if last_run.is_open() {
            keeper::sweep_dead_run(&last_run.start.token);
        }
        Ok(Some(Self {
            lock: Some(lock),
            store: store.to_owned(),
            output_folder,
            journal,
            damaged,
        }))
    }
}

fn held_by_another(project: &Project) -> anyhow::Error {
    let mut cause = format!("another run holds {}", project.layout.root.display());
    if let Ok(Some(journal)) = Journal::existing(&project.repo.store)
        && journal.state.run.is_open()
    {
        let run = &journal.state.run;
        let process = run.start.pid;
        let started = run.began.with_timezone(&Local).format("%H:%M:%S");
        let current_loop = run.spent.loops + 1;
        cause += &format!(" (process {process}, started {started}, now in loop {current_loop})");
    }
    let hint = "watch it with `ralph-monitor`, or end it with `ralph stop`";
    problem(cause, hint)
}
