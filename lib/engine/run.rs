//! What the jobs of one run share.

use std::cell::{Ref, RefCell};
use std::collections::{HashMap, HashSet};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use chrono::{Local, NaiveTime, Utc};
use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::OnceCell;

use super::checks::Company;
use super::head::HeadWatch;
use super::hold::Hold;
use super::logs::Logs;
use crate::error;
use crate::exec::process::TOKEN;
use crate::exec::stop;
use crate::journal::lock::Lock;
use crate::landing::Landing;
use crate::landing::pull_request::Desk;
use crate::policy::budget::Caps;
use crate::policy::conclusion::Halt;
use crate::policy::event::{Event, Mode, RUN, RunStart};
use crate::policy::quota::QuotaRules;
use crate::policy::state::State;
use crate::policy::wait::{Wait, WaitKind};
use crate::policy::{Time, between, reset};
use crate::project::Project;
use crate::project::settings::Settings;
use crate::recorder::{Listener, Recorder};
use crate::source::Source;
use crate::wording::Notice;
use crate::worker::{self, Worker};
use crate::workspace::checkpoints::Checkpoints;
use crate::workspace::git::{Repo, state_folder};
use crate::workspace::secrets;

const SCRATCH: &str = "scratch";
/// Timers stand still while a laptop sleeps, so even a long wait looks at the clock this often.
const LONGEST_REST: Duration = Duration::from_secs(5);

/// A run, with where its tasks come from and where their work goes.
#[derive(Clone)]
pub(super) struct Engine {
    pub run: Rc<Run>,
    pub source: Rc<dyn Source>,
    pub landing: Rc<dyn Landing>,
}

/// A worker that is opened by the first job that needs it, while others that need it wait.
type SharedWorker = Rc<OnceCell<Rc<dyn Worker>>>;

pub(super) struct Run {
    pub project: Project,
    pub settings: Settings,
    /// The folder of the run's journal.
    pub store: PathBuf,
    /// The folder of files such as `status.json`.
    pub output_folder: PathBuf,
    pub recorder: Rc<Recorder>,
    pub logs: Logs,
    pub company: Company,
    pub head: HeadWatch,
    /// Where the work of its own branch is handed in, if it is to end in a pull request.
    pub desk: RefCell<Option<Rc<Desk>>>,
    /// Where the earlier journal was put, if it was damaged.
    damaged_journal: Option<PathBuf>,
    pace: DefaultDirectRateLimiter,
    workers: RefCell<HashMap<String, SharedWorker>>,
    /// The warnings that have been given, each with its job.
    warned: RefCell<HashSet<(String, String)>>,
    checkpoints: OnceCell<Rc<Checkpoints>>,
    /// The run's lock. It is `None` for a journal that no other process knows of.
    pub lock: Option<Lock>,
}

impl Run {
    pub fn new(
        mut hold: Hold,
        project: Project,
        settings: Settings,
        listener: Rc<dyn Listener>,
    ) -> Rc<Self> {
        stop::listen();
        // A run that was killed has left its temporary files.
        let _ = std::fs::remove_dir_all(scratch_of(&hold.store));
        hold.journal.mask = Some(secrets::of_project(&project.repo));
        listener.open(&hold.output_folder);
        Rc::new(Self {
            store: hold.store,
            recorder: Rc::new(Recorder::new(hold.journal, listener)),
            logs: Logs::new(hold.output_folder.join("logs"), settings.keep_logs_mb),
            output_folder: hold.output_folder,
            company: Company::default(),
            head: HeadWatch::of(&project.repo),
            desk: RefCell::default(),
            damaged_journal: hold.damaged,
            pace: pace(&settings),
            workers: RefCell::default(),
            warned: RefCell::default(),
            checkpoints: OnceCell::new(),
            lock: hold.lock,
            project,
            settings,
        })
    }

    pub fn state(&self) -> Ref<'_, State> {
        self.recorder.state()
    }

    /// Returns the folder for the temporary files of its jobs.
    pub fn scratch(&self) -> PathBuf {
        scratch_of(&self.store)
    }

    /// Records the run's start, and the warnings that have come up so far. Returns that event.
    pub fn record_start(&self, source: &dyn Source, landing: &dyn Landing) -> Result<Event> {
        let settings = &self.settings;
        let (mode, plan) = source.outline();
        let start = Event::RunStarted(RunStart {
            pid: std::process::id(),
            token: TOKEN.clone(),
            continued: self.state().run.is_open(),
            mode,
            project: self.project.name(),
            worker: worker::chosen(settings).to_owned(),
            model: settings.model.clone(),
            verify: settings.verify.clone(),
            proof: settings.proof,
            sandbox: settings.sandbox,
            branch: landing.own_branch().map(str::to_owned),
            plan_file: settings.plan.clone(),
            plan,
            caps: self.caps(mode),
            rate: settings.rate(),
            quota: QuotaRules {
                max_share: settings.max_quota,
                fresh_by: settings.fresh_by.and_then(next_time),
                allows_overage: settings.overage,
            },
            answer_timeout_secs: settings.answer_timeout.map(|time| time.as_secs_f64()),
        });
        self.recorder.record(RUN, start.clone())?;

        let warnings = settings.warnings.iter().cloned().map(Notice::PassedOn);
        let damage = self.damaged_journal.clone().map(Notice::JournalSetAside);
        for notice in warnings.chain(damage) {
            self.recorder.notice(RUN, &notice)?;
        }
        Ok(start)
    }

    /// Returns the caps that are asked for, and for the rest those of a run that has died.
    fn caps(&self, mode: Mode) -> Caps {
        let settings = &self.settings;
        let runtime = Some(settings.max_runtime.as_secs_f64());
        let mut caps = settings.caps();
        if settings.given.contains_key("max_runtime") {
            caps.max_runtime_secs = runtime;
        }
        caps.until = settings.until.and_then(next_time);
        let last_run = &self.state().run;
        if last_run.is_open() {
            caps = caps.or(last_run.start.caps);
        }
        // A server is meant to stay up, so it has no cap on time by default.
        if mode != Mode::Bus {
            caps.max_runtime_secs = caps.max_runtime_secs.or(runtime);
        }
        caps
    }

    /// Takes in what has happened outside this process.
    ///
    /// A request to stop at once may come as a signal or through the journal. The core reads only
    /// the journal, and running programs are ended by the count of signals, so each gets the
    /// other's.
    pub fn catch_up(&self) {
        self.recorder.catch_up();
        let in_journal = self.state().run.urgent_stops;
        let by_signal = stop::requests();
        for _ in in_journal..by_signal {
            // If this cannot be written, the run's next step fails and so ends it.
            let _ = self.recorder.record(RUN, Event::StopAsked { now: true });
        }
        for _ in by_signal..in_journal {
            stop::request();
        }
    }

    /// Returns for how long nothing can happen without an event, if the whole run is in a long wait.
    pub fn rest(&self) -> Option<Duration> {
        let left = between(Utc::now(), self.state().run.waiting()?.until);
        (left > LONGEST_REST).then_some(LONGEST_REST)
    }

    /// Uses up one start of a call, or returns how long to wait if `burst` leaves none.
    pub fn take_a_start(&self, state: &State) -> Result<(), Wait> {
        // Pacing goes by the hourly limit, so it is set aside with that.
        let is_waived = |kind| state.run.is_waived(kind, Utc::now());
        if is_waived(WaitKind::Pacing) || is_waived(WaitKind::HourlyLimit) {
            return Ok(());
        }
        self.pace.check().map_err(|not_yet| Wait {
            until: Utc::now() + not_yet.wait_time_from(self.pace.clock().now()),
            reason: WaitKind::Pacing,
        })
    }

    /// Returns the worker that `settings` choose. Each is asked once a run what it supports.
    pub async fn worker(&self, settings: &Settings) -> Result<Rc<dyn Worker>> {
        let root = &self.project.layout.root;
        let identity = worker::identity(settings, root);
        let shared = self
            .workers
            .borrow_mut()
            .entry(identity)
            .or_default()
            .clone();
        let worker = shared
            .get_or_try_init(|| worker::open(settings, root))
            .await?;
        worker::check_abilities(&**worker, settings)?;
        Ok(worker.clone())
    }

    /// Gives a warning, unless this run has given it for that job already.
    pub fn warn_once(&self, job: &str, notice: &Notice) -> Result<()> {
        let text = self.recorder.wording().notice(notice);
        if self.warned.borrow_mut().insert((job.to_owned(), text)) {
            self.recorder.notice(job, notice)?;
        }
        Ok(())
    }

    /// Returns a project's checkpoints. The jobs of a run share them, so that no two take the same
    /// number. A server reads them anew for each job, since another may have added to them.
    pub async fn checkpoints(&self, repo: &Repo) -> Result<Rc<Checkpoints>> {
        let keep = self.settings.keep_checkpoints;
        let open = async || Checkpoints::open(repo, keep).await.map(Rc::new);
        if self.state().run.start.mode == Mode::Bus {
            return open().await;
        }
        self.checkpoints.get_or_try_init(open).await.cloned()
    }
}

/// Returns when the local clock next shows a time.
fn next_time(time: NaiveTime) -> Option<Time> {
    reset::next(time, Utc::now(), &Local, |_| true)
}

/// Paths in this folder go into command lines and variables, so it must have a name that is text.
fn scratch_of(store: &Path) -> PathBuf {
    let elsewhere = store.to_str().is_none().then(|| state_folder(store));
    elsewhere
        .flatten()
        .unwrap_or(store.to_owned())
        .join(SCRATCH)
}

/// Returns what an error means. After a request to stop, it only shows that something was cut off.
pub(super) fn halt_for(error: &anyhow::Error) -> Halt {
    if stop::requests() > 0 {
        Halt::Stopped
    } else {
        Halt::Error(error::to_fault(error))
    }
}

/// `governor` spreads the starts of calls. The hourly limit itself is kept by the journal.
fn pace(settings: &Settings) -> DefaultDirectRateLimiter {
    let at_least_one = |number: u32| NonZeroU32::new(number).unwrap_or(NonZeroU32::MIN);
    let burst = settings.burst.unwrap_or(settings.calls_per_hour);
    let quota = Quota::per_hour(at_least_one(settings.calls_per_hour));
    RateLimiter::direct(quota.allow_burst(at_least_one(burst)))
}
