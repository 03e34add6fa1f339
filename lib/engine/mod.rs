//! The engine. A [`Run`] holds a project's journal and what its jobs share: the limiter, the budgets, the workers.
//! A job takes a goal to an outcome, loop after loop; the scheduler runs many.

mod admission;
pub mod ask;
pub mod bus;
mod call;
mod check;
pub mod control;
mod endings;
mod gate;
mod hooks;
pub mod job;
mod logs;
mod message;
mod observe;
pub mod orchestrator;
pub mod plan;
pub mod queue;
mod review;
mod scheduler;
mod site;
pub mod tool_hook;
mod turns;

use std::cell::{Cell, Ref, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use chrono::{Local, Utc};

use self::admission::Turnstile;
use crate::error::problem;
use crate::exec::process::{self, TOKEN};
use crate::exec::{keeper, stop};
use crate::journal::Journal;
use crate::journal::lines::clock;
use crate::journal::lock::Lock;
use crate::journal::views::Views;
use crate::policy::budget::Caps;
use crate::policy::event::{Event, Mode, RUN, Record, RunEnd, RunStart};
use crate::policy::outcome::Ending;
use crate::policy::plan::Count;
use crate::policy::state::State;
use crate::policy::{between, reset};
use crate::project::Project;
use crate::project::settings::Settings;
use crate::worker::{self, Live, Worker};
use crate::workspace::checkpoints::Checkpoints;
use crate::workspace::git::Repo;

/// `Err` ends the job, for a good reason or a bad one. An error turns into an ending by `?`.
pub type Flow<T> = Result<T, Ending>;

/// Whoever shows the run as it goes.
pub trait Listener {
    fn event(&self, record: &Record, state: &State);
    fn live(&self, job: &str, live: &Live, state: &State);
    /// There is no other way to get a person's attention.
    fn bell(&self);
    /// Called several times a second.
    fn tick(&self, state: &State);
}

/// The sole right to run in a project, with its journal.
pub struct Hold {
    lock: Lock,
    store: PathBuf,
    journal: Journal,
    damaged: Option<PathBuf>,
}

impl Hold {
    /// `None` if another run has it.
    pub fn try_take(store: &Path) -> Result<Option<Self>> {
        let Some(lock) = Lock::of_run(store)? else {
            return Ok(None);
        };
        let (journal, damaged) = Journal::open_or_replace(store)?;
        if journal.state.run.is_open() {
            keeper::sweep_dead_run(&journal.state.run.start.token);
        }
        Ok(Some(Self {
            lock,
            store: store.into(),
            journal,
            damaged,
        }))
    }

    /// For a journal that no run has ever held, so that nothing of a living run's is swept.
    pub fn of_copy(store: &Path) -> Result<Self> {
        Ok(Self {
            lock: Lock::wait_for(&store.join("run.lock"))?,
            store: store.into(),
            journal: Journal::open(store)?,
            damaged: None,
        })
    }

    pub async fn take(project: &Project) -> Result<Self> {
        let Some(hold) = Self::try_take(&project.repo.store)? else {
            let run = Journal::existing(&project.repo.store)
                .ok()
                .flatten()
                .map(|journal| journal.state.run)
                .filter(|run| run.is_open());
            let who = run.map(|run| {
                format!(
                    " (process {}, started {}, now in loop {})",
                    run.start.pid,
                    clock(run.began),
                    run.spent.loops + 1
                )
            });
            let cause = format!(
                "another run holds {}{}",
                project.layout.root.display(),
                who.unwrap_or_default()
            );
            return Err(problem(
                cause,
                "watch it with `ralph-monitor`, or end it with `ralph stop`",
            ));
        };
        project.prepare().await?;
        Ok(hold)
    }
}

pub struct Run {
    pub project: Project,
    pub settings: Rc<Settings>,
    pub store: PathBuf,
    pub views: Views,
    journal: RefCell<Journal>,
    listener: Rc<dyn Listener>,
    turnstile: Turnstile,
    /// One job has met something that ends them all.
    halt: RefCell<Option<Ending>>,
    workers: tokio::sync::Mutex<HashMap<Vec<String>, Rc<dyn Worker>>>,
    introduced: RefCell<HashSet<&'static str>>,
    checkpoints: tokio::sync::Mutex<HashMap<PathBuf, Rc<Checkpoints>>>,
    /// Bytes of logs written since they were last pruned.
    logged: Cell<u64>,
    _lock: Lock,
}

impl Run {
    pub fn new(
        hold: Hold,
        project: Project,
        views: Views,
        mut settings: Settings,
        listener: Rc<dyn Listener>,
    ) -> Rc<Self> {
        stop::listen();
        let warning = |aside: PathBuf| {
            format!(
                "the journal was damaged, and is kept as {}; counts, waits and suspects start anew",
                aside.display()
            )
        };
        settings.warnings.extend(hold.damaged.map(warning));
        Rc::new(Self {
            turnstile: Turnstile::new(&settings),
            project,
            settings: Rc::new(settings),
            store: hold.store,
            views,
            journal: RefCell::new(hold.journal),
            listener,
            halt: RefCell::default(),
            workers: tokio::sync::Mutex::default(),
            introduced: RefCell::default(),
            checkpoints: tokio::sync::Mutex::default(),
            logged: Cell::new(u64::MAX),
            _lock: hold.lock,
        })
    }

    /// Takes hold of a project, with the views beside its prompt.
    pub async fn open(
        project: Project,
        settings: Settings,
        listener: Rc<dyn Listener>,
    ) -> Result<Rc<Self>> {
        let views = Views {
            folder: project.layout.own(""),
        };
        Ok(Self::new(
            Hold::take(&project).await?,
            project,
            views,
            settings,
            listener,
        ))
    }

    /// Records the start, does `work`, and records how it ended.
    pub async fn perform(
        &self,
        mode: Mode,
        plan: Count,
        work: impl Future<Output = Flow<Ending>>,
    ) -> Result<Ending> {
        let git_keeper = keeper::guard_git()?;
        self.begin(mode, plan).await?;
        let awake = self
            .settings
            .keep_awake
            .then(|| process::keep_awake(&self.project.layout.root))
            .flatten();
        let (Ok(mut ending) | Err(mut ending)) = work.await;
        if ending.why.ends_with(&stop::Interrupted.to_string()) {
            ending = Ending::stopped();
        }
        let end = {
            let run = &self.state().run;
            RunEnd {
                ending: ending.clone(),
                spent: run.spent,
                seconds: between(run.since, Utc::now()).as_secs_f64(),
                files_changed: run.files_changed,
            }
        };
        self.record(RUN, Event::RunEnded(end.clone()))?;
        self.notify(&format!("{}: {}", ending.outcome.label(), ending.why))
            .await;
        self.hook("on_end", &self.settings.on_end, RUN, &Event::RunEnded(end))
            .await;
        if let Some(mut keeper) = awake {
            // Waiting closes its pipe, which ends it.
            let _ = keeper.wait().await;
        }
        git_keeper.dismiss().await;
        Ok(ending)
    }

    async fn begin(&self, mode: Mode, plan: Count) -> Result<()> {
        let start = Event::RunStarted(self.opening(mode, plan));
        self.record(RUN, start.clone())?;
        self.settings
            .warnings
            .iter()
            .try_for_each(|warning| self.warn(RUN, warning))?;
        self.prune_logs(0);
        self.hook("on_start", &self.settings.on_start, RUN, &start)
            .await;
        Ok(())
    }

    fn opening(&self, mode: Mode, plan: Count) -> RunStart {
        let settings = &self.settings;
        let dead = Some(self.state().run.clone()).filter(|run| run.is_open());
        let asked = Caps {
            max_runtime_secs: settings
                .given
                .contains_key("max_runtime")
                .then_some(settings.max_runtime.as_secs_f64()),
            until: settings
                .until
                .and_then(|time| reset::next(time, Utc::now(), &Local, |_| true)),
            ..settings.caps()
        };
        // A server is meant to stay up.
        let usual = Caps {
            max_runtime_secs: (mode != Mode::Bus).then_some(settings.max_runtime.as_secs_f64()),
            ..Caps::default()
        };
        RunStart {
            pid: std::process::id(),
            token: TOKEN.clone(),
            continued: dead.is_some(),
            mode,
            project: self.project.name(),
            worker: worker::chosen(settings).into(),
            model: settings.model.clone(),
            verify: settings.verify.clone(),
            sandbox: settings.sandbox,
            plan,
            caps: asked
                .or(dead.map(|run| run.start.caps).unwrap_or_default())
                .or(usual),
            rate: settings.rate(),
        }
    }

    pub fn state(&self) -> Ref<'_, State> {
        Ref::map(self.journal.borrow(), |journal| &journal.state)
    }

    fn show(&self, record: &Record, state: &State) {
        self.views.update(record, state);
        self.listener.event(record, state);
    }

    pub fn record(&self, job: &str, event: Event) -> Result<()> {
        self.journal
            .borrow_mut()
            .append(job, event, &mut |record, state| self.show(record, state))
    }

    pub fn warn(&self, job: &str, text: impl Into<String>) -> Result<()> {
        self.record(
            job,
            Event::Notice {
                warning: true,
                text: text.into(),
            },
        )
    }

    pub fn note(&self, job: &str, text: impl Into<String>) -> Result<()> {
        self.record(
            job,
            Event::Notice {
                warning: false,
                text: text.into(),
            },
        )
    }

    /// Takes in commands and tool events. A journal that cannot be read will fail the next write too.
    fn poll(&self) {
        let _ = self
            .journal
            .borrow_mut()
            .catch_up(&mut |record, state| self.show(record, state));
        self.listener.tick(&self.state());
    }

    /// Whether whatever is running must end now.
    fn must_stop(&self) -> bool {
        stop::requests() > 0 || self.state().run.stop == Some(true)
    }

    /// The worker that `settings` choose. Each CLI is asked once a run what it supports.
    pub async fn worker(&self, settings: &Settings) -> Result<Rc<dyn Worker>> {
        let (mut known, key) = (
            self.workers.lock().await,
            [
                &[worker::chosen(settings).to_owned()],
                &settings.command[..],
            ]
            .concat(),
        );
        if !known.contains_key(&key) {
            known.insert(
                key.clone(),
                worker::open(settings, &self.project.layout.root).await?,
            );
        }
        worker::check_abilities(&*known[&key], settings)?;
        Ok(known[&key].clone())
    }

    /// Says, once a run, what a user should know about a worker.
    fn introduce(&self, worker: &dyn Worker, settings: &Settings) -> Result<()> {
        if !self.introduced.borrow_mut().insert(worker.name()) {
            return Ok(());
        }
        let unchecked = (settings.skip_permissions && !settings.sandbox)
            .then(|| "permission checks are off, with no sandbox: the worker can do anything that you can".into());
        worker
            .remarks(settings)
            .into_iter()
            .chain(unchecked)
            .try_for_each(|remark| self.warn(RUN, remark))
    }

    async fn checkpoints(&self, repo: &Repo) -> Result<Rc<Checkpoints>> {
        let mut known = self.checkpoints.lock().await;
        if !known.contains_key(&repo.store) {
            known.insert(
                repo.store.clone(),
                Rc::new(Checkpoints::open(repo, self.settings.keep_checkpoints).await?),
            );
        }
        Ok(known[&repo.store].clone())
    }
}
