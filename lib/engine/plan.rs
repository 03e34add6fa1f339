//! A run of one job: the project's plan, or a goal.

use std::rc::Rc;

use anyhow::Result;
use chrono::{Local, Utc};

use super::job::{Job, Spec};
use super::{Flow, Hold, Listener, Run};
use crate::error::problem;
use crate::journal::views::Views;
use crate::policy::event::{Event, MAIN, Mode, RUN};
use crate::policy::outcome::Ending;
use crate::policy::plan::Count;
use crate::policy::session::{Session, is_valid_id};
use crate::project::Project;
use crate::project::settings::Settings;
use crate::workspace::git::Repo;
use crate::{files, text};

fn spec(run: &Run) -> Spec {
    let (id, title) = match &run.settings.goal {
        Some(goal) => (
            format!("goal-{:08x}", text::digest(goal) as u32),
            text::line(goal, 80),
        ),
        None => (MAIN.into(), run.project.name()),
    };
    Spec {
        id,
        title,
        request: run.settings.goal.clone(),
        settings: run.settings.clone(),
        project: run.project.clone(),
        terms: None,
    }
}

/// Refuses a project that is not ready, before anything is written.
pub fn survey(project: &Project, settings: &Settings) -> Result<(Mode, Count)> {
    if settings.goal.is_some() {
        return Ok((Mode::Goal, Count::default()));
    }
    project.layout.check_written(settings)?;
    Ok((Mode::Plan, project.layout.read_plan(settings)?.count()))
}

pub async fn work(
    project: Project,
    settings: Settings,
    listener: Rc<dyn Listener>,
) -> Result<Ending> {
    let (mode, plan) = survey(&project, &settings)?;
    let run = Run::open(project, settings, listener).await?;
    let worker = run.worker(&run.settings).await?;
    if run.settings.sandbox {
        crate::worker::sandbox_for(&run.settings, &run.project.repo, worker.state_paths()).await?;
    }
    run.switch_branch().await?;
    let is_first = run.state().run.id == 0;
    let work = async || -> Flow<Ending> {
        run.warn_if_dirty("the worker may commit them").await?;
        let mut job = Job::open(&run, spec(&run)).await?;
        if is_first && mode == Mode::Plan && worker.name() == "claude" {
            adopt(&run)?;
        }
        let Err(ending) = job.work().await;
        Ok(job.end(ending).await?.ending)
    };
    run.perform(mode, plan, work()).await
}

/// The command line and the message of the first call. The journal is a copy, so the project is left as it is.
pub async fn preview(
    mut project: Project,
    settings: Settings,
    listener: Rc<dyn Listener>,
) -> Result<(Vec<String>, String)> {
    survey(&project, &settings)?;
    let scratch = tempfile::tempdir()?;
    crate::journal::Journal::copy(&project.repo.store, scratch.path())?;
    if project.repo.private {
        project.repo = Repo::private(&project.layout.root, scratch.path());
        project.prepare().await?;
    }
    let hold = Hold::of_copy(scratch.path())?;
    let run = Run::new(
        hold,
        project,
        Views {
            folder: scratch.path().into(),
        },
        settings,
        listener,
    );
    run.record(
        RUN,
        Event::RunStarted(run.opening(Mode::Plan, Count::default())),
    )?;
    Job::open(&run, spec(&run)).await?.preview()
}

/// Carries over what the bash tool left: its session, and this hour's count of calls.
fn adopt(run: &Run) -> Result<()> {
    let read = |name: &str| {
        files::read(&run.project.layout.own(name))
            .ok()
            .flatten()
            .unwrap_or_default()
            .trim()
            .to_owned()
    };
    let stored = read(".claude_session_id");
    let id = match serde_json::from_str::<serde_json::Value>(&stored) {
        Ok(json) if json.is_object() => json["session_id"].as_str().unwrap_or_default().to_owned(),
        _ => stored.lines().next().unwrap_or_default().trim().to_owned(),
    };
    let saved = run
        .project
        .layout
        .own(".claude_session_id")
        .metadata()
        .and_then(|meta| meta.modified());
    let session = Session {
        id,
        worker: "claude".into(),
        began: saved.map_or_else(|_| Utc::now(), Into::into),
        ..Session::default()
    };
    let this_hour = read(".last_reset") == Local::now().format("%Y%m%d%H").to_string();
    let calls = read(".call_count")
        .parse::<u32>()
        .ok()
        .filter(|_| this_hour)
        .unwrap_or(0)
        .min(run.settings.calls_per_hour)
        .min(100_000);
    let session = is_valid_id(&session.id).then_some(session);
    if session.is_none() && calls == 0 {
        Ok(())
    } else {
        run.record(MAIN, Event::Adopted { session, calls })
    }
}

impl Run {
    pub(super) async fn switch_branch(&self) -> Result<()> {
        let (repo, Some(name)) = (&self.project.repo, &self.settings.branch) else {
            return Ok(());
        };
        if repo.private {
            return Err(problem(
                "`--branch` needs a git repository",
                "run `git init` first",
            ));
        }
        if repo.branch().await?.as_ref() == Some(name) {
            return Ok(());
        }
        let created = repo
            .git(["switch", "-q", &format!("--create={name}")])
            .run()
            .await;
        created.map(drop).map_err(|error| {
            problem(
                format!("cannot start the branch `{name}`: {error}"),
                "give a new and valid name, or `git switch` to the branch first",
            )
        })
    }

    pub(super) async fn warn_if_dirty(&self, consequence: &str) -> Result<()> {
        if self.project.repo.private {
            return Ok(());
        }
        let scope = self.project.scope(&self.settings);
        let mut dirty = self.project.repo.dirty().await?;
        dirty.retain(|path| {
            !scope.control.contains(path)
                && !scope.generated.contains(path)
                && ![".ralph/", "tasks/"].contains(&path.as_str())
        });
        if dirty.is_empty() {
            return Ok(());
        }
        self.warn(
            RUN,
            format!(
                "the checkout has uncommitted changes ({}); {consequence}",
                text::some_of(dirty, 3).join(", ")
            ),
        )
    }
}
