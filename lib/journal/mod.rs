//! The journal: Ralph's only state, and its only channel between processes.
//!
//! Events are rows in SQLite, and [`State`] is a fold over them. That state is cached every so
//! often, so that no reader goes through a whole history.

mod file;
pub mod lock;

use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::Utc;
use rusqlite::{Connection, OptionalExtension, Params, params};

use crate::policy::Time;
use crate::policy::event::{Event, RUN, Record};
use crate::policy::masking::Mask;
use crate::policy::state::State;

/// Names the code that folds events. A cached state serves only the code that made it, so the
/// number must rise whenever `State` or its fold changes.
const FOLD: &str = concat!(env!("CARGO_PKG_VERSION"), "/9");
/// The state is cached again after this many events.
const CACHE_EVERY: i64 = 64;

/// Is told of each event as it is folded, with the state that follows from it.
pub type Seen<'a> = &'a mut dyn FnMut(&Record, &State);

pub struct Journal {
    db: Connection,
    path: PathBuf,
    /// The number of the last event that the cached state holds.
    cached_up_to: i64,
    pub state: State,
    /// Masks the secrets in the events that this process appends.
    pub(crate) mask: Option<Mask>,
}

impl Journal {
    /// Opens the journal in `store`, and creates it if need be.
    pub fn open(store: &Path) -> Result<Self> {
        Self::load(store).map_err(|error| file::explained(error, &file::path_in(store)))
    }

    /// Opens the journal only if there is one, so that a reader leaves no trace in a new project.
    pub fn existing(store: &Path) -> Result<Option<Self>> {
        if !file::path_in(store).exists() {
            return Ok(None);
        }
        Self::open(store).map(Some)
    }

    /// Opens the journal for the holder of the run's lock, and upgrades an older format. A damaged
    /// journal is set aside for a new one; the second value then says where it went.
    pub(crate) fn open_for_a_run(store: &Path) -> Result<(Self, Option<PathBuf>)> {
        let opened = Self::load(store).and_then(|mut journal| {
            file::check_integrity(&journal.db)?;
            journal.upgrade()?;
            Ok(journal)
        });
        match opened {
            Ok(journal) => Ok((journal, None)),
            Err(error) if file::is_damage(&error) => {
                let damaged = file::set_aside(store)?;
                Ok((Self::open(store)?, Some(damaged)))
            }
            Err(error) => Err(file::explained(error, &file::path_in(store))),
        }
    }

    /// Copies the journal in `store`, if there is one, into the folder `to`.
    pub(crate) fn copy(store: &Path, to: &Path) -> Result<()> {
        if let Some(journal) = Self::existing(store)? {
            let copy = file::path_in(to);
            let sql = "VACUUM INTO ?";
            journal.db.execute(sql, [copy.to_string_lossy()])?;
        }
        Ok(())
    }

    fn load(store: &Path) -> Result<Self> {
        let db = file::connect(store)?;
        let sql = "SELECT state FROM cache WHERE fold = ?";
        let cached: Option<String> = db.query_row(sql, [FOLD], |row| row.get(0)).optional()?;
        // A cache that cannot be read costs only time.
        let state = cached.and_then(|json| serde_json::from_str(&json).ok());
        let state: State = state.unwrap_or_default();
        let mut journal = Self {
            db,
            path: file::path_in(store),
            cached_up_to: state.seq,
            state,
            mask: None,
        };
        journal.fold_new_events(&mut |_, _| {})?;
        Ok(journal)
    }

    /// Marks an older journal as of this format, so that the release that wrote it refuses it.
    fn upgrade(&mut self) -> Result<()> {
        if file::format_of(&self.db)? == file::FORMAT {
            return Ok(());
        }
        let format = file::FORMAT;
        self.in_transaction(|journal| {
            file::set_format(&journal.db)?;
            journal.insert(RUN, &Event::Upgraded { format })
        })?;
        self.fold_new_events(&mut |_, _| {})
    }

    /// Takes in what other processes have appended.
    pub fn catch_up(&mut self, seen: Seen) -> Result<()> {
        let folded = self.fold_new_events(seen);
        folded.map_err(|error| file::explained(error, &self.path))
    }

    fn fold_new_events(&mut self, seen: Seen) -> Result<()> {
        let after = [self.state.seq];
        read_events(&self.db, "seq > ?", after, |record| {
            self.state.apply(&record);
            seen(&record, &self.state);
        })
    }

    pub fn append(&mut self, job: &str, event: Event, seen: Seen) -> Result<()> {
        self.decide(job, seen, |_| vec![event])
    }

    /// Appends the events that `decide` makes of the very latest state, all or none of them. No
    /// other process can append anything in between.
    pub(crate) fn decide(
        &mut self,
        job: &str,
        seen: Seen,
        decide: impl FnOnce(&State) -> Vec<Event>,
    ) -> Result<()> {
        let written = self.in_transaction(|journal| {
            journal.fold_new_events(seen)?;
            journal.refresh_cache()?;
            for event in decide(&journal.state) {
                journal.insert(job, &event)?;
            }
            Ok(())
        });
        written.map_err(|error| file::explained(error, &self.path))?;
        self.catch_up(seen)
    }

    fn in_transaction(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.db.execute_batch("BEGIN IMMEDIATE")?;
        let written = write(self).and_then(|()| Ok(self.db.execute_batch("COMMIT")?));
        // After some errors, SQLite has rolled back by itself.
        if written.is_err() && !self.db.is_autocommit() {
            let _ = self.db.execute_batch("ROLLBACK");
        }
        written
    }

    fn refresh_cache(&mut self) -> Result<()> {
        if self.state.seq - self.cached_up_to >= CACHE_EVERY {
            let state = serde_json::to_string(&self.state)?;
            let sql = "REPLACE INTO cache VALUES (1, ?, ?)";
            self.db.execute(sql, [FOLD, &state])?;
            self.cached_up_to = self.state.seq;
        }
        Ok(())
    }

    fn insert(&self, job: &str, event: &Event) -> Result<()> {
        let at = Utc::now().timestamp_micros();
        let run = self.state.run_of(event);
        let mut data = serde_json::to_value(event)?;
        if let Some(mask) = &self.mask {
            mask.over_an_event(&mut data);
        }
        let row = params![at, run, job, data["event"].as_str(), data.to_string()];
        let sql = "INSERT INTO events (at, run, job, kind, data) VALUES (?, ?, ?, ?, ?)";
        self.db.prepare_cached(sql)?.execute(row)?;
        Ok(())
    }

    /// Visits the events of these kinds in order, from the run `from` on.
    pub fn visit(&self, kinds: &[&str], from: i64, visit: impl FnMut(Record)) -> Result<()> {
        let condition = "kind IN (SELECT value FROM json_each(?)) AND run >= ?";
        let values = params![serde_json::to_string(kinds)?, from];
        let visited = read_events(&self.db, condition, values, visit);
        visited.map_err(|error| file::explained(error, &self.path))
    }

    /// Returns the last `most` events, in order.
    pub fn latest(&self, most: i64) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        let range = [self.state.seq - most, self.state.seq];
        let keep = |record| records.push(record);
        let read = read_events(&self.db, "seq > ? AND seq <= ?", range, keep);
        read.map_err(|error| file::explained(error, &self.path))?;
        Ok(records)
    }

    /// Returns the latest run that made a call, or else the latest run.
    pub fn last_working_run(&self) -> Result<i64> {
        let sql = "SELECT max(run) FROM events WHERE kind = 'call_started'";
        let run: Option<i64> = self.db.query_row(sql, [], |row| row.get(0))?;
        Ok(run.unwrap_or(self.state.run.id))
    }
}

/// Visits the events for which an SQL condition holds, in order.
fn read_events(
    db: &Connection,
    condition: &str,
    values: impl Params,
    mut visit: impl FnMut(Record),
) -> Result<()> {
    let sql = format!("SELECT seq, at, run, job, data FROM events WHERE {condition} ORDER BY seq");
    let mut query = db.prepare_cached(&sql)?;
    let mut rows = query.query(values)?;
    while let Some(row) = rows.next()? {
        let microseconds = row.get(1)?;
        let data: String = row.get(4)?;
        visit(Record {
            seq: row.get(0)?,
            at: Time::from_timestamp_micros(microseconds).unwrap_or_default(),
            run: row.get(2)?,
            job: row.get(3)?,
            event: serde_json::from_str(&data)?,
        });
    }
    Ok(())
}
