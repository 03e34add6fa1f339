//! `ralph work`: the tasks of `tasks/queue.md`, as a source for the scheduler.

mod finish;
mod generate;
mod ledger;
mod task;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use self::ledger::Ledger;
pub use self::ledger::{Entry, results};
use super::scheduler::{Source, schedule};
use super::{Flow, Listener, Run};
use crate::error::problem;
use crate::landing::worktree::Base;
use crate::policy::event::{Mode, RUN};
use crate::policy::outcome::{Ending, Outcome};
use crate::policy::plan::Count;
use crate::policy::tasks::{self, Status, Task};
use crate::project::Project;
use crate::project::layout::QUEUE;
use crate::project::queue::{self, Queue};
use crate::project::settings::Settings;
use crate::text::count;

/// A task's `status`, `retry_count` and `error`.
type Mark = (Status, u32, Option<String>);

struct Work {
    run: Rc<Run>,
    queue: Queue,
    /// With `parallel`: the branch that tasks are merged into.
    base: Option<Rc<Base>>,
    ledger: RefCell<Ledger>,
    /// The tasks as last read, with the file's stamp.
    known: RefCell<Option<(u64, Rc<Vec<Task>>)>>,
    /// Changes that wait for the file to be readable again.
    unwritten: RefCell<BTreeMap<String, Mark>>,
    /// The tasks that have started and not ended, and how many have started in all.
    started: RefCell<(HashSet<String>, u32)>,
    /// Tasks that this run ended, and that the file then showed as pending again.
    returned: RefCell<HashSet<String>>,
    /// The project's check passed for the task that was last completed.
    was_green: Cell<bool>,
    /// What was last said to be wrong with the file.
    complaint: RefCell<String>,
    /// With `continuous`: the last search for new tasks found none.
    exhausted: Cell<bool>,
}

/// Refuses a queue that cannot be worked, before anything is written.
pub fn survey(project: &Project, settings: &Settings) -> Result<Vec<Task>> {
    let queue = Queue::of(project);
    if !queue.exists() && !settings.continuous {
        return Err(problem(
            format!("there is no {QUEUE} in {}", project.layout.root.display()),
            "`ralph task add \"a title\"` starts one",
        ));
    }
    let tasks = queue.read()?;
    queue::check(&tasks)
        .and_then(|()| queue.check_editable())
        .map(|()| tasks)
}

pub async fn work(
    project: Project,
    settings: Settings,
    listener: Rc<dyn Listener>,
) -> Result<Ending> {
    let tasks = survey(&project, &settings)?;
    let run = Run::open(project, settings, listener).await?;
    run.switch_branch().await?;
    let base = if run.settings.parallel.is_some() {
        Some(Base::open(&run.project).await?)
    } else {
        None
    };
    let rows = Some(run.state().run.clone())
        .filter(|dead| dead.is_open())
        .map(|dead| dead.rows)
        .unwrap_or_default();
    let ledger = Ledger::open(&run.journal.borrow(), &run.project.layout.root)?;
    let work = Rc::new(Work {
        queue: Queue::of(&run.project),
        run: run.clone(),
        base,
        ledger: ledger.into(),
        known: RefCell::default(),
        unwritten: RefCell::default(),
        started: RefCell::new((
            rows.iter()
                .filter(|row| row.running)
                .map(|row| row.id.clone())
                .collect(),
            rows.len() as u32,
        )),
        returned: RefCell::default(),
        was_green: Cell::new(false),
        complaint: RefCell::default(),
        exhausted: Cell::new(false),
    });
    let plan = Count {
        done: tasks
            .iter()
            .filter(|task| task.status == Status::Completed)
            .count(),
        total: tasks.len(),
    };
    let all = async {
        run.warn_if_dirty(if work.base.is_some() {
            "tasks start without them, and cannot merge over them"
        } else {
            "the worker may commit them"
        })
        .await?;
        work.release();
        let ending = schedule(
            &run,
            work.clone(),
            run.settings.parallel.unwrap_or(1) as usize,
        )
        .await;
        work.release();
        Ok(ending)
    };
    run.perform(Mode::Queue, plan, all).await
}

impl Work {
    /// The file's tasks, with Ralph's own changes written to it first.
    fn tasks(&self) -> Result<Rc<Vec<Task>>> {
        let mut unwritten = self.unwritten.borrow_mut();
        if !unwritten.is_empty() {
            self.queue.edit(|tasks| {
                for task in tasks {
                    if let Some(mark) = unwritten.get(&task.id) {
                        (task.status, task.retry_count, task.error) = mark.clone();
                    }
                }
                Ok(())
            })?;
            unwritten.clear();
        }
        let (stamp, mut known) = (self.queue.stamp(), self.known.borrow_mut());
        if let Some((_, tasks)) = known.as_ref().filter(|(read_at, _)| *read_at == stamp) {
            return Ok(tasks.clone());
        }
        let tasks = Rc::new(self.queue.read()?);
        queue::check(&tasks)?;
        Ok(known.insert((stamp, tasks)).1.clone())
    }

    /// While the file is broken nothing starts, but running tasks go on.
    fn tasks_or_warn(&self) -> Option<Rc<Vec<Task>>> {
        let tasks = self.tasks();
        let complaint = tasks
            .as_ref()
            .err()
            .map(|error| format!("{error:#}; no task starts until that is mended"))
            .unwrap_or_default();
        if self.complaint.replace(complaint.clone()) != complaint && tasks.is_err() {
            let _ = self.run.warn(RUN, complaint);
        }
        tasks.ok()
    }

    fn mark(&self, id: &str, mark: Mark) {
        self.unwritten.borrow_mut().insert(id.into(), mark);
        let tasks = self.tasks_or_warn();
        self.ledger
            .borrow()
            .publish(tasks.as_deref().map_or(&[], Vec::as_slice));
    }

    /// How this run ended a task, unless `ralph task retry` has asked for it again.
    fn ended_as(&self, task: &Task) -> Option<Status> {
        self.run
            .state()
            .run
            .row(&task.id)?
            .status
            .filter(|status| status.is_over())
    }

    /// Once may be the owner's edit. Twice, something is undoing Ralph's, such as a worker's `git stash`.
    fn keeps_returning(&self, task: &Task) -> bool {
        let Some(status) = self
            .ended_as(task)
            .filter(|_| self.returned.borrow().contains(&task.id))
        else {
            return false;
        };
        let _ = self.run.warn(
            &task.id,
            format!(
                "it ended as {} twice, and is pending again; `ralph task retry` starts it once more",
                status.name()
            ),
        );
        self.mark(&task.id, (status, task.retry_count, task.error.clone()));
        true
    }

    /// No task is running, so those that the file shows as under way have ended as the journal says, or are pending.
    fn release(&self) {
        let tasks = self.tasks_or_warn().unwrap_or_default();
        for task in tasks.iter().filter(|task| task.status.is_under_way()) {
            let ended = self
                .ledger
                .borrow()
                .latest(&task.id)
                .map(|entry| (entry.status, entry.error()));
            let (status, error) = ended.unwrap_or_default();
            self.mark(&task.id, (status, task.retry_count, error));
        }
    }
}

impl Source for Work {
    type Task = Task;

    fn pick(&self, running: &[String]) -> Flow<Option<(String, Task)>> {
        let tasks = self.tasks_or_warn().unwrap_or_default();
        let (mut ready, most) = (tasks::ready(&tasks, running), self.run.settings.max_tasks);
        ready.retain(|task| !self.keeps_returning(task));
        if ready.is_empty() {
            return Ok(None);
        }
        self.run.may_go_on()?;
        let (started, starts) = &mut *self.started.borrow_mut();
        match ready
            .into_iter()
            .find(|task| *starts < most || started.contains(&task.id))
        {
            Some(task) => {
                *starts += u32::from(started.insert(task.id.clone()));
                if self.ended_as(task).is_some() {
                    self.returned.borrow_mut().insert(task.id.clone());
                }
                self.exhausted.set(false);
                Ok(Some((task.id.clone(), task.clone())))
            }
            None if !running.is_empty() => Ok(None),
            None => {
                let why = format!(
                    "`max_tasks` was reached ({}) before the queue was finished",
                    count(most, "task")
                );
                Err(Ending::new(
                    Outcome::Budget,
                    "max_tasks",
                    why,
                    "the same command carries on with a fresh budget; `--max-tasks` sets it",
                ))
            }
        }
    }

    async fn perform(self: Rc<Self>, task: Task) -> Flow<()> {
        self.take(task).await
    }

    async fn idle(&self) -> Flow<()> {
        if !self.run.settings.continuous {
            let tasks = self.tasks()?;
            return if tasks::ready(&tasks, &[]).is_empty() {
                Err(self.finish(&tasks).await?)
            } else {
                Ok(())
            };
        }
        self.run.may_go_on()?;
        if let Some(tasks) = self
            .tasks_or_warn()
            .filter(|_| !self.exhausted.replace(true))
        {
            self.generate(&tasks).await?;
        }
        Ok(())
    }
}
