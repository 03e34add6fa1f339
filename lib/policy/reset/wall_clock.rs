//! Turns what a zone's clocks show into moments, on the days when the clocks change too.

use chrono::{MappedLocalTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, TimeZone};

use crate::policy::Time;

/// How many days are searched: today, and a leap year after it.
const DAYS_SEARCHED: usize = 367;

/// Returns the first moment after `after` at which the clocks of `zone` show `time`, on a day that
/// `fits`.
pub fn next(
    time: NaiveTime,
    after: Time,
    zone: &impl TimeZone,
    fits: impl Fn(NaiveDate) -> bool,
) -> Option<Time> {
    let today = after.with_timezone(zone).date_naive();
    let days = today.iter_days().take(DAYS_SEARCHED);
    days.filter(|&day| fits(day))
        .flat_map(|day| moments(day.and_time(time), zone))
        .find(|&moment| moment > after)
}

/// Returns the moments at which the clocks of `zone` show `shown`, the earliest first.
///
/// There are two when the clocks go back. A time that they skip is taken to mean an hour later.
pub(super) fn moments(shown: NaiveDateTime, zone: &impl TimeZone) -> Vec<Time> {
    match zone.from_local_datetime(&shown) {
        MappedLocalTime::Single(moment) => vec![moment.to_utc()],
        MappedLocalTime::Ambiguous(first, second) => vec![first.to_utc(), second.to_utc()],
        MappedLocalTime::None => {
            let an_hour_later = zone.from_local_datetime(&(shown + TimeDelta::hours(1)));
            match an_hour_later.earliest() {
                Some(moment) => vec![moment.to_utc()],
                None => Vec::new(),
            }
        }
    }
}
