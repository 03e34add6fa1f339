//! Keeps the results of a job's checks and trials beside the journal, which only names them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::policy::check::Baseline;
use crate::policy::proof::{Runs, RunsId};
use crate::{files, text};

pub(in crate::engine) struct RunsStore {
    folder: PathBuf,
}

impl RunsStore {
    /// `store` is the folder of the journal.
    pub fn of_job(store: &Path, job: &str) -> Self {
        let folder = store.join("results").join(text::slug(job));
        Self { folder }
    }

    fn path(&self, id: RunsId) -> PathBuf {
        self.folder.join(format!("{id:016x}.json"))
    }

    pub fn save(&self, runs: &Runs) -> Result<RunsId> {
        let json = serde_json::to_vec(runs)?;
        let id = text::digest(&json);
        // What a power cut loses is taken again, so this need not be synced.
        files::publish(&self.path(id), json)?;
        Ok(id)
    }

    pub fn load(&self, id: RunsId) -> Result<Runs> {
        let path = self.path(id);
        let cannot_read = || format!("cannot read the test results in {}", path.display());
        let json = fs::read(&path).with_context(cannot_read)?;
        serde_json::from_slice(&json).with_context(cannot_read)
    }

    /// Returns the results of a first check. They are empty if they are gone.
    pub fn of_baseline(&self, baseline: &Baseline) -> Runs {
        let runs = baseline.runs.and_then(|id| self.load(id).ok());
        runs.unwrap_or_default()
    }

    /// Deletes all results but the one to keep. Those that cannot be deleted cost only disk space.
    pub fn clear(&self, keep: Option<RunsId>) {
        let kept = keep.map(|id| self.path(id));
        for path in files::walk(&self.folder) {
            if Some(&path) != kept.as_ref() {
                let _ = files::remove(self.folder.parent().unwrap_or(&self.folder), &path);
            }
        }
    }
}
