//! All that the steps of one job work with.

use std::cell::{Cell, Ref, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;
use chrono::Utc;

use super::proof::SortedWork;
use crate::engine::checks::{self, Command, RunsStore};
use crate::engine::folder::Folder;
use crate::engine::run::{Engine, Run};
use crate::engine::{suspects, tool_hook};
use crate::error::of_one_task;
use crate::landing::{JobWork, Landing, Place, committing};
use crate::policy::Time;
use crate::policy::event::{Event, Loop, RUN};
use crate::policy::job::JobState;
use crate::policy::next::next;
use crate::policy::plan::Plan;
use crate::policy::proof::Runs;
use crate::policy::request;
use crate::policy::rules::Rules;
use crate::policy::state::State;
use crate::policy::step::Step;
use crate::policy::suspects::Watch;
use crate::policy::tasks::Task;
use crate::project::settings::Settings;
use crate::source::splitting::Splitting;
use crate::source::{Assignment, Request, Source};
use crate::wording::{Moment, Notice, Phrase, Wording};
use crate::worker::Worker;
use crate::workspace::checkpoints::Checkpoints;

pub(super) struct Job {
    pub run: Rc<Run>,
    pub source: Rc<dyn Source>,
    pub landing: Rc<dyn Landing>,

    // What its source has assigned.
    pub task: Task,
    pub request: Request,
    asked: Option<String>,
    pub rules: Rules,
    pub off_limits: Vec<String>,
    pub specs: Vec<String>,
    pub splitting: Splitting,
    pub templates: PathBuf,

    // What it works with.
    pub place: Place,
    pub folder: Folder,
    pub worker: Rc<dyn Worker>,
    pub checks: Vec<Command>,
    pub runs: RunsStore,
    pub watch: Watch,
    pub checkpoints: Rc<Checkpoints>,
    /// The command that the worker's CLI runs at each tool call.
    pub tool_hook: String,

    // What one step leaves for the next, and a restart can do without.
    /// A tree, and the fingerprint of the job's work in it.
    pub known_fingerprint: Option<(String, u64)>,
    pub sorted_work: RefCell<Option<Rc<SortedWork>>>,
    /// Whether the job has changed what git ignores.
    pub has_new_ignore_rules: bool,
    /// The latest loop, for the `after_loop` hook.
    pub last_loop: Option<Loop>,
    /// When the core was last asked for a step.
    asked_at: Cell<Time>,
}

impl Job {
    /// Gathers what a job works with. Nothing about the job is recorded yet.
    pub async fn open(engine: &Engine, assignment: Assignment) -> Result<Self> {
        let Engine { run, landing, .. } = engine;
        let Assignment {
            task,
            project,
            settings,
            mut rules,
            ..
        } = assignment;
        rules.takes_in_base = landing.base_branch().is_some();
        rules.lanes = engine.source.rules().lanes;

        let worker = open_worker(run, &task, &settings).await?;
        rules.has_quota = worker.subscription().is_some();
        let place = landing
            .open(&task.id, &project)
            .await
            .map_err(of_one_task)?;
        rules.is_in_a_worktree = place.worktree.is_some();
        rules.commits_items = rules.is_in_a_worktree && !rules.takes_in_base;
        // A rollback restores the files of the folder in which all of the work lies.
        let home = if rules.commits_items {
            &place.project
        } else {
            &project
        };
        let checkpoints = run.checkpoints(&home.repo).await?;
        let writable = worker.state_paths();
        let folder = Folder::open(run, &task.id, &place.project, &settings, writable).await?;
        let mut watch = suspects::watch(&settings)?;
        if matches!(assignment.request, Request::Prompt) {
            watch.plan_file = Some(project.layout.plan_in_use(&settings));
        }
        let mut checks = Vec::new();
        if rules.has_check {
            checks = checks::of_task(&task, &settings);
        }
        Ok(Self {
            run: run.clone(),
            source: engine.source.clone(),
            landing: landing.clone(),
            runs: RunsStore::of_job(&run.store, &task.id),
            task,
            request: assignment.request,
            asked: assignment.asked,
            rules,
            off_limits: assignment.off_limits,
            specs: assignment.specs,
            splitting: assignment.splitting,
            templates: assignment.templates,
            tool_hook: tool_hook::install(&folder, &run.store)?,
            checkpoints,
            place,
            folder,
            worker,
            checks,
            watch,
            known_fingerprint: None,
            sorted_work: RefCell::default(),
            has_new_ignore_rules: false,
            last_loop: None,
            asked_at: Cell::new(Utc::now()),
        })
    }

    pub fn id(&self) -> &str {
        &self.task.id
    }

    pub fn settings(&self) -> &Settings {
        &self.folder.settings
    }

    pub fn has_started(&self) -> bool {
        self.run.state().running_job(self.id()).is_some()
    }

    /// Returns the state of a job that has started.
    pub fn state(&self) -> Ref<'_, JobState> {
        Ref::map(self.run.state(), |state| &state.jobs[self.id()])
    }

    /// Asks the core what to do.
    pub fn next(&self) -> Step {
        self.asked_at.set(Utc::now());
        next(&self.run.state(), &self.rules, self.asked_at.get())
    }

    pub fn record(&self, event: Event) -> Result<()> {
        self.run.recorder.record(self.id(), event)
    }

    /// Records the start of `step`, unless the core has changed its mind: a person may have sent a
    /// message or an order since it was asked. Returns whether the step has started.
    pub fn begin(&self, step: &Step, start: impl FnOnce(&State) -> Event) -> Result<bool> {
        let mut has_begun = false;
        self.run.recorder.decide(self.id(), |state| {
            // Only a new event may change its mind, and not the time that the step took to prepare.
            let now = self.asked_at.get().max(state.at);
            has_begun = next(state, &self.rules, now).is_like(step);
            Vec::from_iter(has_begun.then(|| start(state)))
        })?;
        Ok(has_begun)
    }

    pub fn wording(&self) -> &dyn Wording {
        self.run.recorder.wording()
    }

    pub fn phrase(&self, phrase: Phrase) -> String {
        self.wording().phrase(phrase)
    }

    pub fn notice(&self, notice: &Notice) -> Result<()> {
        self.run.recorder.notice(self.id(), notice)
    }

    /// Returns the number that the job's next loop has in this run.
    pub fn loop_number(&self) -> u64 {
        self.run.state().run.loops_of(self.id()) + 1
    }

    /// Returns what the worker is asked for, as it stands now.
    pub fn request_text(&self) -> Result<String> {
        match &self.request {
            Request::Prompt => self.folder.project.layout.read_request(self.settings()),
            Request::Text(text) => Ok(text.clone()),
            Request::Question(question) => Ok(question.text.clone()),
        }
    }

    /// Returns what was asked for, without the words on how to work.
    pub fn what_was_asked(&self) -> Result<String> {
        if let Some(asked) = &self.asked {
            return Ok(asked.clone());
        }
        let text = self.request_text()?;
        Ok(match self.request {
            Request::Prompt => request::without_instructions(&text),
            _ => text,
        })
    }

    /// Returns the tree of the project's files, as they were last observed.
    pub fn tree(&self) -> String {
        self.state().ledger.seen.clone()
    }

    /// Returns the job's plan as a tree has it.
    pub async fn plan_in(&self, tree: &str) -> Result<Plan> {
        let Some(plan_file) = &self.watch.plan_file else {
            return Ok(Plan::default());
        };
        let text = self.folder.workspace.text_in(tree, plan_file).await?;
        Ok(Plan::parse(
            &text.unwrap_or_default(),
            &self.watch.optional_sections,
        ))
    }

    /// Returns the results of the first check. They are empty if there are none.
    pub fn first_runs(&self) -> Runs {
        let baseline = self.state().baseline.clone().unwrap_or_default();
        self.runs.of_baseline(&baseline)
    }

    /// Returns the results of the latest check. They are empty if there are none.
    pub fn last_runs(&self) -> Result<Runs> {
        let state = self.state();
        let check = state.check.as_ref().filter(|_| state.sitting.is_checked);
        match check.and_then(|check| check.runs) {
            Some(id) => self.runs.load(id),
            None => Ok(Runs::default()),
        }
    }

    /// Reads the job's plan. Only a job that follows the project's prompt has one.
    pub fn plan(&self) -> Result<Plan> {
        match self.request {
            Request::Prompt => self.folder.project.layout.read_plan(self.settings()),
            _ => Ok(Plan::default()),
        }
    }

    /// Returns whether the job works in the folder in which the run was started.
    pub fn is_in_the_checkout(&self) -> bool {
        self.folder.root() == self.run.project.layout.root
    }

    /// Returns the job's work, for its landing.
    pub fn work(&self) -> JobWork<'_> {
        // The title of a goal is only the start of its first paragraph.
        let goal = self.settings().goal.as_deref();
        let goal = goal.and_then(|goal| goal.split("\n\n").next());
        let goal = goal.filter(|_| self.rules.commits_items);
        JobWork {
            place: &self.place,
            folder: &self.folder,
            title: goal.unwrap_or(&self.task.title),
            item: self.task.item,
        }
    }

    /// Notes that a check has just ended, to tell the files that it wrote from later work.
    pub fn note_check(&self) -> Result<()> {
        match self.place.worktree {
            Some(_) => committing::note_check(&self.place.project.repo),
            None => Ok(()),
        }
    }

    /// Saves the latest snapshot as a checkpoint, and returns its number.
    pub async fn save_checkpoint(&self, tree: &str, moment: Moment<'_>) -> Result<u64> {
        let task = self.rules.reports_status.then(|| self.id());
        let label = self.phrase(Phrase::Checkpoint { task, moment });
        let files = self.folder.workspace.exact(tree).await?;
        self.checkpoints.save(&files, &label).await
    }
}

/// Opens a job's worker, and says once a run what the user should know about it.
async fn open_worker(run: &Run, task: &Task, settings: &Settings) -> Result<Rc<dyn Worker>> {
    let worker = match run.worker(settings).await {
        Ok(worker) => worker,
        Err(error) if task.worker.is_some() => return Err(of_one_task(error)),
        Err(error) => return Err(error),
    };
    for remark in worker.remarks(settings) {
        run.warn_once(RUN, &Notice::PassedOn(remark))?;
    }
    if let Some(billing) = worker.billing() {
        run.warn_once(RUN, &Notice::Billing(billing))?;
    }
    if settings.skips_permissions() && !settings.sandbox {
        run.warn_once(RUN, &Notice::PermissionsUnchecked)?;
    }
    Ok(worker)
}
