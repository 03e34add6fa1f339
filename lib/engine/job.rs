//! A job: what it is made of, how it starts, and how it ends.

use std::cell::Ref;
use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;

use super::site::Site;
use super::{Run, check, tool_hook};
use crate::files;
use crate::globs;
use crate::landing::worktree::Worktree;
use crate::policy::Time;
use crate::policy::budget::{Caps, Spent};
use crate::policy::event::{Check, Event, JobEnd, JobStart, MAIN, Mode};
use crate::policy::job::JobState;
use crate::policy::outcome::{Ending, NEEDS_APPROVAL, Outcome};
use crate::policy::plan::Plan;
use crate::policy::suspects::{self, Watch};
use crate::policy::tasks::{Status, TASK_LIMIT};
use crate::project::Project;
use crate::project::layout::SETTINGS_FILES;
use crate::project::settings::Settings;
use crate::text::{self, digest, span};
use crate::worker::Worker;
use crate::workspace::checkpoints::Checkpoints;

/// A goal, a workspace, a worker and a check.
pub struct Spec {
    pub id: String,
    pub title: String,
    /// `None`: the project's prompt and plan, read again for each loop.
    pub request: Option<String>,
    pub settings: Rc<Settings>,
    pub project: Project,
    pub terms: Option<Terms>,
}

impl Spec {
    /// A job that only asks the worker something.
    pub(super) fn question(run: &Run) -> Self {
        Self {
            id: "(question)".into(),
            title: String::new(),
            request: Some(String::new()),
            settings: run.settings.clone(),
            project: run.project.clone(),
            terms: None,
        }
    }
}

/// What sets a task apart from other jobs.
#[derive(Default)]
pub struct Terms {
    pub check: Option<(String, Duration)>,
    pub max_retries: u32,
    pub retry_count: u32,
    pub time: Duration,
    pub caps: Caps,
    pub parent: Option<String>,
    pub off_limits: Vec<String>,
    /// The worker may stop to wait for a person's approval, and a failure is final.
    pub on_bus: bool,
    /// Where it works, if not in the user's checkout, and the files that setting that up left there.
    pub worktree: Option<Rc<Worktree>>,
    pub litter: BTreeSet<String>,
    /// Is told of each change of state, with the count of retries.
    pub on_status: Option<Box<dyn Fn(Status, u32)>>,
}

impl Terms {
    pub(super) fn limit_reached(&self, busy_seconds: f64, spent: &Spent) -> Option<Ending> {
        let why = match self.caps.reached(spent, Time::UNIX_EPOCH, Time::UNIX_EPOCH) {
            Some(ending) => format!("the task's {}", ending.why),
            None if busy_seconds >= self.time.as_secs_f64() => {
                format!("`task_timeout` was reached ({})", span(self.time))
            }
            None => return None,
        };
        Some(Ending::new(
            Outcome::Budget,
            TASK_LIMIT,
            why,
            "raise the cap or split the task, then retry it",
        ))
    }
}

pub struct Job {
    pub(super) site: Site,
    pub(super) worker: Rc<dyn Worker>,
    pub(super) title: String,
    text: Option<String>,
    pub(super) terms: Option<Terms>,
    pub(super) checks: Vec<check::Command>,
    pub(super) watch: Watch,
    pub(super) checkpoints: Rc<Checkpoints>,
    /// The command that the worker's CLI runs at each tool call.
    pub(super) tool_hook: String,
    /// The latest check, until a call or a merge outdates it.
    pub(super) checked: Option<Check>,
    /// A tree, and the digest of the work in it.
    pub(super) known_state: Option<(String, u64)>,
    /// The commit of the base that a task's merged work lies on.
    pub(super) landed_on: Option<String>,
    pub(super) warned: HashSet<String>,
}

impl Job {
    /// Starts the job, or takes it up where an earlier run left it.
    pub async fn open(run: &Rc<Run>, spec: Spec) -> Result<Self> {
        let Spec {
            id,
            title,
            request,
            settings,
            project,
            terms,
        } = spec;
        let worker = run.worker(&settings).await?;
        run.introduce(&*worker, &settings)?;
        let in_worktree = terms.as_ref().is_some_and(|terms| terms.worktree.is_some());
        let checkpoints = run
            .checkpoints(if in_worktree {
                &run.project.repo
            } else {
                &project.repo
            })
            .await?;
        let mut site =
            Site::open(run, &id, project, settings.clone(), worker.state_paths()).await?;
        site.workspace
            .check_artifacts
            .extend(terms.iter().flat_map(|terms| terms.litter.clone()));
        let own = terms
            .iter()
            .filter_map(|terms| terms.check.clone())
            .map(|(script, limit)| check::Command {
                script,
                limit,
                own: true,
            });
        let watch = Watch {
            protect: globs::glob_set(&settings.protect).map_err(anyhow::Error::msg)?,
            settings_files: SETTINGS_FILES.map(Into::into).into(),
            targets: Vec::new(),
            plan_file: request.is_none().then(|| site.project.layout.plan()),
            optional_sections: settings.optional_sections.clone(),
        };
        let mut job = Self {
            tool_hook: tool_hook::install(&site)?,
            checks: own.chain(check::of_project(&settings)).collect(),
            site,
            worker,
            title,
            text: request,
            terms,
            watch,
            checkpoints,
            checked: None,
            known_state: None,
            landed_on: None,
            warned: HashSet::new(),
        };
        job.start().await?;
        Ok(job)
    }

    async fn start(&mut self) -> Result<()> {
        let earlier = self
            .site
            .run
            .state()
            .jobs
            .get(&self.site.job)
            .cloned()
            .unwrap_or_default();
        let tree = self.site.tree().await?;
        let checks = digest(check::named(&self.checks));
        let root = &self.site.project.layout.root;
        let read = |path: &str| files::read(&root.join(path)).ok().flatten();
        self.watch.targets = match earlier.checks == checks {
            true => earlier.targets,
            false => self
                .checks
                .iter()
                .flat_map(|check| {
                    suspects::targets(
                        &check.script.replace(&format!("{}/", root.display()), "./"),
                        &read,
                    )
                })
                .collect(),
        };
        let label = format!(
            "{}at the start of run {}",
            self.checkpoint_prefix(),
            self.site.run.state().run.id
        );
        let leaves_trace =
            !self.site.settings.dry_run && self.site.run.state().run.start.mode != Mode::Question;
        let checkpoint = if leaves_trace {
            Some(self.checkpoints.save(&tree, &label).await?)
        } else {
            None
        };
        let has_base =
            !earlier.base.is_empty() && self.site.project.repo.has(&earlier.base).await?;
        self.site.record(Event::JobStarted(JobStart {
            title: self.title.clone(),
            worker: self.worker.name().into(),
            parent: self.terms.as_ref().and_then(|terms| terms.parent.clone()),
            base: if has_base { earlier.base } else { tree },
            checkpoint,
            thresholds: self.site.settings.thresholds(),
            checks,
            targets: self.watch.targets.clone(),
            plan: self.plan()?.count(),
            afresh: self.terms.is_some()
                && earlier
                    .ending
                    .is_some_and(|ending| Status::after(&ending).has_failed()),
            refusals: self.terms.as_ref().map_or(0, |terms| terms.retry_count),
        }))?;
        if self.site.settings.dry_run {
            return Ok(());
        }
        self.recover().await?;
        if earlier.has_items && self.plan()?.items.is_empty() {
            self.suspect_lost_plan().await
        } else {
            Ok(())
        }
    }

    pub fn state(&self) -> Ref<'_, JobState> {
        Ref::map(self.site.run.state(), |state| &state.jobs[&self.site.job])
    }

    pub(super) fn loop_number(&self) -> u64 {
        self.site
            .run
            .state()
            .run
            .row(&self.site.job)
            .map_or(0, |row| row.spent.loops)
            + 1
    }

    pub(super) fn checkpoint_prefix(&self) -> String {
        self.terms
            .as_ref()
            .map(|_| format!("task {}, ", self.site.job))
            .unwrap_or_default()
    }

    pub(super) fn request(&self) -> Result<String> {
        self.text.clone().map_or_else(
            || self.site.project.layout.read_prompt(&self.site.settings),
            Ok,
        )
    }

    pub(super) fn plan(&self) -> Result<Plan> {
        if self.text.is_some() {
            Ok(Plan::default())
        } else {
            self.site.project.layout.read_plan(&self.site.settings)
        }
    }

    /// The prompt or the specs changed since the last finish.
    pub(super) fn has_new_request(&self) -> bool {
        let finished = self
            .site
            .run
            .state()
            .finished_request
            .filter(|_| self.site.job == MAIN);
        finished.is_some_and(|finished| {
            finished != self.site.project.layout.request_digest(&self.site.settings)
        })
    }

    pub(super) fn end_session(&self, reason: &str) -> Result<()> {
        if self.state().session.is_none() {
            Ok(())
        } else {
            self.site.record(Event::SessionEnded {
                reason: reason.into(),
            })
        }
    }

    pub(super) fn set_status(&self, status: Status) -> Result<()> {
        let Some(terms) = &self.terms else {
            return Ok(());
        };
        let retries = self.state().refusals.min(terms.max_retries);
        terms
            .on_status
            .iter()
            .for_each(|tell| tell(status, retries));
        self.site.record(Event::TaskChanged {
            title: self.title.clone(),
            status,
        })
    }

    /// The command line and the message of the next loop, for a dry run.
    pub fn preview(&self) -> Result<(Vec<String>, String)> {
        let order = self.compose(None)?;
        Ok((
            self.launch(&order, &uuid::Uuid::new_v4().to_string())?
                .words,
            order.message,
        ))
    }

    /// A digest of all that a user might change to give a stuck job another chance.
    pub(super) async fn world(&mut self) -> Result<u64> {
        let request = self.text.as_ref().map_or_else(
            || self.site.project.layout.request_digest(&self.site.settings),
            digest,
        );
        Ok(digest(format!(
            "{} {request} {}",
            self.site.tree().await?,
            self.site.settings.digest()
        )))
    }

    /// Records how the job ended. A finish closes it; anything else leaves it to be taken up again.
    pub async fn end(&mut self, ending: Ending) -> Result<JobEnd> {
        let is_final = self.terms.as_ref().is_some_and(|terms| terms.on_bus)
            && ending.reason != NEEDS_APPROVAL;
        let closed =
            ending.outcome.is_finish() || (is_final && Status::after(&ending).has_failed());
        if closed {
            self.end_session("project_complete")?;
            let _ = std::fs::remove_file(self.site.project.layout.root.join(self.notes_file()));
        } else if ending.outcome == Outcome::Stopped && self.site.run.must_stop() {
            self.end_session("manual_interrupt")?;
        }
        self.site.touch();
        // The ending matters more than these, and may be the very reason why they cannot be had.
        let work = self.work_trees().await.unwrap_or_default();
        let changes = self
            .site
            .workspace
            .changes(&work.0, &work.1)
            .await
            .unwrap_or_default();
        let world = self.world().await.unwrap_or_default();
        let end = JobEnd {
            title: self.title.clone(),
            ending,
            result: self.state().message.clone(),
            spent: self.state().spent,
            files_changed: changes
                .iter()
                .filter(|change| self.site.workspace.is_work(&change.path))
                .count(),
            work,
            open_items: text::some_of(
                self.plan()
                    .unwrap_or_default()
                    .open()
                    .map(|item| text::head(&item.text, 300)),
                50,
            ),
            request: self.site.project.layout.request_digest(&self.site.settings),
            world,
            closed,
        };
        self.site.record(Event::JobEnded(end.clone()))?;
        Ok(end)
    }

    /// The trees between which the job's own work lies. In a worktree, what came in from the base is no part of it.
    pub(super) async fn work_trees(&mut self) -> Result<(String, String)> {
        let commit = match (
            &self.landed_on,
            self.terms
                .as_ref()
                .and_then(|terms| terms.worktree.as_ref()),
        ) {
            (Some(commit), _) => Some(commit.clone()),
            (_, Some(worktree)) => Some(worktree.fork().await?),
            _ => None,
        };
        let from = match commit {
            Some(commit) => {
                self.site
                    .project
                    .repo
                    .git(["rev-parse", &format!("{commit}^{{tree}}")])
                    .text()
                    .await?
            }
            None => self.state().base.clone(),
        };
        Ok((from, self.site.tree().await?))
    }
}
