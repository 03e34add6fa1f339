//! The journal: Ralph's only state, and its only channel between processes. Events are rows in SQLite; [`State`] is
//! a fold over them, cached every so often so that no reader goes through a whole history.

pub mod lines;
pub mod lock;
pub mod status;
pub mod views;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use chrono::Utc;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, params};

use crate::error::problem;
use crate::policy::Time;
use crate::policy::event::{Event, Record};
use crate::policy::state::State;

/// The format of the events. A release that adds or changes one raises this, and migrates older journals.
const VERSION: i64 = 1;
/// A cached state serves only the code that folded it; any other folds the events again.
const FOLD: &str = concat!(env!("CARGO_PKG_VERSION"), "/1");
const CACHE_EVERY: i64 = 64;

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS events (
        seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, run INTEGER NOT NULL, job TEXT NOT NULL, kind TEXT NOT NULL, data TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS events_by_kind ON events (kind, run);
    CREATE TABLE IF NOT EXISTS cache (id INTEGER PRIMARY KEY, fold TEXT NOT NULL, state TEXT NOT NULL);";

/// Is told of each event as it is folded, with the state that follows from it.
pub type Seen<'a> = &'a mut dyn FnMut(&Record, &State);

pub struct Journal {
    db: Connection,
    path: PathBuf,
    cached: i64,
    pub state: State,
}

fn path_in(store: &Path) -> PathBuf {
    store.join("journal.db")
}

fn is_damage(error: &anyhow::Error) -> bool {
    match error.downcast_ref::<rusqlite::Error>() {
        Some(rusqlite::Error::SqliteFailure(error, _)) => {
            matches!(
                error.code,
                ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase
            )
        }
        other => other.is_some() || error.is::<serde_json::Error>(),
    }
}

/// Names the journal in an error, with the remedy if it is damaged.
fn explained(error: anyhow::Error, path: &Path) -> anyhow::Error {
    match is_damage(&error) {
        true => problem(
            format!("the journal {} is damaged: {error}", path.display()),
            "run `ralph`: it keeps the damaged file beside a new journal, and carries on from the project's files",
        ),
        false if error.is::<rusqlite::Error>() => {
            anyhow::anyhow!("cannot use the journal {}: {error}", path.display())
        }
        false => error,
    }
}

impl Journal {
    /// Opens the journal in `store`, creating it if need be.
    pub fn open(store: &Path) -> Result<Self> {
        Self::load(store).map_err(|error| explained(error, &path_in(store)))
    }

    /// For readers, who leave no trace in a project that has never run.
    pub fn existing(store: &Path) -> Result<Option<Self>> {
        path_in(store)
            .exists()
            .then(|| Self::open(store))
            .transpose()
    }

    /// Copies the journal in `store`, if there is one, into the folder `to`.
    pub fn copy(store: &Path, to: &Path) -> Result<()> {
        let Some(journal) = Self::existing(store)? else {
            return Ok(());
        };
        Ok(journal
            .db
            .execute("VACUUM INTO ?", [path_in(to).to_string_lossy()])
            .map(drop)?)
    }

    /// For the holder of the lock: a damaged journal is set aside. Also returns where it went.
    pub fn open_or_replace(store: &Path) -> Result<(Self, Option<PathBuf>)> {
        let path = path_in(store);
        let sound = Self::load(store).and_then(|journal| {
            let verdict: String = journal
                .db
                .query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
            Ok((verdict == "ok").then_some(journal))
        });
        match sound {
            Ok(Some(journal)) => return Ok((journal, None)),
            Err(error) if !is_damage(&error) => return Err(explained(error, &path)),
            _ => {}
        }
        let aside = format!("damaged-{}.db", Utc::now().format("%Y%m%d-%H%M%S"));
        for suffix in ["-wal", "-shm", ""] {
            let part = path.with_extension(format!("db{suffix}"));
            if part.exists() {
                crate::files::rename(&part, &path.with_extension(format!("{aside}{suffix}")))?;
            }
        }
        Ok((Self::open(store)?, Some(path.with_extension(aside))))
    }

    fn load(store: &Path) -> Result<Self> {
        std::fs::create_dir_all(store)
            .with_context(|| format!("cannot create {}", store.display()))?;
        let path = path_in(store);
        if !path.exists() {
            create(&path)?;
        }
        let db = Connection::open(&path)?;
        db.busy_timeout(Duration::from_secs(20))?;
        match db.query_row("PRAGMA user_version", [], |row| row.get(0))? {
            VERSION => {}
            ..VERSION => return Err(rusqlite::Error::InvalidQuery).context("it is empty"),
            newer => {
                let cause = format!(
                    "the journal {} has format {newer}, from a newer Ralph; this one reads format {VERSION}",
                    path.display()
                );
                return Err(problem(
                    cause,
                    "upgrade Ralph; the journal has not been touched",
                ));
            }
        }
        // With WAL this loses nothing when a process dies, and at worst the last events when the power fails.
        db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -512")?;
        let cached: Option<String> = db
            .query_row("SELECT state FROM cache WHERE fold = ?", [FOLD], |row| {
                row.get(0)
            })
            .optional()?;
        let state: State = cached
            .and_then(|state| serde_json::from_str(&state).ok())
            .unwrap_or_default();
        let mut journal = Self {
            db,
            path,
            cached: state.seq,
            state,
        };
        journal.fold_new(&mut |_, _| {})?;
        Ok(journal)
    }

    /// Takes in what other processes have appended.
    pub fn catch_up(&mut self, seen: Seen) -> Result<()> {
        self.fold_new(seen)
            .map_err(|error| explained(error, &self.path))
    }

    fn fold_new(&mut self, seen: Seen) -> Result<()> {
        let state = &mut self.state;
        each(
            &self.db,
            "WHERE seq > ? ORDER BY seq",
            [state.seq],
            |record| {
                state.apply(&record);
                seen(&record, state);
            },
        )
    }

    pub fn append(&mut self, job: &str, event: Event, seen: Seen) -> Result<()> {
        self.decide(job, seen, |_| vec![event])
    }

    /// Appends what `decide` makes of the very latest state. No other process can come between the two.
    pub fn decide(
        &mut self,
        job: &str,
        seen: Seen,
        decide: impl FnOnce(&State) -> Vec<Event>,
    ) -> Result<()> {
        let written = self.write(job, seen, decide);
        if !self.db.is_autocommit() {
            let _ = self.db.execute_batch("ROLLBACK");
        }
        written.map_err(|error| explained(error, &self.path))?;
        self.catch_up(seen)
    }

    fn write(
        &mut self,
        job: &str,
        seen: Seen,
        decide: impl FnOnce(&State) -> Vec<Event>,
    ) -> Result<()> {
        self.db.execute_batch("BEGIN IMMEDIATE")?;
        self.fold_new(seen)?;
        if self.state.seq - self.cached >= CACHE_EVERY {
            self.db.execute(
                "REPLACE INTO cache VALUES (1, ?, ?)",
                [FOLD, &serde_json::to_string(&self.state)?],
            )?;
            self.cached = self.state.seq;
        }
        for event in decide(&self.state) {
            let run = self.state.run.id
                + i64::from(matches!(&event, Event::RunStarted(start) if !start.continued));
            let data = serde_json::to_value(&event)?;
            let row = params![
                Utc::now().timestamp_micros(),
                run,
                job,
                data["event"].as_str(),
                data.to_string()
            ];
            self.db
                .prepare_cached(
                    "INSERT INTO events (at, run, job, kind, data) VALUES (?, ?, ?, ?, ?)",
                )?
                .execute(row)?;
        }
        Ok(self.db.execute_batch("COMMIT")?)
    }

    /// Visits the events of these kinds, from run `from` on, in order.
    pub fn visit(&self, kinds: &[&str], from: i64, visit: impl FnMut(Record)) -> Result<()> {
        let filter = "WHERE kind IN (SELECT value FROM json_each(?)) AND run >= ? ORDER BY seq";
        each(
            &self.db,
            filter,
            params![serde_json::to_string(kinds)?, from],
            visit,
        )
        .map_err(|error| explained(error, &self.path))
    }

    /// The last `most` events, in order.
    pub fn latest(&self, most: i64) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        let range = [self.state.seq - most, self.state.seq];
        each(
            &self.db,
            "WHERE seq > ? AND seq <= ? ORDER BY seq",
            range,
            |record| records.push(record),
        )
        .map_err(|error| explained(error, &self.path))?;
        Ok(records)
    }

    /// The latest run that made a call, or else the latest.
    pub fn last_working_run(&self) -> Result<i64> {
        let run: Option<i64> = self.db.query_row(
            "SELECT max(run) FROM events WHERE kind = 'call_started'",
            [],
            |row| row.get(0),
        )?;
        Ok(run.unwrap_or(self.state.run.id))
    }
}

/// The file appears whole or not at all, so a second process never meets half a journal.
fn create(path: &Path) -> Result<()> {
    let draft =
        tempfile::NamedTempFile::new_in(path.parent().context("the journal has no folder")?)?
            .into_temp_path();
    let db = Connection::open(&draft)?;
    db.execute_batch(&format!(
        "PRAGMA synchronous = OFF; {SCHEMA} PRAGMA user_version = {VERSION}; PRAGMA journal_mode = WAL;"
    ))?;
    drop(db);
    match draft.persist_noclobber(path) {
        Err(lost) if lost.error.kind() != std::io::ErrorKind::AlreadyExists => {
            Err(lost.error).context("cannot create the journal")
        }
        _ => Ok(()),
    }
}

fn each(
    db: &Connection,
    filter: &str,
    values: impl Params,
    mut visit: impl FnMut(Record),
) -> Result<()> {
    let mut query = db.prepare_cached(&format!(
        "SELECT seq, at, run, job, data FROM events {filter}"
    ))?;
    let mut rows = query.query(values)?;
    while let Some(row) = rows.next()? {
        let at = Time::from_timestamp_micros(row.get(1)?).unwrap_or_default();
        let event = serde_json::from_str(&row.get::<_, String>(4)?)?;
        visit(Record {
            seq: row.get(0)?,
            at,
            run: row.get(2)?,
            job: row.get(3)?,
            event,
        });
    }
    Ok(())
}
