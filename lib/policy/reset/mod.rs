//! Reads the time at which a limit lifts from a CLI's message.

#[cfg(test)]
mod tests;
mod wall_clock;
mod words;

use chrono::{Datelike, NaiveDate, NaiveTime, TimeZone, Utc};

pub use self::wall_clock::next;
pub use self::words::clock;
use super::Time;
use crate::text::re;

/// A Unix time: `limit reached|1767225600`, `"resets_at": 1767225600`. The group is the seconds.
const UNIX_TIME: &str = r#"(?i-u)(?:\||resets?_?at"?[=: ]+)([0-9]{10})\b"#;

/// The words that come before a reset time: `resets`, `try again`.
const INTRODUCTION: &str =
    r"(?i-u)\b(?:resets?|resetting|renews?|try again|regain access|available again|until)\b";

/// The start of a delay: `resets in 2 hours`.
const RELATIVE: &str = r"(?i-u)\b(?:resets?|renews?|again) in [0-9]";

/// How many introductions in one text are tried.
const MAX_INTRODUCTIONS: usize = 4;

/// How many bytes after an introduction are read.
const MAX_PHRASE_BYTES: usize = 120;

/// Whether the text says when a limit lifts.
pub(super) fn is_stated(text: &str) -> bool {
    stated(text, Time::UNIX_EPOCH, &Utc).is_some()
}

/// Whether the text gives a delay, such as "in 2 hours", rather than a moment.
pub(super) fn is_relative(text: &str) -> bool {
    re!(RELATIVE).is_match(text)
}

/// Returns the moment at which the text says that a limit lifts.
///
/// A time of day means its first occurrence after `after`. It is in the zone that the text gives,
/// or else in `local`.
pub fn stated(text: &str, after: Time, local: &impl TimeZone) -> Option<Time> {
    if let Some(found) = re!(UNIX_TIME).captures(text) {
        let seconds = found[1].parse().ok()?;
        return Time::from_timestamp(seconds, 0);
    }
    let mut introductions = re!(INTRODUCTION).find_iter(text).take(MAX_INTRODUCTIONS);
    introductions.find_map(|introduction| {
        let rest = &text[introduction.end()..];
        let phrase = &rest[..rest.floor_char_boundary(MAX_PHRASE_BYTES)];
        if let Some(offset) = words::utc_offset(phrase) {
            moment(phrase, after, &offset)
        } else if let Some(zone) = words::zone(phrase) {
            moment(phrase, after, &zone)
        } else {
            moment(phrase, after, local)
        }
    })
}

/// Returns the moment that a phrase names, such as `in 2 hours` or `Jan 5 at 3pm`.
fn moment(phrase: &str, after: Time, zone: &impl TimeZone) -> Option<Time> {
    if let Some(delay) = phrase.trim_start().strip_prefix("in ") {
        return Some(after + words::delay(delay)?);
    }
    if let Some(exact) = words::timestamp(phrase) {
        return Some(exact);
    }
    let time = clock(phrase);
    let time_or_midnight = time.unwrap_or(NaiveTime::MIN);
    if let Some(date) = words::iso_date(phrase) {
        let date: NaiveDate = date.parse().ok()?;
        return wall_clock::moments(date.and_time(time_or_midnight), zone).pop();
    }
    if let Some(date) = words::month_and_day(phrase) {
        let is_the_date = |day: NaiveDate| (day.month(), day.day()) == date;
        return next(time_or_midnight, after, zone, is_the_date);
    }
    if let Some(weekday) = words::weekday(phrase) {
        return next(time_or_midnight, after, zone, |day| {
            day.weekday() == weekday
        });
    }
    if words::says_tomorrow(phrase) {
        let today = after.with_timezone(zone).date_naive();
        return next(time?, after, zone, |day| day > today);
    }
    next(time?, after, zone, |_| true)
}
