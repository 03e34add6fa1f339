//! A journal as SQL text, and back.

use std::path::Path;
use std::sync::LazyLock;

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use regex::{Captures, Regex};
use rusqlite::Connection;
use rusqlite::types::Value;

const HEADER: &str = "-- Recorded at ";

/// A time as text, to the second: `2026-03-02T09:05:00`.
static TEXT_TIME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d").unwrap());

/// A number that may be Unix time, in seconds or microseconds: `1772442300`, `1772442300123456`.
static UNIX_TIME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b(\d{10})(\d{6})?\b").unwrap());

/// Returns the statements that rebuild a journal, with all of its tables.
pub fn dump(journal: &Path) -> String {
    let database = Connection::open(journal).unwrap();
    let version: i64 = database
        .query_row("PRAGMA user_version", [], |row| row.get(0))
        .unwrap();
    let now = Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true);
    let mut sql = format!("{HEADER}{now}\n");
    sql += &format!("PRAGMA user_version = {version};\nPRAGMA journal_mode = WAL;\nBEGIN;\n");

    for definition in texts(&database, "SELECT sql FROM sqlite_schema") {
        sql += &format!("{definition};\n");
    }
    for table in texts(
        &database,
        "SELECT name FROM sqlite_schema WHERE type = 'table'",
    ) {
        sql += &insert_statements(&database, &table);
    }
    sql + "COMMIT;\n"
}

/// Rebuilds a journal as if it had been recorded just now, so that its sessions have not expired
/// and its calls are this hour's.
pub fn load(sql: &str, journal: &Path) {
    let header = sql.lines().next().unwrap();
    let recorded_at = header.strip_prefix(HEADER).unwrap().parse().unwrap();
    let database = Connection::open(journal).unwrap();
    database
        .execute_batch(&moved_to_now(sql, recorded_at))
        .unwrap();
}

fn texts(database: &Connection, query: &str) -> Vec<String> {
    let mut statement = database.prepare(query).unwrap();
    let rows = statement.query_map([], |row| row.get(0)).unwrap();
    rows.map(Result::unwrap).collect()
}

fn insert_statements(database: &Connection, table: &str) -> String {
    let mut statement = database.prepare(&format!("SELECT * FROM {table}")).unwrap();
    let columns = statement.column_count();
    let mut rows = statement.query([]).unwrap();
    let mut sql = String::new();
    while let Some(row) = rows.next().unwrap() {
        let values: Vec<String> = (0..columns)
            .map(|column| literal(row.get_unwrap(column)))
            .collect();
        sql += &format!("INSERT INTO {table} VALUES ({});\n", values.join(", "));
    }
    sql
}

fn literal(value: Value) -> String {
    match value {
        Value::Integer(number) => number.to_string(),
        Value::Text(text) => format!("'{}'", text.replace('\'', "''")),
        other => panic!("a journal holds only integers and text, not {other:?}"),
    }
}

/// Moves every time in the text by the age of the recording.
fn moved_to_now(sql: &str, recorded_at: DateTime<Utc>) -> String {
    let age = TimeDelta::seconds(Utc::now().timestamp() - recorded_at.timestamp());

    let sql = TEXT_TIME.replace_all(sql, |found: &Captures| {
        let time: DateTime<Utc> = format!("{}Z", &found[0]).parse().unwrap();
        (time + age).format("%Y-%m-%dT%H:%M:%S").to_string()
    });
    let sql = UNIX_TIME.replace_all(&sql, |found: &Captures| {
        let time = DateTime::from_timestamp(found[1].parse().unwrap(), 0).unwrap();
        let is_a_time = (time - recorded_at).abs() < TimeDelta::hours(1);
        if !is_a_time {
            return found[0].to_owned();
        }
        let microseconds = found.get(2).map_or("", |digits| digits.as_str());
        format!("{}{microseconds}", (time + age).timestamp())
    });
    sql.into_owned()
}
