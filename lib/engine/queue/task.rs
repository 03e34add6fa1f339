//! Takes one task of the queue through its job.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use chrono::Utc;
use serde_json::json;

use super::{Entry, Work};
use crate::engine::gate::task_fault;
use crate::engine::job::{Job, Spec, Terms};
use crate::engine::site::Site;
use crate::engine::{Flow, check};
use crate::error::problem;
use crate::landing::worktree::Worktree;
use crate::policy::budget::Caps;
use crate::policy::event::{Event, JobEnd, Occasion, Subtask};
use crate::policy::gate::Checked;
use crate::policy::outcome::{Ending, Outcome};
use crate::policy::shell;
use crate::policy::tasks::{Status, TASK_FAULT, Task};
use crate::project::layout::QUEUE;
use crate::project::settings::{self, Raw, Settings};
use crate::{files, templates, text};

const TASK_FILE: usize = 100_000;

impl Subtask {
    /// As a task of the queue, taking the rest of its fields from `like`.
    pub fn as_task(&self, like: &Task) -> Task {
        let (id, title, description) = (
            self.id.clone(),
            self.title.clone(),
            self.description.trim().into(),
        );
        Task {
            id,
            title,
            description,
            verify_cmd: self.verify.as_ref().map(|check| check.trim().into()),
            depends_on: self.depends_on.clone(),
            ..like.clone()
        }
    }
}

impl Work {
    pub(super) async fn take(self: &Rc<Self>, task: Task) -> Flow<()> {
        self.ledger.borrow_mut().forget(&task.id);
        if self.queue_parts(&task)? {
            return Ok(());
        }
        let mut job = match self.open(&task).await {
            Ok(job) => job,
            Err(ending) if Status::after(&ending).has_failed() => {
                return self.fail_to_start(&task, ending);
            }
            Err(ending) => return Err(ending),
        };
        job.set_status(Status::InProgress)?;
        let worked = match self.failed_part(&task) {
            Some(ending) => Err(ending),
            None if task.complex => job.orchestrate(self.parts_so_far(&task).0).await,
            None => job.work().await.map(drop),
        };
        let Err(mut ending) = worked else {
            job.set_status(Status::InProgress)?;
            self.queue_parts(&task)?;
            return Ok(leave_worktree(&job).await?);
        };
        // A worker or a model that only this task asks for is this task's fault.
        if ending.outcome == Outcome::Error
            && (task.worker.is_some() || task.model.is_some())
            && ending.reason != "error"
        {
            ending.reason = TASK_FAULT.into();
        }
        let (base, red) = (
            job.state().base.clone(),
            job.state().first.as_ref().map(|first| first.red.clone()),
        );
        let retries = job
            .state()
            .refusals
            .min(task.max_retries.unwrap_or(self.run.settings.max_retries));
        let end = job.end(ending.clone()).await?;
        let (status, changed) = (Status::after(&ending), end.files_changed > 0);
        self.conclude(&task, retries, end)?;
        if status == Status::Completed {
            self.was_green.set(ending.outcome == Outcome::Verified);
        }
        if status == Status::Pending {
            return Err(ending);
        }
        if let Err(error) = leave_worktree(&job).await {
            self.run
                .warn(&task.id, format!("its worktree is kept, since {error:#}"))?;
        }
        let commands: Vec<_> = check::of_project(&self.run.settings).collect();
        if let Some(red) = red.filter(|_| {
            status.has_failed() && changed && self.base.is_none() && !commands.is_empty()
        }) {
            let check = job
                .site
                .check(Occasion::Whole, &commands, Some(&red))
                .await?;
            if check.result == Checked::Failed {
                let before = job
                    .checkpoints
                    .save(&base, &format!("before task {}", task.id))
                    .await?;
                let why = format!(
                    "the failed task `{}` left {} failing in the checkout, so the queue stops",
                    task.id, check.command
                );
                let next = format!(
                    "`ralph --rollback {before}` restores the checkpoint from before it; or mend the files; then run `ralph work` again"
                );
                return Err(Ending::new(Outcome::Stuck, "checkout_broken", why, next)
                    .with(check.evidence()));
            }
        }
        Ok(())
    }

    fn conclude(&self, task: &Task, retries: u32, end: JobEnd) -> Result<()> {
        let entry = Entry::of(&task.id, Utc::now(), end);
        let (status, error) = (entry.status, entry.error());
        self.ledger.borrow_mut().add(entry);
        self.started.borrow_mut().0.remove(&task.id);
        self.mark(&task.id, (status, retries, error));
        self.run.record(
            &task.id,
            Event::TaskChanged {
                title: task.title.clone(),
                status,
            },
        )
    }

    fn fail_to_start(&self, task: &Task, ending: Ending) -> Flow<()> {
        let end = JobEnd::unstarted(&task.title, ending);
        self.run.record(&task.id, Event::JobEnded(end.clone()))?;
        Ok(self.conclude(task, task.retry_count, end)?)
    }

    /// Adds a complex task's latest subtasks to the queue, unless they are there. Returns whether it added any.
    fn queue_parts(&self, task: &Task) -> Result<bool> {
        let parts = self
            .run
            .state()
            .jobs
            .get(&task.id)
            .map(|job| job.subtasks.clone())
            .unwrap_or_default();
        if parts.is_empty() || self.tasks_or_warn().is_none() {
            return Ok(false);
        }
        let model = task
            .model
            .clone()
            .filter(|_| self.run.settings.execute_model.is_none());
        // Its subtasks share what is left of its cap.
        let spent = self.parts_so_far(task).1
            + self
                .run
                .state()
                .jobs
                .get(&task.id)
                .map_or(0.0, |job| job.spent.cost_usd);
        let max_cost = task
            .max_cost
            .map(|cap| (((cap - spent) / parts.len() as f64 * 1e4).floor() / 1e4).max(1e-4));
        let like = Task {
            max_cost,
            parent: Some(task.id.clone()),
            priority: task.priority,
            worker: task.worker.clone(),
            model,
            effort: task.effort.clone(),
            ..Task::default()
        };
        self.queue.edit(|tasks| {
            let new: Vec<Task> = parts
                .iter()
                .filter(|part| !tasks.iter().any(|known| known.id == part.id))
                .map(|part| part.as_task(&like))
                .collect();
            tasks.extend(new.iter().cloned());
            Ok(!new.is_empty())
        })
    }

    /// How many subtasks a complex task has had, and what they cost.
    fn parts_so_far(&self, task: &Task) -> (usize, f64) {
        let (tasks, ledger) = (self.tasks().unwrap_or_default(), self.ledger.borrow());
        let parts = tasks
            .iter()
            .filter(|part| part.parent.as_ref() == Some(&task.id));
        (
            parts.clone().count(),
            parts
                .filter_map(|part| ledger.latest(&part.id))
                .map(|entry| entry.spent.cost_usd)
                .sum(),
        )
    }

    fn failed_part(&self, task: &Task) -> Option<Ending> {
        let tasks = self.tasks().ok()?;
        let part = tasks
            .iter()
            .find(|part| part.parent.as_ref() == Some(&task.id) && part.status.has_failed())?;
        Some(Ending::new(
            Outcome::Stuck,
            TASK_FAULT,
            format!("its subtask `{}` failed", part.id),
            "mend that, then retry this task",
        ))
    }

    async fn open(self: &Rc<Self>, task: &Task) -> Flow<Job> {
        let settings = Rc::new(self.settings_for(task).map_err(task_fault)?);
        self.run.worker(&settings).await.map_err(|error| {
            if task.worker.is_some() {
                task_fault(error)
            } else {
                error.into()
            }
        })?;
        let request = self.request(task).map_err(task_fault)?;
        let (worktree, litter) = self.worktree(task, &settings).await?.unzip();
        let (work, id) = (self.clone(), task.id.clone());
        let terms = Terms {
            check: task.verify_cmd.clone().map(|check| {
                (
                    check,
                    task.verify_timeout
                        .map_or(settings.verify_timeout, Duration::from_secs_f64),
                )
            }),
            max_retries: task.max_retries.unwrap_or(settings.max_retries),
            retry_count: task.retry_count,
            time: settings.task_timeout,
            caps: Caps {
                max_cost: task
                    .max_cost
                    .map(|cap| (cap - self.parts_so_far(task).1).max(0.0)),
                ..Caps::default()
            },
            parent: task.parent.clone(),
            off_limits: vec![QUEUE.into()],
            on_bus: false,
            worktree,
            litter: litter.unwrap_or_default(),
            on_status: Some(Box::new(move |status, retries| {
                work.mark(&id, (status, retries, None))
            })),
        };
        let project = terms
            .worktree
            .as_ref()
            .map_or(&self.run.project, |worktree| &worktree.project)
            .clone();
        Ok(Job::open(
            &self.run,
            Spec {
                id: task.id.clone(),
                title: task.title.clone(),
                request: Some(request),
                settings,
                project,
                terms: Some(terms),
            },
        )
        .await?)
    }

    fn settings_for(&self, task: &Task) -> Result<Settings> {
        let mut settings = (*self.run.settings).clone();
        if task
            .worker
            .as_deref()
            .is_some_and(|worker| worker != crate::worker::chosen(&settings))
        {
            match task.worker.as_deref() {
                Some("command") => settings.forget_models(),
                _ => settings.forget_worker(),
            }
        }
        let model = task.model.clone().or(settings
            .execute_model
            .clone()
            .filter(|_| task.parent.is_some()));
        let own = [
            ("worker", task.worker.clone()),
            ("model", model),
            ("effort", task.effort.clone()),
            ("max_cost", task.max_cost.map(|cap| cap.to_string())),
        ];
        let source = settings::Source::File(format!("task {}", task.id));
        let entries = own.into_iter().filter_map(|(key, value)| {
            Some(settings::Entry {
                key: key.into(),
                raw: Raw::Text(value?),
                source: source.clone(),
            })
        });
        settings.apply(&entries.collect::<Vec<_>>())?;
        settings.allowed_tools.extend(
            task.verify_cmd
                .iter()
                .flat_map(|check| shell::rules_for(check)),
        );
        Ok(settings)
    }

    fn request(&self, task: &Task) -> Result<String> {
        let root = &self.run.project.layout.root;
        let file = task.file.as_ref().map(|name| {
            let path =
                files::inside(root, name).or_else(|| files::inside(root, &format!("tasks/{name}")));
            let text = path.map(|path| files::read(&path)).transpose()?.flatten();
            text.ok_or_else(|| {
                problem(
                    format!(
                        "the task's file `{}` is not in the project",
                        text::line(name, 200)
                    ),
                    "give `file` as a path from the project's root",
                )
            })
        });
        let file = file
            .transpose()?
            .map(|text| text::ends(text.trim(), TASK_FILE));
        if task.complex {
            return Ok([&task.title, &task.description, &file.unwrap_or_default()]
                .map(|part| part.trim())
                .join("\n\n"));
        }
        let tasks = self.tasks().unwrap_or_default();
        let parent = tasks
            .iter()
            .find(|other| Some(&other.id) == task.parent.as_ref());
        let values = json!({
            "title": task.title,
            "description": task.description.trim(),
            "file": file,
            "parent": parent.map(|parent| &parent.title),
            "findings": parent.and_then(|parent| Some(self.run.state().jobs.get(&parent.id)?.findings.clone())),
            "context": self.ledger.borrow().context(task),
        });
        templates::prompt(root, "task.md", values)
    }

    /// The task's worktree, set up, and the files that setting it up left there.
    async fn worktree(
        &self,
        task: &Task,
        settings: &Rc<Settings>,
    ) -> Flow<Option<(Rc<Worktree>, BTreeSet<String>)>> {
        let Some(base) = &self.base else {
            return Ok(None);
        };
        let mut worktree = base.worktree(&task.id).await.map_err(task_fault)?;
        // A complex task only reads, and must read the base as its subtasks have left it.
        if task.complex && worktree.is_behind().await? {
            worktree.remove().await?;
            worktree = base.worktree(&task.id).await.map_err(task_fault)?;
        }
        let record = worktree.private_file("ralph-setup");
        if let Some(script) = settings.worktree_setup.clone().filter(|_| !record.exists()) {
            let mut site = Site::open(
                &self.run,
                &task.id,
                worktree.project.clone(),
                settings.clone(),
                Vec::new(),
            )
            .await?;
            let setup = site
                .check(
                    Occasion::Setup,
                    &[check::Command {
                        script,
                        limit: settings.verify_timeout,
                        own: true,
                    }],
                    None,
                )
                .await?;
            if !setup.passed() {
                return Err(Ending::new(
                    Outcome::Error,
                    "error",
                    format!("`worktree_setup`: {}", setup.verdict()),
                    "mend it, and run `ralph work` again",
                )
                .with(setup.evidence()));
            }
            files::replace(&record, setup.litter.join("\n"))?;
        }
        Ok(Some((
            Rc::new(worktree),
            files::read(&record)?
                .unwrap_or_default()
                .lines()
                .map(Into::into)
                .collect(),
        )))
    }
}

/// Removes a job's worktree. Work that was not merged stays on its branch.
async fn leave_worktree(job: &Job) -> Result<()> {
    let Some(worktree) = job.terms.as_ref().and_then(|terms| terms.worktree.as_ref()) else {
        return Ok(());
    };
    if job.landed_on.is_none() {
        worktree
            .save(&job.site.workspace, &format!("Unfinished: {}", job.title))
            .await?;
    }
    worktree.remove().await
}
