//! Finds the pieces of a time in a phrase: a time of day, a date, a zone or a delay.

use chrono::{DateTime, FixedOffset, Month, NaiveTime, TimeDelta, Weekday};
use chrono_tz::Tz;

use crate::policy::Time;
use crate::text::re;

/// A time of day.
const TIME_OF_DAY: &str = concat!(
    r"(?i-u)",
    // `7pm`, `4:50 a.m.`
    r"(?:\b|T)(?<hour>[0-9]{1,2})(?::(?<minute>[0-9]{2}))?(?::(?<second>[0-9]{2}))?",
    r" ?(?<half>[ap])\.?m\b",
    // `19:00`
    r"|(?:\b|T)(?<hour24>[0-9]{1,2}):(?<minute24>[0-9]{2})(?::(?<second24>[0-9]{2}))?",
    r"|\b(?:(?<noon>noon)|midnight)\b",
);

/// A date in numbers: `2026-01-29`.
const ISO_DATE: &str = r"[0-9]{4}-[0-9]{2}-[0-9]{2}";

/// The name of a zone: `Europe/Berlin`, `PST`.
const ZONE: &str =
    r"(?-u)\b(?:[A-Za-z]+(?:/[A-Za-z0-9_+-]+){1,2}|UTC|GMT|[ECMP][SD]?T|CES?T|BST|JST)\b";

/// An offset from UTC: `(UTC+2)`, `GMT-03:30`.
const UTC_OFFSET: &str =
    r"[( ](?:UTC|GMT)(?<sign>[+-])(?<hours>[0-9]{1,2})(?::?(?<minutes>[0-9]{2}))?";

/// One part of a delay: `2 hours`, `30m`. The groups are the number and the unit's first letter.
const DELAY_PART: &str = r"(?i-u)([0-9]{1,4}) ?([dhms])";

/// The letters that can follow the day of a month: `1st`, `2nd`, `3rd`, `4th`.
const ORDINAL_LETTERS: [char; 6] = ['s', 't', 'n', 'd', 'r', 'h'];

/// Returns the first time of day in the text: `7pm`, `4:50 AM`, `19:00` or `noon`.
pub fn clock(text: &str) -> Option<NaiveTime> {
    let found = re!(TIME_OF_DAY).captures(text)?;
    let number = |group: &str| match found.name(group) {
        Some(digits) => digits.as_str().parse::<u32>().ok(),
        None => Some(0),
    };
    if let Some(half) = found.name("half") {
        let hour = hour_of_day(number("hour")?, half.as_str())?;
        NaiveTime::from_hms_opt(hour, number("minute")?, number("second")?)
    } else if found.name("hour24").is_some() {
        NaiveTime::from_hms_opt(number("hour24")?, number("minute24")?, number("second24")?)
    } else if found.name("noon").is_some() {
        NaiveTime::from_hms_opt(12, 0, 0)
    } else {
        Some(NaiveTime::MIN)
    }
}

/// Converts an hour of a 12-hour clock. `half` is the first letter of `am` or `pm`.
fn hour_of_day(hour: u32, half: &str) -> Option<u32> {
    if hour > 12 {
        None
    } else if half.eq_ignore_ascii_case("p") {
        Some(hour % 12 + 12)
    } else {
        Some(hour % 12)
    }
}

/// Returns a moment that is written in full: `2026-01-29T16:00:00Z`.
pub(super) fn timestamp(phrase: &str) -> Option<Time> {
    phrase.split_whitespace().find_map(|word| {
        let word = word.trim_end_matches(['.', ')']);
        Some(DateTime::parse_from_rfc3339(word).ok()?.to_utc())
    })
}

/// Returns the text of a date in numbers, which may be no real date.
pub(super) fn iso_date(phrase: &str) -> Option<&str> {
    Some(re!(ISO_DATE).find(phrase)?.as_str())
}

/// Returns the numbers of the month and the day in `Jan 5` or `5th January`.
pub(super) fn month_and_day(phrase: &str) -> Option<(u32, u32)> {
    let read = |month: &str, day: &str| {
        let day = day.trim_end_matches(ORDINAL_LETTERS).parse().ok()?;
        Some((month_number(month)?, day))
    };
    words(phrase)
        .windows(2)
        .find_map(|pair| read(pair[0], pair[1]).or_else(|| read(pair[1], pair[0])))
}

fn month_number(word: &str) -> Option<u32> {
    let month = if word.eq_ignore_ascii_case("sept") {
        Month::September
    } else {
        word.parse().ok()?
    };
    Some(month.number_from_month())
}

pub(super) fn weekday(phrase: &str) -> Option<Weekday> {
    words(phrase).iter().find_map(|word| word.parse().ok())
}

pub(super) fn says_tomorrow(phrase: &str) -> bool {
    words(phrase).contains(&"tomorrow")
}

fn words(phrase: &str) -> Vec<&str> {
    phrase
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect()
}

/// Returns the zone that a phrase names.
///
/// People write `PST` all year round, so an abbreviation stands for its place, not for an offset.
pub(super) fn zone(phrase: &str) -> Option<Tz> {
    match re!(ZONE).find(phrase)?.as_str() {
        "ET" | "EST" | "EDT" => Some(Tz::America__New_York),
        "CT" | "CST" | "CDT" => Some(Tz::America__Chicago),
        "MT" | "MST" | "MDT" => Some(Tz::America__Denver),
        "PT" | "PST" | "PDT" => Some(Tz::America__Los_Angeles),
        "CET" | "CEST" => Some(Tz::Europe__Berlin),
        "BST" => Some(Tz::Europe__London),
        "JST" => Some(Tz::Asia__Tokyo),
        name => name.parse().ok(),
    }
}

pub(super) fn utc_offset(phrase: &str) -> Option<FixedOffset> {
    let found = re!(UTC_OFFSET).captures(phrase)?;
    let sign = &found["sign"];
    let hours = &found["hours"];
    let minutes = found.name("minutes").map_or("00", |digits| digits.as_str());
    format!("{sign}{hours:0>2}:{minutes}").parse().ok()
}

/// Adds up a delay such as `1 hour 30 minutes`.
pub(super) fn delay(phrase: &str) -> Option<TimeDelta> {
    re!(DELAY_PART)
        .captures_iter(phrase)
        .filter_map(|part| delay_part(&part[1], &part[2]))
        .reduce(|sum, part| sum + part)
}

fn delay_part(number: &str, unit: &str) -> Option<TimeDelta> {
    let number = number.parse().ok()?;
    Some(match unit {
        "d" | "D" => TimeDelta::days(number),
        "h" | "H" => TimeDelta::hours(number),
        "m" | "M" => TimeDelta::minutes(number),
        _ => TimeDelta::seconds(number),
    })
}
