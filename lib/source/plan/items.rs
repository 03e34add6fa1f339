//! A plan whose items are each a task, so that those which are independent run side by side.
//!
//! The plan's file is read again before each pick, and says what is done. The workers leave it
//! alone: an item is ticked here, once its work has landed.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;
use async_trait::async_trait;
use serde_json::json;

use crate::error::problem;
use crate::policy::commits::Part;
use crate::policy::event::{Event, Mode};
use crate::policy::job::JobState;
use crate::policy::plan::ticking::{self, Mark};
use crate::policy::plan::{Count, Item, MAX_DETAILS_BYTES, Plan, board};
use crate::policy::rules::Failures;
use crate::policy::scheduler::{Offer, Outlook, QueueSummary, RunRules};
use crate::policy::tasks::{Status, Task};
use crate::policy::{request, shell};
use crate::project::Project;
use crate::project::settings::Settings;
use crate::recorder::Recorder;
use crate::source::complaint::Complaint;
use crate::source::{Alert, Assignment, Ended, Source, unconcluded};
use crate::{files, templates, text};

const MAX_ERROR_BYTES: usize = 300;

/// When the owner's plan gets its ticks.
pub(crate) enum Ticks {
    /// As each item lands on their branch.
    AtOnce,
    /// With `ralph merge`. These items are on Ralph's branch already.
    OnMerge(Vec<Part>),
}

pub(crate) struct ItemSource {
    recorder: Rc<Recorder>,
    project: Project,
    settings: Settings,
    /// The plan's file, from the root.
    name: String,
    ticks_at_once: bool,
    at_start: Count,
    /// Whether any item that Ralph has worked, or is to work, has a check of its own.
    has_own_checks: bool,
    /// The ids of the items whose work has landed. They are done, whatever the file says.
    landed: RefCell<HashSet<String>>,
    /// The tasks that have failed in this run, each with its status and its cause.
    failed: RefCell<HashMap<String, (Status, String)>>,
    reading: RefCell<Option<Rc<Reading>>>,
    complaint: Complaint,
}

/// One version of the plan's file, with the items that have landed taken as done.
struct Reading {
    text: String,
    plan: Plan,
    tasks: Vec<Task>,
}

impl ItemSource {
    pub fn new(
        recorder: Rc<Recorder>,
        project: &Project,
        settings: &Settings,
        ticks: Ticks,
    ) -> Result<Self> {
        let name = project.layout.plan_in_use(settings);
        files::check_lossless(&project.layout.root.join(&name))?;
        let plan = project.layout.read_plan(settings)?;
        let ids = board::ids(&plan.items);
        let id_of = |part| Some(ids[plan.place_of(part)?].clone());
        let mut source = Self {
            recorder,
            project: project.clone(),
            settings: settings.clone(),
            name,
            ticks_at_once: matches!(ticks, Ticks::AtOnce),
            at_start: Count::default(),
            has_own_checks: plan.open().any(|item| item.check.is_some()),
            landed: RefCell::new(match &ticks {
                Ticks::AtOnce => HashSet::new(),
                Ticks::OnMerge(landed) => landed.iter().filter_map(id_of).collect(),
            }),
            failed: RefCell::default(),
            reading: RefCell::default(),
            complaint: Complaint::default(),
        };
        source.at_start = QueueSummary::of(&source.read()?.tasks).count();
        source.has_own_checks |= !source.closing_checks()?.is_empty();
        Ok(source)
    }

    /// Reads the plan, and gives it the ticks that it lacks. An editor may have saved over them.
    fn read(&self) -> Result<Rc<Reading>> {
        let layout = &self.project.layout;
        let Some(text) = files::read(&layout.root.join(&self.name))? else {
            let cause = format!("{} is gone", self.name);
            return Err(problem(
                cause,
                "put it back, and run the same command again",
            ));
        };
        if let Some(known) = &*self.reading.borrow()
            && known.text == text
        {
            return Ok(known.clone());
        }
        let landed = self.landed_in(&layout.read_sound_plan(&self.settings)?);
        if self.ticks_at_once {
            layout.mark_items(&self.name, &landed, Mark::Done)?;
        }
        let ticked = ticking::set(&text, &landed, Mark::Done);
        let plan = Plan::parse(&ticked, &self.settings.optional_sections);
        let reading = Rc::new(Reading {
            text: if self.ticks_at_once { ticked } else { text },
            tasks: board::tasks(&plan),
            plan,
        });
        self.reading.replace(Some(reading.clone()));
        Ok(reading)
    }

    fn landed_in(&self, plan: &Plan) -> Vec<Part> {
        let landed = self.landed.borrow();
        let parts = plan.parts().zip(board::ids(&plan.items));
        let parts = parts.filter(|(_, id)| landed.contains(id));
        parts.map(|((part, _), _)| part).collect()
    }

    /// While the file is broken, the user is told so once, and no item starts.
    fn read_or_complain(&self) -> Option<Rc<Reading>> {
        self.complaint.unless_sound(self.read(), &self.recorder)
    }

    /// Ticks a task's item, and then records that. If the file is broken, a later reading ticks it.
    fn complete(&self, task: &Task) -> Result<()> {
        self.landed.borrow_mut().insert(task.id.clone());
        self.reading.take();
        if self.read_or_complain().is_none() {
            return Ok(());
        }
        self.record(task, Status::Completed)
    }

    fn record(&self, task: &Task, status: Status) -> Result<()> {
        let title = task.title.clone();
        let changed = Event::TaskChanged { title, status };
        self.recorder.record(&task.id, changed)
    }

    fn request(&self, reading: &Reading, number: usize) -> Result<(String, String)> {
        let plan = &reading.plan;
        let details = |item: &Item| text::head(item.details.trim_matches('\n'), MAX_DETAILS_BYTES);
        let item = &plan.items[number - 1];
        let parent_of = |part: &&Item| plan.items.get(part.parent?);
        let parents = std::iter::successors(parent_of(&item), parent_of);
        let parents = parents.map(|one| json!({ "text": one.text, "details": details(one) }));
        let prompt = self.project.layout.prompt_if_any(&self.settings)?;
        let values = json!({
            "title": text::head(&item.text, MAX_DETAILS_BYTES),
            "details": details(item),
            "parents": parents.collect::<Vec<_>>(),
            "introduction": plan.introduction_to(item, &reading.text),
            "number": number,
            "plan": self.name,
            "asked": request::without_instructions(&prompt).trim(),
        });
        let request = templates::prompt(&self.project.layout.root, "item.md", values)?;
        Ok((request, format!("{}\n\n{}", item.text, details(item))))
    }
}

#[async_trait(?Send)]
impl Source for ItemSource {
    fn outline(&self) -> (Mode, Count) {
        (Mode::Items, self.at_start)
    }

    fn rules(&self) -> RunRules {
        let settings = &self.settings;
        let lanes = settings.parallel.filter(|_| settings.is_a_flag("parallel"));
        // A plan has an end, so it needs no cap unless one is asked for.
        let has_a_cap = settings.given.contains_key("max_tasks");
        RunRules {
            lanes: lanes.unwrap_or(1) as usize,
            max_tasks: has_a_cap.then_some(settings.max_tasks),
            checks_checkout: !settings.verify.is_empty() || self.has_own_checks,
            failures: Failures::default(),
        }
    }

    fn open(&self) -> Result<()> {
        let ends = unconcluded(&self.recorder.journal())?;
        let has_landed = |task: &&Task| {
            let end = ends.get(&task.id);
            end.is_some_and(|end| end.ending.outcome.is_finish())
        };
        let reading = self.read()?;
        let mut landed = reading.tasks.iter().filter(has_landed);
        landed.try_for_each(|task| self.complete(task))
    }

    fn offer(&self, running: &[String]) -> Result<Offer> {
        let Some(reading) = self.read_or_complain() else {
            // A run that would end here cannot tell how, so it ends with what is wrong.
            if running.is_empty() {
                self.read()?;
            }
            return Ok(Offer::default());
        };
        let state = self.recorder.state();
        let is_answered = |id| {
            state
                .jobs
                .get(id)
                .is_some_and(JobState::can_go_on_with_an_answer)
        };
        let failed = self.failed.borrow();
        let ready = reading.tasks.iter().filter(|task| {
            let may_start = !failed.contains_key(&task.id) || is_answered(&task.id);
            task.status == Status::Pending && task.depends_on.is_empty() && may_start
        });
        Ok(Offer {
            ready: ready.map(|task| task.id.clone()).collect(),
            outlook: Outlook::QueueOver(QueueSummary::of(&reading.tasks)),
        })
    }

    fn take(&self, offered: &str) -> Result<Option<Task>> {
        self.failed.borrow_mut().remove(offered);
        let reading = self.read()?;
        Ok(reading
            .tasks
            .iter()
            .find(|task| task.id == offered)
            .cloned())
    }

    async fn assign(&self, task: &Task) -> Result<Assignment> {
        let reading = self.read()?;
        let as_it_is_now = reading.tasks.iter().find(|other| other.id == task.id);
        let Some(number) = as_it_is_now.and_then(|task| task.item) else {
            let cause = format!("the item has left {}", self.name);
            return Err(problem(cause, "run the same command again"));
        };
        let (request, asked) = self.request(&reading, number)?;
        let mut settings = self.settings.clone();
        let tools = task.verify_cmd.iter().flat_map(|own| shell::rules_for(own));
        settings.allowed_tools.extend(tools);

        let project = self.project.clone();
        let mut assignment = Assignment::of_task(task.clone(), request, project, settings);
        assignment.asked = Some(asked);
        assignment.off_limits = vec![self.name.clone()];
        assignment.specs = self.project.layout.specs_of_the_plan(&self.settings);
        assignment.rules.is_a_change = true;
        // The hidden tests may want the work of every item, so only the last one is held to them.
        let QueueSummary { total, completed } = QueueSummary::of(&reading.tasks);
        assignment.rules.has_holdout &= completed + 1 == total;
        Ok(assignment)
    }

    async fn conclude(&self, ended: &Ended) -> Result<Option<Alert>> {
        let (task, ending) = (ended.task, &ended.end.ending);
        let status = Status::after(ending);
        if status == Status::Completed {
            return self.complete(task).map(|()| None);
        }
        if status.has_failed() {
            let cause = text::line(&ending.why, MAX_ERROR_BYTES);
            let mut failed = self.failed.borrow_mut();
            failed.insert(task.id.clone(), (status, cause));
        }
        self.record(task, status).map(|()| None)
    }

    /// A later item may have broken what an earlier one's check had proven.
    fn closing_checks(&self) -> Result<Vec<String>> {
        let mut worked = HashSet::new();
        let journal = self.recorder.journal();
        journal.visit(&["job_ended"], 0, |record| _ = worked.insert(record.job))?;
        drop(journal);
        let reading = self.read()?;
        let tasks = reading
            .tasks
            .iter()
            .filter(|task| worked.contains(&task.id));
        Ok(tasks.filter_map(|task| task.verify_cmd.clone()).collect())
    }

    fn close(&self) -> Vec<Task> {
        let reading = self.read_or_complain();
        let mut tasks = reading.map_or(Vec::new(), |reading| reading.tasks.clone());
        for task in &mut tasks {
            if let Some((status, cause)) = self.failed.borrow().get(&task.id) {
                task.status = *status;
                task.error = Some(cause.clone());
            }
        }
        tasks
    }
}
