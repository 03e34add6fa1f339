//! Reads the time at which a limit lifts from a CLI's message.

use chrono::{
    DateTime, Datelike, FixedOffset, Month, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta,
    TimeZone, Utc, Weekday,
};
use chrono_tz::Tz;

use super::Time;
use crate::text::re;

pub fn is_stated(text: &str) -> bool {
    stated(text, Time::UNIX_EPOCH, &Utc).is_some()
}

/// The moment that `text` names. A time of day means its first occurrence after `after`, in the zone that the text
/// gives, or else in `local`.
pub fn stated(text: &str, after: Time, local: &impl TimeZone) -> Option<Time> {
    if let Some(found) = re!(r#"(?i-u)(?:\||resets?_?at"?[=: ]+)([0-9]{10})\b"#).captures(text) {
        return Time::from_timestamp(found[1].parse().ok()?, 0);
    }
    let lead = re!(
        r"(?i-u)\b(?:resets?|resetting|renews?|try again|regain access|available again|until)\b"
    );
    lead.find_iter(text).take(4).find_map(|lead| {
        let rest = &text[lead.end()..];
        let rest = &rest[..rest.floor_char_boundary(120)];
        let zone = re!(
            r"(?-u)\b(?:[A-Za-z]+(?:/[A-Za-z0-9_+-]+){1,2}|UTC|GMT|[ECMP][SD]?T|CES?T|BST|JST)\b"
        )
        .find(rest);
        let zone = zone.and_then(|zone| match zone.as_str() {
            "ET" | "EST" | "EDT" => Some(Tz::America__New_York),
            "CT" | "CST" | "CDT" => Some(Tz::America__Chicago),
            "MT" | "MST" | "MDT" => Some(Tz::America__Denver),
            "PT" | "PST" | "PDT" => Some(Tz::America__Los_Angeles),
            "CET" | "CEST" => Some(Tz::Europe__Berlin),
            "BST" => Some(Tz::Europe__London),
            "JST" => Some(Tz::Asia__Tokyo),
            name => name.parse().ok(),
        });
        let offset = re!(r"[( ](?:UTC|GMT)([+-])([0-9]{1,2})(?::?([0-9]{2}))?")
            .captures(rest)
            .and_then(|found| {
                format!(
                    "{}{:0>2}:{}",
                    &found[1],
                    &found[2],
                    found.get(3).map_or("00", |minutes| minutes.as_str())
                )
                .parse::<FixedOffset>()
                .ok()
            });
        match (offset, zone) {
            (Some(offset), _) => moment(rest, after, &offset),
            (_, Some(zone)) => moment(rest, after, &zone),
            _ => moment(rest, after, local),
        }
    })
}

fn moment(text: &str, after: Time, zone: &impl TimeZone) -> Option<Time> {
    if let Some(relative) = text.trim_start().strip_prefix("in ") {
        return delay(relative).map(|delay| after + delay);
    }
    if let Some(exact) = text
        .split_whitespace()
        .find_map(|word| DateTime::parse_from_rfc3339(word.trim_end_matches(['.', ')'])).ok())
    {
        return Some(exact.to_utc());
    }
    let time = clock(text);
    if let Some(date) = re!(r"[0-9]{4}-[0-9]{2}-[0-9]{2}").find(text) {
        return instants(
            date.as_str()
                .parse::<NaiveDate>()
                .ok()?
                .and_time(time.unwrap_or_default()),
            zone,
        )
        .pop();
    }
    let words: Vec<&str> = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let day = |word: &str| {
        word.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h'])
            .parse::<u32>()
            .ok()
    };
    let date = words.windows(2).find_map(|pair| {
        let in_order = |month: &str, number: &str| {
            Some((
                month
                    .parse::<Month>()
                    .ok()
                    .or(month
                        .eq_ignore_ascii_case("sept")
                        .then_some(Month::September))?
                    .number_from_month(),
                day(number)?,
            ))
        };
        in_order(pair[0], pair[1]).or_else(|| in_order(pair[1], pair[0]))
    });
    let weekday = words.iter().find_map(|word| word.parse::<Weekday>().ok());
    let today = after.with_timezone(zone).date_naive();
    let fits = |candidate: NaiveDate| match (date, weekday) {
        (Some(date), _) => (candidate.month(), candidate.day()) == date,
        (None, Some(weekday)) => candidate.weekday() == weekday,
        (None, None) => !words.contains(&"tomorrow") || candidate > today,
    };
    next(
        time.or((date.is_some() || weekday.is_some()).then_some(NaiveTime::MIN))?,
        after,
        zone,
        fits,
    )
}

/// The first moment after `after` at which the clocks of `zone` show `time`, on a day that `fits`.
pub fn next(
    time: NaiveTime,
    after: Time,
    zone: &impl TimeZone,
    fits: impl Fn(NaiveDate) -> bool,
) -> Option<Time> {
    let days = after
        .with_timezone(zone)
        .date_naive()
        .iter_days()
        .take(367)
        .filter(|day| fits(*day));
    days.flat_map(|day| instants(day.and_time(time), zone))
        .find(|instant| *instant > after)
}

/// A wall-clock time occurs twice when the clocks go back. When they go forward past it, it means an hour later.
fn instants(wall: NaiveDateTime, zone: &impl TimeZone) -> Vec<Time> {
    let found = zone.from_local_datetime(&wall);
    let skipped = || {
        zone.from_local_datetime(&(wall + TimeDelta::hours(1)))
            .earliest()
    };
    [found.clone().earliest().or_else(skipped), found.latest()]
        .into_iter()
        .flatten()
        .map(|at| at.to_utc())
        .collect()
}

/// `7pm`, `4:50 AM`, `19:00`, `noon`.
pub fn clock(text: &str) -> Option<NaiveTime> {
    let pattern = re!(
        r"(?i-u)(?:\b|T)([0-9]{1,2})(?::([0-9]{2}))?(?::([0-9]{2}))? ?([ap])\.?m\b|(?:\b|T)([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}))?|\b(noon|midnight)\b"
    );
    let found = pattern.captures(text)?;
    let number = |group: usize| {
        found
            .get(group)
            .and_then(|digits| digits.as_str().parse::<u32>().ok())
            .unwrap_or(0)
    };
    match (found.get(4), found.get(8)) {
        (Some(half), _) if number(1) <= 12 => {
            let afternoon = half.as_str().eq_ignore_ascii_case("p");
            NaiveTime::from_hms_opt(
                number(1) % 12 + if afternoon { 12 } else { 0 },
                number(2),
                number(3),
            )
        }
        (Some(_), _) => None,
        (_, Some(word)) => NaiveTime::from_hms_opt(
            if word.as_str().eq_ignore_ascii_case("noon") {
                12
            } else {
                0
            },
            0,
            0,
        ),
        _ => NaiveTime::from_hms_opt(number(5), number(6), number(7)),
    }
}

fn delay(text: &str) -> Option<TimeDelta> {
    let parts = re!(r"(?i-u)([0-9]{1,4}) ?([dhms])")
        .captures_iter(text)
        .filter_map(|part| {
            let unit = match part[2].to_ascii_lowercase().as_str() {
                "d" => 86_400,
                "h" => 3_600,
                "m" => 60,
                _ => 1,
            };
            Some(TimeDelta::seconds(part[1].parse::<i64>().ok()? * unit))
        });
    parts.reduce(|sum, part| sum + part)
}

/// Whether the text gives a delay ("in 2 hours") rather than a moment.
pub fn is_relative(text: &str) -> bool {
    re!(r"(?i-u)\b(?:resets?|renews?|again) in [0-9]").is_match(text)
}
