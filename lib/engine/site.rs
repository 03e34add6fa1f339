//! The folder that a job works in, and its latest snapshot.

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;

use super::Run;
use crate::exec::process::Program;
use crate::exec::sandbox::Sandbox;
use crate::policy::event::Event;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::text;
use crate::workspace::snapshot::Workspace;

pub struct Site {
    pub run: Rc<Run>,
    pub job: String,
    pub settings: Rc<Settings>,
    pub project: Project,
    pub workspace: Workspace,
    /// For this job's temporary files.
    pub scratch: PathBuf,
    sandbox: Option<Sandbox>,
    /// The files as they are, unless something may have changed them since.
    tree: Option<String>,
}

impl Site {
    /// `writable`: what the sandbox, if there is one, must leave open besides the project.
    pub async fn open(
        run: &Rc<Run>,
        job: &str,
        project: Project,
        settings: Rc<Settings>,
        mut writable: Vec<PathBuf>,
    ) -> Result<Self> {
        let scratch = run.store.join("scratch").join(text::slug(job));
        let _ = std::fs::remove_dir_all(&scratch);
        std::fs::create_dir_all(&scratch)?;
        let mut workspace =
            Workspace::open(project.repo.clone(), project.scope(&settings), &scratch).await?;
        workspace.check_artifacts = run
            .state()
            .jobs
            .get(job)
            .map(|job| job.litter.clone())
            .unwrap_or_default();
        if project.layout.root == run.project.layout.root {
            let earlier = run.state().litter.clone();
            workspace.inherit_check_artifacts(&earlier).await?;
        }
        writable.push(run.store.clone());
        let sandbox = if settings.sandbox {
            Some(crate::worker::sandbox_for(&settings, &project.repo, writable).await?)
        } else {
            None
        };
        Ok(Self {
            run: run.clone(),
            job: job.into(),
            settings,
            project,
            workspace,
            scratch,
            sandbox,
            tree: None,
        })
    }

    pub fn record(&self, event: Event) -> Result<()> {
        self.run.record(&self.job, event)
    }

    pub async fn tree(&mut self) -> Result<String> {
        if self.tree.is_none() {
            self.tree = Some(self.workspace.snapshot().await?);
        }
        Ok(self.tree.clone().unwrap_or_default())
    }

    /// Something has run, or time has passed, so the files may have changed.
    pub fn touch(&mut self) {
        self.tree = None;
    }

    pub fn confine(&self, program: Program) -> Program {
        match &self.sandbox {
            Some(sandbox) => sandbox.wrap(program),
            None => program,
        }
    }

    /// A shell command of the user's, such as a check.
    pub fn shell(&self, script: &str) -> Program {
        self.confine(Program {
            env: self.settings.exports.clone(),
            ..Program::shell(script)
        })
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.scratch);
    }
}
