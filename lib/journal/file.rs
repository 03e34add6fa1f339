//! The journal's SQLite file: its tables, its format, and what to do when it is damaged.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use chrono::Utc;
use rusqlite::{Connection, ErrorCode};

use crate::error::problem;
use crate::{files, folders};

/// The format that this release writes. It rises whenever an event is added or changes its meaning.
///
/// Format 2 has all the tables and events of format 1, and more events. So a journal of format 1
/// is read as it is, and is upgraded by the first run that writes to it.
pub(super) const FORMAT: i64 = 2;

/// How long a write waits for another process's.
const BUSY_TIMEOUT: Duration = Duration::from_secs(20);

const TABLES: &str = "
    CREATE TABLE events (
        seq INTEGER PRIMARY KEY,
        at INTEGER NOT NULL,
        run INTEGER NOT NULL,
        job TEXT NOT NULL,
        kind TEXT NOT NULL,
        data TEXT NOT NULL
    );
    CREATE INDEX events_by_kind ON events (kind, run);
    CREATE TABLE cache (id INTEGER PRIMARY KEY, fold TEXT NOT NULL, state TEXT NOT NULL);
";

/// The error for a file that SQLite can open, but that is no whole journal.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Damaged(&'static str);

pub(super) fn path_in(store: &Path) -> PathBuf {
    store.join("journal.db")
}

/// Opens the journal in `store`, which is created if need be. A newer format is refused.
pub(super) fn connect(store: &Path) -> Result<Connection> {
    folders::create(store)?;
    let path = path_in(store);
    if !path.exists() {
        create(store)?;
    }
    let db = Connection::open(&path)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    match format_of(&db)? {
        1..=FORMAT => {}
        ..1 => return Err(Damaged("it is empty").into()),
        newer => return Err(too_new(&path, newer)),
    }
    // With a write-ahead log this loses nothing when a process dies, and at worst the last events
    // when the power fails.
    db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -512")?;
    Ok(db)
}

/// The file appears whole or not at all, so a second process never meets half a journal.
fn create(store: &Path) -> Result<()> {
    let draft = tempfile::NamedTempFile::new_in(store)?.into_temp_path();
    let db = Connection::open(&draft)?;
    db.pragma_update(None, "synchronous", "OFF")?;
    db.execute_batch(TABLES)?;
    set_format(&db)?;
    db.pragma_update(None, "journal_mode", "WAL")?;
    drop(db);
    match draft.persist_noclobber(path_in(store)) {
        Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => {
            Err(lost.error).context("cannot create the journal")
        }
        _ => Ok(()),
    }
}

pub(super) fn format_of(db: &Connection) -> Result<i64> {
    Ok(db.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

pub(super) fn set_format(db: &Connection) -> Result<()> {
    Ok(db.pragma_update(None, "user_version", FORMAT)?)
}

fn too_new(path: &Path, format: i64) -> anyhow::Error {
    let path = path.display();
    problem(
        format!(
            "the journal {path} has format {format}, from a newer Ralph; \
             this one reads format {FORMAT}"
        ),
        "upgrade Ralph; the journal has not been touched",
    )
}

/// Has SQLite read the whole file, and fails if any of it is damaged.
pub(super) fn check_integrity(db: &Connection) -> Result<()> {
    let verdict: String = db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        return Err(Damaged("it fails SQLite's own check").into());
    }
    Ok(())
}

/// Returns whether an error comes from the file's content, and not from a full disk or the like.
pub(super) fn is_damage(error: &anyhow::Error) -> bool {
    match error.downcast_ref::<rusqlite::Error>() {
        Some(rusqlite::Error::SqliteFailure(failure, _)) => matches!(
            failure.code,
            ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase
        ),
        // A row has a value of the wrong type.
        Some(_) => true,
        None => error.is::<serde_json::Error>() || error.is::<Damaged>(),
    }
}

/// Names the journal in an error, with the remedy if it is damaged.
pub(super) fn explained(error: anyhow::Error, path: &Path) -> anyhow::Error {
    let path = path.display();
    if is_damage(&error) {
        problem(
            format!("the journal {path} is damaged: {error}"),
            "run `ralph`: it keeps the damaged file beside a new journal, and carries on from \
             the project's files",
        )
    } else if error.is::<rusqlite::Error>() {
        anyhow!("cannot use the journal {path}: {error}")
    } else {
        error
    }
}

/// Renames a damaged journal, with the files that SQLite keeps beside it. Returns its new path.
pub(super) fn set_aside(store: &Path) -> Result<PathBuf> {
    let name = format!("journal.damaged-{}.db", Utc::now().format("%Y%m%d-%H%M%S"));
    for suffix in ["-wal", "-shm", ""] {
        let part = store.join(format!("journal.db{suffix}"));
        if part.exists() {
            files::rename(&part, &store.join(format!("{name}{suffix}")))?;
        }
    }
    Ok(store.join(name))
}
