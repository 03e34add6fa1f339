//! A forge's issues, each on its way to a pull request, and the pull requests that follow.
//!
//! - `look` reads one case from the forge, and has `policy::forge::triage` say what it needs.
//! - `poll` does that for each case, beside the jobs, and `seen` spares it those that are unchanged.
//! - `due` only lists what a poll would find.
//! - `request` tells the worker what to do, and `report` tells the forge what came of it.

mod due;
mod look;
mod poll;
mod report;
mod request;
mod runner;
mod seen;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use tokio::task::{self, JoinHandle};

pub use self::due::{Due, Listing, due};
use self::look::Look;
pub use self::look::Scope;
pub use self::request::goal_of;
use super::{Alert, Assignment, Ended, Source};
use crate::landing::pull_request::{Case, Desk, PullRequests};
use crate::policy::event::{Event, JobEnd, Mode};
use crate::policy::forge::record::{Record, Stage};
use crate::policy::outcome::Ending;
use crate::policy::plan::Count;
use crate::policy::rules::Failures;
use crate::policy::scheduler::{Offer, Outlook, RunRules, Served};
use crate::policy::tasks::{Status, Task};
use crate::project::Project;
use crate::project::settings::Settings;
use crate::wording::Phrase;

pub(crate) struct IssueSource {
    shared: Rc<Shared>,
    poller: RefCell<Option<JoinHandle<()>>>,
}

/// What the poller and the jobs share.
struct Shared {
    desk: Rc<Desk>,
    landing: Rc<PullRequests>,
    project: Project,
    settings: Settings,
    scope: Scope,

    /// The case that the poller has found work for, until a job takes it.
    ready: RefCell<Option<Look>>,
    /// The cases whose jobs are under way, by their tasks' ids.
    running: RefCell<HashMap<String, Rc<Look>>>,
    /// The cases that another Ralph has claimed from this one.
    given_up: RefCell<HashSet<u64>>,
    is_polling: Cell<bool>,
    /// The error that has ended the polling.
    fault: RefCell<Option<anyhow::Error>>,

    /// How each case stands that this run has had to do with, by its number.
    standing: RefCell<BTreeMap<u64, Task>>,
    served: Cell<Served>,
    /// The ending of the job of the one case, if the run is for one.
    ending: RefCell<Option<Ending>>,
}

impl IssueSource {
    pub fn new(
        landing: Rc<PullRequests>,
        project: &Project,
        settings: &Settings,
        scope: Scope,
    ) -> Self {
        let shared = Shared {
            desk: landing.desk.clone(),
            landing,
            project: project.clone(),
            settings: settings.clone(),
            scope,
            ready: RefCell::default(),
            running: RefCell::default(),
            given_up: RefCell::default(),
            is_polling: Cell::new(true),
            fault: RefCell::default(),
            standing: RefCell::default(),
            served: Cell::default(),
            ending: RefCell::default(),
        };
        Self {
            shared: Rc::new(shared),
            poller: RefCell::default(),
        }
    }
}

impl Shared {
    fn lanes(&self) -> usize {
        self.settings.parallel.unwrap_or(1) as usize
    }

    /// Notes how a case stands, for the run's ending.
    fn note(&self, look: &Look, record: &Record) {
        let status = match record.stage {
            _ if record.distrust.is_some() => Status::Pending,
            Stage::Failed | Stage::Asking | Stage::OutOfRounds | Stage::OutOfBudget => {
                Status::Failed
            }
            Stage::InReview(_) | Stage::Unchanged | Stage::Merged => Status::Completed,
            _ => Status::Pending,
        };
        let words = self.desk.recorder.phrase(Phrase::Standing(record));
        self.note_words(look.subject.number(), status, words);
    }

    fn note_words(&self, number: u64, status: Status, words: String) {
        let task = Task {
            status,
            description: words,
            ..Task::new(&format!("#{number}"), "")
        };
        self.standing.borrow_mut().insert(number, task);
    }

    /// Has the run's ending mention a case that has been waiting for a person since before it.
    fn remind_of(&self, number: u64, words: Option<String>) {
        let is_noted = self.standing.borrow().contains_key(&number);
        if let Some(words) = words.filter(|_| !is_noted) {
            self.note_words(number, Status::Pending, words);
        }
    }

    /// Tells the forge how a case's job has ended, and then records that it knows.
    async fn conclude(&self, look: &Look, case: &Case, end: &JobEnd) -> Result<()> {
        let task = case.task();
        report::conclude(self, look, case, end).await?;
        let mut status = Status::after(&end.ending);
        if let Some(withdrawal) = case.withdrawal() {
            let words = self.desk.recorder.phrase(Phrase::Withdrawal(withdrawal));
            status = Status::Pending;
            self.note_words(look.subject.number(), status, words);
            self.given_up.borrow_mut().insert(look.subject.number());
        } else {
            let record = case.record();
            self.note(look, &record);
            if record.stage == Stage::Failed && !status.has_failed() {
                status = Status::Failed;
            } else {
                self.ending.replace(Some(end.ending.clone()));
            }
        }
        if status == Status::Completed {
            let mut served = self.served.get();
            served.add_completed(end);
            self.served.set(served);
        }
        let title = end.title.clone();
        self.desk
            .recorder
            .record(&task, Event::TaskChanged { title, status })
    }

    fn outlook(&self) -> Outlook {
        if self.settings.continuous || self.is_polling.get() {
            return Outlook::Open;
        }
        let standing = self.standing.borrow();
        let mut served = self.served.get();
        served.failed = standing
            .values()
            .filter(|one| one.status.has_failed())
            .count() as u32;
        match self.ending.borrow().clone() {
            // A later poll may have found more wrong than the job has.
            Some(ending) if ending.outcome.is_finish() && served.failed > 0 => {
                Outlook::IssuesOver(served)
            }
            Some(ending) if self.scope.is_one_case() => Outlook::Ended(ending),
            _ => Outlook::IssuesOver(served),
        }
    }
}

#[async_trait(?Send)]
impl Source for IssueSource {
    fn outline(&self) -> (Mode, Count) {
        (Mode::Issues, Count::default())
    }

    fn rules(&self) -> RunRules {
        RunRules {
            lanes: self.shared.lanes(),
            max_tasks: Some(self.shared.settings.max_tasks),
            checks_checkout: false,
            failures: Failures::default(),
        }
    }

    fn open(&self) -> Result<()> {
        let poller = task::spawn_local(poll::keep_polling(self.shared.clone()));
        self.poller.replace(Some(poller));
        Ok(())
    }

    fn offer(&self, _running: &[String]) -> Result<Offer> {
        if let Some(fault) = self.shared.fault.take() {
            return Err(fault);
        }
        Ok(match &*self.shared.ready.borrow() {
            Some(look) => Offer {
                ready: vec![look.task().id],
                outlook: Outlook::Open,
            },
            None => Offer {
                ready: Vec::new(),
                outlook: self.shared.outlook(),
            },
        })
    }

    fn take(&self, _offered: &str) -> Result<Option<Task>> {
        let Some(look) = self.shared.ready.take() else {
            return Ok(None);
        };
        let task = look.task();
        let mut running = self.shared.running.borrow_mut();
        running.insert(task.id.clone(), Rc::new(look));
        self.shared.ending.take();
        Ok(Some(task))
    }

    async fn assign(&self, task: &Task) -> Result<Assignment> {
        let shared = &self.shared;
        let look = shared.running.borrow().get(&task.id).cloned();
        let look = look.context("the task has no issue")?;
        let case = Rc::new(look.case(shared));
        case.change(|record| record.runner = Some(runner::this_process()));
        shared.landing.add_case(&task.id, case.clone());
        case.claim(&look.stored.record).await?;
        request::assignment(shared, &look, task).await
    }

    async fn conclude(&self, ended: &Ended) -> Result<Option<Alert>> {
        let (shared, id) = (&self.shared, &ended.task.id);
        let look = shared.running.borrow().get(id).cloned();
        let mut concluded = Ok(());
        if let (Some(look), Some(case)) = (look, shared.landing.remove_case(id)) {
            concluded = shared.conclude(&look, &case, ended.end).await;
        }
        shared.running.borrow_mut().remove(id);
        concluded.map(|()| None)
    }

    fn close(&self) -> Vec<Task> {
        if let Some(poller) = self.poller.take() {
            poller.abort();
        }
        self.shared.standing.take().into_values().collect()
    }
}
