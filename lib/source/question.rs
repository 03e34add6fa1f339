//! A job that only asks the worker something, and a source that gives just that one job.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;
use async_trait::async_trait;

use super::plan::OneTask;
use super::{Alert, Assignment, Ended, Request, Source};
use crate::policy::answers::Complaint;
use crate::policy::event::{Mode, QUESTION};
use crate::policy::plan::Count;
use crate::policy::rules::Work;
use crate::policy::scheduler::{Offer, RunRules};
use crate::policy::step;
use crate::policy::tasks::Task;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::wording::Notice;

/// Reads an answer. If it can be used, returns what the user should be told about it.
type Reader = Rc<dyn Fn(&str) -> Result<Vec<Notice>, Complaint>>;

/// Where the answer to a question is put, once there is one that can be used.
pub(crate) type AnswerSlot<T> = Rc<RefCell<Option<T>>>;

#[derive(Clone)]
pub(crate) struct Question {
    pub text: String,
    pub read: Reader,
    /// It is asked with the role and the model of this kind of question.
    pub kind: step::Question,
}

impl Question {
    /// Makes a question. What `read` makes of its answer is put in `slot`.
    pub fn new<T: 'static>(
        text: String,
        slot: &AnswerSlot<T>,
        read: impl Fn(&str) -> Result<(T, Vec<Notice>), Complaint> + 'static,
    ) -> Self {
        let slot = Rc::clone(slot);
        let read = Rc::new(move |answer: &str| {
            let (value, notices) = read(answer)?;
            slot.replace(Some(value));
            Ok(notices)
        });
        let kind = step::Question::Request;
        Self { text, read, kind }
    }

    pub fn assign(self, project: &Project, settings: &Settings) -> Assignment {
        let task = Task::new(QUESTION, "");
        let request = Request::Question(self);
        let mut assignment = Assignment::new(task, request, project.clone(), settings.clone());
        assignment.rules.work = Work::Question;
        assignment.rules.has_check = false;
        assignment.rules.failures.are_final = true;
        assignment
    }
}

pub(crate) struct QuestionSource {
    question: Question,
    project: Project,
    settings: Settings,
    one: OneTask,
}

impl QuestionSource {
    pub fn new(question: Question, project: &Project, settings: &Settings) -> Self {
        Self {
            question,
            project: project.clone(),
            settings: settings.clone(),
            one: OneTask::new(Task::new(QUESTION, "")),
        }
    }
}

#[async_trait(?Send)]
impl Source for QuestionSource {
    fn outline(&self) -> (Mode, Count) {
        (Mode::Question, Count::default())
    }

    fn rules(&self) -> RunRules {
        OneTask::RULES
    }

    fn offer(&self, _running: &[String]) -> Result<Offer> {
        Ok(self.one.offer())
    }

    fn take(&self, _offered: &str) -> Result<Option<Task>> {
        Ok(Some(self.one.task.clone()))
    }

    async fn assign(&self, _task: &Task) -> Result<Assignment> {
        Ok(self.question.clone().assign(&self.project, &self.settings))
    }

    async fn conclude(&self, ended: &Ended) -> Result<Option<Alert>> {
        self.one.conclude(ended);
        Ok(None)
    }
}
