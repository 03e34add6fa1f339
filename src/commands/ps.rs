//! `ralph ps`: the live and recent runs of every project.

use std::cmp::Reverse;

use anyhow::Result;
use chrono::{TimeDelta, Utc};
use ralph::journal::{Journal, lock};
use ralph::roster::{self, Entry};

use crate::view::console::{self, Format};
use crate::view::files::STATUS;
use crate::view::ps::{Glance, Row};
use crate::view::status::{RunLock, Status};
use crate::{exit, view};

const RECENT: TimeDelta = TimeDelta::days(7);

pub fn run(format: Format) -> Result<u8> {
    let mut rows: Vec<Row> = roster::all().iter().filter_map(row_of).collect();
    rows.retain(|row| row.glance.running || Utc::now() - row.glance.timestamp < RECENT);
    rows.sort_by_key(|row| Reverse((row.glance.running, row.glance.timestamp)));
    match format {
        Format::Json => console::json(&rows),
        _ => view::ps::print(&rows),
    }
    Ok(exit::SUCCESS)
}

fn row_of(entry: &Entry) -> Option<Row> {
    let glance = from_the_status_file(entry).or_else(|| from_the_journal(entry))?;
    let name = entry
        .root
        .file_name()
        .unwrap_or_default()
        .display()
        .to_string();
    let path = entry.root.display().to_string();
    Some(Row::new(name, path, glance, lock::is_running(&entry.store)))
}

/// This is much quicker than opening the journal, but the file may be gone or be the project's own.
fn from_the_status_file(entry: &Entry) -> Option<Glance> {
    serde_json::from_slice(&std::fs::read(entry.output_folder.join(STATUS)).ok()?).ok()
}

fn from_the_journal(entry: &Entry) -> Option<Glance> {
    let journal = Journal::existing(&entry.store).ok()??;
    let status = Status::of(&journal.state, RunLock::Held);
    serde_json::from_value(serde_json::to_value(status).ok()?).ok()
}
