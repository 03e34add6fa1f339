//! Reads what the bash tool has left in a project: its session, and its calls of this hour.

use chrono::{Local, Utc};
use serde_json::Value;

use crate::files;
use crate::policy::event::Event;
use crate::policy::session::{Session, is_valid_id};
use crate::project::layout::Layout;
use crate::project::settings::Settings;

/// The only worker that the bash tool has.
pub(super) const WORKER: &str = "claude";
const SESSION_FILE: &str = ".claude_session_id";
const CALL_COUNT_FILE: &str = ".call_count";
/// Holds the hour that the count is for, such as `2026030114`.
const HOUR_FILE: &str = ".last_reset";

/// Returns the event that carries them over, if there is anything to carry.
pub(super) fn leftovers(layout: &Layout, settings: &Settings) -> Option<Event> {
    let session = session(layout);
    let calls = calls_this_hour(layout).min(settings.calls_per_hour);
    if session.is_none() && calls == 0 {
        return None;
    }
    Some(Event::Adopted { session, calls })
}

/// Returns a file's text. One that cannot be read has nothing to carry over.
fn read(layout: &Layout, name: &str) -> String {
    let text = files::read(&layout.own(name)).ok().flatten();
    text.unwrap_or_default().trim().to_owned()
}

/// Some versions of the bash tool store the session as a JSON object, and others as a line.
fn session(layout: &Layout) -> Option<Session> {
    let stored = read(layout, SESSION_FILE);
    let id = match serde_json::from_str(&stored) {
        Ok(Value::Object(object)) => object.get("session_id")?.as_str()?.to_owned(),
        _ => stored.lines().next()?.trim().to_owned(),
    };
    if !is_valid_id(&id) {
        return None;
    }
    let metadata = layout.own(SESSION_FILE).metadata();
    let saved_at = metadata.and_then(|metadata| metadata.modified());
    Some(Session {
        id,
        worker: WORKER.to_owned(),
        began: saved_at.map_or_else(|_| Utc::now(), Into::into),
        ..Session::default()
    })
}

fn calls_this_hour(layout: &Layout) -> u32 {
    let this_hour = Local::now().format("%Y%m%d%H").to_string();
    if read(layout, HOUR_FILE) != this_hour {
        return 0;
    }
    read(layout, CALL_COUNT_FILE).parse().unwrap_or(0)
}
