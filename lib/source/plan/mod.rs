//! A project's plan, or a goal: a source of one task. In `items`, each item is a task.

mod adopt;
mod items;

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;
use async_trait::async_trait;

pub(crate) use self::items::{ItemSource, Ticks};
use super::{Alert, Assignment, Ended, Request, Source};
use crate::policy::event::{MAIN, Mode, RUN};
use crate::policy::job::JobState;
use crate::policy::outcome::Ending;
use crate::policy::plan::Count;
use crate::policy::plan::agenda::Agenda;
use crate::policy::rules::{Failures, OwnErrors};
use crate::policy::scheduler::{Offer, Outlook, RunRules};
use crate::policy::tasks::Task;
use crate::project::Project;
use crate::project::layout::Layout;
use crate::project::settings::Settings;
use crate::recorder::Recorder;
use crate::wording::Notice;
use crate::{text, worker};

/// The id of a job that works on a goal starts with this. A digest of the goal follows.
pub const GOAL_PREFIX: &str = "goal-";
const MAX_TITLE_BYTES: usize = 80;

/// Refuses a project that is not ready, before anything is written. Returns how its plan stands.
pub fn survey(project: &Project, settings: &Settings) -> Result<Count> {
    if settings.goal.is_some() {
        return Ok(Count::default());
    }
    project.layout.check_written(settings)?;
    Ok(project.layout.read_plan(settings)?.count())
}

/// Returns the one task that a plan or a goal is.
pub(crate) fn task(project: &Project, settings: &Settings) -> Task {
    match &settings.goal {
        Some(goal) => {
            // An issue stays the same work when it gains a comment.
            let (name, title) = match settings.issue {
                Some(number) => (
                    format!("issue-{number}"),
                    goal.lines().next().unwrap_or_default(),
                ),
                None => (format!("{:08x}", text::digest(goal) as u32), goal.as_str()),
            };
            Task::new(
                &format!("{GOAL_PREFIX}{name}"),
                &text::line(title, MAX_TITLE_BYTES),
            )
        }
        None => Task::new(MAIN, &project.name()),
    }
}

/// Says in a few words what the work is: the goal, or the plan's first open item.
pub(crate) fn title(project: &Project, settings: &Settings) -> Result<String> {
    if let Some(goal) = &settings.goal {
        return Ok(goal.clone());
    }
    let plan = project.layout.read_plan(settings)?;
    let first = Agenda::of(&plan).to_do().next();
    Ok(first.map_or_else(|| project.name(), |item| item.text.clone()))
}

/// The one task of a source, whose ending is the run's.
pub(super) struct OneTask {
    pub task: Task,
    ending: RefCell<Option<Ending>>,
}

impl OneTask {
    pub const RULES: RunRules = RunRules {
        lanes: 1,
        max_tasks: None,
        checks_checkout: false,
        failures: Failures {
            own_errors: OwnErrors::None,
            are_final: false,
        },
    };

    pub fn new(task: Task) -> Self {
        let ending = RefCell::default();
        Self { task, ending }
    }

    pub fn offer(&self) -> Offer {
        match &*self.ending.borrow() {
            Some(ending) => Offer {
                ready: Vec::new(),
                outlook: Outlook::Ended(ending.clone()),
            },
            None => Offer {
                ready: vec![self.task.id.clone()],
                outlook: Outlook::Open,
            },
        }
    }

    pub fn conclude(&self, ended: &Ended) {
        self.ending.replace(Some(ended.end.ending.clone()));
    }
}

pub(crate) struct PlanSource {
    recorder: Rc<Recorder>,
    project: Project,
    settings: Settings,
    plan: Count,
    one: OneTask,
    /// Whether no run has been here before, so that the bash tool may have been.
    is_first_run: bool,
    /// What the user is told at the start.
    pub notice: Option<Notice>,
}

impl PlanSource {
    pub fn new(recorder: Rc<Recorder>, project: &Project, settings: &Settings) -> Result<Self> {
        let task = task(project, settings);
        let is_first_run = recorder.state().run.id == 0;
        Ok(Self {
            recorder,
            project: project.clone(),
            settings: settings.clone(),
            plan: survey(project, settings)?,
            one: OneTask::new(task),
            is_first_run,
            notice: None,
        })
    }

    /// Counts the items in the plan of the worktree that the work carries on in.
    pub fn count_in(&mut self, layout: &Layout) -> Result<()> {
        self.plan = layout.read_plan(&self.settings)?.count();
        Ok(())
    }

    pub fn assignment(&self) -> Assignment {
        let request = match &self.settings.goal {
            Some(goal) => Request::Text(goal.clone()),
            None => Request::Prompt,
        };
        let task = self.one.task.clone();
        Assignment {
            specs: self.project.layout.specs_of_the_plan(&self.settings),
            ..Assignment::new(task, request, self.project.clone(), self.settings.clone())
        }
    }
}

#[async_trait(?Send)]
impl Source for PlanSource {
    fn outline(&self) -> (Mode, Count) {
        match self.settings.goal {
            Some(_) => (Mode::Goal, self.plan),
            None => (Mode::Plan, self.plan),
        }
    }

    fn rules(&self) -> RunRules {
        OneTask::RULES
    }

    fn open(&self) -> Result<()> {
        if let Some(notice) = &self.notice {
            self.recorder.notice(RUN, notice)?;
        }
        let works_as_the_bash_tool_did =
            self.settings.goal.is_none() && worker::chosen(&self.settings) == adopt::WORKER;
        if self.is_first_run
            && works_as_the_bash_tool_did
            && let Some(event) = adopt::leftovers(&self.project.layout, &self.settings)
        {
            self.recorder.record(MAIN, event)?;
        }
        Ok(())
    }

    fn offer(&self, _running: &[String]) -> Result<Offer> {
        let state = self.recorder.state();
        let job = state.jobs.get(&self.one.task.id);
        if job.is_some_and(JobState::can_go_on_with_an_answer) {
            self.one.ending.take();
        }
        Ok(self.one.offer())
    }

    fn take(&self, _offered: &str) -> Result<Option<Task>> {
        Ok(Some(self.one.task.clone()))
    }

    async fn assign(&self, _task: &Task) -> Result<Assignment> {
        Ok(self.assignment())
    }

    async fn conclude(&self, ended: &Ended) -> Result<Option<Alert>> {
        self.one.conclude(ended);
        Ok(None)
    }
}
