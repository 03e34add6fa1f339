//! The tasks of `tasks/queue.md`.
//!
//! The file belongs to the user, who may edit it at any moment. It rules a task that is not
//! running. A running task keeps the fields that it had at its start.

mod assign;
mod generate;
mod guard;
mod ledger;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

use anyhow::Result;
use async_trait::async_trait;
use chrono::Utc;

use self::guard::Guard;
use self::ledger::Ledger;
pub use self::ledger::{TaskResult, results};
use super::complaint::Complaint;
use super::question::AnswerSlot;
use super::{Alert, Assignment, Ended, Source};
use crate::error::problem;
use crate::policy::event::{Event, Mode, QUESTION, RUN, Subtask};
use crate::policy::plan::Count;
use crate::policy::rules::Failures;
use crate::policy::scheduler::{Offer, Outlook, QueueSummary, RunRules};
use crate::policy::tasks::{self, Status, Task};
use crate::project::Project;
use crate::project::layout::QUEUE;
use crate::project::queue::{self, Mark, OpenQueue, Queue};
use crate::project::settings::Settings;
use crate::recorder::Recorder;
use crate::wording::Notice;

/// Refuses a queue that cannot be worked, before anything is written. Returns its tasks.
pub fn survey(project: &Project, settings: &Settings) -> Result<Vec<Task>> {
    let queue = Queue::of(project);
    if !queue.exists() && !settings.continuous {
        let root = project.layout.root.display();
        return Err(problem(
            format!("there is no {QUEUE} in {root}"),
            "`ralph task add \"a title\"` starts one",
        ));
    }
    queue.read_workable()
}

pub(crate) struct QueueSource {
    recorder: Rc<Recorder>,
    project: Project,
    settings: Settings,
    file: OpenQueue,
    /// It is `None` if the workers are in worktrees, where they cannot reach the file.
    guard: Option<Guard>,
    ledger: RefCell<Ledger>,
    at_start: QueueSummary,
    /// The tasks that this run has started a second time, after it had ended them.
    restarted: RefCell<HashSet<String>>,
    complaint: Complaint,
    /// With `continuous`: whether the last search for new tasks is still to show any.
    is_exhausted: Cell<bool>,
    /// With `continuous`: the tasks that the worker has just proposed.
    proposed: AnswerSlot<Vec<Subtask>>,
}

impl QueueSource {
    /// `tasks` are those that [`survey`] has found.
    pub fn new(
        recorder: Rc<Recorder>,
        project: &Project,
        settings: &Settings,
        tasks: &[Task],
        works_in_place: bool,
    ) -> Result<Self> {
        let ledger = Ledger::open(&recorder, &project.layout.root)?;
        Ok(Self {
            recorder,
            project: project.clone(),
            settings: settings.clone(),
            file: OpenQueue::new(Queue::of(project)),
            guard: works_in_place.then(|| Guard::of(project)),
            ledger: RefCell::new(ledger),
            at_start: QueueSummary::of(tasks),
            restarted: RefCell::default(),
            complaint: Complaint::default(),
            is_exhausted: Cell::new(false),
            proposed: AnswerSlot::default(),
        })
    }

    /// Returns the file's tasks. While the file is broken, the user is told so once, and there are
    /// none: no task starts, but those that are running go on.
    fn readable_tasks(&self) -> Option<Rc<Vec<Task>>> {
        self.complaint.unless_sound(self.tasks(), &self.recorder)
    }

    /// A queue that has had tasks and is gone must not pass for one that is finished.
    fn tasks(&self) -> Result<Rc<Vec<Task>>> {
        if self.at_start.total > 0 && !Queue::of(&self.project).exists() {
            let hint = "put it back, and run the same command again; finished work is kept";
            return Err(problem(format!("{QUEUE} is gone"), hint));
        }
        self.file.tasks()
    }

    fn write_mark(&self, id: &str, mark: &Mark) {
        // A mark that cannot be written is kept for later, and the next read reports the cause.
        let _ = self.file.mark(id, mark);
        self.keep_watch();
        let tasks = self.readable_tasks().unwrap_or_default();
        self.ledger.borrow().publish_context(&tasks);
    }

    /// Returns how this run has ended a task, unless `ralph task retry` has asked for it again.
    fn ended_as(&self, id: &str) -> Option<Status> {
        let status = self.recorder.state().run.row(id)?.status?;
        status.is_over().then_some(status)
    }

    /// Writes a task's ending to the file again, if the task keeps coming back. Once, that may be
    /// the user's edit. Twice, something is undoing Ralph's, such as an editor that saves by itself.
    fn turn_away_if_it_keeps_returning(&self, task: &Task) -> Result<bool> {
        let Some(status) = self.ended_as(&task.id) else {
            return Ok(false);
        };
        let is_first_return = self.restarted.borrow_mut().insert(task.id.clone());
        if is_first_return {
            return Ok(false);
        }
        let notice = Notice::TaskKeepsReturning(status);
        self.recorder.notice(&task.id, &notice)?;
        let mark = Mark {
            status,
            retry_count: None,
            error: task.error.clone(),
        };
        self.write_mark(&task.id, &mark);
        Ok(true)
    }

    /// Puts right the tasks that the file shows as under way, at a time when none is running. Each
    /// has ended as the journal says, or else is pending.
    fn release_tasks_under_way(&self) {
        let tasks = self.readable_tasks().unwrap_or_default();
        for task in tasks.iter().filter(|task| task.status.is_under_way()) {
            let ledger = self.ledger.borrow();
            let result = ledger.latest(&task.id);
            let mark = Mark {
                status: result.map_or(Status::Pending, |result| result.status),
                retry_count: None,
                error: result.and_then(TaskResult::error),
            };
            self.write_mark(&task.id, &mark);
        }
    }

    /// Makes each task pending again that has failed for lack of an answer which has come since.
    fn retry_answered_tasks(&self, running: &[String]) -> Result<()> {
        let state = self.recorder.state();
        let answered = state
            .jobs
            .iter()
            .filter(|(_, job)| job.can_go_on_with_an_answer());
        let mut answered: Vec<String> = answered.map(|(id, _)| id.clone()).collect();
        drop(state);
        answered.retain(|id| !running.contains(id));
        for id in answered {
            let tasks = self.readable_tasks().unwrap_or_default();
            let failed = |id: &str| {
                tasks
                    .iter()
                    .find(|task| task.id == id && task.status.has_failed())
            };
            // A task fails with its subtask, and so goes on with it.
            let task = failed(&id);
            let parent = task.and_then(|task| failed(task.parent.as_ref()?));
            for task in task.into_iter().chain(parent) {
                self.file.edit(|tasks| {
                    queue::retry(tasks, &task.id);
                    Ok(())
                })?;
                self.keep_watch();
                let (title, status) = (task.title.clone(), Status::Pending);
                self.recorder
                    .record(&task.id, Event::TaskChanged { title, status })?;
            }
        }
        Ok(())
    }

    fn outlook(&self, tasks: &[Task]) -> Outlook {
        if !self.settings.continuous {
            Outlook::QueueOver(QueueSummary::of(tasks))
        } else if self.is_exhausted.get() {
            Outlook::Open
        } else {
            Outlook::CanRefill
        }
    }
}

/// Makes a task of a subtask. The fields that a subtask lacks are taken from `like`.
fn task_of(subtask: &Subtask, like: &Task) -> Task {
    Task {
        id: subtask.id.clone(),
        title: subtask.title.clone(),
        description: subtask.description.trim().to_owned(),
        verify_cmd: subtask.verify.as_ref().map(|check| check.trim().to_owned()),
        depends_on: subtask.depends_on.clone(),
        ..like.clone()
    }
}

#[async_trait(?Send)]
impl Source for QueueSource {
    fn outline(&self) -> (Mode, Count) {
        (Mode::Queue, self.at_start.count())
    }

    fn rules(&self) -> RunRules {
        RunRules {
            lanes: self.settings.parallel.unwrap_or(1) as usize,
            max_tasks: Some(self.settings.max_tasks),
            checks_checkout: !self.settings.verify.is_empty(),
            failures: Failures::default(),
        }
    }

    fn open(&self) -> Result<()> {
        self.release_tasks_under_way();
        Ok(())
    }

    fn offer(&self, running: &[String]) -> Result<Offer> {
        self.retry_answered_tasks(running)?;
        let Some(tasks) = self.readable_tasks() else {
            // A run that would end here cannot tell how, so it ends with what is wrong.
            if running.is_empty() && !self.settings.continuous {
                self.tasks()?;
            }
            return Ok(Offer::default());
        };
        let ready = tasks::ready(&tasks, running).into_iter();
        Ok(Offer {
            ready: ready.map(|task| task.id.clone()).collect(),
            outlook: self.outlook(&tasks),
        })
    }

    fn take(&self, offered: &str) -> Result<Option<Task>> {
        let tasks = self.readable_tasks().unwrap_or_default();
        let Some(task) = tasks.iter().find(|task| task.id == offered).cloned() else {
            return Ok(None);
        };
        drop(tasks);
        if self.turn_away_if_it_keeps_returning(&task)? {
            return Ok(None);
        }
        self.ledger.borrow_mut().forget(&task.id);
        self.is_exhausted.set(false);
        Ok(Some(task))
    }

    async fn assign(&self, task: &Task) -> Result<Assignment> {
        if let Some(guard) = &self.guard {
            guard.start_over().await;
        }
        assign::assignment(self, task)
    }

    fn keep_watch(&self) {
        if let Some(guard) = &self.guard {
            guard.look();
        }
    }

    async fn after_loop(&self) -> Result<()> {
        match &self.guard {
            Some(guard) if guard.put_back().await? => {
                self.recorder.notice(RUN, &Notice::QueueRestored)
            }
            _ => Ok(()),
        }
    }

    fn mark(&self, task: &str, status: Status, retries: u32) {
        let mark = Mark {
            status,
            retry_count: Some(retries),
            error: None,
        };
        self.write_mark(task, &mark);
    }

    fn hand_out(&self, task: &Task, subtasks: &[Subtask]) -> Result<()> {
        // While the file is broken this waits. The task's next start finds its subtasks missing.
        let Some(tasks) = self.readable_tasks() else {
            return Ok(());
        };
        let like = assign::model_for_subtasks(self, task, subtasks.len(), &tasks);
        self.file.edit(|tasks| {
            for subtask in subtasks {
                if !tasks.iter().any(|known| known.id == subtask.id) {
                    tasks.push(task_of(subtask, &like));
                }
            }
            Ok(())
        })
    }

    async fn conclude(&self, ended: &Ended) -> Result<Option<Alert>> {
        let Task { id, title, .. } = ended.task;
        if id == QUESTION {
            // The question may have been broken off because the run ends.
            if Status::after(&ended.end.ending).is_over() {
                generate::add_new_tasks(self, self.proposed.take().unwrap_or_default())?;
            }
            return Ok(None);
        }
        let result = TaskResult::new(id, Utc::now(), ended.end);
        let status = result.status;
        let mark = Mark {
            status,
            retry_count: Some(ended.retries),
            error: result.error(),
        };
        self.ledger.borrow_mut().add(result, &self.recorder);
        self.write_mark(id, &mark);
        self.ledger.borrow().publish_progress();
        let title = title.clone();
        let changed = Event::TaskChanged { title, status };
        self.recorder.record(id, changed)?;
        Ok(None)
    }

    async fn refill(&self) -> Result<Option<Assignment>> {
        self.is_exhausted.set(true);
        generate::look_for_tasks(self).await
    }

    fn close(&self) -> Vec<Task> {
        self.release_tasks_under_way();
        self.ledger.borrow().publish_progress();
        Rc::unwrap_or_clone(self.readable_tasks().unwrap_or_default())
    }
}
