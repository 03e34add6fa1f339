//! What the monitor knows, kept up to date at little cost.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use crate::view::lines::{self, Line, Tone};
use crate::view::status::Status;
use anyhow::Result;
use ralph::journal::{Journal, lock};
use ralph::policy::Time;
use ralph::policy::event::Record;
use ralph::policy::state::State;
use ralph::project::Project;
use ralph::project::layout::QUEUE;

use crate::commands::status::Files;

const FEED: usize = 500;
/// Until there is a journal, the folder may yet become a project or a repository.
const SEARCH_EVERY: Duration = Duration::from_secs(2);

pub struct Watch {
    folder: PathBuf,
    pub project: Project,
    pub files: Files,
    pub feed: VecDeque<(Time, Line)>,
    /// Why the journal cannot be read.
    pub trouble: Option<String>,
    journal: Option<Journal>,
    blank: State,
    alive: bool,
    /// The plan and the queue, with when each had last changed.
    watched: Vec<(PathBuf, Option<SystemTime>)>,
    searched: Instant,
}

fn add(feed: &mut VecDeque<(Time, Line)>, record: &Record, state: &State) {
    feed.extend(
        lines::in_run(record, state)
            .filter(|line| line.tone != Tone::Detail || line.label == "Tool")
            .map(|line| (record.at, line)),
    );
    feed.drain(..feed.len().saturating_sub(FEED));
}

fn changed_at(path: &std::path::Path) -> Option<SystemTime> {
    path.metadata().and_then(|meta| meta.modified()).ok()
}

impl Watch {
    pub async fn open(folder: PathBuf) -> Result<Self> {
        let (project, (files, feed, trouble, journal, blank, alive, watched)) =
            (Project::find(&folder).await?, Default::default());
        let mut watch = Self {
            folder,
            project,
            files,
            feed,
            trouble,
            journal,
            blank,
            alive,
            watched,
            searched: Instant::now(),
        };
        watch.refresh().await;
        Ok(watch)
    }

    pub fn state(&self) -> &State {
        self.journal
            .as_ref()
            .map_or(&self.blank, |journal| &journal.state)
    }

    pub fn status(&self) -> Status {
        self.files.status(self.state(), self.alive)
    }

    /// Returns whether anything has changed.
    pub async fn refresh(&mut self) -> bool {
        if self.journal.is_none() && self.searched.elapsed() >= SEARCH_EVERY {
            self.searched = Instant::now();
            if let Ok(project) = Project::find(&self.folder).await {
                (self.project, self.watched) = (project, Vec::new());
            }
        }
        let (before, was_alive) = (
            (self.state().seq, self.alive),
            lock::is_running(&self.project.repo.store),
        );
        // A run that has just taken the lock may have replaced a damaged journal.
        if was_alive && !self.alive {
            self.journal = None;
        }
        self.trouble = self.read_journal().err().map(|error| format!("{error:#}"));
        self.alive = was_alive
            || (self.state().seq != before.0 && lock::is_running(&self.project.repo.store));
        let files_changed = self.watched.is_empty()
            || self
                .watched
                .iter()
                .any(|(path, then)| changed_at(path) != *then);
        if files_changed {
            let paths = [self.project.layout.plan().as_str(), QUEUE]
                .map(|name| self.project.layout.root.join(name));
            self.watched = paths.map(|path| (path.clone(), changed_at(&path))).into();
            self.files = Files::read(&self.project);
        }
        files_changed || before != (self.state().seq, self.alive)
    }

    fn read_journal(&mut self) -> Result<()> {
        let feed = &mut self.feed;
        if let Some(mut journal) = self.journal.take() {
            journal.catch_up(&mut |record, state| add(feed, record, state))?;
            self.journal = Some(journal);
        } else if let Some(journal) = Journal::existing(&self.project.repo.store)? {
            feed.clear();
            journal
                .latest(FEED as i64)?
                .iter()
                .for_each(|record| add(feed, record, &journal.state));
            self.journal = Some(journal);
        }
        Ok(())
    }
}
