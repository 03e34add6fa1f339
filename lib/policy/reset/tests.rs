use chrono::{TimeDelta, Utc};
use chrono_tz::Tz;
use rstest::rstest;
use serde_json::Value;

use super::stated;
use crate::policy::Time;

/// Messages of Claude Code. Those that state a time have it under `resets`, in one of these forms:
/// `epoch SECONDS`, `at TIMESTAMP`, or `next [DAY] HH:MM ZONE`.
const KNOWN_MESSAGES: &str = include_str!("../../../tests/data/claude-messages.json");

/// A Wednesday. It is 19:30 in the local zone.
const NOW: &str = "2026-05-20T10:30:00Z";
const LOCAL: Tz = Tz::Asia__Tokyo;

fn at(time: &str) -> Time {
    time.parse().unwrap()
}

#[test]
fn every_known_message_has_its_time() {
    let messages: Vec<Value> = serde_json::from_str(KNOWN_MESSAGES).unwrap();
    for message in messages.iter().filter(|message| message["kind"] != "none") {
        let Some(expected) = message["resets"].as_str() else {
            continue;
        };
        let text = message["text"].as_str().unwrap();
        let time = stated(text, at(NOW), &LOCAL).expect(text);
        match expected.split_once(' ').unwrap() {
            ("epoch", seconds) => assert_eq!(time.timestamp().to_string(), seconds, "{text}"),
            ("at", timestamp) => assert_eq!(time, at(timestamp), "{text}"),
            ("next", shown) => assert_is_next(time, shown, text),
            _ => panic!("unknown form: {expected}"),
        }
    }
}

/// Asserts that `time` is the next moment at which clocks show `[DAY] HH:MM ZONE`.
fn assert_is_next(time: Time, expected: &str, text: &str) {
    let (shown, zone) = expected.rsplit_once(' ').unwrap();
    let zone = zone.parse().unwrap_or(LOCAL);
    let (format, period) = match shown.split(' ').count() {
        1 => ("%H:%M", TimeDelta::days(1)),
        2 => ("%a %H:%M", TimeDelta::days(7)),
        _ => ("%b %-d %H:%M", TimeDelta::days(366)),
    };
    let found = time.with_timezone(&zone).format(format).to_string();
    assert_eq!(found, shown, "{text}");
    assert!(at(NOW) < time && time <= at(NOW) + period, "{text}");
}

#[rstest]
#[case::later_today("resets 9pm", "2026-05-20T12:00:00Z")]
#[case::past_for_today("resets 7pm", "2026-05-21T10:00:00Z")]
#[case::tomorrow("resets tomorrow at 21:00", "2026-05-21T12:00:00Z")]
#[case::noon("resets at noon", "2026-05-21T03:00:00Z")]
#[case::weekday("resets Friday", "2026-05-21T15:00:00Z")]
#[case::day_before_month("resets 3rd Sept, 9am", "2026-09-03T00:00:00Z")]
#[case::date_in_numbers("resets 2026-06-01 09:00", "2026-06-01T00:00:00Z")]
fn a_time_without_a_zone_is_the_next_such_local_time(#[case] text: &str, #[case] expected: &str) {
    assert_eq!(stated(text, at(NOW), &LOCAL), Some(at(expected)));
}

#[rstest]
#[case::name("resets 6pm (Europe/Berlin)", "2026-05-20T16:00:00Z")]
#[case::offset("resets 6pm (UTC+5:30)", "2026-05-20T12:30:00Z")]
#[case::winter_abbreviation_in_summer("until 8 AM PST", "2026-05-20T15:00:00Z")]
fn a_stated_zone_outranks_the_local_one(#[case] text: &str, #[case] expected: &str) {
    assert_eq!(stated(text, at(NOW), &LOCAL), Some(at(expected)));
}

#[test]
fn the_parts_of_a_delay_add_up() {
    let time = stated("try again in 1 hour 30 minutes", at(NOW), &LOCAL);
    assert_eq!(time, Some(at("2026-05-20T12:00:00Z")));
}

#[rstest]
#[case::no_time("try again later")]
#[case::no_introduction("failed at 3pm")]
#[case::no_such_hour("resets 25pm")]
#[case::no_such_date("resets 2026-02-30")]
fn a_text_may_state_no_time(#[case] text: &str) {
    assert_eq!(stated(text, at(NOW), &LOCAL), None);
}

#[rstest]
#[case::skipped("2026-03-29T00:10:00Z", "2026-03-29T01:30:00Z")]
#[case::first_of_two("2026-10-25T00:10:00Z", "2026-10-25T00:30:00Z")]
#[case::second_of_two("2026-10-25T00:40:00Z", "2026-10-25T01:30:00Z")]
fn a_reset_time_survives_the_clocks_changing(#[case] now: &str, #[case] expected: &str) {
    let time = stated("resets 2:30am (Europe/Berlin)", at(now), &Utc);
    assert_eq!(time, Some(at(expected)));
}
