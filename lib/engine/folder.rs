//! A folder that Ralph works in: its files as git sees them, and the way to run a program there.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use tempfile::TempDir;

use super::run::Run;
use crate::exec::process::Program;
use crate::exec::sandbox::Sandbox;
use crate::landing::WorkFolder;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::workspace::snapshot::Workspace;
use crate::{folders, worker};

/// Tells apart the folders in which a project is worked on. The user's checkout has the number 0.
pub(super) const SLOT_VARIABLE: &str = "RALPH_SLOT";

pub(super) struct Folder {
    /// The job for which it was opened.
    pub job: String,
    pub project: Project,
    pub settings: Settings,
    pub workspace: Workspace,
    /// The variables that every program gets here, such as `RALPH_SLOT`.
    pub variables: Vec<(String, String)>,
    /// The digest of the setup that was last run here, whether or not it passed.
    pub tried_setup: Option<u64>,
    /// The place for temporary files, which go when the folder is dropped.
    scratch: TempDir,
    sandbox: Option<Sandbox>,
}

impl Folder {
    /// Opens a project's folder. A sandbox, if there is one, also leaves `writable` open.
    pub async fn open(
        run: &Run,
        job: &str,
        project: &Project,
        settings: &Settings,
        mut writable: Vec<PathBuf>,
    ) -> Result<Self> {
        folders::create(&run.scratch())?;
        let scratch = TempDir::with_prefix_in("job-", run.scratch())?;
        let scope = project.scope(settings);
        let mut workspace = Workspace::open(project.repo.clone(), scope, scratch.path()).await?;
        if project.layout.root == run.project.layout.root {
            let artifacts = run.state().check_artifacts.clone();
            workspace.inherit_check_artifacts(&artifacts).await?;
        }

        let mut sandbox = None;
        if settings.sandbox {
            // The worker's tool hooks write to the journal.
            writable.push(run.store.clone());
            sandbox = Some(worker::sandbox_for(settings, &project.repo, writable).await?);
        }
        Ok(Self {
            job: job.to_owned(),
            project: project.clone(),
            settings: settings.clone(),
            workspace,
            variables: vec![(SLOT_VARIABLE.to_owned(), "0".to_owned())],
            tried_setup: None,
            scratch,
            sandbox,
        })
    }

    /// Opens the user's checkout, with the run's settings.
    pub async fn of_checkout(run: &Run, job: &str) -> Result<Self> {
        Self::open(run, job, &run.project, &run.settings, Vec::new()).await
    }

    pub fn root(&self) -> &Path {
        &self.project.layout.root
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Puts a program in the sandbox, if there is one.
    pub fn confine(&self, program: Program) -> Program {
        match &self.sandbox {
            Some(sandbox) => sandbox.wrap(program),
            None => program,
        }
    }

    /// Returns the variables of a check: those that the user exports, and this folder's own.
    pub fn exports(&self) -> Vec<(String, String)> {
        [&self.settings.exports[..], &self.variables].concat()
    }

    /// Returns the PATH of a check, if that is not Ralph's own.
    pub fn exported_path(&self) -> Option<&str> {
        let own = self.variables.iter().rfind(|(name, _)| name == "PATH");
        own.map(|(_, path)| path.as_str())
            .or(self.settings.exported_path())
    }

    /// Prepares a shell command of the user's, such as a check.
    pub fn shell(&self, script: &str) -> Program {
        self.surround(Program::shell(script))
    }
}

impl WorkFolder for Folder {
    fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    fn surround(&self, mut program: Program) -> Program {
        program.env.splice(..0, self.exports());
        self.confine(program)
    }

    fn is_for_a_forge(&self) -> bool {
        self.settings.involves_a_forge()
    }

    fn time_limit(&self) -> Duration {
        self.settings.verify_timeout
    }
}
