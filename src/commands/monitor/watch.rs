//! Keeps what the monitor knows of a project up to date, reading only what has changed.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use ralph::files;
use ralph::journal::Journal;
use ralph::policy::state::State;
use ralph::project::Project;
use ralph::project::layout::QUEUE;

use crate::commands::inspect::{
    is_proof_out_of_date, layout_of_the_work, read_project_files, run_lock,
};
use crate::view::files::Views;
use crate::view::monitor::{Feed, Pane, Screen, Snapshot};
use crate::view::status::{ProjectFiles, RunLock, Status};

/// Until there is a journal the folder may yet become a project, so it is examined this often.
const SEARCH_INTERVAL: Duration = Duration::from_secs(2);
/// How often the files of a finished run are held against its proof, which takes a snapshot.
const PROOF_INTERVAL: Duration = Duration::from_secs(10);
/// How many bytes are read from the end of a live log.
const LIVE_OUTPUT_BYTES: u64 = 64 << 10;

/// When the plan and the queue were last changed. A missing file has no time.
type ModifiedTimes = [Option<SystemTime>; 2];

/// Follows a project's journal, its lock and its files.
pub(super) struct Watch {
    /// The folder that the monitor was started in.
    folder: PathBuf,
    project: Project,
    searched_at: Instant,

    journal: Option<Journal>,
    journal_error: Option<String>,
    /// The state of a project that has no journal.
    empty_state: State,
    feed: Feed,
    lock: RunLock,

    files: ProjectFiles,
    /// The times that the files had when they were read. With `None`, they are read again.
    files_modified: Option<ModifiedTimes>,
    proof_checked_at: Instant,
}

impl Watch {
    /// Starts to watch the project that `folder` is in.
    pub(super) async fn open(folder: PathBuf) -> Result<Self> {
        let project = Project::find(&folder).await?;
        let mut watch = Self {
            folder,
            project,
            searched_at: Instant::now(),
            journal: None,
            journal_error: None,
            empty_state: State::default(),
            feed: Feed::default(),
            lock: RunLock::Free,
            files: ProjectFiles::default(),
            files_modified: None,
            proof_checked_at: Instant::now(),
        };
        watch.refresh().await;
        Ok(watch)
    }

    pub(super) fn project(&self) -> &Project {
        &self.project
    }

    pub(super) fn state(&self) -> &State {
        match &self.journal {
            Some(journal) => &journal.state,
            None => &self.empty_state,
        }
    }

    /// Returns all that is needed to draw a screen.
    pub(super) fn snapshot(&self, screen: &Screen) -> Snapshot<'_> {
        let state = self.state();
        let mut live_output = String::new();
        if let Pane::Live(_) = screen.pane {
            let log = Views::of(&self.project).live_log(state, screen.followed_job(state));
            live_output = files::tail(&log, LIVE_OUTPUT_BYTES);
        }
        Snapshot {
            project_name: self.project.name(),
            state,
            status: Status::with_files(state, self.lock, &self.files),
            files: &self.files,
            feed: &self.feed,
            journal_error: self.journal_error.as_deref(),
            live_output,
        }
    }

    /// Reads what is new, and returns whether there was anything.
    pub(super) async fn refresh(&mut self) -> bool {
        if self.journal.is_none() && self.searched_at.elapsed() >= SEARCH_INTERVAL {
            self.search_again().await;
        }
        let run_changed = self.refresh_run();
        let files_changed = self.refresh_files();
        let is_due = self.proof_checked_at.elapsed() >= PROOF_INTERVAL;
        let has_news = run_changed || files_changed;
        let proof_changed = (has_news || is_due) && self.refresh_proof().await;
        has_news || proof_changed
    }

    /// Holds the files against the latest proof, and returns whether the answer has changed.
    async fn refresh_proof(&mut self) -> bool {
        self.proof_checked_at = Instant::now();
        let is_out_of_date = is_proof_out_of_date(&self.project, &self.files, self.state()).await;
        std::mem::replace(&mut self.files.outdate_the_proof, is_out_of_date) != is_out_of_date
    }

    async fn search_again(&mut self) {
        self.searched_at = Instant::now();
        if let Ok(project) = Project::find(&self.folder).await {
            self.project = project;
            self.files_modified = None;
        }
    }

    /// Reads the lock and the journal, and returns whether either has changed.
    fn refresh_run(&mut self) -> bool {
        let old_seq = self.state().seq;
        let old_lock = self.lock;

        // The lock is read first, so that a run that ends meanwhile is not taken for dead.
        self.lock = run_lock(&self.project);
        // A run that has just taken the lock may have replaced a damaged journal.
        if old_lock == RunLock::Free && self.lock == RunLock::Held {
            self.journal = None;
        }
        self.journal_error = self.read_journal().err().map(|error| format!("{error:#}"));

        // New events may be those of a run that started after the lock was read.
        let has_new_events = self.state().seq != old_seq;
        if has_new_events && self.lock == RunLock::Free {
            self.lock = run_lock(&self.project);
        }
        has_new_events || self.lock != old_lock
    }

    /// Reads the journal's new events. After an error, the next call opens the journal afresh.
    fn read_journal(&mut self) -> Result<()> {
        if let Some(mut journal) = self.journal.take() {
            journal.catch_up(&mut |record, state| self.feed.add(record, state))?;
            self.journal = Some(journal);
        } else if let Some(journal) = Journal::existing(&self.project.repo.store)? {
            self.feed = Feed::default();
            for record in journal.latest(Feed::CAPACITY as i64)? {
                self.feed.add(&record, &journal.state);
            }
            self.journal = Some(journal);
        }
        Ok(())
    }

    /// Reads the project's files if the plan or the queue has changed, and returns whether it has.
    fn refresh_files(&mut self) -> bool {
        let modified = Some(self.modified_times());
        if modified == self.files_modified {
            return false;
        }
        self.files_modified = modified;
        self.files = read_project_files(&self.project, self.state());
        true
    }

    fn modified_times(&self) -> ModifiedTimes {
        let layout = layout_of_the_work(&self.project, self.state());
        let queue = self.project.layout.root.join(QUEUE);
        let plan = layout.plan_or_own(self.state().run.start.plan_file.as_deref());
        let paths = [layout.root.join(plan), queue];
        paths.map(|path| path.metadata().ok()?.modified().ok())
    }
}
